"""Results go to standard output; messages and progress go to standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.table import Table

from dataval.progress import reporting
from dataval.report.display import inert, unwrapped

PASSED, HAS_ERRORS, COULD_NOT_RUN = 0, 1, 2


def say(text: object, style: str = "", stderr: bool = False) -> None:
    for line in str(text).split("\n"):
        Console(stderr=stderr).print(inert(line), style=style, soft_wrap=True)


def show_table(table: Table) -> None:
    if sys.stdout.isatty():
        Console().print("", table, "")
    else:
        print(f"\n{unwrapped(table)}\n")


def note(text: object) -> None:
    say(text, stderr=True)


def complain(error: object) -> None:
    say(error, "red", stderr=True)


@contextmanager
def showing_progress(doing: str) -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    with (
        Console(stderr=True).status(inert(doing)) as status,
        reporting(lambda rows: status.update(inert(f"{doing}: {rows:,} rows (Ctrl-C cancels)"))),
    ):
        yield
