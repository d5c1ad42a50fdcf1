"""Additive logistic models over categorical terms, and their test against a full table."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from orangecontrib.kiedra.compiling import compiled
from orangecontrib.kiedra.ranks import Indices, Numbers
from orangecontrib.kiedra.screen.binning import combine
from orangecontrib.kiedra.screen.contrasts import WORTH_CHECKING
from orangecontrib.kiedra.screen.response import Synergy
from orangecontrib.kiedra.screen.sparse_tables import Counts, log_deviance_tail
from orangecontrib.kiedra.screen.tables import EMPTY, Table
from orangecontrib.kiedra.screen.tails import log_tail

Cells = NDArray[np.int32]

_MOST_SWEEPS = 40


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
    table: Table, labels: Indices, background: Numbers, design_effect: float = 1.0
) -> Synergy:
    """The likelihood-ratio test of a full `table` against its lower terms.

    Both models start from `background` (classes, rows).
    """
    terms = [combine(table.bins[list(term)]) for term in table.lower]
    lower, without = fit_terms(terms, labels, background)
    full, with_cells = fit_terms([table.cell], labels, lower)
    gain, (present, ranks) = max(with_cells - without, 0), np.unique(labels, return_inverse=True)
    counts = Counts.of(table.contrasts.shape[1], table.cell, ranks, lower[present], full[present])
    information = counts.variances(counts.null).reshape(counts.shape).sum(axis=0) + EMPTY
    freedoms = table.freedoms(1 / information)
    log_p = log_deviance_tail(2 * gain, counts, freedoms, design_effect)
    if log_p < WORTH_CHECKING and _risks_add_up(table, labels, lower):
        return Synergy()
    chance = freedoms.sum() * (len(present) - 1) / 2
    return Synergy(log_p, float(max(gain - chance, 0) / (len(labels) * np.log(2))))


def _risks_add_up(table: Table, labels: Indices, fitted: Numbers) -> bool:
    """Whether the lower terms' risks add, which is no more a synergy than odds that multiply.

    It is Pearson's statistic for that model, with the counts that are `fitted` on the odds scale.
    """
    sizes, classes, misfit = table.sums(), np.unique(labels), 0.0
    for label in classes:
        seen, expected = table.sums(labels == label), table.sums(fitted[label])
        risks, variances = seen / (sizes + EMPTY), (expected + EMPTY) / (sizes + EMPTY) ** 2
        precision = table.precision(variances)
        misfit += float(risks @ precision @ risks)
    freedom = table.freedoms(variances, precision).sum() * (len(classes) - 1)
    return bool(log_tail(misfit, freedom) > WORTH_CHECKING)
