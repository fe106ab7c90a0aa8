"""A schema that is being edited: the version in use, what has been typed but is not usable yet, and Undo."""

import codecs
import difflib
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from dataval.errors import DatavalError, SchemaError
from dataval.schema import edits
from dataval.schema.document import read_document
from dataval.schema.edits import Edit, Tree
from dataval.schema.load import parse_schema, read_schema_bytes, schema_text
from dataval.schema.merging import Conflict, Side, differences, merge
from dataval.schema.model import Schema
from dataval.support.phrases import listed
from dataval.ui.state.revision import (
    YAML,
    FieldKey,
    Revision,
    Unfinished,
    full_key,
    has_field,
    new_id,
    rule_ids_in,
    split_key,
)
from dataval.workspace import EXAMPLES, Workspace

__all__ = ["YAML", "Draft", "FieldKey", "OutdatedEditError", "new_id", "plain_message"]

_MOST_UNDOS = 200


class OutdatedEditError(DatavalError):
    """The key was changed in another tab after this one showed it."""


class Draft:
    """In a set, `schema`, `base`, `tree`, `unfinished` and `edit` are those of the chosen table."""

    def __init__(
        self, name: str, schema: Schema, path: Path | None = None, content: bytes | None = None
    ) -> None:
        self.name, self.path = name, path
        self.whole_base, self.base_content = schema, content
        """The schema and its file as they were opened, or last saved by anyone."""
        self.saved_content: bytes | None = None
        """What this draft's author last saved."""
        self.conflicts: tuple[Conflict, ...] = ()
        """Between this draft and what someone else has saved."""
        self._done: list[Revision] = []
        self._undone: list[Revision] = []
        self._others_saves: list[tuple[str, str]] = []
        self._settlements: dict[int, tuple[Schema, bytes | None]] = {}
        """By the number of steps that it took, the base from before each conflict that was settled."""
        self._seen: Revision | None = None
        self.whole, text = schema, schema.to_yaml()
        self.whole_tree: Tree = read_document(text).tree
        self.revision = Revision(text, rule_ids_in(text), table=next(iter(schema.tables), None))

    @classmethod
    def of_bytes(cls, file_name: str, content: bytes, path: Path | None = None) -> "Draft":
        schema = parse_schema(schema_text(content, file_name), file_name)
        return cls(Path(file_name).stem, schema, path, content)

    @classmethod
    def of_file(cls, path: Path) -> "Draft":
        return cls.of_bytes(path.name, read_schema_bytes(path), path)

    @property
    def text(self) -> str:
        return self.revision.text

    @property
    def unfinished(self) -> Mapping[FieldKey, Unfinished]:
        entries = ((*split_key(key), entry) for key, entry in self.revision.unfinished.items())
        return {key: entry for table, key, entry in entries if table in (None, self.table)}

    @property
    def table(self) -> str | None:
        return self.revision.table

    @property
    def schema(self) -> Schema:
        return self.part_of(self.whole)

    @property
    def base(self) -> Schema:
        return self.part_of(self.whole_base)

    @property
    def tree(self) -> Tree:
        return edits.table_trees(self.whole_tree)[self.table]

    def part_of(self, whole: Schema) -> Schema:
        """The chosen table in another version of the schema, or as it is now if that version lacks it."""
        if self.table is None:
            return self.whole if whole.tables else whole
        return whole.tables.get(self.table) or self.whole.tables[self.table]

    def choose_table(self, table: str | None) -> None:
        if table != self.table and table in self.whole.tables:
            self.revision = replace(self.revision, table=table)

    @property
    def is_example(self) -> bool:
        return self.path is not None and self.path.parent == EXAMPLES

    @property
    def is_edited(self) -> bool:
        return self.text != self.whole_base.to_yaml()

    @property
    def needs_saving(self) -> bool:
        return self.is_edited or self.path is None

    @property
    def has_unsaved_work(self) -> bool:
        return self.needs_saving or bool(self.revision.unfinished)

    @property
    def undo_time(self) -> float | None:
        """When the step that Undo would take back was made, if there is one."""
        return self.revision.made_at if self._done else None

    @property
    def redo_time(self) -> float | None:
        return self._undone[-1].made_at if self._undone else None

    @property
    def content(self) -> bytes:
        if self.base_content is None:
            return self.text.encode()
        mark = codecs.BOM_UTF8 if self.base_content.startswith(codecs.BOM_UTF8) else b""
        return mark + self.text.encode() if self.is_edited else self.base_content

    def tried(self, edit: Edit) -> Schema:
        """The whole schema as it would be after the edit."""
        return edits.edited(self.whole, edits.in_table(self.table, edit))

    def edit(self, edit: Edit, rule_ids: tuple[str, ...] | None = None) -> None:
        """`rule_ids` are those of the rules afterwards, if the edit knows them."""
        self.edit_whole(edits.in_table(self.table, edit), rule_ids)

    def edit_whole(self, edit: Edit, rule_ids: tuple[str, ...] | None = None) -> None:
        if self._seen is None:
            self._advance(edits.edited(self.whole, edit), rule_ids)
            return
        merged = merge(
            self._seen.text, edits.edited(parse_schema(self._seen.text), edit).to_yaml(), self.text
        )
        if merged.conflicts:
            advice = "To replace that, enter yours again."
            raise OutdatedEditError(f"This was changed in another tab. {merged.conflicts[0]}. {advice}")
        self._advance(parse_schema(merged.text))

    @contextmanager
    def as_seen(self, revision: Revision | None) -> Iterator[None]:
        """Take edits as made to this earlier revision, which a tab still showed when it sent them."""
        self._seen = revision
        try:
            yield
        finally:
            self._seen = None

    def enter(self, key: FieldKey, label: str, entry: Any, apply: Callable[[], object]) -> None:
        """Apply a field's entry, or else keep it as unfinished. Either is one step for Undo."""
        before, refused, key = self.revision, {}, full_key(self.table, key)
        try:
            apply()
        except OutdatedEditError:
            raise
        except DatavalError as error:
            refused = {key: Unfinished(label, entry, plain_message(error))}
        others = {other: kept for other, kept in self.revision.unfinished.items() if other != key}
        if self.revision is before:
            self.advance_to(replace(before, unfinished=others | refused))
        else:
            self.revision = replace(self.revision, unfinished=others | refused)

    def discard(self, key: FieldKey) -> None:
        self.enter(key, "", None, lambda: None)

    def type_text(self, text: str, over: str) -> None:
        """Take YAML that was typed into the text `over`. Edits made elsewhere since then are merged in."""
        # Browsers turn every line end into LF.
        typed = text.replace("\n", "\r\n") if "\r\n" in over else text

        def apply() -> None:
            merged = merge(over, parse_schema(typed).to_yaml(), self.text)
            if merged.conflicts:
                advice = "Discard this text, or make it agree."
                raise DatavalError(f"It was changed elsewhere meanwhile. {merged.conflicts[0]}. {advice}")
            self._advance(parse_schema(merged.text))

        self.enter(YAML, "YAML text", [text, over], apply)

    def rule_keys(self, rule_id: str) -> Tree | None:
        ids = self.revision.rule_ids
        return dict(self.tree["rules"][ids.index(rule_id)]) if rule_id in ids else None

    def set_rule(self, rule_id: str, keys: Tree | None) -> None:
        """Change or add the rule with this id. Without keys, delete it if it is still there."""
        ids = (self._seen or self.revision).ids.get(self.table, ())
        index = ids.index(rule_id) if rule_id in ids else None
        after = tuple(other for other in dict.fromkeys([*ids, rule_id]) if keys or other != rule_id)
        self.edit(lambda tree: edits.set_rule(tree, index, keys), after)

    def undo(self) -> None:
        if base := self._settlements.pop(len(self._done), None):
            # With the old base, the other's save is news again, and the choice comes back.
            (self.whole_base, self.base_content), self._undone = base, []
            del self._others_saves[self._done[-1].merges :]
            self._show(self._done.pop())
        elif self._done:
            # Both show the table in which the step was taken.
            self._undone.append(replace(self.revision, table=self._done[-1].table))
            self._return_to(self._done.pop())

    def redo(self) -> None:
        if self._undone:
            self._done.append(replace(self.revision, table=self._undone[-1].table))
            self._return_to(self._undone.pop())

    def discard_edits(self) -> None:
        self.advance_to(replace(self._revised(self.whole_base.to_yaml()), unfinished={}))

    def changed_on_disk(self) -> bool:
        return (
            self.path is not None
            and self.path.is_file()
            and read_schema_bytes(self.path) != self.base_content
        )

    def follow_disk(self, preferred: Side | None = None) -> str | None:
        """Merge in what someone else has saved, and say what that was. A conflict waits for `preferred`."""
        self.conflicts = ()
        if self.path is None or not self.changed_on_disk():
            return None
        theirs, before = Draft.of_file(self.path), self.whole_base.to_yaml()
        merged = merge(before, self.text, theirs.text, preferred or "mine")
        if merged.conflicts and preferred is None:
            self.conflicts = merged.conflicts
            return None
        self._others_saves.append((before, theirs.text))
        if merged.conflicts:
            self._done.append(self.revision)
            self._settlements[len(self._done)] = self.whole_base, self.base_content
        self.whole_base, self.base_content = theirs.whole, theirs.base_content
        self._show(self._revised(merged.text))
        changes = listed(differences(before, theirs.text), 5) or "only its comments or layout differ"
        return f"Someone else has saved {self.path.name}: {changes}."

    def diff(self, against: Path | None = None) -> str:
        """What saving would change in the file `against`, if it exists, or else in the draft's own file."""
        before = self.whole_base.to_yaml() if self.path else ""
        if against and against.is_file():
            before = read_schema_bytes(against).decode("utf-8-sig", "replace")
        lines = difflib.unified_diff(before.splitlines(), self.text.splitlines(), lineterm="", n=2)
        return "\n".join(list(lines)[2:])

    def overwrites_others(self, path: Path) -> bool:
        """Whether saving there would lose something that this draft has never held."""
        return path.is_file() and (path != self.path or self.changed_on_disk())

    def save(self, workspace: Workspace, name: str, replacing: bytes | None = None) -> None:
        """`replacing` is the content, other than this draft's own, that the user has agreed to overwrite."""
        with workspace.lock:
            path = workspace.schema_path(name)
            if self.overwrites_others(path) and read_schema_bytes(path) != replacing:
                raise DatavalError(
                    f"{path.name} has changed on disk. Look at the differences, and save again."
                )
            content = self.content
            workspace.save_schema(name, content)
        self.name, self.path, self.whole_base, self.base_content = path.stem, path, self.whole, content
        self.conflicts, self.saved_content, self._settlements = (), content, {}

    def advance_to(self, revision: Revision, schema: Schema | None = None) -> None:
        """Take one step that Undo can take back."""
        if revision != self.revision:
            earlier = self.revision
            self._show(replace(revision, made_at=time.monotonic()), schema)
            self._done, self._undone = (
                [*(self._done if self._settlements else self._done[-_MOST_UNDOS:]), earlier],
                [],
            )

    def _advance(self, whole: Schema, rule_ids: tuple[str, ...] | None = None) -> None:
        revision = self._revised(whole.to_yaml())
        ids = revision.ids if rule_ids is None else {**revision.ids, self.table: rule_ids}
        kept = {key: entry for key, entry in revision.unfinished.items() if has_field(whole, key)}
        self.advance_to(replace(revision, ids=ids, unfinished=kept), whole)

    def _revised(self, text: str, of: Revision | None = None) -> Revision:
        """A revision with other text, in which each rule keeps its id."""
        of = of or self.revision
        ids = of.ids if text == of.text else rule_ids_in(text, of)
        return replace(of, text=text, ids=ids, merges=len(self._others_saves))

    def _return_to(self, revision: Revision) -> None:
        """Undo takes back only this author's own edits."""
        text = revision.text
        for before, theirs in self._others_saves[revision.merges :]:
            text = merge(before, text, theirs).text
        self._show(self._revised(text, revision))

    def _show(self, revision: Revision, schema: Schema | None = None) -> None:
        if revision.text != self.text:
            self.whole = schema or parse_schema(revision.text)
            self.whole_tree = read_document(revision.text).tree
        if revision.table not in revision.ids:
            revision = replace(revision, table=next(iter(revision.ids)))
        self.revision = revision


def plain_message(error: DatavalError) -> str:
    """For showing beside the field at fault, where a line number would not help."""
    if not isinstance(error, SchemaError):
        return str(error)
    message = " ".join(fault.message for fault in error.faults[:3])
    return message[0].upper() + message[1:]
