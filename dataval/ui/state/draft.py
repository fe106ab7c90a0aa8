"""A schema that is being edited: the version in use, what has been typed but is not usable yet, and Undo."""

import codecs
import difflib
import secrets
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from dataval.errors import DatavalError, SchemaError
from dataval.schema import edits
from dataval.schema.document import read_document
from dataval.schema.edits import Edit, Tree
from dataval.schema.load import parse_schema, read_schema_bytes, schema_text
from dataval.schema.merging import Conflict, Side, differences, merge, origins_of
from dataval.schema.model import Schema
from dataval.support.phrases import listed
from dataval.workspace import EXAMPLES, Workspace

FieldKey = tuple[str, ...]
"""What a form field edits, such as ("column", "hp", "range") or ("rule", its id)."""

YAML: FieldKey = ("yaml",)
_MOST_UNDOS = 200


class Unfinished(NamedTuple):
    """Something entered that the schema cannot take yet."""

    label: str
    entry: Any
    problem: str


@dataclass(frozen=True)
class Revision:
    """One state of a draft, to which Undo and Redo can return."""

    text: str
    """The schema in use, which is never faulty."""
    rule_ids: tuple[str, ...]
    unfinished: Mapping[FieldKey, Unfinished] = field(default_factory=dict)
    merges: int = 0
    """How many of other people's saves it includes."""
    made_at: float = field(default=0, compare=False)


class OutdatedEditError(DatavalError):
    """The key was changed in another tab after this one showed it."""


class Draft:
    def __init__(
        self, name: str, schema: Schema, path: Path | None = None, content: bytes | None = None
    ) -> None:
        self.name, self.path = name, path
        self.base, self.base_content = schema, content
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
        self.schema = schema
        self.tree: Tree = read_document(schema.to_yaml()).tree
        self.revision = Revision(schema.to_yaml(), tuple(new_id() for _ in schema.rules))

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
        return self.revision.unfinished

    @property
    def is_example(self) -> bool:
        return self.path is not None and self.path.parent == EXAMPLES

    @property
    def is_edited(self) -> bool:
        return self.text != self.base.to_yaml()

    @property
    def needs_saving(self) -> bool:
        return self.is_edited or self.path is None

    @property
    def has_unsaved_work(self) -> bool:
        return self.needs_saving or bool(self.unfinished)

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

    def edit(self, edit: Edit, rule_ids: tuple[str, ...] | None = None) -> None:
        """`rule_ids` are those of the rules afterwards, if the edit knows them."""
        if self._seen is None:
            self._advance(edits.edited(self.schema, edit), rule_ids)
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
        before, refused = self.revision, {}
        try:
            apply()
        except OutdatedEditError:
            raise
        except DatavalError as error:
            refused = {key: Unfinished(label, entry, plain_message(error))}
        others = {other: kept for other, kept in self.unfinished.items() if other != key}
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
        ids = (self._seen or self.revision).rule_ids
        index = ids.index(rule_id) if rule_id in ids else None
        after = tuple(other for other in dict.fromkeys([*ids, rule_id]) if keys or other != rule_id)
        self.edit(lambda tree: edits.set_rule(tree, index, keys), after)

    def undo(self) -> None:
        if base := self._settlements.pop(len(self._done), None):
            # With the old base, the other's save is news again, and the choice comes back.
            (self.base, self.base_content), self._undone = base, []
            del self._others_saves[self._done[-1].merges :]
            self._show(self._done.pop())
        elif self._done:
            self._undone.append(self.revision)
            self._return_to(self._done.pop())

    def redo(self) -> None:
        if self._undone:
            self._done.append(self.revision)
            self._return_to(self._undone.pop())

    def discard_edits(self) -> None:
        self.advance_to(replace(self._revised(self.base.to_yaml()), unfinished={}))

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
        theirs, before = Draft.of_file(self.path), self.base.to_yaml()
        merged = merge(before, self.text, theirs.text, preferred or "mine")
        if merged.conflicts and preferred is None:
            self.conflicts = merged.conflicts
            return None
        self._others_saves.append((before, theirs.text))
        if merged.conflicts:
            self._done.append(self.revision)
            self._settlements[len(self._done)] = self.base, self.base_content
        self.base, self.base_content = theirs.base, theirs.base_content
        self._show(self._revised(merged.text))
        changes = listed(differences(before, theirs.text), 5) or "only its comments or layout differ"
        return f"Someone else has saved {self.path.name}: {changes}."

    def diff(self, against: Path | None = None) -> str:
        """What saving would change: in the file `against` if it exists, else since the draft was opened."""
        before = self.base.to_yaml()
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
        self.name, self.path, self.base, self.base_content = path.stem, path, self.schema, content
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

    def _advance(self, schema: Schema, rule_ids: tuple[str, ...] | None = None) -> None:
        revision = self._revised(schema.to_yaml(), rule_ids=rule_ids)
        kept = {
            key: entry
            for key, entry in revision.unfinished.items()
            if key[0] != "column" or key[1] in schema.columns
        }
        self.advance_to(replace(revision, unfinished=kept), schema)

    def _revised(
        self, text: str, of: Revision | None = None, rule_ids: tuple[str, ...] | None = None
    ) -> Revision:
        """A revision with other text, in which each rule keeps its id."""
        of = of or self.revision
        if rule_ids is None and text != of.text:
            old, new = (read_document(version).tree.get("rules") or [] for version in (of.text, text))
            rule_ids = tuple(new_id() if at is None else of.rule_ids[at] for at in origins_of(new, old))
        return Revision(
            text,
            of.rule_ids if rule_ids is None else rule_ids,
            of.unfinished,
            len(self._others_saves),
            of.made_at,
        )

    def _return_to(self, revision: Revision) -> None:
        """Undo takes back only this author's own edits."""
        text = revision.text
        for before, theirs in self._others_saves[revision.merges :]:
            text = merge(before, text, theirs).text
        self._show(self._revised(text, revision))

    def _show(self, revision: Revision, schema: Schema | None = None) -> None:
        if revision.text != self.text:
            self.schema, self.tree = schema or parse_schema(revision.text), read_document(revision.text).tree
        self.revision = revision


def new_id() -> str:
    return secrets.token_hex(4)


def plain_message(error: DatavalError) -> str:
    """For showing beside the field at fault, where a line number would not help."""
    if not isinstance(error, SchemaError):
        return str(error)
    message = " ".join(fault.message for fault in error.faults[:3])
    return message[0].upper() + message[1:]
