"""All that a study does differently for each kind of outcome."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from orangecontrib.kiedra.screen.response import Response
from orangecontrib.kiedra.study.estimates import Performance
from orangecontrib.kiedra.study.performance import Scored
from orangecontrib.kiedra.wrapper.learners import Trainer
from orangecontrib.kiedra.wrapper.machine import Indices
from orangecontrib.kiedra.wrapper.metrics import Numbers, Predictions
from orangecontrib.kiedra.wrapper.regression import Family
from orangecontrib.kiedra.wrapper.settings import SVM

# Sharpness and C: four plain SVMs, of which the second is the usual one, and one for interactions.
Settings = tuple[tuple[float, float], ...]


def as_ratios(slopes: Numbers) -> Numbers:
    """Finite, since JSON has no infinity."""
    return np.exp(slopes.clip(-700, 700))


class Decoder(Protocol):
    """Turns a learner's predictions into what the user gets. It holds no row of the study."""

    def values(self, predictions: Predictions) -> NDArray[Any]:
        """In the type of the study's `y`."""

    def chances(self, predictions: Predictions) -> Numbers:
        """Calibrated, of shape (rows, classes)."""

    @property
    def classes(self) -> tuple[str, ...]:
        """The name of each column of `chances`."""


class Outcome(Protocol):
    """A study's target. A *truth* is the outcome of some rows, coded as `truth` is."""

    @property
    def truth(self) -> NDArray[Any]:
        """Of all the study's rows."""

    @property
    def response(self) -> Response:
        """Its likelihood: the null model, the tests, and the residuals for the searches."""

    @property
    def trainer(self) -> Trainer:
        """How its learners are fitted."""

    def metric(self, scoring: str) -> str:
        """The metric for the setting `scoring`, whose usual values are those of classes."""

    def learner(self, given: Any, seed: int) -> Any:
        """The default learner for None, or the user's, made to work on `truth` and to repeat."""

    def svms(self, svm: SVM) -> tuple[SVM, Settings]:
        """`svm` as a study trains it, and the settings among which held-out rows choose."""

    def cells(self, rows: Indices, cell: Indices) -> list[dict[str, Any]]:
        """The fields of a `Cell` that sum up the outcome, for each number in `cell`."""

    def losses(self, metric: str, truth: NDArray[Any], predictions: Predictions) -> Numbers:
        """Each held-out row's negative log-likelihood: a smooth stand-in for `metric`."""

    def chance(self, metric: str, truth: NDArray[Any]) -> float:
        """The score that needs no features."""

    def least(self, metric: str) -> float:
        """The lowest possible score."""

    def padding(
        self, truth: NDArray[Any], predictions: Predictions
    ) -> tuple[NDArray[Any], Predictions]:
        """Made-up rows, right and wrong, that keep an interval wide where real ones are few."""

    def calibration(self, truth: NDArray[Any], predictions: Predictions) -> tuple[float, ...]:
        """The numbers that `decoder` needs, from predictions for held-out rows."""

    def decoder(self, calibration: Sequence[float]) -> Decoder:
        """What a model needs of the outcome."""

    def expected(self, decoder: Decoder, predictions: Predictions) -> Numbers:
        """Each row's calibrated chance of being a case, its value, or its risk."""

    def performance(self, rows: Scored) -> Performance:
        """The measures and curves that are usual for this kind of outcome."""

    def family(self, truth: NDArray[Any]) -> Family:
        """The regression that gives effects."""

    def lasso_family(self, metric: str, truth: NDArray[Any]) -> Family:
        """The regression that predicts."""

    @property
    def effect_kind(self) -> str:
        """What `as_effect` gives."""

    def as_effect(self, slopes: Numbers) -> Numbers:
        """From the slopes of `family`."""
