"""A test for a set's top-order term that holds under unequal variances and heavy tails."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orangecontrib.kiedra.ranks import Codes, Indices
from orangecontrib.kiedra.screen.likelihood import log_tail
from orangecontrib.kiedra.screen.response import Numbers, Synergy

# From a shift of each row's linear predictor to its score and its information.
Scores = Callable[[Numbers], tuple[Numbers, Numbers]]

_MOST_CELLS = 1296  # beyond, categories fold into three, as they do in the searches
_MOST_STEPS, _LONGEST_STEP = 12, 3
_EMPTY = 1e-6  # the information of a cell with no rows
_WORTH_CHECKING = np.log(0.01)  # no adjustment leaves a larger p-value significant


def on_every_scale(bins: Codes, scales: Iterable[Scores], design_effect: float) -> Synergy:
    """The least significant of the tests (Berger's intersection-union test, 1982).

    A monotone change of scale can make an interaction, so a synergy has to hold on them all.
    """
    if not bins.size:
        return Synergy(0.0, 0.0)
    table, tests = _Table.of(bins), list[Synergy]()
    for scores in scales if table.contrasts.size else ():
        tests.append(table.test(scores, design_effect))
        if tests[-1].log_p > _WORTH_CHECKING:
            break
    return max(tests, default=Synergy(0.0, 0.0))


@dataclass(frozen=True, eq=False)
class _Table:
    """Each row's cell, and the contrasts (contrasts, cells) that no lower-order term can change."""

    cell: Indices
    contrasts: Numbers

    @classmethod
    def of(cls, bins: Codes) -> "_Table":
        if np.prod(bins.max(axis=1) + 1.0) > _MOST_CELLS:
            bins = bins % 3
        cell = np.zeros(bins.shape[1], np.intp)
        contrasts: NDArray[Any] = np.ones((1, 1))
        for line in bins:
            occurs = np.bincount(line) > 0
            cell = cell * occurs.sum() + (occurs.cumsum() - 1)[line]
            contrasts = np.kron(contrasts, np.diff(np.eye(occurs.sum()), axis=0))
        return cls(cell, contrasts)

    def test(self, scores: Scores, design_effect: float) -> Synergy:
        """The generalised score test (Boos, 1992), after fitting the lower-order terms.

        With each cell's Newton step ``m`` and its variance ``V``, the statistic is
        ``(C m)' inv(C V C') (C m)``. A variance is the larger of the sandwich and the pooled one
        (Angrist and Pischke, 2009): the first fails in small cells, and the second in wide ones.
        """
        occupied = self._sums(None) > 0
        shifts = np.zeros(len(occupied))
        for _ in range(_MOST_STEPS):
            residuals, weights = scores(shifts[self.cell])
            information = self._sums(weights) + _EMPTY
            steps, pooled = self._sums(residuals) / information, residuals @ residuals
            pooled = pooled / information.sum() + 1e-12
            lower = steps - self._precision(1 / information) @ steps / information
            if lower**2 @ information < 0.05 * pooled:
                break
            shifts += lower / max(abs(lower[occupied]).max() / _LONGEST_STEP, 1)
        variances = np.maximum(self._sums(residuals**2), pooled * information) / information**2
        precision = self._precision(variances)
        if not (freedom := round(precision.diagonal()[occupied] @ variances[occupied])):
            return Synergy(0.0, 0.0)
        statistic = steps @ precision @ steps
        bits = max(statistic - freedom, 0) / (2 * len(self.cell) * np.log(2))
        return Synergy(float(log_tail(statistic / design_effect, freedom)), float(bits))

    def _sums(self, values: Numbers | None) -> Numbers:
        return np.bincount(self.cell, values, self.contrasts.shape[1]).astype(np.float64)

    def _precision(self, variances: Numbers) -> Numbers:
        contrasts = self.contrasts
        return contrasts.T @ np.linalg.solve((contrasts * variances) @ contrasts.T, contrasts)
