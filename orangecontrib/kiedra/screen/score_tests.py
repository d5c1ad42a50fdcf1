"""Rao's score test of each feature, with a saddlepoint tail, for any exponential family.

`odds` are the rows' natural parameters under the null model. `work` has three lines of scratch
space, of which the first keeps the natural parameters after a tilt.
"""

import math

import numpy as np
from numpy import float32

from orangecontrib.kiedra.compiling import compiled, inner
from orangecontrib.kiedra.ranks import MISSING, Codes, Floats, Indices, Numbers
from orangecontrib.kiedra.screen.families import (
    ExponentialFamily,
    attainable,
    can_vary,
    fill_moments,
    fixes_variance,
    log_likelihood,
)

_NORMAL_UP_TO = 2.0  # the z-score, as in Dey et al. (2017)
_MOST_STEPS = 50


@inner
def _log_normal_tails(z: float) -> float:
    """``log P(|Z| > z)``."""
    if z < 30:
        return np.log(math.erfc(max(z, 0.0) / np.sqrt(2.0)))
    return -z * z / 2 - np.log(z * np.sqrt(np.pi / 2))


@inner
def _tilted(
    family: ExponentialFamily, scores: Floats, odds: Floats, tilt: float, work: Floats
) -> tuple[float, float]:
    """The mean and the variance of ``scores @ y`` when the `odds` move by ``tilt * scores``."""
    mean, variance = float32(0), float32(0)
    for k in range(scores.size):
        work[0, k] = odds[k] + float32(tilt) * scores[k]
    fill_moments(family, work[0, : scores.size], work[1], work[2])
    for k in range(scores.size):
        mean += scores[k] * work[1, k]
        variance += scores[k] * scores[k] * work[2, k]
    return float(mean), float(variance) + 1e-30


@inner
def _tilt_to(
    family: ExponentialFamily, scores: Floats, odds: Floats, aim: float, work: Floats
) -> tuple[float, float]:
    """The tilt at which the mean is `aim`, and the variance there, by a bracketed Newton."""
    tilt, low, high, variance, longest = 0.0, -np.inf, np.inf, 0.0, float32(1e-30)
    for score in scores:
        longest = max(longest, abs(score))
    for _ in range(_MOST_STEPS):
        mean, variance = _tilted(family, scores, odds, tilt, work)
        if (aim - mean) ** 2 < 1e-4 * variance:
            break
        low, high = (tilt, high) if mean < aim else (low, tilt)
        reach = 4 / float(longest) + abs(tilt)
        tilt += max(-reach, min(reach, (aim - mean) / variance))
        tilt = tilt if low < tilt < high else (low + high) / 2
    return tilt, variance


@inner
def _saddlepoint(
    family: ExponentialFamily,
    scores: Floats,
    marks: Floats,
    odds: Floats,
    dispersion: float,
    work: Floats,
) -> float:
    """The two-sided log p-value of ``scores @ marks``.

    Barndorff-Nielsen's (1986) ``r* = w + log(v / w) / w``, where ``w ** 2 / 2`` is the gain in
    log-likelihood from the tilt. At the very end of the range, Chernoff's ``exp(-w ** 2 / 2)`` is
    exact and smaller. The `dispersion` divides the gain, as in a quasi-likelihood.
    """
    seen = float32(0)
    for k in range(scores.size):
        seen += scores[k] * marks[k]
    aim = attainable(family, scores, float(seen))  # a mixed model's marks can lie past 0 and 1
    tilt, variance = _tilt_to(family, scores, odds, aim, work)
    gain = log_likelihood(family, marks, work[0]) - log_likelihood(family, marks, odds)
    gain -= tilt * (seen - aim)
    w, v = np.sqrt(2 * max(gain, 1e-9)), abs(tilt) * np.sqrt(variance)
    return min(
        _log_normal_tails((w + np.log(v / w + 1e-300) / w) / np.sqrt(dispersion)),
        -gain / dispersion,
    )


