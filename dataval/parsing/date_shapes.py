"""Which strftime pattern fits the shape of a date. Shapes have 9 for each digit, and capitals."""

import re
from dataclasses import dataclass
from functools import lru_cache

import polars as pl

_MONTH = "(?P<month_name>(?:JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC)[A-Z]*)"
_WEEKDAY = "(?:(?P<weekday>(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*),? )?"
_DAY = "(?P<day>99?)(?:ST|ND|RD|TH)?"
_YEAR = "(?:(?P<year>9999)|(?P<short_year>99))"
_TIME = (
    r"(?:(?:T|,? +)(?P<hour>99?):(?P<minute>99)(?::(?P<second>99)(?P<fraction>\.9{1,9})?)?"
    r" ?(?P<half>[AP]M)? ?(?P<zone>Z|UTC|GMT|(?P<offset>[-+]99(?::?99)?))?)?"
)
_FORMS = [
    re.compile(date + _TIME)
    for date in (
        r"(?P<year>9999)([-/.])(?P<month>99?)\2(?P<day>99?)",
        r"(?P<year>9999)(?P<month>99)(?P<day>99)",
        rf"(?P<either>99?)(?P<separator>[-/.]) ?(?P<other>99?)(?P=separator) ?{_YEAR}",
        rf"{_WEEKDAY}{_DAY}\.?[-/ ]?{_MONTH}\.?,?[-/ ]?{_YEAR}",
        rf"{_WEEKDAY}{_MONTH}\.?[-/ ]{_DAY}(?:, ?|[-/ ]){_YEAR}",
        rf"(?P<year>9999)[-/ ]{_MONTH}[-/ ](?P<day>99?)",
    )
]
_DIRECTIVES = {
    "year": "%Y",
    "short_year": "%y",
    "month": "%m",
    "month_name": "%B",
    "weekday": "%A",
    "day": "%d",
    "hour": "%H",
    "minute": "%M",
    "second": "%S",
    "fraction": "%.f",
    "half": "%p",
    "offset": "%#z",
}
_SPELLED_OUT = {
    **dict.fromkeys(["%D", "%x"], "%m/%d/%y"),
    **dict.fromkeys(["%T", "%X"], "%H:%M:%S"),
    **dict.fromkeys(["%z", "%:z"], "%#z"),
    "%F": "%Y-%m-%d",
    "%R": "%H:%M",
    "%r": "%I:%M:%S %p",
    "%+": "%Y-%m-%dT%H:%M:%S%.f%#z",
    # Polars counts %f in nanoseconds, so .5 would be lost, and it skips whatever zone %Z stands for.
    ".%f": "%.f",
    "%f": "%6f",
    "%Z": "UTC",
}
_MAY_BE_A_DATE = r"^[0-9A-Z ,.:/+-]{1,60}$"


@dataclass(frozen=True)
class DateShape:
    pattern: str
    """For a shape with two readings, the day-first one."""
    month_first: str | None
    dotted: bool
    zoned: bool


def standard_characters(text: pl.Expr) -> pl.Expr:
    return text.str.to_uppercase().str.replace_many(
        {"\u00a0": " ", "\u202f": " ", "SEPTE": "SEPTE", "SEPT": "SEP", "A.M.": "AM", "P.M.": "PM"},
        leftmost=True,
    )


def polars_pattern(pattern: str) -> str:
    """A schema's pattern, in directives that mean to Polars what they mean to Python."""
    return re.sub(r"\.%f|%:?.", lambda found: _SPELLED_OUT.get(found[0], found[0]), pattern)


def shape_of(text: pl.Expr) -> pl.Expr:
    """The shape, or an empty one for text that is plainly no date."""
    nines = text.str.replace_many(list("012345678"), ["9"])
    return pl.when(text.str.contains(_MAY_BE_A_DATE)).then(nines).otherwise(pl.lit(""))


@lru_cache(maxsize=4096)
def read_shape(shape: str) -> DateShape | None:
    match = next(filter(None, (form.fullmatch(shape) for form in _FORMS)), None)
    if match is None:
        return None
    parts = match.groupdict()
    return DateShape(
        pattern=_pattern(match, either="%d", other="%m"),
        month_first=_pattern(match, either="%m", other="%d") if "either" in parts else None,
        dotted=parts.get("separator") == ".",
        zoned=parts["zone"] is not None,
    )


def _pattern(match: re.Match[str], **order: str) -> str:
    directives = _DIRECTIVES | order | ({"hour": "%I"} if match["half"] else {})
    found = [name for name, text in match.groupdict().items() if text and name in directives]
    pattern = match.string
    for name in sorted(found, key=match.start, reverse=True):
        pattern = pattern[: match.start(name)] + directives[name] + pattern[match.end(name) :]
    return pattern
