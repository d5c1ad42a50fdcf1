"""Spreading work over cores or a cluster through joblib, with progress and stopping."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from typing import Any

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend
from threadpoolctl import threadpool_limits

from orangecontrib.kiedra.compiling import on_compiling
from orangecontrib.kiedra.study.progress import Progress, Stopped

COMPILING = "Compiling, on first use only (about a minute)"


class Monitor:
    """The line to whoever started the work. A copy sent to another process has no line."""

    def __init__(
        self,
        watch: Callable[[Progress], None] | None = None,
        stop: Callable[[], bool] | None = None,
    ) -> None:
        self._watch, self._stop = watch, stop
        self.stage, self.fraction = "Preparing", 0.0

    def __reduce__(self) -> tuple[type, tuple]:
        return Monitor, ()

    def stopped(self) -> bool:
        """Whether the work is to end."""
        return self._stop is not None and self._stop()

    def checkpoint(self) -> None:
        """Raise `Stopped` if the work is to end."""
        if self.stopped():
            raise Stopped("The study was stopped before any run had finished.")

    def report(
        self, run: int | None = None, history: tuple[float, ...] = (), stage: str | None = None
    ) -> None:
        """Tell the watcher where the work stands."""
        if self._watch:
            self._watch(Progress(stage or self.stage, min(self.fraction, 1.0), run, history))

    def begin(self, stage: str) -> None:
        """Enter a stage."""
        self.stage = stage
        self.report()


class Workers:
    """Runs independent tasks; results come in the tasks' order, whoever computed them."""

    def __init__(self, parallel: Parallel, monitor: Monitor) -> None:
        self._parallel, self.monitor = parallel, monitor

    def finished(self, function: Callable[..., Any], tasks: Sequence[tuple], share: float) -> list:
        """The results of the tasks that end before a stop. They are `share` of all progress."""
        monitor, results = self.monitor, []
        waiting = takewhile(lambda _: not monitor.stopped(), tasks)
        for result in self._parallel(delayed(_attempt)(function, monitor, *t) for t in waiting):
            if result is not None:
                results.append(result)
                monitor.fraction += share / len(tasks)
                monitor.report()
        return results

    def all(self, function: Callable[..., Any], tasks: Sequence[tuple], share: float) -> list:
        """The results of all tasks; raises `Stopped` at a stop."""
        results = self.finished(function, tasks, share)
        if len(results) < len(tasks):
            raise Stopped("The study was stopped before any run had finished.")
        return results


def _attempt(function: Callable[..., Any], monitor: Monitor, *arguments: Any) -> Any:
    try:
        monitor.checkpoint()
        with _one_blas_thread:
            return function(*arguments)
    except Stopped:
        return None


class _OneBlasThread:
    """Holds BLAS to one thread while any study works, as the cores are already busy."""

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limits = threadpool_limits(1, "blas")
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limits.restore_original_limits()


_one_blas_thread = _OneBlasThread()


@contextmanager
def working(n_jobs: int | None, monitor: Monitor) -> Iterator[Workers]:
    """Workers on threads, or on the backend that `joblib.parallel_config` has set."""
    streams = get_active_backend(prefer="threads")[0].supports_return_generator
    results = "generator" if streams else "list"
    parallel = Parallel(n_jobs, prefer="threads", return_as=results, batch_size=1)
    with _one_blas_thread, on_compiling(lambda: monitor.report(stage=COMPILING)), parallel:
        yield Workers(parallel, monitor)
