"""The schemas that one visitor has open, and where they are in the one in use."""

from collections.abc import Sequence
from pathlib import Path

from dataval.errors import DatavalError
from dataval.readers.files import File
from dataval.schema.load import parse_schema
from dataval.schema.merging import Side
from dataval.support.names import distinct
from dataval.ui.state.draft import Draft
from dataval.ui.state.pending_import import PendingImport
from dataval.ui.state.saved_drafts import SavedDrafts
from dataval.workspace import EXAMPLES, Workspace, schemas_in

_BLANK_SCHEMA = "schema:\n  id:\n    type: string\n"


class OpenSchemas:
    def __init__(self, workspace: Workspace, saved: SavedDrafts | None) -> None:
        self.workspace, self._saved = workspace, saved
        self.last_editor: str | None = None
        """The browser tab that last changed the draft."""
        self.keeping_problem: str | None = None
        """Why unsaved drafts would not outlive the server."""
        self.draft: Draft | None = None
        self._drafts: list[Draft] = []
        """Every schema opened so far, so that switching between them loses no edit."""
        self._was_chosen = False
        self.is_cancelled = False
        self.notices: list[str] = []
        """What happened that the visitor did not ask for. They show until they are dismissed."""
        self.equal_fits: list[Draft] = []
        """The schemas that fit the files equally well, if there are several."""
        self.pending_import: PendingImport | None = None
        self._columns: dict[str | None, str | None] = {}
        self._rules: dict[str | None, str | None] = {}

    @property
    def table(self) -> str | None:
        """The one that the pages show, if the schema is that of a set."""
        return self.draft.table if self.draft else None

    def choose_table(self, table: str | None) -> None:
        if self.draft:
            self.draft.choose_table(table)

    @property
    def column(self) -> str | None:
        """The one that the editor shows. Each table has its own, as it has its own `rule`."""
        return self._columns.get(self.table)

    @column.setter
    def column(self, name: str | None) -> None:
        self._columns[self.table] = name

    @property
    def rule(self) -> str | None:
        return self._rules.get(self.table)

    @rule.setter
    def rule(self, rule_id: str | None) -> None:
        self._rules[self.table] = rule_id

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

    def choices(self) -> list[Draft | Path]:
        """Unsaved drafts, the workspace's schemas, then the examples."""
        opened = {draft.path: draft for draft in self._drafts}
        paths = [*self.workspace.schemas(), *schemas_in(EXAMPLES)]
        homeless = [draft for draft in self._drafts if draft.path not in paths]
        return [*homeless, *(opened.get(path, path) for path in paths)]

    def choose(self, choice: Draft | Path | None) -> None:
        self._use(None if choice is None else self._opened(choice), chosen=choice is not None)

    def open_schemas(self, files: Sequence[tuple[str, bytes]]) -> None:
        """dataval's own become drafts at once. All the others are one import, which awaits a decision."""
        from dataval.exchange.importing import is_own_schema  # sqlglot is slow to import.

        foreign = []
        for name, content in files:
            if is_own_schema(file := File(name, content, keeps_parts=True)):
                self._begin(Draft.of_bytes(name, content))
            else:
                foreign.append(file)
        self.pending_import = PendingImport(foreign) if foreign else None

    def finish_import(self) -> None:
        if (pending := self.pending_import) and not isinstance(pending.outcome, DatavalError):
            self._begin(Draft(self.workspace.free_name(pending.name), pending.outcome.schema))
            self.pending_import = None

    def start_blank(self) -> None:
        self._begin(Draft("untitled", parse_schema(_BLANK_SCHEMA)))

    def _begin(self, draft: Draft) -> None:
        """Use a new draft, under a name of its own. Beginning the same one twice gives one."""
        unsaved = [other for other in self._drafts if other.path is None]
        same = next(
            (other for other in unsaved if other.text == draft.text and not other.revision.unfinished), None
        )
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
            self._columns, self._rules, self.notices = {}, {}, []
        self.draft, self._was_chosen, self.is_cancelled, self.equal_fits = draft, chosen, False, []
