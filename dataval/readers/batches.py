"""A batch is a frame of raw cells under positional names, with columns that say where each row is from."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

import polars as pl

ROW = "row"
"""The row's number, as a spreadsheet shows it."""
MISSHAPEN = "misshapen"
"""In words, why the row's cells do not line up with the header. Null if they do."""
SURPLUS = "surplus"
"""Only for delimited text and workbooks: the text of the row's cells past the last header."""
FILE = "file"
"""Only for a table of several files: the one that the row is in."""
MEMBER = "member"
"""With `FILE`: that file's place among the origin's `members`."""
EXCLUDED = "excluded"
"""Only if corrections exclude rows: the note of each such row, which may be empty text."""
INDEX = "index"

BATCH_CELLS = 2_000_000
FIRST_ROWS = 2000

_AS_WRITTEN = pl.QueryOptFlags.none()
"""These queries have nothing to optimize, and with hundreds of columns, trying takes long."""


def cell_column(position: int) -> str:
    """A batch's name for a column. Headers can repeat, and Polars takes some of them for patterns."""
    return f"c{position}"


def collected(query: pl.LazyFrame) -> pl.DataFrame:
    return query.collect(engine="streaming", optimizations=_AS_WRITTEN)


def is_large(batch: pl.DataFrame) -> bool:
    return batch.height * batch.width > BATCH_CELLS // 4


def projected(batch: pl.DataFrame, positions: Sequence[int]) -> pl.DataFrame:
    """The batch without the cells of other columns."""
    return batch[
        [
            *map(cell_column, positions),
            *(n for n in (ROW, MISSHAPEN, SURPLUS, FILE, MEMBER, EXCLUDED) if n in batch.columns),
        ]
    ]


def members_of(batch: pl.DataFrame) -> pl.Series | None:
    """Which member each row is from, if the table is a stack."""
    return batch[MEMBER] if MEMBER in batch.columns else None


def is_set_aside(batch: pl.DataFrame) -> pl.Series:
    """For each row, whether no rule is to see it, because it is misshapen or excluded."""
    is_misshapen = batch[MISSHAPEN].is_not_null()
    return is_misshapen | batch[EXCLUDED].is_not_null() if EXCLUDED in batch.columns else is_misshapen


def well_shaped(batch: pl.DataFrame) -> pl.DataFrame:
    """The rows whose cells line up with the header, and that are not excluded."""
    return batch.filter(~aside) if (aside := is_set_aside(batch)).any() else batch


def numbered(cells: pl.DataFrame, first_row: int) -> pl.DataFrame:
    """Make a batch of well-shaped rows that follow one another."""
    rows = pl.int_range(first_row, first_row + cells.height, eager=True).alias(ROW)
    return cells.hstack([rows, no_text(cells.height).alias(MISSHAPEN)])


def numbered_in_order(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Make batches of a table's frames, with its rows counted from 1."""
    row = 1
    for cells in frames:
        yield numbered(cells, row)
        row += cells.height


def no_text(rows: int) -> pl.Series:
    """A column of nulls. They share their memory, because nearly every batch needs one."""
    return _nulls(rows.bit_length()).head(rows)


@lru_cache(maxsize=4)
def _nulls(bits: int) -> pl.Series:
    return pl.Series(dtype=pl.String).clear(2**bits)


def rows_per_batch(width: int) -> int:
    return max(1, BATCH_CELLS // max(width, 4))
