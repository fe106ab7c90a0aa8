"""Each visitor's unsaved drafts, kept in the workspace so that they outlive the server."""

import base64
import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from dataval.errors import DatavalError
from dataval.schema.load import parse_schema
from dataval.ui.state.draft import Draft
from dataval.ui.state.private_files import PrivateFile
from dataval.ui.state.revision import Revision, Unfinished
from dataval.workspace import EXAMPLES, Workspace

FORMAT_VERSION = 1


class SavedDrafts:
    def __init__(self, workspace: Workspace, token: str, owner: str | None) -> None:
        # Whoever can list the folder must not learn the token, which also opens the uploads.
        name = hashlib.sha256(json.dumps([token, owner]).encode()).hexdigest()
        self._file, self._workspace = PrivateFile(workspace.folder / "drafts" / f"{name}.json"), workspace

    def keep(self, drafts: Sequence[Draft]) -> None:
        """The first is the one in use."""
        content = {"format": FORMAT_VERSION, "drafts": list(map(_as_json, drafts))}
        self._file.write(json.dumps(content).encode() if drafts else None)

    def restore(self) -> list[Draft]:
        with suppress(
            ValueError, KeyError, TypeError, DatavalError
        ):  # A damaged file must not bar the way in.
            content = json.loads(self._file.read() or "")
            if content["format"] == FORMAT_VERSION:
                return [self._draft(keys) for keys in content["drafts"]]
        return []

    def _draft(self, keys: dict[str, Any]) -> Draft:
        folder = EXAMPLES if keys["is_example"] else self._workspace.folder / "schemas"
        path = keys["file"] and folder / Path(keys["file"]).name
        content = keys["base_content"] and base64.b64decode(keys["base_content"])
        draft = Draft(keys["name"], parse_schema(keys["base"]), path, content)
        unfinished = {tuple(key): Unfinished(*entry) for key, entry in keys["unfinished"]}
        is_same = keys["text"] == keys["base"] and not unfinished
        ids = {table: tuple(own) for table, own in keys.get("table_rule_ids") or [(None, keys["rule_ids"])]}
        draft.advance_to(draft.revision if is_same else Revision(keys["text"], ids, unfinished))
        draft.choose_table(keys.get("table"))
        return draft


def _as_json(draft: Draft) -> dict[str, Any]:
    return {
        "name": draft.name,
        "file": draft.path and draft.path.name,
        "is_example": draft.is_example,
        "base": draft.whole_base.to_yaml(),
        "base_content": draft.base_content and base64.b64encode(draft.base_content).decode(),
        "text": draft.text,
        "rule_ids": draft.revision.rule_ids,
        "table": draft.table,
        "table_rule_ids": draft.table and list(draft.revision.ids.items()),
        "unfinished": list(draft.revision.unfinished.items()),
    }
