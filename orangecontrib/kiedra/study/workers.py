"""Spreading work over cores or a cluster through joblib, and storing what has finished."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from itertools import takewhile
from typing import Any, get_type_hints
from uuid import uuid4

import joblib
from joblib import Parallel, delayed
from joblib.parallel import get_active_backend

from orangecontrib.kiedra.blas import one_blas_thread
from orangecontrib.kiedra.compiling import on_compiling
from orangecontrib.kiedra.stopping import Stopped, checkpoint
from orangecontrib.kiedra.study.progress import Monitor
from orangecontrib.kiedra.study.store import StoredWork
from orangecontrib.kiedra.tasks import Key, Spread, Stage, Task


class Workers:
    """Runs independent tasks; results come by key, in the tasks' order, whoever computed them."""

    def __init__(
        self, parallel: Parallel, monitor: Monitor, stored: StoredWork | None, dask_client: Any
    ) -> None:
        self._parallel, self.monitor = parallel, monitor
        self._stored, self._client = stored, dask_client

    def finished(self, tasks: Sequence[Task], share: float) -> dict[Key, Any]:
        """The results of the tasks that end before a stop. They are `share` of all progress."""
        results, names = {}, {}
        if stored := self._stored:
            for task in tasks:
                # Another processor may round an earlier step otherwise, and so ask for other work.
                name = names[task.key] = joblib.hash((task.key, task.arguments), "sha1")
                if (result := stored.load(name, _result_type(task.function))) is not None:
                    results[task.key] = result
                    self.monitor.runs += task.key[0] == Stage.RUN
                    self.monitor.skip(share / len(tasks))
        for key, result in self._computed([task for task in tasks if task.key not in results]):
            if result is not None:
                results[key] = result
                if stored:
                    stored.save(names[key], result)
                self.monitor.runs += key[0] == Stage.RUN
                self.monitor.advance(share / len(tasks))
        return {task.key: results[task.key] for task in tasks if task.key in results}

    def spread(self, share: float) -> Spread:
        """For a stage that is `share` of all progress, and raises `Stopped` at a stop."""

        def all_of(tasks: Sequence[Task], part: float) -> dict[Key, Any]:
            if len(results := self.finished(tasks, part * share)) < len(tasks):
                raise Stopped
            return results

        return all_of

    def _computed(self, tasks: Sequence[Task]) -> Iterator[tuple[Key, Any]]:
        monitor = self.monitor
        waiting = takewhile(lambda _: not monitor.stopped(), self._sent_once(tasks))
        # A lone task would take less time than joblib needs to notice that it is done.
        parallel = self._parallel if len(tasks) > 1 or (tasks and self._client) else Parallel(1)
        return parallel(
            delayed(_attempt)(task.key, task.function, monitor, task.shared, *task.arguments)
            for task in waiting
        )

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


@cache
def _result_type(function: Callable[..., Any]) -> Any:
    return get_type_hints(getattr(function, "py_func", function))["return"]


def _itself(data: Any) -> Any:
    return data


def _attempt(
    key: Key, function: Callable[..., Any], monitor: Monitor, data: Any, *arguments: Any
) -> tuple[Key, Any]:
    # On a cluster that is down to one thread, joblib runs tasks here, past Dask and its futures.
    data = data.result() if hasattr(data, "result") else data
    try:
        with monitor.stoppable(), one_blas_thread():
            checkpoint()
            return key, function(data, *arguments)
    except Stopped:
        return key, None


@contextmanager
def working(
    n_jobs: int | None, monitor: Monitor, stored: StoredWork | None = None
) -> Iterator[Workers]:
    """Workers on threads, or on the backend that `joblib.parallel_config` has set."""
    backend = get_active_backend(prefer="threads")[0]
    results = "generator_unordered" if backend.supports_return_generator else "list"
    parallel = Parallel(n_jobs, prefer="threads", return_as=results, batch_size=1)
    with one_blas_thread(), on_compiling(monitor.compiling), parallel:
        yield Workers(parallel, monitor, stored, getattr(backend, "client", None))
