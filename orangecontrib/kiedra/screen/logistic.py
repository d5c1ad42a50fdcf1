"""Ridge logistic regression, and score tests beside it.

A study makes hundreds of these fits, each from the last. scikit-learn needs longer to check its
input than they take, and holds the GIL meanwhile; it is their oracle in the tests.
"""

import math

import numpy as np
from numpy import float32

from orangecontrib.kiedra.compiling import compiled, exp_of_negative, inner
from orangecontrib.kiedra.ranks import MISSING, Codes, Floats, Indices
from orangecontrib.kiedra.screen.response import Numbers

RIDGE = 1 / 2.5**2  # the weakly informative scale of Gelman et al. (2008); it ends separation
_NORMAL_UP_TO = 2.0  # the z-score, as in Dey et al. (2017)
_MOST_STEPS = 50


@inner
def _expit(x: float32) -> float32:
    small = exp_of_negative(-abs(x))
    return (float32(1) if x > 0 else small) / (float32(1) + small)


@inner
def _log_likelihood(marks: Floats, odds: Floats) -> float:
    total, product = 0.0, 1.0
    for start in range(0, marks.size, 512):  # one logarithm for many rows
        product = 1.0
        for k in range(np.uintp(start), np.uintp(min(start + 512, marks.size))):
            total += marks[k] * odds[k] - max(odds[k], float32(0))
            product *= 1.0 + exp_of_negative(-abs(odds[k]))
        total -= np.log(product)
    return total


@inner
def _solve(matrix: Numbers, vector: Numbers) -> float:
    """Cholesky's method, in place; returns ``vector @ inverse(matrix) @ vector``."""
    size, square = vector.size, 0.0
    for i in range(size):
        for j in range(i + 1):
            rest = matrix[i, j]
            for k in range(j):
                rest -= matrix[i, k] * matrix[j, k]
            matrix[i, j] = np.sqrt(max(rest, RIDGE)) if i == j else rest / matrix[j, j]
        for k in range(i):
            vector[i] -= matrix[i, k] * vector[k]
        vector[i] /= matrix[i, i]
        square += vector[i] ** 2
    for i in range(size - 1, -1, -1):
        vector[i] /= matrix[i, i]
        for k in range(i):
            vector[k] -= matrix[i, k] * vector[i]
    return square


@inner
def _predict(design: Floats, marks: Floats, coefficients: Numbers, odds: Floats) -> float:
    """Write the log odds, and return the log-likelihood less the ridge."""
    penalty = 0.0
    for row in range(odds.size):
        odds[row] = 0
    for column in range(len(design)):
        factor = float32(coefficients[column])
        penalty += RIDGE / 2 * coefficients[column] ** 2 if column else 0
        for row in range(odds.size):
            odds[row] += factor * design[column, row]
    return _log_likelihood(marks, odds) - penalty


@compiled
def fit_logistic(design: Floats, marks: Floats, coefficients: Numbers) -> Floats:
    """Newton's method for each line of `marks`, from `coefficients`, which it overwrites.

    The first column of `design` (columns, rows) is constant and has no ridge. Returns the log odds.
    """
    size, rows = design.shape
    odds, scaled = np.empty(marks.shape, float32), np.empty(design.shape, float32)
    residuals, roots = np.empty(rows, float32), np.empty(rows, float32)
    hessian, step = np.empty((size, size)), np.empty(size)
    for line in range(len(marks)):
        beta = coefficients[line]
        height = _predict(design, marks[line], beta, odds[line])
        for _ in range(_MOST_STEPS):
            for row in range(rows):
                chance = _expit(odds[line, row])
                residuals[row] = marks[line, row] - chance
                roots[row] = np.sqrt(chance * (float32(1) - chance))
            for i in range(size):
                slope = float32(0)
                for row in range(rows):
                    scaled[i, row] = design[i, row] * roots[row]
                    slope += design[i, row] * residuals[row]
                step[i] = slope - (RIDGE * beta[i] if i else 0)
            products = np.dot(scaled, scaled.T)
            for i in range(size):
                for j in range(i + 1):
                    hessian[i, j] = products[i, j] + (RIDGE if i == j else 0)
            decrement, before, length = _solve(hessian, step), height, 1.0
            for _halving in range(20):
                for i in range(size):
                    beta[i] += length * step[i]
                height = _predict(design, marks[line], beta, odds[line])
                if height > before - 0.01:
                    break
                length = -abs(length) / 2
            if decrement < 0.05 or height <= before:
                break
    return odds


@inner
def _log_normal_tails(z: float) -> float:
    """``log P(|Z| > z)``."""
    if z < 30:
        return np.log(math.erfc(max(z, 0.0) / np.sqrt(2.0)))
    return -z * z / 2 - np.log(z * np.sqrt(np.pi / 2))


