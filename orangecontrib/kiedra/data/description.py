"""What kind of outcome a study has, in a few numbers and a sentence."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from .wording import counted

CLASSES, MEASUREMENT, SURVIVAL = KINDS = ("classes", "measurement", "survival")
_CONTROL = re.compile(
    r"(no|non|not)\b.*|non[a-z]+|-|neg(ative)?|controls?|ctrl|healthy|normal|unaffected|well"
    r"|benign|absent|alive|live[sd]?|living|surviv(ed|or)|good",
    re.IGNORECASE,
)


def check_kind(outcome: str) -> None:
    if outcome not in KINDS:
        raise ValueError(f"There is no outcome {outcome!r}; choose one of {', '.join(KINDS)}.")


def usual_case(classes: Sequence[str]) -> str | None:
    """The last of the sorted classes, as with 1 and 2 or no and yes, unless the names say not."""
    named = [label for label in classes if label.casefold() in ("case", "cases")]
    others = [label for label in classes if not _CONTROL.fullmatch(label)]
    return next(reversed(named or others or classes), None)


class Description(NamedTuple):
    """The fields of `Findings` that say what was studied.

    `counts` has the rows of each class, or the events and the censored. `quartiles` are those of a
    measurement, or of the column `time`. Odds and chances are those of the class `case`.
    """

    outcome: str
    classes: tuple[str, ...]
    counts: dict[str, int]
    quartiles: tuple[float, ...] = ()
    time: str | None = None
    case: str | None = None

    def sentence(self) -> str:
        if self.outcome == CLASSES:
            sizes = (f"'{name}' ({counted(size, 'row')})" for name, size in self.counts.items())
            return f"The classes are {', '.join(sizes)}."
        low, middle, high = (f"{float(f'{value:.4g}'):g}" for value in self.quartiles)
        spread = f"a median of {middle} (quartiles {low} and {high})"
        if self.outcome == MEASUREMENT:
            return f"The outcome is a measurement, with {spread}."
        events, censored = counted(self.counts["events"], "event"), self.counts["censored"]
        return (
            f"The outcome is survival, with {events} and {censored:,} censored; "
            f"the times in '{self.time}', of both kinds, have {spread}."
        )
