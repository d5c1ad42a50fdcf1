"""The Kiedra widget."""

from functools import partial
from pathlib import Path
from threading import Event

from AnyQt.QtCore import QSize, Qt, QTimer
from AnyQt.QtWidgets import QFileDialog, QSplitter, QTextBrowser
from Orange.base import Learner, Model
from Orange.data import Table
from Orange.evaluation import Results
from Orange.misc.environ import cache_dir
from Orange.preprocess import Preprocess
from Orange.preprocess.score import Scorer
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import AttributeList, Input, Msg, Output, OWWidget

from orangecontrib.kiedra.bridge.learners import KiedraLearner, evaluation_results, orange_model
from orangecontrib.kiedra.bridge.selection import RelevanceScorer, SelectPanel, run_study
from orangecontrib.kiedra.bridge.signals import Search, StudyResult
from orangecontrib.kiedra.bridge.tables import with_features
from orangecontrib.kiedra.bridge.targets import class_labels
from orangecontrib.kiedra.stopping import Stopped
from orangecontrib.kiedra.study.progress import Progress
from orangecontrib.kiedra.study.recipe import Recipe
from orangecontrib.kiedra.study.store import RESUMED, Store
from orangecontrib.kiedra.views.answer import findings_html
from orangecontrib.kiedra.views.convergence import ConvergencePlot
from orangecontrib.kiedra.views.curves import draw_curves
from orangecontrib.kiedra.views.forest import draw_forest
from orangecontrib.kiedra.views.picture_widget import PictureTabs
from orangecontrib.kiedra.views.profiles import draw_markers
from orangecontrib.kiedra.views.provenance import Provenance
from orangecontrib.kiedra.views.tables import markers_in_order
from orangecontrib.kiedra.widgets.forms import Form
from orangecontrib.kiedra.widgets.support import Task, TaskWidget, icon_path, plain

REDRAW_MS = 200
_MOST_MARKERS = 24
_LONG_SECONDS, _KEPT_DAYS = 5, 90


def study(
    recipe: Recipe, data: Table, test_data: Table | None, has_runs: Event, task: Task
) -> StudyResult:
    def watch(progress: Progress) -> None:
        if progress.finished_runs:
            has_runs.set()
        task.progress(progress.fraction, str(progress))
        task.show(progress)

    store = Store(Path(cache_dir(), "kiedra"), delay=_LONG_SECONDS)
    store.forget(unused_days=_KEPT_DAYS)
    fitted = run_study(recipe, data, test_data, watch, task.stopped, store=store)
    return StudyResult(
        fitted.findings_, data, fitted.associations_, fitted.model_, fitted.held_out_
    )


def save(result: StudyResult, folder: Path, _task: Task) -> Path:
    from orangecontrib.kiedra.views.export import save_results

    provenance = Provenance((result.source,))
    save_results(result.findings, folder, result.associations, result.model, provenance)
    return folder


