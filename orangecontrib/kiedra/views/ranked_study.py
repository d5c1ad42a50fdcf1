"""The work behind Relevance Rank that grows with the number of features."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from Orange.data import Table

from orangecontrib.kiedra.bridge.results import relief_scores, sheet_table
from orangecontrib.kiedra.bridge.signals import StudyResult
from orangecontrib.kiedra.study.findings import Feature, Findings
from orangecontrib.kiedra.views.feature_rows import FeatureRows
from orangecontrib.kiedra.views.ranking import above, as_panel, candidates, leading, ranked
from orangecontrib.kiedra.views.sheets import feature_sheet

PANEL, CUT_OFF, BEST, BY_HAND = range(4)
MOST_DRAWN = 200


class Choice(NamedTuple):
    """One of the four methods, and what each of them reads."""

    method: int
    cut_off: float
    best: int
    picked: Sequence[str]


@dataclass(frozen=True, eq=False)
class Listing:
    """The features in the orders that the table, the charts and a `Choice` need."""

    findings: Findings
    rows: FeatureRows
    leading: Sequence[Feature]
    candidates: Sequence[str]

    def chosen(self, choice: Choice) -> tuple[str, ...]:
        findings = self.findings
        if choice.method == CUT_OFF:
            return as_panel(findings, above(findings, choice.cut_off))
        if choice.method == BEST:
            return as_panel(findings, self.candidates[: choice.best])
        return as_panel(findings, choice.picked) if choice.method == BY_HAND else findings.selected


class Scores(NamedTuple):
    """For the screen, and for a wire."""

    rows: FeatureRows
    table: Table


class RankedStudy:
    """Works out each part once, when it is first needed, so use it off the GUI thread."""

    def __init__(self, study: StudyResult) -> None:
        self.study = study

    @cached_property
    def listing(self) -> Listing:
        findings = self.study.findings
        rows = FeatureRows.of(ranked(findings), findings.selected)
        names = [each.name for each in candidates(findings)]
        return Listing(findings, rows, leading(findings, MOST_DRAWN), names)

    @cached_property
    def scores(self) -> Scores:
        return self._scores({})

    @cached_property
    def scores_with_relief(self) -> Scores:
        findings = self.study.findings
        if findings.time is not None:
            return self.scores
        return self._scores(relief_scores(self.study.data, findings.seed))

    def _scores(self, relief: dict[str, float]) -> Scores:
        rows, sheet = self.listing.rows, feature_sheet(self.study.findings)
        if relief:
            rows, sheet["ReliefF"] = rows.with_relief(relief), sheet["feature"].map(relief)
        return Scores(rows, sheet_table(sheet, "Scores"))
