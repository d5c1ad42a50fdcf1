"""Orange's learners, as the classifiers that a wrapper cost takes."""

import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from Orange.base import Learner, Model, SklLearner
from Orange.classification import NuSVMLearner, SVMLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.modelling import Fitter
from Orange.preprocess import AdaptiveNormalize, Normalize
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import NuSVC

from orangecontrib.kiedra.bridge.learners import WeightedSVMLearner
from orangecontrib.kiedra.wrapper.settings import SVM

_KERNEL = ("kernel", "gamma", "degree", "coef0")


class OrangeClassifier(ClassifierMixin, BaseEstimator):
    """An Orange learner with scikit-learn's interface, for matrices of numbers."""

    def __init__(self, learner: Learner) -> None:
        self.learner = learner

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.domain_ = _domain(np.shape(X)[1], len(self.classes_))
        self.model_ = self.learner(self._table(X, codes))
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        return self.classes_[self.model_(self._table(X)).astype(int)]

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        return self.model_(self._table(X), Model.Probs)

    def _table(self, X: ArrayLike, codes: ArrayLike = np.nan) -> Table:
        values = np.array(X, dtype=float)
        return Table.from_numpy(self.domain_, values, np.full(len(values), codes, dtype=float))


def to_classifier(learner: Learner | None) -> SVM | BaseEstimator | None:
    """What `Kiedra` takes as its `learner`, for whatever came down a Learner wire."""
    if learner is None:
        return None
    if isinstance(learner, WeightedSVMLearner):
        return learner.svm
    name = learner.name
    if isinstance(learner, Fitter) and Fitter.CLASSIFICATION in learner.__fits__:
        learner = learner.get_learner(Fitter.CLASSIFICATION)
    if learner.incompatibility_reason(_domain(1, 2)):
        raise ValueError(f"{name} does not predict classes; connect a classifier.")
    # The SVM widget's iteration limit would leave most candidates unsolved, so it is not taken.
    if isinstance(learner, SVMLearner):
        return SVM(**{key: learner.params[key] for key in ("C", *_KERNEL)}, class_weight=None)
    if isinstance(learner, NuSVMLearner):
        return NuSVC(**{key: learner.params[key] for key in ("nu", "tol", *_KERNEL)})
    return OrangeClassifier(_for_weighted_columns(learner))


def _for_weighted_columns(learner: Learner) -> Learner:
    """A seeded copy that does not normalise the columns, which would undo their weights."""
    steps = learner.active_preprocessors
    learner = copy.copy(learner)
    learner.preprocessors = [s for s in steps if not isinstance(s, Normalize | AdaptiveNormalize)]
    learner.use_default_preprocessors = False
    if isinstance(learner, SklLearner) and learner.params.get("random_state", 0) is None:
        learner.params = {**learner.params, "random_state": 0}
    return learner


def _domain(features: int, classes: int) -> Domain:
    return Domain(
        [ContinuousVariable(f"x{column}") for column in range(features)],
        DiscreteVariable("class", [str(code) for code in range(classes)]),
    )
