"""A panel's classifier, for rows that come later."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from orangecontrib.kiedra.data.preparation import prepare
from orangecontrib.kiedra.data.schema import Schema
from orangecontrib.kiedra.study.bench import Bench, Classifier, learner_for
from orangecontrib.kiedra.study.findings import Findings
from orangecontrib.kiedra.study.tuning import tuned
from orangecontrib.kiedra.wrapper.machine import Indices
from orangecontrib.kiedra.wrapper.metrics import Predictions


@dataclass(frozen=True, eq=False)
class PanelModel:
    """Predicts from a DataFrame that has the `features`, or from an array like the study's.

    With no features, it predicts the majority class.
    """

    classes: tuple[str, ...]
    schema: Schema
    _classifier: Classifier
    _temperature: float | None  # None if the margins are probabilities already

    @classmethod
    def train(cls, bench: Bench, features: Indices, seed: int) -> "PanelModel":
        """Train on the bench's rows, and scale the margins by cross-validation."""
        data, temperature = bench.data, None
        rows, rng = np.arange(len(data.labels)), np.random.default_rng([seed, 4])
        weights = np.ones(len(features))
        if len(features) or data.kept:
            rows = bench.some_of(rows, rng)
            fitness = bench.fitness(rows, features, rng)
            bench = bench.with_learner(tuned(fitness, weights))
            if not hasattr(bench.learner, "predict_proba"):
                predictions = fitness.validation.predict(bench.learner, fitness.with_kept(weights))
                temperature = _temperature(fitness.validation.truth, predictions)
        classifier = bench.train(rows, features)
        return cls(data.classes, Schema.of(data, classifier.features), classifier, temperature)

    @property
    def features(self) -> tuple[str, ...]:
        return self.schema.names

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
        return self._classifier.predict(self.schema.align(X))


def _temperature(truth: Indices, predictions: Predictions) -> float:
    """The factor on the margins that makes their softmax fit best (Platt's smoothed targets)."""
    margins, sizes = predictions.margins.astype(np.float64), np.bincount(truth)[truth, None]
    marks = truth[:, None] == np.arange(margins.shape[1])
    targets = (marks + 1 / sizes) / (sizes + margins.shape[1])

    def loss(log_factor: float) -> float:
        return -(targets * log_softmax(np.exp(log_factor) * margins, axis=1)).sum()

    return float(np.exp(minimize_scalar(loss, bounds=(-6, 4), options={"xatol": 0.01}).x))


def fit_model(
    X: Any, y: Any, learner: Any, findings: Findings | None = None, groups: Any = None
) -> PanelModel:
    """Train `learner` on all usable features, or on a study's panel just as that study did."""
    if findings is None:
        data = prepare(X, y, groups)
        return PanelModel.train(Bench(data, learner_for(data, learner)), data.candidates, 0)
    data = prepare(X, y, groups, findings.kept)
    if absent := [name for name in findings.discovered if name not in data.names]:
        raise ValueError(f"The data lack the feature {absent[0]!r}; use the study's columns.")
    features = np.array([data.names.index(name) for name in findings.discovered], np.intp)
    settings = {key: findings.settings[key] for key in ("cv", "scoring", "scaling")}
    bench = Bench(data, learner_for(data, learner), **settings)
    return PanelModel.train(bench, features, findings.seed)
