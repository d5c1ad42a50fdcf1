"""The target as classes, and the group column as numbers."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .cells import UNKNOWN, Cells, Labels, is_number, read_labels
from .formats import TICKS
from .identifiers import is_merged_down
from .inference import read_column
from .wild import is_code, looks_like_code
from .wording import Remarks, listed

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
    read = read_column(series)
    known = read_labels(Cells.of(series))
    remarks = Remarks()
    if read.categories is None:
        _refuse_measurement(name, read.values)
        # Such as 1,5 or a word for missing; classes with units keep their names.
        if not all(map(is_number, known.categories)) and read.format.is_plain:
            known = read_labels(Cells.of(pd.Series(read.values)))
    elif read.format.kind == TICKS:
        known = Labels(read.values, read.categories)
    for remark, cells in read.remarks if read.format.is_plain or read.format.kind == TICKS else ():
        remarks.add(remark, name, cells)
    if known.remark:
        remarks.add(known.remark, name)
    classes, labels = known.categories, as_indices(known.values)
    if unknown := _unknown(classes):
        remarks.add("Taken as a missing outcome in", name, listed(unknown))
        classes = tuple(label for label in classes if label not in unknown)
        labels = np.append(pd.Index(classes).get_indexer(known.categories), -1)[labels]
    if len(classes) > max(MAX_NUMBERED_CLASSES, (labels >= 0).sum() / 2):
        raise ValueError(
            f"The target '{name}' has another value in almost every row; choose a column of "
            "classes, such as case and control."
        )
    return Target(name, labels, classes, remarks.notes())


def _unknown(classes: tuple[str, ...]) -> list[str]:
    """The labels that only say that the outcome is not known, if two classes remain."""
    numbers = [float(label) for label in classes if is_number(label)]
    usual = [number for number in numbers if not looks_like_code(number)] or [0]
    unknown = [
        label
        for label in classes
        if (label.casefold() in UNKNOWN and not (label == "-" and "+" in classes))
        or (is_number(label) and is_code(float(label), min(usual), max(usual)))
    ]
    return unknown if len(classes) - len(unknown) >= 2 else []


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


def read_groups(groups: Any, rows: int) -> tuple[NDArray[np.intp], bool]:
    """One number for each group, and -1 for a row that has none; and whether blanks were filled."""
    if groups is None:
        return np.full(rows, -1, dtype=np.intp), False
    numbers = read_labels(Cells.of(as_series(groups, "group column", rows))).values
    if merged := is_merged_down(numbers):
        numbers = pd.Series(numbers).ffill().to_numpy()
    return as_indices(numbers), merged
