"""What people write in a dictionary's cells. Whatever could mean two things is `UnclearError`."""

import re
from dataclasses import dataclass

from dataval.exchange.dictionary.roles import words
from dataval.exchange.sql_types import keys_of_type
from dataval.parsing import NUMBERS
from dataval.schema.edits import Tree


class UnclearError(Exception):
    """Why a cell is not carried over."""


# The everyday names. Those of SQL are looked up after them.
_TYPES = {
    "string": "str, alphanumeric, alpha, free text, short text, memo, category, categorical, enum, code, \
        factor, picklist, dropdown, radio",
    "integer": "long integer, int16, int32, whole number",
    "float": "number, num, float32, floating point",
    "decimal": "decimal number",
    "boolean": "logical, yes no, y n, true false",
    "datetime": "date time, date and time",
    "duration": "duration",
}
_TYPE_OF = {name.strip().replace(" ", ""): own for own, names in _TYPES.items() for name in names.split(",")}
_FORMAT_OF = {"email": "email", "emailaddress": "email", "url": "url", "uuid": "uuid", "guid": "uuid"}
_NOTHING = {
    "",
    "-",
    "--",
    "\N{EN DASH}",
    "\N{EM DASH}",
    "n/a",
    "na",
    "n.a.",
    "none",
    "null",
    "not applicable",
}
_YES = {"yes", "y", "true", "t", "1", "x", "✓", "✔"}
_NO = {"no", "n", "false", "f", "0"}
_REQUIRED = {"required", "req", "r", "mandatory", "m", "not null", "compulsory"}
_OPTIONAL = {"optional", "opt", "o", "not required", "null", "nullable"}
_BOUND = r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d)?)?|[-+]?(?:\d+(?:\.\d+)?|\.\d+)"
_END = rf"\s*(?:({_BOUND})|[-+]?(?:inf|infinity|∞))?\s*"
_INTERVAL = re.compile(rf"([\[(]){_END}[,;]{_END}([\])])")
_SPAN = re.compile(rf"(?:between |from )?({_BOUND}) ?(?:-|\N{{EN DASH}}|\.\.\.?|to|and) ?({_BOUND})")
_COMPARISON = re.compile(rf"([<>]=?) ?({_BOUND})")
_LABELLED = re.compile(r"(\S+?)(?: ?= ?|: | [-\N{EN DASH}] )\S.*|(-?\d+), \D.*|(\S+) \(.+\)")
_PROSE = re.compile(
    r"(?i)\b(e\.g|i\.e|etc|see|such as|for example|refer|any|must|should|valid|one of|or|if|free text|iso"
    r"|between|up to|max|min|characters|digits|blank|empty|null)\b|\.\.|…|[<>≤≥\"]|^\w-\w$"
)
_QUOTED = r"""\"[^"\\]+"|'[^'\\]+'"""
_MASK = {"yyyy": "%Y", "yy": "%y", "mm": "%m", "dd": "%d", "mmm": "%b", "mon": "%b"}


@dataclass(frozen=True)
class Interval:
    low: str | None = None
    high: str | None = None
    has_low: bool = True
    has_high: bool = True

    def keys(self) -> Tree:
        closed = [self.low if self.has_low else None, self.high if self.has_high else None]
        return {
            "range": closed if any(closed) else None,
            "greater_than": None if self.has_low else self.low,
            "less_than": None if self.has_high else self.high,
        }

    def condition(self, column: str, is_number: bool) -> str:
        ends = ((">", self.has_low, self.low), ("<", self.has_high, self.high))
        parts = [
            f"{column} {sign}{'=' * has} {end if is_number else repr(end)}" for sign, has, end in ends if end
        ]
        return " AND ".join(parts) or "TRUE"


def says_nothing(text: str) -> bool:
    return text.casefold() in _NOTHING


def flag(text: str) -> bool:
    if text.casefold() not in _YES | _NO:
        raise UnclearError("it is neither yes nor no")
    return text.casefold() in _YES


def is_required(text: str, yes_allows_nulls: bool) -> bool:
    if words(text) in _REQUIRED | _OPTIONAL:
        return words(text) in _REQUIRED
    return flag(text) != yes_allows_nulls


def type_and_size(text: str) -> tuple[Tree, str]:
    """The keys for a type such as `varchar(20)`, and what stands in its brackets."""
    name, inside = found.groups() if (found := re.fullmatch(r"([^()]+)\((.*)\)", text)) else (text, "")
    plain = words(name).replace(" ", "")
    if plain in _FORMAT_OF:
        return {"type": "string", "format": _FORMAT_OF[plain]}, inside.strip()
    is_one_type = re.fullmatch(r"(?i)\w+( (varying|precision|with(out)? time zone))? *", name)
    keys = {"type": _TYPE_OF[plain]} if plain in _TYPE_OF else is_one_type and keys_of_type(name, "")
    if not keys:
        raise UnclearError("it is not a type that dataval knows")
    # "Integer" and "Char" are also just words, which do not promise 32 bits or one letter.
    return {key: keys.get(key) for key in ("type", "format")}, inside.strip()


