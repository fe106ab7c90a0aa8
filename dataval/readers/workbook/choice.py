"""Which sheet holds the table, and whether another one might."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial

import polars as pl

from dataval.readers.layout.header import Header, LayoutHints, find_header, is_resubmitted
from dataval.readers.layout.row_kinds import Row
from dataval.readers.notes import Choice, Notice
from dataval.readers.workbook.formats import shown_cells
from dataval.readers.workbook.merges import filled_down, with_lower_rows
from dataval.readers.workbook.sheet import LAST_COLUMN, LAST_ROW, Book, Merge, UnreadableError
from dataval.support.phrases import did_you_mean, listed

DATA_SHEET, SUMMARY_SHEET = "Data", "Summary"
GUIDE_HEADER = ("Column", "What it holds", "What is expected")
"""By these, the sheets that dataval writes beside the data are known when they come back."""


@dataclass(frozen=True)
class Candidate:
    """A sheet with a table on it."""

    name: str
    cells: pl.DataFrame
    merges: Sequence[Merge]
    header: Header

    @property
    def has_rows(self) -> bool:
        return bool((self.cells["row"] > self.header.row).any())


def choose_sheet(book: Book, hints: LayoutHints) -> tuple[Candidate, LayoutHints, list[Notice]]:
    """Also gives what to expect of that sheet, which is different for dataval's own output."""
    sheets = _Sheets(book)
    names = [name for name, is_visible in book.visible.items() if is_visible]
    hidden = [name for name in book.visible if name not in names]
    wanted = hints.read.sheet
    # Where the schema names a sheet, there is no call to load them all.
    likely = [name for name in names if name in (wanted, DATA_SHEET) or wanted not in names]
    if any(is_resubmitted(row) for name in likely for row in sheets.first_rows(name, 5)):
        hints, wanted, hidden = hints.for_resubmission(), None, []
        names = [name for name in names if name != SUMMARY_SHEET or DATA_SHEET not in names]
    if wanted:
        if wanted not in book.visible:
            hint = did_you_mean(wanted, list(book.visible))
            raise UnreadableError(f"it has no sheet '{wanted}' (`read.sheet`). {hint}")
        names, hidden = [wanted], []
    elif DATA_SHEET in names:
        names = [name for name in names if [list(GUIDE_HEADER)] != sheets.first_rows(name, 1)]

    tables = sheets.candidates(names, hints)
    if not tables:
        if unseen := sheets.candidates(hidden, hints):
            raise UnreadableError(f"its visible sheets are empty. {_is_hidden(unseen)}")
        raise UnreadableError(hints.no_header)
    # A sheet with only a header hides nothing, as long as another that fits as well has rows.
    if any(table.has_rows and table.header.matches == tables[0].header.matches for table in tables):
        tables = [table for table in tables if table.has_rows]
    chosen, most = tables[0], tables[0].header.matches
    notices = []
    if not most and hints.read.header_row != 0:
        chosen = max(tables, key=lambda table: table.cells["row"].n_unique() * len(table.header.names))
    elif rivals := [t for t in tables[1:] if _is_rival(t.header, most, hints)]:
        notices.append(_passed_over(chosen, rivals))
    if hints.names and 2 * most <= len(hints.names) and hints.read.header_row != 0:
        unseen = [t for t in sheets.candidates(hidden, hints) if t.header.matches >= max(2 * most, 1)]
        if unseen:
            text = f"The sheet {chosen.name} was checked, but another fits far better. {_is_hidden(unseen)}"
            notices.append(Notice(text, "error", choices=_choices(unseen)))
    return chosen, hints, notices


def _is_rival(header: Header, most: int, hints: LayoutHints) -> bool:
    return 2 * header.matches > most or header.matches == most or hints.has_required(header.names)


class _Sheets:
    def __init__(self, book: Book) -> None:
        self._book = book
        self._loaded = cache(partial(_load, book))

    def first_rows(self, name: str, most: int) -> list[Row]:
        """As text, and all of one length."""
        cells, _ = self._loaded(name)
        head = shown_cells(cells.filter(pl.col("row") <= most), self._book.dates_from_1904)
        if head.is_empty():
            return []
        height, last_column = head.select(pl.max("row", "column")).row(0)
        blank: list[str | None] = [None] * (last_column + 1)
        filled = {row: list(blank) for row in head["row"].unique()}
        for row, column, text in head.select("row", "column", "text").iter_rows():
            filled[row][column] = text
        return [filled.get(row, blank) for row in range(1, height + 1)]

    def candidates(self, names: Iterable[str], hints: LayoutHints) -> list[Candidate]:
        """The sheets that have a header, those that name the most columns first."""
        tables = []
        for name in names:
            rows, (cells, merges) = self.first_rows(name, hints.rows_to_search), self._loaded(name)
            if header := find_header(rows, hints):
                tables.append(Candidate(name, cells, merges, with_lower_rows(header, rows, merges, hints)))
        return sorted(tables, key=lambda table: -table.header.matches)


def _load(book: Book, name: str) -> tuple[pl.DataFrame, Sequence[Merge]]:
    sheet = book.load(name)
    is_inside = pl.col("row").is_between(1, 16 * LAST_ROW) & (pl.col("column") < LAST_COLUMN)
    if not sheet.cells.select(is_inside.all()).item():
        raise UnreadableError(f"the sheet {name} has cells outside any spreadsheet's grid. Save it again.")
    return filled_down(sheet), sheet.merges


def _passed_over(chosen: Candidate, rivals: list[Candidate]) -> Notice:
    tables = [chosen, *rivals]
    how = "equally well" if rivals[-1].header.matches == chosen.header.matches else "the schema, or nearly"
    names = listed([table.name for table in tables])
    text = f"The sheets {names} match {how}, and only {chosen.name} was checked. Set `read.sheet`."
    return Notice(text, "error", choices=_choices(tables))


def _is_hidden(tables: list[Candidate]) -> str:
    return f"The sheet {tables[0].name} is hidden. Unhide it, or set `read.sheet`."


def _choices(tables: list[Candidate]) -> tuple[Choice, ...]:
    return tuple(Choice(f"Read the sheet {table.name}", "sheet", table.name) for table in tables)
