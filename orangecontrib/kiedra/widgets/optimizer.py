"""The base of every optimizer's widget."""

from collections.abc import Callable
from dataclasses import asdict, fields
from time import monotonic
from typing import Any

from AnyQt.QtCore import QSize
from AnyQt.QtWidgets import QFormLayout
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output, OWWidget

from orangecontrib.kiedra.bridge.attempts import solution_table
from orangecontrib.kiedra.bridge.signals import CostFunction, Search
from orangecontrib.kiedra.search import Optimizer, Snapshot
from orangecontrib.kiedra.search.attempts import Attempt, attempt
from orangecontrib.kiedra.search.comparison import MEASURES
from orangecontrib.kiedra.views.comparison import measure_text
from orangecontrib.kiedra.views.convergence import ConvergencePlot
from orangecontrib.kiedra.widgets.support import Task, TaskWidget, plain

REDRAW_SECONDS = 0.05


def try_once(search: Search, seed: int, task: Task) -> Attempt | None:
    """Run the optimizer once, showing its history as it grows."""
    shown = -REDRAW_SECONDS

    def watch(snapshot: Snapshot) -> None:
        nonlocal shown
        if monotonic() - shown >= REDRAW_SECONDS:
            shown = monotonic()
            task.progress(snapshot.generation / search.optimizer.iterations)
            task.show(snapshot.history)

    return attempt(search.optimizer, search.cost.problem, seed, watch=watch, stop=task.stopped)


class OptimizerWidget(TaskWidget, openclass=True):  # type: ignore[call-arg]
    """Sends its optimizer at once, and tries it on request.

    A subclass names its `algorithm`, and has a setting for each of that record's fields.
    """

    algorithm: type[Optimizer]

    class Inputs:
        cost = Input("Cost Function", CostFunction)

    class Outputs:
        optimizer = Output("Optimizer", Search)
        solution = Output("Solution", Table)

    class Information(OWWidget.Information):
        stopped = Msg("The run was stopped; the solution is the best so far.")

    settings_version = 1
    pool = Setting(Optimizer.pool)
    iterations = Setting(Optimizer.iterations)
    seed = Setting(0)

    graph_name = "plot.plotItem"

    def __init__(self) -> None:
        super().__init__()
        self.cost: CostFunction | None = None
        self.search: Search | None = None
        self.outcome: Attempt | None = None

        self.form = QFormLayout()
        gui.widgetBox(self.controlArea, "Search", orientation=self.form)
        self.add_spin("Pool size:", "pool", 2, 100_000)
        self.add_spin("Iterations:", "iterations", 1, 100_000)
        self.add_controls()

        box = gui.vBox(self.controlArea, "Trial run")
        gui.spin(box, self, "seed", 0, 2**31 - 1, label="Seed:", callback=self._forget_run)
        self.run_button = self.add_run_button(box, "Try One Run", self.try_run)
        self.run_button.setEnabled(False)
        self.figures_label = gui.widgetLabel(box)
        gui.rubber(self.controlArea)

        self.plot = ConvergencePlot(self)
        self.mainArea.layout().addWidget(self.plot)

    def sizeHint(self) -> QSize:
        return QSize(820, 480)

    def add_controls(self) -> None:
        """Add the algorithm's own settings to `form`."""

    def add_spin(self, label: str, setting: str, low: float, high: float, **options: Any) -> None:
        spin = gui.spin(None, self, setting, low, high, callback=self.commit, **options)
        self.form.addRow(label, spin)

    def add_learning_rate(self) -> None:
        self.add_spin("Learning rate:", "learning_rate", 0.01, 1, step=0.01, spinType=float)

    def add_choice(
        self, label: str, setting: str, choices: tuple[str, ...], changed: Callable[[], None]
    ) -> None:
        """Add a combo box for a setting that holds an index into `choices`."""
        combo = gui.comboBox(None, self, setting, items=choices, callback=changed)
        self.form.addRow(label, combo)

    def optimizer(self) -> Optimizer:
        names = (field.name for field in fields(self.algorithm))
        return self.algorithm(**{name: getattr(self, name) for name in names})

    @Inputs.cost
    def set_cost(self, cost: CostFunction | None) -> None:
        self.cost = cost

    def handleNewSignals(self) -> None:
        self.commit()

    def commit(self) -> None:
        self._forget_run()
        try:
            self.search = Search(self.optimizer(), self.cost) if self.cost else None
        except ValueError as error:
            self.search = None
            self.Error.failed(plain(error))
        self.run_button.setEnabled(self.search is not None)
        self.Outputs.optimizer.send(self.search)

    def try_run(self) -> None:
        self._forget_run()
        self.run_task(try_once, self.search, self.seed)

    def on_partial_result(self, history: tuple[float, ...]) -> None:
        self.plot.show_run(0, history)

    def on_done(self, result: Attempt | None) -> None:
        if result is None or self.cost is None:
            return
        self.outcome = result
        self.plot.show_run(0, result.history)
        self.figures_label.setText("\n".join(f"{key}: {text}" for key, text in self._figures()))
        self.Information.stopped(shown=not result.finished)
        self.Outputs.solution.send(solution_table(result, self.cost.problem.variables))

    def _figures(self) -> list[tuple[str, str]]:
        return [
            (title, measure_text(measure, value))
            for measure, title in MEASURES.items()
            if (value := getattr(self.outcome, measure)) is not None
        ]

    def _forget_run(self) -> None:
        self.cancel()
        self.clear_messages()
        self.plot.clear()
        self.figures_label.clear()
        self.outcome = None
        self.Outputs.solution.send(None)

    def send_report(self) -> None:
        optimizer = self.optimizer()
        settings = asdict(optimizer).items()
        self.report_items(
            optimizer.name, [(name.replace("_", " ").capitalize(), v) for name, v in settings]
        )
        if self.outcome is not None:
            self.report_items("Trial run", [("Seed", str(self.seed)), *self._figures()])
            self.report_plot()
