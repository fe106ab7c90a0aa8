"""Keep a source's batches, so that later passes neither read it again nor see other rows."""

import threading
from collections.abc import Generator, Sequence
from itertools import count

import polars as pl

from dataval.errors import ReadError
from dataval.readers.batches import cell_column
from dataval.readers.notes import Notes
from dataval.readers.source import Source
from dataval.support.progress import advance
from dataval.support.shelf import Shelf


class Replay(Source):
    def __init__(self, source: Source) -> None:
        self.origin, self.columns, self.notes = source.origin, source.columns, source.notes
        self._reading, self.empty_batch = source.read(), source.empty_batch  # type: ignore[method-assign]
        self._unread = iter(self._reading)
        self._kept = Shelf()
        self._failure: ReadError | None = None
        self._lock = threading.Lock()

    def _batches(self, positions: Sequence[int]) -> Generator[pl.DataFrame, None, Notes]:
        unwanted = set(map(cell_column, set(range(len(self.columns))) - set(positions)))
        for index in count():
            with self._lock:
                is_kept = index < len(self._kept)
                batch = None if is_kept else self._read_next()
            if batch is None and not is_kept:
                break
            yield self._kept.get(index, unwanted) if batch is None else batch
        return self._reading.notes

    def read_to_end(self) -> None:
        """Take in every row now. If that is interrupted, no cursor stays open."""
        rows = 0
        try:
            for batch in self.read([]):
                advance(rows := rows + batch.height)
        except BaseException:
            self.let_go()
            raise

    def let_go(self) -> None:
        """Read no further. An open cursor would keep its database locked for as long as the report lives."""
        with self._lock:
            if isinstance(self._unread, Generator):
                self._unread.close()
            self._failure = ReadError(f"Cannot read more of {self.origin.name}: checking it stopped early.")

    def _read_next(self) -> pl.DataFrame | None:
        # A generator that has raised looks finished, and half a table must never pass for all of it.
        if self._failure:
            raise self._failure
        self._failure = ReadError(
            f"Cannot read {self.origin.name}: reading it was interrupted. Open it again."
        )
        try:
            batch = next(self._unread, None)
        except ReadError as error:
            self._failure = error
            raise
        if batch is not None:
            self._kept.add(batch)
        self._failure = None
        return batch
