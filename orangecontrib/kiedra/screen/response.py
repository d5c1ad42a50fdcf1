"""What the screen needs to know of an outcome, whatever its kind."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from orangecontrib.kiedra.ranks import Floats, Indices, Numbers
from orangecontrib.kiedra.screen.families import Marks
from orangecontrib.kiedra.screen.tables import Table


class Fit(NamedTuple):
    """A regression, with a line of `coefficients` and linear `predictors` per equation.

    `weights` has each row's Fisher information.
    """

    coefficients: Numbers
    predictors: Floats
    weights: Numbers


class Synergy(NamedTuple):
    """A set's log p-value, and the bits per row that it adds."""

    log_p: float = 0.0
    bits: float = 0.0


class Response(Protocol):
    """An outcome's values on some rows, with its likelihood.

    A *background* is what a model expects of each row, with the rows on its last axis.
    """

    @property
    def strata(self) -> Indices:
        """Numbers the rows whose outcome is alike, in a few groups."""

    @property
    def deviance(self) -> float:
        """The statistic of a term that explains the outcome fully."""

    def take(self, rows: Indices) -> Self:
        """The same for some of the rows."""

    def centred(self) -> Numbers:
        """The outcome less its mean, as (equations, rows)."""

    def observed(self) -> Numbers:
        """The same with no value cut off, which would hide an effect among the extremes."""
        return self.centred()

    def fit(self, design: Floats, start: Fit | None = None) -> Fit:
        """Regress on `design` (columns, rows), whose first columns may be those of `start`."""

    def unexplained(self, fit: Fit) -> Numbers:
        """The outcome less what `fit` expects, as (equations, rows)."""

    def marks(self, fit: Fit, finer: Fit) -> Marks:
        """The residuals of `fit`, as the tests of single features take them.

        Where a row's mean decides its variance and skew, those come from the `finer` fit.
        """

    def background(self, fit: Fit) -> Numbers:
        """What `fit` expects."""

    def predictors(self, background: Numbers) -> Floats:
        """Those of a `Fit` that expects `background`."""

    def with_cells(
        self, background: Numbers, sets: Sequence[NDArray[np.int32]]
    ) -> tuple[Numbers, float]:
        """`background` with an effect for each cell of each set, and its log-likelihood."""

    def test_set(self, background: Numbers, table: Table, design_effect: float) -> Synergy:
        """Whether the cells of `table` tell more than its lower terms do."""

    def residuals(self, background: Numbers) -> Numbers:
        """What the searches for sets work on, as (contrasts, rows); 0 outside a contrast."""

    def share_explained(self, noncentrality: float) -> float:
        """The share of the outcome's variance at which a score test has this `noncentrality`."""


class LinearResponse(Response):
    """A `Response` with one equation, whose background is its linear predictor."""

    def unexplained(self, fit: Fit) -> Numbers:
        return self.residuals(self.background(fit))

    def background(self, fit: Fit) -> Numbers:
        return fit.predictors.astype(np.float64)

    def predictors(self, background: Numbers) -> Floats:
        return background.astype(np.float32)


def is_every(rows: Indices, count: int) -> bool:
    """Whether taking these `rows` of so many changes nothing."""
    return len(rows) == count and np.array_equal(rows, np.arange(count))
