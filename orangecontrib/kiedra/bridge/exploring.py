"""Any features of a finished study against its outcome."""

from collections.abc import Sequence
from functools import cached_property

from orangecontrib.kiedra.bridge.signals import StudyResult
from orangecontrib.kiedra.bridge.tables import study_inputs
from orangecontrib.kiedra.data.dataset import Dataset
from orangecontrib.kiedra.data.preparation import prepare
from orangecontrib.kiedra.study.estimates import Grid, Marker
from orangecontrib.kiedra.study.evaluator import outcome_of
from orangecontrib.kiedra.study.markers import grid, marker
from orangecontrib.kiedra.study.outcome import Outcome


class Explorer:
    """Prepares the study's table again when it is first needed, so use it off the GUI thread."""

    def __init__(self, study: StudyResult) -> None:
        self._study = study

    def marker(self, name: str) -> Marker:
        known = (each for each in self._study.findings.markers if each.name == name)
        return next(known, None) or marker(*self._prepared, self._places([name])[0])

    def grid(self, names: Sequence[str]) -> Grid:
        return grid(*self._prepared, self._places(names))[0]

    def _places(self, names: Sequence[str]) -> list[int]:
        data = self._prepared[0]
        if absent := [name for name in names if name not in data.names]:
            raise ValueError(f"The table has no feature '{absent[0]}'.")
        return [data.names.index(name) for name in names]

    @cached_property
    def _prepared(self) -> tuple[Dataset, Outcome]:
        inputs, findings = study_inputs(self._study.data), self._study.findings
        data = prepare(inputs.X, inputs.y, inputs.groups, findings.kept, outcome=findings.outcome)
        return data, outcome_of(data, inputs.y)
