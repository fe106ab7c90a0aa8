"""Screen a source's partitions on an executor. Only the suspects and the watched columns come back."""

import io
import pickle
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future
from dataclasses import fields
from itertools import islice
from typing import Any

from dataval.engine.harmonizer import Harmonizer
from dataval.engine.screen import Screen, Screened
from dataval.errors import DatavalError, ReadError
from dataval.phrases import first_line
from dataval.readers.source import Notes, Source

_MOST_IN_FLIGHT = 64


def screened_elsewhere(
    source: Source, partitions: Sequence[Callable[[], Source]], screen: Screen, executor: Executor
) -> Iterator[Screened]:
    """In source order, so the report is the one that a local run gives."""
    _Packer(packed := io.BytesIO()).dump(screen)
    submitted = (executor.submit(screen_partition, partition, packed.getvalue()) for partition in partitions)
    pending: deque[Future[tuple[list[Screened], Notes]]] = deque()
    notes = []
    try:
        pending.extend(islice(submitted, _MOST_IN_FLIGHT))
        while pending:
            batches, found = pending.popleft().result()
            pending.extend(islice(submitted, 1))
            notes.append(found)
            yield from batches
    except DatavalError:
        raise
    except Exception as error:  # Each kind of executor has its own ways to lose a worker.
        raise ReadError(
            f"Cannot read {source.name} on the executor: {first_line(error) or repr(error)}"
        ) from error
    finally:
        for future in pending:
            future.cancel()
    source.take_notes(notes)


def screen_partition(partition: Callable[[], Source], screen: bytes) -> tuple[list[Screened], Notes]:
    source = partition()
    return list(pickle.loads(screen).over(source)), source.notes


class _Packer(pickle.Pickler):
    """Leaves out what a harmonizer has cached, which holds functions that cannot travel."""

    def reducer_override(self, part: Any) -> Any:
        if isinstance(part, Harmonizer):
            return Harmonizer, tuple(getattr(part, field.name) for field in fields(part))
        return NotImplemented
