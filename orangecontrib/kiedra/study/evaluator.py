"""A data set and a learner, ready to train and score subsets of features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from orangecontrib.kiedra.data import splits
from orangecontrib.kiedra.data.dataset import Dataset
from orangecontrib.kiedra.data.description import CLASSES, MEASUREMENT, SURVIVAL
from orangecontrib.kiedra.search.checks import check_count
from orangecontrib.kiedra.stopping import checkpoint
from orangecontrib.kiedra.study.classes import Classes
from orangecontrib.kiedra.study.outcome import Outcome
from orangecontrib.kiedra.study.quantities import Measurement, Survival
from orangecontrib.kiedra.study.variants import Parts, variants
from orangecontrib.kiedra.wrapper.encoding import Encoding
from orangecontrib.kiedra.wrapper.fitness import Fitness
from orangecontrib.kiedra.wrapper.kernels import Floats
from orangecontrib.kiedra.wrapper.lasso import lasso_predictions
from orangecontrib.kiedra.wrapper.learners import CrossValidation, Trained
from orangecontrib.kiedra.wrapper.machine import Indices
from orangecontrib.kiedra.wrapper.metrics import Predictions, check_metric, score
from orangecontrib.kiedra.wrapper.sample import Sample, Weights
from orangecontrib.kiedra.wrapper.settings import SVM

MOST_TRAINING_ROWS = 4000  # a kernel machine's work grows with the square of its rows
_OUTCOMES: dict[str, Callable[[Dataset, Any], Outcome]] = {
    CLASSES: Classes.of,
    MEASUREMENT: lambda data, _: Measurement(data.target.truth),
    SURVIVAL: lambda data, _: Survival(data.target.truth),
}


def outcome_of(data: Dataset, y: Any) -> Outcome:
    """The outcome of `data`, which was prepared from `y`."""
    return _OUTCOMES[data.target.description.outcome](data, y)


@dataclass(frozen=True, eq=False)
class Predictor:
    """A trained learner with the encoding of its features."""

    features: Indices
    encoding: Encoding
    trained: Trained

    def predict(self, values: Floats) -> Predictions:
        """Predict `values`, which has one column for each of `features`."""
        return self.trained.predict(self.encoding.apply(values))

    def predict_rows(self, data: Dataset, rows: Indices) -> Predictions:
        """Predict rows of the data set that the features belong to."""
        return self.predict(data.for_learner(rows, self.features))


@dataclass(frozen=True, eq=False)
class Evaluator:
    """What every step of a study scores with. Kept covariates join each subset here, at its end."""

    data: Dataset
    outcome: Outcome
    learner: Any
    cv: int = 5
    scoring: str = "balanced_accuracy"
    scaling: str | None = "standard"

    def __post_init__(self) -> None:
        check_count("cv", self.cv, least=2)

    @classmethod
    def of(
        cls,
        data: Dataset,
        y: Any,
        learner: Any,
        seed: int = 0,
        scoring: str = "balanced_accuracy",
        **settings: Any,
    ) -> Evaluator:
        """For `data`, which was prepared from `y`, and for the learner as the user gave it."""
        check_metric(scoring)
        outcome = outcome_of(data, y)
        learner, metric = outcome.learner(learner, seed), outcome.metric(scoring)
        return cls(data, outcome, learner, scoring=metric, **settings)

    def variants(self, parts: Parts = ()) -> list[Any]:
        """The learner's variants, for a panel with these groups of interacting features."""
        return variants(self.outcome, self.learner, parts)

    def with_learner(self, learner: Any) -> Evaluator:
        """The same with another learner."""
        return replace(self, learner=learner)

    def some_of(
        self, rows: Indices, rng: np.random.Generator, limit: int = MOST_TRAINING_ROWS
    ) -> Indices:
        """As many of `rows` as a learner is trained on."""
        balanced = isinstance(self.learner, SVM) and self.learner.class_weight == "balanced"
        even = balanced and self.scoring in ("balanced_accuracy", "roc_auc")
        return splits.at_most(self.data, rows, limit, even, rng)

    def score(self, rows: Indices, predictions: Predictions) -> float:
        """The score of predictions for some of the study's rows."""
        return score(self.scoring, self.outcome.truth[rows], predictions)

    def fitness(
        self,
        rows: Indices,
        features: Sequence[int] | Indices,
        rng: np.random.Generator,
        size_penalty: float = 0.0,
    ) -> Fitness:
        """The cost function over `features`, cross-validated within `rows`."""
        folds = splits.folds(self.data, rows, self.cv, rng)
        validation = CrossValidation(
            self.outcome.trainer, self.learner, self.sample(rows, features)[1], folds
        )
        kept = len(self.data.kept)
        return Fitness(validation, self.scoring, size_penalty, kept, 1)

    def train(
        self, rows: Indices, features: Sequence[int] | Indices, weights: Weights | None = None
    ) -> Predictor:
        """Train on `rows`, with `weights` for the `features`, or with 1 for each."""
        weights = np.ones(len(features)) if weights is None else weights
        used, sample = self.sample(rows, np.asarray(features, np.intp)[weights > 0])
        trained = self.outcome.trainer.train(
            self.learner, sample, self.with_kept(weights[weights > 0])
        )
        return Predictor(used, sample.encoding, trained)

    def predict_prefixes(
        self,
        split: splits.Split,
        features: Sequence[int] | Indices,
        lengths: Sequence[int],
        learners: Sequence[Any],
    ) -> list[list[Predictions]]:
        """The held-out rows as each learner predicts them from the first so many `features`."""
        used, sample = self.sample(split[0], features[: max(lengths)])
        columns = sample.encoding.apply(self.data.for_learner(split[1], used))
        done: dict[tuple[int, int], Predictions] = {}
        firsts = [learners.index(learner) for learner in learners]  # equal ones are trained once

        def predicted(length: int, variant: int) -> Predictions:
            key = length, variant
            if key not in done:
                checkpoint()
                weights = self.with_kept((np.arange(max(lengths)) < length).astype(float))
                trained = self.outcome.trainer.train(learners[variant], sample, weights)
                done[key] = trained.predict(columns)
            return done[key]

        return [[predicted(length, variant) for variant in firsts] for length in lengths]

    def predict_by_lasso(self, split: splits.Split, features: Indices) -> list[Predictions]:
        """The held-out rows at each step of a lasso's path."""
        used, sample = self.sample(split[0], features)
        columns = sample.encoding.apply(self.data.for_learner(split[1], used))
        family = self.outcome.lasso_family(self.scoring, sample.truth)
        return lasso_predictions(family, sample, len(self.data.kept), columns)

    def with_kept(self, weights: Weights) -> Weights:
        """`weights`, with a 1 for each kept covariate along the last axis."""
        return np.concatenate([weights, np.ones((*weights.shape[:-1], len(self.data.kept)))], -1)

    def sample(self, rows: Indices, features: Sequence[int] | Indices) -> tuple[Indices, Sample]:
        """`features` and the kept covariates, and their encoded `rows`."""
        data = self.data
        used = np.concatenate([features, data.kept]).astype(np.intp)
        values, names = data.for_learner(rows, used), [data.names[feature] for feature in used]
        encoding = Encoding.learn(values, data.features.levels[used], self.scaling)
        return used, Sample(
            encoding, encoding.apply(values), self.outcome.truth[rows], tuple(names)
        )
