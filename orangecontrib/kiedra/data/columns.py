"""Any table as blocks of numbers, a few columns at a time, so that it is never copied whole."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import count, groupby
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from .formats import LABELS, PLAIN, READINGS, Format, formats_of, second_name, with_formats
from .inference import MOST_DIGITS, TICK_BLANKS, Column, read_chosen, read_column
from .limits import check_size
from .wording import Remarks, listed

BLOCK_CELLS = 1_000_000
_HEAD = 30  # rows


class Block(NamedTuple):
    """Neighbouring columns: numbers, or one column of indices into `categories`.

    `values` may be a view of the caller's table, and must not be changed.
    """

    columns: slice
    values: NDArray[Any]
    categories: tuple[str, ...] | None = None
    read: Column | None = None  # if the cells were not plain numbers


def slices(rows: int, stop: int, start: int = 0) -> Iterator[slice]:
    """Cut a range of columns into pieces of about `BLOCK_CELLS` cells."""
    width = max(1, BLOCK_CELLS // max(rows, 1))
    return (slice(at, min(at + width, stop)) for at in range(start, stop, width))


def as_frame(X: Any) -> pd.DataFrame:
    """View an array or a sparse matrix as a DataFrame, if it is not too large."""
    if not (isinstance(X, pd.DataFrame | np.ndarray) or sparse.issparse(X)):
        X = np.asarray(X, dtype=object if isinstance(X, list | tuple) else None)
    if X.ndim != 2:
        raise ValueError(
            f"The features have {X.ndim} dimension(s), not 2. Reshape your data to rows by columns."
        )
    check_size(*X.shape)
    kinds = {dtype.kind for dtype in set(X.dtypes)} if hasattr(X, "dtypes") else {X.dtype.kind}
    if "c" in kinds:
        raise ValueError("Complex data not supported; give real numbers or labels.")
    if isinstance(X, pd.DataFrame):
        return X
    return pd.DataFrame(X.astype(np.float32).toarray() if sparse.issparse(X) else X, copy=False)


def unique_names(columns: Iterable[object]) -> tuple[tuple[str, ...], list[str]]:
    """Name every column, and tell namesakes apart as Orange does; also returns the notes."""
    columns = columns.tolist() if isinstance(columns, pd.Index) else list(columns)
    if columns == list(range(len(columns))):
        columns = [""] * len(columns)
    names = [str(name) if str(name).strip() else f"x{at}" for at, name in enumerate(columns)]
    uses = Counter(names)
    numbers = {name: count(1) for name, times in uses.items() if times > 1}
    for at, name in enumerate(names):
        while name in numbers and names[at] in uses:
            names[at] = f"{name} ({next(numbers[name])})"
    notes = [f"Columns that share a name were numbered: {listed(numbers)}."] if numbers else []
    return tuple(names), notes


def holds_numbers(frame: pd.DataFrame) -> NDArray[np.bool_]:
    return np.array([dtype.kind in "iuf" for dtype in frame.dtypes], dtype=bool)


def numbers_in(frame: pd.DataFrame) -> NDArray[Any]:
    """The cells of numeric columns, in their own type unless that is a nullable one."""
    if all(isinstance(dtype, np.dtype) for dtype in set(frame.dtypes)):
        return frame.to_numpy()
    return frame.astype(np.float64).to_numpy()


def plain_numbers(frame: pd.DataFrame) -> NDArray[np.bool_]:
    """Mark the numeric columns, except tick boxes and identifiers too long for a float."""
    plain = holds_numbers(frame)
    numeric = np.flatnonzero(plain)
    if not len(frame):
        return plain
    head = numbers_in(frame.iloc[:_HEAD].iloc[:, numeric])
    for at in numeric[((head == 1) | np.isnan(head)).all(axis=0) & np.isnan(head).any(axis=0)]:
        cells = frame.iloc[:, at].dropna()
        plain[at] = not (0 < len(cells) <= (1 - TICK_BLANKS) * len(frame) and (cells == 1).all())
    for at in numeric[(head >= np.float64(10**MOST_DIGITS)).any(axis=0)]:
        plain[at] = frame.iloc[:, at].dtype.kind == "f"
    return plain


def blocks(frame: pd.DataFrame, names: tuple[str, ...], remarks: Remarks) -> Iterator[Block]:
    """Read all columns in order, and add to `remarks` what was changed in them."""
    start, known = 0, formats_of(frame)
    frame = frame.copy(deep=False)
    frame.attrs = {}  # pandas would copy them for each column
    chosen = np.array([known.get(name, PLAIN).chosen for name in names], dtype=bool)
    for numeric, run in groupby(plain_numbers(frame) | (chosen & holds_numbers(frame))):
        stop = start + len(list(run))
        for piece in slices(len(frame), stop, start):
            part = frame.iloc[:, piece]
            if numeric:
                yield Block(piece, numbers_in(part))
                continue
            for at, (_, cells) in enumerate(part.items(), piece.start):
                column = read_column(cells, known.get(names[at]))
                _tell(column, names[at], remarks)
                yield Block(slice(at, at + 1), column.values[:, None], column.categories, column)
        start = stop


def _tell(column: Column, name: str, remarks: Remarks) -> None:
    for remark, cells in column.remarks:
        remarks.add(remark, name, cells)


def clean_frame(frame: pd.DataFrame, readings: Mapping[str, str] | None = None) -> pd.DataFrame:
    """The same table with unique names, and only numeric and categorical columns.

    `readings` names one of `READINGS` for columns that are not to be judged by their cells.
    """
    names, notes = unique_names(frame.columns)
    readings, remarks = readings or {}, Remarks()
    asked = np.array([name in readings for name in names], dtype=bool)
    others = np.flatnonzero(~plain_numbers(frame) & ~asked)
    found = blocks(
        derived(frame.iloc[:, others], frame), tuple(names[at] for at in others), remarks
    )
    read = {int(others[block.columns.start]): block.read for block in found if block.read}
    for at in np.flatnonzero(asked).tolist():
        read[at] = read_chosen(frame.iloc[:, at], _reading(readings[names[at]]))
        remarks.add("Read as asked", names[at], readings[names[at]])
        _tell(read[at], names[at], remarks)
    read = dict(sorted(read.items()))

    cells = {
        at: each.values if each.categories is None else categorical(each.values, each.categories)
        for at, each in read.items()
    }
    cleaned = with_columns(frame, np.array(list(read), dtype=np.intp), pd.DataFrame(cells))
    cleaned.columns = pd.Index(names)
    formats = {names[at]: column.format for at, column in read.items()}
    for at, column in reversed(read.items()):
        if column.second is not None and (name := second_name(names[at])) not in names:
            cleaned.insert(at + 1, name, column.second)
            formats[name] = replace(column.format, source=names[at])
    return noted(with_formats(cleaned, formats), *notes, *remarks.notes())


def _reading(name: str) -> Format:
    if name not in READINGS:
        raise ValueError(f"There is no reading '{name}'; choose from {', '.join(READINGS)}.")
    return READINGS[name]


def declared_nominal(frame: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
    """Record that a file declares these categorical columns, so no number is sought in them."""
    return with_formats(frame, dict.fromkeys(names, Format(LABELS)))


def with_columns(frame: pd.DataFrame, at: NDArray[np.intp], new: pd.DataFrame) -> pd.DataFrame:
    """A frame with the columns at these ascending positions replaced, and its rows renumbered."""
    result = frame.copy(deep=False)
    result.index = pd.RangeIndex(len(frame))
    if len(at):
        rest = np.setdiff1d(np.arange(frame.shape[1]), at)
        joined = pd.concat([result.iloc[:, rest], new], axis=1, ignore_index=True)
        result = joined.take(np.argsort(np.r_[rest, at]), axis=1)
        result.columns = frame.columns
    return derived(result, frame)


def categorical(codes: NDArray[Any], categories: Iterable[str]) -> pd.Categorical:
    """A pandas column from indices into `categories`, with NaN for missing."""
    return pd.Categorical.from_codes(np.where(np.isnan(codes), -1, codes).astype(int), categories)


def without(frame: pd.DataFrame, names: Iterable[str | None]) -> pd.DataFrame:
    return derived(frame.take(np.flatnonzero(~frame.columns.isin(list(names))), axis=1), frame)


def derived(frame: pd.DataFrame, source: pd.DataFrame, *notes: str) -> pd.DataFrame:
    """Pass on the `attrs` of `source`, which pandas no longer does once Orange is imported."""
    frame.attrs = source.attrs
    return noted(frame, *notes)


def noted(frame: pd.DataFrame, *notes: str) -> pd.DataFrame:
    """Add to the notes that travel with a frame of our own making."""
    frame.attrs = {**frame.attrs, "notes": [*frame.attrs.get("notes", ()), *notes]}
    return frame
