"""Decode a Parquet or Arrow file in a child process first, because damage can make Polars abort its own.

This file is also the child's program, so it imports nothing of dataval's.
"""

import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_idle: "list[subprocess.Popen[bytes]] | None" = None
"""The children that wait for another file. None while files are read without a probe."""


@contextmanager
def probing() -> Iterator[None]:
    """Probe each file from here on, in every thread. That costs a second decoding."""
    global _idle
    children: list[subprocess.Popen[bytes]] = []
    outer, _idle = _idle, children
    try:
        yield
    finally:
        _idle = outer
        for child in children:
            _end(child)


def aborts_polars(reader: str, content: Path | bytes) -> bool:
    """Whether decoding all of the file with `polars.<reader>` ends the process."""
    if (idle := _idle) is None:
        return False
    child, survived = _child(idle), False
    assert child.stdin
    assert child.stdout
    try:
        with suppress(OSError):
            pickle.dump((reader, content), child.stdin)
            child.stdin.flush()
            survived = bool(child.stdout.read(1))
    finally:
        if survived and not idle:
            idle.append(child)
        else:
            _end(child)
    return not survived


def _child(idle: "list[subprocess.Popen[bytes]]") -> "subprocess.Popen[bytes]":
    with suppress(IndexError):
        if (child := idle.pop()).poll() is None:
            return child
    pipe = subprocess.PIPE
    return subprocess.Popen(
        [sys.executable, "-P", __file__], stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
    )


def _end(child: "subprocess.Popen[bytes]") -> None:
    child.kill()
    with suppress(OSError):
        child.communicate()


def _serve() -> None:
    import polars as pl

    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        reader, content = pickle.load(sys.stdin.buffer)
        options = {"glob": False, "hive_partitioning": False} if reader.startswith("scan") else {}
        # The parent meets an ordinary error too, and can name it.
        with suppress(Exception, pl.exceptions.PanicException):
            for _ in getattr(pl, reader)(content, **options).lazy().collect_batches():
                pass
        del content
        sys.stdout.buffer.write(b".")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
