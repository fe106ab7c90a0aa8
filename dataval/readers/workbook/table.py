"""The table on a workbook's sheet, as a source."""

from collections.abc import Iterator, Sequence

import polars as pl

from dataval.cells import MIXED, UNCALCULATED
from dataval.readers.batches import ROW, cell_column, rows_per_batch
from dataval.readers.files import File
from dataval.readers.layout.body import Body
from dataval.readers.layout.header import Header, LayoutHints
from dataval.readers.layout.row_shape import with_shapes
from dataval.readers.native import with_own_types
from dataval.readers.notes import Adjustment, Layout, Notes, Notice
from dataval.readers.source import Dialect, Origin, Source, SourceColumn
from dataval.readers.workbook.choice import choose_sheet
from dataval.readers.workbook.formats import shown_cells
from dataval.readers.workbook.merges import MERGED_FROM, filled_across
from dataval.readers.workbook.opening import open_book
from dataval.readers.workbook.sheet import UnreadableError
from dataval.support.phrases import counted, listed

MOST_SPARSE_CELLS = 10_000_000
"""In the rows and columns that hold anything. A larger table has to be filled to one cell in `_SPARSE`."""
_SPARSE = 50
_ROW, _COLUMN, _TEXT = pl.col("row"), pl.col("column"), pl.col("text")
_NO_FORMATS = Notice(
    "The number formats of an xlsb workbook cannot be read, so leading zeros, per cent signs and currencies "
    "that only a format shows are missing. Save it as xlsx.",
    "error",
)


class Workbook(Source):
    """One sheet, held in memory: the formats offer no way to read part of one."""

    holds_rows = True

    def __init__(self, file: File, hints: LayoutHints) -> None:
        self.origin = Origin(file.name)
        try:
            self._read(file, hints)
        except UnreadableError as error:
            raise file.error(str(error)) from None

    def _batches(self, positions: Sequence[int]) -> Iterator[pl.DataFrame]:
        return self._data.iter_slices(rows_per_batch(len(positions)))

    def _read(self, file: File, hints: LayoutHints) -> None:
        book = open_book(file)
        sheet, hints, notices = choose_sheet(book, hints)
        cells = sheet.cells.filter(pl.coalesce(MERGED_FROM, "row") > sheet.header.row)
        cells = shown_cells(cells, book.dates_from_1904)
        header, merged = filled_across(sheet.header, sheet.merges, set(cells["column"].unique()))
        cells, emptied = _without_unnamed_formulas(cells, header, hints)
        body, names = Body(header, hints), header.names
        grids = [_grid(cells, header)] if cells.height else []
        no_rows = pl.DataFrame(schema={**{cell_column(p): MIXED for p in range(len(names))}, ROW: pl.Int64})
        self._data = with_own_types(
            pl.concat([with_shapes(no_rows), *body.data_rows(lambda: grids)]), names, hints
        )
        dialect = Dialect(dates_from_1904=book.dates_from_1904)
        self.columns = [
            SourceColumn(name, dtype, dialect) for name, dtype in zip(names, self._data.dtypes, strict=False)
        ]
        others = [name for name in book.visible if name != sheet.name]
        skipped = (
            [Adjustment("Skip", f"other sheets: {listed(others, 20)}", is_about_other_sheets=True)]
            if others
            else []
        )
        self.notes = Notes(
            Layout(
                "Workbook", None, None, sheet.name, tuple(book.visible), header.row, hints.read.footer_rows
            ),
            [*notices, *emptied, *body.notices, *([] if book.has_formats else [_NO_FORMATS])],
            [*body.adjustments, *merged, *self._supplied(cells), *skipped],
            frozenset(body.unused),
        )

    def _supplied(self, cells: pl.DataFrame) -> Iterator[Adjustment]:
        """Count what formats and merges have added to the data rows."""
        cells = cells.filter(pl.col("supplied").is_not_null() | pl.col(MERGED_FROM).is_not_null())
        cells = cells.filter(_ROW.is_in(self._data[ROW].implode()), _COLUMN.lt(len(self.header)))
        merged = cells.filter(pl.col(MERGED_FROM).is_not_null()).group_by("column").len().sort("column")
        for position, count in merged.iter_rows():
            yield Adjustment("Merge", "filled from the merged cell above", count, position)
        formatted = cells.drop_nulls("supplied").group_by("column", "supplied").len().sort(pl.all())
        for position, supplied, count in formatted.iter_rows():
            yield Adjustment("Format", f"as the workbook shows it: {supplied}", count, position)


def _without_unnamed_formulas(
    cells: pl.DataFrame, header: Header, hints: LayoutHints
) -> tuple[pl.DataFrame, list[Notice]]:
    """A formula without a result is an error where the schema names its column, and empty elsewhere."""
    if not (cells["text"] == UNCALCULATED).any():
        return cells, []
    named = [position for position, name in enumerate(header.names) if hints.matches([name])]
    kept = cells.filter((_TEXT != UNCALCULATED) | _COLUMN.is_in(named))
    text = (
        f"{counted(cells.height - kept.height, 'formula')} without a saved result read as empty, in columns "
        "that the schema does not name. Open the workbook in a spreadsheet program and save it."
    )
    return kept, [Notice(text)] if kept.height < cells.height else []


def _grid(cells: pl.DataFrame, header: Header) -> pl.DataFrame:
    """A batch of the rows that hold anything. In a table of one column, the rows between are data too."""
    width, rows = len(header.names), cells["row"].unique().sort()
    if width == 1:
        rows = pl.int_range(header.row + 1, rows[-1] + 1, eager=True)
    # What lies past the header becomes one more column.
    by_column = cells.with_columns(place=_COLUMN.clip(upper_bound=width)).partition_by("place", as_dict=True)
    if len(rows) * len(by_column) > max(MOST_SPARSE_CELLS, _SPARSE * cells.height):
        raise UnreadableError(
            f"its table spreads over more than {MOST_SPARSE_CELLS:,} cells, nearly all of them empty. "
            "Delete stray cells far from the table (Ctrl+End shows the last), or save the sheet as CSV."
        )
    empty = pl.Series(dtype=MIXED).clear(len(rows))
    columns = {cell_column(position): empty for position in range(width)}
    past_header = None
    for (position,), own in by_column.items():
        if position < width:
            columns[cell_column(position)] = _aligned(own.select("row", pl.struct("text", "native")), rows)
        else:
            surplus = own.sort("column").group_by("row").agg(_TEXT.str.join(","))
            surplus = surplus.filter(_TEXT.str.strip_chars().str.strip_chars(", ") != "")
            past_header = _aligned(surplus, rows)
    return with_shapes(pl.DataFrame(columns | {ROW: rows}), surplus=past_header)


def _aligned(values: pl.DataFrame, rows: pl.Series) -> pl.Series:
    """The second column's value for each of these rows, null where it has none."""
    if values["row"].equals(rows):
        return values.to_series(1)
    places = rows.search_sorted(values["row"])
    order = (
        pl.Series(dtype=pl.UInt32).clear(len(rows)).scatter(places, pl.int_range(values.height, eager=True))
    )
    return values.to_series(1).gather(order)
