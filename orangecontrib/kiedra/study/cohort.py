"""Labelled rows that only ever score a model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from orangecontrib.kiedra.data.dataset import Dataset
from orangecontrib.kiedra.data.overlap import overlap
from orangecontrib.kiedra.data.schema import Schema
from orangecontrib.kiedra.data.source import take
from orangecontrib.kiedra.data.wording import counted, numbered
from orangecontrib.kiedra.study.evaluator import Predictor
from orangecontrib.kiedra.wrapper.kernels import Floats
from orangecontrib.kiedra.wrapper.machine import Indices
from orangecontrib.kiedra.wrapper.metrics import Predictions


@dataclass(frozen=True, eq=False)
class Cohort:
    """The `rows` of a table that is coded like a study's data, with the truth and unit of each."""

    values: Floats
    rows: Indices
    truth: NDArray[Any]
    units: Indices
    notes: tuple[str, ...] = ()

    @classmethod
    def like(cls, data: Dataset, X: Any, y: Any, groups: Any = None) -> "Cohort":
        """Code test data like the study's, without rows that it saw or that have no outcome."""
        values, target = Schema.of(data).align(X, data.left_out), data.target.further(y, X)
        labels, known = target.labels, target.labels >= 0
        if len(values) != len(labels):
            raise ValueError("The test data's features and target differ in length; match them.")
        index = X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(len(values))
        groups = _groups_like(data, X) if groups is None else groups
        seen, units = overlap(data, values, labels, index, groups)
        rows = np.flatnonzero(known & ~seen)
        if not len(rows):
            raise ValueError(
                "Every test row is also a training row, or shares its patient with one; test on "
                "other patients, under identifiers of their own."
            )
        notes = []
        if lost := int((~known).sum()):
            notes.append(f"Test rows left out for a missing or unknown outcome: {lost:,}.")
        if len(again := np.flatnonzero(seen & known)):
            notes.append(
                "Left out of the test score, as training rows or of a training row's patient: "
                f"{counted(len(again), 'test row')} ({numbered(again + 1)})."
            )
        return cls(values, rows, target.truth[rows], units[rows], tuple(notes))

    def predicted_by(self, predictor: Predictor) -> Predictions:
        """What `predictor` says of the rows."""
        return predictor.predict(take(self.values, self.rows, predictor.features))


def _groups_like(data: Dataset, X: Any) -> Any:
    """The column of `X` that holds the study's groups, if there is one."""
    if data.groups is None:
        return None
    if isinstance(X, pd.DataFrame):
        return X.get(data.groups.name)
    return np.asarray(X)[:, data.grouped_by[0]] if data.grouped_by and np.ndim(X) == 2 else None