@compiled
def score_tests(
    family: ExponentialFamily,
    marks: Floats,
    odds: Floats,
    columns: Floats,
    starts: Indices,
    shares: Numbers,
    explained: Floats,
    codes: Codes,
    dispersions: Numbers,
) -> Numbers:
    """Each feature's log p-value: the least over its columns and `marks`, divided by its share.

    A feature with gaps is tested on its other rows, with an intercept of their own, so that gaps
    which depend on the outcome are no evidence. `explained` is the variance that the null model has
    taken from each column; a rest that is tiny beside it is only rounding errors.
    """
    (lines, rows), log_p = marks.shape, np.zeros(len(codes))
    own_marks, own_odds = np.empty_like(marks), np.empty_like(odds)
    own, residuals, weights = np.empty_like(columns), np.empty_like(odds), np.empty_like(odds)
    ones, scores = np.ones(rows, float32), np.empty(rows, float32)
    work, places, had_gaps = np.empty((3, rows), float32), np.empty(rows, np.intp), True
    wider = np.ones(lines)
    for f in range(len(codes)):
        count, first, width = 0, starts[f], starts[f + 1] - starts[f]
        for row in range(rows):
            count += codes[f, row] != MISSING
        has_gaps, tested = count < rows, columns
        if has_gaps or had_gaps:
            count = 0
            for row in range(rows):
                places[count] = row
                count += codes[f, row] != MISSING
            for line in range(lines):
                cases = 0.0
                for k in range(count):
                    own_marks[line, k] = marks[line, places[k]]
                    work[0, k] = scores[k] = odds[line, places[k]]
                    cases += own_marks[line, k]
                varies = can_vary(family, cases, count)
                if has_gaps and varies:
                    _tilt_to(family, ones[:count], scores[:count], cases, work)
                fill_moments(family, work[0, :count], work[1], weights[line])
                seen, expected = 0.0, 1e-30
                for k in range(count):
                    own_odds[line, k] = work[0, k]
                    residuals[line, k] = varies * (own_marks[line, k] - work[1, k])
                    seen, expected = seen + residuals[line, k] ** 2, expected + weights[line, k]
                wider[line] = 1.0 if fixes_variance(family) else max(seen / expected, 1.0)
        if had_gaps := has_gaps:
            tested = own
            for column in range(first, first + width):
                for k in range(count):
                    own[column, k] = columns[column, places[k]]

        rough, centres = np.zeros((width, lines)), np.zeros((width, lines))
        for at in range(width):
            for line in range(lines):
                total = mass = mean = square = excess = float32(0)
                for k in range(count):
                    value, weight = tested[first + at, k], weights[line, k]
                    total, mass = total + residuals[line, k], mass + weight
                    excess, mean = excess + value * residuals[line, k], mean + value * weight
                    square += value * value * weight
                centre = mean / (mass + 1e-30)
                variance = square - centre * mean
                if variance > 1e-4 * (square + mass * explained[first + at]) + 1e-12:
                    centres[at, line], spread = centre, dispersions[first + at] * wider[line]
                    z = abs(excess - centre * total) / np.sqrt(variance * spread)
                    rough[at, line] = _log_normal_tails(z) + np.log(lines / shares[first + at])

        # The normal tail is too thin for rare values, so the best are tested again.
        while rough.min() < log_p[f]:
            at, line = divmod(rough.argmin(), lines)
            exact, price = rough[at, line], np.log(lines / shares[first + at])
            if exact - price < _log_normal_tails(_NORMAL_UP_TO):
                for k in range(count):
                    scores[k] = tested[first + at, k] - centres[at, line]
                exact = price + _saddlepoint(
                    family,
                    scores[:count],
                    own_marks[line, :count],
                    own_odds[line, :count],
                    dispersions[first + at] * wider[line],
                    work,
                )
            log_p[f], rough[at, line] = min(log_p[f], exact), 0
    return log_p
