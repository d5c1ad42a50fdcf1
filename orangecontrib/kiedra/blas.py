"""One BLAS thread while our own threads keep the cores busy."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Barrier, Lock, Thread

from threadpoolctl import threadpool_limits

_LIMIT = threadpool_limits.wrap(1, "blas")


class _SharedLimit:
    """Where the limit is the whole process's, only the thread that set it can lift it.

    So a thread of its own holds it, from the first user's start to the last one's end.
    """

    def __init__(self) -> None:
        self._lock, self._users, self._meeting = Lock(), 0, Barrier(2)

    def _hold(self) -> None:
        with _LIMIT:
            self._meeting.wait()
            self._meeting.wait()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._holder = Thread(target=self._hold, daemon=True)
                self._holder.start()
                self._meeting.wait()
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._meeting.wait()
                self._holder.join()


_shared = _SharedLimit()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For this thread, and for all others if the library has one pool for the process."""
    with _shared, _LIMIT:
        yield