@inner
def _tilted(scores: Floats, odds: Floats, tilt: float, moved: Floats) -> tuple[float, float]:
    """The mean and the variance of ``scores @ y`` when the log odds move by ``tilt * scores``."""
    mean, variance = float32(0), float32(0)
    for k in range(scores.size):
        moved[k] = odds[k] + float32(tilt) * scores[k]
        chance = _expit(moved[k])
        mean += scores[k] * chance
        variance += scores[k] * scores[k] * chance * (float32(1) - chance)
    return float(mean), float(variance) + 1e-30


@inner
def _tilt_to(scores: Floats, odds: Floats, aim: float, moved: Floats) -> tuple[float, float]:
    """The tilt at which the mean is `aim`, and the variance there, by a bracketed Newton."""
    tilt, low, high, variance, longest = 0.0, -np.inf, np.inf, 0.0, float32(1e-30)
    for score in scores:
        longest = max(longest, abs(score))
    for _ in range(_MOST_STEPS):
        mean, variance = _tilted(scores, odds, tilt, moved)
        if (aim - mean) ** 2 < 1e-4 * variance:
            break
        low, high = (tilt, high) if mean < aim else (low, tilt)
        reach = 4 / float(longest) + abs(tilt)
        tilt += max(-reach, min(reach, (aim - mean) / variance))
        tilt = tilt if low < tilt < high else (low + high) / 2
    return tilt, variance


@inner
def _saddlepoint(
    scores: Floats, marks: Floats, odds: Floats, excess: float, moved: Floats
) -> float:
    """The two-sided log p-value of ``scores @ y`` at `excess` above its mean.

    Barndorff-Nielsen's (1986) ``r* = w + log(v / w) / w``, where ``w ** 2 / 2`` is the gain in
    log-likelihood from the tilt. At the very end of the range, Chernoff's ``exp(-w ** 2 / 2)`` is
    exact and smaller.
    """
    aim, seen = _tilted(scores, odds, 0.0, moved)[0] + excess, float32(0)
    tilt, variance = _tilt_to(scores, odds, aim, moved)
    for k in range(scores.size):
        seen += scores[k] * marks[k]
    gain = _log_likelihood(marks, moved) - _log_likelihood(marks, odds) + tilt * (aim - seen)
    w, v = np.sqrt(2 * max(gain, 1e-9)), abs(tilt) * np.sqrt(variance)
    return min(_log_normal_tails(w + np.log(v / w + 1e-300) / w), -gain)


@compiled
def score_tests(
    columns: Floats,
    starts: Indices,
    shares: Numbers,
    codes: Codes,
    marks: Floats,
    odds: Floats,
    dispersion: float,
) -> Numbers:
    """Each feature's log p-value: the least over its columns and `marks`, divided by its share.

    A feature with gaps is tested on its other rows, with an intercept of their own, so that gaps
    which depend on the outcome are no evidence.
    """
    (lines, rows), log_p = marks.shape, np.zeros(len(codes))
    own_marks, own_odds = np.empty_like(marks), np.empty_like(odds)
    own, residuals, weights = np.empty_like(columns), np.empty_like(odds), np.empty_like(odds)
    ones, moved, scores = np.ones(rows, float32), np.empty(rows, float32), np.empty(rows, float32)
    places, had_gaps = np.empty(rows, np.intp), True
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
                    moved[k] = scores[k] = odds[line, places[k]]
                    cases += own_marks[line, k]
                varies = 0 < cases < count
                if has_gaps and varies:
                    _tilt_to(ones[:count], scores[:count], cases, moved)
                for k in range(count):
                    own_odds[line, k], chance = moved[k], _expit(moved[k])
                    residuals[line, k] = varies * (own_marks[line, k] - chance)
                    weights[line, k] = chance * (float32(1) - chance)
        if had_gaps := has_gaps:
            tested = own
            for column in range(first, first + width):
                for k in range(count):
                    own[column, k] = columns[column, places[k]]

        rough, sums = np.zeros((width, lines)), np.zeros((width, lines, 2))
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
                if variance > 1e-4 * square + 1e-12:
                    sums[at, line, 0] = centre
                    sums[at, line, 1] = (excess - centre * total) / np.sqrt(dispersion)
                    z = abs(sums[at, line, 1]) / np.sqrt(variance)
                    rough[at, line] = _log_normal_tails(z) + np.log(lines / shares[first + at])

        # The normal tail is too thin for rare values, so the best are tested again.
        while rough.min() < log_p[f]:
            at, line = divmod(rough.argmin(), lines)
            exact, price = rough[at, line], np.log(lines / shares[first + at])
            if exact - price < _log_normal_tails(_NORMAL_UP_TO):
                for k in range(count):
                    scores[k] = tested[first + at, k] - sums[at, line, 0]
                exact = price + _saddlepoint(
                    scores[:count],
                    own_marks[line, :count],
                    own_odds[line, :count],
                    sums[at, line, 1],
                    moved[:count],
                )
            log_p[f], rough[at, line] = min(log_p[f], exact), 0
    return log_p
