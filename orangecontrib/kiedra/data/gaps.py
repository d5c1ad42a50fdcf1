"""Columns whose missing cells depend on the class.

A test that was ordered only for the ill, or a batch of cases that was typed badly, predicts the
class by its gaps alone. That is no finding, so a learner must not see where the gaps are.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, xlogy

from .columns import slices

Floats = NDArray[np.float32]
Indices = NDArray[np.intp]

_FALSE_DISCOVERIES = 0.05


def telling_gaps(
    values: Floats, labels: Indices, columns: Indices
) -> dict[int, NDArray[np.float64]]:
    """Those of `columns` that fail a G-test of gaps by class, with each class's share of gaps."""
    marks = (labels[:, None] == np.arange(labels.max() + 1)).astype(np.float32)
    sizes = marks.sum(axis=0, dtype=np.float64)
    gaps = np.zeros((values.shape[1], len(sizes)))
    for piece in slices(*values.shape):
        if (missing := np.isnan(values[:, piece])).any():
            gaps[piece] = missing.T.astype(np.float32) @ marks
    columns = columns[gaps[columns].any(axis=1)]
    return telling_counts(gaps[columns], sizes, columns)


def telling_counts(
    gaps: NDArray[Any], sizes: NDArray[Any], columns: Indices
) -> dict[int, NDArray[np.float64]]:
    """The same from the `gaps` (columns, classes) of those that have any."""
    observed = np.stack([gaps, sizes - gaps])
    expected = observed.sum(axis=2, keepdims=True) * sizes / sizes.sum()
    p_values = chdtrc(
        len(sizes) - 1, 2 * xlogy(observed, observed / expected).sum(axis=(0, 2)).clip(0)
    )
    telling = passes_fdr(p_values, len(columns))
    return dict(zip(columns[telling].tolist(), gaps[telling] / sizes, strict=True))


def passes_fdr(p_values: NDArray[np.float64], tests: float) -> NDArray[np.bool_]:
    """Benjamini and Hochberg's (1995) rule, for the smallest p-values out of so many `tests`."""
    ordered = np.sort(p_values)
    below = tests * ordered <= _FALSE_DISCOVERIES * np.arange(1, len(ordered) + 1)
    return p_values <= ordered[below].max(initial=-1)


def hot_deck(cells: Floats, seed: int) -> Floats:
    """`cells` with each gap filled by a random one of the others (Andridge and Little, 2010).

    A mean would mark the gaps as plainly as NaN does.
    """
    gaps, filled = np.isnan(cells), cells.copy()
    filled[gaps] = np.random.default_rng(seed).choice(cells[~gaps], gaps.sum())
    return filled
