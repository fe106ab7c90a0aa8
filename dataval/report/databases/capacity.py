"""Which values a column holds unchanged. Databases round, cut and convert many others in silence."""

import re
from dataclasses import dataclass
from typing import Literal

import polars as pl

from dataval.cells import MOST_DIGITS, on_calendar, series_as_text

Kind = Literal[
    "integer",
    "decimal",
    "float",
    "text",
    "boolean",
    "date",
    "datetime",
    "time",
    "duration",
    "binary",
    "other",
]
UUID = "^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$"
UNPADDED = "(?s)^(.*[^ ])?$"
"""A CHAR column forgets trailing spaces."""
_TICKS_A_SECOND = {"ms": 10**3, "us": 10**6, "ns": 10**9}


@dataclass(frozen=True)
class Capacity:
    """A column's kind and limits. One of the kind `other` is not understood, and takes only nulls."""

    kind: Kind
    bounds: tuple[int, int] | None = None
    """Of an integer, or of a duration in seconds."""
    digits: int | None = None
    """Of a decimal or a float."""
    places: int | None = None
    """Of a decimal, or of the seconds in a datetime, time or duration."""
    is_inexact: bool = False
    """A decimal that is stored as a float."""
    is_single: bool = False
    is_finite: bool = False
    holds_nan: bool = True
    characters: int | None = None
    size: int | None = None
    """The most bytes."""
    pattern: str | None = None
    labels: tuple[str, ...] | None = None
    is_zoned: bool | None = None
    """None if it takes datetimes with and without a zone."""

    def holds(self, values: pl.Series) -> pl.Series:
        """For each value, whether it would be read back as it is. The answer for a null means nothing."""
        dtype, tests = values.dtype, [values.is_not_null()]
        if dtype.is_numeric() and self.kind in ("integer", "decimal", "float"):
            tests += self._number_tests(values)
        elif self.kind != kind_of(dtype) and not (
            self.kind == "datetime" and dtype == pl.Date and not self.is_zoned
        ):
            tests.append(values.is_null())
        elif dtype.is_temporal():
            tests += self._time_tests(values)
        elif self.kind in ("text", "binary"):
            tests += self._text_tests(values)
        return pl.select(pl.all_horizontal(map(pl.lit, tests)).fill_null(False)).to_series()

    def _number_tests(self, values: pl.Series) -> list[pl.Series]:
        if self.kind == "float":
            return self._float_tests(values)
        if self.kind == "integer":
            whole = values if values.dtype.is_integer() else values.cast(pl.Int128, strict=False)
            tests = [] if values.dtype.is_integer() else [whole.cast(values.dtype, strict=False) == values]
            return [*tests, whole.cast(pl.Int128).is_between(*self.bounds)] if self.bounds else tests
        if self.digits is None:
            return []
        places = self.places or 0
        dtype = values.dtype
        if (
            not self.is_inexact
            and isinstance(dtype, pl.Decimal)
            and 0 <= places - dtype.scale <= self.digits - MOST_DIGITS
        ):
            return []
        before, after = _digit_counts(values)
        tests = [before <= self.digits - places, after <= places]
        return (
            tests + Capacity("float", is_single=self.is_single)._float_tests(values)
            if self.is_inexact
            else tests
        )

    def _float_tests(self, values: pl.Series) -> list[pl.Series]:
        floats, tests = values, []
        if values.dtype.is_integer():
            floats = values.cast(pl.Float64)
            tests.append(floats.cast(values.dtype, strict=False) == values)
        elif values.dtype.is_decimal():
            floats = values.cast(pl.String).cast(pl.Float64)
            tests.append(_significant(floats) == _significant(values))
        if self.is_single:
            # Some databases hand back its shortest spelling, and others the float itself.
            single = floats.cast(pl.Float32)
            tests += [single.cast(pl.String).cast(pl.Float64) == floats, widened(single) == floats]
        if self.digits:
            tests.append(_significant(floats).str.len_bytes() <= self.digits)
        if self.is_finite or not self.holds_nan:
            tests.append(floats.is_finite() if self.is_finite else floats.is_not_nan())
        return tests

    def _time_tests(self, values: pl.Series) -> list[pl.Series]:
        dtype, tests = values.dtype, []
        if isinstance(dtype, pl.Date | pl.Datetime):
            tests.append(values.to_frame().select(on_calendar(pl.first(), dtype)).to_series())
        if isinstance(dtype, pl.Datetime) and self.is_zoned not in (None, dtype.time_zone is not None):
            tests.append(values.is_null())
        ticks = _TICKS_A_SECOND[getattr(dtype, "time_unit", "ns")]
        if dtype != pl.Date and self.places is not None and ticks > 10**self.places:
            tests.append(values.to_physical() % (ticks // 10**self.places) == 0)
        if self.bounds:
            tests.append(values.to_physical().is_between(self.bounds[0] * ticks, self.bounds[1] * ticks))
        return tests

    def _text_tests(self, values: pl.Series) -> list[pl.Series]:
        tests = []
        if self.size is not None:
            tests.append(values.cast(pl.Binary).bin.size() <= self.size)
        if self.characters is not None:
            tests.append(values.str.len_chars() <= self.characters)
        if self.pattern:
            tests.append(values.str.contains(self.pattern))
        if self.labels is not None:
            tests.append(values.is_in(self.labels))
        return tests


def kind_of(dtype: pl.DataType) -> Kind:
    kinds: dict[object, Kind] = {
        pl.Int64: "integer",
        pl.Decimal: "decimal",
        pl.Float64: "float",
        pl.Boolean: "boolean",
        pl.Date: "date",
        pl.Datetime: "datetime",
        pl.Time: "time",
        pl.Duration: "duration",
        pl.Binary: "binary",
    }
    return kinds.get(dtype.base_type(), "text")


def widened(floats: pl.Series) -> pl.Series:
    """Narrow floats as a check reads them: 0.1 stays 0.1, and a whole number keeps every digit."""
    return series_as_text(floats).cast(pl.Float64).alias(floats.name)


def integers(bits: int, signed: bool = True) -> Capacity:
    return Capacity("integer", (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if signed else (0, 2**bits - 1))


def type_parts(declared: str) -> tuple[str, int | None, int | None]:
    """`NUMERIC(5, 2)` as "numeric", 5 and 2."""
    found = re.search(r"\s*\(\s*(\d+)\s*(?:,\s*(\d+)\s*)?\)", declared)
    first, second = (
        None if part is None else int(part) for part in (found.groups() if found else [None] * 2)
    )
    return (declared.replace(found[0], "") if found else declared).lower(), first, second


def _digit_counts(numbers: pl.Series) -> tuple[pl.Series, pl.Series]:
    """How many digits each has before and after its point. Null for NaN and infinity."""
    parts = series_as_text(numbers).str.extract_groups(r"^-?0*(\d*)\.?(\d*?)0*(?:e([-+]?\d+))?$")
    whole, fraction, exponent = parts.struct.unnest()
    shift = exponent.cast(pl.Int64).fill_null(0)
    return whole.str.len_bytes().cast(pl.Int64) + shift, fraction.str.len_bytes().cast(pl.Int64) - shift


def _significant(numbers: pl.Series) -> pl.Series:
    return numbers.cast(pl.String).str.replace_all(r"e.*|\D", "").str.strip_chars("0")
