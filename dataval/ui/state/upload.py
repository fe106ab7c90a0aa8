"""An uploaded file, with what has been read and checked of it so far."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from dataval.engine.run import Options, Run
from dataval.engine.scan import Tallies
from dataval.errors import DatavalError
from dataval.readers import Readable, open_source
from dataval.readers.delimited import Delimited
from dataval.readers.files import File
from dataval.readers.header import Expected
from dataval.readers.replay import Replay
from dataval.readers.source import Source
from dataval.references import Tables
from dataval.report.summary import Summary, Unreadable
from dataval.schema.model import Schema
from dataval.ui.state.recording import Recording

T = TypeVar("T")

_KEPT_RESULTS = 3
"""The draft's, the saved schema's, and a trial's."""
_KEPT_DETAILS = 24


class Upload:
    def __init__(self, name: str, given: Readable, size: int) -> None:
        self.name, self.given, self.size = name, given, size
        self._lock = threading.RLock()
        self._sources: dict[Expected, Source] = {}
        self._results: dict[tuple[str, Tables], Summary | Unreadable] = {}
        self._details: dict[Hashable, Any] = {}
        self._large_details: dict[Hashable, Any] = {}
        self.recording = Recording()

    @classmethod
    def of_file(cls, name: str, content: bytes) -> "Upload":
        return cls(name, File(name, content), len(content))

    def source(self, expected: Expected) -> Source:
        with self._lock:
            return _recent(self._sources, expected, lambda: self._opened(expected), _KEPT_RESULTS)

    def check(self, schema: Schema, tables: Tables) -> Summary | Unreadable:
        with self._lock:
            key = (schema.to_yaml(), tables)
            return _recent(self._results, key, lambda: self._checked(schema, tables), _KEPT_RESULTS)

    def detail(self, key: Hashable, work_out: Callable[[], T], large: bool = False) -> T:
        """Remember a closer look, so that a click elsewhere does not repeat it. One large one is kept."""
        with self._lock:
            cache: dict[Hashable, T] = self._large_details if large else self._details
            return _recent(cache, key, work_out, 1 if large else _KEPT_DETAILS)

    def _opened(self, expected: Expected) -> Source:
        source = open_source(self.given, expected)
        # A new alias seldom changes how the file is read, and then what has been read of it still holds.
        for earlier, known in self._sources.items():
            if earlier.read == expected.read and _table(known) == _table(source):
                return known
        return Replay(source) if isinstance(source, Delimited) else source

    def _checked(self, schema: Schema, tables: Tables) -> Summary | Unreadable:
        try:
            source = self.source(Expected.of(schema))
            runs = [result.run for result in self._results.values() if isinstance(result, Summary)]
            known = Tallies.joined([run.tallies for run in runs if run.source is source and run.tallies])
            return Summary(Run(source, schema, Options(known=known, read_keys=tables.keys)))
        except DatavalError as error:
            return Unreadable(self.name, str(error))


def _table(source: Source) -> tuple[object, ...]:
    layout = source.layout
    errors = [notice for notice in source.notices if notice.severity == "error"]
    return source.header, source.dtypes, layout.delimiter, layout.sheet, layout.header_row, errors


def _recent(cache: dict[Any, T], key: Hashable, make: Callable[[], T], most: int) -> T:
    cache[key] = cache.pop(key) if key in cache else make()
    while len(cache) > most:
        del cache[next(iter(cache))]
    return cache[key]
