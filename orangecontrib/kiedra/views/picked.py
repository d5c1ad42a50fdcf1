"""The features that a user picked, against the outcome."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from orangecontrib.kiedra.bridge.signals import StudyResult
from orangecontrib.kiedra.views.evidence import draw_evidence
from orangecontrib.kiedra.views.profiles import draw_markers

if TYPE_CHECKING:
    from orangecontrib.kiedra.bridge.exploring import Explorer
    from orangecontrib.kiedra.views.picture import Picture

MOST_IN_GRID = 5


class PickedFeatures:
    """Its drawings read the study's table, which they do on the thread that draws."""

    def __init__(self, study: StudyResult) -> None:
        self._study = study

    @cached_property
    def _explorer(self) -> Explorer:
        from orangecontrib.kiedra.bridge.exploring import Explorer

        return Explorer(self._study)

    def draw(self, names: Sequence[str], focus: int | None, picture: Picture) -> None:
        """One feature as a plot, and a few as a grid for the class `focus`."""
        findings = self._study.findings
        try:
            if len(names) > MOST_IN_GRID:
                raise ValueError(f"A grid holds up to {MOST_IN_GRID} features; pick fewer.")
            if len(names) == 1:
                draw_markers(findings, [self._explorer.marker(names[0])], picture)
            else:
                draw_evidence(self._explorer.grid(names), findings.description, focus, picture)
        except ValueError as error:
            picture.explain_empty(str(error))
