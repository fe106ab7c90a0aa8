"""Where a table's data ends: at the footer that the schema describes, or before a total and notes."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import polars as pl

from dataval.cells import as_text, is_native, series_as_text
from dataval.parsing import PARSERS, Evidence, Problem, Spelling, parse_literals
from dataval.readers.batches import ROW, SURPLUS, cell_column, well_shaped
from dataval.readers.layout.header import Header, skipped_rows
from dataval.readers.layout.row_kinds import TOTAL_LABEL, DataRows, Row, filled_cells, is_summary_label
from dataval.readers.layout.row_shape import surplus_cells
from dataval.readers.notes import Adjustment, Notice
from dataval.schema.model import ReadOptions
from dataval.support.phrases import clipped, counted, listed

MOST_FOOTER_ROWS = 1000
"""How many filled rows a footer that `footer_from` finds can have."""

_CLOSING_ROWS = 50
_PLAIN_TOTAL = re.compile(r"(grand\s+)?totals?:?", re.IGNORECASE)
_NOTE = re.compile(r"(notes?|source):", re.IGNORECASE)


@dataclass(frozen=True)
class TailRow:
    """One of a table's last filled rows."""

    number: int
    cells: Row

    @cached_property
    def filled(self) -> list[str]:
        return filled_cells(self.cells)


def tail_rows(batch: pl.DataFrame, width: int) -> list[TailRow]:
    texts = [series_as_text(batch[cell_column(position)]).to_list() for position in range(width)]
    lines = zip(batch[ROW], batch[SURPLUS], *texts, strict=True)
    rows = (TailRow(number, cells + surplus_cells(surplus)) for number, surplus, *cells in lines)
    return [row for row in rows if row.filled]


def first_like_data(footer: Sequence[TailRow], above: Sequence[TailRow], width: int) -> TailRow | None:
    """The first row after a footer's opening one that fits the table too well to be skipped."""
    data = DataRows([row.cells for row in above[-20:]], width)
    return next(
        (r for r in footer[1:] if data.is_as_full(r.cells) and not is_summary_label(r.filled[0])), None
    )


