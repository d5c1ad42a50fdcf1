"""What preparing a table did to its rows and its groups, in sentences."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .patients import TAKEN_AS_GROUP, Grouping
from .target import Target
from .wording import Remarks, counted


def on_rows(target: Target, rows: NDArray[np.intp], copies: NDArray[np.intp]) -> list[str]:
    notes = []
    if missing := int((target.labels < 0).sum()):
        notes.append(f"Left out for a missing target: {counted(missing, 'row')}.")
    if copied := int((copies >= 0).sum()):
        notes.append(f"Held together in every split, as copies or near copies: {copied:,} rows.")
    return notes + target.notes_on(rows)


def on_given_groups(numbers: NDArray[np.intp], merged: bool) -> list[str]:
    notes = ["No group repeats, so a blank group was read as the one above it."] if merged else []
    if alone := int((numbers < 0).sum()):
        notes.append(f"Taken as independent, for want of a group: {counted(alone, 'row')}.")
    return notes


def on_columns(
    names: Sequence[str],
    groupings: list[Grouping],
    gaps: dict[int, NDArray[np.float64]],
    classes: tuple[str, ...],
) -> list[str]:
    remarks = Remarks()
    for candidate, _ in groupings:
        detail = "a blank was read as the cell above it" if candidate.filled else ""
        remarks.add(TAKEN_AS_GROUP, names[candidate.column], detail)
    for column, shares in sorted(gaps.items(), key=lambda item: -np.ptp(item[1])):
        most, least = (f"{shares[at]:.0%} of '{classes[at]}'" for at in np.argsort(shares)[[-1, 0]])
        remark = (
            "Missing cells depend on the outcome, which could leak it, so only the values count in"
        )
        remarks.add(remark, names[column], f"missing in {most} and {least}")
    return remarks.notes()
