"""Everything that one visitor is working on."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from dataval.correcting.loading import kind_of_corrections
from dataval.drafting.infer import infer_schema
from dataval.engine.references import Tables
from dataval.engine.result import Result
from dataval.errors import DatavalError
from dataval.readers.files import File
from dataval.readers.layout.header import LayoutHints
from dataval.readers.notes import AppliedCorrections
from dataval.report.summary import Outcome
from dataval.schema.edits import Edit
from dataval.schema.load import parse_schema, schema_text
from dataval.schema.merging import Side
from dataval.schema.model import ReadOptions, Schema
from dataval.schema.table_schema.importing import import_table_schema
from dataval.support.names import distinct
from dataval.support.phrases import counted
from dataval.trends.changes import Changes
from dataval.trends.store import History
from dataval.ui.state.draft import Draft
from dataval.ui.state.ledger import Ledger
from dataval.ui.state.picking import belongs_in_history, fit_scores
from dataval.ui.state.saved_drafts import SavedDrafts
from dataval.ui.state.upload import Upload
from dataval.workspace import EXAMPLES, Workspace, schemas_in

_EXAMPLE_SCHEMA, _EXAMPLE_DATA = EXAMPLES / "boat_rating.yaml", EXAMPLES / "boat_rating_sample.csv"
_BLANK_SCHEMA = "schema:\n  id:\n    type: string\n"


Files = Sequence[tuple[str, bytes]]


class AppState:
    def __init__(
        self, workspace: Workspace, owner: str | None = None, saved: SavedDrafts | None = None
    ) -> None:
        self.workspace, self.owner, self._saved = workspace, owner, saved
        self.lock = threading.RLock()
        self.history = History(workspace)
        self.last_seen = time.monotonic()
        self.last_editor: str | None = None
        """The browser tab that last changed the draft."""
        self.keeping_problem: str | None = None
        """Why unsaved drafts would not outlive the server."""
        self.uploads: list[Upload] = []
        self.upload: Upload | None = None
        """The one that the pages show."""
        self.separate: list[Upload] = []
        """The uploads that `upload` was combined from."""
        self._combined: Upload | None = None
        """Kept while they are checked separately, so that its corrections are not lost."""
        self.draft: Draft | None = None
        self._drafts: list[Draft] = []
        """Every schema opened so far, so that switching between them loses no edit."""
        self._was_chosen = False
        self.read = ReadOptions()
        """How to read a file while there is no schema to hold that."""
        self.tables = Tables()
        self.is_cancelled = False
        self.notices: list[str] = []
        """What happened that the visitor did not ask for. They show until they are dismissed."""
        self.equal_fits: list[Draft] = []
        """The schemas that fit the files equally well, if there are several."""
        self.old: Upload | None = None
        """What the Compare page holds `upload` against."""
        self.compare_key: Sequence[str] = ()
        self.compare_tolerance = 0.0
        self.compare_with_schema = True
        self.difference: str | None = None
        self.column: str | None = None
        self.rule: str | None = None
        self.editor_view = "Columns"

    @property
    def idle_for(self) -> float:
        return time.monotonic() - self.last_seen

    @property
    def size(self) -> int:
        """The memory that its files and their results take."""
        tables = sum(table.size for table in self.tables.sources.values() if isinstance(table, File))
        return tables + sum(upload.size for upload in self._all_uploads)

    @property
    def _all_uploads(self) -> list[Upload]:
        return list(dict.fromkeys(filter(None, [*self.uploads, self.old])))

    def measure(self) -> None:
        for upload in self._all_uploads:
            upload.measure()

    def forget_results(self) -> None:
        """Let go of all that can be worked out again, unless a page is using it."""
        if self.lock.acquire(blocking=False):
            try:
                for upload in self._all_uploads:
                    upload.forget_results()
            finally:
                self.lock.release()

    def forget_files(self) -> None:
        if self.size:
            self.uploads, self.upload, self.old, self.tables = [], None, None, Tables()
            self.separate, self._combined = [], None
            self.notices = ["Your files were let go to make room for others'. Your draft is kept."]

    def keep_work(self) -> None:
        self.keep_drafts()
        for upload in self.uploads:
            upload.bench.keep()

    @property
    def _histories(self) -> list[Draft | Ledger]:
        return [*([self.draft] if self.draft else []), *([self.upload.bench.ledger] if self.upload else [])]

    @property
    def to_undo(self) -> Draft | Ledger | None:
        """The schema or the corrections, whichever changed last."""
        times = [
            (at, n) for n, history in enumerate(self._histories) if (at := history.undo_time) is not None
        ]
        return self._histories[max(times)[1]] if times else None

    @property
    def to_redo(self) -> Draft | Ledger | None:
        times = [
            (at, n) for n, history in enumerate(self._histories) if (at := history.redo_time) is not None
        ]
        return self._histories[min(times)[1]] if times else None

    def undo(self) -> None:
        if history := self.to_undo:
            history.undo()

    def redo(self) -> None:
        if history := self.to_redo:
            history.redo()

    def keep_drafts(self) -> None:
        unsaved = [draft for draft in self._drafts if draft.has_unsaved_work]
        try:
            if self._saved:
                self._saved.keep(sorted(unsaved, key=lambda draft: draft is not self.draft))
            self.keeping_problem = None
        except DatavalError as error:
            self.keeping_problem = f"{error} Your draft would not outlive a restart, so download its YAML."

    def follow_disk(self, preferred: Side | None = None) -> None:
        if self.draft and (news := self.draft.follow_disk(preferred)):
            self.notices, self.last_editor = [*self.notices[-3:], news], None
            self.keep_drafts()

    @property
    def is_begun(self) -> bool:
        return bool(self.uploads or self.draft)

    @property
    def hints(self) -> LayoutHints:
        return LayoutHints.of(self.draft.schema) if self.draft else LayoutHints(self.read)

    @property
    def result(self) -> Result | None:
        return self.result_under(self.draft.schema) if self.draft else None

    def result_under(self, schema: Schema) -> Result | None:
        outcome = self.upload.check(schema, self.tables) if self.upload and not self.is_cancelled else None
        return outcome if isinstance(outcome, Result) else None

    def outcome(self, upload: Upload) -> Outcome | None:
        if self.draft is None or self.is_cancelled:
            return None
        outcome = upload.check(self.draft.schema, self.tables)
        if isinstance(outcome, Result) and self.keeps_history and belongs_in_history(outcome):
            upload.recording.record(self.history, outcome, self.draft.name)
        return outcome

    @property
    def keeps_history(self) -> bool:
        return self.draft is not None and not self.draft.needs_saving and not self.draft.is_example

    def record_anyway(self) -> None:
        if self.upload and self.draft and self.keeps_history and (result := self.result):
            self.upload.recording.record(self.history, result, self.draft.name)

    def since_last_run(self, result: Result) -> Changes | None:
        if self.upload is None or self.draft is None or self.draft.path is None or self.draft.is_example:
            return None
        if not belongs_in_history(result):
            return None
        return self.upload.recording.since_last_run(self.history, result, self.draft.name)

    def edit(self, edit: Edit) -> None:
        if self.upload:
            self.upload.bench.is_held = False
        if self.draft:
            self.draft.edit(edit)

    def take(self, uploads: Sequence[Upload]) -> None:
        """Work on these files from now on, with the best schema for the first file that has one."""
        self._replace_uploads(uploads)
        candidates = [self.draft] if self.draft else []
        for choice in self.choices():
            with suppress(DatavalError):
                candidates += [] if choice is self.draft else [self._opened(choice)]
        each_file = (fit_scores(upload, [draft.schema for draft in candidates]) for upload in uploads)
        scores = next(filter(any, each_file), [0.0] * len(candidates))
        if self.draft and (self.draft.has_unsaved_work or self._was_chosen) and scores[0]:
            return
        best = [draft for draft, score in zip(candidates, scores, strict=True) if 0 < score == max(scores)]
        best = [draft for draft in best if not draft.is_example] or best
        if best or not self._was_chosen:
            self._use(best[0] if len(best) == 1 else None, chosen=False)
        self.equal_fits = best if len(best) > 1 else []

    def take_files(self, files: Files) -> None:
        """A schema among the files is opened as one, and corrections to the open file are applied to it."""
        schemas = [file for file in files if file[0].lower().endswith((".yaml", ".yml"))]
        uploads = [Upload.of_file(*file) for file in files if file not in schemas]
        if not schemas and len(uploads) == 1 and self._has_taken_as_corrections(*files[0]):
            return
        try:
            for name, content in schemas:
                self.open_schema(name, content)
        except DatavalError as error:
            if not uploads:
                raise
            # No other schema stands in for the one that was meant.
            self._replace_uploads(uploads)
            self._use(None, chosen=False)
            self.notices = [str(error)]
            return
        if uploads and schemas:
            self._replace_uploads(uploads)
        elif uploads:
            self.take(uploads)

    def take_corrections(self, name: str, content: bytes) -> None:
        if self.upload and self.draft:
            self._take_corrections(
                name, self.upload.corrections_in(File(name, content), self.draft.schema, self.tables)
            )

    def _has_taken_as_corrections(self, name: str, content: bytes) -> bool:
        """Rows that come back from another original are a table of their own."""
        file, result = File(name, content, keeps_parts=True), self.result
        if not (self.upload and result) or (kind := kind_of_corrections(file, result)) is None:
            return False
        found = self.upload.corrections_in(file, result.schema, self.tables)
        if kind == "rows" and found.misfits and not len(found.touched):
            return False
        self._take_corrections(name, found)
        return True

    def _take_corrections(self, name: str, found: AppliedCorrections) -> None:
        if self.upload and found.lines is not None:
            taken = counted(
                self.upload.bench.correct(f"From {name}", found.lines), "new correction", grouped=True
            )
            left = [f"{counted(len(found.misfits), 'line')} could not be applied:", *found.misfits[:8]]
            self.notices = [f"{name} gave {taken} to {self.upload.name}.", *(left if found.misfits else [])]

    def _replace_uploads(self, uploads: Sequence[Upload]) -> None:
        for upload in uploads:
            upload.keep_corrections_in(self.workspace)
        self.uploads, self.upload, self.separate, self._combined = list(uploads), uploads[0], [], None
        self.is_cancelled, self.read, self.notices, self.equal_fits = False, ReadOptions(), [], []

    def combine(self) -> None:
        """Work on the open files as one table, with the corrections that each has."""
        if len(self.uploads) < 2:
            return
        if self._combined is None:
            self._combined = Upload.combined(self.uploads)
            self._combined.keep_corrections_in(self.workspace)
        for upload in self.uploads:
            if self.draft:
                self._combined.adopt_corrections(upload, self.draft.schema)
            upload.forget_results()
        self.separate, self.uploads, self.upload = self.uploads, [self._combined], self._combined

    def add_to_combined(self, files: Files) -> None:
        if self.separate and (before := self.upload):
            self.separate += [Upload.of_file(*file) for file in files]
            self.upload = self._combined = Upload.combined(self.separate)
            self.uploads = [self.upload]
            self.upload.keep_corrections_in(self.workspace)
            for step in before.bench.ledger.steps:
                self.upload.bench.correct(step.label, step.lines)

    def split(self) -> None:
        if self.separate and self.upload:
            if self.upload.bench.ledger.steps:
                self.notices = [
                    "The combined table keeps its corrections. Combine the files to see them again."
                ]
            self.upload.forget_results()
            self.uploads, self.upload, self.separate = self.separate, self.separate[0], []

    def try_example(self) -> None:
        self.choose(_EXAMPLE_SCHEMA)
        self.take_files([(_EXAMPLE_DATA.name, _EXAMPLE_DATA.read_bytes())])
        self._was_chosen = False

    def supply_table(self, name: str, file: File) -> None:
        self.tables = Tables({**self.tables.sources, name: file})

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
            self._begin(Draft(Path(name).stem, schema))
            self.notices = (
                ["Not everything in the Table Schema could be carried over:", *notices] if notices else []
            )
        else:
            self._begin(Draft.of_bytes(name, content))

    def start_blank(self) -> None:
        self._begin(Draft("untitled", parse_schema(_BLANK_SCHEMA)))

    def draft_from_upload(self) -> None:
        if self.upload:
            schema = infer_schema(self.upload.readable, read=self.read)
            self._begin(Draft(self.workspace.free_name(self.upload.stem), schema))

    def _begin(self, draft: Draft) -> None:
        """Use a new draft, under a name of its own. Beginning the same one twice gives one."""
        unsaved = [other for other in self._drafts if other.path is None]
        same = next((other for other in unsaved if other.text == draft.text and not other.unfinished), None)
        [draft.name] = distinct([draft.name], taken=(other.name for other in unsaved))
        self.choose(same or draft)

    def save(self, name: str, replacing: bytes | None = None) -> None:
        if draft := self.draft:
            draft.save(self.workspace, name, replacing)
            self._drafts = [other for other in self._drafts if other is draft or other.path != draft.path]
            self.keep_drafts()

    def _opened(self, choice: Draft | Path) -> Draft:
        if isinstance(choice, Path):
            choice = next((draft for draft in self._drafts if draft.path == choice), None) or Draft.of_file(
                choice
            )
        if choice not in self._drafts:
            self._drafts.append(choice)
        if not choice.has_unsaved_work and choice is not self.draft:
            choice.follow_disk()
        return choice

    def _use(self, draft: Draft | None, chosen: bool) -> None:
        if draft is not self.draft:
            self.column, self.rule, self.notices = None, None, []
        self.draft, self._was_chosen, self.is_cancelled, self.equal_fits = draft, chosen, False, []
