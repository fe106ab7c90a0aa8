"""XML as columns of text.

An XML parser costs Python microseconds for each cell. Spreadsheet programs write their cells in a regular
form, which Polars takes apart several times faster. A part that departs from it goes through the parser.
"""

import re
from collections.abc import Callable, Iterator
from typing import IO

import polars as pl

BLOCK_BYTES = 2**21

Opener = Callable[[], IO[bytes]]

_OTHER_ENCODING = re.compile(rb"""\xff\xfe|\xfe\xff|[^>]*encoding=["'](?!utf-8)""", re.IGNORECASE)
_ENTITIES = {"&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'", "&amp;": "&"}
_ESCAPE = re.compile(rf"&#x([0-9a-fA-F]+);|&#([0-9]+);|\r\n?|{'|'.join(_ENTITIES)}")


class IrregularError(Exception):
    """Only an XML parser can be trusted with this part."""


def blocks(opened: Opener, start_tag: str, end_tag: str, irregular: str | None) -> Iterator[str]:
    """The part's text, cut only before a `start_tag`. It must close with `end_tag` and lack `irregular`."""
    with opened() as part:
        pending = bytearray(part.read(BLOCK_BYTES))
        if _OTHER_ENCODING.match(pending):
            raise IrregularError
        while pending:
            more = part.read(BLOCK_BYTES)
            if not more and not pending.rstrip().endswith(end_tag.encode()):
                raise IrregularError
            cut = pending.rfind(start_tag.encode(), -BLOCK_BYTES) if more else len(pending)
            if cut > 0:
                text = pending[:cut].decode()
                if irregular and pl.Series([text]).str.contains(irregular).item():
                    raise IrregularError
                yield text
                del pending[:cut]
            pending += more


def elements(text: str, start_tag: str) -> pl.Series:
    """The text after each start tag, up to the next."""
    return pl.Series("element", text.split(start_tag)[1:], pl.String)


def unescaped(texts: pl.Series) -> pl.Series:
    """Text as an XML parser gives it."""
    escaped = texts.str.contains("[&\r]").arg_true()
    if escaped.is_empty():
        return texts
    return texts.clone().scatter(escaped, [_ESCAPE.sub(_character, text) for text in texts[escaped]])


def _character(escape: re.Match[str]) -> str:
    if escape[1] or escape[2]:
        return chr(int(escape[1], 16) if escape[1] else int(escape[2]))
    return _ENTITIES.get(escape[0], "\n")
