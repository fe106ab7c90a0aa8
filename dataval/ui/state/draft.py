"""A schema that is being edited. It is never faulty: a bad edit is refused and changes nothing."""

import codecs
import difflib
from pathlib import Path
from typing import Any

from dataval.errors import DatavalError, SchemaError
from dataval.schema.document import read_document
from dataval.schema.edits import Edit, edited
from dataval.schema.load import parse_schema, read_schema_bytes, schema_text
from dataval.schema.model import Schema
from dataval.workspace import EXAMPLES, Workspace

_MOST_UNDOS = 200


class Draft:
    def __init__(
        self, name: str, schema: Schema, path: Path | None = None, content: bytes | None = None
    ) -> None:
        self.name, self.path = name, path
        self.base = schema
        """As it was opened or last saved."""
        self._base_content = content
        self._earlier: list[str] = []
        self.refused_text: str | None = None
        """Faulty YAML, kept for its author to correct."""
        self._become(schema)

    @classmethod
    def of_bytes(cls, file_name: str, content: bytes, path: Path | None = None) -> "Draft":
        return cls(
            Path(file_name).stem, parse_schema(schema_text(content, file_name), file_name), path, content
        )

    @classmethod
    def of_file(cls, path: Path) -> "Draft":
        return cls.of_bytes(path.name, read_schema_bytes(path), path)

    @property
    def text(self) -> str:
        return self.schema.to_yaml()

    @property
    def is_example(self) -> bool:
        return self.path is not None and self.path.parent == EXAMPLES

    @property
    def is_edited(self) -> bool:
        return self.text != self.base.to_yaml()

    @property
    def is_unsaved(self) -> bool:
        return self.is_edited or self.path is None

    @property
    def can_undo(self) -> bool:
        return bool(self._earlier)

    @property
    def content(self) -> bytes:
        if self._base_content is None:
            return self.text.encode()
        mark = codecs.BOM_UTF8 if self._base_content.startswith(codecs.BOM_UTF8) else b""
        return mark + self.text.encode() if self.is_edited else self._base_content

    def edit(self, edit: Edit) -> None:
        self._advance(edited(self.schema, edit))

    def type_text(self, text: str) -> None:
        try:
            # Browsers turn every line end into LF.
            self._advance(parse_schema(text.replace("\n", "\r\n") if "\r\n" in self.text else text))
            self.refused_text = None
        except SchemaError:
            self.refused_text = text

    def undo(self) -> None:
        if self._earlier:
            self._become(parse_schema(self._earlier.pop()))

    def discard_edits(self) -> None:
        self._advance(self.base)

    def changed_on_disk(self) -> bool:
        return (
            self.path is not None
            and self.path.is_file()
            and read_schema_bytes(self.path) != self._base_content
        )

    def follow_disk(self) -> None:
        """Take up what someone else has saved, unless that would lose edits made here."""
        if self.path and not self.is_edited and self.changed_on_disk():
            fresh = Draft.of_file(self.path)
            self.base, self._base_content, self._earlier = fresh.base, fresh._base_content, []
            self._become(fresh.schema)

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
        self.name, self.path, self.base, self._base_content = path.stem, path, self.schema, content

    def _advance(self, schema: Schema) -> None:
        if schema.to_yaml() != self.text:
            self._earlier = [*self._earlier[-_MOST_UNDOS:], self.text]
            self._become(schema)

    def _become(self, schema: Schema) -> None:
        self.schema = schema
        self.refused_text = None
        self.tree: dict[str, Any] = read_document(schema.to_yaml()).tree


def plain_message(error: DatavalError) -> str:
    """For showing beside the field at fault, where a line number would not help."""
    if not isinstance(error, SchemaError):
        return str(error)
    message = " ".join(fault.message for fault in error.faults[:3])
    return message[0].upper() + message[1:]
