"""Columns that restate the target."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import gammaln

from .columns import slices
from .identifiers import FEWEST

PAIRS = 200
NEAR = 0.95  # balanced accuracy of reading the class off the column
_NEAR_CORRELATION = 0.99  # Spearman's, with a measurement
_MISPLACED = 0.015  # of a class
CHANCE = 0.01  # that any column of the table matches as well by luck


class Leaks(NamedTuple):
    copies: list[int]
    near_copies: list[int]
    cuts: list[int]


def find_leaks(
    values: NDArray[np.float32], labels: NDArray[np.intp], columns: NDArray[np.intp]
) -> Leaks:
    """Find copies of the target under any coding, near-copies, and columns it was cut from."""
    leaks = Leaks([], [], [])
    by_value, by_order = _shortlist(values, labels)
    luck = np.log(CHANCE / values.shape[1])
    for column in columns[by_value[columns]].tolist():
        present = ~np.isnan(values[:, column])
        table = _crosstab(values[present, column], labels[present])
        if table.shape[1] <= labels.max() and present.mean() < 0.5:
            continue
        if _log_chance(table) > luck or len(table) > 2 * table.shape[1]:
            continue
        if np.count_nonzero(table) == len(table) == table.shape[1]:
            leaks.copies.append(column)
        elif _agreement(table) >= NEAR:
            leaks.near_copies.append(column)
    for column in np.setdiff1d(columns[by_order[columns]], leaks.copies + leaks.near_copies):
        present = ~np.isnan(values[:, column])
        if _is_cut(values[present, column].astype(np.float64), labels[present], luck):
            leaks.cuts.append(int(column))
    return leaks


def find_measured_leaks(
    values: NDArray[np.float32], outcome: NDArray[np.float64], columns: NDArray[np.intp]
) -> Leaks:
    """Find copies of a measurement on any scale, near-copies, and classes that were cut from it."""
    leaks, luck = Leaks([], [], []), np.log(CHANCE / values.shape[1])
    for column in columns[_in_step(values, outcome)[columns]].tolist():
        present = ~np.isnan(values[:, column])
        cells, own = values[present, column], outcome[present]
        level, sizes = np.unique(cells, return_inverse=True, return_counts=True)[1:]
        orders = gammaln(len(cells) + 1) - gammaln(sizes + 1).sum()
        if np.log(2) - orders > luck or not np.ptp(own):
            continue
        correlation = pd.Series(cells).rank().corr(pd.Series(own).rank())
        signed = np.sign(correlation) * cells
        in_order = (np.diff(signed[np.lexsort((signed, own))]) >= 0).all()
        if len(sizes) < min(FEWEST, len(np.unique(own))):
            leaks.cuts.extend([column] if _is_cut(own, level, luck) else [])
        elif in_order:
            leaks.copies.append(column)
        elif abs(correlation) >= _NEAR_CORRELATION:
            leaks.near_copies.append(column)
    return leaks


def _in_step(values: NDArray[np.float32], outcome: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Mark the columns that nearly always rise, or always fall, with the outcome in sample rows."""
    first, second = np.random.default_rng(0).integers(len(outcome), size=(2, PAIRS))
    upwards, marks = np.sign(outcome[first] - outcome[second]), np.zeros(values.shape[1], bool)
    for piece in slices(PAIRS, values.shape[1]):
        one, other = values[first, piece], values[second, piece]
        rising = (one > other).astype(np.int8) - (one < other)
        compared = abs(upwards) @ abs(rising)
        marks[piece] = (abs(upwards @ rising) >= 0.8 * compared) & (compared >= FEWEST)
    return marks


def _is_cut(values: NDArray[np.float64], labels: NDArray[np.intp], luck: float) -> bool:
    """Whether each class has a range of its own, and the values run on across the borders.

    A marker that truly separates the classes leaves a margin between them.
    """
    labels = np.unique(labels, return_inverse=True)[1]
    sizes = np.bincount(labels)
    if len(sizes) < 2 or _log_chance(np.diag(sizes)) > luck:
        return False
    ordered = np.sort(values)
    rank = np.argsort(np.argsort(np.bincount(labels, values) / sizes))
    along = rank[labels[np.argsort(values, kind="stable")]]
    # Rounding, or a few corrected labels, put some rows on the wrong side.
    if np.bincount(along, along != np.sort(along)).dot(1 / np.bincount(along)) > _MISPLACED * len(
        sizes
    ):
        return False
    step = np.median(np.diff(np.unique(ordered)))
    for border in np.cumsum(np.bincount(along))[:-1]:
        around, gap = (
            ordered[max(border - 5, 0) : border + 5],
            ordered[border] - ordered[border - 1],
        )
        if gap > max(np.ptp(around) - gap, 1.5 * step):
            return False
    return True


def _shortlist(values: NDArray[np.float32], labels: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Mark columns whose values (first row) or order (second) follow the class in sample rows."""
    rng = np.random.default_rng(0)
    sizes = np.bincount(labels)
    order, starts = np.argsort(labels, kind="stable"), np.cumsum(sizes) - sizes
    own = rng.integers(len(sizes), size=PAIRS)
    other = (own + rng.integers(1, len(sizes), size=PAIRS)) % len(sizes)
    rows = [order[starts[drawn] + rng.integers(sizes[drawn])] for drawn in (own, own, other)]
    pair = np.minimum(own, other) * len(sizes) + np.maximum(own, other)
    by_pair = ((pair == np.unique(pair)[:, None]) * np.sign(own - other)).astype(np.float32)
    marks = np.zeros((2, values.shape[1]), dtype=bool)
    for piece in slices(PAIRS, values.shape[1]):
        first, alike, unlike = (values[drawn, piece] for drawn in rows)
        same = (first == alike).sum(axis=0)
        marks[0, piece] = (same > (abs(first - alike) > 0).sum(axis=0)) & (
            same > 3 * (first == unlike).sum(axis=0)
        )
        rising = (first > unlike).astype(np.int8) - (first < unlike)
        steady = abs(by_pair @ rising).sum(axis=0)
        compared = (~np.isnan(first - unlike)).sum(axis=0)
        marks[1, piece] = (steady >= NEAR * compared) & (compared >= PAIRS / 10)
    return marks


def _crosstab(cells: NDArray[np.generic], labels: NDArray[np.intp]) -> NDArray[np.intp]:
    """Counts of values (rows) by the classes that occur (columns)."""
    values, classes = (np.unique(each, return_inverse=True)[1] for each in (cells, labels))
    table = np.zeros((values.max() + 1, classes.max() + 1), dtype=np.intp)
    np.add.at(table, (values, classes), 1)
    return table


def _agreement(table: NDArray[np.intp]) -> float:
    return float((table / table.sum(axis=0)).max(axis=1).sum() / table.shape[1])


def _log_chance(table: NDArray[np.intp]) -> float:
    """The hypergeometric probability of the table, times the ways to recode the classes."""
    margins = gammaln(table.sum(axis=0) + 1).sum() + gammaln(table.sum(axis=1) + 1).sum()
    cells = gammaln(table + 1).sum() + gammaln(table.sum() + 1)
    return float(margins - cells + gammaln(table.shape[1] + 1))
