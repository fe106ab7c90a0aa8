"""Excel and OpenDocument workbooks."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, timedelta
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl
import python_calamine as calamine

from dataval.cells import MIXED, spelled_series
from dataval.errors import ReadError
from dataval.phrases import did_you_mean, first_line, listed
from dataval.readers.archive import inspect_archive
from dataval.readers.blocks import past_header
from dataval.readers.body import Body
from dataval.readers.files import File
from dataval.readers.header import Expected, Header, find_header, is_returned
from dataval.readers.native import PYTHON_SPELLERS, Speller, each, mixed_cells, with_own_types
from dataval.readers.source import Layout, Notice, Source, cell_column, numbered, rows_per_batch

MOST_SHEET_CELLS = 100_000_000
"""From A1 to the last cell, empty ones included. calamine has the same limit, but counts from the first."""


def _numbers(values: Sequence[float | None]) -> pl.Series:
    """To 15 significant digits, as a spreadsheet shows them: 434.99999999999994 is 435."""
    numbers = pl.Series(values, dtype=pl.Float64)
    text = spelled_series(numbers)
    long = (text.str.len_bytes() > 15).arg_true()
    if long.is_empty():
        return text
    return spelled_series(numbers.scatter(long, [float(f"{number:.15g}") for number in numbers[long]]))


def _duration(length: timedelta) -> str:
    minutes, seconds = divmod(abs(length).total_seconds(), 60)
    clock = f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
    return f"-{clock}" if length < timedelta() else clock


_SPELLERS: dict[type, Speller] = {
    float: _numbers,
    bool: each(lambda truth: "TRUE" if truth else "FALSE"),
    date: PYTHON_SPELLERS[date],
    timedelta: each(_duration),
    calamine.CellError: each(lambda error: "#" + error.value.removeprefix("#")),
}


class Workbook(Source):
    """One sheet, held in memory: the formats offer no way to read part of one."""

    def __init__(self, file: File, expected: Expected) -> None:
        self.name = file.name
        unsaved = inspect_archive(file)
        with _explained(file), _opened(file) as book:
            load = cache(partial(book.get_sheet_by_name, load_merged_cells=False))
            visible = _visible_sheets(book)
            # Where the schema names a sheet, there is no call to load them all.
            likely = [
                n for n in visible if n in (expected.read.sheet, "Data") or expected.read.sheet not in visible
            ]
            if any(map(is_returned, chain.from_iterable(_head(file, load(name), 5) for name in likely))):
                expected = expected.returned()
            sheet, header, notices = _choose_sheet(file, book, load, expected)
            names = tuple(book.sheet_names)
            rows = _rows(sheet)[header.row :]
        self.header = header.names
        self.dtypes = [MIXED] * len(self.header)
        self.layout = Layout(
            "Workbook",
            sheet=sheet.name,
            sheets=names,
            header_row=header.row,
            footer_rows=expected.read.footer_rows,
        )

        body = Body(header, expected)
        grids = [_grid(rows, len(self.header), header.row + 1)] if rows else []
        self._data = with_own_types(
            pl.concat([self.empty_batch(), *body.data_rows(lambda: grids)]), self.header, expected
        )
        self.dtypes = self._data.dtypes[: len(self.header)]
        self.notices, self.unused = [*notices, *unsaved, *body.notices], frozenset(body.unused)
        self.adjustments = body.adjustments

    def batches(self, columns: Sequence[int]) -> Iterator[pl.DataFrame]:
        return self._data.iter_slices(rows_per_batch(len(columns)))


def _opened(file: File) -> calamine.CalamineWorkbook:
    with file.opened() as content:
        try:
            return calamine.load_workbook(content)
        except calamine.CalamineError:
            content.seek(0)
            data = content.read()
    # Only for a file whose name tells the format does calamine say what is wrong with it.
    is_zip = data.startswith(b"PK")
    is_xlsx = b"xl/workbook" in data if is_zip else "EncryptedPackage".encode("utf-16-le") in data
    with tempfile.TemporaryDirectory(prefix="dataval-") as folder:
        path = Path(folder, "book.xlsx" if is_xlsx else "book.ods" if is_zip else "book.xls")
        path.write_bytes(data)
        calamine.load_workbook(path).close()
    raise calamine.CalamineError("unknown format")


@contextmanager
def _explained(file: File) -> Iterator[None]:
    try:
        yield
    except calamine.PasswordError:
        raise file.error("it is protected by a password. Save a copy without one.") from None
    except BaseException as error:
        # A panic in calamine is no `Exception`, and its class cannot be imported.
        is_damage = isinstance(error, calamine.CalamineError | OSError | ValueError | OverflowError)
        if not is_damage and type(error).__name__ != "PanicException":
            raise
        if "limit exceeded" in str(error):
            raise _too_large(file) from None
        cause = f"it is not a workbook, or a truncated or damaged one ({first_line(error)})."
        raise file.error(f"{cause} Save it again.") from None


def _visible_sheets(book: calamine.CalamineWorkbook) -> list[str]:
    kinds = (calamine.SheetTypeEnum.WorkSheet, calamine.SheetVisibleEnum.Visible)
    return [sheet.name for sheet in book.sheets_metadata if (sheet.typ, sheet.visible) == kinds]


def _choose_sheet(
    file: File,
    book: calamine.CalamineWorkbook,
    load: Callable[[str], calamine.CalamineSheet],
    expected: Expected,
) -> tuple[calamine.CalamineSheet, Header, list[Notice]]:
    names = _visible_sheets(book)
    if wanted := expected.read.sheet:
        if wanted not in book.sheet_names:
            raise file.error(
                f"it has no sheet '{wanted}' (`read.sheet`). {did_you_mean(wanted, book.sheet_names)}"
            )
        names = [wanted]

    tables = []
    for sheet in map(load, names):
        if header := find_header(_head(file, sheet, expected.rows_to_search), expected):
            tables.append((sheet, header))
    if not tables:
        raise file.error(expected.no_header)

    most = max(header.matches for _, header in tables)
    best = [(sheet, header) for sheet, header in tables if header.matches == most]
    if not most and expected.read.header_row != 0:
        return *max(best, key=lambda table: table[0].height * len(table[1].names)), []
    tied = [sheet.name for sheet, _ in best]
    text = f"The sheets {listed(tied)} match equally well, and only {tied[0]} was checked. Set `read.sheet`."
    return *best[0], [Notice(text, "error")] if len(tied) > 1 else []


def _too_large(file: File) -> ReadError:
    return file.error(
        f"a sheet spans more than {MOST_SHEET_CELLS:,} cells. "
        "Delete stray cells far from the table (Ctrl+End shows the last), or save the sheet as CSV."
    )


def _rows(sheet: calamine.CalamineSheet, most: int | None = None) -> list[list[Any]]:
    return sheet.to_python(skip_empty_area=False, nrows=most, preserve_errors=True, empty_as_none=True)


def _head(file: File, sheet: calamine.CalamineSheet, most: int) -> list[list[str | None]]:
    if sheet.end and (sheet.end[0] + 1) * (sheet.end[1] + 1) > MOST_SHEET_CELLS:
        raise _too_large(file)
    rows = _rows(sheet, most)
    texts = spelled_series(mixed_cells([cell for row in rows for cell in row], _SPELLERS)).to_list()
    return [texts[index * len(row) : (index + 1) * len(row)] for index, row in enumerate(rows)]


def _grid(rows: list[list[Any]], width: int, first_row: int) -> pl.DataFrame:
    columns = [
        mixed_cells(values, _SPELLERS)
        for position, values in enumerate(zip(*rows, strict=True))
        if position < width or values.count(None) < len(values)
    ]
    cells = pl.DataFrame({cell_column(position): column for position, column in enumerate(columns[:width])})
    if len(columns) == width:
        return numbered(cells, first_row)
    surplus = pl.concat_str(
        map(pl.lit, map(spelled_series, columns[width:])), separator=",", ignore_nulls=True
    )
    problems = pl.when(surplus.str.strip_chars(", ") != "").then(past_header("") + surplus)
    return numbered(cells, first_row, pl.select(problems).to_series())
