"""What a study tells whoever watches it, and how they stop it."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from orangecontrib.kiedra.stopping import stopping_when

COMPILING = "Compiling for this computer, on first use only (about a minute)"
_ENOUGH_TO_JUDGE = 0.03  # of the work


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
    seconds_left : float or None
        At the pace so far; None until enough is done to tell.
    finished_runs : int
        Those that a stop would keep.
    note : str
        Once, at the start: whether stored work is used, or why not.
    """

    stage: str
    fraction: float
    run: int | None = None
    history: tuple[float, ...] = ()
    seconds_left: float | None = None
    finished_runs: int = 0
    note: str = ""

    def __str__(self) -> str:
        if self.seconds_left is None:
            return self.stage
        seconds = self.seconds_left
        size, unit = (1, "s") if seconds < 90 else (60, "min") if seconds < 9000 else (3600, "h")
        return f"{self.stage}, about {max(round(seconds / size), 1)} {unit} left"


class Monitor:
    """The line to whoever started the work. A copy sent to another process has no line."""

    def __init__(
        self,
        watch: Callable[[Progress], None] | None = None,
        stop: Callable[[], bool] | None = None,
    ) -> None:
        self._watch, self._stop = watch, stop
        self.stage, self.fraction, self.runs = "Preparing", 0.0, 0
        self._done, self._taken, self._last = 0.0, 0.0, time.monotonic()

    def __reduce__(self) -> tuple[type, tuple]:
        return Monitor, ()

    def stopped(self) -> bool:
        """Whether the work is to end."""
        return self._stop is not None and self._stop()

    def stoppable(self) -> AbstractContextManager[None]:
        """Within this, the thread's checkpoints raise `Stopped` once the work is to end."""
        return stopping_when(self.stopped)

    def begin(self, stage: str) -> None:
        """Enter a stage."""
        self.stage = stage
        self.report()

    def advance(self, share: float) -> None:
        """This `share` of all work was done just now."""
        now = time.monotonic()
        self._done, self._taken, self._last = (
            self._done + share,
            self._taken + now - self._last,
            now,
        )
        self.fraction += share
        self.report()

    def skip(self, share: float) -> None:
        """This `share` was stored, and so tells nothing of the pace."""
        self.fraction, self._last = self.fraction + share, time.monotonic()
        self.report()

    def compiling(self) -> None:
        """The work waits for the compiler, which tells nothing of the pace either."""
        self._last = time.monotonic()
        if self._watch:
            self._watch(Progress(COMPILING, min(self.fraction, 1.0)))

    def report(self, **details: Any) -> None:
        """Tell the watcher where the work stands, with further fields of `Progress`."""
        if self._watch:
            fraction, left = min(self.fraction, 1.0), None
            if self._done >= _ENOUGH_TO_JUDGE:
                waited = time.monotonic() - self._last
                left = max((1 - fraction) * self._taken / self._done - waited, 0)
            details |= {"seconds_left": left, "finished_runs": self.runs}
            self._watch(Progress(self.stage, fraction, **details))
