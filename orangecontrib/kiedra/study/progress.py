"""What a study tells whoever watches it."""

from dataclasses import dataclass

COMPILING = "Compiling, on first use only (under a minute)"


class Stopped(Exception):
    """The study was stopped before any run had finished."""

    def __str__(self) -> str:
        return "Stopped before any run had finished."


@dataclass(frozen=True)
class Progress:
    """Where a study stands. It may be reported from any thread.

    Attributes
    ----------
    stage : str
        A few words for the user, such as ``"Scanning for interactions"``.
    fraction : float
        Of the whole study, from 0 to 1.
    run, history
        While the optimizer works: a run's number, and its best fitness in each generation so far.
    """

    stage: str
    fraction: float
    run: int | None = None
    history: tuple[float, ...] = ()
