"""Orange's learners, as the estimators that a wrapper cost takes."""

import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from Orange.base import Learner, Model, SklLearner
from Orange.classification import NuSVMLearner, SVMLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table, Variable
from Orange.modelling import Fitter
from Orange.preprocess import AdaptiveNormalize, Normalize
from Orange.regression import SVRLearner
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.svm import NuSVC

from orangecontrib.kiedra.bridge.learners import WeightedSVMLearner
from orangecontrib.kiedra.bridge.targets import mark_endpoints
from orangecontrib.kiedra.data.description import CLASSES, MEASUREMENT, SURVIVAL
from orangecontrib.kiedra.wrapper.settings import SVM

_KERNEL = ("kernel", "gamma", "degree", "coef0")


class _OrangeEstimator(BaseEstimator):
    """An Orange learner with scikit-learn's interface, for matrices of numbers."""

    def __init__(self, learner: Learner) -> None:
        self.learner = learner

    def _fit(self, X: ArrayLike, values: ArrayLike, targets: list[Variable]) -> Self:
        self.domain_ = _domain(np.shape(X)[1], targets)
        self.model_ = self.learner(self._table(X, values))
        return self

    def _table(self, X: ArrayLike, values: ArrayLike = np.nan) -> Table:
        X = np.array(X, dtype=float)
        Y = np.full((len(self.domain_.class_vars), len(X)), values, dtype=float)
        return Table.from_numpy(self.domain_, X, Y.T.copy())

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        return np.asarray(self.model_(self._table(X)))


class OrangeClassifier(ClassifierMixin, _OrangeEstimator):
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        return self._fit(X, codes, _targets(CLASSES, len(self.classes_)))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        return self.classes_[super().predict(X).astype(int)]

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        return self.model_(self._table(X), Model.Probs)


class OrangeRegressor(RegressorMixin, _OrangeEstimator):
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        return self._fit(X, y, _targets(MEASUREMENT))


class OrangeRiskModel(_OrangeEstimator):
    def fit(self, X: ArrayLike, y: NDArray[np.void]) -> Self:
        return self._fit(X, [y["time"], y["event"]], _targets(SURVIVAL))


# For each outcome: its estimator, and what to tell of a learner that cannot predict it.
_ESTIMATORS = {
    CLASSES: (OrangeClassifier, "does not predict classes; connect a classifier"),
    MEASUREMENT: (OrangeRegressor, "does not predict a measurement; connect a regressor"),
    SURVIVAL: (OrangeRiskModel, "does not predict survival; connect Weighted SVM or a Cox model"),
}


def to_estimator(learner: Learner | None, outcome: str = CLASSES) -> SVM | BaseEstimator | None:
    """What `Kiedra` takes as its `learner`, for whatever came down a Learner wire."""
    if learner is None:
        return None
    if isinstance(learner, WeightedSVMLearner):
        return learner.svm
    name, (estimator, problem) = learner.name, _ESTIMATORS[outcome]
    fitted = Fitter.CLASSIFICATION if outcome == CLASSES else Fitter.REGRESSION
    if isinstance(learner, Fitter) and fitted in learner.__fits__:
        learner = learner.get_learner(fitted)
    several = outcome == SURVIVAL and not learner.supports_multiclass
    if several or learner.incompatibility_reason(_domain(1, _targets(outcome))):
        raise ValueError(f"{name} {problem}.")
    # The SVM widget's iteration limit would leave most candidates unsolved, so it is not taken.
    if isinstance(learner, SVMLearner | SVRLearner):
        settings = {key: learner.params[key] for key in ("C", *_KERNEL)}
        return SVM(**settings, class_weight=None, epsilon=learner.params.get("epsilon"))
    if isinstance(learner, NuSVMLearner):
        return NuSVC(**{key: learner.params[key] for key in ("nu", "tol", *_KERNEL)})
    return estimator(_for_weighted_columns(learner))


def _for_weighted_columns(learner: Learner) -> Learner:
    """A seeded copy that does not normalise the columns, which would undo their weights."""
    steps = learner.active_preprocessors
    learner = copy.copy(learner)
    learner.preprocessors = [s for s in steps if not isinstance(s, Normalize | AdaptiveNormalize)]
    learner.use_default_preprocessors = False
    if isinstance(learner, SklLearner) and learner.params.get("random_state", 0) is None:
        learner.params = {**learner.params, "random_state": 0}
    return learner


def _targets(outcome: str, classes: int = 2) -> list[Variable]:
    if outcome == MEASUREMENT:
        return [ContinuousVariable("value")]
    labels = DiscreteVariable("class", [str(code) for code in range(classes)])
    if outcome == CLASSES:
        return [labels]
    mark_endpoints(time := ContinuousVariable("time"), labels)
    return [time, labels]


def _domain(features: int, targets: list[Variable]) -> Domain:
    return Domain([ContinuousVariable(f"x{column}") for column in range(features)], targets)
