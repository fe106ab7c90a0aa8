"""Results go to standard output; messages and progress go to standard error."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import polars as pl
from rich.console import Console
from rich.padding import Padding
from rich.table import Table

from dataval.cli.process import interruptible
from dataval.report.display import findings_list, findings_table, inert, unwrapped
from dataval.support.phrases import clipped
from dataval.support.progress import reporting

_LONGEST = {"variable": 80, "description": 500, "examples": 200}
_ROOMY = 160
"""In fewer columns, a table of findings that has to wrap is hard to read."""


def say(text: object, style: str = "", stderr: bool = False) -> None:
    """In a terminal, long lines break between words and keep their indent. In a log they stay whole."""
    console = Console(stderr=stderr)
    for line in str(text).split("\n"):
        if console.file.isatty():
            indent = len(line) - len(line.lstrip(" "))
            console.print(Padding.indent(inert(line[indent:]), indent), style=style)
        else:
            console.print(inert(line), style=style, soft_wrap=True)


def show_findings(findings: pl.DataFrame) -> None:
    findings = findings.with_columns(
        pl.Series(name, [clipped(text, most) for text in findings[name].fill_null("")])
        for name, most in _LONGEST.items()
    )
    console, table = Console(), findings_table(findings)
    is_narrow = sys.stdout.isatty() and console.width < _ROOMY
    is_cramped = is_narrow and Console(width=100_000).measure(table).maximum > console.width
    show_table(findings_list(findings) if is_cramped else table)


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
    with ExitStack() as stack:
        stop_if_asked = stack.enter_context(interruptible())
        status = (
            stack.enter_context(Console(stderr=True).status(inert(doing))) if sys.stderr.isatty() else None
        )

        def advanced(rows: int) -> None:
            stop_if_asked()
            if status:
                status.update(inert(f"{doing}: {rows:,} rows (Ctrl-C cancels)"))

        with reporting(advanced):
            yield
        stop_if_asked()
