"""How much related rows are worth to a test."""

import numpy as np

from orangecontrib.kiedra.ranks import Indices
from orangecontrib.kiedra.screen.subjects import Subjects


def independent_rows(subjects: Subjects, rows: Indices) -> tuple[Indices, float]:
    """Thin each unit to as many rows as it is worth, and give the design effect that remains.

    The design effect is Kish's (1965). Which rows stay is arbitrary, and the same for every seed.
    """
    if subjects.units is None or not len(rows):
        return rows, 1.0
    order = np.random.default_rng(0).random(len(subjects.units))
    rows = rows[np.lexsort((order[rows], subjects.units[rows]))]
    _, first, unit, sizes = np.unique(subjects.units[rows], True, True, True)
    alike = (_design_effect(subjects, rows) - 1) / max(float(sizes @ sizes) / len(rows) - 1, 1e-9)
    worth = np.round(sizes / (1 + (sizes - 1) * min(alike, 1)))
    rows = np.sort(rows[np.arange(len(rows)) - first[unit] < worth[unit]])
    return rows, _design_effect(subjects, rows)


def _design_effect(subjects: Subjects, rows: Indices) -> float:
    """How much a statistic is inflated for a feature that is constant within units."""
    assert subjects.units is not None
    residuals = subjects.response.take(rows).centred()
    by_unit = sum((np.bincount(subjects.units[rows], line) ** 2).sum() for line in residuals)
    return max(1.0, by_unit / max((residuals**2).sum(), 1e-9))
