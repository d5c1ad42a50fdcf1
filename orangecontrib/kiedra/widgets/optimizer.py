"""The base of every optimizer's widget."""

from dataclasses import fields
from time import monotonic

from AnyQt.QtCore import QSize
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
from orangecontrib.kiedra.widgets.forms import Form
from orangecontrib.kiedra.widgets.support import Task, TaskWidget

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
        # Or a drag would wire it to Kiedra's free Data, and not replace the optimizer there.
        solution = Output("Solution", Table, explicit=True)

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

        self.form = Form(self, "Search", self.commit)
        self.form.number("pool", "Pool size", 2, 100_000)
        self.form.number("iterations", "Iterations", 1, 100_000)
        self.add_controls()
        Form(self, "Trial run", self._forget_run).number("seed", "Seed", 0, 2**31 - 1)
        self.run_button = self.add_run_button(self.controlArea, "Try One Run", self.try_run)
        self.run_button.setEnabled(False)
        self.figures_label = gui.widgetLabel(self.controlArea)
        gui.rubber(self.controlArea)

        self.plot = ConvergencePlot(self)
        self.mainArea.layout().addWidget(self.plot)

    def sizeHint(self) -> QSize:
        return QSize(820, 480)

    def add_controls(self) -> None:
        """Add the algorithm's own settings to `form`."""

    def optimizer(self) -> Optimizer:
        """The algorithm with the settings; one that is None keeps the algorithm's default."""
        settings = {field.name: getattr(self, field.name) for field in fields(self.algorithm)}
        return self.algorithm(**{key: v for key, v in settings.items() if v is not None})

    @Inputs.cost
    def set_cost(self, cost: CostFunction | None) -> None:
        self.cost = cost

    def handleNewSignals(self) -> None:
        self.commit()

    def commit(self) -> None:
        self._forget_run()
        self.search = Search(self.optimizer(), self.cost) if self.cost else None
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
        self.report_items(self.form.described())
        if self.outcome is not None:
            self.report_items("Trial run", [("Seed", str(self.seed)), *self._figures()])
            self.report_plot()
