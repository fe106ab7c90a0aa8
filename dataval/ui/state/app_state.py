"""Everything that one visitor is working on, and the ways in which files come to be part of it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from dataval.correcting.loading import kind_of_corrections, lines_of, open_corrections
from dataval.drafting.infer import infer_schema
from dataval.engine.references import Tables
from dataval.engine.result import Result
from dataval.errors import DatavalError, ReadError
from dataval.readers.corrected.source import Corrected
from dataval.readers.databases.database import Database
from dataval.readers.files import File
from dataval.readers.notes import AppliedCorrections
from dataval.readers.sets import Candidate
from dataval.report.summary import Unreadable
from dataval.schema import edits
from dataval.schema.document import read_document
from dataval.schema.model import ReadOptions
from dataval.support.phrases import counted
from dataval.ui.state.draft import Draft
from dataval.ui.state.open_files import OpenFiles
from dataval.ui.state.picking import draft_scores
from dataval.ui.state.table_set import TableSet
from dataval.ui.state.upload import Upload
from dataval.workspace import EXAMPLES

Files = Sequence[tuple[str, bytes]]


class AppState(OpenFiles):
    def take(self, uploads: Sequence[Upload]) -> None:
        """Work on these files from now on, with the schema that fits them best."""
        self._pick_schema(self._replace_uploads(uploads))

    def take_database(self, name: str, tables: Mapping[str, Database]) -> None:
        """Work on these tables as a set. Only those that its schema names are read."""
        self._pick_schema(self._replace_uploads([], TableSet(name, tables, self.workspace)))
        if self.table is None and not self.equal_fits:
            self.notices = [f"No schema for a set of tables fits {name}. Choose one, or upload one."]

    def take_old(self, upload: Upload) -> None:
        self.old, self._old_set, self.is_cancelled = upload, TableSet.of([upload], self.workspace), False

    def _pick_schema(self, as_set: TableSet) -> None:
        candidates = [self.draft] if self.draft else []
        for choice in self.choices():
            with suppress(DatavalError):
                candidates += [] if choice is self.draft else [self._opened(choice)]
        scores = draft_scores(self.uploads, as_set, candidates)
        if self.draft and (self.draft.has_unsaved_work or self._was_chosen) and scores[0]:
            return
        best = [draft for draft, score in zip(candidates, scores, strict=True) if 0 < score == max(scores)]
        best = [draft for draft in best if not draft.is_example] or best
        if best or not self._was_chosen:
            self._use(best[0] if len(best) == 1 else None, chosen=False)
        self.equal_fits = best if len(best) > 1 else []

    def take_files(self, files: Files) -> None:
        """A schema among the files is opened as one, and corrections to the open file are applied to it."""
        schemas = [file for file in files if file[0].lower().endswith((".yaml", ".yml", ".sql"))]
        uploads = [Upload.of_file(*file) for file in files if file not in schemas]
        if not schemas and len(uploads) == 1 and self._has_taken_as_corrections(*files[0]):
            return
        if not schemas and self._has_joined_set(uploads):
            return
        try:
            if schemas:
                self.open_schemas(schemas)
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
            if self.pending_import:
                self._use(None, chosen=False)
        elif uploads:
            self.take(uploads)

    def _has_joined_set(self, uploads: Sequence[Upload]) -> bool:
        """Tables that the open set lacks join it, and one table alone replaces its namesake.

        Anything else is a new set: it must not pass on the strength of the last one's tables.
        """
        if not (self.table_set and self.draft and uploads):
            return False
        present = self.table_set.present(self.draft.whole)
        new = TableSet.of(uploads, self.workspace).present(self.draft.whole)
        is_alone = [found.label for found in new.values()] == [uploads[0].name] and len(present) > 1
        if not present or len(new) < len(uploads) or (new.keys() & present and not is_alone):
            return False
        self._supply(new)
        return True

    def supply_to_set(self, table: str, file: File) -> None:
        self._supply({table: Candidate(table, file.name, file)})

    def _supply(self, tables: Mapping[str, Candidate]) -> None:
        if self.table_set:
            self.table_set.supply(tables)
            news = [f"{found.label} is now the table {table}." for table, found in tables.items()]
            self.notices, self.is_cancelled = (
                [" ".join([*news, "The other tables stay as they were."])],
                False,
            )

    def take_corrections(self, name: str, content: bytes) -> None:
        self._take_corrections(name, self._corrections_in(File(name, content)))

    def _corrections_in(self, file: File) -> AppliedCorrections:
        """What a corrections file, or corrected rows that come back, would do to the table that is shown."""
        original = self._checked(self.upload, self.draft.whole, False) if self.upload and self.draft else None
        if not isinstance(original, Result):
            raise ReadError(
                original.error
                if isinstance(original, Unreadable)
                else "Corrections need a file that has been checked."
            )
        lines = lines_of(open_corrections(file, original.source), lambda: original)
        return Corrected(original.source, original.schema, lines).corrections

    def _has_taken_as_corrections(self, name: str, content: bytes) -> bool:
        """Rows that come back from another original are a table of their own.

        In a set they go to the table that they came from, whichever is chosen.
        """
        file, chosen = File(name, content, keeps_parts=True), self.table
        for table in dict.fromkeys([chosen, *self.table_uploads]):
            self.choose_table(table)
            if (found := self._fitting_corrections(file)) is not None:
                self._take_corrections(name, found)
                return True
        self.choose_table(chosen)
        return False

    def _fitting_corrections(self, file: File) -> AppliedCorrections | None:
        result = self.result
        if not result or result.source.origin.absence or (kind := kind_of_corrections(file, result)) is None:
            return None
        found = self._corrections_in(file)
        return None if kind == "rows" and found.misfits and not len(found.touched) else found

    def _take_corrections(self, name: str, found: AppliedCorrections) -> None:
        if self.upload and found.lines is not None:
            taken = counted(
                self.upload.bench.correct(f"From {name}", found.lines), "new correction", grouped=True
            )
            left = [f"{counted(len(found.misfits), 'line')} could not be applied:", *found.misfits[:8]]
            self.notices = [f"{name} gave {taken} to {self.upload.name}.", *(left if found.misfits else [])]

    def _replace_uploads(self, uploads: Sequence[Upload], as_set: TableSet | None = None) -> TableSet:
        for upload in uploads:
            upload.keep_corrections_in(self.workspace)
        self.uploads, self.separate, self._combined = list(uploads), [], None
        self.chosen_upload, self._as_set = (
            next(iter(uploads), None),
            as_set or TableSet.of(uploads, self.workspace),
        )
        self.is_cancelled, self.read, self.notices, self.equal_fits = False, ReadOptions(), [], []
        return self._as_set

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
        self.separate, self.uploads, self.chosen_upload = self.uploads, [self._combined], self._combined

    def add_to_combined(self, files: Files) -> None:
        if self.separate and (before := self.upload):
            self.separate += [Upload.of_file(*file) for file in files]
            self.chosen_upload = self._combined = after = Upload.combined(self.separate)
            self.uploads, self._as_set = [after], TableSet.of(self.separate, self.workspace)
            after.keep_corrections_in(self.workspace)
            for step in before.bench.ledger.steps:
                after.bench.correct(step.label, step.lines)

    def split(self) -> None:
        if self.separate and self.upload:
            if self.upload.bench.ledger.steps:
                self.notices = [
                    "The combined table keeps its corrections. Combine the files to see them again."
                ]
            self.upload.forget_results()
            self.uploads, self.chosen_upload, self.separate = self.separate, self.separate[0], []

    def try_example(self) -> None:
        self._try(EXAMPLES / "boat_rating.yaml", [EXAMPLES / "boat_rating_sample.csv"])

    def try_example_set(self) -> None:
        self._try(EXAMPLES / "marine_book.yaml", sorted((EXAMPLES / "marine_book").glob("*.csv")))

    def _try(self, schema: Path, files: Sequence[Path]) -> None:
        self.choose(schema)
        self.take([Upload.of_file(path.name, path.read_bytes()) for path in files])
        self._was_chosen = False

    def supply_table(self, name: str, file: File) -> None:
        self.tables = Tables({**self.tables.sources, name: file})

    def add_table(self, name: str) -> None:
        """Its columns are drafted from the file or sheet of that name, if there is one."""
        if draft := self.draft:
            blank, keys = edits.edited(draft.whole, lambda tree: edits.add_table(tree, name)), None
            if self.table_set and not (upload := self.table_set.uploads(blank)[name]).is_missing:
                with suppress(ReadError):  # The table's own verdict will say so.
                    keys = read_document(infer_schema(upload.readable).to_yaml()).tree
            draft.edit_whole(lambda tree: edits.add_table(tree, name, keys))
            draft.choose_table(name)

    def draft_from_upload(self) -> None:
        if self.upload:
            schema = infer_schema(self.upload.readable, read=self.read)
            self._begin(Draft(self.workspace.free_name(self.upload.stem), schema))
