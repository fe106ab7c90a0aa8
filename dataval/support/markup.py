"""Keeping users' text as text in Markdown and XML."""

import re

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def code_span(line: str) -> str:
    """One line of text as Markdown code, whatever backticks it holds."""
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}"


def legible(text: str) -> str:
    """Spell out control characters. XML cannot hold them, and XlsxWriter escapes them only in cells."""
    return _NOT_IN_XML.sub(lambda found: ascii(found[0])[1:-1], text)
