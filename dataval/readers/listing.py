"""Which files a folder or a pattern stands for."""

import glob
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from dataval.errors import ReadError
from dataval.support.phrases import listed

_NOT_DATA = (".", "_", "~$")
"""Hidden files, Spark's _SUCCESS and _temporary, and Excel's locks."""
_NOT_TABLES = (".yaml", ".yml", ".md", ".crc", ".ini", "thumbs.db")


@dataclass(frozen=True)
class Listing:
    """Paths in order of name."""

    files: list[str]
    left_out: list[str]
    """The files and folders whose names say that they hold no data."""


def list_files(name: str) -> Listing | None:
    """What is in a folder or under a pattern. None for the name of one file."""
    path = Path(name)
    try:
        is_folder = path.is_dir()
        if not is_folder and (path.exists() or not any(sign in name for sign in "*?[")):
            return None
    except (OSError, ValueError):
        return None
    found = dict(_walked(path) if is_folder else _matched(name))
    files, left_out = (sorted(str(p) for p in found if found[p] == wanted) for wanted in (True, False))
    if not files:
        cause = "this folder holds no files" if is_folder else "no file has such a name"
        others = f", apart from {listed(left_out, 3)}, which are not taken for data" if left_out else ""
        raise ReadError(f"Cannot read {name}: {cause}{others}.")
    return Listing(files, left_out)


def _matched(pattern: str) -> Iterator[tuple[Path, bool]]:
    """Like `_walked`. A hidden name is data only where the pattern spells out its first character."""
    asked_for = [part for part in Path(pattern).parts if part.startswith(_NOT_DATA)]
    for match in map(Path, glob.glob(pattern, recursive=True, include_hidden=True)):  # noqa: PTH207
        steps = (*reversed(match.parents), match)
        hidden = (step for step in steps if step.name.startswith(_NOT_DATA))
        unasked = next((s for s in hidden if not any(fnmatch(s.name, part) for part in asked_for)), None)
        if unasked or match.name.lower().endswith(_NOT_TABLES):
            yield unasked or match, False
        else:
            yield from _walked(match)


def _walked(path: Path) -> Iterator[tuple[Path, bool]]:
    """Each path at or under this one, and whether it is data.

    Unlike `rglob`, this passes over neither a linked folder nor one that cannot be read.
    """
    try:
        if not path.is_dir():
            yield path, True
            return
        for child in path.iterdir():
            is_data = not child.name.startswith(_NOT_DATA) and not child.name.lower().endswith(_NOT_TABLES)
            yield from _walked(child) if is_data else [(child, False)]
    except OSError as error:
        raise ReadError(f"Cannot read {path}: {error.strerror}.") from error
