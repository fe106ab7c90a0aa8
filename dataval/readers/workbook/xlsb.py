"""Binary Office workbooks, of which calamine gives the values and merges, but not the formats."""

import io
from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from typing import Any

import python_calamine as calamine

from dataval.readers.workbook.formats import DURATION, GENERAL
from dataval.readers.workbook.sheet import Book, Merge, Sheet, StoredCell, stored_cells


def read_xlsb(content: bytes) -> Book:
    book = calamine.load_workbook(io.BytesIO(content))
    visible = {
        sheet.name: sheet.visible == calamine.SheetVisibleEnum.Visible
        for sheet in book.sheets_metadata
        if sheet.typ == calamine.SheetTypeEnum.WorkSheet
    }
    return Book(visible, partial(_sheet, book), has_formats=False)


def _sheet(book: calamine.CalamineWorkbook, name: str) -> Sheet:
    sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    merges = [
        Merge(top + 1, left, bottom + 1, right) for (top, left), (bottom, right) in sheet.merged_cell_ranges
    ]
    return Sheet(stored_cells(_cells(sheet)), merges)


def _cells(sheet: calamine.CalamineSheet) -> Iterator[StoredCell]:
    top, left = sheet.start or (0, 0)
    rows: list[list[Any]] = sheet.to_python(preserve_errors=True)
    for row, values in enumerate(rows, top + 1):
        for column, value in enumerate(values, left):
            if isinstance(value, calamine.CellError):
                yield row, column, "#" + value.value.removeprefix("#"), True, None
            elif isinstance(value, timedelta):
                yield row, column, repr(value / timedelta(days=1)), True, DURATION
            elif isinstance(value, str):
                if value:
                    yield row, column, value, False, None
            else:
                yield row, column, str(value).upper(), True, GENERAL if type(value) in (int, float) else None
