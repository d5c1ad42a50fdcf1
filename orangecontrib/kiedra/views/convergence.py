"""How the best fitness rises while optimizers work."""

from collections.abc import Sequence
from html import escape
from itertools import cycle, product

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QEvent, QSize, Qt
from AnyQt.QtGui import QColor, QPalette
from AnyQt.QtWidgets import QSizePolicy, QWidget

from orangecontrib.kiedra.search.comparison import Band
from orangecontrib.kiedra.views.marks import SERIES

LINE_STYLES = (Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine, Qt.PenStyle.DotLine)


class CountAxis(pg.AxisItem):
    """An axis with ticks at whole numbers only."""

    def tickSpacing(self, minVal: float, maxVal: float, size: float) -> list[tuple[float, float]]:
        levels = super().tickSpacing(minVal, maxVal, size)
        return [level for level in levels if level[0] >= 1 and level[0] % 1 == 0] or [(1, 0)]


class ConvergencePlot(pg.PlotWidget):
    """Live curves of single runs, or mean curves with bands. It follows the widget's palette."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent, enableMenu=False, axisItems={"bottom": CountAxis("bottom")})
        self._curves: dict[int, pg.PlotDataItem] = {}
        plot = self.getPlotItem()
        plot.setMouseEnabled(False, False)
        plot.hideButtons()
        plot.layout.setContentsMargins(6, 12, 12, 6)
        for side in ("left", "bottom"):
            plot.getAxis(side).enableAutoSIPrefix(False)
        plot.setLabel("left", "Best fitness")
        self._legend = plot.legend = pg.LegendItem(verSpacing=-4)
        self._legend.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self._legend.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        plot.layout.addItem(self._legend, 2, 3)  # Beside the curves, where it covers none.
        # PlotWidget hides methods of this name behind its PlotItem's.
        del self.clear
        self.clear()
        self._apply_palette()

    def sizeHint(self) -> QSize:
        return QSize(480, 320)

    def clear(self) -> None:
        """Remove all curves."""
        self.getPlotItem().clear()
        self.getPlotItem().setLabel("bottom", "Generation")
        self._curves.clear()
        self._legend.hide()

    def show_run(self, run: int, history: Sequence[float]) -> None:
        """Draw or extend one run's curve, from its best fitness in each generation."""
        if run not in self._curves:
            pen = pg.mkPen(SERIES[0], width=1.5)
            self._curves[run] = self.getPlotItem().plot(
                pen=pen, antialias=True, symbolPen=None, symbolBrush=SERIES[0], symbolSize=5
            )
            # The more curves, the fainter each, so that their bulk shows.
            for curve in self._curves.values():
                curve.setOpacity(max(0.35, len(self._curves) ** -0.3))
        self._curves[run].setData(
            np.arange(1, len(history) + 1),
            np.asarray(history, dtype=float),
            symbol="o" if len(history) == 1 else None,
        )

    def show_bands(self, bands: Sequence[Band]) -> None:
        """Replace all curves by each optimizer's mean curve and band, with a legend."""
        self.clear()
        plot = self.getPlotItem()
        plot.setLabel("bottom", "Evaluations")
        for band, (style, colour) in zip(bands, cycle(product(LINE_STYLES, SERIES))):
            fill = QColor(colour)
            fill.setAlpha(min(50, 15 + 100 // len(bands)))
            edges = (pg.PlotCurveItem(band.evaluations, edge) for edge in (band.low, band.high))
            plot.addItem(pg.FillBetweenItem(*edges, brush=fill))
            pen = pg.mkPen(colour, width=2, style=style)
            plot.plot(band.evaluations, band.mean, pen=pen, antialias=True, name=escape(band.label))
        self._legend.setVisible(bool(bands))

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and "_legend" in vars(self):
            self._apply_palette()

    def _apply_palette(self) -> None:
        paper = self.palette().color(QPalette.ColorRole.Base)
        ink = self.palette().color(QPalette.ColorRole.Text)
        self.setBackground(paper)
        for side in ("left", "bottom"):
            self.getPlotItem().getAxis(side).setPen(ink)
            self.getPlotItem().getAxis(side).setTextPen(ink)
        self._legend.setLabelTextColor(ink)
        for _sample, label in self._legend.items:
            label.setText(label.text)
