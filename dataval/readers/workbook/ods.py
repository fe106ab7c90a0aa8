"""OpenDocument spreadsheets. A cell holds its value, and also the text that it shows."""

import re
from collections.abc import Iterator
from functools import lru_cache
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

import polars as pl

from dataval.cells import UNCALCULATED
from dataval.parsing.number_shapes import currency_in
from dataval.readers.archive import PROTECTED
from dataval.readers.workbook.formats import DURATION, GENERAL, PERCENT
from dataval.readers.workbook.sheet import (
    Book,
    Merge,
    Sheet,
    StoredCell,
    UnreadableError,
    stored_cells,
)

MOST_REPEATED = 5_000_000
"""The filled cells, and the spaces, that a file may stand for by saying how often one repeats."""

_OFFICE, _STYLE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "style", "table", "text")
)
_CELLS = (f"{_TABLE}table-cell", f"{_TABLE}covered-table-cell")
_ROW, _PARAGRAPH = f"{_TABLE}table-row", f"{_TEXT}p"
_TYPE, _VALUE, _FORMULA = f"{_OFFICE}value-type", f"{_OFFICE}value", f"{_TABLE}formula"
_OWN_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
_COLUMNS_REPEATED, _ROWS_REPEATED = f"{_TABLE}number-columns-repeated", f"{_TABLE}number-rows-repeated"
_COLUMNS_SPANNED, _ROWS_SPANNED = f"{_TABLE}number-columns-spanned", f"{_TABLE}number-rows-spanned"
_WHITE_SPACE = {f"{_TEXT}s": " ", f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}
_DURATION = re.compile(r"(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")
_AS_ZEROS = str.maketrans("123456789", "0" * 9)

_Value = tuple[str, bool, str | None]
"""The `text`, `native` and `format` of a stored cell."""


def read_ods(archive: ZipFile) -> Book:
    manifest = "META-INF/manifest.xml"
    if manifest in archive.namelist() and b"encryption-data" in archive.read(manifest):
        raise UnreadableError(PROTECTED)
    sheets, visible, hidden_styles, dates_from_1904 = {}, {}, set(), False
    reader = _SheetReader()
    with archive.open("content.xml") as content:
        for _, element in iterparse(content):
            tag = element.tag
            if tag == _ROW:
                reader.add_row(element)
                element.clear()
            elif tag in _CELLS or tag == _PARAGRAPH:
                continue
            elif tag == f"{_TABLE}table":
                name = element.get(f"{_TABLE}name", "")
                sheets[name] = reader.finish_sheet()
                visible[name] = element.get(f"{_TABLE}style-name", "") not in hidden_styles
                element.clear()
            elif tag == f"{_STYLE}style" and element.find(f"*[@{_TABLE}display='false']") is not None:
                hidden_styles.add(element.get(f"{_STYLE}name"))
            elif tag == f"{_TABLE}null-date":
                dates_from_1904 = element.get(f"{_TABLE}date-value", "").startswith("1904")
    return Book(visible, sheets.__getitem__, dates_from_1904)


