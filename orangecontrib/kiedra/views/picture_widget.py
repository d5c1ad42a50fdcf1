"""Save Image, Copy and Report for a widget that shows pictures."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from AnyQt.QtGui import QImage
from AnyQt.QtWidgets import QApplication, QTabWidget, QWidget

from orangecontrib.kiedra.views.background import awaited
from orangecontrib.kiedra.views.picture_view import Drawing, PictureView


def _encode(drawing: Drawing, image_format: str) -> bytes:
    """On white, at the width of a page, whatever the window's size and theme."""
    from orangecontrib.kiedra.views.picture import Picture

    return Picture(drawing).encode(image_format)


@dataclass(frozen=True)
class ImageWriter:
    """A file format, as Orange's Save Image dialog asks for it."""

    DESCRIPTION: str
    EXTENSIONS: tuple[str]
    PRIORITY: int

    def write(self, filename: str, drawing: Drawing) -> None:
        awaited(lambda: Path(filename).write_bytes(_encode(drawing, self.EXTENSIONS[0][1:])))


class PictureTabs:
    """Mixin for a widget with a picture on each tab. Its setting `view` is the open tab."""

    graph_name = "drawing"
    graph_writers = [
        ImageWriter("Scalable Vector Graphics", (".svg",), 1),
        ImageWriter("Portable Network Graphics", (".png",), 2),
        ImageWriter("Portable Document Format", (".pdf",), 3),
    ]
    view: Any
    report_raw: Any

    def make_tabs(self, titles: Sequence[str], first: QWidget | None = None) -> QTabWidget:
        """A `first` widget takes the first view's place on screen, but not when saving."""
        self.tabs = QTabWidget()
        self.views = [PictureView() for _ in titles]
        for view, title in zip([first or self.views[0], *self.views[1:]], titles, strict=True):
            self.tabs.addTab(view, title)
        self.tabs.setCurrentIndex(self.view)
        self.tabs.currentChanged.connect(self._remember_tab)
        return self.tabs

    def _remember_tab(self, index: int) -> None:
        self.view = index

    @property
    def drawing(self) -> Drawing | None:
        """What the open tab shows."""
        return self.views[self.view].drawing

    def copy_to_clipboard(self) -> None:
        if (drawing := self.drawing) is not None:
            image = awaited(lambda: QImage.fromData(_encode(drawing, "png")))
            QApplication.clipboard().setImage(image)

    def report_drawing(self, *drawings: Drawing | None) -> None:
        """Give all of a report's drawings at once: new findings may arrive while they are drawn."""
        for image in awaited(lambda: [_encode(each, "png") for each in drawings if each]):
            encoded = base64.b64encode(image).decode()
            self.report_raw("", f'<img width="680" src="data:image/png;base64,{encoded}"/>')
