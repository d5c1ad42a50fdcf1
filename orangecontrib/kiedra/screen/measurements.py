"""A measurement as a `Response`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri
from scipy.stats import rankdata

from orangecontrib.kiedra.quantiles import quantile_groups
from orangecontrib.kiedra.ranks import Floats, Indices, Numbers
from orangecontrib.kiedra.screen.contrasts import Scores, on_every_scale
from orangecontrib.kiedra.screen.families import Marks, empirical
from orangecontrib.kiedra.screen.response import Fit, LinearResponse, Synergy, is_every
from orangecontrib.kiedra.screen.tables import Table

_SWEEPS = 4
_CLIPPED = 0.1  # of the residuals, in Huber's scores
_FAR_OUT = 3  # five standard deviations of normal values
_ROUNDING = 0.01  # a residual that is all that a perfect fit leaves


@dataclass(frozen=True, eq=False)
class MeasuredResponse(LinearResponse):
    """A linear model for `values`, or for their logarithms if those are more nearly normal.

    Tests and searches take Huber's (1964) scores of the residuals, which heavy tails cannot sway.
    A background holds the expected values, standardised.
    """

    values: Numbers

    @cached_property
    def strata(self) -> Indices:
        return quantile_groups(self._scaled, 3)

    @property
    def deviance(self) -> float:
        """That of cells which part the high values from the low; a few cells can do little more."""
        return float(2 / np.pi * len(self.values) * self._scaled.any())

    @cached_property
    def _standard(self) -> Numbers:
        return _standardised(_box_cox(self.values))

    @cached_property
    def _scaled(self) -> Numbers:
        values = self._standard.clip(-_FAR_OUT, _FAR_OUT)
        return values - values.mean()

    @cached_property
    def _least_bound(self) -> float:
        return _usual(self._standard)

    def take(self, rows: Indices) -> MeasuredResponse:
        return self if is_every(rows, len(self.values)) else MeasuredResponse(self.values[rows])

    def centred(self) -> Numbers:
        return self.residuals(np.zeros((1, len(self.values))))

    def observed(self) -> Numbers:
        return self._standard[None] - self._standard.mean()

    def fit(self, design: Floats, start: Fit | None = None) -> Fit:
        columns = design.astype(np.float64)
        gram = columns @ columns.T + 1e-4 * np.eye(len(design))  # indicators add up to a constant
        slopes: NDArray[Any] = np.linalg.solve(gram, columns @ self._scaled)[None]
        return Fit(slopes, (slopes @ columns).astype(np.float32), np.ones(len(self.values)))

    def marks(self, fit: Fit, finer: Fit) -> Marks:
        residuals = self.unexplained(fit)
        residuals /= max(abs(residuals).max(), _ROUNDING)
        naturals = np.zeros_like(fit.predictors)
        return Marks(empirical(residuals[0]), residuals.astype(np.float32), naturals)

    def with_cells(
        self, background: Numbers, sets: Sequence[NDArray[np.int32]]
    ) -> tuple[Numbers, float]:
        residuals = self._scaled - background[0]
        sizes = [np.maximum(np.bincount(cells), 1) for cells in sets]
        for _ in range(_SWEEPS if len(sets) > 1 else 1):
            for cells, size in zip(sets, sizes, strict=True):
                residuals -= (np.bincount(cells, residuals) / size)[cells]
        likelihood = -len(residuals) / 2 * np.log(np.mean(residuals**2) + _ROUNDING**2)
        return self._scaled - residuals[None], float(likelihood)

    def test_set(self, background: Numbers, table: Table, design_effect: float) -> Synergy:
        return on_every_scale(table, self._scales(background[0]), design_effect)

    def residuals(self, background: Numbers) -> Numbers:
        residuals = self._scaled - background
        bound = _bound(residuals, self._least_bound)
        return (residuals := residuals.clip(-bound, bound)) - residuals.mean()

    def share_explained(self, noncentrality: float) -> float:
        return noncentrality / len(self.values)

    @cached_property
    def _rescaled(self) -> list[tuple[Numbers, float]]:
        """The values, their logarithms, and their normal scores, each with its least bound."""
        if not self._scaled.any():
            return []
        normal = ndtri((rankdata(self.values) - 0.5) / len(self.values))
        scales = map(_standardised, (self.values, *_logarithms(self.values), normal))
        return [(values, _usual(values)) for values in scales]

    def _scales(self, background: Numbers) -> Iterator[Scores]:
        centred = background - background.mean()
        for values, least in self._rescaled:
            tame = values.clip(-_FAR_OUT, _FAR_OUT)
            residuals = (
                values - tame.mean() - centred * (centred @ tame) / (centred @ centred + 1e-6)
            )
            yield partial(_huber_scores, residuals, _bound(residuals, least))


def _huber_scores(residuals: Numbers, bound: float, shifts: Numbers) -> tuple[Numbers, Numbers]:
    return (residuals - shifts).clip(-bound, bound), np.ones(len(residuals))


def _bound(residuals: Numbers, least: float) -> float:
    return max(float(np.quantile(abs(residuals), 1 - _CLIPPED)), least)


def _standardised(values: Numbers) -> Numbers:
    """From the median, in a unit that neither wild values nor ties at the median change."""
    values = values - np.median(values)
    return values / np.quantile(abs(values[values != 0]), 1 - _CLIPPED) if values.any() else values


def _usual(standardised: Numbers) -> float:
    """A bound that still tells the values apart where most are the same."""
    return float(np.median(abs(standardised[standardised != 0]))) if standardised.any() else 0.0


def _box_cox(values: Numbers) -> Numbers:
    """The values or their logarithms, by Box and Cox's (1964) likelihood."""
    if not len(values) or values.min() <= 0:
        return values
    logs = np.log(values)
    return logs if logs.std() * np.exp(logs.mean()) < values.std() else values


def _logarithms(values: Numbers) -> list[Numbers]:
    """Those of positive values; of others that are skewed, from Stedinger's (1980) lower bound."""
    low, middle, high = np.quantile(values, [0, 0.5, 1])
    if low > 0:
        return [np.log(values)]
    if not low < middle < (low + high) / 2:
        return []
    return [np.log(values - low + (middle - low) ** 2 / (low + high - 2 * middle))]