class _SheetReader:
    def __init__(self) -> None:
        self._cells: list[StoredCell] = []
        self._merges: list[Merge] = []
        self._repeats: dict[int, tuple[int, int]] = {}
        """By a cell's index, the rows and columns that it fills."""
        self._row, self._repeated = 1, 0

    def add_row(self, element: Element) -> None:
        row, column, height = self._row, 0, _count(element, _ROWS_REPEATED)
        for cell in element:
            keys = cell.attrib
            width = _count(cell, _COLUMNS_REPEATED) if _COLUMNS_REPEATED in keys else 1
            if (value := self._value(cell)) and value[0]:
                if height * width > 1:
                    self._allow(height * width)
                    self._repeats[len(self._cells)] = height, width
                if _ROWS_SPANNED in keys or _COLUMNS_SPANNED in keys:
                    rows, columns = _count(cell, _ROWS_SPANNED), _count(cell, _COLUMNS_SPANNED)
                    lefts = range(column, column + width)
                    self._merges += (Merge(row, left, row + rows - 1, left + columns - 1) for left in lefts)
                self._cells.append((row, column, *value))
            column += width
        self._row += height

    def finish_sheet(self) -> Sheet:
        cells = stored_cells(self._cells)
        if self._repeats:
            for name, counts in zip(
                ("row", "column"), zip(*self._repeats.values(), strict=True), strict=True
            ):
                ones = pl.ones(len(self._cells), pl.Int64, eager=True)
                cells = cells.with_columns(ones.scatter(list(self._repeats), counts).alias(f"{name}s"))
            for name in ("row", "column"):
                cells = cells.with_columns(pl.int_ranges(name, pl.col(name) + pl.col(f"{name}s")))
                cells = cells.explode(name).drop(f"{name}s")
        sheet = Sheet(cells, self._merges)
        self._cells, self._merges, self._repeats, self._row = [], [], {}, 1
        return sheet

    def _value(self, cell: Element) -> _Value | None:
        kind = cell.get(_TYPE)
        if kind is None and not len(cell):
            return (UNCALCULATED, True, None) if _FORMULA in cell.attrib else None
        shown = self._shown(cell)
        if cell.get(_OWN_TYPE) == "error":
            return "#" + shown.removeprefix("#"), True, None
        if kind in ("float", "percentage", "currency"):
            if (number := cell.get(_VALUE)) is None:
                return (UNCALCULATED, True, None) if _FORMULA in cell.attrib else (shown, False, None)
            if kind == "percentage":
                return number, True, PERCENT
            if number == shown and kind == "float":
                return number, True, GENERAL
            # 9.6 may be shown as 10, which has no leading zero.
            is_code = number.isdecimal() or (shown.startswith("0") and shown[1:2].isdecimal())
            return number, True, _format(shown.translate(_AS_ZEROS), is_code, cell.get(f"{_OFFICE}currency"))
        if kind == "date":
            return cell.attrib[f"{_OFFICE}date-value"].removesuffix("T00:00:00").replace("T", " "), True, None
        if kind == "time":
            return _days(cell.attrib[f"{_OFFICE}time-value"]), True, DURATION
        if kind == "boolean":
            return cell.attrib[f"{_OFFICE}boolean-value"].upper(), True, None
        return cell.get(f"{_OFFICE}string-value") or shown, False, None

    def _shown(self, cell: Element) -> str:
        if len(cell) == 1 and cell[0].tag == _PARAGRAPH and not len(cell[0]):
            return cell[0].text or ""
        return "\n".join("".join(self._pieces(paragraph)) for paragraph in cell.iterfind(_PARAGRAPH))

    def _pieces(self, element: Element) -> Iterator[str]:
        yield element.text or ""
        for child in element:
            if child.tag in _WHITE_SPACE:
                self._allow((count := _count(child, f"{_TEXT}c")) - 1)
                yield _WHITE_SPACE[child.tag] * count
            elif child.tag.startswith(_TEXT):
                yield from self._pieces(child)
            yield child.tail or ""

    def _allow(self, repeats: int) -> None:
        self._repeated += repeats
        if self._repeated > MOST_REPEATED:
            raise UnreadableError(
                f"it repeats more than {MOST_REPEATED:,} filled cells or spaces. "
                "Clear the cells outside the table, or save the sheet as CSV."
            )


def _count(element: Element, key: str) -> int:
    return max(1, int(element.get(key, 1)))


@lru_cache(maxsize=1024)
def _format(shape: str, is_code: bool, currency: str | None) -> str:
    """A format code that would show a number in this shape, in which every digit is a 0."""
    if sign := currency_in(shape) or currency:
        return f"[${sign}]0"
    return shape if is_code and re.fullmatch(r"[0() -]+(\.0+)?", shape) else GENERAL


def _days(duration: str) -> str:
    if not (parts := _DURATION.fullmatch(duration)):
        raise ValueError(f"{duration[:20]} is no duration")
    days = sum(
        float(part or 0) / unit for part, unit in zip(parts.groups()[1:], (1, 24, 1440, 86400), strict=True)
    )
    return f"{parts[1]}{days!r}"
