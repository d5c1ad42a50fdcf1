"""A follow-up time and an event as a `Target`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from orangecontrib.kiedra.hazards import RiskSets, as_survival
from orangecontrib.kiedra.quantiles import rank_groups

from .class_target import align_labels, read_classes
from .dates import SECONDS_PER_DAY
from .description import SURVIVAL, Description
from .follow_up import event_label, names_a_time, names_an_event
from .formats import Format
from .inference import read_column
from .leaks import Leaks, find_leaks, find_measured_leaks
from .limits import FOLDS
from .measured_target import STRATA, numbers_of, quartiles_of
from .target import Indices, Marks, as_series, name_of
from .wild import find_wild, looks_like_code, name_codes, tame
from .wording import Remarks, counted, listed


@dataclass(frozen=True, eq=False)
class SurvivalTarget:
    """`name` is the event's column, and `marks` are its labels for a censored row and an event.

    A row that lacks either value has a time of NaN.
    """

    name: str
    time: str
    truth: NDArray[np.void]
    marks: tuple[str, str]
    notes: tuple[str, ...] = ()
    label_names = ("no early event", "an early event")

    @cached_property
    def labels(self) -> Indices:
        known, labels = ~np.isnan(self.truth["time"]), np.full(len(self.truth), -1)
        if known.any():
            labels[known] = RiskSets.of(self.truth[known]).residuals() > 0
        return labels

    @cached_property
    def strata(self) -> Indices:
        cells = rank_groups(self.truth["time"], STRATA) * 2 + self.truth["event"]
        return np.unique(cells, return_inverse=True)[1]

    @property
    def description(self) -> Description:
        time = self.truth["time"]
        censored, events = np.bincount(self.truth["event"][~np.isnan(time)], minlength=2).tolist()
        counts = {"events": events, "censored": censored}
        return Description(SURVIVAL, (), counts, quartiles_of(time), self.time)

    def take(self, rows: Indices) -> SurvivalTarget:
        return replace(self, truth=self.truth[rows])

    def testable(self, rows: Indices, units: Indices) -> Marks:
        if (events := len(np.unique(units[self.truth["event"][rows]]))) < FOLDS:
            raise ValueError(
                f"The event column '{self.name}' marks {counted(events, 'independent event')}; "
                f"survival needs at least {FOLDS}."
            )
        if len(np.unique(self.labels[rows])) < 2:
            raise ValueError(f"The time '{self.time}' is the same in all rows; check that column.")
        return np.ones(len(rows), bool)

    def notes_on(self, rows: Indices) -> list[str]:
        return []

    def leaks(self, values: NDArray[np.float32], columns: Indices) -> Leaks:
        event, found = self.truth["event"], find_measured_leaks(values, self.truth["time"], columns)
        if event.all():
            return found
        of_event = find_leaks(values, event.astype(np.intp), columns)
        return Leaks(*(one + other for one, other in zip(found, of_event, strict=True)))

    def further(self, y: Any, X: Any) -> SurvivalTarget:
        if (pair := time_and_event(y)) is None:
            if not isinstance(X, pd.DataFrame) or {self.time, self.name}.isdisjoint(X.columns):
                raise ValueError(f"The test data lack '{self.time}'; give their time and event.")
            pair = (
                X.get(self.time, as_series(y, "target")),
                X.get(self.name, as_series(y, "target")),
            )
        events = align_labels(pair[1], self.marks)
        if not (events == 1).any() or pair[1][events < 0].notna().any():
            return read_survival(*pair, {})  # they may code their events otherwise
        return replace(self, truth=_records(events, _read_times(pair[0], Remarks())))

    def as_columns(self) -> pd.DataFrame:
        time = self.truth["time"]
        codes = np.where(np.isnan(time), -1, self.truth["event"])
        return pd.DataFrame(
            {self.time: time, self.name: pd.Categorical.from_codes(codes, self.marks)}
        )


def time_and_event(y: Any) -> tuple[pd.Series, pd.Series] | None:
    """The two columns of a structured array or a DataFrame, told apart by their values first."""
    if isinstance(y, np.ndarray) and y.dtype.names:
        y = pd.DataFrame(y)
    if not isinstance(y, pd.DataFrame) or y.shape[1] != 2:
        return None

    def like_a_time(cells: pd.Series) -> tuple[int, int]:
        named = names_a_time(cells.name) - names_an_event(cells.name)
        return min(cells.nunique(), 3), named

    first, second = y.iloc[:, 0], y.iloc[:, 1]
    return (first, second) if like_a_time(first) >= like_a_time(second) else (second, first)


def read_survival(
    time: pd.Series, event: pd.Series, formats: Mapping[str, Format]
) -> SurvivalTarget:
    """Refuses negative times, and an event column that does not say which rows had the event."""
    name, remarks, read = name_of(event, "event"), Remarks(), read_column(event)
    if (count := event.nunique()) > 2 * FOLDS:
        raise ValueError(
            f"The event column '{name}' has {count:,} different values, and must have two: one "
            "for the event and one for a censored row."
        )
    classes, times = (
        read_classes(event, read),
        _read_times(time, remarks, formats.get(str(time.name))),
    )
    labels = classes.label_names
    if len(labels) > 2:
        raise ValueError(
            f"The event column '{name}' has {len(labels)} different values ({listed(labels)}), and "
            "must have two; recode it as 1 for the event and 0 for all else."
        )
    if (mark := event_label(name, labels)) not in labels:
        raise ValueError(f"The event column '{name}' marks no events; survival needs some.")
    marks = next((label for label in labels if label != mark), "censored"), str(mark)
    truth = _records(np.where(classes.labels < 0, -1, classes.labels == labels.index(mark)), times)
    if np.isnan(truth["time"]).all():
        raise ValueError(f"No row has both a time and a value for '{name}'; check those columns.")
    reading = f"Read as survival: '{name_of(time, 'time')}' is the time, and '{mark}' in '{name}'"
    notes = f"{reading} marks the event.", *classes.notes, *remarks.notes()
    return SurvivalTarget(name, name_of(time, "time"), truth, marks, notes)


def _records(events: Indices, times: NDArray[np.float64]) -> NDArray[np.void]:
    return as_survival(events == 1, np.where(events < 0, np.nan, times))


def _read_times(
    cells: pd.Series, remarks: Remarks, known: Format | None = None
) -> NDArray[np.float64]:
    if cells.dtype.kind == "m":
        cells = cells.dt.total_seconds() / SECONDS_PER_DAY
    name, read = name_of(cells, "time"), read_column(cells)
    times = numbers_of(read, f"time '{name}'", known)
    if len(negative := np.flatnonzero(times < 0)):
        raise ValueError(
            f"The time '{name}' is negative in {counted(len(negative), 'row')}, such as "
            f"{times[negative[0]]:g} in row {negative[0] + 1}; correct or empty those cells."
        )
    for remark, shown in read.remarks:
        remarks.add(remark, name, shown)
    # Only the order of the times counts, so a wild one does no harm.
    codes = tuple(filter(looks_like_code, find_wild(times, read.format).codes))
    tame(times, Format(codes=codes))
    name_codes(codes, name, remarks)
    return times
