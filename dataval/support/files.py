"""Naming files, and writing one whole or not at all."""

import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from dataval.errors import WriteError

_SURROGATE = re.compile("[\ud800-\udfff]")


def printable(text: str) -> str:
    """Text that can be encoded. In a file's name, bytes that are not UTF-8 become escapes: caf\\xe9.csv."""
    return _SURROGATE.sub(lambda found: f"\\x{ord(found[0]) & 0xFF:02x}", text)


class Inputs:
    """Files that no output may replace, under any of their names."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._identities = set(map(_identity, paths)) - {None}

    def refuse_overwriting(self, path: Path) -> None:
        if _identity(path) in self._identities:
            raise WriteError(f"Cannot write {path}: it is one of the inputs. Choose another name.")


def refuse_overwriting(path: Path, inputs: Iterable[Path]) -> None:
    Inputs(inputs).refuse_overwriting(path)


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


def refuse_unwritable(path: Path) -> None:
    try:
        if blocking := next((above for above in path.parents if above.is_file()), None):
            raise WriteError(f"Cannot write {path}: {blocking} is a file, not a folder.")
        if path.exists() and not path.is_file():
            raise WriteError(f"Cannot write {path}: it is a folder or a device. Name a file.")
    except OSError as error:
        raise _failed(path, error) from error


@contextmanager
def written_whole(path: Path) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` only once it is complete. Missing folders are made."""
    refuse_unwritable(path)
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        raise _failed(path, error) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def _failed(path: Path, error: OSError) -> WriteError:
    return WriteError(f"Cannot write {path}: {error.strerror or error}.")
