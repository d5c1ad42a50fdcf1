"""A data set and a learner, ready to score and train subsets of features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from orangecontrib.kiedra.data import splits
from orangecontrib.kiedra.data.dataset import Dataset
from orangecontrib.kiedra.data.schema import align_labels
from orangecontrib.kiedra.wrapper.encoding import Encoding
from orangecontrib.kiedra.wrapper.fitness import Fitness
from orangecontrib.kiedra.wrapper.kernels import Floats
from orangecontrib.kiedra.wrapper.learners import (
    CrossValidation,
    Sample,
    Trained,
    Weights,
    as_learner,
    train,
)
from orangecontrib.kiedra.wrapper.machine import Indices
from orangecontrib.kiedra.wrapper.metrics import Predictions, check_metric
from orangecontrib.kiedra.wrapper.settings import SVM

MOST_ROWS = 4000  # a kernel machine's work grows with the square of its rows


def learner_for(data: Dataset, learner: Any, seed: int = 0) -> Any:
    """The user's learner, made to work on the data's class indices, and to repeat."""
    return as_learner(learner, lambda label: int(align_labels([label], data.classes)[0]), seed)


@dataclass(frozen=True, eq=False)
class Classifier:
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
class Bench:
    """What every step of a study scores with. Kept covariates join each subset here."""

    data: Dataset
    learner: Any
    cv: int = 5
    scoring: str = "balanced_accuracy"
    scaling: str | None = "standard"

    def __post_init__(self) -> None:
        check_metric(self.scoring)
        if not isinstance(self.cv, Integral) or self.cv < 2:
            raise ValueError(f"cv is {self.cv!r}; give a number of folds, at least 2.")

    def with_learner(self, learner: Any) -> "Bench":
        """The same bench with another learner."""
        return replace(self, learner=learner)

    def unaided(self) -> "Bench":
        """The bench for the score with all features, whose kernel is not told the interactions."""
        is_svm = isinstance(self.learner, SVM)
        return self.with_learner(replace(self.learner, parts=())) if is_svm else self

    def some_of(self, rows: Indices, rng: np.random.Generator, limit: int = MOST_ROWS) -> Indices:
        """As many of `rows` as a learner is trained on."""
        balanced = isinstance(self.learner, SVM) and self.learner.class_weight == "balanced"
        even = balanced and self.scoring in ("balanced_accuracy", "roc_auc")
        return splits.at_most(self.data, rows, limit, even, rng)

    def fitness(
        self,
        rows: Indices,
        features: Sequence[int] | Indices,
        rng: np.random.Generator,
        size_penalty: float = 0.0,
        checkpoint: Callable[[], None] = lambda: None,
        repeats: int = 1,
    ) -> Fitness:
        """The cost function over `features`, cross-validated within `rows`."""
        folds = [f for _ in range(repeats) for f in splits.folds(self.data, rows, self.cv, rng)]
        validation = CrossValidation(self.learner, self._sample(rows, features)[1], folds)
        kept = len(self.data.kept)
        return Fitness(validation, self.learner, self.scoring, size_penalty, kept, 1, checkpoint)

    def train(
        self, rows: Indices, features: Sequence[int] | Indices, weights: Weights | None = None
    ) -> Classifier:
        """Train on `rows`, with `weights` for the `features`, or with 1 for each."""
        weights = np.ones(len(features)) if weights is None else weights
        used, sample = self._sample(rows, np.asarray(features, np.intp)[weights > 0])
        weights = np.concatenate([weights[weights > 0], np.ones(len(self.data.kept))])
        return Classifier(used, sample.encoding, train(self.learner, sample, weights))

    def _sample(self, rows: Indices, features: Sequence[int] | Indices) -> tuple[Indices, Sample]:
        data = self.data
        used = np.array([*features, *data.kept], np.intp)
        values, labels = data.for_learner(rows, used), data.labels[rows]
        levels, names = data.levels[used], [data.names[feature] for feature in used]
        return used, Sample.encode(values, levels, labels, len(data.classes), self.scaling, names)
