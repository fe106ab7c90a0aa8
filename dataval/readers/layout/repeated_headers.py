"""Headers among a table's rows, left there by appending one export to another or by printing in pages."""

from functools import lru_cache

import polars as pl

from dataval.cells import as_text, series_as_text
from dataval.readers.batches import MISSHAPEN, ROW, SURPLUS, cell_column
from dataval.readers.layout.header import Header, LayoutHints
from dataval.readers.layout.row_kinds import Row, filled_cells, numeric_positions
from dataval.readers.layout.row_shape import IS_SHORT, surplus_cells
from dataval.readers.notes import Notice
from dataval.support.names import loose
from dataval.support.phrases import clipped, counted, listed

_BYTE_ORDER_MARK = "\ufeff"
_FEW_ROWS = 2000
"""Below this, Python looks cells up faster than Polars sets out to."""


class RepeatedHeaders:
    """Takes a table's batches in order. Afterwards it knows which headers it met."""

    def __init__(self, header: Header, hints: LayoutHints) -> None:
        self._hints = hints
        self._columns = [cell_column(position) for position in range(len(header.names))]
        self._own = self._meanings(header.names)
        self._named = [name for name, text in zip(self._columns, header.names, strict=True) if text.strip()]
        names = {*filled_cells(header.names), *(name for names in hints.names for name in names)}
        # Under a header of years, a row of years is data. `footer_rows: 0` asks for every row to be checked.
        is_telling = any(map(str.isalpha, "".join(header.names))) and hints.read.footer_rows != 0
        self._names = set(map(loose, names)) if is_telling else set()
        self._known, self._spellings = _spellings(
            frozenset([*names, *filter(str.strip, header.names)] if is_telling else ())
        )
        self._repeats: list[int] = []
        self._others: dict[int, str] = {}
        self._other_in_force: int | None = None

    def data_rows(self, batch: pl.DataFrame) -> pl.DataFrame:
        """The batch without its headers. Rows under a header with other columns are marked as misshapen."""
        headers = self._headers_in(batch)
        if not headers and self._other_in_force is None:
            return batch
        in_force = [self._other_in_force]
        for number, cells in headers.items():
            if self._meanings(cells) == self._own:
                self._repeats.append(number)
            else:
                self._others[number] = clipped(", ".join(filled_cells(cells)))
            in_force.append(number if number in self._others else None)
        self._other_in_force = in_force[-1]
        numbers = pl.Series(list(headers), dtype=pl.Int64)
        other = pl.Series(in_force, dtype=pl.Int64).gather(numbers.search_sorted(batch[ROW]))
        problems = ("under the other header in row " + other.cast(pl.String)).alias(MISSHAPEN)
        # A row with cells past the header keeps them in its own message.
        is_past = pl.col(SURPLUS).is_not_null()
        marked = pl.coalesce(pl.when(is_past).then(MISSHAPEN), pl.lit(problems), MISSHAPEN)
        return batch.with_columns(marked.alias(MISSHAPEN), pl.col(IS_SHORT) & problems.is_null()).filter(
            ~pl.col(ROW).is_in(numbers.implode())
        )

    @property
    def notices(self) -> list[Notice]:
        notices = []
        if self._others:
            text = (
                f"Row {listed(list(map(str, self._others)))} is another header, with other columns, "
                "so the rows under it do not line up. Save each table as a file of its own."
            )
            notices.append(Notice(text, "error", tuple(self._others.values())))
        if self._repeats:
            rows = listed(list(map(str, self._repeats)))
            text = f"{counted(len(self._repeats), 'repeat')} of the header set aside: row {rows}"
            notices.append(Notice(f"{text}. To check every row, set `read.footer_rows: 0`."))
        return notices

    def _headers_in(self, batch: pl.DataFrame) -> dict[int, Row]:
        # Looking up two cells clears nearly every row, and counting the others clears the rest.
        leading = [series_as_text(batch[name]) for name in self._named[:2]]
        if batch.height < _FEW_ROWS and all(self._known.isdisjoint(own.to_list()) for own in leading):
            return {}
        firsts = [own.is_in(self._spellings) for own in leading]
        if not any(found.any() for found in firsts):
            return {}
        texts = [as_text(pl.col(name), batch.schema[name]) for name in self._columns]
        known = pl.sum_horizontal(text.is_in(self._spellings) for text in texts)
        is_suspect = (known >= min(len(self._named), 2)) | pl.col(MISSHAPEN).is_not_null()
        suspects = batch.filter(firsts[0] | firsts[-1]).filter(is_suspect)
        headers: dict[int, Row] = {}
        for number, surplus, *cells in suspects.select(ROW, SURPLUS, *texts).iter_rows():
            cells += surplus_cells(surplus)
            cells[0] = cells[0] and cells[0].removeprefix(_BYTE_ORDER_MARK).strip('"')
            if self._is_header(cells):
                headers[number] = cells
        return headers

    def _is_header(self, cells: Row) -> bool:
        """Whether most of the row's cells are names of columns, each of another, and the rest are words."""
        filled = filled_cells(cells)
        names = {loose(cell) for cell in filled} & self._names
        others = [cell for cell in filled if loose(cell) not in names]
        is_full = len(names) >= min(len(self._named), 2) and 2 * len(names) > len(filled)
        return self._meanings(cells) == self._own or (is_full and not numeric_positions(others))

    def _meanings(self, cells: Row) -> list[str]:
        """For each cell the schema column that it names, or else its loose spelling."""
        meanings = [self._hints.column_named(cell) or loose(cell or "") for cell in cells]
        while meanings and not meanings[-1]:
            meanings.pop()
        return meanings


@lru_cache(maxsize=8)
def _spellings(names: frozenset[str]) -> tuple[frozenset[str], pl.Series]:
    """The ways in which another export may write these names, as a set and as a list for Polars."""
    spaced = {name.replace(old, new) for name in names for old, new in ("_ ", " _")} | names
    cased = {case(name) for name in spaced for case in (str, str.lower, str.upper, str.title, str.capitalize)}
    forms = ("{}", " {}", _BYTE_ORDER_MARK + "{}", _BYTE_ORDER_MARK + '"{}"')
    spellings = frozenset(form.format(name) for name in cased for form in forms)
    return spellings, pl.Series(list(spellings), dtype=pl.String).implode()
