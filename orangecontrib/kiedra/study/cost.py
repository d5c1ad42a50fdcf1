"""The wrapper cost function on a user's table."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv

from orangecontrib.kiedra.data import splits
from orangecontrib.kiedra.data.preparation import prepare
from orangecontrib.kiedra.study.cohort import Cohort
from orangecontrib.kiedra.study.evaluator import Evaluator
from orangecontrib.kiedra.wrapper.fitness import Fitness
from orangecontrib.kiedra.wrapper.learners import CrossValidation
from orangecontrib.kiedra.wrapper.machine import Indices
from orangecontrib.kiedra.wrapper.metrics import score
from orangecontrib.kiedra.wrapper.sample import Weights
from orangecontrib.kiedra.wrapper.settings import PAPER_SVM

_TRIAL_TRAINING_SHARE = 0.75


def default_size_penalty(rows: int, features: int) -> float:
    """The share that charges a feature ``0.001 + 0.02 / sqrt(rows)``: more for noisy scores."""
    total = (0.001 + 0.02 / np.sqrt(rows)) * features
    return total / (1 + total)


class WrapperCost(Fitness):
    """Scores feature weights by a learner's cross-validation; higher is better.

    Called with weights of shape (candidates, features) in [0, 1], it returns
    ``(1 - size_penalty) * score + size_penalty * (1 - mean weight)`` for each candidate. A column
    is multiplied by the square root of its weight after imputing and scaling, and dropped at 0.

    Parameters
    ----------
    X : array, DataFrame or sparse matrix of shape (rows, features)
    y : array-like of shape (rows,)
    learner : SVM or scikit-learn estimator
        `SVM`, and scikit-learn's `SVC` and `SVR`, run compiled, and always to convergence.
    cv : int or scikit-learn splitter
        A number gives the folds of `cross_val_score`; with `groups`, they keep each group whole.
    scoring : {"accuracy", "balanced_accuracy", "f1_macro", "matthews_corrcoef", "roc_auc"}
        For classes; a measurement has R², and survival its concordance.
    scaling : {None, "standard", "minmax"}
    size_penalty : float
    n_jobs : int
        Threads for the candidates of a call; -1 for all cores.
    outcome : {"classes", "measurement", "survival"}, optional
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        learner: Any = PAPER_SVM,
        cv: Any = 5,
        scoring: str = "accuracy",
        scaling: str | None = None,
        size_penalty: float = 0,
        n_jobs: int | None = 1,
        *,
        groups: Any = None,
        outcome: str | None = None,
    ) -> None:
        data = replace(prepare(X, y, groups, guard=False, outcome=outcome), kept=())
        evaluator = Evaluator.of(data, y, learner, scoring=scoring, scaling=scaling)
        rows = np.arange(len(data.rows))
        if groups is not None and isinstance(cv, Integral):
            folds = splits.folds(data, rows, int(cv), np.random.default_rng(0))
        else:
            units = None if groups is None else np.asarray(groups)[data.rows]
            strata, stratified = data.target.strata, bool(data.target.description.classes)
            folds = list(check_cv(cv, strata, classifier=stratified).split(rows, strata, units))
        sample = evaluator.sample(rows, np.arange(len(data.names)))[1]
        validation = CrossValidation(evaluator.outcome.trainer, evaluator.learner, sample, folds)
        super().__init__(validation, evaluator.scoring, size_penalty, n_jobs=n_jobs)
        self._origins = data.origins

    def __call__(self, batch: Any) -> Weights:
        if np.shape(batch)[1:] == (self._origins.max() + 1,):  # both numbers of 120/80 share one
            batch = np.asarray(batch)[:, self._origins]
        return super().__call__(batch)


class WrapperProblem:
    """The wrapper cost as a problem for comparing optimizers; the parameters are `Kiedra`'s.

    Each trial searches on its own three quarters of the rows, and holds the rest out. With `test`
    data, it searches on all rows.
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        keep: Iterable[str | int] = (),
        outcome: str | None = None,
        test: tuple[Any, ...] | None = None,
        learner: Any = None,
        cv: int = 5,
        scoring: str = "balanced_accuracy",
        scaling: str | None = "standard",
        size_penalty: float | None = None,
    ) -> None:
        data = prepare(X, y, groups, keep, outcome=outcome)
        self._evaluator = Evaluator.of(data, y, learner, cv=cv, scoring=scoring, scaling=scaling)
        self._test = Cohort.like(data, *test) if test else None
        self._size_penalty = size_penalty
        self.name = f"Wrapper cost for {data.target.name}"
        self.variables = tuple(data.names[feature] for feature in data.candidates)

    def trial(self, seed: int) -> WrapperTrial:
        """A cost function with its own split, folds and cache."""
        evaluator, data, rng = self._evaluator, self._evaluator.data, np.random.default_rng(seed)
        rows, test = np.arange(len(data.rows)), self._test
        if test is None:
            rows, held_out = splits.by_share(data, _TRIAL_TRAINING_SHARE, rng)
            test = Cohort.within(data, held_out)
        rows, penalty = evaluator.some_of(rows, rng), self._size_penalty
        if penalty is None:
            penalty = default_size_penalty(len(rows), len(self.variables))
        return WrapperTrial(
            evaluator, evaluator.fitness(rows, data.candidates, rng, penalty), rows, test
        )


@dataclass(frozen=True, eq=False)
class WrapperTrial:
    """One run's cost function, and the rows that it never sees."""

    evaluator: Evaluator
    fitness: Fitness
    rows: Indices
    test: Cohort

    def __call__(self, batch: Weights) -> Weights:
        return self.fitness(batch)

    @property
    def computed(self) -> int:
        """The evaluations that the cache did not serve."""
        return self.fitness.computed

    def held_out(self, weights: Weights) -> float:
        """The score of `weights` on the unseen rows."""
        evaluator, test = self.evaluator, self.test
        predictor = evaluator.train(self.rows, evaluator.data.candidates, weights)
        return score(evaluator.scoring, test.truth, test.predicted_by(predictor))
