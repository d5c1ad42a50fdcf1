"""Classes as an `Outcome`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from orangecontrib.kiedra.data.dataset import Dataset
from orangecontrib.kiedra.data.schema import align_labels
from orangecontrib.kiedra.data.target import as_series
from orangecontrib.kiedra.screen.classes import ClassResponse
from orangecontrib.kiedra.study.calibration import Calibration
from orangecontrib.kiedra.wrapper.encoding import Encoding
from orangecontrib.kiedra.wrapper.kernels import Floats
from orangecontrib.kiedra.wrapper.learners import Sample, as_learner
from orangecontrib.kiedra.wrapper.machine import Indices
from orangecontrib.kiedra.wrapper.metrics import Numbers, Predictions, score


@dataclass(frozen=True, eq=False)
class ClassDecoder:
    """`labels` has each of the `classes` as the user wrote it."""

    classes: tuple[str, ...]
    labels: NDArray[Any]
    calibration: Calibration

    def values(self, predictions: Predictions) -> NDArray[Any]:
        return self.labels[predictions.labels]

    def chances(self, predictions: Predictions) -> Numbers:
        return np.exp(self.calibration.log_chances(predictions.margins))


@dataclass(frozen=True, eq=False)
class Classes:
    """`truth` holds indices into `classes`."""

    truth: Indices
    classes: tuple[str, ...]
    labels: NDArray[Any]

    @classmethod
    def of(cls, data: Dataset, y: Any) -> "Classes":
        """The classes of `data`, which was prepared from `y`."""
        first = data.rows[np.unique(data.labels, return_index=True)[1]]
        labels = np.array(data.classes)
        typed = pd.Series(as_series(y, "target").iloc[first].to_numpy()).infer_objects()
        return cls(
            data.labels, data.classes, labels if typed.dtype.kind == "O" else typed.to_numpy()
        )

    @cached_property
    def response(self) -> ClassResponse:
        return ClassResponse(self.truth, len(self.classes))

    @cached_property
    def _shares(self) -> Numbers:
        return np.bincount(self.truth) / len(self.truth)

    def description(self) -> dict[str, Any]:
        counts = dict(zip(self.classes, np.bincount(self.truth).tolist(), strict=True))
        return {"outcome": "classes", "classes": self.classes, "counts": counts}

    def read(self, y: Any) -> tuple[Indices, NDArray[np.bool_]]:
        truth = align_labels(y, self.classes)
        if not (truth >= 0).any():
            raise ValueError("The test data have none of the study's classes; check their target.")
        return truth, truth >= 0

    def learner(self, given: Any, seed: int) -> Any:
        return as_learner(given, lambda label: int(align_labels([label], self.classes)[0]), seed)

    def sample(
        self, encoding: Encoding, columns: Floats, rows: Indices, names: Sequence[str]
    ) -> Sample:
        return Sample(encoding, columns, self.truth[rows], len(self.classes), tuple(names))

    def losses(self, metric: str, truth: Indices, predictions: Predictions) -> Numbers:
        """After calibration; the classes weigh the same, unless the metric is accuracy."""
        even = np.full(len(self.classes), 1 / len(self.classes))
        shares, margins = self._shares if metric == "accuracy" else even, predictions.margins
        log_chances = Calibration.fit(truth, margins, shares).log_chances(margins)
        return -(shares / self._shares)[truth] * log_chances[np.arange(len(truth)), truth]

    def score(
        self, metric: str, truth: Indices, predictions: Predictions, weights: Numbers | None = None
    ) -> float:
        return score(metric, truth, predictions, weights)

    def chance(self, metric: str, truth: Indices) -> float:
        sizes = np.bincount(truth)
        fixed = {"accuracy": sizes.max() / len(truth), "roc_auc": 0.5, "matthews_corrcoef": 0.0}
        return float(fixed.get(metric, 1 / np.count_nonzero(sizes)))

    def least(self, metric: str) -> float:
        return -1.0 if metric == "matthews_corrcoef" else 0.0

    def padding(self, truth: Indices, predictions: Predictions) -> tuple[Indices, Predictions]:
        """One right and one wrong row for each class (Agresti and Caffo, 2000)."""
        present, extreme = np.unique(truth), np.abs(predictions.margins).max() + 1
        said = np.r_[present, np.roll(present, 1)]
        margins = np.where(said[:, None] == np.arange(len(self.classes)), extreme, -extreme)
        return np.r_[present, present], Predictions(said, margins)

    def calibration(self, truth: Indices, predictions: Predictions) -> tuple[float, ...]:
        return tuple(Calibration.fit(truth, predictions.margins, self._shares).parameters.tolist())

    def decoder(self, calibration: Sequence[float]) -> ClassDecoder:
        return ClassDecoder(self.classes, self.labels, Calibration(np.array(calibration)))