def size(text: str, kind: str | None) -> Tree:
    """A length, the digits of a decimal, or how a date is written."""
    if kind == "date":
        return {"date_format": _date_format(text)}
    digits = re.fullmatch(r"(\d{1,2}) ?, ?(\d{1,2})", text)
    if kind in NUMBERS and digits and int(digits[1]) >= int(digits[2]):
        limit = 10 ** (int(digits[1]) - int(digits[2]))
        return {"greater_than": -limit, "less_than": limit}
    if kind not in ("string", None):
        raise UnclearError("only text has a length")
    if text.casefold() in ("max", "unlimited"):
        return {}
    if not (
        found := re.fullmatch(r"(?:(\d+) ?(?:-|to|\.\.) ?)?(\d+)(?: char(?:acter)?s?)?", text.casefold())
    ):
        raise UnclearError("it is not a length")
    return {"type": "string", "length": [found[1], found[2]]}


def _date_format(mask: str) -> str:
    parts = re.findall(r"y+|mon|m+|d+|.", mask.casefold())
    if sum(part in _MASK for part in parts) != 3 or any(p not in _MASK and p not in "-/. " for p in parts):
        raise UnclearError("it is not a way to write a date, such as DD/MM/YYYY")
    return "".join(_MASK.get(part, part) for part in parts)


def pattern(text: str, kind: str | None) -> Tree:
    """A pattern without anchors describes the whole value."""
    if known := _FORMAT_OF.get(words(text).replace(" ", "")):
        return {"format": known}
    if not re.search(r"^\^|\\[dwsp]|\w-\w[^\[\]]{0,99}\]|[\])][{+*]", text):
        if kind == "date":
            return size(text, kind)
        raise UnclearError("it is not clearly a regular expression")
    text = text[1:-1] if re.fullmatch(r"/.+/", text) else text
    return {"regex": text if text.startswith("^") or text.endswith("$") else f"^(?:{text})$"}


def intervals(text: str) -> list[Interval]:
    """A value has to lie in one of them."""
    text = " ".join(
        text.casefold().replace("≥", ">=").replace("≤", "<=").replace("\N{MINUS SIGN}", "-").split()
    )
    if (found := _INTERVAL.findall(text)) and not re.sub(r"[,;\s]|or", "", _INTERVAL.sub("", text)):
        return [Interval(low or None, high or None, a == "[", b == "]") for a, low, high, b in found]
    if span := _SPAN.fullmatch(text):
        if text.startswith("between") or "and" not in text:
            return [Interval(span[1], span[2])]
    elif span := re.fullmatch(rf"({_BOUND}) ?\+", text):
        return [Interval(span[1])]
    elif (found := _COMPARISON.findall(text)) and not re.sub(r"[,&\s]|and", "", _COMPARISON.sub("", text)):
        ends = {sign[0]: (end, sign.endswith("=")) for sign, end in found}
        (low, has_low), (high, has_high) = (ends.get(sign, (None, True)) for sign in "><")
        if len(ends) == len(found):
            return [Interval(low, high, has_low, has_high)]
    raise UnclearError("it is not a range such as 0 to 10, [0, 10) or >= 0")


def values(text: str) -> list[str]:
    """Such as `a, b`, `Y/N`, or the codes of `1 = yes; 2 = no`."""
    text = text[1:-1].strip() if text[0] + text[-1] in ("[]", "{}", "()") else text
    separator = next((mark for mark in "\n|;," if mark in text), "/")
    if re.fullmatch(rf"(?:(?:{_QUOTED})[\s,;|]*+)++", text):
        return list(dict.fromkeys(item[1:-1] for item in re.findall(_QUOTED, text)))
    if separator == "," and re.search(r"\d,\d{3}\b", text):
        raise UnclearError("its commas could part values or thousands")
    items = [
        re.sub(r"^[-*•] ", "", item.strip()).rstrip(",;") for item in text.split(separator) if item.strip()
    ]
    labelled = [_LABELLED.fullmatch(item) for item in items]
    codes = [found[1] or found[2] or found[3] for found in labelled if found]
    if len(codes) == len(items) > 1 and not any(re.search(r"\d-\d", code) for code in codes):
        return list(dict.fromkeys(codes))
    is_prose = any(
        len(item.split()) > 4 or item.count("(") != item.count(")") or re.search("[,;=]", item)
        for item in items
    )
    is_path = separator == "/" and any(" " in item or item.casefold() in _MASK for item in items)
    is_unit = separator == "/" and any(item[0].islower() and item not in _YES | _NO for item in items[:2])
    # A word alone, such as OR for Oregon, is a value.
    if (
        len(items) < 2
        or codes
        or is_prose
        or is_path
        or (is_unit and len(items) == 2)
        or any(_PROSE.search(i) for i in items if not i.isalpha() or i == "etc")
    ):
        raise UnclearError("it is not clearly a complete list of values")
    return list(dict.fromkeys(items))


def default(text: str, allowed: list[str]) -> str:
    if found := re.fullmatch(r"""\(*(?:'([^']*)'|"([^"]*)"|([-+]?[\d.]+))\)*""", text):
        return found[1] or found[2] or found[3] or ""
    is_word = re.fullmatch(r"[\w.:/+-]+", text) and not re.match(
        r"(?i)(blank|empty|auto|now|today|current_\w+)$", text
    )
    if text not in allowed and not is_word:
        raise UnclearError("it is not clearly a value. Put it in quotes if it is one")
    return text
