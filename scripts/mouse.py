"""Real clicks, drags and keys on the X display, sent by xdotool while Qt's event loop runs.

The display must have 96 dots per inch, so that Qt's pixels are those of X.
"""

import subprocess
import time
from collections.abc import Callable
from typing import Any

from AnyQt.QtCore import QPoint
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QApplication, QWidget

PATIENCE = 60  # seconds


def wait_for(condition: Callable[[], Any]) -> Any:
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError("The canvas did not get there.")
        QTest.qWait(20)
    return result


def send(*steps: object) -> None:
    # Not waited for directly, because a dialog runs an event loop of its own.
    process = subprocess.Popen(["xdotool", *map(str, steps)])
    wait_for(lambda: process.poll() is not None)
    QTest.qWait(100)


def centre(widget: QWidget) -> QPoint:
    return widget.mapToGlobal(widget.rect().center())


def focus(widget: QWidget) -> None:
    """Bring the widget's window to the front."""
    window = widget.window()
    window.show()
    QTest.qWaitForWindowExposed(window)
    if QApplication.activeWindow() is not window:
        send("windowactivate", int(window.winId()))
        wait_for(lambda: QApplication.activeWindow() is window)


def click(point: QPoint) -> None:
    send("mousemove", point.x(), point.y(), "click", 1)


def drag(start: QPoint, end: QPoint) -> None:
    send("mousemove", start.x(), start.y())
    send("mousedown", 1)
    for point in (start + end) / 2, end + QPoint(3, 3), end:
        send("mousemove", point.x(), point.y())
    send("mouseup", 1)


def type_in(text: str) -> None:
    """Replace what the focused field holds, and press Return."""
    send("key", "ctrl+a")
    send("type", "--delay", 2, text)
    send("key", "Return")
