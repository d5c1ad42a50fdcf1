"""Where new rows are unlike a study's: on another scale, or in other codes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .cells import NO_CALL, UNKNOWN, Cells
from .wording import Remarks, counted, listed

Floats = NDArray[np.float32]

_SHARE = 0.25  # of a feature's cells; a sicker cohort has far fewer beyond all that a study saw
_FEWEST_CELLS, _FEWEST_FEATURES = 10, 3  # fewer may be one unusual patient
_FOLD = 3  # below the lowest value; a change of unit or a logarithm is nearly always more
_MOST_CATEGORIES = 10  # among more, new ones are to be expected
_NO_CATEGORY = UNKNOWN | NO_CALL - {"0"}
FINGERPRINTED = 100  # features
_FNV_OFFSET, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)


@dataclass(frozen=True)
class Shift:
    """So many of a feature's `filled` cells are `strange`, such as the `example`.

    `usual` tells what the study had. A shift that is `excused` is never refused.
    """

    name: str
    strange: int
    filled: int
    example: str
    usual: str
    is_category: bool = False
    excused: bool = False

    @property
    def is_systematic(self) -> bool:
        return not self.excused and self.strange >= _SHARE * self.filled


def off_scale(name: str, cells: Floats, low: float, high: float, two_valued: bool) -> Shift | None:
    """Numbers that lie farther from the study's range than it spans, or are no code of its two."""
    known = cells[~np.isnan(cells)]
    if two_valued:
        strange = known[(known != low) & (known != high)]
    else:
        floor = max(2 * low - high, low / _FOLD if low > 0 else -np.inf)
        strange = known[(known < floor) | (known > 2 * high - low)]
    if not len(strange):
        return None
    usual = f"{low:.4g} {'and' if two_valued else 'to'} {high:.4g}"
    typical = np.sort(strange)[len(strange) // 2]
    return Shift(name, len(strange), len(known), f"{typical:.4g}", usual)


def unseen(name: str, column: pd.Series, codes: Floats, known: tuple[str, ...]) -> Shift | None:
    """The cells of `column` that got no code, though they are not missing."""
    if not (is_lost := np.isnan(codes)).any():
        return None
    counts = Cells.of(column[is_lost]).counts()
    labels = [text for text in counts if text.casefold() not in _NO_CATEGORY]
    if not labels:
        return None
    strange, commonest = sum(map(counts.__getitem__, labels)), max(labels, key=counts.__getitem__)
    sizes, excused = (strange, strange + int((~is_lost).sum())), len(known) > _MOST_CATEGORIES
    return Shift(name, *sizes, listed([commonest]), listed(known, 4), True, excused)


@dataclass(frozen=True, eq=False)
class NewRows:
    """`values` of shape (rows, features), with the `shifts` among the `compared` features."""

    values: Floats
    shifts: tuple[Shift, ...]
    compared: int

    @property
    def _systematic(self) -> list[Shift]:
        return sorted((s for s in self.shifts if s.is_systematic), key=lambda s: -s.strange)

    @property
    def is_mostly_shifted(self) -> bool:
        """As when a whole table is logged in one cohort only."""
        return len(self._systematic) >= max(_FEWEST_FEATURES, self.compared / 2)

    @property
    def is_shifted(self) -> bool:
        """Whether predictions from these rows would mislead."""
        is_plain = any(each.strange >= _FEWEST_CELLS for each in self._systematic)
        return is_plain or self.is_mostly_shifted

    @property
    def problem(self) -> str:
        """The cause and the remedy, for rows that are shifted."""
        first, *others = self._systematic
        more = f" (and likewise {listed((each.name for each in others), 3)})" if others else ""
        remedy, reading = "give them the study's scale, units and codes", "numbers"
        if first.is_category:
            remedy, reading = "spell the categories as the study did", "categories"
        return (
            f"In the new rows, {listed([first.name])} has values such as {first.example}, where "
            f"the study had {first.usual}{more}; {remedy}, or have it read as {reading} to go on "
            "all the same."
        )

    def notes(self) -> list[str]:
        remarks = Remarks()
        for each in self.shifts:
            remark = "Values unlike any in the study make a prediction unsure, in"
            if each.is_category:
                remark = "Categories that the study never saw were taken as missing, in"
            rows = counted(each.strange, "row")
            remarks.add(remark, each.name, f"{rows}, such as {each.example}")
        return remarks.notes()


def fingerprints(values: Floats) -> NDArray[np.int64]:
    """48 bits for each row, by Fowler, Noll and Vo's hash. Saved models hold them."""
    words = np.nan_to_num(values[:, :FINGERPRINTED] + np.float32(0), nan=np.inf).view(np.uint32)
    hashes = np.full(len(values), _FNV_OFFSET)
    for column in words.T:
        hashes = (hashes ^ column) * _FNV_PRIME
    return (hashes >> np.uint64(16)).astype(np.int64)
