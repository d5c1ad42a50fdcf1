"""A measurement as a `Target`."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from orangecontrib.kiedra.quantiles import rank_groups

from .description import MEASUREMENT, Description
from .formats import DATES, Format
from .inference import Column, read_column
from .leaks import Leaks, find_measured_leaks
from .numerals import parse_numeral
from .target import Indices, Marks, as_series, name_of
from .wild import tame, tamed
from .wording import Remarks, listed

STRATA = 5


@dataclass(frozen=True, eq=False)
class MeasuredTarget:
    """Numbers, with NaN for missing. Its two sides part at `middle`."""

    name: str
    truth: NDArray[np.float64]
    format: Format
    middle: float
    notes: tuple[str, ...] = ()
    label_names = ("low values", "high values")

    @cached_property
    def labels(self) -> Indices:
        return np.where(np.isnan(self.truth), -1, self.truth > self.middle)

    @cached_property
    def strata(self) -> Indices:
        return rank_groups(self.truth, STRATA)

    @property
    def description(self) -> Description:
        return Description(MEASUREMENT, (), {}, quartiles_of(self.truth))

    def take(self, rows: Indices) -> MeasuredTarget:
        return replace(self, truth=self.truth[rows])

    def testable(self, rows: Indices, units: Indices) -> Marks:
        labels = self.labels[rows]
        if len(rows) and min(len(np.unique(units[labels == side])) for side in (0, 1)) < 2:
            raise ValueError(
                f"The target '{self.name}' has one value in all or nearly all rows; choose a "
                "measurement that varies."
            )
        return np.ones(len(rows), bool)

    def notes_on(self, rows: Indices) -> list[str]:
        return []

    def leaks(self, values: NDArray[np.float32], columns: Indices) -> Leaks:
        return find_measured_leaks(values, self.truth, columns)

    def further(self, y: Any, X: Any) -> MeasuredTarget:
        read = read_column(as_series(y, "target"))
        values = numbers_of(read, f"test data's target '{self.name}'")
        if "" != self.format.unit != read.format.unit != "":
            raise ValueError(
                f"The test data's target is in {read.format.unit}, but the study's was in "
                f"{self.format.unit}; convert it."
            )
        tamed(values, read.format, self.name, Remarks())
        tame(values, Format(codes=self.format.codes))
        return replace(self, truth=values)

    def as_columns(self) -> pd.DataFrame:
        return pd.DataFrame({self.name: self.truth})


def quartiles_of(values: NDArray[np.float64]) -> tuple[float, ...]:
    return tuple(np.nanquantile(values, [0.25, 0.5, 0.75]).tolist())


def numbers_of(read: Column, what: str, known: Format | None = None) -> NDArray[np.float64]:
    """A copy of the numbers in a column that must hold nothing else.

    `known` is the format that has been applied to its cells already.
    """
    if read.categories is not None:
        words = [label for label in read.categories if parse_numeral(label) is None]
        cause = read.format.problem or f"has cells that are no numbers, such as {listed(words, 3)}"
        if read.format.problem or words:
            raise ValueError(f"The {what} {cause}; correct or empty those cells.")
        raise ValueError(f"The {what} holds labels; give it plain numbers.")
    if DATES in (read.format.kind, known and known.kind):
        raise ValueError(f"The {what} holds dates; give the time from a start to each date.")
    if np.isinf(read.values).any():
        raise ValueError(f"The {what} has infinite values; correct or empty those cells.")
    if np.isnan(read.values).all():
        raise ValueError(f"The {what} is empty; choose another column.")
    return read.values.astype(np.float64)


def read_measurement(series: pd.Series, read: Column, known: Format | None) -> MeasuredTarget:
    """Codes are missing and wild values are capped, as in a feature, unless `known` was chosen."""
    name, remarks = name_of(series, "target"), Remarks()
    values = numbers_of(read, f"target '{name}'", known)
    for remark, cells in read.remarks:
        remarks.add(remark, name, cells)
    format = tamed(values, known or read.format, name, remarks)
    distinct, sizes = np.unique(values[~np.isnan(values)], return_counts=True)
    middle = distinct[abs(sizes.cumsum() - sizes.sum() / 2).argmin()]
    return MeasuredTarget(name, values, format, float(middle), tuple(remarks.notes()))
