"""Which kind of outcome a target is."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .class_target import MAX_NUMBERED_CLASSES, ClassTarget, read_classes
from .description import CLASSES, MEASUREMENT, SURVIVAL, check_kind
from .follow_up import pair_with
from .formats import Format, formats_of
from .inference import Column, read_column
from .measured_target import MeasuredTarget, read_measurement
from .names import names_an_id
from .survival_target import read_survival, time_and_event
from .target import Target, as_series

_FEWEST_CLASSES_ALLOWED, _ROWS_PER_CLASS = 5, 2.5


def read_target(
    y: Any, frame: pd.DataFrame, outcome: str | None = None, spared: Collection[str] = ()
) -> Target:
    """Read `y`, for the rows of `frame`, as the `outcome` that is asked for or that it shows.

    Survival is a structured array or a DataFrame of a time and an event; or one of the two, with
    the other among the columns of `frame` that are not `spared`.
    """
    if y is None:
        raise ValueError(
            "A study requires y to be passed, but the target y is None; give each row's outcome."
        )
    check_kind(outcome or CLASSES)
    formats = formats_of(frame)
    if pair := time_and_event(y):
        if outcome not in (None, SURVIVAL):
            raise ValueError(f"A time and an event are survival; for {outcome}, give no time.")
        time, event = (as_series(cells, "target", len(frame)) for cells in pair)
        return read_survival(time, event, formats)
    series = as_series(y, "target", len(frame))
    if outcome in (None, SURVIVAL) and (names := pair_with(series, frame, spared, bool(outcome))):
        event, time = (series if name == str(series.name) else frame[name] for name in names)
        return read_survival(time, event, formats)
    if outcome == SURVIVAL:
        raise ValueError("Survival needs a follow-up time and an event; name both columns.")
    read, known = read_column(series), formats.get(str(series.name))
    if outcome == MEASUREMENT:
        return read_measurement(series, read, known)
    if outcome or read.categories is not None or isinstance(series.dtype, pd.CategoricalDtype):
        return read_classes(series, read)
    return _read_numbers(series, read, known)


def _read_numbers(
    series: pd.Series, read: Column, known: Format | None
) -> ClassTarget | MeasuredTarget:
    """Few different numbers are classes. Where both readings are plausible, a note says so."""
    present = read.values[~np.isnan(read.values)]
    distinct = np.unique(present)
    whole = bool(np.isfinite(distinct).all() and not (distinct % 1).any())
    allowed = min(int(len(present) / _ROWS_PER_CLASS), MAX_NUMBERED_CLASSES) if whole else 0
    most = max(allowed, _FEWEST_CLASSES_ALLOWED)
    target: ClassTarget | MeasuredTarget
    if len(distinct) <= most and np.isfinite(distinct).all():
        target, other = read_classes(series, read), MEASUREMENT
        doubtful = len(target.label_names) > 2
    elif whole and names_an_id(series.name):
        raise ValueError(f"The target '{series.name}' seems to be an identifier; choose another.")
    else:
        target, other, doubtful = read_measurement(series, read, known), CLASSES, whole
    rule = (
        f"The target has {len(distinct):,} different numbers, and up to {most} are read as "
        f"classes; set the outcome to '{other}' to overrule that."
    )
    return replace(target, notes=(rule, *target.notes)) if doubtful else target
