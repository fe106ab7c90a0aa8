"""Writing a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from dataval.errors import WriteError


def refuse_overwriting(path: Path, inputs: Iterable[Path]) -> None:
    for given in inputs:
        with suppress(OSError, ValueError):  # One of the two is no file.
            if path.samefile(given):
                raise WriteError(f"Cannot write {path}: it is one of the inputs. Choose another name.")


def refuse_unwritable(path: Path) -> None:
    try:
        if not path.parent.is_dir():
            raise WriteError(f"Cannot write {path}: there is no folder {path.parent}. Make it first.")
        if path.exists() and not path.is_file():
            raise WriteError(f"Cannot write {path}: it is a folder or a device. Name a file.")
    except OSError as error:
        raise _failed(path, error) from error


@contextmanager
def written_whole(path: Path) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` only once it is complete."""
    refuse_unwritable(path)
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".{secrets.token_hex(6)}.partial")
    try:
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
