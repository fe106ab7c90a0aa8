"""Where schemas live: the user's workspace folder, and the examples that come with dataval."""

import os
import re
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from dataval.errors import WriteError
from dataval.support.files import written_whole
from dataval.support.names import distinct

WORKSPACE_VARIABLE = "DATAVAL_WORKSPACE"

_PACKAGE = Path(__file__).parent
APP_FOLDER = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
"""Holds `app.py`: inside an installed package, or the root of a checkout."""
EXAMPLES = APP_FOLDER / "schemas"

_SAFE_NAME = re.compile(r"\w([\w .-]{0,78}\w)?")
_WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\..*)?", re.IGNORECASE)


@dataclass(frozen=True)
class Workspace:
    folder: Path
    lock: ClassVar = threading.Lock()
    """Held from looking at a schema file to replacing it."""

    @classmethod
    def default(cls) -> "Workspace":
        return cls(Path(os.environ.get(WORKSPACE_VARIABLE) or "dataval-workspace").absolute())

    def schemas(self) -> list[Path]:
        return schemas_in(self.folder / "schemas")

    def schema_path(self, name: str) -> Path:
        """Where a schema of this name is saved. No name leads out of the workspace."""
        stem = re.sub(r"\.ya?ml$", "", name.strip())
        if not _SAFE_NAME.fullmatch(stem) or _WINDOWS_DEVICES.fullmatch(stem):
            raise WriteError("A schema's name can hold up to 80 letters, digits, spaces, dots and dashes.")
        saved = (path for path in self.schemas() if path.stem == stem)
        return next(saved, self.folder / "schemas" / f"{stem}.yaml")

    def free_name(self, wish: str) -> str:
        """A name like `wish` that is allowed, and not taken."""
        name = "_".join(re.findall(r"[\w-]+", wish))[:70].strip("-")
        name = name if name and not _WINDOWS_DEVICES.fullmatch(name) else "schema"
        return distinct([name], taken=(path.stem for path in self.schemas()))[0]

    def save_schema(self, name: str, content: bytes) -> Path:
        path = self.schema_path(name)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise WriteError(f"Cannot make the folder {path.parent}: {error.strerror}.") from error
        with written_whole(path) as file:
            file.write(content)
        return path


def schemas_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*.y*ml") if path.suffix in (".yaml", ".yml"))
