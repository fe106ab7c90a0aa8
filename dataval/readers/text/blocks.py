"""Parse a block of records into cells, noticing rows of the wrong shape."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dataval.readers.batches import ROW, cell_column, collected
from dataval.readers.layout.row_shape import with_shapes
from dataval.readers.text import bits
from dataval.readers.text.records import CR, LF, QUOTE, Block


@dataclass(frozen=True)
class RowShape:
    """How a table's rows are split into cells, and how many cells each may have."""

    delimiter: str
    width: int
    with_trailing_separators: frozenset[int]
    """Larger numbers of cells that are in order, if the surplus is empty."""
    pad_short_rows: bool


def parse(block: Block, shape: RowShape) -> pl.DataFrame:
    """The block as a batch. Raises `UnicodeDecodeError` if it is not UTF-8."""
    delimiter, width = shape.delimiter, shape.width
    # Polars pads short rows in silence but refuses long ones, so the right total proves every row right.
    if bits.count(block.marks(ord(delimiter))) == block.rows * (width - 1):
        try:
            return with_shapes(_numbered(_cells(block, delimiter, width, False), block))
        except pl.exceptions.PolarsError:
            pass
    if not block.data.isascii():
        block.data.decode()
    cells = _cells(block, delimiter, width, True)
    return with_shapes(_numbered(cells, block), *_shapes(block, shape))


def _numbered(cells: pl.DataFrame, block: Block) -> pl.DataFrame:
    return cells.hstack([pl.int_range(block.first_row, block.first_row + block.rows, eager=True).alias(ROW)])


def rows_of(block: Block, delimiter: str, most: int, widest: int) -> list[tuple[str | None, ...]]:
    """The first rows, each with as many cells as it has."""
    text = block.data.decode()
    if block.unquoted is None:
        lines = (line.removesuffix("\r") for line in text.split("\n", most)[: min(most, block.rows)])
        return [tuple(line.split(delimiter, widest)[:widest]) for line in lines]
    ends = bits.positions(block.marks(LF))[:most]
    head = Block(block.data[: ends[-1] + 1], block.first_row, len(ends), None)
    widths = _per_line(bits.positions(block.marks(ord(delimiter))), ends) + 1
    cells = _cells(head, delimiter, min(int(widths.max()), widest), ragged=True)
    return [row[:width] for row, width in zip(cells.rows(), widths, strict=True)]


def usual_width(block: Block, delimiter: str, skipped: int) -> int | None:
    """The number of cells in more than half of the filled rows after the `skipped` ones, if there is one."""
    ends = bits.positions(block.marks(LF))
    separators = _per_line(bits.positions(block.marks(ord(delimiter))), ends)
    codes = np.frombuffer(block.data, np.uint8)
    # In a blank row, every byte is a separator, a quote or part of the line end.
    empty = _per_line(np.flatnonzero((codes == QUOTE) | (codes == CR)), ends) + separators + 1
    is_filled = np.diff(ends, prepend=-1) > empty
    counts = np.bincount(separators[skipped:][is_filled[skipped:]], minlength=1)
    return int(counts.argmax()) + 1 if 2 * counts.max() > counts.sum() else None


def swallowing_rows(block: Block, delimiter: str, width: int) -> list[int]:
    """Rows with a quoted cell that spans lines which each look like a whole row."""
    if block.unquoted is None:
        return []
    codes = np.frombuffer(block.data, np.uint8)
    bare_returns = not block.data.endswith(b"\r\n") and CR in block.data
    if not bare_returns and bits.count(bits.bits_of(block.data, LF)) == block.rows:
        return []
    breaks, unquoted = codes == LF, bits.unpacked(block.unquoted, len(codes))
    if bare_returns:
        breaks |= (codes == CR) & ~unquoted
    line_ends = np.flatnonzero(breaks)
    sizes = np.diff(line_ends, prepend=-1) - 1
    is_filled = sizes > (codes[line_ends - 1] == CR)
    looks_whole = _per_line(np.flatnonzero(codes == ord(delimiter)), line_ends) == width - 1
    last_lines = np.flatnonzero(unquoted[line_ends])
    lines = np.diff(np.cumsum(is_filled)[last_lines], prepend=0)
    whole_lines = np.diff(np.cumsum(looks_whole & is_filled)[last_lines], prepend=0)
    return [block.first_row + int(row) for row in np.flatnonzero((lines > 1) & (whole_lines == lines))]


def _starts_harmlessly(text: bytes) -> bool:
    """Polars judges by a text's start: it skips blank lines and a byte order mark, and takes x^ for zlib."""
    return (text[:1].isalnum() or text[:1] == b'"') and text[:1] != b"x"


def _cells(block: Block, delimiter: str, width: int, ragged: bool) -> pl.DataFrame:
    stand_in = (
        b""
        if _starts_harmlessly(block.data) and not ragged
        else delimiter.join('""' for _ in range(width)).encode() + b"\n"
    )
    query = pl.scan_csv(
        stand_in + block.data,
        has_header=False,
        separator=delimiter,
        schema={cell_column(position): pl.String for position in range(width)},
        truncate_ragged_lines=ragged,
    )
    cells = collected(query).slice(1 if stand_in else 0)
    if cells.height != block.rows:
        raise pl.exceptions.ShapeError(f"{block.rows} rows were counted, but {cells.height} parsed")
    return cells


def _shapes(block: Block, shape: RowShape) -> tuple[pl.Series, pl.Series, pl.Series]:
    """For each row: what is wrong with its number of cells, its text past the header, and whether it is
    short."""
    delimiter, width = shape.delimiter, shape.width
    ends, separators = bits.positions(block.marks(LF)), bits.positions(block.marks(ord(delimiter)))
    widths = _per_line(separators, ends) + 1
    problems = pl.Series(dtype=pl.String).clear(block.rows)

    is_short = (widths < width) & (not shape.pad_short_rows)
    if len(short := np.flatnonzero(is_short)):
        problems.scatter(short, "only " + pl.Series(widths[short]).cast(pl.String) + f" of {width} cells")

    long = np.flatnonzero(widths > width)
    # An unquoted comma pushes an empty last cell past the header, and every cell after it along by one.
    odd = long[~np.isin(widths[long], list(shape.with_trailing_separators))]
    problems.scatter(odd, pl.Series(widths[odd]).cast(pl.String) + f" cells under {width} headers")

    starts = separators[np.searchsorted(separators, ends[long]) - (widths[long] - width)]
    stops = ends[long] - (np.frombuffer(block.data, np.uint8)[ends[long] - 1] == ord("\r"))
    more_than_separators = stops - starts > widths[long] - width
    spans = zip(starts[more_than_separators].tolist(), stops[more_than_separators].tolist(), strict=True)
    surplus = [block.data[start + 1 : stop].decode() for start, stop in spans]
    texts = pl.Series([text if text.strip(f'" {delimiter}') else None for text in surplus], dtype=pl.String)
    past_header = pl.Series(dtype=pl.String).clear(block.rows).scatter(long[more_than_separators], texts)
    return problems, past_header, pl.Series(is_short)


def _per_line(positions: NDArray[np.intp], line_ends: NDArray[np.intp]) -> NDArray[np.intp]:
    return np.diff(np.searchsorted(positions, line_ends), prepend=0)
