"""Overlap reading with checking, and share one reading among several consumers."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import islice
from queue import Full, Queue
from typing import Any, TypeVar

from dataval.errors import DatavalError

T = TypeVar("T")
U = TypeVar("U")


@contextmanager
def _generator_pool(threads: int, name: str) -> Iterator[ThreadPoolExecutor]:
    """The garbage collector may close an abandoned generator on any thread, where joining could deadlock."""
    pool = ThreadPoolExecutor(threads, name)
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def read_ahead(items: Iterable[T]) -> Iterator[T]:
    """Make each item on another thread while the caller works on the one before."""
    iterator = iter(items)

    def fetch() -> list[T]:
        return next(([item] for item in iterator), [])

    with _generator_pool(1, "dataval-reader") as pool:
        upcoming = pool.submit(fetch)
        while fetched := upcoming.result():
            upcoming = pool.submit(fetch)
            yield fetched.pop()


def map_ahead(work: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
    """Like `map`, two at a time: Polars uses every core for one query, but not while it plans the next."""
    rest = iter(items)
    first = deque(islice(rest, 2))
    if len(first) < 2:  # Starting a thread would take longer than a small file does.
        yield from map(work, first)
        return
    with _generator_pool(2, "dataval-parser") as pool:
        pending = deque(pool.submit(work, first.popleft()) for _ in range(2))
        for item in rest:
            pending.append(pool.submit(work, item))
            if len(pending) > 2:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def side_by_side(first: Callable[[], T], second: Callable[[], T]) -> tuple[T, T]:
    """Do the second on another thread."""
    with ThreadPoolExecutor(1, "dataval-helper") as pool:
        other = pool.submit(second)
        return first(), other.result()


def done_now(work: Callable[[], T]) -> Future[T]:
    """The outcome of doing the work on this thread."""
    future: Future[T] = Future()
    try:
        future.set_result(work())
    except Exception as error:  # noqa: BLE001 - Whoever asks for the result gets it.
        future.set_exception(error)
    return future


def fan_out(items: Iterable[T], consumers: Sequence[Callable[[Iterator[T]], U]]) -> list[Future[U]]:
    """Give every item to each consumer, on a thread of its own. One that fails does not stop the others.

    If making the items fails, each consumer's iterator raises that error. An interruption is raised here too.
    """
    queues: list[Queue[Any]] = [Queue(1) for _ in consumers]
    ended = object()

    def received(queue: Queue[Any]) -> Iterator[T]:
        while (item := queue.get()) is not ended:
            if isinstance(item, BaseException):
                raise item
            yield item

    def send(item: object) -> None:
        for queue, future in zip(queues, futures, strict=True):
            while not future.done():
                with suppress(Full):
                    queue.put(item, timeout=0.02)
                    break

    with ThreadPoolExecutor(len(consumers), "dataval-writer") as pool:
        futures = [pool.submit(consume, received(q)) for consume, q in zip(consumers, queues, strict=True)]
        try:
            for item in items:
                send(item)
                if all(future.done() for future in futures):
                    break
            send(ended)
        except DatavalError as error:
            send(error)
        except BaseException:
            send(CancelledError())
            raise
    return futures
