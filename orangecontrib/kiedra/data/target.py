"""What a table's preparation needs to know of its target, whatever the kind; and the groups."""

from typing import Any, Protocol, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .cells import Cells, read_labels
from .description import Description
from .identifiers import is_merged_down
from .leaks import Leaks

Indices = NDArray[np.intp]
Marks = NDArray[np.bool_]


class Target(Protocol):
    """The outcome of some rows.

    The guards compare rows by their `labels`: the classes, or the two sides of any other outcome.
    """

    @property
    def name(self) -> str: ...

    @property
    def truth(self) -> NDArray[Any]:
        """Indices into the classes, numbers, or survival records."""

    @property
    def labels(self) -> Indices:
        """Indices into `label_names`, or -1 where the outcome is missing."""

    @property
    def label_names(self) -> tuple[str, ...]: ...

    @property
    def strata(self) -> Indices:
        """Numbers the rows that a split should spread evenly."""

    @property
    def description(self) -> Description: ...

    @property
    def notes(self) -> tuple[str, ...]:
        """How the cells were read."""

    def take(self, rows: Indices) -> Self:
        """The same for some of the rows that have an outcome."""

    def testable(self, rows: Indices, units: Indices) -> Marks:
        """Which of `rows` can be learnt from and scored; raises if the target allows no study."""

    def notes_on(self, rows: Indices) -> list[str]:
        """What it means for the outcome that only `rows` are used."""

    def leaks(self, values: NDArray[np.float32], columns: Indices) -> Leaks:
        """Those of `columns` that restate the outcome."""

    def further(self, y: Any, X: Any) -> Target:
        """The outcome of other rows, coded as these are."""

    def as_columns(self) -> pd.DataFrame:
        """Clean numbers and categories, which read as this target again."""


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


def name_of(cells: pd.Series, default: str) -> str:
    return default if cells.name is None else str(cells.name)


def read_groups(groups: Any, rows: int) -> tuple[NDArray[np.intp], bool]:
    """One number for each group, and -1 for a row that has none; and whether blanks were filled."""
    if groups is None:
        return np.full(rows, -1, dtype=np.intp), False
    numbers = read_labels(Cells.of(as_series(groups, "group column", rows))).values
    if merged := is_merged_down(numbers):
        numbers = pd.Series(numbers).ffill().to_numpy()
    return as_indices(numbers), merged
