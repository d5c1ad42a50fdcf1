"""A researcher's choices about a table, applied to it: roles, filters, noise and a test set."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .columns import noted, without
from .filters import failing_genotypes
from .preparation import prepare
from .roles import assign_roles
from .simulation import add_noise
from .splits import by_share
from .wording import Remarks, counted

FEATURE, TARGET, GROUP, KEPT, IGNORED = ROLES = ("feature", "target", "group", "kept", "ignored")


@dataclass(frozen=True)
class Design:
    """`roles` holds the columns whose role was chosen; the table's own roles fill in the rest."""

    roles: Mapping[str, str] = field(default_factory=dict)
    min_frequency: float = 0.0
    max_missing: float = 1.0
    noise: int = 0
    noise_kind: str = "genotype"
    test_share: float = 0.25
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Designed:
    """A table under a Design. If it allows no study, `problem` says why, and it has no split.

    `roles` names the columns that are not plain features, and `left_out` gives reasons by name.
    `frame` carries the notes that `prepare` cannot repeat; `notes` has them all.
    """

    frame: pd.DataFrame
    roles: Mapping[str, str] = field(default_factory=dict)
    left_out: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    classes: Mapping[str, int] = field(default_factory=dict)
    split: tuple[NDArray[np.intp], ...] = ()
    problem: str = ""

    def having(self, role: str) -> list[str]:
        return [name for name, its_role in self.roles.items() if its_role == role]

    def sentences(self) -> list[str]:
        """The size of the study and of its split, then the notes."""
        if self.problem:
            return [self.problem, *self.frame.attrs.get("notes", ())]
        features = self.frame.shape[1] - sum(r not in (FEATURE, KEPT) for r in self.roles.values())
        classes = "; ".join(f"{name}: {size:,}" for name, size in self.classes.items())
        training, test = map(len, self.split)
        return [
            f"Data has {training + test:,} rows and {counted(features, 'feature')}. "
            f"Training Data and Test Data split them into {training:,} and {test:,}.",
            f"Rows by '{self.having(TARGET)[0]}' are {classes}.",
            *self.notes,
        ]


def apply_design(frame: pd.DataFrame, design: Design) -> Designed:
    """Go as far as the table allows, so that roles can be seen and mended after a failure."""
    result = Designed(frame, _chosen_roles(frame, design.roles))
    try:
        result = _with_target(result)
        result = _with_features(result, design)
        return _with_split(result, design)
    except ValueError as error:
        return replace(result, problem=str(error))


def _chosen_roles(frame: pd.DataFrame, chosen: Mapping[str, str]) -> dict[str, str]:
    chosen = {name: role for name, role in chosen.items() if name in frame.columns}
    roles = dict.fromkeys(frame.attrs.get("ignore", ()), IGNORED)
    roles |= dict.fromkeys(frame.attrs.get("keep", ()), KEPT)
    if "group" in frame.attrs and GROUP not in chosen.values():
        roles[frame.attrs["group"]] = GROUP
    return roles | chosen


def _with_target(result: Designed) -> Designed:
    frame = result.frame.copy(deep=False)
    frame.attrs = {**result.frame.attrs, "ignore": ()}
    target, group = (next(iter(result.having(role)), None) for role in (TARGET, GROUP))
    taken = [*result.having(FEATURE), *result.having(KEPT)]
    roles = assign_roles(frame, target, group, result.having(IGNORED), features=taken)
    return Designed(noted(frame, *roles.notes), {**result.roles, roles.target: TARGET})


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
    if design.noise:
        frame = add_noise(
            result.frame, design.noise, design.noise_kind, design.seed, _features(result)
        )
        result = replace(result, frame=frame)
    return result


def _with_split(result: Designed, design: Design) -> Designed:
    frame = result.frame
    groups = next((frame[name] for name in result.having(GROUP)), None)
    target = frame[result.having(TARGET)[0]]
    dataset = prepare(_features(result), target, groups, result.having(KEPT))
    left_out = {dataset.names[at]: reason for at, reason in dataset.left_out.items()}
    for at, twin in dataset.twins.items():
        left_out[dataset.names[at]] = f"a duplicate of '{dataset.names[twin]}'"
    training, test = by_share(dataset, 1 - design.test_share, np.random.default_rng(design.seed))
    return replace(
        result,
        left_out={**result.left_out, **left_out},
        notes=dataset.notes,
        classes=dict(zip(dataset.classes, np.bincount(dataset.labels).tolist(), strict=True)),
        split=(dataset.rows[training], dataset.rows[test]),
    )
