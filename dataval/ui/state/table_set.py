"""What a visitor has brought, taken as a set of tables: one `Upload` for each table, checked as one run."""

from collections.abc import Hashable, Mapping, Sequence
from typing import cast

from dataval.engine.execute import Options
from dataval.engine.references import Tables
from dataval.engine.sets import SetResult, check_set
from dataval.errors import DatavalError, ReadError
from dataval.readers.databases.database import Database
from dataval.readers.files import File
from dataval.readers.sets import Candidate, FoundTables, NoTable, find_tables
from dataval.readers.source import Absence, Source
from dataval.report.summary import Unreadable
from dataval.schema.model import Schema
from dataval.support.phrases import counted
from dataval.ui.state.memory import held_bytes
from dataval.ui.state.recording import Recording
from dataval.ui.state.upload import KEPT_RESULTS, Given, Upload, files_in, of_same_rows, recent
from dataval.workspace import Workspace

_KEPT_MATCHES = 16


class TableSet:
    """Which file is which table depends on the schema, so every question comes with one."""

    def __init__(self, name: str, given: list[File] | Mapping[str, Database], workspace: Workspace) -> None:
        self.name, self._given, self._workspace = name, given, workspace
        self.recording, self.size = Recording(), 0
        """`size` leaves out the files that it was given, which count as uploads."""
        self._supplied: dict[str, Candidate] = {}
        self._found: dict[Hashable, FoundTables] = {}
        self._uploads: dict[Hashable, Upload] = {}
        """Kept when the schema no longer finds them, so that their corrections are not lost."""
        self._results: dict[Hashable, SetResult | Unreadable] = {}
        self._reader = Tables()
        self._measured: object = None

    @classmethod
    def of(cls, uploads: Sequence[Upload], workspace: Workspace) -> "TableSet":
        name = uploads[0].name if len(uploads) == 1 else counted(len(uploads), "file")
        tables = {u.given.table or u.name: u.given for u in uploads if isinstance(u.given, Database)}
        return cls(name, tables or [file for upload in uploads for file in upload.files], workspace)

    @property
    def opened(self) -> list[Upload]:
        return list(self._uploads.values())

    def present(self, schema: Schema) -> dict[str, Candidate]:
        tables = self._matched(schema).tables
        return {table: found for table, found in tables.items() if isinstance(found, Candidate)}

    def uploads(self, schema: Schema) -> dict[str, Upload]:
        """For every table of the schema, those that are missing included."""
        tables = self._matched(schema).tables
        return {table: self._upload(found, schema.tables[table]) for table, found in tables.items()}

    def supply(self, tables: Mapping[str, Candidate]) -> None:
        """These take the place of whatever was found for them."""
        self._supplied |= tables
        self._found, self.recording = {}, Recording()

    def check(self, schema: Schema, corrected: bool = True) -> SetResult | Unreadable:
        uploads = self.uploads(schema)
        versions = tuple((u.id, u.bench.ledger.version if corrected else ()) for u in uploads.values())
        key = (schema.to_yaml(), versions)
        return recent(self._results, key, lambda: self._checked(schema, uploads, corrected), KEPT_RESULTS)

    def measure(self) -> None:
        for upload in self.opened:
            upload.measure()
        held = [set(map(id, self._results.values())), [upload.size for upload in self.opened]]
        if held != self._measured:
            # Tables share a workbook, and results refer to each other, so their own sizes do not add up.
            parts = [self._given, self._supplied, self._uploads, self._results]
            given = sum(file.size for file in self._given) if isinstance(self._given, list) else 0
            self.size, self._measured = max(held_bytes(parts) - given, 0), held

    def forget_results(self) -> None:
        self._results, self._reader = {}, Tables()
        for upload in self.opened:
            upload.forget_results()
        self.measure()

    def _matched(self, schema: Schema) -> FoundTables:
        def find() -> FoundTables:
            supplied = {table: found for table, found in self._supplied.items() if table in schema.tables}
            try:
                found = find_tables(self._given, schema, supplied)
            except ReadError as error:
                found = FoundTables(self.name, {t: Absence.unreadable(t, error) for t in schema.tables})
            return FoundTables(self.name, found.tables | supplied, found.adjustments)

        names = tuple((name, table.other_names, table.optional) for name, table in schema.tables.items())
        return recent(self._found, names, find, _KEPT_MATCHES)

    def _upload(self, found: Candidate | Absence, schema: Schema) -> Upload:
        key: Hashable
        if isinstance(found, Absence):
            if (key := (found, tuple(schema.columns))) not in self._uploads:
                self._uploads[key] = Upload(found.table, NoTable(schema, found))
            return self._uploads[key]
        given = cast(Given, found.readable)
        if (key := (found.label, *(file.digest for file in files_in(given)))) not in self._uploads:
            self._uploads[key] = Upload(found.label, given)
            self._uploads[key].keep_corrections_in(self._workspace)
        return self._uploads[key]

    def _checked(self, schema: Schema, uploads: dict[str, Upload], corrected: bool) -> SetResult | Unreadable:
        def source(table: str) -> Source:
            try:
                return uploads[table].to_check(schema.tables[table], corrected)
            except ReadError as error:
                return NoTable(schema.tables[table], Absence.unreadable(table, error))

        sets = [result.tables for result in self._results.values() if isinstance(result, SetResult)]
        try:
            sources = {table: source(table) for table in uploads}
            earlier = {t: of_same_rows(own, (tables.get(t) for tables in sets)) for t, own in sources.items()}
            adjustments = self._matched(schema).adjustments
            return check_set(self.name, sources, schema, Options(tables=self._reader), adjustments, earlier)
        except DatavalError as error:
            return Unreadable(self.name, str(error))
