"""What an optimizer can be tried on, again and again."""

from typing import Protocol

from .checks import Numbers


class Trial(Protocol):
    """The function that one run maximizes. Trials share nothing, not even a cache."""

    def __call__(self, batch: Numbers, /) -> Numbers:
        """One score for each row of `batch`; higher is better."""

    @property
    def computed(self) -> int:
        """The evaluations so far that its cache did not serve."""

    def held_out(self, weights: Numbers, /) -> float | None:
        """A candidate's score on rows that the run never saw; None if there are none."""


class Problem(Protocol):
    """A picklable source of trials."""

    @property
    def name(self) -> str:
        """A few words for the user."""

    @property
    def variables(self) -> tuple[str, ...]:
        """The name of each of a candidate's values."""

    def trial(self, seed: int, /) -> Trial:
        """A new trial. Equal seeds give equal functions."""
