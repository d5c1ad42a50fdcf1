"""Ending long work early. Loops call `checkpoint`, and whoever runs them says when to stop."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_is_to_end: ContextVar[Callable[[], bool]] = ContextVar("is_to_end", default=lambda: False)


class Stopped(Exception):
    """The study was stopped before any run had finished."""

    def __str__(self) -> str:
        return "Stopped before any run had finished."


@contextmanager
def stopping_when(is_to_end: Callable[[], bool]) -> Iterator[None]:
    """Within this, and in this thread, `checkpoint` asks `is_to_end`."""
    with _is_to_end.set(is_to_end):
        yield


def checkpoint() -> None:
    """Raise `Stopped` if the work is to end."""
    if _is_to_end.get()():
        raise Stopped


def checked[T](items: Iterable[T]) -> Iterator[T]:
    """`items`, with a checkpoint before each."""
    for item in items:
        checkpoint()
        yield item
