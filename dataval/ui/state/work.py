"""Everything that one visitor is working on."""

import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from dataval.errors import DatavalError
from dataval.infer import infer_schema
from dataval.readers.files import File
from dataval.readers.header import Expected
from dataval.references import Tables
from dataval.report.summary import Summary, Unreadable
from dataval.schema.edits import Edit
from dataval.schema.load import parse_schema, schema_text
from dataval.schema.model import ReadOptions, Schema
from dataval.schema.table_schema.importing import import_table_schema
from dataval.trends.changes import Problem
from dataval.trends.store import History
from dataval.ui.state.draft import Draft
from dataval.ui.state.picking import fits
from dataval.ui.state.upload import Upload
from dataval.workspace import EXAMPLES, Workspace, schemas_in

_EXAMPLE_SCHEMA, _EXAMPLE_DATA = EXAMPLES / "boat_rating.yaml", EXAMPLES / "boat_rating_sample.csv"
_BLANK_SCHEMA = "schema:\n  id:\n    type: string\n"


class Work:
    def __init__(self, workspace: Workspace, owner: str | None = None) -> None:
        self.workspace, self.owner = workspace, owner
        self.history = History(workspace)
        self.last_seen = time.monotonic()
        self.uploads: list[Upload] = []
        self.upload: Upload | None = None
        """The one that the pages show."""
        self.draft: Draft | None = None
        self._drafts: list[Draft] = []
        """Every schema opened so far, so that switching between them loses no edit."""
        self._was_chosen = False
        self.read = ReadOptions()
        """How to read a file while there is no schema to hold that."""
        self.tables = Tables()
        self.is_cancelled = False
        self.notices: list[str] = []
        """About the last import."""
        self.old: Upload | None = None
        """What the Compare page holds `upload` against."""
        self.compare_key: tuple[str, ...] = ()
        self.compare_tolerance = 0.0
        self.column: str | None = None
        self.rule: int | None = None
        self.editor_view = "Columns"

    @property
    def size(self) -> int:
        files = [table.content for table in self.tables.given.values() if isinstance(table, File)]
        return sum(upload.size for upload in (*self.uploads, self.old) if upload) + sum(
            len(f) for f in files if isinstance(f, bytes)
        )

    @property
    def is_begun(self) -> bool:
        return bool(self.uploads or self.draft)

    @property
    def expected(self) -> Expected:
        return Expected.of(self.draft.schema) if self.draft else Expected(self.read)

    @property
    def report(self) -> Summary | None:
        return self.report_under(self.draft.schema) if self.draft else None

    def report_under(self, schema: Schema) -> Summary | None:
        result = self.upload.check(schema, self.tables) if self.upload and not self.is_cancelled else None
        return result if isinstance(result, Summary) else None

    def result(self, upload: Upload) -> Summary | Unreadable | None:
        if self.draft is None or self.is_cancelled:
            return None
        result = upload.check(self.draft.schema, self.tables)
        if isinstance(result, Summary) and not self.draft.is_unsaved and not self.draft.is_example:
            upload.recording.record(self.history, result, self.draft.name)
        return result

    def since_last_run(self, report: Summary) -> dict[str, list[Problem]] | None:
        if self.upload is None or self.draft is None or self.draft.path is None or self.draft.is_example:
            return None
        return self.upload.recording.since_last_run(self.history, report, self.draft.name)

    def edit(self, edit: Edit) -> None:
        if self.draft:
            self.draft.edit(edit)

    def take(self, uploads: Sequence[Upload]) -> None:
        """Work on these files from now on, with the best schema for the first file that has one."""
        self.uploads, self.upload = list(uploads), uploads[0]
        self.is_cancelled, self.read = False, ReadOptions()
        candidates = [self.draft] if self.draft else []
        for choice in self.choices():
            with suppress(DatavalError):
                candidates += [] if choice is self.draft else [self._opened(choice)]
        each_file = (fits(upload, [draft.schema for draft in candidates]) for upload in uploads)
        scores = next(filter(any, each_file), [0.0] * len(candidates))
        if self.draft and (self.draft.is_unsaved or self._was_chosen) and scores[0]:
            return
        best = max(range(len(scores)), key=scores.__getitem__, default=None)
        if best is not None and scores[best]:
            self._use(candidates[best], chosen=False)
        elif not self._was_chosen:
            self._use(None, chosen=False)

    def take_files(self, files: Sequence[tuple[str, bytes]]) -> None:
        """A schema among the files is opened as one."""
        tables = [(name, content) for name, content in files if not name.lower().endswith((".yaml", ".yml"))]
        for name, content in files:
            if (name, content) not in tables:
                self.open_schema(name, content)
        if tables:
            self.take([Upload.of_file(name, content) for name, content in tables])

    def try_example(self) -> None:
        self.choose(_EXAMPLE_SCHEMA)
        self.take_files([(_EXAMPLE_DATA.name, _EXAMPLE_DATA.read_bytes())])
        self._was_chosen = False

    def supply_table(self, name: str, file: File) -> None:
        self.tables = Tables({**self.tables.given, name: file})

    def choices(self) -> list[Draft | Path]:
        """Unsaved drafts, the workspace's schemas, then the examples."""
        opened = {draft.path: draft for draft in self._drafts}
        paths = [*self.workspace.schemas(), *schemas_in(EXAMPLES)]
        homeless = [draft for draft in self._drafts if draft.path not in paths]
        return [*homeless, *(opened.get(path, path) for path in paths)]

    def choose(self, choice: Draft | Path | None) -> None:
        self._use(None if choice is None else self._opened(choice), chosen=choice is not None)

    def open_schema(self, name: str, content: bytes) -> None:
        text = schema_text(content, name)
        if name.lower().endswith(".json") and '"fields"' in text:
            schema, notices = import_table_schema(text, name)
            self.choose(Draft(Path(name).stem, schema))
            self.notices = notices
        else:
            self.choose(Draft.of_bytes(name, content))

    def start_blank(self) -> None:
        self.choose(Draft("untitled", parse_schema(_BLANK_SCHEMA)))

    def draft_from_upload(self) -> None:
        if self.upload:
            schema = infer_schema(self.upload.given, read=self.expected.read)
            self.choose(Draft(self.workspace.free_name(Path(self.upload.name).stem), schema))

    def save(self, name: str, replacing: bytes | None = None) -> None:
        if draft := self.draft:
            draft.save(self.workspace, name, replacing)
            self._drafts = [other for other in self._drafts if other is draft or other.path != draft.path]

    def _opened(self, choice: Draft | Path) -> Draft:
        if isinstance(choice, Path):
            choice = next((draft for draft in self._drafts if draft.path == choice), None) or Draft.of_file(
                choice
            )
        if choice not in self._drafts:
            self._drafts.append(choice)
        choice.follow_disk()
        return choice

    def _use(self, draft: Draft | None, chosen: bool) -> None:
        if draft is not self.draft:
            self.column, self.rule, self.notices = None, None, []
        self.draft, self._was_chosen, self.is_cancelled = draft, chosen, False
