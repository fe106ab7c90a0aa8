"""Parse a block of records into cells, noticing rows of the wrong shape."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dataval.readers import bits
from dataval.readers.records import CR, LF, Block
from dataval.readers.source import Extend, cell_column, collected, numbered


def parse(
    block: Block, delimiter: str, width: int, pad_short_rows: bool, extend: Extend | None = None
) -> pl.DataFrame:
    """The block as a batch. Raises `UnicodeDecodeError` if it is not UTF-8."""
    # Polars pads short rows in silence but refuses long ones, so the right total proves every row right.
    if bits.count(block.marks(ord(delimiter))) == block.rows * (width - 1):
        try:
            return numbered(_cells(block, delimiter, width, False, extend), block.first_row)
        except pl.exceptions.PolarsError:
            pass
    if not block.data.isascii():
        block.data.decode()
    cells = _cells(block, delimiter, width, True, extend)
    return numbered(cells, block.first_row, _misshapen(block, delimiter, width, pad_short_rows))


def rows_of(block: Block, delimiter: str, most: int, widest: int) -> list[tuple[str | None, ...]]:
    """The first rows, each with as many cells as it has."""
    block.data.decode()
    ends = bits.positions(block.marks(LF))[:most]
    head = Block(block.data[: ends[-1] + 1], block.first_row, len(ends), None)
    widths = _per_line(bits.positions(block.marks(ord(delimiter))), ends) + 1
    cells = _cells(head, delimiter, min(int(widths.max()), widest), ragged=True)
    return [row[:width] for row, width in zip(cells.rows(), widths, strict=True)]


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


def _cells(
    block: Block, delimiter: str, width: int, ragged: bool, extend: Extend | None = None
) -> pl.DataFrame:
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
    cells = collected(extend(query) if extend else query).slice(1 if stand_in else 0)
    if cells.height != block.rows:
        raise pl.exceptions.ShapeError(f"{block.rows} rows were counted, but {cells.height} parsed")
    return cells


def _misshapen(block: Block, delimiter: str, width: int, pad_short_rows: bool) -> pl.Series:
    ends, separators = bits.positions(block.marks(LF)), bits.positions(block.marks(ord(delimiter)))
    widths = _per_line(separators, ends) + 1
    problems = pl.Series(dtype=pl.String).clear(block.rows)

    short = np.flatnonzero(widths < width)
    if len(short) and not pad_short_rows:
        problems.scatter(short, "only " + pl.Series(widths[short]).cast(pl.String) + f" of {width} cells")

    long = np.flatnonzero(widths > width)
    starts = separators[np.searchsorted(separators, ends[long]) - (widths[long] - width)]
    stops = ends[long] - (np.frombuffer(block.data, np.uint8)[ends[long] - 1] == ord("\r"))
    more_than_separators = stops - starts > widths[long] - width
    spans = zip(starts[more_than_separators].tolist(), stops[more_than_separators].tolist(), strict=True)
    surplus = [block.data[start + 1 : stop].decode() for start, stop in spans]
    texts = [past_header(text) if text.strip(f'" {delimiter}') else None for text in surplus]
    return problems.scatter(long[more_than_separators], pl.Series(texts, dtype=pl.String))


def past_header(surplus: str) -> str:
    return f"past the last header: {surplus}"


def _per_line(positions: NDArray[np.intp], line_ends: NDArray[np.intp]) -> NDArray[np.intp]:
    return np.diff(np.searchsorted(positions, line_ends), prepend=0)