class OWKiedra(PictureTabs, TaskWidget):
    name = "Kiedra"
    description = "Find which features predict the target, which act together, and how surely."
    icon = icon_path("Kiedra")
    priority = 50
    keywords = "wkiera, feature selection, relevance, interaction, epistasis, biomarker, survival"

    class Inputs:
        search = Input("Optimizer", Search)
        data = Input("Data", Table)

    class Outputs:
        findings = Output("Findings", StudyResult)
        # The selection has seen all rows, so a drag to Test and Score must take the Learner.
        selected_data = Output("Selected Data", Table, explicit=True)
        features = Output("Features", AttributeList, explicit=True, dynamic=False)
        scorer = Output("Scorer", Scorer, dynamic=False)
        learner = Output("Learner", Learner, default=True, dynamic=False)
        preprocessor = Output("Preprocessor", Preprocess, dynamic=False)
        model = Output("Model", Model, dynamic=False)
        evaluation = Output("Evaluation Results", Results, dynamic=False)

    class Error(TaskWidget.Error):
        no_features = Msg(
            "A benchmark function has no features to select; "
            "connect a Wrapper Cost Function to the optimizer."
        )

    class Warning(OWWidget.Warning):
        stopped = Msg("Stopped before any run had finished; press Run again to go on.")
        data_unused = Msg("Data is not used: the optimizer's cost function brings its own.")

    class Information(OWWidget.Information):
        paper = Msg("The Paper preset replaces the settings of the widgets before this one.")
        resumed = Msg("This study's earlier work was used, from Orange's cache.")
        saved = Msg("Saved to {}.")

    settings_version = 1
    paper = Setting(Recipe.paper)
    runs = Setting(Recipe.runs)
    random_state = Setting(Recipe.random_state)
    max_order = Setting(Recipe.max_order)
    effort = Setting(Recipe.effort)
    kinship = Setting(Recipe.kinship, schema_only=True)
    case = Setting(Recipe.case, schema_only=True)
    auto_apply = Setting(True)
    view = Setting(0, schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.search: Search | None = None
        self.data: Table | None = None
        self.study: StudyResult | None = None
        self._applied = Recipe()
        self._stage, self._has_runs = "", Event()
        self._undrawn: dict[int, tuple[float, ...]] = {}
        self._redraw = QTimer(self, singleShot=True, interval=REDRAW_MS, timeout=self._draw)

        form = self.form = Form(self, "Study", self._edited)
        form.choice("case", "Cases", {None: "Automatic"})
        form.choice("paper", "Preset", {False: "Default", True: "Paper"})
        form.number("runs", "Runs", 1, 1000, automatic=("Automatic", 30))
        form.number("random_state", "Seed", 0, 2**31 - 1)
        form.number("max_order", "Max order", 1, 5)
        form.number("effort", "Effort", 0.1, 1000, decimals=1)
        form.choice("kinship", "Kinship", {True: "Adjust for it", False: "Ignore it"})
        gui.rubber(self.controlArea)
        row = gui.hBox(self.controlArea)
        self.run_button = self.add_run_button(row, "Run again", self.commit.now)
        self.save_button = gui.button(row, self, "Save…", self.ask_to_save, autoDefault=False)
        gui.auto_apply(self.buttonsArea, self)

        self.summary = QTextBrowser()
        self.plot = ConvergencePlot()
        splitter = QSplitter(Qt.Vertical, childrenCollapsible=False)
        splitter.addWidget(self.summary)
        splitter.addWidget(self.plot)
        splitter.setSizes([80, 500])
        titles = "Answer", "Effects", "Markers", "Performance"
        self.mainArea.layout().addWidget(self.make_tabs(titles, splitter))
        self.commit.now()

    def sizeHint(self) -> QSize:
        return QSize(1000, 660)

    @Inputs.search
    def set_search(self, search: Search | None) -> None:
        self.search = search

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data

    def handleNewSignals(self) -> None:
        if (data := self.data if self.search is None else self.search.cost.data) is not None:
            labels = class_labels(data)
            self.case = self.case if self.case in labels else None
            self.form.offer("case", {None: "Automatic", **{label: label for label in labels}})
            self.form.enable("case", bool(labels))
        self.commit.now()

    def _edited(self) -> None:
        self._enable_controls()
        self.commit.deferred()

    def _enable_controls(self) -> None:
        for setting in "max_order", "effort", "kinship":
            self.form.enable(setting, not self.paper)

    def recipe(self) -> Recipe:
        if self.search is None:
            return Recipe(**self.form.values())
        return Recipe(self.search.optimizer, **self.search.cost.settings, **self.form.values())

    @gui.deferred
    def commit(self) -> None:
        self._clear()
        self._applied = self.recipe()
        cost = None if self.search is None else self.search.cost
        data = self.data if cost is None else cost.data
        self.run_button.setEnabled(data is not None)
        self._enable_controls()
        if data is not None:
            self.Warning.data_unused(shown=self.data is not None and self.data is not data)
            self.Information.paper(shown=self.paper and cost is not None)
            self.summary.setPlainText("Starting…")
            self.plot.show()
            self._has_runs, test_data = Event(), None if cost is None else cost.test_data
            self.run_task(study, self._applied, data, test_data, self._has_runs)
        elif cost is not None:
            self.Error.no_features()
        else:
            self.summary.setPlainText("Connect Data, or an optimizer such as BMDA, to start.")
            self._send_procedure("Kiedra")

    def stop(self) -> None:
        if self.task is None or self.study is not None or self._has_runs.is_set():
            super().stop()
        else:  # There is nothing to wait for, and a compiled call may take seconds to return.
            self.cancel()
            self.on_exception(Stopped())

    def _clear(self) -> None:
        self.cancel()
        self.clear_messages()
        self.study = None
        self._redraw.stop()
        self._undrawn.clear()
        self.summary.clear()
        self.plot.clear()
        self.plot.hide()
        for view in self.views:
            view.set_drawing(None)
        self.save_button.setEnabled(False)
        for output in vars(self.Outputs).values():
            output.send(None)

    def on_partial_result(self, result: Progress) -> None:
        self._stage = f"{result.fraction:.0%}: {result}…"
        if result.note == RESUMED:
            self.Information.resumed()
        if result.run is not None:
            self._undrawn[result.run] = result.history
        if not self._redraw.isActive():
            self._redraw.start()

    def _draw(self) -> None:
        if self.task is not None and self.study is None:
            self.summary.setPlainText(self._stage)
        while self._undrawn:
            self.plot.show_run(*self._undrawn.popitem())

    def on_done(self, result: StudyResult | Path) -> None:
        if isinstance(result, Path):
            self.Information.saved(plain(result))
            return
        self.study, findings = result, result.findings
        self.summary.setHtml(findings_html(findings))
        self.plot.hide()
        forest = partial(draw_forest, findings)
        markers = partial(draw_markers, findings, markers_in_order(findings)[:_MOST_MARKERS])
        drawings = forest, forest, markers, partial(draw_curves, findings)
        for view, drawing in zip(self.views, drawings, strict=True):
            view.set_drawing(drawing)
        self.save_button.setEnabled(True)

        selected = with_features(result.data, findings.selected)
        self.Outputs.findings.send(result)
        self.Outputs.selected_data.send(selected)
        self.Outputs.features.send(AttributeList(selected.domain.attributes))
        self.Outputs.scorer.send(RelevanceScorer(findings))
        self._send_procedure(findings.method)
        if result.model is not None and result.held_out is not None:
            model = orange_model(result.model, result.data.domain, findings.outcome)
            model.name = findings.method
            self.Outputs.model.send(model)
            self.Outputs.evaluation.send(evaluation_results(findings, result.data, result.held_out))

    def _send_procedure(self, name: str) -> None:
        learner = KiedraLearner(self._applied)
        learner.name = name
        self.Outputs.learner.send(learner)
        self.Outputs.preprocessor.send(SelectPanel(learner.recipe))

    def on_exception(self, ex: Exception) -> None:
        if isinstance(ex, Stopped):
            self.Warning.stopped()
        else:
            super().on_exception(ex)
        if self.study is None:
            self.plot.hide()
            messages = (*self.Error.active, *self.Warning.active)
            self.summary.setPlainText("\n".join(map(str, messages)))

    def ask_to_save(self) -> None:
        folder = QFileDialog.getExistingDirectory(self, "Save the findings in a folder")
        if folder and self.study is not None:
            self.Information.saved.clear()
            self.run_task(save, self.study, Path(folder))

    def send_report(self) -> None:
        self.report_items(self.form.described())
        if self.study is not None:
            self.report_raw(findings_html(self.study.findings))
            self.report_drawing(self.drawing)
