"""Corrections kept in the workspace, under a name that only someone with the same file can work out."""

import hashlib
import io
import json
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from dataval.readers.corrected.lines import KEYS, LINES, as_lines
from dataval.ui.state.draft import new_id
from dataval.ui.state.ledger import Ledger, Step
from dataval.ui.state.private_files import PrivateFile
from dataval.workspace import Workspace

FORMAT_VERSION = 1
FOLDER = "corrections"


@dataclass(frozen=True)
class EarlierCorrections:
    """What someone left of their work on the same bytes."""

    path: Path
    saved_at: datetime
    ledger: Ledger

    def remove(self) -> None:
        with suppress(OSError):
            self.path.unlink()


class SavedCorrections:
    """Each visit has a file of its own, so two people who correct the same table lose nothing."""

    def __init__(self, workspace: Workspace, content_digest: str) -> None:
        self._folder = workspace.folder / FOLDER
        self._name = hashlib.sha256(f"corrections {content_digest}".encode()).hexdigest()
        self._file = PrivateFile(self._folder / f"{self._name}-{new_id()}.jsonl")

    def keep(self, ledger: Ledger) -> None:
        """A line with the format and the steps' labels, then a line for each step."""
        head = json.dumps({"format": FORMAT_VERSION, "steps": [step.label for step in ledger.steps]})
        text = "\n".join([head, *(step.as_json for step in ledger.steps)])
        self._file.write(text.encode() if ledger.steps else None)

    def earlier(self) -> list[EarlierCorrections]:
        """The latest first."""
        found = []
        for path in self._folder.glob(f"{self._name}-*.jsonl"):
            with suppress(
                ValueError, KeyError, OSError, pl.exceptions.PolarsError
            ):  # Damage must not bar the file.
                head, *steps = (PrivateFile(path).read() or b"").split(b"\n")
                if (about := json.loads(head))["format"] == FORMAT_VERSION:
                    ledger, columns = Ledger(), {key: LINES[key] for key in KEYS}
                    lines = (as_lines(pl.read_json(io.BytesIO(step), schema=columns)) for step in steps)
                    ledger.steps = [Step(*step) for step in zip(about["steps"], lines, strict=True)]
                    found.append(
                        EarlierCorrections(path, datetime.fromtimestamp(path.stat().st_mtime, UTC), ledger)
                    )
        return sorted(found, key=lambda earlier: earlier.saved_at, reverse=True)
