import numpy as np
import pytest
from AnyQt.QtGui import QColor, QPalette

from orangecontrib.kiedra.search.comparison import Band
from orangecontrib.kiedra.views.convergence import ConvergencePlot


@pytest.fixture
def plot(qtbot):
    plot = ConvergencePlot()
    qtbot.addWidget(plot)
    return plot


def curves(plot):
    return [item.yData.tolist() for item in plot.getPlotItem().listDataItems()]


def test_a_run_keeps_one_curve_as_it_grows(plot):
    plot.show_run(0, [1])
    plot.show_run(1, [5, 6])
    plot.show_run(0, [1, 2, 3])
    assert curves(plot) == [[1, 2, 3], [5, 6]]
    plot.clear()
    plot.show_run(0, [4])
    assert curves(plot) == [[4]]


def test_bands_replace_curves_and_their_labels_stay_text(plot):
    steps = np.arange(3.0)
    plot.show_run(0, [9])
    for _ in range(2):
        plot.show_bands([Band("<b>x</b>", steps, steps, steps - 1, steps + 1)])
    assert curves(plot) == [[0, 1, 2]]
    assert [label.item.toPlainText() for _, label in plot.plotItem.legend.items] == ["<b>x</b>"]


def test_it_follows_a_dark_palette(plot):
    palette = plot.palette()
    palette.setColor(QPalette.ColorRole.Base, QColor("#202020"))
    palette.setColor(QPalette.ColorRole.Text, QColor("#eeeeee"))
    plot.setPalette(palette)
    assert plot.grab().toImage().pixelColor(3, 3).name() == "#202020"
    assert plot.getAxis("left").textPen().color().name() == "#eeeeee"
