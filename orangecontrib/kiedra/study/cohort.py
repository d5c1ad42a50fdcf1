"""Labelled rows that only ever score a classifier."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from orangecontrib.kiedra.data.dataset import Dataset, take
from orangecontrib.kiedra.data.overlap import overlap
from orangecontrib.kiedra.data.schema import Schema, align_labels
from orangecontrib.kiedra.data.wording import counted, numbered
from orangecontrib.kiedra.study.bench import Classifier
from orangecontrib.kiedra.wrapper.kernels import Floats
from orangecontrib.kiedra.wrapper.machine import Indices
from orangecontrib.kiedra.wrapper.metrics import Predictions


@dataclass(frozen=True, eq=False)
class Cohort:
    """The `rows` of a table that is coded like a study's data, and the unit of each of them."""

    values: Floats
    labels: Indices
    rows: Indices
    units: Indices
    notes: tuple[str, ...] = ()

    @classmethod
    def like(cls, data: Dataset, X: Any, y: Any, groups: Any = None) -> "Cohort":
        """Code test data like `data`, without rows that the study saw or that have no class."""
        values, labels = Schema.of(data).align(X, data.left_out), align_labels(y, data.classes)
        if len(values) != len(labels):
            raise ValueError("The test data's features and target differ in length; match them.")
        if not (labels >= 0).any():
            raise ValueError("The test data have none of the study's classes; check their target.")
        index = X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(len(values))
        groups = _groups_like(data, X) if groups is None else groups
        seen, units = overlap(data, values, labels, index, groups)
        rows = np.flatnonzero((labels >= 0) & ~seen)
        if not len(rows):
            raise ValueError(
                "Every test row is also a training row, or shares its patient with one; test on "
                "other patients, under identifiers of their own."
            )
        notes = []
        if lost := int((labels < 0).sum()):
            notes.append(f"Test rows left out for a missing or unknown class: {lost:,}.")
        if len(again := np.flatnonzero(seen & (labels >= 0))):
            notes.append(
                "Left out of the test score, as training rows or of a training row's patient: "
                f"{counted(len(again), 'test row')} ({numbered(again + 1)})."
            )
        return cls(values, labels, rows, units[rows], tuple(notes))

    @property
    def truth(self) -> Indices:
        """The class of each of `rows`."""
        return self.labels[self.rows]

    def predicted_by(self, classifier: Classifier) -> Predictions:
        """What `classifier` says of `rows`."""
        return classifier.predict(take(self.values, self.rows, classifier.features))


def _groups_like(data: Dataset, X: Any) -> Any:
    """The column of `X` that holds the study's groups, if there is one."""
    if data.groups is None:
        return None
    if isinstance(X, pd.DataFrame):
        return X.get(data.groups.name)
    return np.asarray(X)[:, data.grouped_by[0]] if data.grouped_by and np.ndim(X) == 2 else None
