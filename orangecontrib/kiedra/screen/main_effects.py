"""Tests of single features against the class."""

import numpy as np
from numpy.typing import NDArray

from orangecontrib.kiedra.compiling import compiled, inner
from orangecontrib.kiedra.screen.binning import MISSING, Bins, Codes, Indices
from orangecontrib.kiedra.screen.likelihood import Numbers, log_tail

_MOST_DISCOUNT = 3
_RAKINGS = 10


def main_effects(
    bins: Bins,
    features: Indices,
    rows: Indices,
    labels: Indices,
    background: Numbers,
    design_effect: float = 1.0,
) -> Numbers:
    """Each feature's unadjusted log p-value, given the chances `background` (classes, rows).

    A G-test of the bins sees any shape, and a trend test has more power for numbers; the better
    one counts, at the price of two tests. Both are likelihood ratios, whose tails stay honest
    with rare values, where those of Pearson's statistic do not. Rows with a missing value take no
    part, so that gaps which depend on the class are no evidence.
    """
    alike = bool(np.ptp(background, axis=1).max() < 1e-9)
    shape, freedom, trend, levels = _statistics(
        bins.fine, features, rows, labels, np.ascontiguousarray(background), alike
    )
    by_shape = log_tail(shape / design_effect, freedom)
    by_trend = log_tail(trend / design_effect, np.count_nonzero(np.bincount(labels)) - 1)
    either = np.minimum(np.minimum(by_shape, by_trend) + np.log(2), 0)
    return np.where(bins.ordered[features], np.where(levels > 2, either, by_trend), by_shape)


@inner
def _trend(observed: Numbers, expected: Numbers, top: int) -> float:
    """Twice the log-likelihood that one class gains from tilting its bins up or down."""
    count, total, mass, mean, square = 0.0, 0.0, 1e-300, 0.0, 0.0
    for level in range(top):
        count, total = count + observed[level], total + level * observed[level]
        mass, mean = mass + expected[level], mean + level * expected[level]
        square += level * level * expected[level]
    mean, variance = mean / mass, square / mass - (mean / mass) ** 2
    excess = abs(total - count * mean) - 0.5  # the continuity correction
    if excess <= 0 or variance < 1e-12:
        return 0.0
    if excess**2 < count * variance:
        return excess**2 / (count * variance)

    aim = mean + (excess if total > count * mean else -excess) / count
    tilt, best = 0.0, 0.0
    for _ in range(30):
        tilted, first, second = 0.0, 0.0, 0.0
        for level in range(top):
            weight = expected[level] * np.exp(tilt * (level - aim))
            tilted, first = tilted + weight, first + weight * (level - aim)
            second += weight * (level - aim) ** 2
        best = max(best, -2 * count * np.log(tilted / mass))
        step = -first / (second - first * first / tilted + 1e-300)
        tilt += max(-0.7, min(0.7, step))
        if abs(step) < 1e-3:
            break
    return best


@inner
def _discount_decided(observed: Numbers, expected: Numbers, size: int, variance: float) -> None:
    """Take the rows that the background all but decides out of a bin, keeping its residuals.

    They vary less than their number suggests, and would hide what a feature adds.
    """
    if_alike = 0.0
    for count in expected:
        if_alike += count * (1 - count / size)
    decided = 1 - 1 / min(max(if_alike / variance, 1), _MOST_DISCOUNT)
    for label in range(expected.size):
        observed[label] = max(observed[label] - decided * expected[label], 0)
        expected[label] *= 1 - decided


@inner
def _rake(expected: Numbers, sizes: Numbers) -> None:
    """Fit `expected` (classes, bins) to the classes' `sizes` among rows with a value, bins kept."""
    for _ in range(_RAKINGS):
        for label in range(len(sizes)):
            due = 1e-300
            for level in range(MISSING):
                due += expected[label, level]
            expected[label, MISSING] = sizes[label] / due  # the unused bin holds the factor
        for level in range(MISSING):
            before, after = 0.0, 1e-300
            for label in range(len(sizes)):
                before += expected[label, level]
                expected[label, level] *= expected[label, MISSING]
                after += expected[label, level]
            for label in range(len(sizes)):
                expected[label, level] *= before / after


@compiled
def _statistics(
    fine: Codes, features: Indices, rows: Indices, labels: Indices, chances: Numbers, alike: bool
) -> tuple[Numbers, Numbers, Numbers, NDArray[np.intp]]:
    classes = len(chances)
    shape, freedom = np.zeros(features.size), np.zeros(features.size)
    trend, levels = np.zeros(features.size), np.zeros(features.size, np.intp)
    observed, expected = np.empty((classes, MISSING + 1)), np.empty((classes, MISSING + 1))
    counts, sizes = np.empty((classes, MISSING + 1), np.int32), np.zeros(classes)
    variance, totals = np.empty(MISSING + 1), np.zeros(classes)
    for label in labels:
        totals[label] += 1

    for at in range(features.size):
        codes = fine[features[at]]
        counts[:] = 0
        expected[:] = 0
        for k in range(rows.size):
            counts[np.uintp(labels[k]), codes[np.uintp(rows[k])]] += 1
        known, present, rarity = 0.0, 0, -1.0
        for label in range(classes):
            sizes[label] = totals[label] - counts[label, MISSING]
            known += sizes[label]
        for class_size in sizes:
            if class_size:
                present, rarity = present + 1, rarity + known / class_size
        if present < 2:
            continue
        if not alike:
            variance[:] = 1e-9
            for label in range(classes):
                for k in range(rows.size):
                    code, chance = codes[np.uintp(rows[k])], chances[label, k]
                    expected[label, code] += chance
                    variance[code] += chance * (1 - chance)
            if known < rows.size:
                _rake(expected, sizes)

        top, level_rarity = 0, -1.0
        for level in range(MISSING):
            size = 0
            for label in range(classes):
                observed[label, level] = counts[label, level]
                size += counts[label, level]
            if not size:
                continue
            levels[at] += 1
            level_rarity += known / size
            top = level + 1
            if alike:
                for label in range(classes):
                    expected[label, level] = size * sizes[label] / known
            else:
                _discount_decided(observed[:, level], expected[:, level], size, variance[level])
            for label in range(classes):
                seen, due = observed[label, level], expected[label, level]
                shape[at] += 2 * (due - seen + (seen * np.log(seen / due) if seen else 0))
        freedom[at] = (levels[at] - 1) * (present - 1)
        if freedom[at]:
            williams = level_rarity * rarity / (6 * known * freedom[at])
            # Williams's correction is too mild for cells that expect two to five rows.
            shape[at] /= 1 + min(1.8 * williams, 0.4)
        for label in range(classes):
            trend[at] += _trend(observed[label], expected[label], top)
    return shape, freedom, trend, levels
