"""What a reader noticed about a source, apart from its cells."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import polars as pl

from dataval.rules.base import Severity
from dataval.rules.rowset import RowSet
from dataval.support.phrases import counted

DELIMITER_NAMES = {",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe", " ": "space"}


@dataclass(frozen=True)
class Layout:
    """How a source was read."""

    format: str
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    header_row: int | None = None
    footer_rows: int | None = None
    encoding_example: str | None = None
    """A word as a guessed encoding reads it, so that a wrong guess can be seen."""
    member_formats: tuple[str, ...] = ()
    """Of the files, if it is a stack."""

    def __str__(self) -> str:
        example = f' (a guess, which gives "{self.encoding_example}")' if self.encoding_example else ""
        parts = [self.format, self.encoding and self.encoding + example]
        if self.delimiter:
            parts.append(f"{DELIMITER_NAMES.get(self.delimiter, repr(self.delimiter))}-separated")
        elif self.format == "CSV":
            parts.append("one value a line")
        if self.sheet:
            parts.append(f"sheet {self.sheet}")
        if self.header_row is not None:
            parts.append(f"header in row {self.header_row}" if self.header_row else "no header")
        if self.footer_rows:
            parts.append(f"{counted(self.footer_rows, 'footer row')} left out")
        return ", ".join(filter(None, parts))


@dataclass(frozen=True)
class Choice:
    """One way to read a file that has several: in words, and as the `read` option that selects it."""

    action: str
    key: str
    value: str


@dataclass(frozen=True)
class Notice:
    """Something about how a file was read that becomes a finding."""

    text: str
    severity: Severity = "warning"
    examples: tuple[str, ...] = ()
    check: Literal["Layout", "Encoding", "Header"] = "Layout"
    choices: tuple[Choice, ...] = ()
    """The readings that would settle it, likeliest first."""


@dataclass(frozen=True)
class Adjustment:
    """Something that a reader did to the cells or rows, which becomes a line of the report's changes."""

    action: Literal["Rename", "Format", "Merge", "Skip", "Correct", "Exclude"]
    details: str
    cells: int | None = None
    position: int | None = None
    """The column that it is about. None for whole rows."""
    is_about_other_sheets: bool = False


@dataclass(frozen=True)
class Notes:
    layout: Layout
    notices: Sequence[Notice] = ()
    adjustments: Sequence[Adjustment] = ()
    unused: frozenset[int] = frozenset()
    """The unnamed columns that hold nothing."""
    short_rows: int = 0
    """How many of the misshapen rows only lack their last cells."""
    computed_cells: Mapping[int, int] = field(default_factory=dict)
    """By position, for the computed columns that were read."""
    converters: Mapping[int, Callable[[pl.Series], pl.Series]] = field(default_factory=dict)
    """For columns whose type shows only once all rows are read: what gives their cells that type."""

    def without_other_sheets(self) -> "Notes":
        """For a sheet whose neighbours are read too."""
        return replace(
            self, adjustments=[made for made in self.adjustments if not made.is_about_other_sheets]
        )


@dataclass(frozen=True, eq=False)
class AppliedCorrections:
    lines: pl.DataFrame | None = None
    """Those that fit the source, as they are saved."""
    misfits: Sequence[str] = ()
    """For each of the others, which line it is and why it does not fit."""
    adjustments: Sequence[Adjustment] = ()
    excluded: RowSet = field(default_factory=RowSet)
    touched: RowSet = field(default_factory=RowSet)
    """The rows with any correction."""
    rows_version: bytes = b""
    """Equal for corrections that exclude and repair the same rows."""
