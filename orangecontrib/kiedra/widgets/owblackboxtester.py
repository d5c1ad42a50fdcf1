"""The Black Box Tester widget."""

from collections.abc import Sequence
from time import monotonic

from AnyQt.QtCore import QSize, Qt
from AnyQt.QtWidgets import QSplitter, QTabWidget
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Msg, MultiInput, Output, OWWidget

from orangecontrib.kiedra.bridge.attempts import differences_table, runs_table, summary_table
from orangecontrib.kiedra.bridge.signals import Search
from orangecontrib.kiedra.search.attempts import Attempt, repeat
from orangecontrib.kiedra.search.comparison import Comparison, Difference, distinct_labels
from orangecontrib.kiedra.views.comparison import TextTable, difference_rows, run_rows, summary_rows
from orangecontrib.kiedra.views.convergence import ConvergencePlot
from orangecontrib.kiedra.widgets.forms import Form
from orangecontrib.kiedra.widgets.support import Task, TaskWidget, icon_path

REDRAW_SECONDS = 0.5


def compare(
    searches: Sequence[Search], repetitions: int, budget: int, seed: int, task: Task
) -> tuple[Comparison, list[Difference]] | None:
    """Repeat all searches, showing the comparison as it grows; None if no seed was finished."""
    labels = distinct_labels([search.optimizer for search in searches])
    shown = -REDRAW_SECONDS

    def watch(rounds: list[tuple[Attempt, ...]]) -> None:
        nonlocal shown
        if monotonic() - shown >= REDRAW_SECONDS:
            shown = monotonic()
            task.show(Comparison(labels, rounds))

    entrants = [(search.optimizer, search.cost.problem) for search in searches]
    rounds = repeat(
        entrants, repetitions, budget, seed, watch=watch, progress=task.progress, stop=task.stopped
    )
    if not rounds:
        return None
    comparison = Comparison(labels, rounds)
    return comparison, comparison.differences()


class OWBlackBoxTester(TaskWidget):
    name = "Black Box Tester"
    description = "Repeat optimizers on the same seeds, splits and budget, and compare them."
    icon = icon_path("BlackBoxTester")
    priority = 80
    keywords = "compare, benchmark, optimizers, convergence, paired test, blackbox"

    class Inputs:
        optimizers = MultiInput("Optimizers", Search, filter_none=True)

    class Outputs:
        runs = Output("Runs", Table, default=True)
        summary = Output("Summary", Table)
        differences = Output("Differences", Table)

    class Warning(OWWidget.Warning):
        different_costs = Msg("The cost functions differ, so fitness may not be comparable.")

    class Information(OWWidget.Information):
        stopped = Msg("Stopped after {} of {} repetitions.")
        outdated = Msg("The settings have changed; press Run.")

    settings_version = 1
    repetitions = Setting(10)
    budget = Setting(1000)
    seed = Setting(0)

    graph_name = "plot.plotItem"

    def __init__(self) -> None:
        super().__init__()
        self.searches: list[Search] = []
        self.comparison: Comparison | None = None
        self.differences: list[Difference] = []

        form = self.form = Form(self, "For each optimizer", self._outdate)
        form.number("repetitions", "Repetitions", 1, 200)
        form.number("budget", "Evaluations", 10, 1_000_000, step=100)
        form.number("seed", "First seed", 0, 10**9)
        self.run_button = self.add_run_button(self.controlArea, "Run", self.run)
        self.run_button.setEnabled(False)
        gui.rubber(self.controlArea)

        self.plot = ConvergencePlot(self)
        self.tabs = QTabWidget(self)
        self.tables = {title: TextTable(self) for title in ("Summary", "Differences", "Runs")}
        for title, table in self.tables.items():
            self.tabs.addTab(table, title)
        splitter = QSplitter(Qt.Orientation.Vertical, self)
        splitter.addWidget(self.plot)
        splitter.addWidget(self.tabs)
        self.mainArea.layout().addWidget(splitter)

    def sizeHint(self) -> QSize:
        return QSize(1180, 640)

    @Inputs.optimizers
    def set_optimizer(self, index: int, search: Search) -> None:
        self.searches[index] = search

    @Inputs.optimizers.insert
    def insert_optimizer(self, index: int, search: Search) -> None:
        self.searches.insert(index, search)

    @Inputs.optimizers.remove
    def remove_optimizer(self, index: int) -> None:
        del self.searches[index]

    def handleNewSignals(self) -> None:
        self.run_button.setEnabled(bool(self.searches))
        self.run()

    def run(self) -> None:
        self._clear()
        if self.searches:
            problems = [search.cost.problem for search in self.searches]
            self.Warning.different_costs(shown=any(each != problems[0] for each in problems[1:]))
            self.run_task(compare, tuple(self.searches), self.repetitions, self.budget, self.seed)

    def on_partial_result(self, comparison: Comparison) -> None:
        self.plot.show_bands(comparison.bands())
        self.tables["Summary"].show_rows(summary_rows(comparison))

    def on_done(self, result: tuple[Comparison, list[Difference]] | None) -> None:
        finished = len(result[0].rounds) if result else 0
        self.Information.stopped(finished, self.repetitions, shown=finished < self.repetitions)
        if result is None:
            return
        self.comparison, self.differences = result
        self.on_partial_result(self.comparison)
        self.tables["Runs"].show_rows(run_rows(self.comparison))
        self.tables["Differences"].show_rows(difference_rows(self.differences))
        self.Outputs.runs.send(runs_table(self.comparison))
        self.Outputs.summary.send(summary_table(self.comparison))
        if self.differences:
            self.Outputs.differences.send(differences_table(self.differences))

    def _outdate(self) -> None:
        self._clear()
        self.Information.outdated(shown=bool(self.searches))

    def _clear(self) -> None:
        self.cancel()
        self.clear_messages()
        self.comparison, self.differences = None, []
        self.plot.clear()
        for table in self.tables.values():
            table.show_rows([])
        for output in (self.Outputs.runs, self.Outputs.summary, self.Outputs.differences):
            output.send(None)

    def send_report(self) -> None:
        if self.comparison is None:
            return
        self.report_items([*self.form.described(), ("Finished", len(self.comparison.rounds))])
        self.report_plot()
        self.report_table("Summary", summary_rows(self.comparison), header_rows=1)
        if self.differences:
            self.report_table("Differences", difference_rows(self.differences), header_rows=1)
