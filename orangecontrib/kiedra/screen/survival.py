"""Survival as a `Response`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import erfcx, log_ndtr

from orangecontrib.kiedra.hazards import RiskSets
from orangecontrib.kiedra.quantiles import quantile_groups
from orangecontrib.kiedra.ranks import Floats, Indices, Numbers
from orangecontrib.kiedra.screen.contrasts import Scores, on_every_scale
from orangecontrib.kiedra.screen.families import POISSON, Marks
from orangecontrib.kiedra.screen.logistic import RIDGE
from orangecontrib.kiedra.screen.response import Fit, LinearResponse, Synergy, is_every
from orangecontrib.kiedra.screen.tables import Table

_SWEEPS = 4
_LEAST_EXPECTED = 1e-12


@dataclass(frozen=True, eq=False)
class SurvivalResponse(LinearResponse):
    """Cox's model. A background holds each row's log hazard ratio.

    Given the baseline hazard, its likelihood is that of Poisson counts (Whitehead, 1980), which
    gives the score tests a saddlepoint tail (Dey et al., 2022).
    """

    truth: NDArray[np.void]

    @cached_property
    def strata(self) -> Indices:
        return quantile_groups(self.centred()[0], 3)

    @property
    def deviance(self) -> float:
        return float(self._sets.event.sum())

    @cached_property
    def _sets(self) -> RiskSets:
        return RiskSets.of(self.truth)

    def take(self, rows: Indices) -> SurvivalResponse:
        return self if is_every(rows, len(self.truth)) else SurvivalResponse(self.truth[rows])

    def centred(self) -> Numbers:
        return self._sets.residuals()[None]

    def fit(self, design: Floats, start: Fit | None = None) -> Fit:
        slopes = np.zeros(len(design))
        if start is not None:
            slopes[: start.coefficients.shape[1]] = start.coefficients[0]
        slopes = self._sets.fit(design, RIDGE, slopes)
        risks = slopes @ design
        weights = np.maximum(self._sets.expected(risks), _LEAST_EXPECTED)
        return Fit(slopes[None], risks[None].astype(np.float32), weights)

    def marks(self, fit: Fit, finer: Fit) -> Marks:
        first, second = (self._sets.expected(self.background(each)[0]) for each in (fit, finer))
        rows = self._sets.event + (second - first), np.log(np.maximum(second, _LEAST_EXPECTED))
        return Marks(POISSON, *(each[None].astype(np.float32) for each in rows))

    def with_cells(
        self, background: Numbers, sets: Sequence[NDArray[np.int32]]
    ) -> tuple[Numbers, float]:
        """Half an event, both seen and expected, keeps a cell with none from a hazard of 0."""
        risks, effects = background[0].copy(), [np.ones(cells.max() + 1) for cells in sets]
        for _ in range(_SWEEPS):
            for cells, effect in zip(sets, effects, strict=True):
                seen = np.bincount(cells, self._sets.event)
                ratio = (seen + 0.5) / (np.bincount(cells, self._sets.expected(risks)) + effect / 2)
                effect *= ratio
                risks += np.log(ratio)[cells]
        return risks[None], self._sets.log_likelihood(risks)

    def test_set(self, background: Numbers, table: Table, design_effect: float) -> Synergy:
        if not self.deviance:
            return Synergy()
        return on_every_scale(table, self._scales(background[0]), design_effect)

    def residuals(self, background: Numbers) -> Numbers:
        return self._sets.residuals(background[0])[None]

    def share_explained(self, noncentrality: float) -> float:
        """Of the variance of the log time, were it exponential (Kent and O'Quigley, 1988)."""
        return noncentrality / (self.deviance * np.pi**2 / 6)

    def _scales(self, background: Numbers) -> Iterator[Scores]:
        """The log hazard, and the log time."""

        def of_hazards(shifts: Numbers) -> tuple[Numbers, Numbers]:
            expected = self._sets.expected(background + shifts)
            return self._sets.event - expected, expected

        yield of_hazards
        yield _of_log_times(self.truth["time"], self._sets.event, background)


def _of_log_times(time: Numbers, event: NDArray[np.bool_], background: Numbers) -> Scores:
    """The scores of a log-normal accelerated failure time model, in Olsen's (1978) parameters."""
    logs = np.log(np.maximum(time, time[time > 0].min() / 2))
    design = np.array([logs - logs.mean(), background - background.mean(), np.ones(len(time))])

    def scores(z: Numbers) -> tuple[Numbers, Numbers]:
        hazard = np.sqrt(2 / np.pi) / erfcx(z / np.sqrt(2))
        return np.where(event, z, hazard), np.where(event, 1, hazard * (hazard - z))

    def loss(slopes: Numbers) -> tuple[float, Numbers]:
        z, events = slopes @ design, event.sum()
        value = z[event] @ z[event] / 2 - log_ndtr(-z[~event]).sum() - events * np.log(slopes[0])
        return value, design @ scores(z)[0] - [events / slopes[0], 0, 0]

    bounds = [(1e-3, 1e3), (None, None), (None, None)]
    fitted = minimize(loss, [1, 0, 0], jac=True, bounds=bounds, tol=1e-6).x @ design
    return lambda shifts: scores(fitted - shifts)
