"""Which rows below a header are data: not blank rows, and not the totals and notes that close a table."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

import polars as pl

from dataval.cells import spelled, spelled_series
from dataval.parsing import Problem, parse_literals
from dataval.phrases import clipped, counted, listed
from dataval.readers.header import Header
from dataval.readers.source import MISSHAPEN, ROW, Adjustment, Notice, cell_column
from dataval.schema.model import ReadOptions

_CLOSING_ROWS = 50
_TOTAL = re.compile(r"(grand\s+)?totals?:?", re.IGNORECASE)
_NOTE = re.compile(r"(notes?|source):", re.IGNORECASE)


class Body:
    """One pass over the rows. Afterwards it knows what was set aside."""

    def __init__(self, header: Header, read: ReadOptions) -> None:
        self._header = header
        self._footer_rows = read.footer_rows
        self._columns = [cell_column(position) for position in range(len(header.names))]
        self.notices = list(header.notices)
        self.adjustments: list[Adjustment] = []
        self.unused = {position for position, name in enumerate(header.names) if not name.strip()}

    def data_rows(self, batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        # The last rows are held back until it is certain that they are not the end of the table.
        held = None
        for batch in batches:
            batch = batch.slice(batch[ROW].search_sorted(self._header.row, side="right"))
            blank = self._blank(batch)
            if len(self._columns) > 1 and blank.any():
                batch = batch.filter(~blank)
            if held is None:
                held = batch
            elif (~blank).sum() > (self._footer_rows or _CLOSING_ROWS):
                yield self._noted(held)
                held = batch
            else:
                held = pl.concat([held, batch])
        if held is not None:
            yield self._noted(self._without_closing_rows(held))

    def _blank(self, batch: pl.DataFrame) -> pl.Series:
        # A cheap look at the first column clears nearly every row.
        first = spelled_series(batch[self._columns[0]])
        maybe = ((first < "!") | (first >= "\x85")).fill_null(True)
        if maybe.any():
            maybe = (first.str.strip_chars() == "").fill_null(True)
        if not maybe.any():
            return maybe
        empty = [_is_empty(name, batch.schema[name]) for name in self._columns]
        no_surplus = ~pl.col(MISSHAPEN).str.starts_with("past").fill_null(False)
        return maybe.scatter(
            maybe.arg_true(), batch.filter(maybe).select(pl.all_horizontal(*empty, no_surplus)).to_series()
        )

    def _noted(self, batch: pl.DataFrame) -> pl.DataFrame:
        for position in list(self.unused):
            name = cell_column(position)
            if not batch.select(_is_empty(name, batch.schema[name]).all()).item():
                self.unused.remove(position)
        return batch

    def _without_closing_rows(self, batch: pl.DataFrame) -> pl.DataFrame:
        filled = (~self._blank(batch)).arg_true()
        closing = self._footer_rows
        if closing is None:
            closing = self._closing_rows(batch.tail(_CLOSING_ROWS)) if len(self._columns) >= 3 else 0
        kept = len(filled) - closing
        return batch.head(filled[kept - 1] + 1 if kept > 0 else 0)

    def _closing_rows(self, tail: pl.DataFrame) -> int:
        numbers = tail[ROW].to_list()
        texts = zip(*(spelled_series(tail[name]).to_list() for name in self._columns), strict=True)
        rows = [[cell.strip() for cell in row if cell and cell.strip()] for row in texts]
        overflowing = [(problem or "").startswith("past") for problem in tail[MISSHAPEN]]

        # Where a blank row follows every row, it sets nothing apart.
        usual_step = min((b - a for a, b in pairwise([self._header.row, *numbers])), default=1)

        # The first row stays: a table needs some data before it can have a closing row.
        start = len(rows)
        for index in range(len(rows) - 1, 0, -1):
            cells = rows[index]
            if overflowing[index] or len(cells) != 1 or not any(map(str.isalpha, cells[0])):
                break
            if _NOTE.match(cells[0]) or numbers[index] > numbers[index - 1] + usual_step:
                start = index
        if start > 1 and not overflowing[start - 1] and _is_total(rows[start - 1]):
            start -= 1

        if aside := [str(number) for number in numbers[start:]]:
            text = f"{counted(len(aside), 'closing row')} set aside as a total or note: row {listed(aside)}"
            examples = tuple(clipped(cells[0]) for cells in rows[start:])
            self.notices.append(
                Notice(f"{text}. To check every row, set `read.footer_rows: 0`.", examples=examples)
            )
        return len(aside)


def _is_total(cells: list[str]) -> bool:
    return bool(_TOTAL.fullmatch(cells[0])) and all(map(_is_number, cells[1:]))


def _is_number(cell: str) -> bool:
    return cell == "-" or parse_literals("float", (cell,))[0] is not Problem.NOT_A_NUMBER


def _is_empty(name: str, dtype: pl.DataType) -> pl.Expr:
    return (spelled(pl.col(name), dtype).str.strip_chars() == "").fill_null(True)
