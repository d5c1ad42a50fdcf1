"""What the tests of the widgets with pictures share."""

import numpy as np
from AnyQt.QtCore import QPoint, Qt
from AnyQt.QtTest import QTest
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table

from orangecontrib.kiedra.bridge.signals import StudyResult


def study_of(findings):
    """The findings, with random rows under their column names."""
    domain = Domain(
        [ContinuousVariable(feature.name) for feature in findings.features],
        DiscreteVariable(findings.target, findings.classes),
    )
    values = np.random.default_rng(0).integers(3, size=(40, len(findings.features)))
    return StudyResult(findings, Table.from_numpy(domain, values, np.arange(40) % 2))


def names_in(table):
    return [variable.name for variable in table.domain.attributes]


def drawn(view):
    """Wait for the view's picture."""
    view.window().show()
    for _ in range(3000):
        QTest.qWait(10)
        if not view.busy:
            return view.sheet.picture
    raise TimeoutError("The picture was not drawn.")


def click(view, wanted, modifier=Qt.NoModifier):
    """Click the topmost spot for which `wanted` is true."""
    spot = next(spot for spot in reversed(drawn(view).spots) if wanted(spot))
    left, top, width, height = spot.boxes[len(spot.boxes) // 2]
    point = QPoint(int(left + width / 2), int(top + height / 2))
    QTest.mouseClick(view.sheet, Qt.LeftButton, modifier, point)


def drag(view, value):
    """Drop the slider where it reads `value`."""
    slider = drawn(view).slider
    x, y = next(x for x, stop in slider.stops.items() if stop == value), int(slider.top) + 9
    QTest.mousePress(view.sheet, Qt.LeftButton, Qt.NoModifier, QPoint(round(slider.x), y))
    QTest.mouseRelease(view.sheet, Qt.LeftButton, Qt.NoModifier, QPoint(round(x), y))
