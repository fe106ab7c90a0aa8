"""An uploaded file, with what has been read and checked of it so far."""

import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import PurePath
from typing import Any, TypeVar

import polars as pl

from dataval.engine.execute import Options, check
from dataval.engine.references import Tables
from dataval.engine.result import Result
from dataval.errors import DatavalError, ReadError
from dataval.readers import Sheet, database_rows, open_source
from dataval.readers.corrected.source import Corrected, original_of
from dataval.readers.databases.database import Database
from dataval.readers.files import File
from dataval.readers.layout.header import LayoutHints
from dataval.readers.replay import Replay
from dataval.readers.sets import NoTable
from dataval.readers.source import Source
from dataval.readers.text.delimited import Delimited
from dataval.report.summary import Outcome, Unreadable
from dataval.schema.model import Schema
from dataval.support.names import distinct_paths
from dataval.support.phrases import counted
from dataval.ui.state.draft import new_id
from dataval.ui.state.memory import held_bytes
from dataval.ui.state.recording import Recording
from dataval.ui.state.saved_corrections import SavedCorrections
from dataval.ui.state.workbench import Workbench
from dataval.workspace import Workspace

T = TypeVar("T")

Given = File | list[File] | Sheet | Database | NoTable

KEPT_RESULTS = 3
"""The draft's, the saved schema's, and a trial's."""
_KEPT_DETAILS = 24


