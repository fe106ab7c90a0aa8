"""Merged cells give their value to each of their rows, and in a header to each of their columns."""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import replace

import polars as pl

from dataval.readers.layout.header import Header, LayoutHints
from dataval.readers.layout.row_kinds import Row
from dataval.readers.notes import Adjustment
from dataval.readers.workbook.sheet import Merge, Sheet, UnreadableError

MOST_MERGED_CELLS = 5_000_000
MERGED_FROM = "merged from"
"""For a cell that has its value from a merge, the row in which that starts."""

_MOST_HEADER_ROWS = 3


def filled_down(sheet: Sheet) -> pl.DataFrame:
    """The sheet's cells, and a copy of each merged one in the further rows that it spans.

    A row with no cell of its own stays blank. Otherwise a tall title would become a table, and a record
    that is merged in every column would be counted twice.
    """
    cells = sheet.cells.with_columns(pl.lit(None, pl.Int64).alias(MERGED_FROM))
    tall = [(merge.top, merge.left, merge.bottom) for merge in sheet.merges if merge.bottom > merge.top]
    if not tall or cells.is_empty():
        return cells
    rows = cells["row"].unique().sort()
    if cells["column"].n_unique() == 1:
        rows = pl.int_range(rows[0], rows[-1] + 1, eager=True)
    merges = pl.DataFrame(tall, ["row", "column", "bottom"], orient="row").join(cells, ["row", "column"])
    start, end = (rows.search_sorted(merges[name], "right").cast(pl.Int64) for name in ("row", "bottom"))
    if (end - start).sum() > MOST_MERGED_CELLS:
        raise UnreadableError(f"its merges fill more than {MOST_MERGED_CELLS:,} cells. Unmerge them.")
    spans = merges.with_columns(pl.col("row").alias(MERGED_FROM), row=pl.int_ranges(start, end))
    copies = spans.filter(end > start).explode("row").with_columns(row=pl.lit(rows).gather(pl.col("row")))
    copies = copies.select(cells.columns).unique(["row", "column"], keep="first")
    # A merge hides whatever its other cells still hold.
    return pl.concat([cells.join(copies, ["row", "column"], "anti"), copies])


def with_lower_rows(
    header: Header, rows: Sequence[Row], merges: Sequence[Merge], hints: LayoutHints
) -> Header:
    """A header reaches as far down as its first cell does. Its lowest row names the columns of a group."""
    first = next((column for column, name in enumerate(header.names) if name), 0)
    bottom = next((m.bottom for m in merges if m.left == first and m.top <= header.row < m.bottom), 0)
    if not header.row < bottom <= min(header.row + _MOST_HEADER_ROWS - 1, len(rows)):
        return header
    upper, lower = _across(rows[header.row - 1], header.row, merges), rows[bottom - 1]
    repeats = Counter(lower)
    names = []
    for above, below in zip(upper, lower, strict=False):
        if not below or below == above or (hints.matches([above]) and upper.count(above) == 1):
            names.append(above)
        else:
            names.append(f"{above} {below}".strip() if repeats[below] > 1 else below)
    while not names[-1].strip():
        names.pop()
    return replace(header, row=bottom, names=names, matches=hints.matches(names))


def filled_across(
    header: Header, merges: Sequence[Merge], used: Container[int]
) -> tuple[Header, list[Adjustment]]:
    """Name the `used` columns that a merged header spans. The empty ones only make a column look wider."""
    names, adjustments = list(header.names), []
    for column, name in enumerate(_across(header.names, header.row, merges)):
        if column in used and name and not any(names[column : column + 1]):
            names += [""] * (column + 1 - len(names))
            names[column] = name
            adjustments.append(Adjustment("Merge", "named by a merged header", 1, column))
    return replace(header, names=names), adjustments


def _across(cells: Row, row: int, merges: Sequence[Merge]) -> list[str]:
    names = [cell or "" for cell in cells]
    for merge in merges:
        if merge.top <= row <= merge.bottom and merge.left < min(merge.right, len(cells)):
            names[merge.left : merge.right + 1] = [names[merge.left]] * (merge.right + 1 - merge.left)
    return names
