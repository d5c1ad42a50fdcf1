"""Training and cross-validating a learner on weighted columns.

An `SVM` runs on the compiled solver; any other classifier runs through its own `fit`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.svm import SVC

from orangecontrib.kiedra.wrapper import machine
from orangecontrib.kiedra.wrapper.encoding import Encoding
from orangecontrib.kiedra.wrapper.kernels import RBF, Floats, Kernel
from orangecontrib.kiedra.wrapper.machine import Indices
from orangecontrib.kiedra.wrapper.metrics import Predictions
from orangecontrib.kiedra.wrapper.settings import KERNELS, SVM

Weights = NDArray[np.float64]
_LEAST_CHANCE = 1e-300


def as_learner(learner: Any, class_index: Callable[[Any], int], seed: int = 0) -> Any:
    """`learner` as an `SVM` if it is one, seeded, and with class weights keyed by class index.

    `class_index` gives -1 for a label that is no class.
    """
    if learner is None:
        return SVM()
    if type(learner) is SVC and learner.kernel in KERNELS:
        names = ("kernel", "C", "gamma", "degree", "coef0", "class_weight")
        learner = SVM(**{name: getattr(learner, name) for name in names}, tolerance=learner.tol)
    if not isinstance(learner, SVM) and not hasattr(learner, "predict"):
        raise ValueError(f"The learner {learner!r} is no classifier; use an SVM or another one.")
    if isinstance(learner, SVM):
        return replace(learner, class_weight=_by_index(learner.class_weight, class_index))
    # By their endings, to reach the steps of a Pipeline and other nested estimators too.
    changes: dict[str, Any] = {}
    for name, value in learner.get_params().items():
        if name.endswith("random_state") and value is None:
            changes[name] = seed % 2**32
        elif name.endswith("class_weight"):
            changes[name] = _by_index(value, class_index)
    return clone(learner).set_params(**changes)


def _by_index(class_weight: Any, class_index: Callable[[Any], int]) -> Any:
    if not isinstance(class_weight, Mapping):
        return class_weight
    if unknown := [label for label in class_weight if class_index(label) < 0]:
        raise ValueError(f"class_weight names {unknown[0]!r}, which is no class; correct it.")
    return {class_index(label): weight for label, weight in class_weight.items()}


@dataclass(frozen=True, eq=False)
class Sample:
    """Encoded rows with their labels. `columns` has shape (columns, rows)."""

    encoding: Encoding
    columns: Floats
    labels: Indices
    classes: int
    names: tuple[str, ...] = ()

    @cached_property
    def centred(self) -> tuple[Floats, Floats]:
        """The columns less their means, and the means."""
        centre = self.columns.mean(axis=1, keepdims=True)
        return self.columns - centre, centre


def _geometry(svm: SVM, sample: Sample, weights: Weights) -> tuple[Kernel, Indices, Floats]:
    """The kernel, and the column and the factor of each of its coordinates."""
    part_of = np.zeros(len(weights), np.intp)
    scales, gamma = sample.encoding.scales(weights), svm.gamma
    if svm.parts:
        for number, part in enumerate(svm.parts, 1):
            part_of[[name in part for name in sample.names]] = number
        sharpness = np.where(part_of, svm.sharpness or 1.0, 1.0)
        totals = np.maximum(np.bincount(part_of, weights), 1e-12)[part_of]
        scales, gamma = sample.encoding.scales(sharpness * weights / totals), 1.0
    elif gamma is None:
        gamma = (svm.sharpness or 1.0) / weights.sum()
    elif gamma == "auto":
        gamma = 1 / np.count_nonzero(scales)
    elif gamma == "scale":
        weighted = _weighted(sample.columns, scales)
        gamma = 1 / (len(weighted) * (weighted.var(dtype=np.float64) or 1))
    used, factors, ends = machine.lay_out(scales, part_of[sample.encoding.feature])
    kind = KERNELS.index(svm.kernel)
    return Kernel(kind, float(gamma), float(svm.coef0), int(svm.degree), ends), used, factors


def _weighted(columns: Floats, scales: Floats) -> Floats:
    return columns[scales > 0] * scales[scales > 0, None]


def _centred(learner: Any, sample: Sample) -> tuple[Floats, Floats]:
    """Columns around zero for RBF, whose distances would drown in float32 otherwise."""
    if isinstance(learner, SVM) and learner.kernel == KERNELS[RBF]:
        return sample.centred
    return np.ascontiguousarray(sample.columns), np.zeros((len(sample.columns), 1), np.float32)


def _class_weights(svm: SVM, labels: Indices, classes: int) -> Weights:
    if svm.class_weight == "balanced":
        counts = np.bincount(labels, minlength=classes)
        return len(labels) / (np.count_nonzero(counts) * np.maximum(counts, 1))
    by_index = svm.class_weight if isinstance(svm.class_weight, Mapping) else {}
    return np.array([by_index.get(label, 1.0) for label in range(classes)])


@dataclass(frozen=True, eq=False)
class _Majority:
    counts: Indices

    def predict(self, columns: Floats) -> Predictions:
        margins = np.zeros((columns.shape[1], len(self.counts)), np.float32)
        return Predictions(np.full(len(margins), self.counts.argmax()), margins)


@dataclass(frozen=True, eq=False)
class _TrainedSVM:
    kernel: Kernel
    centre: Floats
    used: Indices
    factors: Floats
    support: Floats
    support_labels: Indices
    coef: Floats
    intercepts: Floats

    def predict(self, columns: Floats) -> Predictions:
        points = (columns - self.centre)[self.used] * self.factors[:, None]
        support = self.support, self.support_labels, self.coef, self.intercepts
        return Predictions(*machine.decide(self.kernel, *support, np.ascontiguousarray(points)))


@dataclass(frozen=True, eq=False)
class _TrainedOther:
    classifier: Any
    scales: Floats
    seen: Indices
    classes: int

    def predict(self, columns: Floats) -> Predictions:
        matrix = _weighted(columns, self.scales).T.astype(np.float64)
        labels = np.asarray(self.classifier.predict(matrix)).astype(np.intp)
        margins = np.full((len(labels), self.classes), np.log(_LEAST_CHANCE), np.float32)
        if hasattr(self.classifier, "predict_proba"):
            chances = np.asarray(self.classifier.predict_proba(matrix), np.float64)
            margins[:, self.seen] = np.log(np.maximum(chances, _LEAST_CHANCE))
        elif hasattr(self.classifier, "decision_function"):
            values = self.classifier.decision_function(matrix)
            margins[:, self.seen] = np.c_[-values, values] if values.ndim == 1 else values
        else:
            margins[np.arange(len(labels)), labels] = 0
        return Predictions(labels, margins)


Trained = _Majority | _TrainedSVM | _TrainedOther


def train(learner: Any, sample: Sample, weights: Weights) -> Trained:
    """Fit on all rows of `sample`; with no feature or one class, predict the majority."""
    labels, classes, scales = sample.labels, sample.classes, sample.encoding.scales(weights)
    counts = np.bincount(labels, minlength=classes)
    if not scales.any() or np.count_nonzero(counts) < 2:
        return _Majority(counts)
    if not isinstance(learner, SVM):
        matrix = _weighted(sample.columns, scales).T.astype(np.float64)
        classifier = clone(learner)
        classifier.fit(matrix, labels)
        return _TrainedOther(classifier, scales, np.flatnonzero(counts), classes)

    kernel, used, factors = _geometry(learner, sample, weights)
    columns, centre = _centred(learner, sample)
    merged = machine.merge_rows(columns, used, factors, labels, np.argsort(labels, kind="stable"))
    points, _, point_labels = merged
    bounds = (learner.C or 1.0) * _class_weights(learner, labels, classes)[None, labels]
    memory = machine.cache_memory(len(point_labels))
    *_, coef, intercepts = machine.train_folds(
        kernel, *merged, bounds, classes, learner.tolerance, memory
    )
    held = np.flatnonzero(coef.any(axis=0))
    support = points.take(held, axis=1), point_labels[held], coef.take(held, axis=1)
    return _TrainedSVM(kernel, centre, used, factors, *support, intercepts)


class CrossValidation:
    """Fixed folds of a sample, for one learner.

    Attributes
    ----------
    rows, folds, truth : ndarray
        For each prediction that `predict` returns: its row, its fold and its true class.
    """

    def __init__(
        self, learner: Any, sample: Sample, splits: Sequence[tuple[Indices, Indices]]
    ) -> None:
        self.sample, self._splits, self._learner = sample, splits, learner
        self.rows = np.concatenate([test for _, test in splits]).astype(np.intp)
        self.folds = np.repeat(np.arange(len(splits)), [len(test) for _, test in splits])
        self.truth = sample.labels[self.rows]
        if isinstance(learner, SVM):
            self._columns = _centred(learner, sample)[0]
            self._by_class = np.argsort(sample.labels, kind="stable")
            self._spare_memory: list[tuple] = []  # reused, as fresh pages cost more than a solve
            self._bounds = np.zeros((len(splits), len(sample.labels)))
            for bounds, (training, _) in zip(self._bounds, splits, strict=True):
                labels = sample.labels[training]
                np.add.at(bounds, training, _class_weights(learner, labels, sample.classes)[labels])

    def predict(self, weights: Weights) -> Predictions:
        """Predict each fold's rows from the others."""
        sample, learner = self.sample, self._learner
        if not isinstance(learner, SVM) or not weights.any():
            parts = [self._predict_fold(weights, *split) for split in self._splits]
            return Predictions(*map(np.concatenate, zip(*parts, strict=True)))
        kernel, used, factors = _geometry(learner, sample, weights)
        merged = machine.merge_rows(self._columns, used, factors, sample.labels, self._by_class)
        try:
            memory = self._spare_memory.pop()
        except IndexError:
            memory = machine.cache_memory(len(sample.labels))
        bounds = (learner.C or 1) * self._bounds
        votes, margins, *_ = machine.train_folds(
            kernel, *merged, bounds, sample.classes, learner.tolerance, memory
        )
        self._spare_memory.append(memory)
        return Predictions(*machine.read_out(votes, margins, self.folds, merged[1][self.rows]))

    def _predict_fold(self, weights: Weights, training: Indices, test: Indices) -> Predictions:
        columns, labels = self.sample.columns, self.sample.labels
        seen = replace(self.sample, columns=columns[:, training], labels=labels[training])
        return train(self._learner, seen, weights).predict(columns[:, test])
