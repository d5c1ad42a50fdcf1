"""A measurement and survival as `Outcome`s. Their learners predict one number for each row."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import is_classifier, is_regressor

from orangecontrib.kiedra.hazards import RiskSets, as_survival
from orangecontrib.kiedra.screen.measurements import MeasuredResponse
from orangecontrib.kiedra.screen.survival import SurvivalResponse
from orangecontrib.kiedra.study.outcome import Decoder, Settings, as_ratios
from orangecontrib.kiedra.study.performance import of_measurement, of_survival
from orangecontrib.kiedra.wrapper.learners import as_learner
from orangecontrib.kiedra.wrapper.machine import Indices
from orangecontrib.kiedra.wrapper.metrics import Numbers, Predictions
from orangecontrib.kiedra.wrapper.regression import Cox, Family, Gaussian
from orangecontrib.kiedra.wrapper.regressors import Regressors, RiskModels
from orangecontrib.kiedra.wrapper.settings import CONCORDANCE, METRICS, R2, SVM

# Linear and strongly shrunk, for few or noisy rows; gently curved; detailed; linear with little
# shrinkage; and narrow, for interactions. An event tells less than a measured value does.
MEASUREMENT_SETTINGS = ((0.03, 15.0), (0.3, 2.0), (1.5, 4.0), (0.05, 60.0), (6.0, 0.5))
SURVIVAL_SETTINGS = ((0.03, 8.0), (0.3, 0.7), (1.5, 1.0), (0.03, 60.0), (6.0, 0.5))


@dataclass(frozen=True)
class LineDecoder:
    """``intercept + slope * prediction``."""

    intercept: float = 0.0
    slope: float = 1.0
    classes = ()

    def values(self, predictions: Predictions) -> Numbers:
        return self.intercept + self.slope * predictions.values

    def chances(self, predictions: Predictions) -> Numbers:
        raise ValueError("Only classes have chances; use predict for a measurement or survival.")


class _Quantity(ABC):
    @abstractmethod
    def family(self, truth: NDArray[Any]) -> Family: ...

    def lasso_family(self, metric: str, truth: NDArray[Any]) -> Family:
        return self.family(truth)

    def decoder(self, calibration: Sequence[float]) -> LineDecoder:
        return LineDecoder(*calibration)

    def expected(self, decoder: Decoder, predictions: Predictions) -> Numbers:
        return decoder.values(predictions)


@dataclass(frozen=True, eq=False)
class Measurement(_Quantity):
    """`truth` holds the numbers."""

    truth: Numbers
    trainer = Regressors()
    effect_kind = "difference"
    performance = staticmethod(of_measurement)

    @cached_property
    def response(self) -> MeasuredResponse:
        return MeasuredResponse(self.truth)

    def metric(self, scoring: str) -> str:
        return _only(R2, scoring)

    def learner(self, given: Any, seed: int) -> Any:
        if hasattr(given, "__sklearn_tags__") and is_classifier(given):
            raise ValueError(f"The learner {given!r} cannot predict numbers; use a regressor.")
        return _without_class_weights(as_learner(given, seed))

    def svms(self, svm: SVM) -> tuple[SVM, Settings]:
        return replace(svm, least_squares=svm.epsilon is None), MEASUREMENT_SETTINGS

    def cells(self, rows: Indices, cell: Indices) -> list[dict[str, Any]]:
        sizes, values = np.bincount(cell), self.truth[rows]
        means = np.bincount(cell, values) / sizes
        squares = np.bincount(cell, (values - means[cell]) ** 2)
        columns = sizes, means, np.sqrt(squares / np.maximum(sizes - 1, 1))
        return [
            {"counts": (int(size),), "mean": float(mean), "deviation": float(deviation)}
            for size, mean, deviation in zip(*columns, strict=True)
        ]

    def losses(self, metric: str, truth: Numbers, predictions: Predictions) -> Numbers:
        """For normal errors, with the variance that they have."""
        squares = (truth - predictions.values) ** 2
        variance = squares.mean() + 1e-12 * truth.var()
        return (squares / variance + np.log(variance)) / 2

    def chance(self, metric: str, truth: Numbers) -> float:
        return 0.0

    def least(self, metric: str) -> float:
        return -np.inf

    def padding(self, truth: Numbers, predictions: Predictions) -> tuple[Numbers, Predictions]:
        return truth[:0], predictions.take(slice(0))

    def calibration(self, truth: Numbers, predictions: Predictions) -> tuple[float, ...]:
        return 0.0, 1.0  # a ridge has shrunk the values already

    def family(self, truth: Numbers) -> Gaussian:
        return Gaussian(truth)

    def as_effect(self, slopes: Numbers) -> Numbers:
        return slopes


@dataclass(frozen=True, eq=False)
class Survival(_Quantity):
    """`truth` holds records of an event and a time."""

    truth: NDArray[np.void]
    trainer = RiskModels()
    effect_kind = "hazard ratio"
    as_effect = staticmethod(as_ratios)
    performance = staticmethod(of_survival)

    @cached_property
    def response(self) -> SurvivalResponse:
        return SurvivalResponse(self.truth)

    def metric(self, scoring: str) -> str:
        return _only(CONCORDANCE, scoring)

    def learner(self, given: Any, seed: int) -> Any:
        tagged = hasattr(given, "__sklearn_tags__") and not hasattr(given, "_predict_risk_score")
        if tagged and (is_classifier(given) or is_regressor(given)):
            raise ValueError(
                f"The learner {given!r} cannot learn from censored times; use an SVM or one of "
                "scikit-survival's models."
            )
        return _without_class_weights(as_learner(given, seed))

    def svms(self, svm: SVM) -> tuple[SVM, Settings]:
        return svm, SURVIVAL_SETTINGS

    def cells(self, rows: Indices, cell: Indices) -> list[dict[str, Any]]:
        sets = RiskSets.of(self.truth[rows])
        parts = sets.event, ~sets.event, sets.expected(np.zeros(len(rows)))
        return [
            {"counts": (int(events), int(censored)), "expected": float(expected)}
            for events, censored, expected in zip(
                *(np.bincount(cell, x) for x in parts), strict=True
            )
        ]

    def losses(self, metric: str, truth: NDArray[np.void], predictions: Predictions) -> Numbers:
        """Cox's, after calibration."""
        sets = RiskSets.of(truth)
        return sets.losses(_slope(sets, predictions.values) * predictions.values)

    def chance(self, metric: str, truth: NDArray[np.void]) -> float:
        return 0.5

    def least(self, metric: str) -> float:
        return 0.0

    def padding(
        self, truth: NDArray[np.void], predictions: Predictions
    ) -> tuple[NDArray[np.void], Predictions]:
        """Two typical events, with the highest and the lowest risk."""
        typical = np.median(
            truth["time"][truth["event"]] if truth["event"].any() else truth["time"]
        )
        risks = predictions.values.max() + 1, predictions.values.min() - 1
        return as_survival(np.ones(2, bool), np.full(2, typical)), Predictions.of_numbers(risks)

    def calibration(self, truth: NDArray[np.void], predictions: Predictions) -> tuple[float, ...]:
        return 0.0, _slope(RiskSets.of(truth), predictions.values)

    def family(self, truth: NDArray[np.void]) -> Cox:
        return Cox(RiskSets.of(truth))


def _slope(sets: RiskSets, risks: Numbers) -> float:
    """The calibration slope (van Houwelingen, 2000); never so low that it turns the order."""
    spread = risks.std() or 1.0
    return float(max(sets.fit(risks[None] / spread, ridge=0.1)[0], 0.01) / spread)


def _only(metric: str, scoring: str) -> str:
    if scoring not in (metric, *METRICS):
        raise ValueError(f"{scoring!r} cannot score this outcome; use {metric!r}.")
    return metric


def _without_class_weights(learner: Any) -> Any:
    return replace(learner, class_weight=None) if isinstance(learner, SVM) else learner
