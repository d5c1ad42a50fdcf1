"""Codes for missing, such as -999, and wild values, such as a slipped decimal point."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from .columns import slices
from .formats import Format
from .wording import Remarks

Floats = NDArray[np.floating]

_FAR = 5  # times as far from the median as the next value is
_MOST_WILD = 0.05  # of the cells, at each end
_VARIED = 10  # different values, which make a measurement
_CODE = re.compile(r"-[789]|-?(9+[789]|7{3,}|8{3,})(\.9+)?|-?9\.9+")


def looks_like_code(value: float) -> bool:
    return _CODE.fullmatch(np.format_float_positional(np.float32(value), trim="-")) is not None


def is_code(value: float, low: float, high: float) -> bool:
    """Whether `value` is a usual code, and farther from the other values than they span."""
    return max(low - value, value - high) > high - low and looks_like_code(value)


def suspects(values: Floats, columns: NDArray[np.intp]) -> Iterator[int]:
    """Those of `columns` that may hold a code or a wild value; quick on a wide table."""
    low, high = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
    columns = columns[((low != 0) | ~np.isin(high, (1, 2)))[columns]]  # not genotypes
    for piece in slices(len(values), len(columns)):
        ordered = np.sort(values[:, columns[piece]].T, axis=1)
        last = (~np.isnan(ordered)).sum(axis=1, keepdims=True) - 1
        places = np.rint(last * np.array([0, _MOST_WILD, 0.5, 1 - _MOST_WILD, 1])).astype(np.intp)
        least, lower, middle, upper, most = np.take_along_axis(ordered, places, 1).T.astype(float)
        far = (most - middle > _FAR * (upper - middle)) | (middle - least > _FAR * (middle - lower))
        with np.errstate(over="ignore"):
            gap = np.fmax.reduce(np.diff(ordered, axis=1), axis=1)
        yield from columns[piece][far | (gap > (most - least) / 3)].tolist()


def find_wild(cells: Floats, format: Format) -> Format:
    """`format` with the column's codes and caps.

    A code is missing. Any other wild value is capped, which keeps its rank: it may be real.
    """
    values = np.sort(cells[~np.isnan(cells)]).astype(np.float64)
    codes = _codes(values, censored=format.lowest is not None)
    values = values[~np.isin(values, codes)]
    floor, ceiling = -_cap(-values[::-1]), _cap(values)
    return replace(
        format,
        codes=codes,
        floor=floor if floor > values[0] else None,
        ceiling=ceiling if ceiling < values[-1] else None,
    )


def _codes(values: NDArray[np.float64], censored: bool) -> tuple[float, ...]:
    distinct, counts = np.unique(values, return_counts=True)
    start, stop = 0, len(distinct)
    while start < stop and distinct[start] < 0 and looks_like_code(distinct[start]):
        start += 1
    while start < stop and distinct[stop - 1] > 0 and looks_like_code(distinct[stop - 1]):
        stop -= 1
    if stop - start < 2:
        return ()
    usual = values[(values >= distinct[start]) & (values <= distinct[stop - 1])]
    low, high = -_cap(-usual[::-1]), _cap(usual)
    codes = [end for end in (*distinct[:start], *distinct[stop:]) if is_code(end, low, high)]
    real = ~np.isin(distinct, codes)
    counts, distinct = counts[real], distinct[real]
    if len(distinct) > _VARIED and not censored:
        # No measurement hits one remote value again and again. Zero does, and means none.
        for end, rest in (0, distinct[1:]), (-1, distinct[:-1]):
            remote = np.abs(rest - distinct[end]).min() > _FAR * np.ptp(rest)
            if remote and counts[end] >= 3 and distinct[end]:
                codes.append(distinct[end])
    return tuple(sorted(map(float, codes)))


def _cap(ordered: NDArray[np.float64]) -> float:
    """The highest value that is not wild."""
    lower, middle, upper, top = ordered[
        (len(ordered) * np.array([0.25, 0.5, 0.75, 0.9])).astype(int)
    ]
    if top == lower:
        return float(ordered[-1])  # nearly all one value, which gives no scale
    tail = ordered[-max(1, int(_MOST_WILD * len(ordered))) - 1 :]
    scale = np.maximum(tail[:-1] - middle, upper - lower)
    jumps = np.flatnonzero((scale > 0) & (tail[1:] - middle > _FAR * scale))
    return float(tail[jumps[0] if len(jumps) else -1])


def tamed(cells: Floats, before: Format, name: str, remarks: Remarks) -> Format:
    """Find a column's codes and wild values, `tame` it, and say so, unless it was chosen."""
    if before.chosen or (format := find_wild(cells, before)) == before:
        return before
    typed = cells.copy()
    tame(cells, format)
    name_codes(format.codes, name, remarks)
    if len(wild := np.unique(typed[abs(typed - cells) > 0])):
        shown = ", ".join(f"{value:g}" for value in np.unique(wild[[0, -1]]))
        remarks.add(
            "Wild values were capped at the nearest other value; check them in", name, shown
        )
    return format


def name_codes(codes: tuple[float, ...], name: str, remarks: Remarks) -> None:
    if codes:
        remarks.add("Taken as a code for missing", name, ", ".join(f"{code:g}" for code in codes))


def tame(cells: Floats, format: Format) -> None:
    """Empty the codes and cap the wild values, in place."""
    cells[np.isin(cells, np.array(format.codes, cells.dtype))] = np.nan
    if (format.floor, format.ceiling) != (None, None):
        np.clip(cells, format.floor, format.ceiling, out=cells)
