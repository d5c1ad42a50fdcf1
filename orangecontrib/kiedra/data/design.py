"""A researcher's choices about a table, applied to it: roles, filters, noise and a test set."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .columns import clean_frame, noted, without
from .description import Description
from .filters import failing_genotypes
from .formats import Format, formats_of, with_seconds
from .on_disk import ON_DISK, OnDisk, unpacked
from .preparation import prepare
from .roles import assign_roles
from .simulation import add_noise
from .splits import by_share
from .wording import Remarks, counted

ROLES = ("feature", "target", "time", "group", "kept", "ignored")
FEATURE, TARGET, TIME, GROUP, KEPT, IGNORED = ROLES


@dataclass(frozen=True)
class Design:
    """`roles` and `readings` hold what was chosen; the table and its cells decide the rest.

    `trusted` features are used even if they look like an identifier or a copy of the target.
    """

    roles: Mapping[str, str] = field(default_factory=dict)
    min_frequency: float = 0.0
    max_missing: float = 1.0
    noise: int = 0
    noise_kind: str = "genotype"
    test_share: float = 0.25
    seed: int = 0
    readings: Mapping[str, str] = field(default_factory=dict)
    trusted: tuple[str, ...] = ()
    outcome: str | None = None


@dataclass(frozen=True, eq=False)
class Designed:
    """A table under a Design. If it allows no study, `problem` says why, and it has no split.

    `roles` names the columns that are not plain features, and `left_out` gives reasons by name.
    `frame` carries the notes that `prepare` cannot repeat; `notes` has them all. `whole` is the
    table before any filter, and `formats` tells how its columns were read.
    """

    frame: pd.DataFrame
    whole: pd.DataFrame
    formats: Mapping[str, Format] = field(default_factory=dict)
    roles: Mapping[str, str] = field(default_factory=dict)
    left_out: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    description: Description | None = None
    outcome: str | None = None  # as it was asked for
    split: tuple[NDArray[np.intp], ...] = ()
    grouped_by: tuple[str, ...] = ()
    problem: str = ""
    features: int = 0

    def having(self, role: str) -> list[str]:
        return [name for name, its_role in self.roles.items() if its_role == role]

    def one(self, role: str) -> str | None:
        return next(iter(self.having(role)), None)

    def sentences(self) -> list[str]:
        """The size of the study and of its split, then the notes."""
        if self.description is None:
            return [self.problem, *self.frame.attrs.get("notes", ())]
        training, test = map(len, self.split)
        return [
            f"Data has {training + test:,} rows and {counted(self.features, 'feature')}. "
            f"Training Data and Test Data split them into {training:,} and {test:,}.",
            self.description.sentence(),
            *self.notes,
        ]


def apply_design(frame: pd.DataFrame, design: Design) -> Designed:
    """Go as far as the table allows, so that roles can be seen and mended after a failure."""
    frame = clean_frame(unpacked(frame, [*design.roles, *design.readings]), design.readings)
    result = Designed(frame, frame, formats_of(frame), _chosen_roles(frame, design.roles))
    try:
        result = _with_target(result, design)
        result = _with_features(result, design)
        return _with_split(result, design)
    except ValueError as error:
        return replace(result, problem=str(error))


def _chosen_roles(frame: pd.DataFrame, chosen: Mapping[str, str]) -> dict[str, str]:
    roles = dict.fromkeys(frame.attrs.get("ignore", ()), IGNORED)
    roles |= dict.fromkeys(frame.attrs.get("keep", ()), KEPT)
    chosen = {name: role for name, role in chosen.items() if name in frame.columns}
    if "group" in frame.attrs and GROUP not in chosen.values():
        roles[frame.attrs["group"]] = GROUP
    return roles | chosen


def _with_target(result: Designed, design: Design) -> Designed:
    frame, attrs = result.frame.copy(deep=False), result.frame.attrs
    metas = [name for name in attrs.get("metas", ()) if name not in design.roles]
    frame.attrs = {
        **attrs,
        **{"ignore": metas, "metas": metas},
        **{"keep": result.having(KEPT), "trusted": [*attrs.get("trusted", ()), *design.trusted]},
    }
    target, time, group = map(result.one, (TARGET, TIME, GROUP))
    outcome, spared = _asked(attrs, target, design), [*frame.attrs["keep"], *frame.attrs["trusted"]]
    taken = [*result.having(FEATURE), *result.having(KEPT)]
    ignored = [name for name in result.having(IGNORED) if name not in metas]
    found = assign_roles(frame, target, group, ignored, taken, time, outcome, spared)
    roles = dict.fromkeys(found.ignored, IGNORED) | dict(result.roles)
    for name, role in (found.target, TARGET), (found.time, TIME), (found.group, GROUP):
        roles |= {} if name is None else {name: role}
    for name in [name for name, role in roles.items() if role != FEATURE]:
        for second in with_seconds(frame, [name])[1:]:
            roles[second] = KEPT if roles[name] == KEPT else IGNORED
    return replace(result, frame=noted(frame, *found.notes), roles=roles, outcome=outcome)


def _asked(attrs: Mapping[Any, Any], target: str | None, design: Design) -> str | None:
    """The kind of outcome that was chosen here, or for the same target before."""
    return design.outcome or (
        attrs.get("outcome") if target in (None, attrs.get("target")) else None
    )


def _features(result: Designed) -> pd.DataFrame:
    others = [name for name, role in result.roles.items() if role not in (FEATURE, KEPT)]
    return without(result.frame, others)


def _with_features(result: Designed, design: Design) -> Designed:
    exempt = {name for name, role in result.roles.items() if role != FEATURE}
    failing = failing_genotypes(result.frame, design.min_frequency, design.max_missing, exempt)
    if failing:
        remarks = Remarks()
        for name, reason in failing.items():
            remarks.add(f"Left out as {reason}", name)
        frame = noted(without(result.frame, failing), *remarks.notes())
        result = replace(result, frame=frame, left_out=failing)
    if on_disk := OnDisk.of(result.frame):
        filtered = OnDisk(on_disk.bed, on_disk.rows, design.min_frequency, design.max_missing)
        result = replace(result, frame=filtered.put_in(result.frame))
    if design.noise:
        originals = without(_features(result), [ON_DISK])
        frame = add_noise(result.frame, design.noise, design.noise_kind, design.seed, originals)
        result = replace(result, frame=frame)
    return result


def _with_split(result: Designed, design: Design) -> Designed:
    frame = result.frame
    groups = next((frame[name] for name in result.having(GROUP)), None)
    y = frame[[*result.having(TIME), *result.having(TARGET)]]
    dataset = prepare(_features(result), y, groups, outcome=result.outcome)
    left_out = {dataset.names[at]: reason for at, reason in dataset.left_out.items()}
    for at, twin in dataset.twins.items():
        left_out[dataset.names[at]] = f"a duplicate of '{dataset.names[twin]}'"
    training, test = by_share(dataset, 1 - design.test_share, np.random.default_rng(design.seed))
    return replace(
        result,
        left_out={**result.left_out, **left_out},
        notes=dataset.notes,
        features=len(dataset.names),
        description=dataset.target.description,
        formats={
            **result.formats,
            **{dataset.names[at]: each for at, each in dataset.features.formats.items()},
        },
        grouped_by=tuple(dataset.names[at] for at in dataset.grouped_by),
        split=(dataset.rows[training], dataset.rows[test]),
    )
