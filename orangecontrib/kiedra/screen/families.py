"""Exponential families: all that a score test needs to know of one row's distribution.

A row with the natural parameter ``t`` has the log-likelihood ``y * t - K(t)``, the mean ``K'(t)``
and the variance ``K''(t)``, where ``K`` is the family's cumulant generating function.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, int32, uint32

from orangecontrib.kiedra.compiling import exp_of_negative, inner
from orangecontrib.kiedra.ranks import Floats, Numbers

_LOGISTIC, _POISSON, _EMPIRICAL = range(3)
_REACH, _STEP = 64, 0.25  # of the natural parameters in an empirical family's table
_VALUES = np.linspace(-1, 1, 257)
_POWERS = _VALUES ** np.arange(4)[:, None]
_TILTS = np.exp(np.outer(_VALUES, np.arange(-_REACH, _REACH + _STEP, _STEP)))


class ExponentialFamily(NamedTuple):
    """For an empirical family, `table` has ``K`` and three derivatives at each step."""

    kind: int
    table: Floats = np.empty((4, 0), float32)


class Marks(NamedTuple):
    """The `values` (equations, rows) of an outcome, and a model's natural parameters for them."""

    family: ExponentialFamily
    values: Floats
    naturals: Floats


LOGISTIC, POISSON = ExponentialFamily(_LOGISTIC), ExponentialFamily(_POISSON)


def overdispersion(marks: Marks) -> float:
    """How much more than expected counts vary, as they do if hazards are not proportional."""
    if marks.family.kind != _POISSON:
        return 1.0
    means = np.exp(marks.naturals)
    return max(float(np.square(marks.values - means).sum() / means.sum()), 1.0)


def empirical(values: Numbers) -> ExponentialFamily:
    """The family whose member at 0 is the distribution of `values`, which lie in [-1, 1].

    It gives a saddlepoint tail whatever their skew or ties (Feuerverger, 1989; Bi et al., 2020).
    """
    below, part = np.divmod((values + 1) / 2 * (len(_VALUES) - 1), 1)
    at, size = below.astype(np.intp), len(_VALUES) + 1
    shares = (np.bincount(at, 1 - part, size) + np.bincount(at + 1, part, size))[:-1] / len(values)
    total, *sums = (shares * _POWERS) @ _TILTS
    mean, square, cube = sums / total
    variance, skew = np.maximum(square - mean**2, 0), cube - 3 * mean * square + 2 * mean**3
    return ExponentialFamily(_EMPIRICAL, np.array([np.log(total), mean, variance, skew], float32))


@inner
def _tabulated(table: Floats, natural: float32) -> tuple[float32, float32, float32]:
    """``K``, the mean and the variance, by Taylor's series from the nearest step."""
    inside = min(max(natural, float32(-_REACH)), float32(_REACH))
    steps = np.rint(inside * float32(1 / _STEP))
    at, d = uint32(int32(steps) + int32(_REACH / _STEP)), inside - steps * float32(_STEP)
    level, slope, bend, skew = table[0, at], table[1, at], table[2, at], table[3, at]
    variance = bend + d * skew
    mean = slope + d * (bend + variance) * float32(0.5)
    rise = d * (slope + d * (bend * float32(0.5) + d * skew * float32(1 / 6)))
    return level + rise + mean * (natural - inside), mean, max(variance, float32(0))


@inner
def _exp(x: float32) -> float32:
    small = exp_of_negative(-abs(x))
    return float32(1) / small if x > 0 else small


@inner
def expit(x: float32) -> float32:
    small = exp_of_negative(-abs(x))
    return (float32(1) if x > 0 else small) / (float32(1) + small)


@inner
def logistic_log_likelihood(marks: Floats, odds: Floats) -> float:
    total, product = 0.0, 1.0
    for start in range(0, marks.size, 512):  # one logarithm for many rows
        product = 1.0
        for k in range(np.uintp(start), np.uintp(min(start + 512, marks.size))):
            total += marks[k] * odds[k] - max(odds[k], float32(0))
            product *= 1.0 + exp_of_negative(-abs(odds[k]))
        total -= np.log(product)
    return total


@inner
def log_likelihood(family: ExponentialFamily, values: Floats, naturals: Floats) -> float:
    if family.kind == _LOGISTIC:
        return logistic_log_likelihood(values, naturals)
    total = 0.0
    if family.kind == _POISSON:
        for k in range(values.size):
            total += values[k] * naturals[k] - _exp(naturals[k])
    else:
        for k in range(values.size):
            total += values[k] * naturals[k] - _tabulated(family.table, naturals[k])[0]
    return total


@inner
def fill_moments(
    family: ExponentialFamily, naturals: Floats, means: Floats, variances: Floats
) -> None:
    if family.kind == _LOGISTIC:
        for k in range(naturals.size):
            means[k] = chance = expit(naturals[k])
            variances[k] = chance * (float32(1) - chance)
    elif family.kind == _POISSON:
        for k in range(naturals.size):
            means[k] = variances[k] = _exp(naturals[k])
    else:
        for k in range(naturals.size):
            _, means[k], variances[k] = _tabulated(family.table, naturals[k])


@inner
def can_vary(family: ExponentialFamily, total: float, rows: int) -> bool:
    """Whether rows whose values have this `total` can differ."""
    if family.kind == _EMPIRICAL:
        return rows > 1
    return total > 0 and (family.kind == _POISSON or total < rows)


@inner
def fixes_variance(family: ExponentialFamily) -> bool:
    """Whether the mean decides the variance, also for rows that were picked by their outcome."""
    return family.kind != _EMPIRICAL


@inner
def attainable(family: ExponentialFamily, scores: Floats, total: float) -> float:
    """The nearest to `total` that ``scores @ y`` can be."""
    if family.kind != _LOGISTIC:
        return total
    least, most = float32(0), float32(0)
    for k in range(scores.size):
        least, most = least + min(scores[k], float32(0)), most + max(scores[k], float32(0))
    return min(max(total, float(least)), float(most))
