"""Findings as a table for terminals and notebooks."""

import html
import io
import re

import polars as pl
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from dataval.support.files import printable

_SHOWN = ["severity", "variable", "check", "description", "examples"]
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def inert(text: object) -> Text:
    """Text that a terminal will show, not obey."""
    return Text(
        _CONTROL.sub(lambda match: repr(match[0])[1:-1], "" if text is None else printable(str(text)))
    )


def as_table(frame: pl.DataFrame) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in frame.columns:
        table.add_column(inert(name), overflow="fold")
    for row in frame.iter_rows():
        table.add_row(*map(inert, row))
    return table


def findings_table(findings: pl.DataFrame) -> Table:
    return as_table(_shown(findings))


def _shown(findings: pl.DataFrame) -> pl.DataFrame:
    """Only a set's findings have a `table`."""
    return findings.select("^table$", *_SHOWN)


def findings_list(findings: pl.DataFrame) -> Table:
    """For a narrow terminal: each finding as a short paragraph."""
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for severity, variable, check, description, examples in findings.select(_SHOWN).iter_rows():
        text = Text.assemble((inert(variable).plain, "bold"), f" ({check}): ", inert(description))
        if examples:
            text.append(f"\nExamples: {inert(examples).plain}", "dim")
        table.add_row(Text(severity, "red" if severity == "error" else "yellow"), text)
    return table


def unwrapped(table: Table) -> str:
    """Each row on one line, for a log."""
    output = io.StringIO()
    Console(file=output, width=100_000, color_system=None, force_jupyter=False).print(table)
    return "\n".join(line.rstrip() for line in output.getvalue().splitlines())


def plain_text(verdict: str, findings: pl.DataFrame) -> str:
    return verdict if findings.is_empty() else f"{verdict}\n\n{unwrapped(findings_table(findings))}"


def html_table(frame: pl.DataFrame) -> str:
    def row(tag: str, cells: tuple[object, ...]) -> str:
        texts = (html.escape("" if cell is None else str(cell)) for cell in cells)
        return "<tr>" + "".join(f'<{tag} style="text-align:left">{text}</{tag}>' for text in texts) + "</tr>"

    body = "".join(row("td", cells) for cells in frame.iter_rows())
    return f"<table><thead>{row('th', tuple(frame.columns))}</thead><tbody>{body}</tbody></table>"


def as_html(verdict: str, findings: pl.DataFrame) -> str:
    table = "" if findings.is_empty() else html_table(_shown(findings))
    return f"<p><strong>{html.escape(verdict)}</strong></p>{table}"
