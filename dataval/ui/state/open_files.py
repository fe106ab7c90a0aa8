"""The files that one visitor has open, their results under the schema in use, and Undo across both."""

import threading
import time
from collections.abc import Sequence

from dataval.engine.execute import Options
from dataval.engine.references import Tables
from dataval.engine.result import Result
from dataval.engine.sets import SetResult
from dataval.readers.files import File
from dataval.readers.layout.header import LayoutHints
from dataval.report.summary import Outcome, Unreadable
from dataval.schema.edits import Edit
from dataval.schema.model import ReadOptions, Schema
from dataval.trends.changes import Changes
from dataval.trends.store import History
from dataval.ui.state.draft import Draft
from dataval.ui.state.ledger import Ledger
from dataval.ui.state.open_schemas import OpenSchemas
from dataval.ui.state.picking import belongs_in_history
from dataval.ui.state.recording import Recording
from dataval.ui.state.saved_drafts import SavedDrafts
from dataval.ui.state.table_set import TableSet
from dataval.ui.state.upload import Upload
from dataval.workspace import Workspace


class OpenFiles(OpenSchemas):
    def __init__(
        self, workspace: Workspace, owner: str | None = None, saved: SavedDrafts | None = None
    ) -> None:
        super().__init__(workspace, saved)
        self.owner = owner
        self.lock = threading.RLock()
        self.history = History(workspace)
        self.last_seen = time.monotonic()
        self.uploads: list[Upload] = []
        self.chosen_upload: Upload | None = None
        self._as_set: TableSet | None = None
        """The same files, for when the schema is that of a set."""
        self.separate: list[Upload] = []
        """The uploads that `upload` was combined from."""
        self._combined: Upload | None = None
        """Kept while they are checked separately, so that its corrections are not lost."""
        self.read = ReadOptions()
        """How to read a file while there is no schema to hold that."""
        self.tables = Tables()
        self.old: Upload | None = None
        """What the Compare page holds `upload` against."""
        self._old_set: TableSet | None = None
        self.compare_key: Sequence[str] = ()
        self.compare_tolerance = 0.0
        self.compare_with_schema = True
        self.difference: str | None = None
        self.editor_view = "Columns"

    @property
    def table_set(self) -> TableSet | None:
        return None if self.table is None else self._as_set

    @property
    def table_uploads(self) -> dict[str, Upload]:
        return self.table_set.uploads(self.draft.whole) if self.table_set and self.draft else {}

    @property
    def upload(self) -> Upload | None:
        """The one that the pages show."""
        return self.chosen_upload if self.table is None else self.table_uploads.get(self.table)

    @property
    def checked_uploads(self) -> list[Upload]:
        """Those that the verdict covers."""
        return list(self.table_uploads.values()) or self.uploads

    @property
    def uploads_in_hand(self) -> list[Upload]:
        """Those whose corrections bear on the table that is shown."""
        return list(self.table_uploads.values() or filter(None, [self.upload]))

    @property
    def old_upload(self) -> Upload | None:
        """If `old` holds tables of the set, the chosen one of them."""
        if (
            self._old_set
            and self.draft
            and self.table is not None
            and self._old_set.present(self.draft.whole)
        ):
            return self._old_set.uploads(self.draft.whole)[self.table]
        return self.old

    @property
    def idle_for(self) -> float:
        return time.monotonic() - self.last_seen

    @property
    def size(self) -> int:
        """The memory that its files and their results take."""
        tables = sum(table.size for table in self.tables.sources.values() if isinstance(table, File))
        return tables + sum(upload.size for upload in self._all_uploads)

    @property
    def _all_uploads(self) -> list[Upload | TableSet]:
        held: list[Upload | TableSet | None] = [*self.uploads, self.old, self._as_set, self._old_set]
        return list(dict.fromkeys(filter(None, held)))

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
            self.uploads, self.chosen_upload, self.old, self.tables = [], None, None, Tables()
            self.separate, self._combined, self._as_set, self._old_set = [], None, None, None
            self.notices = ["Your files were let go to make room for others'. Your draft is kept."]

    def keep_work(self) -> None:
        self.keep_drafts()
        for upload in [*self.uploads, *(self._as_set.opened if self._as_set else ())]:
            upload.bench.keep()

    @property
    def _histories(self) -> list[Draft | Ledger]:
        return [
            *([self.draft] if self.draft else []),
            *(upload.bench.ledger for upload in self.uploads_in_hand),
        ]

    @property
    def to_undo(self) -> Draft | Ledger | None:
        """The schema or the corrections, whichever changed last."""
        times = {at: history for history in self._histories if (at := history.undo_time) is not None}
        return times[max(times)] if times else None

    @property
    def to_redo(self) -> Draft | Ledger | None:
        times = {
            at: history for history in reversed(self._histories) if (at := history.redo_time) is not None
        }
        return times[min(times)] if times else None

    def undo(self) -> None:
        if history := self.to_undo:
            history.undo()
            self._show_table_of(history)

    def redo(self) -> None:
        if history := self.to_redo:
            history.redo()
            self._show_table_of(history)

    def _show_table_of(self, history: Draft | Ledger) -> None:
        """So that nothing is taken back out of sight."""
        for table, upload in self.table_uploads.items():
            if upload.bench.ledger is history:
                self.choose_table(table)

    @property
    def is_begun(self) -> bool:
        return bool(self._as_set or self.draft)

    @property
    def hints(self) -> LayoutHints:
        return LayoutHints.of(self.draft.schema) if self.draft else LayoutHints(self.read)

    @property
    def result(self) -> Result | None:
        return self.result_under(self.draft.whole) if self.draft else None

    def result_under(self, schema: Schema) -> Result | None:
        """`schema` is a version of the whole schema, or the draft's `base`."""
        if self.draft and self.table is not None and schema is self.draft.base:
            schema = self.draft.whole_base
        outcome = self._checked(self.upload, schema) if self.upload else None
        return outcome if isinstance(outcome, Result) else None

    @property
    def set_outcome(self) -> SetResult | Unreadable | None:
        if self.table_set is None or self.draft is None or self.is_cancelled:
            return None
        self._record(self.table_set.recording, outcome := self.table_set.check(self.draft.whole))
        return outcome

    def outcome(self, upload: Upload) -> Outcome | None:
        outcome = self._checked(upload, self.draft.whole) if self.draft else None
        if self.table is None:
            self._record(upload.recording, outcome)
        return outcome

    def _checked(self, upload: Upload, whole: Schema, corrected: bool = True) -> Outcome | None:
        if self.is_cancelled or bool(whole.tables) != (self.table is not None):
            return None
        if self.table_set is None:
            return upload.check(whole, self.tables, corrected)
        if isinstance(outcome := self.table_set.check(whole, corrected), Unreadable):
            return outcome
        return next(
            (outcome.tables[t] for t, own in self.table_set.uploads(whole).items() if own is upload), None
        )

    @property
    def options(self) -> Options:
        """Under these, an edit can be tried on the table that the pages show."""
        whole = self.set_outcome
        return whole.options if isinstance(whole, SetResult) else Options(tables=self.tables)

    @property
    def run(self) -> tuple[Recording, Result | SetResult] | None:
        """What the history would hold as one run."""
        if self.table_set and isinstance(whole := self.set_outcome, SetResult):
            return self.table_set.recording, whole
        return (self.upload.recording, result) if self.upload and (result := self.result) else None

    def _record(self, recording: Recording, outcome: Outcome | None) -> None:
        if (
            self.draft
            and self.keeps_history
            and isinstance(outcome, Result | SetResult)
            and belongs_in_history(outcome)
        ):
            recording.record(self.history, outcome, self.draft.name)

    @property
    def keeps_history(self) -> bool:
        return self.draft is not None and not self.draft.needs_saving and not self.draft.is_example

    def record_anyway(self) -> None:
        if self.draft and self.keeps_history and (run := self.run):
            run[0].record(self.history, run[1], self.draft.name)

    def since_last_run(self) -> Changes | None:
        if self.upload is None or self.draft is None or self.draft.path is None or self.draft.is_example:
            return None
        if not (run := self.run) or not belongs_in_history(run[1]):
            return None
        return run[0].since_last_run(self.history, run[1], self.draft.name)

    def edit(self, edit: Edit) -> None:
        if self.upload:
            self.upload.bench.is_held = False
        if self.draft:
            self.draft.edit(edit)