class Upload:
    def __init__(self, name: str, given: Given) -> None:
        """A list of files is one table."""
        self.name, self.given = name, given
        self.files = files_in(given)
        self.size = sum(file.size for file in self.files)
        """The memory that it held when it was last measured, with all that has been worked out from it."""
        self.id, self.recording, self.bench = new_id(), Recording(), Workbench()
        self._lock = threading.RLock()
        self._fetched: Replay | DatavalError | None = None
        self._sources: dict[LayoutHints, Source] = {}
        self._results: dict[Hashable, Outcome] = {}
        self._details: dict[Hashable, Any] = {}
        self._large_details: dict[Hashable, Any] = {}
        self._measured: object = None

    @classmethod
    def of_file(cls, name: str, content: bytes) -> "Upload":
        return cls(name, File(name, content, keeps_parts=True))

    @classmethod
    def combined(cls, uploads: Sequence["Upload"]) -> "Upload":
        """Their files as one table, in order of name."""
        files = sorted((file for upload in uploads for file in upload.files), key=lambda file: file.name)
        names = distinct_paths(file.name for file in files)
        renamed = [
            file if name == file.name else File(name, file.content)
            for name, file in zip(names, files, strict=True)
        ]
        return cls(counted(len(files), "file"), renamed)

    @property
    def stem(self) -> str:
        if isinstance(self.given, list):
            return "combined"
        if isinstance(self.given, Sheet):
            return self.given.name
        return PurePath(self.name).stem if self.files else self.name

    @property
    def is_at_hand(self) -> bool:
        """False for a database table whose rows are yet to be fetched."""
        return not isinstance(self.given, Database) or self._fetched is not None

    @property
    def is_missing(self) -> bool:
        """It stands for a table that a set lacks."""
        return isinstance(self.given, NoTable)

    @property
    def readable(self) -> File | list[File] | Sheet | Source:
        if not isinstance(self.given, Database):
            return self.given
        self.fetch()
        if not isinstance(self._fetched, Replay):
            raise ReadError(str(self._fetched))
        return self._fetched

    def fetch(self) -> None:
        """Read a database table in one go, so that no cursor waits for a visitor's next click."""
        with self._lock:
            if isinstance(self.given, Database) and self._fetched is None:
                try:
                    rows = database_rows(self.given)
                    rows.origin = replace(rows.origin, name=self.name)
                    rows.read_to_end()
                    self._fetched = rows
                except DatavalError as error:
                    self._fetched = DatavalError(str(error))

    def measure(self) -> None:
        caches = self._sources, self._results, self._details, self._large_details
        held = [self._fetched is None, {id(value) for cache in caches for value in cache.values()}]
        if held != self._measured:
            # A comparison's key holds the other upload, which counts for itself.
            self.size = held_bytes(
                [self.given, self._fetched, self.bench, *(list(cache.values()) for cache in caches)]
            )
            self._measured = held

    def forget_results(self) -> None:
        with self._lock:
            self._sources, self._results, self._details, self._large_details = {}, {}, {}, {}
            for parts in filter(None, (file.parts for file in self.files)):
                parts.clear()
            self.measure()

    def source(self, hints: LayoutHints) -> Source:
        with self._lock:
            return recent(self._sources, hints, lambda: self._opened(hints), KEPT_RESULTS)

    def header(self, hints: LayoutHints) -> list[str]:
        """Of a database table, without fetching its rows."""
        return self.source(hints).header if self.is_at_hand else open_source(self.given, hints).header

    def check(self, schema: Schema, tables: Tables, corrected: bool = True) -> Outcome:
        with self._lock:
            version = self.bench.ledger.version if corrected else ()
            key = (schema.to_yaml(), tables, version)
            return recent(self._results, key, lambda: self._checked(schema, tables, corrected), KEPT_RESULTS)

    def to_check(self, schema: Schema, corrected: bool = True) -> Source:
        source, ledger = self.source(LayoutHints.of(schema)), self.bench.ledger
        return Corrected(source, schema, ledger.lines) if corrected and ledger.steps else source

    def adopt_corrections(self, member: "Upload", schema: Schema) -> None:
        """Take over those of one of the files that this is combined from."""
        if (lines := member.bench.ledger.lines).height:
            lines = lines.with_columns(file=pl.lit(member.name))
            fitted = Corrected(self.source(LayoutHints.of(schema)), schema, lines).corrections.lines
            self.bench.correct(f"From {member.name}", lines if fitted is None else fitted)

    def keep_corrections_in(self, workspace: Workspace) -> None:
        """A database's rows may differ next time, so only a file's corrections are kept."""
        if digests := [file.digest for file in self.files]:
            digests += [self.given.name] if isinstance(self.given, Sheet) else []
            digest = sha256("".join(digests).encode()).hexdigest() if digests[1:] else digests[0]
            self.bench.keep_in(SavedCorrections(workspace, digest))

    def detail(self, key: Hashable, work_out: Callable[[], T], large: bool = False) -> T:
        """Remember a closer look, so that a click elsewhere does not repeat it. One large one is kept."""
        with self._lock:
            cache: dict[Hashable, T] = self._large_details if large else self._details
            if large and key not in cache:
                cache.clear()  # Or two would be held while the next is worked out.
            return recent(cache, key, work_out, 1 if large else _KEPT_DETAILS)

    def _opened(self, hints: LayoutHints) -> Source:
        source = open_source(self.readable, hints)
        # A new alias seldom changes how the file is read, and then what has been read of it still holds.
        for earlier, known in self._sources.items():
            if earlier.read == hints.read and _table(known) == _table(source):
                return known
        return Replay(source) if isinstance(source, Delimited) else source

    def _checked(self, schema: Schema, tables: Tables, corrected: bool) -> Outcome:
        try:
            source = self.to_check(schema, corrected)
            return check(source, schema, Options(tables=tables), of_same_rows(source, self._results.values()))
        except DatavalError as error:
            return Unreadable(self.name, str(error))


def files_in(given: Given) -> list[File]:
    if isinstance(given, Database | NoTable):
        return []
    return given if isinstance(given, list) else [given.file if isinstance(given, Sheet) else given]


def of_same_rows(source: Source, outcomes: Iterable[object]) -> list[Result]:
    """The earlier results whose counts a check of this source can use."""
    return [o for o in outcomes if isinstance(o, Result) and original_of(o.source) is original_of(source)]


def _table(source: Source) -> tuple[object, ...]:
    layout = source.notes.layout
    errors = [notice for notice in source.notes.notices if notice.severity == "error"]
    return source.columns, source.origin.members, layout.delimiter, layout.sheet, layout.header_row, errors


def recent(cache: dict[Any, T], key: Hashable, make: Callable[[], T], most: int) -> T:
    cache[key] = cache.pop(key) if key in cache else make()
    while len(cache) > most:
        del cache[next(iter(cache))]
    return cache[key]
