"""The Relevance Rank widget."""

from functools import partial
from html import escape

from AnyQt.QtCore import Qt
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output, OWWidget

from orangecontrib.kiedra.bridge.results import relief_scores, sheet_table
from orangecontrib.kiedra.bridge.signals import StudyResult
from orangecontrib.kiedra.bridge.tables import with_features
from orangecontrib.kiedra.study.findings import Findings
from orangecontrib.kiedra.study.summary import join_names
from orangecontrib.kiedra.views.marks import Spot
from orangecontrib.kiedra.views.picture_widget import PictureTabs
from orangecontrib.kiedra.views.ranking import SORT_KEYS, above, as_panel, candidates, leading
from orangecontrib.kiedra.views.relevance import (
    DEFAULT_ROWS,
    Ranking,
    draw_bars,
    draw_curve,
    draw_runs,
)
from orangecontrib.kiedra.views.sheets import feature_sheet
from orangecontrib.kiedra.widgets.support import TaskWidget, icon_path

PANEL, CUT_OFF, BEST, BY_HAND = range(4)
VIEWS = {"Relevance": draw_bars, "Runs": draw_runs, "Panel Size": draw_curve}


class OWRelevanceRank(PictureTabs, TaskWidget):
    name = "Relevance Rank"
    description = "See how relevant each feature is, and choose which to pass on."
    icon = icon_path("RelevanceRank")
    priority = 60
    keywords = "relevance rank, importance, stability, heat map, cut-off, panel, relieff"

    class Inputs:
        findings = Input("Findings", StudyResult)

    class Outputs:
        reduced_data = Output("Reduced Data", Table, default=True)
        scores = Output("Scores", Table)

    class Information(OWWidget.Information):
        nothing_found = Msg("The study found nothing, so its panel has no discovered features.")
        own_choice = Msg("The study's held-out score does not apply to this selection.")

    settings_version = 1
    view = Setting(0)
    method = Setting(PANEL, schema_only=True)
    cut_off = Setting(0.5)
    best = Setting(5)
    picked = Setting([], schema_only=True)
    sort_key = Setting(SORT_KEYS[0])
    rows_shown = Setting(DEFAULT_ROWS)
    with_relief = Setting(True)

    def __init__(self) -> None:
        super().__init__()
        self.study: StudyResult | None = None
        self.relief: dict[str, float] | None = None

        box = gui.radioButtons(self.controlArea, self, "method", box="Select", callback=self._apply)
        gui.appendRadioButton(box, "The study's panel")
        row = gui.hBox(box)
        gui.appendRadioButton(box, "Relevance from", insertInto=row)
        gui.doubleSpin(row, self, "cut_off", 0, 1, 0.01, callback=partial(self._use, CUT_OFF))
        row = gui.hBox(box)
        gui.appendRadioButton(box, "Best ranked", insertInto=row)
        gui.spin(row, self, "best", 1, 99999, callback=partial(self._use, BEST))
        gui.appendRadioButton(box, "Clicked features")

        box = gui.vBox(self.controlArea, "Show")
        gui.comboBox(
            box,
            self,
            "sort_key",
            label="Sort by",
            items=SORT_KEYS,
            sendSelectedValue=True,
            orientation=Qt.Horizontal,
            callback=self._draw,
        )
        gui.spin(box, self, "rows_shown", 5, 200, 5, label="Features", callback=self._draw)
        gui.checkBox(box, self, "with_relief", "ReliefF alongside", callback=self._score_relief)
        gui.rubber(self.controlArea)

        self.mainArea.layout().addWidget(self.make_tabs(list(VIEWS)))
        bars, runs, curve = self.views
        bars.clicked.connect(self._on_click)
        runs.clicked.connect(self._on_click)
        bars.dragged.connect(self._drag_cut_off)
        curve.dragged.connect(self._drag_size)
        self.resize(940, 620)

    @Inputs.findings
    def set_findings(self, study: StudyResult | None) -> None:
        self.study = study

    def handleNewSignals(self) -> None:
        self.relief = None
        self._score_relief()

    def _score_relief(self) -> None:
        self.cancel()
        self.Error.clear()
        if not self.with_relief:
            self.relief = None
        self._apply()
        if self.study is not None and self.with_relief and self.study.findings.time is None:
            data, seed = self.study.data, self.study.findings.seed
            self.run_task(lambda task: relief_scores(data, seed))

    def on_done(self, result: dict[str, float]) -> None:
        self.relief = result
        self._draw()
        self._send_scores()

    def _chosen(self, findings: Findings) -> tuple[str, ...]:
        if self.method == CUT_OFF:
            return as_panel(findings, above(findings, self.cut_off))
        if self.method == BEST:
            return as_panel(findings, [one.name for one in candidates(findings)[: self.best]])
        return as_panel(findings, self.picked) if self.method == BY_HAND else findings.selected

    def _use(self, method: int) -> None:
        self.method = method
        self._apply()

    def _drag_cut_off(self, cut_off: float) -> None:
        self.cut_off = cut_off
        self._use(CUT_OFF)

    def _drag_size(self, size: float) -> None:
        self.best = int(size)
        self._use(BEST)

    def _on_click(self, spot: Spot | None, adding: bool) -> None:
        if self.study is None or spot is None:
            return
        if spot.sort_key is not None:
            self.sort_key = spot.sort_key
            self._draw()
        elif spot.features:
            before = self._chosen(self.study.findings) if adding else ()
            self.picked = sorted(set(before) ^ set(spot.features))
            self._use(BY_HAND)

    def _apply(self) -> None:
        self.Information.clear()
        reduced = None
        if self.study is not None:
            findings = self.study.findings
            chosen = self._chosen(findings)
            reduced = with_features(self.study.data, chosen)
            self.Information.nothing_found(shown=not findings.discovered)
            self.Information.own_choice(shown=set(chosen) != set(findings.selected))
        self._draw()
        self.Outputs.reduced_data.send(reduced)
        self._send_scores()

    def _send_scores(self) -> None:
        scores = None
        if self.study is not None:
            sheet = feature_sheet(self.study.findings)
            if self.relief:
                sheet["ReliefF"] = sheet["feature"].map(self.relief)
            scores = sheet_table(sheet, "Scores")
        self.Outputs.scores.send(scores)

    def _draw(self) -> None:
        ranking = None if self.study is None else self._ranking(self.study.findings)
        for view, draw in zip(self.views, VIEWS.values(), strict=True):
            view.set_drawing(None if ranking is None else partial(draw, ranking))

    def _ranking(self, findings: Findings) -> Ranking:
        chosen = set(self._chosen(findings))
        cut_off: float | None = self.cut_off
        if self.method == BY_HAND:
            cut_off = None
        elif self.method != CUT_OFF:
            reached = [one.relevance for one in candidates(findings) if one.name in chosen]
            cut_off = min(reached, default=1.0)
        rows = leading(findings, self.rows_shown, self.sort_key, self.relief)
        return Ranking(findings, rows, chosen, cut_off, self.relief, self.sort_key)

    def send_report(self) -> None:
        if self.study is None:
            return
        methods = {
            PANEL: "the study's panel",
            CUT_OFF: f"relevance from {self.cut_off:.2f}",
            BEST: f"the {self.best} best ranked",
            BY_HAND: "clicked features",
        }
        names = join_names(self._chosen(self.study.findings), most=100)
        self.report_items(
            [("Selection", methods[self.method]), ("Features", escape(names) or "none")]
        )
        self.report_drawing(self.drawing)
