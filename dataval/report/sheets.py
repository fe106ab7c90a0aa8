"""Writing workbooks in which every cell holds exactly its value, and never a formula."""

import math
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time
from decimal import Decimal
from itertools import chain, count
from typing import Any, BinaryIO, NamedTuple

import polars as pl
import xlsxwriter

from dataval.cells import MIXED, is_castable, on_calendar, series_as_text
from dataval.errors import WriteError
from dataval.readers.workbook.formats import stored_number
from dataval.support import scratch
from dataval.support.markup import legible
from dataval.support.names import column_letters
from dataval.support.progress import advance

MOST_ROWS = 1_048_576
MOST_COLUMNS = 16_384
MOST_CHARACTERS = 32_767

Style = Mapping[str, Any]
HEADING: Style = {"bold": True, "bg_color": "#E8EEF2", "bottom": 1}
_WRAPPED: Style = {"text_wrap": True, "valign": "top"}
_USE_ANOTHER = "Write CSV or Parquet instead."
_FINER_THAN_A_CELL = re.compile(r":[0-9]{2}(\.[0-9]{4}|[.0-9]*[-+Z])")
"""A time with a zone, or with less than milliseconds."""
_NUMBER_FORMATS = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm:ss", str: "@"}
_LONGEST_NOTE = 2000
_LONGEST_NAME = 31


class _Formatted(NamedTuple):
    """A number whose format is part of its meaning."""

    number: float
    code: str


class Book:
    def __init__(self, workbook: Any) -> None:
        self.workbook = workbook
        self._formats: dict[tuple[tuple[str, Any], ...], Any] = {}

    def format(self, style: Style) -> Any:
        key = tuple(style.items())
        if key not in self._formats:
            self._formats[key] = self.workbook.add_format(dict(style))
        return self._formats[key]

    def sheet(self, name: str) -> "Sheet":
        return Sheet(self, self.workbook.add_worksheet(name))


@contextmanager
def new_book(file: BinaryIO) -> Iterator[Book]:
    with scratch.new_folder() as folder:
        workbook = xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        yield Book(workbook)
        try:
            workbook.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None


