"""The formats that `format` knows. Their libraries are slow to import, so each waits until it is used."""

import ipaddress
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Literal

import polars as pl

FormatName = Literal[
    "email", "url", "uuid", "phone", "iban", "bic", "vin", "card", "isbn", "ean", "ip", "country", "currency"
]

_LABEL = r"[\pL\pN](?:[\pL\pN-]*[\pL\pN])?"
_ATOM = r"[\pL\pN!#$%&'*+/=?^_`{|}~-]+"
_VIN_VALUES = dict(
    zip("0123456789ABCDEFGHJKLMNPRSTUVWXYZ", map(int, "012345678912345678123457923456789"), strict=True)
)
_VIN_WEIGHTS = (8, 7, 6, 5, 4, 3, 2, 10, 0, 9, 8, 7, 6, 5, 4, 3, 2)
_MOST_REMEMBERED = 1_000_000


@dataclass(frozen=True)
class TextFormat:
    noun: str
    pattern: str
    """Where there is a `test` too, this keeps from it what its library would forgive."""
    test: Callable[..., bool] | None = None

    def holds(self, text: pl.Expr, region: str | None = None) -> pl.Expr:
        matches = text.str.contains(self.pattern)
        if self.test is None:
            return matches
        tested = partial(_tested, partial(self.test, region=region) if region else self.test, {})
        return matches & pl.when(matches).then(text).map_batches(tested, pl.Boolean, is_elementwise=True)


def _tested(test: Callable[[str], bool], known: dict[str, bool], texts: pl.Series) -> pl.Series:
    """Once for each distinct text, however many batches it comes in."""
    verdicts = {text: known[text] if text in known else test(text) for text in texts.drop_nulls().unique()}
    if len(known) < _MOST_REMEMBERED:
        known.update(verdicts)
    return texts.is_in(
        pl.Series([text for text, holds in verdicts.items() if holds], dtype=pl.String).implode()
    )


def _is_standard(module: str, text: str) -> bool:
    return bool(import_module(f"stdnum.{module}").is_valid(text))


def _is_card(text: str) -> bool:
    return _is_standard("luhn", re.sub("[ -]", "", text))


def _is_phone(text: str, region: str | None = None) -> bool:
    import phonenumbers

    try:
        return phonenumbers.is_valid_number(phonenumbers.parse(text, region))
    except phonenumbers.NumberParseException:
        return False


def is_phone_region(region: str) -> bool:
    import phonenumbers

    return region in phonenumbers.SUPPORTED_REGIONS


def _is_vin(text: str) -> bool:
    """Only North America, whose numbers start with 1 to 5, demands the check digit."""
    total = sum(_VIN_VALUES[letter] * weight for letter, weight in zip(text, _VIN_WEIGHTS, strict=True))
    return text[0] not in "12345" or text[8] == "0123456789X"[total % 11]


def _is_ip(text: str) -> bool:
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return True


def _is_code(register: str, text: str) -> bool:
    return getattr(import_module("pycountry"), register).get(**{f"alpha_{len(text)}": text}) is not None


FORMATS: dict[FormatName, TextFormat] = {
    "email": TextFormat(
        "an e-mail address", rf"^{_ATOM}(?:\.{_ATOM})*@(?:{_LABEL}\.)+\pL[\pL\pN-]*[\pL\pN]$"
    ),
    "url": TextFormat(
        "a URL",
        rf"^[A-Za-z][A-Za-z0-9+.-]*://(?:[^\s/@]+@)?(?:{_LABEL}(?:\.{_LABEL})*\.?|\[[0-9A-Fa-f:.]+\])"
        r"(?::[0-9]{1,5})?(?:[/?#]\S*)?$",
    ),
    "uuid": TextFormat("a UUID", "^[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$"),
    "phone": TextFormat(
        "a phone number", r"^\(?\+?[0-9 ()./-]{3,30}(?:(?i:x|ext\.?) ?[0-9]{1,6})?$", _is_phone
    ),
    "iban": TextFormat("an IBAN", "^[A-Za-z]{2}[0-9]{2}[A-Za-z0-9 ]{1,42}$", partial(_is_standard, "iban")),
    "bic": TextFormat("a BIC", "^[A-Za-z0-9 ]{8,14}$", partial(_is_standard, "bic")),
    "vin": TextFormat("a vehicle identification number", "^[0-9A-HJ-NPR-Z]{17}$", _is_vin),
    "card": TextFormat("a card number", "^[1-9](?:[ -]?[0-9]){11,18}$", _is_card),
    "isbn": TextFormat(
        "an ISBN", "^(?:[0-9][ -]?){9}(?:[0-9Xx]|(?:[0-9][ -]?){3}[0-9])$", partial(_is_standard, "isbn")
    ),
    "ean": TextFormat("an EAN, UPC or GTIN", "^[0-9][0-9 -]{6,18}[0-9]$", partial(_is_standard, "ean")),
    "ip": TextFormat("an IP address", "^[0-9A-Fa-f:.]{2,45}$", _is_ip),
    "country": TextFormat("an ISO country code", "^[A-Z]{2,3}$", partial(_is_code, "countries")),
    "currency": TextFormat("an ISO currency code", "^[A-Z]{3}$", partial(_is_code, "currencies")),
}
