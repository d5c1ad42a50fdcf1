"""A picture on screen, with tooltips, clicks and a line that can be dragged."""

from collections.abc import Callable, Collection
from concurrent.futures import Future
from html import escape
from typing import TYPE_CHECKING, Any

from AnyQt.QtCore import QEvent, QLineF, QRectF, Qt, QTimer, Signal
from AnyQt.QtGui import QColor, QImage, QPainter, QPalette, QPen
from AnyQt.QtWidgets import QScrollArea, QToolTip, QWidget
from orangewidget.utils.concurrent import FutureWatcher

from orangecontrib.kiedra.views.background import drawing_thread
from orangecontrib.kiedra.views.marks import DARK, LIGHT, ORANGE, VERMILION, Theme

if TYPE_CHECKING:
    from orangecontrib.kiedra.views.picture import Picture

type Drawing = Callable[[Picture], None]

_NARROWEST = 340


def as_tooltip(text: str) -> str:
    """Plain text as a tooltip, which Qt would otherwise read as HTML."""
    lines = "<br>".join(escape(line) for line in text.split("\n"))
    return f"<p style='white-space: {'pre' if len(text) < 200 else 'normal'}'>{lines}</p>"


def _render(drawing: Drawing, width: int, theme: Theme, ratio: float) -> tuple[Picture, QImage]:
    from orangecontrib.kiedra.views.picture import Picture

    picture = Picture(drawing, width, theme)
    image = QImage.fromData(picture.encode("png", ratio))
    image.setDevicePixelRatio(ratio)
    return picture, image


class PictureView(QScrollArea):
    """Shows a drawing at the view's width, in the application's theme, once it is visible."""

    clicked = Signal(object, bool)  # the Spot or None, and whether to add to the selection
    dragged = Signal(float)  # the value at which the slider was dropped

    def __init__(self) -> None:
        super().__init__()
        self.drawing: Drawing | None = None
        self._watcher: FutureWatcher | None = None
        self._timer = QTimer(self, singleShot=True, interval=30, timeout=self._start)
        self.sheet = _Sheet(self)
        self.setWidget(self.sheet)
        self.setFrameShape(QScrollArea.NoFrame)
        self.setMinimumSize(_NARROWEST + 20, 200)

    @property
    def busy(self) -> bool:
        """Whether a newer picture is on its way."""
        return self._timer.isActive() or self._watcher is not None

    def set_drawing(self, drawing: Drawing | None) -> None:
        self.drawing = drawing
        self._discard()
        if drawing is None:
            self.sheet.set_picture(None, QImage())
        self._timer.start()

    def mark(self, names: Collection[str]) -> None:
        """Outline these features, on screen only."""
        self.sheet.marked = set(names)
        self.sheet.update()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Resize, QEvent.Show, QEvent.PaletteChange):
            self._timer.start()
        return bool(super().event(event))

    def _discard(self) -> None:
        if self._watcher is not None:
            self._watcher.done.disconnect(self._finish)
            self._watcher.future().cancel()
            self._watcher = None

    def _start(self) -> None:
        self._discard()
        theme = DARK if self.palette().color(QPalette.Base).lightness() < 128 else LIGHT
        self.viewport().setPalette(QPalette(QColor(theme.paper)))
        if self.drawing is None or not self.isVisible():
            return
        # Room for the scroll bar is always left, so that its coming causes no second drawing.
        width = max(_NARROWEST, self.width() - self.verticalScrollBar().sizeHint().width() - 2)
        ratio = self.devicePixelRatioF()
        future = drawing_thread.submit(_render, self.drawing, width, theme, ratio)
        self._watcher = FutureWatcher(future)
        self._watcher.done.connect(self._finish)

    def _finish(self, future: Future[tuple[Picture, QImage]]) -> None:
        self._watcher = None
        self.sheet.set_picture(*future.result())


class _Sheet(QWidget):
    def __init__(self, view: PictureView) -> None:
        super().__init__()
        self.picture: Picture | None = None
        self.marked: set[str] = set()
        self._view = view
        self._image = QImage()
        self._drag_x: float | None = None
        self.setMouseTracking(True)

    def set_picture(self, picture: Picture | None, image: QImage) -> None:
        self.picture, self._image = picture, image
        if picture is None or picture.slider is None:
            self._drag_x = None
        self.resize(image.size() / image.devicePixelRatio())
        self.update()

    def paintEvent(self, event: Any) -> None:
        if self.picture is None:
            return
        with QPainter(self) as painter:
            painter.drawImage(0, 0, self._image)
            painter.setPen(QPen(QColor(ORANGE), 1.5))
            outlined = set(self.marked)
            for spot in self.picture.spots:
                if len(spot.features) == 1 and spot.features[0] in outlined:
                    outlined.remove(spot.features[0])
                    painter.drawRects([QRectF(*box) for box in spot.boxes])
            if self._drag_x is not None and (slider := self.picture.slider):
                painter.setPen(QPen(QColor(VERMILION), 2, Qt.DashLine))
                painter.drawLine(QLineF(self._drag_x, slider.top, self._drag_x, slider.bottom))

    def event(self, event: Any) -> bool:
        if event.type() != QEvent.ToolTip or self.picture is None:
            return bool(super().event(event))
        spot = self.picture.spot_at(event.pos().x(), event.pos().y())
        QToolTip.showText(event.globalPos(), as_tooltip(spot.tip) if spot else "", self)
        return True

    def mousePressEvent(self, event: Any) -> None:
        if self.picture is None or event.button() != Qt.LeftButton:
            return
        x, y = event.pos().x(), event.pos().y()
        if self.picture.slider and self.picture.slider.holds(x, y):
            self._drag_x = self.picture.slider.x
        else:
            adding = bool(event.modifiers() & (Qt.ControlModifier | Qt.ShiftModifier))
            self._view.clicked.emit(self.picture.spot_at(x, y), adding)

    def mouseMoveEvent(self, event: Any) -> None:
        slider = self.picture.slider if self.picture else None
        x, y = event.pos().x(), event.pos().y()
        if slider and self._drag_x is not None:
            self._drag_x = slider.nearest(x)
            self.update()
        else:
            self.setCursor(Qt.SplitHCursor if slider and slider.holds(x, y) else Qt.ArrowCursor)

    def mouseReleaseEvent(self, event: Any) -> None:
        slider = self.picture.slider if self.picture else None
        if slider and self._drag_x is not None:
            stop = slider.nearest(event.pos().x())
            moved, self._drag_x = self._drag_x != slider.x, None
            self.update()
            if moved or abs(event.pos().x() - slider.x) > 5:
                self._view.dragged.emit(slider.stops[stop])
