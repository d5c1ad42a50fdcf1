"""Training and cross-validating a learner on weighted columns.

An `SVM` runs on the compiled solver; any other classifier runs through its own `fit`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, pairwise, product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.svm import SVC

from orangecontrib.kiedra.wrapper import machine
from orangecontrib.kiedra.wrapper.encoding import Encoding
from orangecontrib.kiedra.wrapper.kernels import RBF, Floats, Kernel, fill_block
from orangecontrib.kiedra.wrapper.machine import Indices
from orangecontrib.kiedra.wrapper.metrics import Predictions
from orangecontrib.kiedra.wrapper.settings import KERNELS, SVM

Weights = NDArray[np.float64]
_BLOCK_VALUES = 4_000_000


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

    @classmethod
    def encode(
        cls,
        values: Floats,
        levels: Indices,
        labels: Indices,
        classes: int,
        scaling: str | None,
        names: Sequence[str] = (),
    ) -> "Sample":
        """Learn an encoding from `values` (rows, features), and apply it to them."""
        encoding = Encoding.learn(values, levels, scaling)
        return cls(
            encoding, encoding.apply(values), np.array(labels, np.intp), classes, tuple(names)
        )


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
    centre = np.zeros((len(sample.columns), 1), np.float32)
    if isinstance(learner, SVM) and learner.kernel == KERNELS[RBF]:
        centre = sample.columns.mean(axis=1, keepdims=True)
    return sample.columns - centre, centre


def _class_weights(svm: SVM, labels: Indices, classes: int) -> Weights:
    if svm.class_weight == "balanced":
        counts = np.bincount(labels, minlength=classes)
        return len(labels) / (np.count_nonzero(counts) * np.maximum(counts, 1))
    by_index = svm.class_weight if isinstance(svm.class_weight, Mapping) else {}
    return np.array([by_index.get(label, 1.0) for label in range(classes)])


@dataclass(frozen=True, eq=False)
class _Majority:
    shares: Floats

    def predict(self, columns: Floats) -> Predictions:
        rows = columns.shape[1]
        return Predictions(np.full(rows, self.shares.argmax()), np.tile(self.shares, (rows, 1)))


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
        rows, classes = points.shape[1], len(self.intercepts)
        votes, margins = np.zeros((2, 1, classes, rows), np.float32)
        pulls = np.zeros((classes, classes, rows), np.float32)  # of one class against another
        step = max(1, _BLOCK_VALUES // max(1, len(self.support_labels)))
        terms = pairwise([0, *self.kernel.ends])
        for (low, high), label in product(terms, np.unique(self.support_labels)):
            own = self.support_labels == label
            support = self.support[low:high].compress(own, axis=1)
            for start in range(0, rows, step):
                chunk = np.ascontiguousarray(points[low:high, start : start + step])
                block = np.empty((support.shape[1], chunk.shape[1]), np.float32)
                fill_block(self.kernel, support, chunk, block)
                pulls[label, :, start : start + step] += self.coef[:, own] @ block
        for first, second in combinations(range(classes), 2):
            decisions = pulls[first, second] + pulls[second, first] + self.intercepts[first, second]
            machine.cast_votes(decisions, first, second, votes[0], margins[0])
        every = np.arange(rows)
        return Predictions(*machine.read_out(votes, margins, np.zeros_like(every), every))


@dataclass(frozen=True, eq=False)
class _TrainedOther:
    classifier: Any
    scales: Floats
    seen: Indices
    classes: int

    def predict(self, columns: Floats) -> Predictions:
        matrix = _weighted(columns, self.scales).T.astype(np.float64)
        labels = np.asarray(self.classifier.predict(matrix)).astype(np.intp)
        margins = np.zeros((len(labels), self.classes), np.float32)
        if hasattr(self.classifier, "predict_proba"):
            margins[:, self.seen] = self.classifier.predict_proba(matrix)
        elif hasattr(self.classifier, "decision_function"):
            values = self.classifier.decision_function(matrix)
            margins[:, self.seen] = np.c_[-values, values] if values.ndim == 1 else values
        else:
            margins[np.arange(len(labels)), labels] = 1
        return Predictions(labels, margins)


Trained = _Majority | _TrainedSVM | _TrainedOther


def train(learner: Any, sample: Sample, weights: Weights) -> Trained:
    """Fit on all rows of `sample`; with no feature or one class, predict the majority."""
    labels, classes, scales = sample.labels, sample.classes, sample.encoding.scales(weights)
    counts = np.bincount(labels, minlength=classes)
    if not scales.any() or np.count_nonzero(counts) < 2:
        return _Majority((counts / counts.sum()).astype(np.float32))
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
    support = points.take(held, axis=1), point_labels[held], coef[:, held]
    return _TrainedSVM(kernel, centre, used, factors, *support, intercepts)


class CrossValidation:
    """Fixed folds of a sample, for one kind of learner.

    Attributes
    ----------
    rows, folds, truth : ndarray
        For each prediction that `predict` returns: its row, its fold and its true class.
    """

    def __init__(
        self, learner: Any, sample: Sample, splits: Sequence[tuple[Indices, Indices]]
    ) -> None:
        self.sample, self._splits = sample, splits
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

    def predict(self, learner: Any, weights: Weights) -> Predictions:
        """Predict each fold's rows from the others. `learner` may differ in C and width."""
        sample = self.sample
        if not isinstance(learner, SVM) or not weights.any():
            parts = [self._predict_fold(learner, weights, *split) for split in self._splits]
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

    def _predict_fold(
        self, learner: Any, weights: Weights, training: Indices, test: Indices
    ) -> Predictions:
        columns, labels = self.sample.columns, self.sample.labels
        seen = replace(self.sample, columns=columns[:, training], labels=labels[training])
        return train(learner, seen, weights).predict(columns[:, test])
