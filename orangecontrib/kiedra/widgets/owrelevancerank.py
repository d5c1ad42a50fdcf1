"""The Relevance Rank widget."""

from functools import partial
from html import escape

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QSplitter
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output, OWWidget
from orangewidget.utils.saveplot import save_plot

from orangecontrib.kiedra.bridge.signals import StudyResult
from orangecontrib.kiedra.bridge.tables import with_features
from orangecontrib.kiedra.study.summary import join_names
from orangecontrib.kiedra.views.feature_rows import COLUMNS, RELEVANCE, FeatureRows
from orangecontrib.kiedra.views.feature_table import FeatureTable
from orangecontrib.kiedra.views.marks import Spot
from orangecontrib.kiedra.views.picked import PickedFeatures
from orangecontrib.kiedra.views.picture_view import PictureView
from orangecontrib.kiedra.views.picture_widget import PictureTabs
from orangecontrib.kiedra.views.ranked_study import (
    BEST,
    BY_HAND,
    CUT_OFF,
    MOST_DRAWN,
    PANEL,
    Choice,
    Listing,
    RankedStudy,
    Scores,
)
from orangecontrib.kiedra.views.ranking import DEFAULT_ROWS
from orangecontrib.kiedra.views.relevance import (
    Ranking,
    draw_bars,
    draw_curve,
    draw_runs,
)
from orangecontrib.kiedra.widgets.support import Task, TaskWidget, icon_path

VIEWS = {"Relevance": draw_bars, "Runs": draw_runs, "Panel Size": draw_curve}


def outputs(
    ranked: RankedStudy, choice: Choice, with_relief: bool, task: Task
) -> tuple[Table, Scores]:
    task.show(ranked.listing)
    reduced = with_features(ranked.study.data, ranked.listing.chosen(choice))
    return reduced, ranked.scores_with_relief if with_relief else ranked.scores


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
    sort_key = Setting(COLUMNS[RELEVANCE])
    rows_shown = Setting(DEFAULT_ROWS)
    with_relief = Setting(True)

    def __init__(self) -> None:
        super().__init__()
        self.listing: Listing | None = None
        self.scores: Scores | None = None
        self._ranked: RankedStudy | None = None
        self._own: PickedFeatures | None = None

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
        gui.spin(
            box,
            self,
            "rows_shown",
            5,
            MOST_DRAWN,
            5,
            label="Features in charts",
            callback=self._draw,
        )
        gui.checkBox(box, self, "with_relief", "ReliefF alongside", callback=self._send)
        self.save_button = gui.button(box, self, "Save Plot…", self.save_plot, autoDefault=False)
        gui.rubber(self.controlArea)

        self.table, self.plot = FeatureTable(), PictureView()
        self.table.sort_by(self.sort_key)
        self.table.horizontalHeader().sortIndicatorChanged.connect(self._on_sorted)
        self.table.selectionModel().selectionChanged.connect(self._on_selection)
        splitter = QSplitter(Qt.Vertical, childrenCollapsible=False)
        splitter.addWidget(self.table)
        splitter.addWidget(self.plot)
        splitter.setSizes([380, 340])
        self.mainArea.layout().addWidget(self.make_tabs(list(VIEWS), splitter))
        _, runs, curve = self.views
        runs.clicked.connect(self._on_click)
        curve.dragged.connect(self._drag_size)
        self._show_feature(None)
        self.resize(1140, 760)

    @Inputs.findings
    def set_findings(self, study: StudyResult | None) -> None:
        self._ranked = RankedStudy(study) if study else None
        self._own = PickedFeatures(study) if study else None

    def handleNewSignals(self) -> None:
        self.listing = self.scores = None
        self.table.set_rows(FeatureRows.of())
        self._show_feature(None)
        self.Outputs.scores.send(None)
        self._send()

    def on_partial_result(self, listing: Listing) -> None:
        if listing is not self.listing:
            self.listing = listing
            self._fill_table(listing.rows)
            self._draw()
            self.table.fit_columns()
            first = (each.name for each in self.table.source.features if each.role != "kept")
            self._show_feature(next(first, None))

    def on_done(self, result: tuple[Table, Scores]) -> None:
        reduced, scores = result
        self.Outputs.reduced_data.send(reduced)
        if scores is not self.scores:
            self.scores = scores
            self.Outputs.scores.send(scores.table)
        if scores.rows is not self.table.source.rows:
            self._fill_table(scores.rows)

    def _choice(self) -> Choice:
        return Choice(self.method, self.cut_off, self.best, tuple(self.picked))

    def _use(self, method: int) -> None:
        self.method = method
        self._apply()

    def _drag_size(self, size: float) -> None:
        self.best = int(size)
        self._use(BEST)

    def _on_click(self, spot: Spot | None, adding: bool) -> None:
        if self.listing is not None and spot is not None and spot.features:
            before = self.listing.chosen(self._choice()) if adding else ()
            self.picked = sorted(set(before) ^ set(spot.features))
            self._use(BY_HAND)

    def _on_sorted(self, column: int) -> None:
        self.sort_key = COLUMNS[column]
        self._mark_picked()

    def _on_selection(self) -> None:
        features, rows = self.table.source.features, self.table.selected_rows()
        self.picked, self.method = [each.name for each in features[rows]], BY_HAND
        if rows:
            current = self.table.currentIndex().row()
            self._show_feature(features[current if current in rows else rows[0]].name)
        self._send()

    def _mark_picked(self) -> None:
        self.table.select(self.picked if self.method == BY_HAND else ())

    def _show_feature(self, name: str | None) -> None:
        is_shown = self._own is not None and name is not None
        self.plot.set_drawing(
            partial(self._own.draw, [name], None) if self._own and name is not None else None
        )
        self.save_button.setEnabled(is_shown)

    def _fill_table(self, rows: FeatureRows) -> None:
        self.table.set_rows(rows)
        self._mark_picked()

    def _apply(self) -> None:
        self._mark_picked()
        self._send()

    def _send(self) -> None:
        self.cancel()
        self.Error.clear()
        self._draw()
        self.Outputs.reduced_data.send(None)
        if self._ranked is not None:
            self.run_task(outputs, self._ranked, self._choice(), self.with_relief)

    def _draw(self) -> None:
        self.Information.clear()
        ranking = None
        if self.listing is not None:
            findings, chosen = self.listing.findings, set(self.listing.chosen(self._choice()))
            self.table.source.set_chosen(chosen)
            self.Information.nothing_found(shown=not findings.discovered)
            self.Information.own_choice(shown=chosen != set(findings.selected))
            rows = self.listing.leading[: self.rows_shown]
            ranking = Ranking(findings, rows, chosen, adjustable=self.method != BY_HAND)
        for view, draw in zip(self.views, VIEWS.values(), strict=True):
            view.set_drawing(None if ranking is None else partial(draw, ranking))

    def save_plot(self) -> None:
        save_plot(self.plot.drawing, self.graph_writers)

    def copy_to_clipboard(self) -> None:
        if self.view:
            super().copy_to_clipboard()
        else:
            self.table.copy()

    def send_report(self) -> None:
        if self.listing is None:
            return
        methods = {
            PANEL: "the study's panel",
            CUT_OFF: f"relevance from {self.cut_off:.2f}",
            BEST: f"the {self.best} best ranked",
            BY_HAND: "clicked features",
        }
        names = join_names(self.listing.chosen(self._choice()), most=100)
        self.report_items(
            [("Selection", methods[self.method]), ("Features", escape(names) or "none")]
        )
        self.report_drawing(self.drawing, None if self.view else self.plot.drawing)