class Sheet:
    """Rows are added from the top down."""

    def __init__(self, book: Book, worksheet: Any) -> None:
        self.book, self.worksheet, self.rows = book, worksheet, 0
        self._plain = {kind: book.format({"num_format": code}) for kind, code in _NUMBER_FORMATS.items()}

    def add_header(self, names: Sequence[str], widths: Iterable[int]) -> None:
        if len(names) > MOST_COLUMNS:
            raise WriteError(f"A sheet holds {MOST_COLUMNS:,} columns, not {len(names):,}. {_USE_ANOTHER}")
        for column, width in enumerate(widths):
            self.worksheet.set_column(column, column, width)
        self.add_row(names, dict.fromkeys(range(len(names)), HEADING))
        self.worksheet.freeze_panes(self.rows, 0)

    def add_header_of(self, frame: pl.DataFrame) -> None:
        self.add_header(frame.columns, widths := _column_widths(frame))
        for column, dtype in enumerate(frame.dtypes):
            if dtype == pl.String:  # So that 02134 keeps its zero when it is typed into an empty cell.
                self.worksheet.set_column(column, column, widths[column], self._plain[str])
        self.worksheet.ignore_errors({"number_stored_as_text": f"A1:XFD{MOST_ROWS}"})

    def add_wrapped(
        self, texts: Sequence[str | None], widths: Sequence[int], first: Style | None = None
    ) -> None:
        # Not every spreadsheet program makes a row as high as its wrapped text.
        lines = max(
            len(textwrap.wrap(text or "", width * 9 // 10)) for text, width in zip(texts, widths, strict=True)
        )
        self.worksheet.set_row(self.rows, min(15 * max(lines, 1) + 3, 409))
        self.add_row(texts, dict.fromkeys(range(len(texts)), _WRAPPED) | {0: {**_WRAPPED, **(first or {})}})

    def add_row(self, values: Sequence[Any], styles: Mapping[int, Style] | None = None) -> None:
        refuse_too_many_rows(self.rows)
        row, worksheet = self.rows, self.worksheet
        for column, given in enumerate(values):
            value, code = given if isinstance(given, _Formatted) else (_storable(given), None)
            kind = type(value)
            look = self._plain.get(kind)
            if code or (styles and column in styles):
                style = (styles or {}).get(column, {})
                look = self.book.format({"num_format": code or _NUMBER_FORMATS.get(kind, "General"), **style})
            if isinstance(value, str):
                self._add_text(row, column, value, look)
            elif value is not None or look:
                worksheet.write(row, column, value, look)
        self.rows += 1
        if self.rows % 2000 == 0:
            advance(self.rows)

    def add_note(self, row: int, column: int, text: str, **size: float) -> None:
        self.worksheet.write_comment(row, column, legible(text)[:_LONGEST_NOTE], size)

    def _add_text(self, row: int, column: int, text: str, look: Any) -> None:
        if len(text) > MOST_CHARACTERS // 2 and len(text.encode("utf-16-le")) > 2 * MOST_CHARACTERS:
            raise WriteError(
                f"Cell {column_letters(column)}{row + 1} would hold {len(text):,} characters, "
                f"and Excel allows {MOST_CHARACTERS:,}. {_USE_ANOTHER}"
            )
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take this for its own markup and write it unescaped.
            self.worksheet.write_rich_string(row, column, text[:1], text[1:2], text[2:], look)
        else:
            self.worksheet.write_string(row, column, text, look)


def sheet_names(names: Iterable[str]) -> list[str]:
    """The nearest names that Excel allows, each different from the others."""
    used, fitted = {"history"}, []  # Excel keeps that name for itself.
    for name in names:
        plain = re.sub(r"[\[\]:*?/\\\x00-\x1f]", "_", legible(name))[:_LONGEST_NAME].strip("'") or "_"
        numbered = (f"{plain[: _LONGEST_NAME - 6]} ({number})" for number in count(2))
        fitted.append(next(own for own in chain([plain], numbered) if own.casefold() not in used))
        used.add(fitted[-1].casefold())
    return fitted


def refuse_too_many_rows(rows: int) -> None:
    """`rows` are those below the header."""
    if rows >= MOST_ROWS:
        raise WriteError(f"A sheet holds {MOST_ROWS:,} rows, and this table has more. {_USE_ANOTHER}")


def _column_widths(frame: pl.DataFrame) -> list[int]:
    """Wide enough for the first rows: a date or number that does not fit is shown as ####."""
    texts = ([cells.name, *series_as_text(cells).drop_nulls()] for cells in frame.head(200))
    return [min(max(*map(len, column), 8) + 4, 60) for column in texts]


def sheet_rows(frame: pl.DataFrame) -> Iterator[tuple[Any, ...]]:
    """The frame's rows as values for `add_row`."""
    return zip(*map(_values, frame), strict=True)


def _values(column: pl.Series) -> list[Any]:
    dtype = column.dtype
    if dtype == MIXED:
        return [cell and (_native(cell["text"]) if cell["native"] else cell["text"]) for cell in column]
    if dtype == pl.Float32:
        return series_as_text(column).cast(pl.Float64).to_list()
    if (
        isinstance(dtype, pl.Date | pl.Datetime)
        and not pl.select(on_calendar(pl.lit(column), dtype).all()).item()
    ):
        return series_as_text(column).to_list()
    if isinstance(dtype, pl.Datetime | pl.Time):
        zoned = isinstance(dtype, pl.Datetime) and dtype.time_zone
        if zoned or (column.dt.nanosecond() % 1_000_000 != 0).any():
            return series_as_text(column).to_list()
    return (column if is_castable(dtype) and dtype != pl.Duration else series_as_text(column)).to_list()


def _native(text: str) -> Any:
    if text.upper() in ("TRUE", "FALSE"):
        return text.upper() == "TRUE"
    if formatted := stored_number(text):
        number = _storable(formatted[0])
        return _Formatted(number, formatted[1]) if isinstance(number, float) else text
    if _FINER_THAN_A_CELL.search(text):
        return text
    for read in (Decimal, date.fromisoformat, datetime.fromisoformat, time.fromisoformat):
        try:
            return read(text)
        except (ValueError, ArithmeticError):
            continue
    return text


class _ExactFloat(float):
    def __format__(self, _: str) -> str:
        return repr(float(self))  # XlsxWriter asks for 16 digits, and a float can need 17.


def _storable(value: Any) -> Any:
    """What a spreadsheet's own types would change is stored as text."""
    if isinstance(value, float):
        return _ExactFloat(value) if math.isfinite(value) else str(value)
    if isinstance(value, int | Decimal) and not isinstance(value, bool):
        fits = Decimal(value).is_finite() and Decimal(f"{float(value):.15g}") == value
        return _ExactFloat(value) if fits else str(value)
    if isinstance(value, date) and (value.year, value.month) < (1900, 3):
        return str(value)
    return value
