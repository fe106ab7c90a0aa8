"""What the shape of a number says: its sign, its unit, and where each convention puts the fraction.

In a shape every digit is a 9, except that a leading zero stays 0.
"""

import re
import unicodedata
from dataclasses import dataclass, replace
from functools import lru_cache

import polars as pl

_LOOK_ALIKES = dict(
    zip("０１２３４５６７８９．，％＋－−–’‘\u00a0\u202f\u2009", "0123456789.,%+---''   ", strict=True)
)
_NAMED_CURRENCIES = (
    r"(?:US|AU|CA|NZ|HK|[ACRS])\$|kr\.?|zł|Kč|Ft"
    "|AUD|BRL|CAD|CHF|CNY|CZK|DKK|EUR|GBP|HKD|HUF|INR|JPY|MXN|NOK|NZD|PLN|SEK|SGD|USD|ZAR"
)
_UNIT = rf"(?:{_NAMED_CURRENCIES}|[^\w\s().,'+-])"
_FRAME = re.compile(
    rf"(?P<before>(?:[-+( ]|{_UNIT})*?)(?P<body>[.,]?[09](?:[09.,' ]*[09])?\.??)"
    rf"(?P<power>[eE][-+]?9{{1,4}})?(?P<after>(?:[-) ]|{_UNIT})*)"
)
_SIGNS = {("", ""): False, ("+", ""): False, ("-", ""): True, ("", "-"): True, ("(", ")"): True}
_CONVENTIONS = {
    # Commas may also group the Indian way: 12,34,567.
    ".": re.compile(
        r"(?:[09]*|9{1,3}(?P<grouping>[,' ])999(?:(?P=grouping)999)*|9{1,2}(?:,99)+,999)"
        r"(?:\.(?P<fraction>9*))?"
    ),
    ",": re.compile(r"(?:[09]*|9{1,3}(?P<grouping>[.' ])999(?:(?P=grouping)999)*)(?:,(?P<fraction>9+))?"),
}
_MAY_BE_A_NUMBER = r"^[^0-9]{0,8}[0-9][0-9.,' eE+-]{0,400}[^0-9]{0,8}$"


@dataclass(frozen=True)
class NumberShape:
    negative: bool
    unit: str
    """A currency, `%`, or nothing."""
    fraction_digits: dict[str, int]
    """For each decimal mark that can read the shape, how many digits follow it."""
    lone_separator: str | None
    """The point or comma of a shape with two readings, such as 9,999."""


def standard_characters(text: pl.Expr) -> pl.Expr:
    # Not NFKC, which would make 10² into 102.
    return text.str.replace_many(_LOOK_ALIKES)


def shape_of(text: pl.Expr) -> pl.Expr:
    """The shape, or an empty one for text that is plainly no number."""
    nines = text.str.replace_many(list("012345678"), ["9"])
    shape = pl.when(text.str.contains("^[^0-9.,]*0")).then(nines.str.replace("9", "0", literal=True))
    return pl.when(text.str.contains(_MAY_BE_A_NUMBER)).then(shape.otherwise(nines)).otherwise(pl.lit(""))


@lru_cache(maxsize=4096)
def read_shape(shape: str) -> NumberShape | None:
    frame = _FRAME.fullmatch(shape)
    if not frame or shape != shape.strip():
        return None
    before, body, after = frame["before"], frame["body"], frame["after"]
    units = re.findall(_UNIT, f"{before} {after}")
    signs = (re.sub(f"{_UNIT}| ", "", before), re.sub(f"{_UNIT}| ", "", after))
    if signs not in _SIGNS or len(units) > 1 or "%" in before or not all(map(_is_unit, units)):
        return None
    digits = {
        mark: len(match["fraction"] or "")
        for mark, pattern in _CONVENTIONS.items()
        # Nobody groups thousands in scientific notation.
        if (match := pattern.fullmatch(body)) and not (frame["power"] and match["grouping"])
    }
    if not digits:
        return None
    lone = body[-4] if len(set(digits.values())) > 1 else None
    return NumberShape(_SIGNS[signs], "".join(units), digits, lone)


def read_native_shape(shape: str) -> NumberShape | None:
    """A workbook's format can name any currency, which then follows the number."""
    amount, _, currency = shape.partition(" ")
    number = read_shape(amount)
    return number and (replace(number, unit=currency) if currency else number)


def currency_in(text: str) -> str | None:
    """The first currency sign or name that stands in the text."""
    found = re.findall(rf"(?<![^\W\d])(?:{_NAMED_CURRENCIES})(?![^\W\d])|[^\w\s%]", text)
    return next(filter(_is_unit, found), None)


def _is_unit(unit: str) -> bool:
    # Cents are a hundredth of something that the cell does not name.
    return len(unit) > 1 or unit == "%" or (unicodedata.category(unit) == "Sc" and unit != "¢")
