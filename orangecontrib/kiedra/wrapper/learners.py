"""Training and cross-validating a learner on weighted columns.

An `SVM` runs compiled; any other learner runs through its own `fit`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from sklearn.base import clone
from sklearn.svm import SVC, SVR

from orangecontrib.kiedra.wrapper.kernels import Floats
from orangecontrib.kiedra.wrapper.machine import Indices
from orangecontrib.kiedra.wrapper.metrics import Predictions, pooled
from orangecontrib.kiedra.wrapper.sample import Sample, Weights
from orangecontrib.kiedra.wrapper.settings import KERNELS, SVM

Splits = Sequence[tuple[Indices, Indices]]
# From weights to the predictions for all folds' held-out rows, fold after fold.
Folds = Callable[[Weights], Predictions]


class Trained(Protocol):
    def predict(self, columns: Floats) -> Predictions: ...


class Trainer(Protocol):
    """How learners are fitted for one kind of outcome."""

    def train(self, learner: Any, sample: Sample, weights: Weights) -> Trained:
        """Fit on all rows of `sample`; with no feature, predict one value for all."""

    def at_once(self, svm: SVM, sample: Sample, splits: Splits) -> Folds | None:
        """A way for the folds to share their work, if there is one."""


def as_learner(learner: Any, seed: int = 0) -> Any:
    """`learner` as an `SVM` if it is one, and else as a copy that repeats."""
    if learner is None or isinstance(learner, SVM):
        return learner or SVM()
    if type(learner) in (SVC, SVR) and learner.kernel in KERNELS:
        settings = {
            name: getattr(learner, name) for name in ("kernel", "C", "gamma", "degree", "coef0")
        }
        if type(learner) is SVC:
            return SVM(**settings, tolerance=learner.tol, class_weight=learner.class_weight)
        return SVM(**settings, tolerance=learner.tol, class_weight=None, epsilon=learner.epsilon)
    if not hasattr(learner, "predict"):
        raise ValueError(f"The learner {learner!r} cannot predict; use an SVM or another one.")
    # By their endings, to reach the steps of a Pipeline and other nested estimators too.
    settings = learner.get_params()
    unseeded = [
        name for name in settings if name.endswith("random_state") and settings[name] is None
    ]
    return clone(learner).set_params(**dict.fromkeys(unseeded, seed % 2**32))


def fitted(learner: Any, matrix: Any, truth: Any) -> Any:
    """A copy of a learner that is no `SVM`, after its own `fit`."""
    model = clone(learner)
    model.fit(matrix, truth)
    return model


@dataclass(eq=False)
class CrossValidation:
    """Fixed folds of a sample, for one learner.

    Attributes
    ----------
    folds, truth : ndarray
        For each prediction that `predict` returns: its fold and its true outcome.
    """

    trainer: Trainer
    learner: Any
    sample: Sample
    splits: Splits

    def __post_init__(self) -> None:
        rows, self.folds = held_out_rows(self.splits)
        self.truth, self._at_once = self.sample.truth[rows], None
        if isinstance(self.learner, SVM):
            self._at_once = self.trainer.at_once(self.learner, self.sample, self.splits)

    def predict(self, weights: Weights) -> Predictions:
        """Predict each fold's rows from the others."""
        if self._at_once and weights.any():
            return self._at_once(weights)
        return pooled([self._predict_fold(weights, *split) for split in self.splits])

    def _predict_fold(self, weights: Weights, training: Indices, test: Indices) -> Predictions:
        trained = self.trainer.train(self.learner, self.sample.take(training), weights)
        return trained.predict(self.sample.columns[:, test])


def held_out_rows(splits: Splits) -> tuple[Indices, Indices]:
    """All folds' held-out rows, and the fold of each."""
    rows = np.concatenate([test for _, test in splits]).astype(np.intp)
    return rows, np.repeat(np.arange(len(splits)), [len(test) for _, test in splits])
