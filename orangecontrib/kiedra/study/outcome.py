"""All that a study does differently for each kind of outcome."""

from collections.abc import Sequence
from typing import Any, Protocol

from numpy.typing import NDArray

from orangecontrib.kiedra.screen.response import Response
from orangecontrib.kiedra.wrapper.encoding import Encoding
from orangecontrib.kiedra.wrapper.kernels import Floats
from orangecontrib.kiedra.wrapper.learners import Sample
from orangecontrib.kiedra.wrapper.machine import Indices
from orangecontrib.kiedra.wrapper.metrics import Numbers, Predictions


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

    def description(self) -> dict[str, Any]:
        """The fields of `Findings` that say what was studied."""

    def read(self, y: Any) -> tuple[NDArray[Any], NDArray[Any]]:
        """The truth of further rows, and a mark for those that have one."""

    def learner(self, given: Any, seed: int) -> Any:
        """The default learner for None, or the user's, made to work on `truth` and to repeat."""

    def sample(
        self, encoding: Encoding, columns: Floats, rows: Indices, names: Sequence[str]
    ) -> Sample:
        """Encoded rows, with what a learner is to predict for them."""

    def losses(self, metric: str, truth: NDArray[Any], predictions: Predictions) -> Numbers:
        """Each held-out row's negative log-likelihood: a smooth stand-in for `metric`."""

    def score(
        self,
        metric: str,
        truth: NDArray[Any],
        predictions: Predictions,
        weights: Numbers | None = None,
    ) -> float:
        """`metric` over all rows."""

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
