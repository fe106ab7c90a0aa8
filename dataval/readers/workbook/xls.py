"""The binary workbooks of Excel 97 to 2003."""

import io
import struct
from functools import partial
from itertools import chain

import polars as pl
import xlrd

from dataval.cells import UNCALCULATED
from dataval.readers.workbook.archive import PROTECTED
from dataval.readers.workbook.formats import BUILT_IN, GENERAL
from dataval.readers.workbook.sheet import Book, Merge, Sheet, StoredCell, UnreadableError, stored_cells

_FORMULA, _END_OF_SHEET = 0x06, 0x0A
_EMPTY_RESULT = b"\x03\0\0\0\0\0\xff\xff"
_FORMULA_RECORDS = (_FORMULA, 0x221, 0x4BC)  # Of one cell, of an array, and shared.
_EMPTY_LITERAL = b"\x17\0"


def read_xls(content: bytes) -> Book:
    try:
        book = xlrd.open_workbook(
            file_contents=content,
            logfile=io.StringIO(),
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
            ignore_workbook_corruption=True,
        )
    except xlrd.XLRDError as error:
        # An encrypted xlsx comes in the container of xls.
        if "encrypted" in str(error) or "EncryptedPackage".encode("utf-16-le") in content:
            raise UnreadableError(PROTECTED) from None
        raise
    visible = {
        name: not state for name, state in zip(book.sheet_names(), book._sheet_visibility, strict=True)
    }
    return Book(visible, partial(_sheet, book), dates_from_1904=bool(book.datemode))


def _sheet(book: xlrd.Book, name: str) -> Sheet:
    sheet = book.sheet_by_name(name)
    cells = pl.concat([_cells(book, sheet), stored_cells(_uncalculated(book, sheet.number))])
    merges = [Merge(top + 1, left, bottom, right - 1) for top, bottom, left, right in sheet.merged_cells]
    book.unload_sheet(name)
    return Sheet(cells, merges)


def _cells(book: xlrd.Book, sheet: xlrd.sheet.Sheet) -> pl.DataFrame:
    # xlrd hands out styles one call at a time, which would take as long as reading the file.
    kinds, values, styles = (
        list(chain.from_iterable(rows))
        for rows in (sheet._cell_types, sheet._cell_values, sheet._cell_xf_indexes)
    )
    lengths = pl.Series("length", map(sheet.row_len, range(sheet.nrows)), pl.Int64).to_frame()
    places = lengths.with_row_index("row", 1).filter(pl.col("length") > 0)
    places = places.select(pl.col("row").cast(pl.Int64), column=pl.int_ranges("length")).explode("column")
    cells = places.with_columns(
        kind=pl.Series(kinds, dtype=pl.Int64),
        style=pl.Series(styles, dtype=pl.Int64),
        text=pl.Series([value if type(value) is str else None for value in values], dtype=pl.String),
        number=pl.Series([None if type(value) is str else value for value in values], dtype=pl.Float64),
    )
    kind, number = pl.col("kind"), pl.col("number")
    codes = {0: GENERAL} | {index: _code(book, style.format_key) for index, style in enumerate(book.xf_list)}
    text = (
        pl.when(kind == xlrd.XL_CELL_BOOLEAN)
        .then(pl.when(number == 0).then(pl.lit("FALSE")).otherwise(pl.lit("TRUE")))
        .when(kind == xlrd.XL_CELL_ERROR)
        .then(
            number.cast(pl.Int64, strict=False).replace_strict(xlrd.error_text_from_code, default="#ERROR!")
        )
        .otherwise(pl.coalesce("text", number.cast(pl.String)))
    )
    is_number = kind.is_in([xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE])
    code = pl.when(is_number).then(pl.col("style").replace_strict(codes, default=GENERAL))
    cells = cells.select("row", "column", text=text, native=number.is_not_null(), format=code)
    return cells.filter(pl.col("text") != "")


def _code(book: xlrd.Book, key: int) -> str:
    known = book.format_map.get(key)
    return (known and known.format_str) or BUILT_IN.get(key, GENERAL)


def _uncalculated(book: xlrd.Book, number: int) -> list[StoredCell]:
    """The sheet's formulas, if they hold only the empty text that libraries write for want of a result.

    xlrd does not say which cells are formulas, so this walks the records.
    """
    stream, at = book.mem, book._sh_abs_posn[number]
    cells: list[StoredCell] = []
    if stream is None or _EMPTY_RESULT not in stream:
        return cells
    while (record := struct.unpack_from("<HH", stream, at))[0] != _END_OF_SHEET:
        body, at = stream[at + 4 : at + 4 + record[1]], at + 4 + record[1]
        if record[0] in _FORMULA_RECORDS and _EMPTY_LITERAL in body[22 if record[0] == _FORMULA else 10 :]:
            return []
        if record[0] == _FORMULA:
            if body[6:14] != _EMPTY_RESULT:
                return []
            row, column = struct.unpack_from("<HH", body)
            cells.append((row + 1, column, UNCALCULATED, True, None))
    return cells
