"""Overlap reading with checking."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

T = TypeVar("T")
U = TypeVar("U")


def read_ahead(items: Iterable[T]) -> Iterator[T]:
    """Make each item on another thread while the caller works on the one before."""
    iterator = iter(items)

    def fetch() -> list[T]:
        return next(([item] for item in iterator), [])

    with ThreadPoolExecutor(1, "dataval-reader") as pool:
        upcoming = pool.submit(fetch)
        while fetched := upcoming.result():
            upcoming = pool.submit(fetch)
            yield fetched.pop()


def map_ahead(work: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
    """Like `map`, two at a time: Polars uses every core for one query, but not while it plans the next."""
    with ThreadPoolExecutor(2, "dataval-parser") as pool:
        pending: deque[Future[U]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def begun(items: Iterator[T], count: int) -> Iterator[T]:
    """The items, of which the first few are being made on another thread from now on."""
    pool = ThreadPoolExecutor(1, "dataval-reader")
    first = deque(pool.submit(lambda: list(islice(items, 1))) for _ in range(count))
    pool.shutdown(wait=False)

    def in_order() -> Iterator[T]:
        while first:
            yield from first.popleft().result()
        yield from items

    return in_order()
