"""Columns that only say which row this is, and so give away the class of a sorted table."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .columns import Block

ROW_NUMBER = "a row number"
IDENTIFIER = "an identifier"
REPEATED_IDENTIFIER = "an identifier that repeats"

_THING = (
    "sample|patient|subject|participant|individual|person|animal|specimen|record|hospital"
    "|case|row|serial|accession|family|obs|observation"
)
_ID_NAME = re.compile(
    rf"(.* )?([fi]?id|identifier|barcode|mrn)( \d+)?|id .*|({_THING}) ?(id|no|nr|num|number|code"
    rf"|code number|name|index)?|index|no|nr|number|name|unnamed \d+"
)
_FEWEST = 10  # distinct values; fewer are a code for something, such as a site
_FEWEST_SORTED = 20  # rows; a shorter table sorted by a measurement may well have no ties


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def find_identifiers(block: Block, names: tuple[str, ...]) -> Iterator[tuple[int, str]]:
    """Yield each such column of a block, with the reason.

    Blocks hold all rows in the input's own precision, which long numbers need.
    """
    head = np.sort(block.values[:: max(1, len(block.values) // 100)], axis=0)
    varied = (head[1:] > head[:-1]).sum(axis=0) >= _FEWEST // 2
    whole = ~(head % 1 > 0).any(axis=0)
    steps = np.diff(block.values[:4].astype(np.float64), axis=0)
    even = np.isclose(steps, steps[0]).all(axis=0)
    for at in np.flatnonzero(varied & (whole | even)):
        column = block.columns.start + int(at)
        if reason := _reason(block.values[:, at], _words(names[column]), block.categories):
            yield column, reason


def _reason(cells: NDArray[Any], name: str, categories: tuple[str, ...] | None) -> str | None:
    values = cells[~np.isnan(cells)].astype(np.float64)
    distinct = np.unique(values)
    if len(distinct) < _FEWEST:
        return None
    unrepeated = len(distinct) == len(values)
    whole = not (distinct % 1).any()
    if categories is None and "age" not in name.split():
        steps = np.diff(values)
        # Counting may skip a few rows, or start again with each class.
        step = np.median(steps)
        if step and np.isclose(steps, step, rtol=1e-3, atol=0).mean() >= 0.9:
            return ROW_NUMBER
        if unrepeated and whole and np.ptp(np.diff(distinct)) == 0:
            return ROW_NUMBER
        # One turn is allowed: cases and controls are often numbered apart.
        turns = min((steps > 0).sum(), (steps < 0).sum())
        if unrepeated and whole and turns <= 1 and len(values) >= _FEWEST_SORTED:
            return IDENTIFIER
    if whole and _ID_NAME.fullmatch(name):
        return IDENTIFIER if unrepeated else REPEATED_IDENTIFIER
    if categories is not None and len(distinct) >= 0.9 * len(values):
        return IDENTIFIER
    return None
