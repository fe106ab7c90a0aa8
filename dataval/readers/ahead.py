"""Overlap reading with checking."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")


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
