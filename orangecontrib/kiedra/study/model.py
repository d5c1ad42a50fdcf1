"""A panel's model, for rows that come later."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orangecontrib.kiedra.data import splits
from orangecontrib.kiedra.data.preparation import prepare
from orangecontrib.kiedra.data.schema import Schema
from orangecontrib.kiedra.study.curve import Curve
from orangecontrib.kiedra.study.evaluator import Evaluator, Predictor
from orangecontrib.kiedra.study.findings import Findings, as_json
from orangecontrib.kiedra.study.outcome import Decoder
from orangecontrib.kiedra.tasks import Stage, generator_for
from orangecontrib.kiedra.wrapper.machine import Indices
from orangecontrib.kiedra.wrapper.metrics import Predictions


@dataclass(frozen=True, eq=False)
class PanelModel:
    """Predicts from a DataFrame that has the `features`, or from an array like the study's.

    With no features, it predicts the majority class, the mean, or a risk of 0.
    """

    schema: Schema
    predictor: Predictor
    decoder: Decoder

    @classmethod
    def train(
        cls, evaluator: Evaluator, features: Indices, calibration: Sequence[float], seed: int
    ) -> PanelModel:
        """Train the evaluator's learner on all rows, or on a sample of a tall table."""
        rows = np.arange(len(evaluator.data.rows))
        if len(features) or evaluator.data.kept:
            rows = training_rows(evaluator, seed)
        predictor = evaluator.train(rows, features)
        schema = Schema.of(evaluator.data, predictor.features)
        return cls(schema, predictor, evaluator.outcome.decoder(calibration))

    @property
    def features(self) -> tuple[str, ...]:
        return self.schema.names

    @property
    def classes(self) -> tuple[str, ...]:
        return self.decoder.classes

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's class, in the type of the study's `y`; its value; or its risk.

        A class is the learner's decision, under its class weights; by default they make up for a
        rare class, which can then win with a chance below a half. A risk is a log hazard ratio
        against the study's average row, so it is higher for earlier events.
        """
        return self.decoder.values(self._predictions(X))

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The chance of each of `classes` for each row, at the study's prevalence."""
        return self.decoder.chances(self._predictions(X))

    def _predictions(self, X: Any) -> Predictions:
        return self.predictor.predict(self.schema.align(X))


def training_rows(evaluator: Evaluator, seed: int) -> Indices:
    """The rows that a final model learns from."""
    return evaluator.some_of(np.arange(len(evaluator.data.rows)), generator_for(seed, Stage.MODEL))


def cross_validated(
    evaluator: Evaluator, features: Indices, seed: int
) -> tuple[Any, tuple[float, ...]]:
    """The learner's best variant for fixed `features`, and its calibration."""
    rows, learners = training_rows(evaluator, seed), evaluator.variants()
    folds = splits.folds(evaluator.data, rows, evaluator.cv, generator_for(seed, Stage.SPLITS))
    folds = [(rows[training], rows[held_out]) for training, held_out in folds]
    by_fold = [evaluator.predict_prefixes(f, features, [len(features)], learners) for f in folds]
    curve = Curve.of(evaluator, [1], [fold[1] for fold in folds], by_fold)
    return learners[curve.choice().variant], curve.calibration(evaluator.outcome)


def fit_model(
    X: Any,
    y: Any,
    learner: Any,
    findings: Findings | None = None,
    groups: Any = None,
    outcome: str | None = None,
) -> PanelModel:
    """Train `learner` on all usable features, or on a study's panel just as that study did."""
    data = prepare(X, y, groups, findings.kept if findings else (), outcome=outcome)
    if findings is None:
        evaluator, features, seed = Evaluator.of(data, y, learner), data.candidates, 0
    else:
        if absent := [name for name in findings.discovered if name not in data.names]:
            raise ValueError(f"The data lack the feature {absent[0]!r}; use the study's columns.")
        features = np.array([data.names.index(name) for name in findings.discovered], np.intp)
        settings = {key: findings.settings[key] for key in ("cv", "scoring", "scaling")}
        if findings.settings["protocol"] == "paper":
            data = data.with_gaps_shown()
        evaluator, seed = Evaluator.of(data, y, learner, **settings), findings.seed
        same_rows = findings.description == data.target.description
        if (
            findings.calibration
            and same_rows
            and findings.model == as_json(asdict(evaluator.learner))
        ):
            return PanelModel.train(evaluator, features, findings.calibration, seed)
    learner, calibration = cross_validated(evaluator, features, seed)
    return PanelModel.train(evaluator.with_learner(learner), features, calibration, seed)
