"""Keep batches within a size in bytes, however long their cells are."""

from collections.abc import Iterable, Iterator

import polars as pl

BATCH_BYTES = 64 * 2**20


def text_size(cells: pl.DataFrame) -> int:
    """About how many bytes the cells take, with text from a dictionary counted wherever it is used."""
    coded = (column for column in cells if isinstance(column.dtype, pl.Categorical | pl.Enum))
    return int(cells.estimated_size()) + sum(int(c.cat.len_bytes().cast(pl.Int64).sum()) for c in coded)


def within_size(cells: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """The rows in slices of at most `BATCH_BYTES`, or of one row if that is larger."""
    if cells.height > 1 and text_size(cells) > BATCH_BYTES:
        half = cells.height // 2
        yield from within_size(cells.head(half))
        yield from within_size(cells.slice(half))
    else:
        yield cells


def rebatched(frames: Iterable[pl.DataFrame], most_rows: int) -> Iterator[pl.DataFrame]:
    """The frames' rows, in batches of at most `most_rows` and `BATCH_BYTES`. Small frames are joined."""
    waiting: list[pl.DataFrame] = []
    rows = size = 0

    def batches() -> Iterator[pl.DataFrame]:
        for cells in pl.concat(waiting, rechunk=len(waiting) > 8).iter_slices(most_rows):
            yield from within_size(cells)

    for frame in frames:
        waiting.append(frame)
        rows, size = rows + frame.height, size + text_size(frame)
        if rows >= most_rows // 4 or size >= BATCH_BYTES // 4:
            yield from batches()
            waiting, rows, size = [], 0, 0
    if rows:
        yield from batches()
