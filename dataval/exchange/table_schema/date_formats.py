"""Date patterns. A Table Schema's are those of Python's `strptime`, and dataval knows more."""

import re
from datetime import date, datetime, time

TWO_DIGIT_YEARS = "two-digit years are 1950 to 2049 in dataval, and 1969 to 2068 in a Table Schema."
_SPELLED_OUT = {
    **dict.fromkeys(["%D", "%x"], "%m/%d/%y"),
    **dict.fromkeys(["%T", "%X"], "%H:%M:%S"),
    **dict.fromkeys(["%:z", "%#z"], "%z"),
    **dict.fromkeys(["%.f", "%.3f", "%.6f"], ".%f"),
    "%F": "%Y-%m-%d",
    "%R": "%H:%M",
    "%r": "%I:%M:%S %p",
    "%e": "%d",
    "%k": "%H",
    "%l": "%I",
    "%P": "%p",
    "%h": "%b",
}
_DIRECTIVE = re.compile("%[-_:#.0-9]*.")
_SHARED = {f"%{letter}" for letter in "aAbBdfHIjmMpSuUwWyYzZGV%"}


def for_strptime(pattern: str) -> str | None:
    """A dataval pattern in directives that Python has, or None if it has none for it."""
    unpadded = _DIRECTIVE.sub(lambda found: re.sub("^%[-_0]", "%", found[0]), pattern)
    spelled = _DIRECTIVE.sub(lambda found: _SPELLED_OUT.get(found[0], found[0]), unpadded)
    directives = set(_DIRECTIVE.findall(spelled))
    return spelled if directives and directives <= _SHARED else None


def read(text: str, pattern: str, column_type: str | None) -> date | time | None:
    """The value that a Table Schema's reader would take the text for."""
    try:
        moment = datetime.strptime(text, pattern)
    except (ValueError, re.error):
        return None
    return moment.date() if column_type == "date" else moment.time() if column_type == "time" else moment
