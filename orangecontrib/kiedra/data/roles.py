"""Which column is the target, which the group, and which are no features."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from .columns import noted, without
from .description import SURVIVAL
from .features import read_features
from .follow_up import first_event, pair_with
from .formats import with_seconds
from .names import names_an_id
from .on_disk import ON_DISK, unpacked
from .outcomes import read_target
from .patients import COMPARED, TAKEN_AS_GROUP, find_groups
from .wording import listed

TARGET_NAMES = ("class", "target", "status", "outcome", "label", "phenotype")
_FOR_FEATURES = ("notes", "formats", "variants", "keep", "trusted")


class Roles(NamedTuple):
    target: str
    group: str | None
    ignored: tuple[str, ...]
    notes: tuple[str, ...]
    time: str | None = None  # with it, the target is the event

    def outcome(self, frame: pd.DataFrame) -> pd.Series | pd.DataFrame:
        """The target, or the time and the event."""
        return frame[self.target if self.time is None else [self.time, self.target]]

    def features(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The other columns, with the notes so far."""
        taken = self.target, self.time, self.group, *self.ignored
        others = [name for name in taken if name is not None]
        features = without(frame, with_seconds(frame, others))
        features.attrs = {key: frame.attrs[key] for key in _FOR_FEATURES if key in frame.attrs}
        return noted(features, *self.notes)


def assign_roles(
    frame: pd.DataFrame,
    target: str | None = None,
    group: str | None = None,
    ignore: Iterable[str] = (),
    features: Iterable[str] = (),
    time: str | None = None,
    outcome: str | None = None,
    spared: Collection[str] = (),
) -> Roles:
    """Check the names that were given, and choose a target if none was, sparing `features`.

    A follow-up time beside an event is recognised, unless it is `spared` or the `outcome` is of
    another kind.

    Columns in ``frame.attrs["ignore"]``, which the file says are no features, are ignored too,
    and ``frame.attrs["group"]`` is the group unless it was given another role. Failing that, the
    group is one of ``frame.attrs["metas"]`` that names the patient. The other ``"outcomes"`` of a
    sheet of samples are ignored unless they are given a role.
    """
    group = None if group is None else column_named(frame, group, "be the group")
    ignore, features = [column_named(frame, name, "ignore") for name in ignore], list(features)
    ignored, notes = [*frame.attrs.get("ignore", ()), *ignore], []
    if group is None and frame.attrs.get("group") not in (None, target, *ignore, *features):
        group = frame.attrs["group"]
    time = None if time is None else column_named(frame, time, "be the time")
    if target is None:
        target, why = _choose_target(frame, {group, time, *ignored, *features})
        notes.append(f"The target is '{target}', {why}.")
    else:
        target = column_named(frame, target, "be the target")
    if ON_DISK in (target, group, time):
        raise ValueError(f"'{ON_DISK}' can only be features; choose another column.")
    if target == group:
        raise ValueError(f"'{target}' cannot be both target and group; choose another column.")
    if time is None and outcome in (None, SURVIVAL):
        target, time = _with_time(frame, target, {group, *ignore, *spared}, outcome)
    if time is not None and time in (target, group):
        raise ValueError(
            f"'{time}' cannot be the time and have another role; choose another column."
        )
    taken = target, time, *ignore, *features
    metas = [name for name in frame.attrs.get("metas", ()) if name not in taken]
    y = Roles(target, group, (), (), time).outcome(frame)
    if group is None and (group := patient_among(frame, metas, y, outcome)) is not None:
        notes.append(f"{TAKEN_AS_GROUP}: {listed([group])}.")
    ignored += [
        name for name in frame.attrs.get("outcomes", ()) if name not in (*features, *spared)
    ]
    ignored = [name for name in dict.fromkeys(ignored) if name not in (target, time, group)]
    if ignored:
        notes.append(f"Not used as features: {listed(ignored)}.")
    return Roles(target, group, tuple(ignored), tuple(notes), time)


def _with_time(
    frame: pd.DataFrame, target: str, taken: set[str | None], outcome: str | None
) -> tuple[str, str | None]:
    """The event and the time, of which the target is one; or the target and None."""
    declared = frame.attrs.get("target"), frame.attrs.get("time")
    if None not in declared and target in declared and taken.isdisjoint(declared):
        return declared
    return pair_with(frame[target], frame, taken, outcome == SURVIVAL) or (target, None)


def split_roles(
    frame: pd.DataFrame,
    target: str | None = None,
    group: str | None = None,
    ignore: Iterable[str] = (),
    *,
    time: str | None = None,
    outcome: str | None = None,
    keep: Collection[str] = (),
) -> tuple[pd.DataFrame, pd.Series | pd.DataFrame, pd.Series | None]:
    """The features, the target and the groups of a table; the features carry the notes.

    For survival, the target is a table of the time and the event.
    """
    spared, ignore = [*keep, *frame.attrs.get("keep", ())], list(ignore)
    frame = unpacked(frame, [target, group, *ignore])
    roles = assign_roles(frame, target, group, ignore, (), time, outcome, spared)
    groups = None if roles.group is None else frame[roles.group]
    return roles.features(frame), roles.outcome(frame), groups


def patient_among(
    frame: pd.DataFrame, metas: list[str], y: pd.Series | pd.DataFrame, outcome: str | None
) -> str | None:
    """The one of `metas` that names the patient, as an identifier among the features would."""
    if not metas or len(frame) < 2:
        return None
    features = frame.columns[~frame.columns.isin([*metas, *pd.DataFrame(y).columns])][:COMPARED]
    part = frame[[*metas, *features]]
    part.attrs = {}
    try:
        labels = read_target(y, part[[]], outcome).labels
        trusted = range(len(metas), part.shape[1])
        rows = np.flatnonzero(labels >= 0)
        read = read_features(part, part.columns, rows, labels, trusted)
    except ValueError:  # the study will name the cause, if it matters there
        return None
    candidates = [
        each._replace(named=each.named and names_an_id(metas[each.column]))
        for each in read.candidates
    ]
    others = read.sample(np.array(trusted, dtype=np.intp))
    found = find_groups(candidates, labels[rows], others, None, np.full(len(rows), -1))
    return metas[found[0].candidate.column] if found else None


def column_named(frame: pd.DataFrame, name: str, purpose: str) -> str:
    """The column that a user means by `name`, in any case."""
    if name in frame.columns:
        return name
    alike = [each for each in frame.columns if str(each).casefold() == name.strip().casefold()]
    if len(alike) != 1:
        raise ValueError(
            f"There is no column '{name}' to {purpose}; choose from {listed(frame.columns)}."
        )
    return alike[0]


def target_by_name(names: Iterable[str], wanted: Iterable[str] = TARGET_NAMES) -> str | None:
    """The one of `names` that is the first of the `wanted`, in any case."""
    by_name = {str(name).strip().casefold(): name for name in names}
    return next(filter(None, (by_name.get(name.strip().casefold()) for name in wanted)), None)


def _choose_target(frame: pd.DataFrame, taken: set[str | None]) -> tuple[str, str]:
    free = [name for name in frame.columns if name not in taken and name != ON_DISK]
    if not free:
        raise ValueError("No column is left to be the target; ignore fewer columns.")
    if frame.attrs.get("target") in free:
        return frame.attrs["target"], "as the data declares"
    if named := target_by_name(free):
        return named, "chosen by its name"
    if event := first_event(frame.columns, free):
        return event, "the event beside a follow-up time"
    return free[-1], "the last column"
