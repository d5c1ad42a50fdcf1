"""The p-value of a table of counts, however small they are."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import log_ndtr

from orangecontrib.kiedra.compiling import compiled
from orangecontrib.kiedra.ranks import Indices, Numbers

_LEAST_CHANCE = 1e-100
_DECIDED = 0.01  # a count with less variance is fitted at the end of its range, and has no freedom
_LARGE, _REACH = 16, 64  # a variance, and how far a count with less can stray
_FARTHEST = 30  # in -log(1 - 2 * tilt)


class Counts(NamedTuple):
    """A table as independent counts: in each cell, the first class against the rest, and so on.

    Each row is a trial in the counts up to its own class's, where it `succeeds`. `place` numbers a
    trial's count among those of `shape` (classes less one, cells). Its chance is `null` in the
    smaller model, and `full` in the whole table.
    """

    shape: tuple[int, int]
    place: Indices
    succeeds: NDArray[np.bool_]
    null: Numbers
    full: Numbers

    @classmethod
    def of(cls, cells: int, cell: Indices, labels: Indices, *models: Numbers) -> Counts:
        """The two `models` have each row's chance of each class, as (classes, rows)."""
        lines = len(models[0]) - 1
        label, row = np.nonzero(np.arange(lines)[:, None] <= labels)
        null, full = (
            each[label, row] / (each[::-1].cumsum(axis=0)[::-1][label, row] + 1e-300)
            for each in models
        )
        return cls((lines, cells), label * cells + cell[row], label == labels[row], null, full)

    def sums(self, values: NDArray[Any]) -> Numbers:
        """Per count, the sum over its trials."""
        return np.bincount(self.place, values, np.prod(self.shape)).astype(np.float64)

    def variances(self, chances: Numbers) -> Numbers:
        """Those of the counts, for `null` or `full`."""
        return self.sums(chances * (1 - chances))

    def deviances(self) -> Numbers:
        """Each count's part of the likelihood-ratio statistic."""
        null, full = (np.where(self.succeeds, p, 1 - p) + 1e-300 for p in (self.null, self.full))
        return 2 * self.sums(np.log(full / null))


def log_deviance_tail(
    deviance: float, counts: Counts, freedoms: Numbers, design_effect: float
) -> float:
    """The log p-value of a table, as by Fisher's exact test (Freeman and Halton, 1951).

    The deviance itself runs high in small counts. The statistic is ``-2 log`` of the table's chance
    over the likeliest table's. By Stirling's formula, a count's part of it is its deviance plus
    ``log(1 + 2 pi v_full) - log(1 + 2 pi v_null)``; the free share of a small count is exact.
    The p-value is the saddlepoint tail beyond it, plus the chance of this very table. `freedoms`
    has one less the leverage of each cell.
    """
    variances = counts.variances(counts.null)
    freedoms = np.tile(freedoms.clip(0, 1), counts.shape[0])
    is_small = (variances < _LARGE) & (freedoms > 1e-3)
    places = np.where(is_small, is_small.cumsum() - 1, -1)
    table = _distributions(places[counts.place], counts.null, int(is_small.sum()))
    values = (counts.sums(counts.succeeds) - counts.sums(counts.null >= 0.5))[is_small]
    seen = np.zeros(len(variances))
    seen[is_small] = table[np.arange(len(table)), (values.astype(int) + _REACH).clip(0, 2 * _REACH)]
    seen[is_small] *= abs(values) < _REACH

    parts = _spread(counts.variances(counts.full))
    exact = -2 * np.log(seen + 1e-300) - counts.deviances()
    parts += (seen > _LEAST_CHANCE) * freedoms * (exact - parts)
    statistic = (deviance + (parts - _spread(variances)).sum()) / design_effect
    beyond = _log_beyond(statistic, _Cumulants(table, is_small, variances, freedoms))
    itself = -(statistic + freedoms @ _spread(variances)) / 2
    return min(float(np.logaddexp(beyond, itself)), 0.0)


def _spread(variances: Numbers) -> Numbers:
    """``-2 log`` of the chance of a count's likeliest value."""
    return np.log1p(2 * np.pi * variances)


@compiled
def _distributions(place: Indices, chances: Numbers, size: int) -> Numbers:
    """Each count's chance of each value; in the middle, all its trials go the likelier way."""
    table, ends = np.zeros((size, 2 * _REACH + 1)), np.full((size, 2), _REACH)
    for at in range(size):
        table[at, _REACH] = 1
    for trial in range(place.size):
        at, other = place[trial], min(chances[trial], 1 - chances[trial])
        if at >= 0 and other > 1e-12:
            line, low, high = table[at], ends[at, 0], ends[at, 1]
            if chances[trial] < 0.5:
                ends[at, 1] = high = min(high + 1, 2 * _REACH)
                for value in range(high, low, -1):
                    line[value] += other * (line[value - 1] - line[value])
                line[low] *= 1 - other
            else:
                ends[at, 0] = low = max(low - 1, 0)
                for value in range(low, high):
                    line[value] += other * (line[value + 1] - line[value])
                line[high] *= 1 - other
    return table


class _Cumulants:
    """The statistic's cumulant generating function: the sum of its counts', each by its freedom.

    A small count's comes from its exact distribution, and a large one's is the chi-square's. So is
    that of the share of a count that the null model fits, which is tied to many other counts. The
    mean then agrees with Lawley's (1956) expansion, or lies a little above it.
    """

    def __init__(
        self, table: Numbers, is_small: NDArray[np.bool_], variances: Numbers, freedoms: Numbers
    ) -> None:
        self._shares = freedoms[is_small] ** 2
        is_free = -np.expm1(-variances / _DECIDED)
        self._smooth = (freedoms - is_small * freedoms**2) @ is_free + 1e-9
        self._count, value = np.nonzero(table > _LEAST_CHANCE)
        self._log_chances = np.log(table[self._count, value])
        self._values = -2 * self._log_chances - _spread(variances[is_small])[self._count]

    def at(self, tilt: float) -> Numbers:
        """Its value and first two derivatives, for a `tilt` below 1/2."""
        weights = np.exp(self._log_chances + tilt * self._values)
        powers = weights, weights * self._values, weights * self._values**2
        total, first, second = (np.bincount(self._count, each) for each in powers)
        counted = np.array([np.log(total), first / total, second / total - (first / total) ** 2])
        left = 1 - 2 * tilt
        smooth = np.array([-np.log(left) / 2, 1 / left, 2 / left**2])
        return counted @ self._shares + smooth * self._smooth


def _log_beyond(statistic: float, cumulants: _Cumulants) -> float:
    """Barndorff-Nielsen's (1986) ``r* = w + log(v / w) / w``, or Chernoff's bound if less."""
    _, mean, variance = cumulants.at(0.0)
    if statistic <= mean + np.sqrt(variance):
        return float(log_ndtr((mean - statistic) / np.sqrt(variance)))

    def tilt_of(reach: float) -> float:
        return -np.expm1(-reach) / 2

    def excess(reach: float) -> float:
        return np.log((cumulants.at(tilt_of(reach))[1] - mean + 1) / (statistic - mean + 1))

    tilt = tilt_of(brentq(excess, 0, _FARTHEST, xtol=1e-3) if excess(_FARTHEST) > 0 else _FARTHEST)
    value, _, variance = cumulants.at(tilt)
    w = np.sqrt(2 * max(tilt * statistic - value, 1e-9))
    return float(min(log_ndtr(-w - np.log(tilt * np.sqrt(variance) / w) / w), -(w**2) / 2))
