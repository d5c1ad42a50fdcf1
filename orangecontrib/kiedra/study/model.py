"""A panel's classifier, for rows that come later."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from orangecontrib.kiedra.data.preparation import align, prepare
from orangecontrib.kiedra.study.bench import Bench, Classifier, learner_for
from orangecontrib.kiedra.study.tuning import tuned
from orangecontrib.kiedra.wrapper.learners import Weights
from orangecontrib.kiedra.wrapper.machine import Indices
from orangecontrib.kiedra.wrapper.metrics import Predictions


@dataclass(frozen=True, eq=False)
class PanelModel:
    """Predicts from a DataFrame that has the `features`, or from an array like the study's.

    With no features, it predicts the majority class.
    """

    classes: tuple[str, ...]
    features: tuple[str, ...]
    _categories: tuple[tuple[str, ...] | None, ...]
    _inputs: int
    _classifier: Classifier
    _temperature: float | None  # None if the margins are probabilities already

    @classmethod
    def train(
        cls, bench: Bench, features: Indices, weights: Weights, rng: np.random.Generator
    ) -> "PanelModel":
        """Train on the bench's rows, and scale the margins by cross-validation."""
        data, temperature = bench.data, None
        rows = np.arange(len(data.labels))
        if weights.any() or data.kept:
            rows = bench.some_of(rows, rng)
            fitness = bench.fitness(rows, features, rng)
            bench = bench.with_learner(tuned(fitness, weights))
            if not hasattr(bench.learner, "predict_proba"):
                predictions = fitness.validation.predict(bench.learner, fitness.with_kept(weights))
                temperature = _temperature(fitness.validation.truth, predictions)
        classifier = bench.train(rows, features, weights)
        names = tuple(data.names[feature] for feature in classifier.features)
        categories = tuple(data.categories[feature] for feature in classifier.features)
        return cls(data.classes, names, categories, len(data.names), classifier, temperature)

    def predict(self, X: Any) -> NDArray[np.str_]:
        """The class of each row."""
        return np.array(self.classes)[self._predictions(X).labels]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The chance of each class, of shape (rows, classes), under the learner's class weights."""
        labels, margins = self._predictions(X)
        chances = margins.astype(np.float64)
        if self._temperature is not None:
            chances = softmax(self._temperature * chances, axis=1)
            # One-against-one votes may overrule the margins; the winner gets the highest chance.
            rows, top = np.arange(len(labels)), chances.argmax(axis=1)
            chances[rows, labels], chances[rows, top] = chances[rows, top], chances[rows, labels]
        return chances / chances.sum(axis=1, keepdims=True)

    def _predictions(self, X: Any) -> Predictions:
        if not isinstance(X, pd.DataFrame):
            X = X.tocsr() if hasattr(X, "tocsr") else np.asarray(X)
            if X.ndim != 2 or X.shape[1] != self._inputs:
                raise ValueError(
                    f"The new rows have shape {X.shape}; give the study's {self._inputs} columns."
                )
            X = X[:, self._classifier.features]
        if not self.features:
            return self._classifier.predict(np.empty((X.shape[0], 0), np.float32))
        return self._classifier.predict(align(X, self.features, self._categories))


def _temperature(truth: Indices, predictions: Predictions) -> float:
    """The factor on the margins that makes their softmax fit best (Platt's smoothed targets)."""
    margins, sizes = predictions.margins.astype(np.float64), np.bincount(truth)[truth, None]
    marks = truth[:, None] == np.arange(margins.shape[1])
    targets = (marks + 1 / sizes) / (sizes + margins.shape[1])

    def loss(log_factor: float) -> float:
        return -(targets * log_softmax(np.exp(log_factor) * margins, axis=1)).sum()

    return float(np.exp(minimize_scalar(loss, bounds=(-6, 4), options={"xatol": 0.01}).x))


def fit_model(
    X: Any, y: Any, learner: Any, weights: Mapping[str, float] | None = None, groups: Any = None
) -> PanelModel:
    """Train `learner` on the features that have `weights`, or on all that are usable."""
    data = prepare(X, y, groups)
    features, values = data.candidates, np.ones(len(data.candidates))
    if weights is not None:
        index = {name: at for at, name in enumerate(data.names)}
        if absent := [name for name, weight in weights.items() if weight and name not in index]:
            raise ValueError(f"The data lack the feature {absent[0]!r}; use the study's columns.")
        used = {index[name]: weight for name, weight in weights.items() if weight}
        features, values = np.array(list(used), np.intp), np.array(list(used.values()), float)
    bench = Bench(data, learner_for(data, learner))
    return PanelModel.train(bench, features, values, np.random.default_rng(0))
