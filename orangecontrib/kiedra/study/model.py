"""A panel's model, for rows that come later."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from orangecontrib.kiedra.data import splits
from orangecontrib.kiedra.data.preparation import prepare
from orangecontrib.kiedra.data.schema import Schema
from orangecontrib.kiedra.data.shift import FINGERPRINTED, NewRows, fingerprints
from orangecontrib.kiedra.data.source import Floats
from orangecontrib.kiedra.data.wording import Remarks, counted, numbered
from orangecontrib.kiedra.study.curve import Curve
from orangecontrib.kiedra.study.evaluator import Evaluator, Predictor
from orangecontrib.kiedra.study.findings import Findings, as_json
from orangecontrib.kiedra.study.outcome import Decoder
from orangecontrib.kiedra.tasks import Stage, generator_for
from orangecontrib.kiedra.wrapper.machine import Indices
from orangecontrib.kiedra.wrapper.metrics import Predictions

_DISTINCT = 0.98  # of the rows; where more are alike, as in a few SNPs, equal rows prove nothing


@dataclass(frozen=True, eq=False)
class PanelModel:
    """Predicts from a DataFrame that has the `features`, or from an array like the study's.

    With no features, it predicts the majority class, the mean, or a risk of 0. `fingerprints` are
    those of the study's rows, if its features tell them apart.
    """

    schema: Schema
    predictor: Predictor
    decoder: Decoder
    fingerprints: NDArray[np.int64]

    @classmethod
    def train(
        cls, evaluator: Evaluator, features: Indices, calibration: Sequence[float], seed: int
    ) -> PanelModel:
        """Train the evaluator's learner on all rows, or on a sample of a tall table."""
        rows = every = np.arange(len(evaluator.data.rows))
        if len(features) or evaluator.data.kept:
            rows = training_rows(evaluator, seed)
        predictor = evaluator.train(rows, features)
        schema = Schema.of(evaluator.data, predictor.features)
        values = evaluator.data.features.floats(every, predictor.features[:FINGERPRINTED])
        known = np.unique(fingerprints(values))
        known = known if len(known) >= _DISTINCT * len(every) else known[:0]
        return cls(schema, predictor, evaluator.outcome.decoder(calibration), known)

    @property
    def features(self) -> tuple[str, ...]:
        return self.schema.names

    @property
    def classes(self) -> tuple[str, ...]:
        return self.decoder.classes

    def predict(self, X: Any, check: bool = True) -> NDArray[Any]:
        """Each row's class, in the type of the study's `y`; its value; or its risk.

        A class is the learner's decision, under its class weights; by default they make up for a
        rare class, which can then win with a chance below a half. A risk is a log hazard ratio
        against the study's average row, so it is higher for earlier events.

        Rows on another scale than the study's, or in other codes, are refused if `check` is on.
        """
        return self.decoder.values(self.predictor.predict(self._read(X, check).values))

    def predict_proba(self, X: Any, check: bool = True) -> NDArray[np.float64]:
        """The chance of each of `classes` for each row, at the study's prevalence."""
        return self.decoder.chances(self.predictor.predict(self._read(X, check).values))

    def tabulate(self, X: Any) -> tuple[pd.DataFrame, list[str]]:
        """The `tabulated` predictions, and notes on what makes them less sure."""
        rows = self._read(X, check=True)
        table = tabulated(self.decoder, self.predictor.predict(rows.values))
        return table, [*rows.notes(), *self._notes(rows.values)]

    def _read(self, X: Any, check: bool) -> NewRows:
        rows = self.schema.read(X)
        if check and rows.is_shifted:
            raise ValueError(rows.problem)
        return rows

    def _notes(self, values: Floats) -> Iterator[str]:
        if not self.features:
            yield "The study found nothing, so every row has the same prediction."
        remarks = Remarks()
        for name, gaps in zip(self.features, np.isnan(values).sum(axis=0).tolist(), strict=True):
            if gaps:
                remarks.add(
                    "Gaps were filled with the study's mean, in", name, counted(gaps, "row")
                )
        yield from remarks.notes()
        if self.features and len(empty := np.flatnonzero(np.isnan(values).all(axis=1))):
            yield (
                "With none of the model's features, and so predicted as an average row: "
                f"{counted(len(empty), 'row')} ({numbered(empty + 1)})."
            )
        if len(again := np.flatnonzero(np.isin(fingerprints(values), self.fingerprints))):
            yield (
                "Equal to rows of the study in the model's features, and so no test of it: "
                f"{counted(len(again), 'row')} ({numbered(again + 1)})."
            )


def tabulated(decoder: Decoder, predictions: Predictions) -> pd.DataFrame:
    """Each row's ``prediction``, and its ``p(CLASS)`` for any classes."""
    table = pd.DataFrame({"prediction": decoder.values(predictions)})
    if decoder.classes:
        table[[f"p({name})" for name in decoder.classes]] = decoder.chances(predictions)
    return table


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
