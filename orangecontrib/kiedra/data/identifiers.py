"""Columns that only say which row this is, and so give away the class of a sorted table."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, pdtr

from .columns import Block
from .names import may_name_an_id, names_an_age, names_an_id

Values = NDArray[np.float64]
Indices = NDArray[np.intp]

ROW_NUMBER = "a row number"
IDENTIFIER = "an identifier"
REPEATED_IDENTIFIER = "an identifier that repeats"

FEWEST = 10  # distinct values; fewer are a code for something, such as a site
_FEWEST_SORTED = 20  # rows; a shorter table sorted by a measurement may well have no ties


def countable(block: Block) -> Indices:
    """The positions in a block of the columns that could number something."""
    sample = block.values[:: max(1, len(block.values) // 100)]
    head = np.sort(sample, axis=0)
    varied = (head[1:] > head[:-1]).sum(axis=0) >= FEWEST // 2
    whole = ~(head > np.floor(head)).any(axis=0)
    steps = np.diff(block.values[:4].astype(np.float64), axis=0)
    even = np.isclose(steps, steps[0]).all(axis=0)
    return np.flatnonzero(varied & (whole | even))


def identifier_reason(cells: Values, name: str, nominal: bool, labels: Indices) -> str | None:
    """Why a column is no feature, if so. Its values decide first, and its name only after them."""
    present = np.isfinite(cells)
    values, labels = cells[present], labels[present]
    distinct, sizes = np.unique(values, return_counts=True)
    if len(distinct) < FEWEST:
        return None
    unrepeated = len(distinct) == len(values)
    reason = IDENTIFIER if unrepeated else REPEATED_IDENTIFIER
    named, vague = names_an_id(name), may_name_an_id(name)
    if nominal:
        if named or vague:
            return reason
        return IDENTIFIER if len(distinct) >= 0.9 * len(values) else None

    whole, is_age = not (distinct % 1).any(), names_an_age(name)
    steps = np.diff(values)
    # Counting may skip a few rows, or start again with each class.
    step = np.median(steps)
    if step and not is_age and (abs(steps - step) <= 1e-3 * abs(step)).mean() >= 0.9:
        return ROW_NUMBER
    if not whole or (is_age and not named):
        return None
    if unrepeated and counts_up(distinct):
        return ROW_NUMBER
    if _avoids_ties(distinct, len(values)):
        return reason if named else IDENTIFIER
    # One turn is allowed: cases and controls are often numbered apart.
    turns = min((steps > 0).sum(), (steps < 0).sum())
    in_order = unrepeated and turns <= 1 and len(values) >= _FEWEST_SORTED
    if not (named or vague or in_order) or _piles_up(sizes):
        return None
    return reason if named or not _is_graded(values, labels) else None


def is_merged_down(cells: Values) -> bool:
    """Whether an identifier seems to stand in each patient's first row only, as if merged down."""
    present = cells[~np.isnan(cells)]
    return (
        FEWEST <= len(np.unique(present)) == len(present) <= 0.75 * len(cells)
        and cells[0] == cells[0]
    )


def counts_up(distinct: Values) -> bool:
    """Whether nearly all of these ascending numbers are one step apart."""
    steps = np.diff(distinct)
    return bool((steps == steps.min()).mean() >= 0.9)


def _avoids_ties(distinct: Values, rows: int) -> bool:
    """The birthday problem: a measurement whose values lie this close would repeat many of them."""
    ties, steps = rows - len(distinct), np.diff(distinct)
    if ties > len(distinct) / 20 or steps.max() >= 2**53:
        return False
    spacing = np.median(steps) / np.gcd.reduce(steps.astype(np.int64)) / np.log(2)
    expected = len(distinct) / (2 * spacing)
    return bool(ties <= expected / 10 and pdtr(ties, expected) < 1e-5)


def _piles_up(sizes: Indices) -> bool:
    """Whether repeats crowd in one part of the range, as a measurement's do around its mode."""
    if sizes.min() == sizes.max():
        return False
    centred = sizes - sizes.mean()
    autocorrelation = centred[1:] @ centred[:-1] / (centred @ centred)
    sparse_ends = sizes[[0, 1, -2, -1]].mean() < np.median(sizes)
    return bool(sparse_ends and autocorrelation > 2 / np.sqrt(len(sizes)))


def _is_graded(values: Values, labels: Indices) -> bool:
    """Whether the class shifts gradually along the values, by Kruskal and Wallis's test.

    Numbering by class shifts it at once, and any other numbering not at all.
    """
    shuffled = np.random.default_rng(0).permutation(np.flatnonzero(labels >= 0))
    along = labels[shuffled[np.argsort(values[shuffled], kind="stable")]]
    along = np.unique(along, return_inverse=True)[1]
    sizes, rows = np.bincount(along), len(along)
    if np.count_nonzero(np.diff(along)) < 2 * len(sizes) - 1 or len(sizes) < 2:
        return False
    excess = np.bincount(along, np.arange(rows) - (rows - 1) / 2)
    return bool(chdtrc(len(sizes) - 1, 12 / (rows * (rows + 1)) * (excess**2 / sizes).sum()) < 0.01)
