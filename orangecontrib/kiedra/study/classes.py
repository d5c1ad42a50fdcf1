"""Classes as an `Outcome`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import is_regressor

from orangecontrib.kiedra.data.class_target import align_labels
from orangecontrib.kiedra.data.dataset import Dataset
from orangecontrib.kiedra.data.target import as_series
from orangecontrib.kiedra.screen.classes import ClassResponse
from orangecontrib.kiedra.study.calibration import Calibration
from orangecontrib.kiedra.study.estimates import Performance
from orangecontrib.kiedra.study.outcome import Decoder, Settings, as_ratios
from orangecontrib.kiedra.study.performance import Scored, of_classes
from orangecontrib.kiedra.wrapper.classifiers import Classifiers, with_class_indices
from orangecontrib.kiedra.wrapper.learners import as_learner
from orangecontrib.kiedra.wrapper.machine import Indices
from orangecontrib.kiedra.wrapper.metrics import Numbers, Predictions
from orangecontrib.kiedra.wrapper.regression import Binomial
from orangecontrib.kiedra.wrapper.settings import METRICS, SVM

# Close to the classes' means, for few or noisy rows; the usual SVM; a detailed boundary; a nearly
# linear one, which can subtract one feature from another; and a narrow kernel for interactions.
SETTINGS = ((0.5, 0.25), (1.0, 1.0), (2.5, 8.0), (0.1, 16.0), (6.0, 1.0))


@dataclass(frozen=True, eq=False)
class ClassDecoder:
    """`labels` has each of the `classes` as the user wrote it."""

    classes: tuple[str, ...]
    labels: NDArray[Any]
    calibration: Calibration

    def values(self, predictions: Predictions) -> NDArray[Any]:
        return self.labels[predictions.values]

    def chances(self, predictions: Predictions) -> Numbers:
        return np.exp(self.calibration.log_chances(predictions.margins))


@dataclass(frozen=True, eq=False)
class Classes:
    """`truth` and `case` are indices into `classes`."""

    truth: Indices
    classes: tuple[str, ...]
    labels: NDArray[Any]
    case: int
    effect_kind = "odds ratio"
    as_effect = staticmethod(as_ratios)

    @classmethod
    def of(cls, data: Dataset, y: Any) -> Classes:
        """The classes of `data`, which was prepared from `y`."""
        truth, classes = data.target.truth, data.target.label_names
        first = data.rows[np.unique(truth, return_index=True)[1]]
        typed = pd.Series(as_series(y, "target").iloc[first].to_numpy()).infer_objects()
        labels = np.array(classes) if typed.dtype.kind == "O" else typed.to_numpy()
        return cls(truth, classes, labels, classes.index(str(data.target.description.case)))

    @cached_property
    def response(self) -> ClassResponse:
        return ClassResponse(self.truth, len(self.classes))

    @cached_property
    def _shares(self) -> Numbers:
        return np.bincount(self.truth) / len(self.truth)

    @property
    def trainer(self) -> Classifiers:
        return Classifiers(len(self.classes))

    def metric(self, scoring: str) -> str:
        if scoring not in METRICS:
            raise ValueError(
                f"{scoring!r} cannot score classes; choose one of {', '.join(METRICS)}."
            )
        return scoring

    def learner(self, given: Any, seed: int) -> Any:
        if hasattr(given, "__sklearn_tags__") and is_regressor(given):
            raise ValueError(f"The learner {given!r} does not predict classes; use a classifier.")
        return with_class_indices(
            as_learner(given, seed), lambda label: int(align_labels([label], self.classes)[0])
        )

    def svms(self, svm: SVM) -> tuple[SVM, Settings]:
        return svm, SETTINGS

    def cells(self, rows: Indices, cell: Indices) -> list[dict[str, Any]]:
        counts = np.zeros((cell.max() + 1, len(self.classes)), int)
        np.add.at(counts, (cell, self.truth[rows]), 1)
        return [{"counts": tuple(line)} for line in counts.tolist()]

    def losses(self, metric: str, truth: Indices, predictions: Predictions) -> Numbers:
        """After calibration; the classes weigh the same, unless the metric is accuracy."""
        even = np.full(len(self.classes), 1 / len(self.classes))
        shares, margins = self._shares if metric == "accuracy" else even, predictions.margins
        log_chances = Calibration.fit(truth, margins, shares).log_chances(margins)
        return -(shares / self._shares)[truth] * log_chances[np.arange(len(truth)), truth]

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

    def expected(self, decoder: Decoder, predictions: Predictions) -> Numbers:
        return decoder.chances(predictions)[:, self.case]

    def performance(self, rows: Scored) -> Performance:
        return of_classes(rows, self.case)

    def family(self, truth: Indices) -> Binomial:
        return Binomial(truth == self.case)

    def lasso_family(self, metric: str, truth: Indices) -> Binomial:
        """Each class against the rest, which weighs as much unless the metric is accuracy."""
        marks = truth == np.arange(len(self.classes) == 2, len(self.classes))[:, None]
        if metric == "accuracy":
            return Binomial(marks)
        shares = marks.mean(axis=1, keepdims=True)
        return Binomial(marks, 0.5 / np.where(marks, shares, 1 - shares))
