"""The target as classes, and the group column as numbers."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .cells import is_number, read_column, read_labels
from .wording import listed

MAX_NUMBERED_CLASSES = 20


class Target(NamedTuple):
    """`labels` are indices into `classes`, or -1 where the target is missing."""

    name: str
    labels: NDArray[np.intp]
    classes: tuple[str, ...]
    notes: list[str]


def as_series(cells: Any, what: str, rows: int | None = None) -> pd.Series:
    """One value per row, from a Series, a list, an array or a table of one column."""
    if isinstance(cells, pd.DataFrame) and cells.shape[1] == 1:
        cells = cells.iloc[:, 0]
    if not isinstance(cells, pd.Series | pd.Categorical):
        cells = np.asarray(cells, dtype=object if isinstance(cells, list | tuple) else None)
        if cells.ndim != 1 and cells.shape[1:] != (1,):
            raise ValueError(f"The {what} has shape {cells.shape}; y should be a 1d array.")
        cells = cells.ravel()
    if rows is not None and len(cells) != rows:
        raise ValueError(
            f"The {what} has {len(cells):,} values for {rows:,} rows; give one value for each row."
        )
    return pd.Series(cells)


def as_indices(codes: NDArray[np.float64]) -> NDArray[np.intp]:
    return np.where(np.isnan(codes), -1, codes).astype(np.intp)


def read_target(y: Any, rows: int) -> Target:
    """Read the classes, and refuse a target that is a measurement or an identifier."""
    if y is None:
        raise ValueError(
            "A study requires y to be passed, but the target y is None; give each row's class."
        )
    series = as_series(y, "target", rows)
    name = "class" if series.name is None else str(series.name)
    numbers = read_column(series)
    column = read_labels(series)
    if numbers.categories is None:
        _refuse_measurement(name, numbers.values)
        if not all(map(is_number, column.categories or ())):
            column = read_labels(pd.Series(numbers.values))
    classes, labels = column.categories or (), as_indices(column.values)
    if len(classes) > max(MAX_NUMBERED_CLASSES, (labels >= 0).sum() / 2):
        raise ValueError(
            f"The target '{name}' has another value in almost every row; choose a column of "
            "classes, such as case and control."
        )
    notes = [f"{column.remark}: {listed([name])}."] if column.remark else []
    return Target(name, labels, classes, notes)


def _refuse_measurement(name: str, values: NDArray[np.float64]) -> None:
    present = values[~np.isnan(values)]
    distinct = np.unique(present)
    if np.isinf(distinct).any():
        raise ValueError(f"The target '{name}' has infinite values; correct or empty those cells.")
    most = 5 if (distinct % 1).any() else np.clip(len(present) / 2.5, 5, MAX_NUMBERED_CLASSES)
    if len(distinct) > most:
        raise ValueError(
            f"The target '{name}' is a continuous measurement ({len(distinct):,} different "
            "numbers); choose a column of classes, or cut this one into classes first."
        )


def read_groups(groups: Any, rows: int) -> NDArray[np.intp]:
    """One number for each group, and -1 for a row that has none."""
    if groups is None:
        return np.full(rows, -1, dtype=np.intp)
    return as_indices(read_labels(as_series(groups, "group column", rows)).values)
