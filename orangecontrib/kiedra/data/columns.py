"""Any table as blocks of numbers, a few columns at a time, so that it is never copied whole."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import count, groupby
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from .cells import read_column
from .limits import check_size
from .wording import Remarks, listed

BLOCK_CELLS = 1_000_000


class Block(NamedTuple):
    """Neighbouring columns: numbers, or one column of indices into `categories`.

    `values` may be a view of the caller's table, and must not be changed.
    """

    columns: slice
    values: NDArray[Any]
    categories: tuple[str, ...] | None = None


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
    columns = list(columns)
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


def blocks(frame: pd.DataFrame, names: tuple[str, ...], remarks: Remarks) -> Iterator[Block]:
    """Read all columns in order, and add to `remarks` what was changed in them."""
    start = 0
    for numeric, run in groupby(holds_numbers(frame)):
        stop = start + len(list(run))
        for piece in slices(len(frame), stop, start):
            part = frame.iloc[:, piece]
            if numeric:
                yield Block(piece, numbers_in(part))
                continue
            part.attrs = {}  # pandas would copy them for each column
            for at, (_, cells) in enumerate(part.items(), piece.start):
                column = read_column(cells)
                if column.remark:
                    remarks.add(column.remark, names[at])
                yield Block(slice(at, at + 1), column.values[:, None], column.categories)
        start = stop


def clean_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """The same table with unique names, and only numeric and categorical columns."""
    names, notes = unique_names(frame.columns)
    others = np.flatnonzero(~holds_numbers(frame))
    remarks = Remarks()
    read: dict[int, Any] = {}
    for block in blocks(frame.iloc[:, others], tuple(names[at] for at in others), remarks):
        cells = block.values[:, 0]
        read[block.columns.start] = (
            cells if block.categories is None else categorical(cells, block.categories)
        )
    cleaned = with_columns(frame, others, pd.DataFrame(read))
    cleaned.columns = pd.Index(names)
    return noted(cleaned, *notes, *remarks.notes())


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
