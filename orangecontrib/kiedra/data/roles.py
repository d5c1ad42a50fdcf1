"""Which column is the target, which the group, and which are no features."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from .columns import noted, without
from .wording import listed

TARGET_NAMES = ("class", "target", "status", "outcome", "label", "phenotype")


class Roles(NamedTuple):
    target: str
    group: str | None
    ignored: tuple[str, ...]
    notes: tuple[str, ...]

    def features(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The other columns, with the notes so far."""
        features = without(frame, [self.target, self.group, *self.ignored])
        features.attrs = {"notes": frame.attrs.get("notes", ())}
        return noted(features, *self.notes)


def assign_roles(
    frame: pd.DataFrame,
    target: str | None = None,
    group: str | None = None,
    ignore: Iterable[str] = (),
    features: Iterable[str] = (),
) -> Roles:
    """Check the names that were given, and choose a target if none was, sparing `features`.

    Columns in ``frame.attrs["ignore"]``, which the file says are no features, are ignored too,
    and ``frame.attrs["group"]`` is the group unless it was given another role.
    """
    group = None if group is None else _column(frame, group, "group")
    ignore, features = [_column(frame, name, "ignore") for name in ignore], list(features)
    ignored, notes = [*frame.attrs.get("ignore", ()), *ignore], []
    if group is None and frame.attrs.get("group") not in (None, target, *ignore, *features):
        group = frame.attrs["group"]
    if target is None:
        target, why = _choose_target(frame, {group, *ignored, *features})
        notes.append(f"The target is '{target}', {why}.")
    else:
        target = _column(frame, target, "target")
    if target == group:
        raise ValueError(f"'{target}' cannot be both target and group; choose another column.")
    ignored = [name for name in dict.fromkeys(ignored) if name not in (target, group)]
    if ignored:
        notes.append(f"Not used as features: {listed(ignored)}.")
    return Roles(target, group, tuple(ignored), tuple(notes))


def split_roles(
    frame: pd.DataFrame,
    target: str | None = None,
    group: str | None = None,
    ignore: Iterable[str] = (),
) -> tuple[pd.DataFrame, pd.Series, pd.Series | None]:
    """The features, the target and the groups of a table; the features carry the notes."""
    roles = assign_roles(frame, target, group, ignore)
    groups = None if roles.group is None else frame[roles.group]
    return roles.features(frame), frame[roles.target], groups


def _column(frame: pd.DataFrame, name: str, role: str) -> str:
    if name in frame.columns:
        return name
    alike = [each for each in frame.columns if str(each).casefold() == name.strip().casefold()]
    if len(alike) != 1:
        raise ValueError(
            f"There is no column '{name}' to {'ignore' if role == 'ignore' else f'be the {role}'}; "
            f"choose from {listed(frame.columns)}."
        )
    return alike[0]


def _choose_target(frame: pd.DataFrame, taken: set[str | None]) -> tuple[str, str]:
    free = [name for name in frame.columns if name not in taken]
    if not free:
        raise ValueError("No column is left to be the target; ignore fewer columns.")
    if frame.attrs.get("target") in free:
        return frame.attrs["target"], "as the data declares"
    by_name = {str(name).strip().casefold(): name for name in free}
    for wanted in TARGET_NAMES:
        if wanted in by_name:
            return by_name[wanted], "chosen by its name"
    return free[-1], "the last column"
