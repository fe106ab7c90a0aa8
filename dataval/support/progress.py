"""Long work tells whoever is listening how far it has come. The listener may raise to cancel it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Progress = Callable[[int], object]
"""Told the number of rows done so far."""

_listener: ContextVar[Progress | None] = ContextVar("listener", default=None)


@contextmanager
def reporting(progress: Progress | None) -> Iterator[None]:
    token = _listener.set(progress or _listener.get())
    try:
        yield
    finally:
        _listener.reset(token)


def advance(rows: int) -> None:
    if listener := _listener.get():
        listener(rows)
