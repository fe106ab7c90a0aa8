"""Screen a source's partitions on an executor. Only the suspects and the rules' columns come back."""

import pickle
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from itertools import islice

from dataval.engine.scanning.screen import Screen, Screened
from dataval.errors import DatavalError, ReadError
from dataval.readers.notes import Notes
from dataval.readers.source import Partitioned, Source
from dataval.support.phrases import first_line

_MOST_IN_FLIGHT = 64


def screened_elsewhere(source: Partitioned, screen: Screen, executor: Executor) -> Iterator[Screened | Notes]:
    """Like `Screen.over`, and in source order, so the report is the one that a local run gives."""
    packed = pickle.dumps(screen)
    submitted = (executor.submit(screen_partition, partition, packed) for partition in source.partitions())
    pending: deque[Future[list[Screened | Notes]]] = deque()
    notes = []
    try:
        pending.extend(islice(submitted, _MOST_IN_FLIGHT))
        while pending:
            parts = pending.popleft().result()
            pending.extend(islice(submitted, 1))
            notes += [part for part in parts if isinstance(part, Notes)]
            yield from (part for part in parts if isinstance(part, Screened))
    except DatavalError:
        raise
    except Exception as error:  # Each kind of executor has its own ways to lose a worker.
        cause = first_line(error) or repr(error)
        raise ReadError(f"Cannot read {source.origin.name} on the executor: {cause}") from error
    finally:
        for future in pending:
            future.cancel()
    yield source.joined_notes(notes)


def screen_partition(partition: Callable[[], Source], screen: bytes) -> list[Screened | Notes]:
    return list(pickle.loads(screen).over(partition()))
