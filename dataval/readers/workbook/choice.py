"""Which sheet holds the table, and whether another one might."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import polars as pl

from dataval.readers.files import File
from dataval.readers.layout.header import Header, LayoutHints, find_header, is_resubmitted
from dataval.readers.layout.row_kinds import Row
from dataval.readers.notes import Choice, Notice
from dataval.readers.workbook.formats import shown_cells
from dataval.readers.workbook.merges import filled_down, with_lower_rows
from dataval.readers.workbook.opening import open_book
from dataval.readers.workbook.sheet import LAST_COLUMN, LAST_ROW, Book, Merge, UnreadableError
from dataval.schema.model import EVERY_SHEET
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
    wanted = None if hints.read.stacks_sheets else hints.read.sheets[0] if hints.read.sheets else None
    # Where the schema names a sheet, there is no call to load them all.
    likely = [name for name in names if name in (wanted, DATA_SHEET) or wanted not in names]
    if any(is_resubmitted(row) for name in likely for row in sheets.first_rows(name, 5)):
        hints, wanted, hidden = hints.for_resubmission(), None, []
        names = [name for name in names if name != SUMMARY_SHEET or DATA_SHEET not in names]
    if wanted:
        _refuse_unknown(wanted, book)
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


@dataclass(frozen=True)
class ChosenSheets:
    names: Sequence[str]
    left_out: Sequence[str]
    notices: Sequence[Notice]


def sheets_to_stack(file: File, hints: LayoutHints) -> ChosenSheets | None:
    """Those that `read.sheet` lists, or for `*`, the visible ones that match the schema or nearly.

    None for a workbook that holds one table all the same: dataval's own output, or one with no such sheet.
    """
    book = open_book(file)
    sheets, visible = _Sheets(book), [name for name, is_visible in book.visible.items() if is_visible]
    names, notices = list(dict.fromkeys(hints.read.sheets)), []
    try:
        if DATA_SHEET in visible and any(map(is_resubmitted, sheets.first_rows(DATA_SHEET, 5))):
            return None
        if EVERY_SHEET in names:
            candidates = sheets.candidates(book.visible, hints)
            tables = _matching(candidates, visible, hints)
            names = [name for name in visible if name in tables]
            widths = {len(table.header.names) for table in candidates if table.name in names}
            for table in (t for t in candidates if t.name in visible and t.name not in names and t.has_rows):
                if signs := (len(table.header.names) in widths) + bool(table.header.matches):
                    text = (
                        f"{file.name}: the sheet {table.name} looks like the others, but has other headers, "
                        "and went unchecked. Add them as aliases, or list the sheets under `read.sheet`."
                    )
                    notices.append(
                        Notice(text, "error" if signs > 1 else "warning", tuple(table.header.names))
                    )
            if hidden := [name for name in tables if name not in visible]:
                text = f"{file.name}: the hidden sheet {listed(hidden)} also fits, and was left out."
                notices.append(Notice(f"{text} Unhide it, or list the sheets under `read.sheet`."))
        for name in names:
            _refuse_unknown(name, book)
    except UnreadableError as error:
        raise file.error(str(error)) from None
    return (
        ChosenSheets(names, [name for name in book.visible if name not in names], notices) if names else None
    )


def _matching(tables: Sequence[Candidate], visible: Sequence[str], hints: LayoutHints) -> list[str]:
    """Without a schema's names to go by, those of the largest visible table stand in."""
    shown = [table for table in tables if table.name in visible]
    if shown and not hints.names:
        largest = max(shown, key=lambda table: table.cells.height)
        hints = replace(hints, names=tuple((name,) for name in largest.header.names if name.strip()))
        tables = [replace(t, header=replace(t.header, matches=hints.matches(t.header.names))) for t in tables]
    most = max((table.header.matches for table in tables if table.name in visible), default=0)
    # One that has half the names is more likely a faulty month than another table.
    return [
        t.name for t in tables if most and (2 * t.header.matches >= most or _is_rival(t.header, most, hints))
    ]


def _refuse_unknown(name: str, book: Book) -> None:
    if name not in book.visible:
        raise UnreadableError(
            f"it has no sheet '{name}' (`read.sheet`). {did_you_mean(name, list(book.visible))}"
        )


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
    stacked = Choice("Read all these sheets as one table", "sheet", EVERY_SHEET)
    return Notice(text, "error", choices=(*_choices(tables), stacked))


def _is_hidden(tables: list[Candidate]) -> str:
    return f"The sheet {tables[0].name} is hidden. Unhide it, or set `read.sheet`."


def _choices(tables: list[Candidate]) -> tuple[Choice, ...]:
    return tuple(Choice(f"Read the sheet {table.name}", "sheet", table.name) for table in tables)
