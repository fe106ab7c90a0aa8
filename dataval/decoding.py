"""Bytes to text."""

import re

_NOT_ASCII = re.compile(rb"[\x00\x80-\xff]")


def is_ascii(data: bytes) -> bool:
    # UTF-16 without a byte order mark is ASCII letters between zero bytes.
    return data.isascii() and b"\0" not in data


def detect_encoding(data: bytes) -> str | None:
    """Name the encoding of the bytes, or None if they are not text."""
    import chardet  # Slow to import, and ASCII files never need it.

    # chardet reads only the start of what it is given, and ASCII lines tell it nothing.
    first = _NOT_ASCII.search(data)
    start = data.rfind(b"\n", 0, first.start()) + 1 if first else 0
    era = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_MAC
    return chardet.detect(data[start:], encoding_era=era, prefer_superset=True)["encoding"]


def first_foreign_word(data: bytes, encoding: str) -> str | None:
    first = _NOT_ASCII.search(data)
    line = data[data.rfind(b"\n", 0, first.start()) + 1 : first.end() + 40] if first else b""
    word = re.search(r"\w{0,12}[^\x00-\x7f]\w{0,12}", line.decode(encoding, "ignore"))
    return word[0] if word else None
