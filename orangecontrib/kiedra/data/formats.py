"""How a column's cells are read. A study's format also reads the rows that come later."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .cells import MISSING, Cells, label_of
from .dates import days_of
from .numerals import (
    DECIMAL,
    THOUSANDS,
    Numeral,
    beyond,
    is_unit,
    number_of,
    parse_numeral,
    parse_pair,
)

NUMBERS, DATES, PAIRS, TICKS, LABELS = "numbers", "dates", "two numbers", "yes or no", "categories"
UNCLEAR = "unclear"
TICKED = ("no", "yes")
BLANK = "(blank)"
NOT_TICKED = frozenset(["0", "no", "n", "false", "f", "neg", "negative", "none", "normal", "-"])


@dataclass(frozen=True)
class Format:
    """
    Attributes
    ----------
    comma : str
        What a comma marks, if the column had any.
    typed : tuple of str
        Cells as they were typed, so that a study can read them in its own way: those whose comma
        was guessed, and all if they were too few to judge by.
    lowest, highest : float or None
        The limits that cells such as ``<LOD`` lie beyond. None if no cell is censored.
    source : str
        For the second number of a pair, the column that holds both.
    blank : bool
        Whether a missing cell is a category of its own.
    codes, floor, ceiling
        Numbers that stand for missing, and the values that wild ones are capped at.
    chosen : bool
        Whether the user asked for this reading. Its numbers are then neither wild nor an
        identifier.
    problem : str
        Why the column is `UNCLEAR`. It stays text, and a study that would use it says this.
    """

    kind: str = NUMBERS
    comma: str = ""
    typed: tuple[str, ...] = ()
    unit: str = ""
    lowest: float | None = None
    highest: float | None = None
    month_first: bool | None = None
    source: str = ""
    blank: bool = False
    codes: tuple[float, ...] = ()
    floor: float | None = None
    ceiling: float | None = None
    chosen: bool = False
    problem: str = ""

    @property
    def is_plain(self) -> bool:
        """Whether the cells are numbers and nothing else, whatever their commas mark."""
        return self.kind == NUMBERS and not self.unit and self.lowest is None

    def read(self, cells: Cells) -> NDArray[np.float64]:
        """Numbers, or for `TICKS` indices into `TICKED`. Not for categories."""
        if self.kind == TICKS:
            ticks = [label_of(text).casefold() not in MISSING | NOT_TICKED for text in cells.texts]
            return np.nan_to_num(cells.spread(ticks))
        return cells.spread([self.value_of(text) for text in cells.texts])

    def value_of(self, text: str) -> float:
        if self.kind == DATES:
            return days_of(text)[bool(self.month_first)]
        if self.kind == PAIRS:
            return (parse_pair(text) or (np.nan, np.nan))[bool(self.source)]
        return self.number_of(parse_numeral(text))

    def number_of(self, numeral: Numeral | None) -> float:
        if numeral is None:
            return np.nan
        fits = numeral.unit in ("", self.unit) or (not self.unit and is_unit(numeral.unit))
        if not (fits or self.chosen):
            return np.nan
        if not numeral.digits:
            limit = self.lowest if numeral.bound < 0 else self.highest
            return np.nan if limit is None else beyond(limit, numeral.bound)
        value = number_of(numeral.digits, self.comma)
        return beyond(value, numeral.bound) if numeral.bound else value

    def as_typed(self, column: pd.Series) -> pd.Series:
        """A column that was read with this format, with the `typed` cells put back."""
        if self.kind == TICKS:
            return column.astype(object).map({TICKED[1]: next(iter(self.typed), TICKED[1])})
        if not self.typed:
            return column
        texts = {self.value_of(text): text for text in self.typed}
        return column.astype(object).map(lambda value: texts.get(value, value))

    def __str__(self) -> str:
        details = [
            self.kind + (f" in {self.unit}" if self.unit else ""),
            self.comma and f"commas mark {self.comma}",
            self.lowest is not None and "some past a limit",
            self.month_first is not None and ("month first" if self.month_first else "day first"),
            self.blank and "blank is one",
            self.codes and f"{' and '.join(f'{code:g}' for code in self.codes)} missing",
            (self.floor, self.ceiling) != (None, None) and "wild values capped",
        ]
        return ", ".join(detail for detail in details if isinstance(detail, str) and detail)


PLAIN = Format()
# What a user can ask for, by the names of the command line and of saved workflows.
READINGS = {
    "numbers": Format(chosen=True),
    "decimal-commas": Format(comma=DECIMAL, chosen=True),
    "thousands-commas": Format(comma=THOUSANDS, chosen=True),
    "two-numbers": Format(PAIRS, chosen=True),
    "day-first": Format(DATES, month_first=False, chosen=True),
    "month-first": Format(DATES, month_first=True, chosen=True),
    "yes-no": Format(TICKS, chosen=True),
    "categories": Format(LABELS, chosen=True),
    "categories-and-blank": Format(LABELS, blank=True, chosen=True),
}


def formats_of(frame: pd.DataFrame) -> dict[str, Format]:
    """The formats that a frame's columns were read with, by name."""
    return msgspec.json.decode(frame.attrs.get("formats", "{}"), type=dict[str, Format])


def with_formats(frame: pd.DataFrame, formats: Mapping[str, Format]) -> pd.DataFrame:
    """Add to the formats of a frame of our own making."""
    # As one text, because pandas copies `attrs` deeply at every step.
    changed: dict[str, Any] = {
        name: {key: value for key, value in vars(each).items() if value != getattr(PLAIN, key)}
        for name, each in {**formats_of(frame), **formats}.items()
    }
    if changed:
        frame.attrs = {**frame.attrs, "formats": msgspec.json.encode(changed).decode()}
    return frame


def second_name(name: str) -> str:
    """The column for the second number of a pair; the first keeps the name."""
    return f"{name} (second number)"


def with_seconds(frame: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """These columns, each followed by its second number if it was split."""
    pairs = ((name, second_name(name)) for name in names)
    return [each for pair in pairs for each in pair[: 1 + (pair[1] in frame.columns)]]
