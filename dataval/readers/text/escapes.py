"""Delimited text that writes a quote inside a quoted cell as \\", as MySQL, Spark and PHP do."""

import re
from collections.abc import Iterable

_DOUBLED = rb'(?:[^"]++|"")*+'
_ESCAPED = rb'(?:[^"\\]++|\\[\s\S]|"")*+'
_SAMPLE_BYTES = 2**16


def escapes_quotes(chunks: Iterable[bytes], separator: bytes) -> bool:
    """Whether the text's first \\" is an escape: read as one, it leaves fewer stray quotes after it."""
    sample = b""
    for chunk in chunks:
        if sample:
            sample += chunk
        elif b"\\" in chunk and (first := chunk.find(b'\\"')) >= 0:
            sample = chunk[max(chunk.rfind(b"\n", 0, first), chunk.rfind(b"\r", 0, first)) + 1 :]
        if len(sample) >= _SAMPLE_BYTES:
            break
    sample = sample[: sample.find(b"\n", _SAMPLE_BYTES) + 1 or None]
    doubled, escaped = (re.sub(_quoted(inside, separator), b"", sample) for inside in (_DOUBLED, _ESCAPED))
    return escaped.count(b'"') < doubled.count(b'"')


def whole_records(lines: bytes, separator: bytes) -> int:
    """The length of the lines without a last record whose quoted cell is still open."""
    open_cell = rb'(?<![^%b\r\n])"%b\Z' % (re.escape(separator), _ESCAPED)
    piece = rb'%b|(?!%b)"|[^"\r\n]++' % (_quoted(_ESCAPED, separator), open_cell)
    records = re.match(rb"(?:(?:%b)*+[\r\n])*+" % piece, lines)
    return records.end() if records else 0


def unescaped(lines: bytes, separator: bytes) -> bytes:
    """The lines with the escapes in their quoted cells undone, and the quotes there doubled instead."""

    def rewritten(cell: re.Match[bytes]) -> bytes:
        if b"\\" not in cell[0]:
            return cell[0]
        return re.sub(rb'\\([\\"])', lambda escape: escape[1].replace(b'"', b'""'), cell[0])

    return re.sub(_quoted(_ESCAPED, separator), rewritten, lines)


def _quoted(inside: bytes, separator: bytes) -> bytes:
    """A pattern for a whole cell in quotes."""
    not_an_edge = rb"[^%b\r\n]" % re.escape(separator)
    return rb'"(?<!%b")%b"(?!%b)' % (not_an_edge, inside, not_an_edge)
