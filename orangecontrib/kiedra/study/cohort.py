"""Labelled rows that only ever score a classifier."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from orangecontrib.kiedra.data.dataset import Dataset
from orangecontrib.kiedra.data.preparation import align, align_labels
from orangecontrib.kiedra.study.bench import Classifier, take
from orangecontrib.kiedra.wrapper.kernels import Floats
from orangecontrib.kiedra.wrapper.machine import Indices
from orangecontrib.kiedra.wrapper.metrics import Predictions


@dataclass(frozen=True, eq=False)
class Cohort:
    """The `rows` of a table that is coded like a study's data."""

    values: Floats
    labels: Indices
    rows: Indices

    @classmethod
    def like(cls, data: Dataset, X: Any, y: Any) -> "Cohort":
        """Code test data like `data`, without the rows whose class is missing or unknown."""
        if isinstance(X, pd.DataFrame):  # it need not have the columns that were left out
            absent = [data.names[at] for at in data.left_out if data.names[at] not in X.columns]
            X = pd.concat([X, pd.DataFrame(np.nan, X.index, absent)], axis=1) if absent else X
        values, labels = align(X, data.names, data.categories), align_labels(y, data.classes)
        if len(values) != len(labels):
            raise ValueError("The test data's features and target differ in length; match them.")
        if not (labels >= 0).any():
            raise ValueError("The test data have none of the study's classes; check their target.")
        return cls(values, labels, np.flatnonzero(labels >= 0))

    @property
    def truth(self) -> Indices:
        """The class of each of `rows`."""
        return self.labels[self.rows]

    def predicted_by(self, classifier: Classifier) -> Predictions:
        """What `classifier` says of `rows`."""
        return classifier.predict(take(self.values, self.rows, classifier.features))
