"""Learners for classes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from orangecontrib.kiedra.wrapper import machine
from orangecontrib.kiedra.wrapper.kernels import Floats
from orangecontrib.kiedra.wrapper.learners import Splits, Trained, fitted, held_out_rows
from orangecontrib.kiedra.wrapper.machine import Indices
from orangecontrib.kiedra.wrapper.metrics import Predictions
from orangecontrib.kiedra.wrapper.sample import Geometry, Sample, Weights, matrix_of
from orangecontrib.kiedra.wrapper.settings import SVM

_LEAST_CHANCE = 1e-300


def with_class_indices(learner: Any, class_index: Callable[[Any], int]) -> Any:
    """`learner` with its class weights keyed by index; `class_index` gives -1 for no class."""
    if isinstance(learner, SVM):
        return replace(learner, class_weight=_by_index(learner.class_weight, class_index))
    weights = {n: v for n, v in learner.get_params().items() if n.endswith("class_weight")}
    return learner.set_params(**{n: _by_index(v, class_index) for n, v in weights.items()})


def _by_index(class_weight: Any, class_index: Callable[[Any], int]) -> Any:
    if not isinstance(class_weight, Mapping):
        return class_weight
    if unknown := [label for label in class_weight if class_index(label) < 0]:
        raise ValueError(f"class_weight names {unknown[0]!r}, which is no class; correct it.")
    return {class_index(label): weight for label, weight in class_weight.items()}


@dataclass(frozen=True)
class Classifiers:
    """The `Trainer` for so many `classes`."""

    classes: int

    def train(self, learner: Any, sample: Sample, weights: Weights) -> Trained:
        labels, classes, scales = sample.truth, self.classes, sample.encoding.scales(weights)
        counts = np.bincount(labels, minlength=classes)
        if not scales.any() or np.count_nonzero(counts) < 2:
            return Majority(counts)
        if not isinstance(learner, SVM):
            classifier = fitted(learner, matrix_of(sample.columns, scales), labels)
            return _TrainedOther(classifier, scales, np.flatnonzero(counts), classes)

        kernel, used, factors, _ = geometry = Geometry.of(learner, sample, weights)
        columns, by_class = sample.columns_for(learner)[0], np.argsort(labels, kind="stable")
        points, _, point_labels = merged = machine.merge_rows(
            columns, used, factors, labels, by_class
        )
        bounds = (learner.C or 1.0) * _class_weights(learner, labels, classes)[None, labels]
        with sample.memory.lent() as memory:
            *_, coef, intercepts = machine.train_folds(
                kernel, *merged, bounds, classes, learner.tolerance, memory, False
            )
        held = np.flatnonzero(coef.any(axis=0))
        support = points.take(held, axis=1), point_labels[held], coef.take(held, axis=1)
        return PairwiseSVM(geometry, *support, intercepts)

    def at_once(self, svm: SVM, sample: Sample, splits: Splits) -> _Folds:
        return _Folds(svm, sample, splits, self.classes)


class _Folds:
    def __init__(self, svm: SVM, sample: Sample, splits: Splits, classes: int) -> None:
        self._svm, self._sample, self._classes = svm, sample, classes
        self._rows, self._folds = held_out_rows(splits)
        self._by_class = np.argsort(sample.truth, kind="stable")
        self._bounds = np.zeros((len(splits), len(sample.truth)))
        for bounds, (training, _) in zip(self._bounds, splits, strict=True):
            labels = sample.truth[training]
            np.add.at(bounds, training, _class_weights(svm, labels, classes)[labels])
        self._bounds *= svm.C or 1

    def __call__(self, weights: Weights) -> Predictions:
        sample, svm = self._sample, self._svm
        kernel, used, factors, _ = Geometry.of(svm, sample, weights)
        columns = sample.columns_for(svm)[0]
        merged = machine.merge_rows(columns, used, factors, sample.truth, self._by_class)
        with sample.memory.lent() as memory:
            votes, margins, *_ = machine.train_folds(
                kernel, *merged, self._bounds, self._classes, svm.tolerance, memory, True
            )
        return Predictions(*machine.read_out(votes, margins, self._folds, merged[1][self._rows]))


def _class_weights(svm: SVM, labels: Indices, classes: int) -> Weights:
    if svm.class_weight == "balanced":
        counts = np.bincount(labels, minlength=classes)
        return len(labels) / (np.count_nonzero(counts) * np.maximum(counts, 1))
    by_index = svm.class_weight if isinstance(svm.class_weight, Mapping) else {}
    return np.array([by_index.get(label, 1.0) for label in range(classes)])


@dataclass(frozen=True, eq=False)
class Majority:
    """Predicts the class with the highest of the `counts`."""

    counts: Indices

    def predict(self, columns: Floats) -> Predictions:
        margins = np.zeros((columns.shape[1], len(self.counts)), np.float32)
        return Predictions(np.full(len(margins), self.counts.argmax()), margins)


@dataclass(frozen=True, eq=False)
class PairwiseSVM:
    """One machine for each pair of classes, as `machine.train_folds` gives them."""

    geometry: Geometry
    support: Floats
    support_labels: Indices
    coef: Floats
    intercepts: Floats

    def predict(self, columns: Floats) -> Predictions:
        kernel, points = self.geometry.kernel, self.geometry.points(columns)
        support = self.support, self.support_labels, self.coef, self.intercepts
        return Predictions(*machine.decide(kernel, *support, points))


@dataclass(frozen=True, eq=False)
class _TrainedOther:
    classifier: Any
    scales: Floats
    seen: Indices
    classes: int

    def predict(self, columns: Floats) -> Predictions:
        matrix = matrix_of(columns, self.scales)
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
