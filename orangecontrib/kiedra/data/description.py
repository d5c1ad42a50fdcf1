"""What kind of outcome a study has, in a few numbers and a sentence."""

from typing import NamedTuple

from .wording import counted

CLASSES, MEASUREMENT, SURVIVAL = KINDS = ("classes", "measurement", "survival")


def check_kind(outcome: str) -> None:
    if outcome not in KINDS:
        raise ValueError(f"There is no outcome {outcome!r}; choose one of {', '.join(KINDS)}.")


class Description(NamedTuple):
    """The fields of `Findings` that say what was studied.

    `counts` has the rows of each class, or the events and the censored. `quartiles` are those of a
    measurement, or of the column `time`.
    """

    outcome: str
    classes: tuple[str, ...]
    counts: dict[str, int]
    quartiles: tuple[float, ...] = ()
    time: str | None = None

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
