"""Spreading work over cores or a cluster through joblib, with progress and stopping."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import takewhile
from typing import Any
from uuid import uuid4

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend

from orangecontrib.kiedra.blas import one_blas_thread
from orangecontrib.kiedra.compiling import on_compiling
from orangecontrib.kiedra.study.progress import COMPILING, Progress, Stopped
from orangecontrib.kiedra.tasks import Key, Task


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
            raise Stopped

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
    """Runs independent tasks; results come by key, in the tasks' order, whoever computed them."""

    def __init__(self, parallel: Parallel, monitor: Monitor, dask_client: Any) -> None:
        self._parallel, self.monitor, self._client = parallel, monitor, dask_client

    def finished(self, tasks: Sequence[Task], share: float) -> dict[Key, Any]:
        """The results of the tasks that end before a stop. They are `share` of all progress."""
        monitor, results = self.monitor, {}
        waiting = takewhile(lambda _: not monitor.stopped(), self._sent_once(tasks))
        # A lone task would take less time than joblib needs to notice that it is done.
        parallel = self._parallel if len(tasks) > 1 or self._client else Parallel(1)
        calls = (delayed(_attempt)(t.function, monitor, t.shared, *t.arguments) for t in waiting)
        for result, task in zip(parallel(calls), tasks, strict=False):
            if result is not None:
                results[task.key] = result
                monitor.fraction += share / len(tasks)
                monitor.report()
        return results

    def all(self, tasks: Sequence[Task], share: float) -> dict[Key, Any]:
        """The results of all tasks; raises `Stopped` at a stop."""
        results = self.finished(tasks, share)
        if len(results) < len(tasks):
            raise Stopped
        return results

    def _sent_once(self, tasks: Sequence[Task]) -> Sequence[Task]:
        """On Dask, the data becomes a task's result, which each worker fetches once.

        Scattered data would be lost with the workers that hold it; a result is made again.
        """
        if self._client is None:
            return tasks
        shared = {id(task.shared): task.shared for task in tasks}
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            futures = {
                key: self._client.submit(partial(_itself, data), key=f"kiedra-data-{uuid4()}")
                for key, data in shared.items()
            }
        return [task._replace(shared=futures[id(task.shared)]) for task in tasks]


def _itself(data: Any) -> Any:
    return data


def _attempt(function: Callable[..., Any], monitor: Monitor, data: Any, *arguments: Any) -> Any:
    # On a cluster that is down to one thread, joblib runs tasks here, past Dask and its futures.
    data = data.result() if hasattr(data, "result") else data
    try:
        monitor.checkpoint()
        with one_blas_thread:
            return function(data, *arguments)
    except Stopped:
        return None


@contextmanager
def working(n_jobs: int | None, monitor: Monitor) -> Iterator[Workers]:
    """Workers on threads, or on the backend that `joblib.parallel_config` has set."""
    backend = get_active_backend(prefer="threads")[0]
    results = "generator" if backend.supports_return_generator else "list"
    parallel = Parallel(n_jobs, prefer="threads", return_as=results, batch_size=1)
    with one_blas_thread, on_compiling(lambda: monitor.report(stage=COMPILING)), parallel:
        yield Workers(parallel, monitor, getattr(backend, "client", None))
