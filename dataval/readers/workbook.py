"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from typing import Any

import polars as pl
import python_calamine as calamine

from dataval.cells import MIXED, spelled_series
from dataval.phrases import did_you_mean, first_line, listed
from dataval.readers.blocks import past_header
from dataval.readers.body import Body
from dataval.readers.files import File
from dataval.readers.header import Expected, Header, find_header
from dataval.readers.native import Speller, each, mixed_cells, with_own_types
from dataval.readers.source import Layout, Notice, Source, cell_column, numbered, rows_per_batch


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
    date: lambda values: spelled_series(pl.Series(values, dtype=pl.Date)),
    timedelta: each(_duration),
    calamine.CellError: each(lambda error: error.value),
}


class Workbook(Source):
    """One sheet, held in memory: the formats offer no way to read part of one."""

    def __init__(self, file: File, expected: Expected) -> None:
        self.name = file.name
        try:
            with file.opened() as content, calamine.load_workbook(content) as book:
                sheet, header, notices = _choose_sheet(file, book, expected)
                names = tuple(book.sheet_names)
        except calamine.PasswordError:
            raise file.error("it is protected by a password. Save a copy without one.") from None
        except calamine.CalamineError as error:
            raise file.error(
                f"it is not a workbook, or a truncated or damaged one ({first_line(error)}). "
                "If it is an archive, unpack it; otherwise save it again."
            ) from None
        self.header = header.names
        self.dtypes = [MIXED] * len(self.header)
        self.layout = Layout("Workbook", sheet=sheet.name, sheets=names, header_row=header.row)

        body = Body(header, expected.read.footer_rows)
        rows = _rows(sheet)[header.row :]
        grids = [_grid(rows, len(self.header), header.row + 1)] if rows else []
        self._data = with_own_types(
            pl.concat([self.empty_batch(), *body.data_rows(grids)]), self.header, expected
        )
        self.dtypes = self._data.dtypes[: len(self.header)]
        self.notices, self.unused = [*notices, *body.notices], frozenset(body.unused)

    def batches(self, columns: Sequence[int]) -> Iterator[pl.DataFrame]:
        return self._data.iter_slices(rows_per_batch(len(columns)))


def _choose_sheet(
    file: File, book: calamine.CalamineWorkbook, expected: Expected
) -> tuple[calamine.CalamineSheet, Header, list[Notice]]:
    names = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == calamine.SheetTypeEnum.WorkSheet
        and sheet.visible == calamine.SheetVisibleEnum.Visible
    ]
    if wanted := expected.read.sheet:
        if wanted not in book.sheet_names:
            raise file.error(
                f"it has no sheet '{wanted}' (`read.sheet`). {did_you_mean(wanted, book.sheet_names)}"
            )
        names = [wanted]

    tables = []
    for name in names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        if header := find_header(_first_rows(sheet, expected.rows_to_search), expected):
            tables.append((sheet, header))
    if not tables:
        row = expected.read.header_row
        raise file.error(
            f"row {row} is empty. Correct `read.header_row`." if row else "its sheets are empty."
        )

    most = max(header.matches for _, header in tables)
    best = [(sheet, header) for sheet, header in tables if header.matches == most]
    if not most and expected.read.header_row != 0:
        return *max(best, key=lambda table: table[0].height * len(table[1].names)), []
    tied = [sheet.name for sheet, _ in best]
    text = f"The sheets {listed(tied)} match equally well, and only {tied[0]} was checked. Set `read.sheet`."
    return *best[0], [Notice(text, "error")] if len(tied) > 1 else []


def _rows(sheet: calamine.CalamineSheet, most: int | None = None) -> list[list[Any]]:
    return sheet.to_python(skip_empty_area=False, nrows=most, preserve_errors=True, empty_as_none=True)


def _first_rows(sheet: calamine.CalamineSheet, most: int) -> list[list[str | None]]:
    rows = _rows(sheet, most)
    texts = spelled_series(mixed_cells([cell for row in rows for cell in row], _SPELLERS)).to_list()
    return [texts[index * len(row) : (index + 1) * len(row)] for index, row in enumerate(rows)]


def _grid(rows: list[list[Any]], width: int, first_row: int) -> pl.DataFrame:
    columns = [mixed_cells(values, _SPELLERS) for values in zip(*rows, strict=True)]
    cells = pl.DataFrame({cell_column(position): column for position, column in enumerate(columns[:width])})
    if len(columns) == width:
        return numbered(cells, first_row)
    surplus = pl.concat_str(
        map(pl.lit, map(spelled_series, columns[width:])), separator=",", ignore_nulls=True
    )
    problems = pl.when(surplus.str.strip_chars(", ") != "").then(past_header("") + surplus)
    return numbered(cells, first_row, pl.select(problems).to_series())
