"""What all our widgets share: icons, safe messages, signal summaries and background work."""

import logging
from collections.abc import Callable
from html import escape
from threading import Event
from typing import Any

from AnyQt.QtWidgets import QPushButton, QWidget
from Orange.widgets import gui
from Orange.widgets.utils.concurrent import ConcurrentWidgetMixin, TaskState
from Orange.widgets.widget import Msg, OWWidget
from orangewidget.utils.signals import PartialSummary, summarize

from orangecontrib.kiedra.bridge.signals import CostFunction, Search, StudyResult
from orangecontrib.kiedra.resources import ICONS

log = logging.getLogger(__name__)


def icon_path(name: str) -> str:
    """The file of the icon ``icons/<name>.svg``."""
    return str(ICONS / f"{name}.svg")


def plain(text: object) -> str:
    """Make text safe for a widget's Error, Warning or Information message.

    Orange shows one message as plain text in the widget and as HTML on the canvas, so escaping
    would be wrong in one of them. A look-alike of ``<`` reads the same in both.
    """
    return str(text).replace("<", "\N{MODIFIER LETTER LEFT ARROWHEAD}")


@summarize.register
def _summarize_cost(cost: CostFunction) -> PartialSummary:
    count = len(cost.problem.variables)
    return PartialSummary(count, f"{escape(cost.problem.name)}, over {count} variables")


@summarize.register
def _summarize_search(search: Search) -> PartialSummary:
    name = search.optimizer.name
    return PartialSummary(name, f"{name} on {escape(search.cost.problem.name)}")


@summarize.register
def _summarize_result(result: StudyResult) -> PartialSummary:
    findings = result.findings
    count = len(findings.selected)
    return PartialSummary(
        count, f"{escape(findings.method)} selected {count} of {findings.feature_count} features"
    )


class Task:
    """What a background function uses to talk to its widget, from any thread."""

    def __init__(self, state: TaskState, stop: Event) -> None:
        self._state = state
        self._stop = stop

    def stopped(self) -> bool:
        """Whether to return now, with whatever is finished."""
        return self._stop.is_set() or self._state.is_interruption_requested()

    def progress(self, fraction: float, stage: str | None = None) -> None:
        """Move the progress bar, from 0 to 1, and name the stage under the widget's icon."""
        self._state.set_progress_value(100 * fraction)
        if stage is not None:
            self._state.set_status(stage)

    def show(self, partial: object) -> None:
        """Hand something to the widget's `on_partial_result`."""
        self._state.set_partial_result(partial)


class TaskWidget(OWWidget, ConcurrentWidgetMixin, openclass=True):  # type: ignore[call-arg]
    """A widget that works off the GUI thread.

    `run_task(function, *args)` calls ``function(*args, task)`` with a `Task`, and hands its
    result to `on_done`. An exception is shown as `Error.failed`. `stop()` asks the function to
    return early, and its result still arrives; `cancel()` and a new `run_task` discard it.
    Clear the outputs before starting, so that a failure leaves none behind.
    """

    class Error(OWWidget.Error):
        failed = Msg("{}")

    def __init__(self) -> None:
        OWWidget.__init__(self)
        ConcurrentWidgetMixin.__init__(self)
        self._stop = Event()
        self._run_button: QPushButton | None = None
        self._run_label = ""

    def add_run_button(self, box: QWidget, label: str, start: Callable[[], None]) -> QPushButton:
        """Add a button that calls `start`, and reads Stop while a task runs."""
        self._run_label = label
        self._run_button = gui.button(
            box,
            self,
            label,
            callback=lambda: start() if self.task is None else self.stop(),
            autoDefault=False,
        )
        return self._run_button

    def run_task(self, function: Callable[..., Any], *args: Any) -> None:
        self.Error.failed.clear()
        stop = self._stop = Event()
        self.start(lambda state: function(*args, Task(state, stop)))
        # As the widget's child, every task would keep its result for as long as the widget lives.
        self.task.setParent(None)

    def stop(self) -> None:
        self._stop.set()

    def setInvalidated(self, state: bool) -> None:
        super().setInvalidated(state)
        if self._run_button is not None:
            self._run_button.setText("Stop" if state else self._run_label)

    def on_partial_result(self, result: Any) -> None:
        """Receive what the function gave to `Task.show`."""

    def on_exception(self, ex: Exception) -> None:
        if isinstance(ex, ValueError | OSError):
            self.Error.failed(plain(ex))
        else:
            log.error("%s failed", self.name, exc_info=ex)
            self.Error.failed(plain(f"{self.name} failed ({type(ex).__name__}: {ex})."))

    def onDeleteWidget(self) -> None:
        # Not `shutdown()`, which would hold the GUI until a compiled call returns.
        self.cancel()
        super().onDeleteWidget()
