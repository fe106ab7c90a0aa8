"""Which files a folder or a pattern stands for."""

import glob
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from dataval.errors import ReadError
from dataval.support.phrases import listed

_NOT_DATA = (".", "_", "~$")
"""Hidden files, Spark's _SUCCESS and _temporary, and Excel's locks."""
_NOT_TABLES = (".yaml", ".yml", ".md", ".crc", ".ini", "thumbs.db")
_ABOUT_DATA = re.compile(r"(?i)(readme|licen[cs]e)(\.txt)?")


@dataclass(frozen=True)
class Listing:
    """Paths in order of name."""

    files: list[str]
    left_out: list[str]
    """The files and folders whose names say that they hold no data."""


def names_several(name: str) -> bool:
    """Whether it is a folder or a pattern."""
    path = Path(name)
    try:
        return path.is_dir() or (not path.exists() and any(sign in name for sign in "*?["))
    except (OSError, ValueError):
        return False


def list_files(name: str) -> Listing | None:
    """What is in a folder or under a pattern. None for the name of one file."""
    if not names_several(name):
        return None
    is_folder = Path(name).is_dir()
    found = dict(_walked(Path(name)) if is_folder else _matched(name))
    files, left_out = (sorted(str(p) for p in found if found[p] == wanted) for wanted in (True, False))
    if not files:
        raise no_files(
            name, "this folder holds no files" if is_folder else "no file has such a name", left_out
        )
    return Listing(files, left_out)


def holds_data(name: str) -> bool:
    """Whether a file or folder of this name is taken for data."""
    return not (
        name.startswith(_NOT_DATA) or name.lower().endswith(_NOT_TABLES) or _ABOUT_DATA.fullmatch(name)
    )


def would_list(name: str, path: Path) -> bool:
    """Whether a folder or a pattern would take in a file written to this path."""
    if not names_several(name):
        return False
    pattern, parts = Path(os.path.abspath(name)).parts, Path(os.path.abspath(path)).parts  # noqa: PTH100
    fixed = pattern.index("**") if "**" in pattern else len(pattern)
    is_under = len(parts) >= fixed and all(
        own == wanted or fnmatch(own, wanted) for own, wanted in zip(parts, pattern[:fixed], strict=False)
    )
    has_name = fixed >= len(pattern) - 1 or any(fnmatch(part, pattern[-1]) for part in parts[fixed:])
    return is_under and has_name and all(map(holds_data, parts[min(fixed, len(parts) - 1) :]))


def no_files(name: str, cause: str, left_out: list[str]) -> ReadError:
    others = f", apart from {listed(left_out, 3)}, which are not taken for data" if left_out else ""
    return ReadError(f"Cannot read {name}: {cause}{others}.")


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
            yield from _walked(child) if holds_data(child.name) else [(child, False)]
    except OSError as error:
        raise ReadError(f"Cannot read {path}: {error.strerror}.") from error
