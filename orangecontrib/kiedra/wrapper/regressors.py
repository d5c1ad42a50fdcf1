"""Learners that predict a number: a measurement, or the risk of an event."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular

from orangecontrib.kiedra.compiling import aligned_zeros
from orangecontrib.kiedra.hazards import RiskSets
from orangecontrib.kiedra.wrapper import machine
from orangecontrib.kiedra.wrapper.kernels import Floats, between, low_rank, padded
from orangecontrib.kiedra.wrapper.learners import Splits, Trained, fitted, held_out_rows
from orangecontrib.kiedra.wrapper.metrics import Numbers, Predictions
from orangecontrib.kiedra.wrapper.sample import Geometry, Sample, Weights, matrix_of
from orangecontrib.kiedra.wrapper.settings import SVM

MOST_RANK = 256  # it holds all 243 genotypes of five SNPs
_LEFT_OVER = 2  # ridges of the kernel's trace that a low rank may miss: so many degrees of freedom
_EPSILON = 0.1  # standard deviations
_PREDICTED_AT_ONCE = 2048


@dataclass(frozen=True)
class Regressors:
    """The `Trainer` for a measurement."""

    def train(self, learner: Any, sample: Sample, weights: Weights) -> Trained:
        truth, scales = sample.truth, sample.encoding.scales(weights)
        if not scales.any() or not np.ptp(truth):
            return Constant(truth.mean())
        if not isinstance(learner, SVM):
            return _Other(fitted(learner, matrix_of(sample.columns, scales), truth), scales)
        if learner.least_squares:
            return _with_ridge(learner, sample, weights, _least_squares, truth.mean())
        every = np.arange(len(truth))
        return _Folds(learner, sample, [(every, every)]).solve(weights)[1]()

    def at_once(self, svm: SVM, sample: Sample, splits: Splits) -> _Folds | None:
        return None if svm.least_squares else _Folds(svm, sample, splits)


@dataclass(frozen=True)
class RiskModels:
    """The `Trainer` for survival. Risks average 0 over the training rows, so that runs pool."""

    def train(self, learner: Any, sample: Sample, weights: Weights) -> Trained:
        scales = sample.encoding.scales(weights)
        if not scales.any() or not sample.truth["event"].any():
            return Constant(0.0)
        if isinstance(learner, SVM):
            return _with_ridge(learner, sample, weights, _cox, 0.0)
        matrix = matrix_of(sample.columns, scales)
        model = fitted(learner, matrix, sample.truth)
        return _Other(model, scales, np.mean(model.predict(matrix)))

    def at_once(self, svm: SVM, sample: Sample, splits: Splits) -> None:
        return None


@dataclass(frozen=True)
class Constant:
    """Predicts one value for all rows."""

    value: float

    def predict(self, columns: Floats) -> Predictions:
        return Predictions.of_numbers(np.full(columns.shape[1], self.value))


@dataclass(frozen=True, eq=False)
class _Other:
    model: Any
    scales: Floats
    origin: float = 0.0

    def predict(self, columns: Floats) -> Predictions:
        values = self.model.predict(matrix_of(columns, self.scales))
        return Predictions.of_numbers(np.asarray(values) - self.origin)


@dataclass(frozen=True, eq=False)
class Expansion:
    """``intercept + coef @ K(support, point)``."""

    geometry: Geometry
    support: Floats
    coef: Numbers
    intercept: float

    def predict(self, columns: Floats) -> Predictions:
        values = np.full(columns.shape[1], self.intercept)
        for start in range(0, len(values) if len(self.coef) else 0, _PREDICTED_AT_ONCE):
            part = slice(start, start + _PREDICTED_AT_ONCE)
            points = self.geometry.points(columns[:, part])
            values[part] += self.coef @ between(self.geometry.kernel, self.support, points)
        return Predictions.of_numbers(values)


def _with_ridge(
    svm: SVM,
    sample: Sample,
    weights: Weights,
    regress: Callable[[Floats, Any, float], Numbers],
    mean: float,
) -> Expansion:
    """A kernel machine as a ridge regression on a low-rank factor of its Gram matrix."""
    geometry, ridge = Geometry.of(svm, sample, weights), 1 / (svm.C or 1.0)
    points = geometry.points(sample.columns)
    factor, pivots = low_rank(geometry.kernel, points, MOST_RANK, _LEFT_OVER * ridge)
    if not len(pivots):
        return Expansion(geometry, points[:, :0], np.empty(0), mean)
    centre = factor.mean(axis=1, keepdims=True)
    slopes = regress(factor - centre, sample.truth, ridge)
    coef = solve_triangular(factor[:, pivots].astype(np.float64), slopes, check_finite=False)
    return Expansion(geometry, points.take(pivots, axis=1), coef, mean - slopes @ centre[:, 0])


def _least_squares(design: Floats, truth: Numbers, ridge: float) -> Numbers:
    """The least-squares SVM of Suykens and Vandewalle (1999)."""
    return np.linalg.solve(
        design @ design.T + ridge * np.eye(len(design)), design @ (truth - truth.mean())
    )


def _cox(design: Floats, truth: Any, ridge: float) -> Numbers:
    """The kernel Cox model of Li and Luan (2003)."""
    return RiskSets.of(truth).fit(design, ridge)


class _Folds:
    """Epsilon-SVR, whose folds share one cache of kernel rows and start from each other."""

    def __init__(self, svm: SVM, sample: Sample, splits: Splits) -> None:
        self._svm, self._sample, truth = svm, sample, sample.truth
        self._rows, self._folds = held_out_rows(splits)
        self._mean, self._unit = truth.mean(), (truth.std() or 1.0) if svm.epsilon is None else 1.0
        self._targets = ((truth - self._mean) / self._unit).astype(np.float32)
        counts = [np.bincount(training, minlength=len(truth)) for training, _ in splits]
        self._bounds = float(svm.C or 1) * np.array(counts)

    def __call__(self, weights: Weights) -> Predictions:
        values = self.solve(weights)[0][self._folds, self._rows]
        return Predictions.of_numbers(self._mean + self._unit * values)

    def solve(self, weights: Weights) -> tuple[Numbers, Callable[[], Expansion]]:
        """Every fold's values for all rows, and a way to get the last fold's machine."""
        svm, geometry = self._svm, Geometry.of(self._svm, self._sample, weights)
        rows, epsilon = len(self._targets), _EPSILON if svm.epsilon is None else svm.epsilon
        points = aligned_zeros(len(geometry.used), padded(rows))
        points[:, :rows] = geometry.points(self._sample.columns)
        with self._sample.memory.lent() as memory:
            values, coef, intercept = machine.regress_folds(
                geometry.kernel,
                points,
                self._targets,
                self._bounds,
                float(epsilon),
                svm.tolerance,
                memory,
            )

        def last() -> Expansion:
            held, origin = np.flatnonzero(coef), self._mean + self._unit * intercept
            return Expansion(geometry, points.take(held, axis=1), self._unit * coef[held], origin)

        return values, last
