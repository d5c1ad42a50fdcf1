"""Which columns a study may not select, and why."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .repeats import find_twins
from .target import Target
from .wording import Remarks

EMPTY = "empty"
CONSTANT = "constant"
DUPLICATE = "a duplicate of another column"
LEAK = "a copy of the target, and so a likely leak"
CUT = "it or the target seems to be cut from the other, which makes it a likely leak"


class Exclusions(NamedTuple):
    left_out: dict[int, str]
    twins: dict[int, int]
    suspects: dict[int, str]

    def usable(self, features: int) -> NDArray[np.intp]:
        return np.setdiff1d(np.arange(features), list(self.left_out))

    def notes(self, names: Sequence[str]) -> list[str]:
        remarks = Remarks()
        for column, reason in sorted(self.left_out.items()):
            remarks.add(f"Left out as {reason}", names[column])
        for column, suspicion in self.suspects.items():
            remarks.add(f"Used, but check for a leak, since {suspicion}", names[column])
        return remarks.notes()


def exclude_flat(values: NDArray[np.float32]) -> Exclusions:
    """Leave out the columns that cannot tell any two rows apart."""
    low, high = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
    flat = np.flatnonzero(~(low < high)).tolist()
    return Exclusions({at: EMPTY if np.isnan(low[at]) else CONSTANT for at in flat}, {}, {})


def exclude_misleading(
    values: NDArray[np.float32],
    flat: Exclusions,
    target: Target,
    nominal: NDArray[np.bool_],
    identifiers: Mapping[int, str],
    kept: tuple[int, ...],
    trusted: Collection[int],
) -> Exclusions:
    """Leave out `flat` columns, identifiers, duplicates, and untrusted copies of the target."""
    found = Exclusions({**flat.left_out, **identifiers}, {}, {})
    if not values.size:  # all features are on disk
        return found
    leaks = target.leaks(values, found.usable(values.shape[1]))
    found.left_out.update({at: LEAK for at in leaks.copies if at not in trusted})
    found.suspects.update({at: "it copies the target" for at in leaks.copies if at in trusted})
    found.suspects.update(dict.fromkeys(leaks.near_copies, "it almost copies the target"))
    measured = not target.description.classes  # only then can categories be the cut side
    found.suspects.update({at: CUT for at in leaks.cuts if not nominal[at] or measured})
    usable = found.usable(values.shape[1])
    kept_first = usable[np.argsort(~np.isin(usable, kept), kind="stable")]
    found.twins.update(find_twins(values, kept_first, nominal))
    found.left_out.update(dict.fromkeys(found.twins, DUPLICATE))
    return found
