"""Additive logistic models over categorical terms, and the test for synergy."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import chdtrc, gammaln

from orangecontrib.kiedra.compiling import compiled
from orangecontrib.kiedra.ranks import Codes, Indices
from orangecontrib.kiedra.screen.binning import combine
from orangecontrib.kiedra.screen.response import Numbers, Synergy

Cells = NDArray[np.int32]

_MOST_SWEEPS = 40
_SMALLEST_P = 1e-300


def log_tail(statistic: ArrayLike, freedom: ArrayLike) -> Numbers:
    """The log of the chi-square tail, also where the tail itself underflows."""
    half, shape = np.maximum(statistic, 1e-12) / 2, np.maximum(freedom, 1) / 2
    tail = chdtrc(2 * shape, 2 * half)
    leading_term = (shape - 1) * np.log(half) - half - gammaln(shape)
    return np.where(tail > _SMALLEST_P, np.log(np.maximum(tail, _SMALLEST_P)), leading_term)


def p_value(log_p: ArrayLike) -> Numbers:
    """From an adjusted log p-value to a number that can be reported."""
    return np.maximum(np.exp(np.minimum(log_p, 0)), _SMALLEST_P)


@compiled
def _rescale(cells: Cells, observed: Numbers, chances: Numbers, total: Numbers) -> float:
    """Move `chances` so that each cell expects the classes that it has; returns the gain."""
    classes, size = observed.shape
    ratio, variance = np.full((classes, size), 1e-300), np.full((classes, size), 1e-9)
    for label in range(classes):
        for row in range(cells.size):
            at, chance = np.uint32(cells[row]), chances[label, row]
            ratio[label, at] += chance
            variance[label, at] += chance * (1 - chance)

    gain, caution = 0.0, 1.0 if classes == 2 else 0.7
    for cell in range(size):
        rows = 0.0
        for label in range(classes):
            rows += ratio[label, cell]
        for label in range(classes):
            seen, expected = observed[label, cell], ratio[label, cell]
            # Rows that are nearly decided hardly move, so their cell takes Newton's longer step.
            boost = max(caution * expected * (1 - expected / rows) / variance[label, cell] - 1, 0)
            gain += (1 + boost) * (seen - expected) ** 2 / (seen + expected)
            further = max(-0.5, min(0.5, boost * 2 * (seen - expected) / (seen + expected)))
            ratio[label, cell] = seen / expected * (2 + further) / (2 - further)

    for row in range(cells.size):
        total[row] = 0
    for label in range(classes):
        for row in range(cells.size):
            chances[label, row] *= ratio[label, np.uint32(cells[row])]
            total[row] += chances[label, row]
    for label in range(classes):
        for row in range(cells.size):
            chances[label, row] /= total[row]
    return gain


@compiled
def _backfit(terms: Cells, labels: Indices, chances: Numbers, size: int) -> float:
    """Iterative scaling of `chances` (classes, rows) in place; returns the log-likelihood."""
    classes, rows = chances.shape
    observed = np.zeros((len(terms), classes, size))
    for term in range(len(terms)):
        for row in range(rows):
            observed[term, labels[row], terms[term, row]] += 1

    total, gain, sweeps = np.empty(rows), np.inf, 0
    while gain > 0.005 and sweeps < _MOST_SWEEPS:
        gain, sweeps = 0.0, sweeps + 1
        for term in range(len(terms)):
            gain += _rescale(terms[term], observed[term], chances, total)

    # What a slow fit would still gain is credited to it, so that it cannot pass for synergy.
    likelihood = gain * sweeps
    for row in range(rows):
        likelihood += np.log(chances[labels[row], row])
    return likelihood


def fit_terms(terms: Sequence[NDArray], labels: Indices, start: Numbers) -> tuple[Numbers, float]:
    """Add free class effects for each cell of each term to the chances `start` (classes, rows).

    Returns the fitted chances and the log-likelihood.
    """
    chances, cells = np.array(start, order="C"), np.array(terms, np.int32)
    return chances, _backfit(cells, labels, chances, int(cells.max()) + 1)


def measure_synergy(
    codes: Codes, labels: Indices, background: Numbers, design_effect: float = 1.0
) -> Synergy:
    """Test the full table of `codes` (features, rows) against all of its lower-order terms.

    It is a likelihood-ratio test; both models start from `background` (classes, rows).
    """
    if not len(labels):
        return Synergy(0.0, 0.0)
    subsets = combinations(range(len(codes)), len(codes) - 1)
    lower, without = fit_terms([combine(codes[list(s)]) for s in subsets], labels, background)
    cells = combine(codes)
    gain = max(fit_terms([cells], labels, lower)[1] - without, 0)

    present = np.flatnonzero(np.bincount(labels))
    contrasts = np.prod([np.count_nonzero(np.bincount(row)) - 1 for row in codes])
    freedom = contrasts * (len(present) - 1)
    if not freedom or (len(codes) == 2 and gain > freedom and _risks_add_up(codes, labels)):
        return Synergy(0.0, 0.0)
    statistic = 2 * gain / (_sparseness(cells, background[present]) * design_effect)
    bits = max(gain - freedom / 2, 0) / (len(labels) * np.log(2))
    return Synergy(float(log_tail(statistic, freedom)), float(bits))


def _risks_add_up(pair: Codes, labels: Indices) -> bool:
    """Whether two features' risks add, which is no more a synergy than odds that multiply."""
    _, first, cell, sizes = np.unique(combine(pair), True, True, True)
    counts = np.array([np.bincount(cell, labels == label) for label in np.unique(labels)])
    design = np.hstack([codes[first, None] == np.unique(codes) for codes in pair])
    smoothed, misfit = (counts + 1) / (sizes + 2), 0.0
    for risks, weights in zip(counts / sizes, np.sqrt(sizes / smoothed), strict=True):
        slopes, _, rank, _ = np.linalg.lstsq(design * weights[:, None], risks * weights)
        misfit += (((risks - design @ slopes) * weights) ** 2).sum()
    freedom = (len(sizes) - rank) * (len(counts) - 1)
    return bool(log_tail(misfit, freedom) > np.log(0.01))


def _sparseness(cells: Cells, chances: Numbers) -> float:
    """How far cells with few expected rows inflate the statistic; set by simulated null data."""
    occupied = np.bincount(cells) > 0
    variance = np.array([np.bincount(cells, p * (1 - p))[occupied] for p in chances])
    inflation = 0.6 * (1 - 1 / len(chances)) / np.maximum(variance, 1e-9)
    return 1 + float(np.minimum(inflation, 0.8).mean())