class Footer:
    """Sees every batch of a table, then says how many of the last filled rows are not data."""

    def __init__(self, header: Header, read: ReadOptions) -> None:
        self._header, self._read, self._width = header, read, len(header.names)
        self._last_match: int | None = None
        self.held_rows = (
            max(read.footer_rows or 0, MOST_FOOTER_ROWS if read.footer_from else 0) + _CLOSING_ROWS
        )
        """How many of the last filled rows `length` has to be given."""
        self.notices: list[Notice] = []
        self.adjustments: list[Adjustment] = []

    def see(self, batch: pl.DataFrame) -> None:
        if self._read.footer_from:
            numbers = batch[ROW].filter(self._first_filled(batch).str.contains(self._read.footer_from))
            self._last_match = numbers[-1] if len(numbers) else self._last_match

    def length(self, tail: pl.DataFrame, all_rows: Callable[[], Iterable[pl.DataFrame]]) -> int:
        """`tail` holds the last filled rows. `all_rows` reads the table again, to add up a possible total."""
        if not self._read.footer_from and not self._read.footer_rows and self._ends_in_data(tail):
            return 0
        rows = tail_rows(tail, self._width)
        stated = max(self._matched_rows(rows), min(self._read.footer_rows or 0, len(rows)))
        above = rows[: len(rows) - stated]
        self.adjustments += skipped_rows([row.cells for row in rows[len(above) :]], "in the footer")
        if self._read.footer_rows is not None:
            return stated
        closing = self._closing_rows(above[-_CLOSING_ROWS:], all_rows)
        if closing:
            numbers = listed([str(row.number) for row in closing])
            text = f"{counted(len(closing), 'closing row')} set aside as a total or note: row {numbers}"
            examples = tuple(clipped(row.filled[0]) for row in closing)
            self.notices.append(
                Notice(f"{text}. To check every row, set `read.footer_rows: 0`.", examples=examples)
            )
        return stated + len(closing)

    def _ends_in_data(self, tail: pl.DataFrame) -> bool:
        """Whether the last row is plainly no note and no total, which spares a look at those above it."""
        last = tail_rows(tail.tail(1), self._width)
        is_adjacent = tail.height > 1 and tail[ROW][-2] + 1 == tail[ROW][-1]
        return is_adjacent and all(len(row.filled) > 1 and not _has_label(row) for row in last) and bool(last)

    def _first_filled(self, batch: pl.DataFrame) -> pl.Series:
        first = pl.Series(dtype=pl.String).clear(batch.height)
        for position in range(self._width):
            if first.has_nulls():
                cells = series_as_text(batch[cell_column(position)]).str.strip_chars().replace("", None)
                first = first.fill_null(cells)
        return first

    def _matched_rows(self, rows: list[TailRow]) -> int:
        """The length of the footer that `footer_from` finds. One that would hide data is not skipped."""
        if self._last_match is None:
            return 0
        footer = [row for row in rows if row.number >= self._last_match]
        if len(footer) > MOST_FOOTER_ROWS:
            cause = f"more than {MOST_FOOTER_ROWS:,} rows follow it"
        elif row := first_like_data(footer, rows[: -len(footer)], self._width):
            cause = f"row {row.number} after it looks like data"
        else:
            return len(footer)
        text = f"`read.footer_from` finds a footer in row {self._last_match}, but {cause}."
        advice = "It was not skipped. Move the footer to the end, or correct the pattern."
        self.notices.append(Notice(f"{text} {advice}", "error"))
        return 0

    def _closing_rows(
        self, rows: list[TailRow], all_rows: Callable[[], Iterable[pl.DataFrame]]
    ) -> list[TailRow]:
        """The total and the notes that close the table. The first row stays: data has to come before them."""
        # Where a blank row follows every row, it sets nothing apart.
        numbers = [row.number for row in rows]
        usual_step = min((b - a for a, b in pairwise([self._header.row, *numbers])), default=1)
        after_blank = {b for a, b in pairwise(numbers) if b > a + usual_step}

        start = len(rows)
        for index in range(len(rows) - 1, 0, -1) if self._width >= 3 else ():
            row = rows[index]
            if (
                len(row.cells) > self._width
                or len(row.filled) != 1
                or not any(map(str.isalpha, row.filled[0]))
                or self._is_unsplit(row.filled[0])
            ):
                break
            if _NOTE.match(row.filled[0]) or row.number in after_blank:
                start = index
        if start > 1 and self._is_total(rows[start - 1], rows[start - 1].number in after_blank, all_rows):
            start -= 1
        return rows[start:]

    def _is_unsplit(self, text: str) -> bool:
        """Whether one cell holds a whole row, written with another delimiter."""
        return any(text.count(mark) == self._width - 1 and f"{mark} " not in text for mark in ",;\t|")

    def _is_total(
        self, row: TailRow, after_blank: bool, all_rows: Callable[[], Iterable[pl.DataFrame]]
    ) -> bool:
        words = (
            [cell for cell in row.filled if not _is_number(cell)] if after_blank or _has_label(row) else None
        )
        if words is None or len(row.cells) > self._width:
            return False
        if self._width >= 3 and words == row.filled[:1] and _PLAIN_TOTAL.fullmatch(words[0]):
            return True
        if words and not TOTAL_LABEL.match(words[0]):
            return False
        figures = [
            position
            for position, cell in enumerate(row.cells)
            if cell and cell.strip() not in ("", "-", *words) and "%" not in cell
        ]
        sums, rows = _sums_above(row.number, figures, all_rows()) if figures else (0, 0)
        # Some figures of a total are averages. With one row above, or no label, equal figures may be chance.
        if not words:
            return rows > 1 and 2 * sums > len(figures) and len(figures) < self._width
        return sums > 0 and (sums == len(figures) or (rows > 1 and 2 * sums >= len(figures)))


def _has_label(row: TailRow) -> bool:
    return any(map(TOTAL_LABEL.match, row.filled))


def _is_number(cell: str) -> bool:
    return cell == "-" or parse_literals("float", (cell,))[0] is not Problem.NOT_A_NUMBER


def _sums_above(number: int, positions: list[int], batches: Iterable[pl.DataFrame]) -> tuple[int, int]:
    """How many of a row's cells are the sum of those above them, and how many rows are above it."""
    # The file's decimal mark is not settled yet, so either will do.
    parsers = [PARSERS["float"](Spelling(decimal_mark=mark)).with_evidence(Evidence()) for mark in ".,"]
    keys = [(position, parser) for position in positions for parser in parsers]
    totals, own, rows = dict.fromkeys(keys, 0.0), dict.fromkeys(keys, 0.0), 0
    for batch in batches:
        batch = pl.concat(
            [well_shaped(batch.filter(pl.col(ROW) < number)), batch.filter(pl.col(ROW) == number)]
        )
        is_above = batch[ROW] < number
        rows += int(is_above.sum())
        for position, parser in keys:
            cells, dtype = pl.col(cell_column(position)), batch.schema[cell_column(position)]
            texts = batch.select(text=as_text(cells, dtype).str.strip_chars(), native=is_native(cells, dtype))
            values = parser.parse(texts)["value"]
            totals[position, parser] += float(values.filter(is_above).sum())
            own[position, parser] += float(values.filter(~is_above).sum())
    # A total of rounded figures can be a cent off.
    summed = {
        key[0] for key in keys if own[key] and abs(own[key] - totals[key]) < 0.011 + abs(own[key]) * 1e-9
    }
    return len(summed), rows
