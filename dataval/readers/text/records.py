"""Cut delimited text into blocks of whole records with regular quoting.

Polars parses fast, but misreads stray quotes and bare CR line ends without a word. So each block is
first proved regular, or rewritten until it is.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import chain
from operator import or_

import numpy as np

from dataval.readers.text import bits, escapes
from dataval.readers.text.bits import Bits

MOST_RECORD_BYTES = 16 * 2**20
QUOTE, LF, CR = b'"\n\r'


class UnendingRecordError(Exception):
    def __init__(self, row: int, in_quotes: bool) -> None:
        cause = 'opens a quote that is never closed. Close it, or double it ("") inside a quoted cell.'
        too_long = f"is longer than {MOST_RECORD_BYTES >> 20} MB. Check that the file is a table."
        super().__init__(f"row {row} {cause if in_quotes else too_long}")


@dataclass(frozen=True)
class Block:
    data: bytes
    first_row: int
    rows: int
    unquoted: Bits | None
    """Which bytes are outside quotes, if there are any quotes."""

    def marks(self, byte: int) -> Bits:
        """Where the byte stands outside quotes."""
        return _marks(self.data, byte, self.unquoted)


def blocks(chunks: Iterable[bytes], delimiter: str, has_escapes: Callable[[], bool]) -> Iterator[Block]:
    """`has_escapes` is asked, once there is a backslash, whether the text escapes its quotes with them."""
    separator, row, rest = delimiter.encode(), 1, b""
    for chunk in chain(chunks, [b""]):
        data, last = rest + chunk, not chunk
        if last:
            data = data.rstrip(b"\0").removesuffix(b"\x1a")  # Padding, and how DOS marks the end of a file.
        if last and data and not data.endswith(b"\n"):
            data = data.removesuffix(b"\r") + b"\n"
        # A CR at the very end may be the first half of a CRLF.
        end = data.rfind(b"\n") + 1
        end = max(end, data.rfind(b"\r", end, -1) + 1)
        lines = data[:end]
        if b"\\" in lines and has_escapes():
            end = end if last else escapes.whole_records(lines, separator)
            lines = escapes.unescaped(data[:end], separator)
        lines, unquoted, hopeless = _regular(lines, separator)
        line_ends = _marks(lines, LF, unquoted)
        rows, cut = bits.count(line_ends), len(lines) if unquoted is None else bits.last(line_ends) + 1
        if rows:
            yield Block(lines[:cut], row, rows, unquoted)
        row, rest = row + rows, lines[cut:] + data[end:]
        if hopeless or (last and rest) or len(rest) > MOST_RECORD_BYTES:
            raise UnendingRecordError(row, in_quotes=cut < len(lines))


def _marks(data: bytes, byte: int, unquoted: Bits | None) -> Bits:
    found = bits.bits_of(data, byte)
    return found if unquoted is None else found & unquoted[: len(found)]


def _regular(lines: bytes, separator: bytes) -> tuple[bytes, Bits | None, bool]:
    """The lines made regular, their unquoted bytes, and whether they stop at a quote that cannot close."""
    unquoted, hopeless = None, False
    if QUOTE in lines:
        quotes = bits.bits_of(lines, QUOTE)
        unquoted = ~bits.between_pairs(quotes)
        if not _quotes_pair_up(lines, quotes, unquoted, separator):
            lines, hopeless = _requoted(lines, separator)
            unquoted = ~bits.between_pairs(bits.bits_of(lines, QUOTE))
    if CR in lines and (bare := _marks(lines, CR, unquoted) & ~bits.before(bits.bits_of(lines, LF))).any():
        codes = np.frombuffer(lines, np.uint8).copy()
        codes[bits.positions(bare)] = LF
        lines = codes.tobytes()
    return lines, unquoted, hopeless


def _quotes_pair_up(lines: bytes, quotes: Bits, unquoted: Bits, separator: bytes) -> bool:
    """Whether each odd quote opens a cell and each even one closes it, doubled quotes aside."""
    edges = reduce(
        or_, (bits.bits_of(lines, byte) for byte in (separator[0], LF, CR) if byte in lines), quotes
    )
    opening, closing = quotes & ~unquoted, quotes & unquoted
    return not (opening & ~bits.after(edges)).any() and not (closing & ~bits.before(edges)).any()


def _requoted(lines: bytes, separator: bytes) -> tuple[bytes, bool]:
    """Quote each cell that holds a stray quote, so that it is read as it is written."""
    edge = re.escape(separator) + rb"\r\n"
    quoted, on_one_line = rb'"(?>(?:[^"]+|"")*)"', rb'"(?>(?:[^"\r\n]+|"")*)"'
    regular = re.compile(rb'(?>[^"]*[%b]|%b(?=[%b]))*' % (edge, quoted, edge))
    padded = re.compile(rb" *(%b) *(?=[%b])" % (on_one_line, edge))
    stray = re.compile(rb'(?:%b|[^"])[^%b]*' % (on_one_line, edge))
    parts, position = [], 0
    while (match := regular.match(lines, position)) and (start := match.end()) < len(lines):
        parts.append(lines[position:start])
        if separator != b" " and (cell := padded.match(lines, start)):
            parts.append(cell[1])
        elif cell := stray.match(lines, start):
            parts.append(b'"%b"' % cell[0].replace(b'"', b'""'))
        elif re.compile(quoted).match(lines, start):  # The next quote is lines away, and closes nothing.
            return b"".join([*parts, b'"']), True
        else:
            position = start
            break
        position = cell.end()
    return b"".join([*parts, lines[position:]]), False
