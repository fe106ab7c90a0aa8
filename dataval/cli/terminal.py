"""Results go to standard output; messages and progress go to standard error."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import polars as pl
from rich.console import Console
from rich.padding import Padding
from rich.table import Table

from dataval.progress import reporting
from dataval.report.display import findings_list, findings_table, inert, unwrapped

PASSED, HAS_ERRORS, COULD_NOT_RUN = 0, 1, 2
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
    console, table = Console(), findings_table(findings)
    is_cramped = console.width < _ROOMY and Console(width=100_000).measure(table).maximum > console.width
    show_table(findings_list(findings) if sys.stdout.isatty() and is_cramped else table)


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
        stop_if_asked = stack.enter_context(_interruptible())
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


@contextmanager
def _interruptible() -> Iterator[Callable[[], None]]:
    """Remember an interrupt, because a library can swallow it. SIGTERM is one too, so that it tidies up."""
    received: list[int] = []

    def stop_if_asked() -> None:
        if received:
            raise KeyboardInterrupt

    def handle(number: int, _: object) -> None:
        received.append(number)
        stop_if_asked()

    with ExitStack() as stack:
        for number in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(number) not in (signal.SIG_IGN, None):
                stack.callback(signal.signal, number, signal.signal(number, handle))
        yield stop_if_asked
