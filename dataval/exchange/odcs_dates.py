"""Date patterns. Those of ODCS are Java's."""

import re

_DIRECTIVES = {
    "yyyy": "%Y",
    "yy": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "dd": "%d",
    "DDD": "%j",
    "HH": "%H",
    "hh": "%I",
    "mm": "%M",
    "ss": "%S",
    "a": "%p",
    "EEEE": "%A",
    "EEE": "%a",
    "M": "%-m",
    "d": "%-d",
    "H": "%-H",
    "h": "%-I",
    ".SSS": "%.3f",
    ".SSSSSS": "%.6f",
    "xx": "%z",
}
# Zones are read as ISO 8601 has them, since no one directive takes both Z and +01:00.
_ISO_WITH_ZONE = re.compile(r"(yyyy-MM-dd('T'|T| ))?HH:mm:ss(\.S+)?([XZ]+|'Z')")
_PATTERNS = {directive: letters for letters, directive in _DIRECTIVES.items()}


def from_java(pattern: str) -> str | None:
    """Empty if the pattern needs no `date_format`, and None if none says the same."""
    if _ISO_WITH_ZONE.fullmatch(pattern):
        return ""
    spelled = []
    for found in re.finditer(r"'([^']*)'|\.S+|([A-Za-z])\2*|.", pattern):
        if found[0] in _DIRECTIVES:
            spelled.append(_DIRECTIVES[found[0]])
        elif found[1] is None and found[0][-1].isalpha() and found[0] != "T":
            return None
        else:
            spelled.append((found[0] if found[1] is None else found[1] or "'").replace("%", "%%"))
    return "".join(spelled)


def to_java(pattern: str) -> str | None:
    pieces = re.findall(r"%[-_:#.0-9]*.|[A-Za-z]+|.", pattern)
    if "%" not in pattern or any(p[0] in "%'" and p not in _PATTERNS for p in pieces):
        return None
    return "".join(_PATTERNS.get(piece, f"'{piece}'" if piece.isalpha() else piece) for piece in pieces)
