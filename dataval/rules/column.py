"""Rules about the values of one column."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar

import polars as pl
from pydantic import Field, model_validator

from dataval.cells import as_text, is_among
from dataval.parsing import MOMENTS, NUMBERS, PARSERS, ColumnType, parse_literals
from dataval.rules.accumulators import Accumulator
from dataval.rules.base import (
    Bounds,
    Context,
    CountBounds,
    Rule,
    Texts,
    bounds_text,
    kinds_of,
    reversed_bounds,
    span_text,
)
from dataval.rules.duplicates import Duplicates
from dataval.rules.formats import FORMATS, FormatName, is_phone_region
from dataval.rules.patterns import for_polars, pattern_fault, pattern_hints
from dataval.support.phrases import listed

_ANY_TYPE = (None, *PARSERS)


class ColumnRule(Rule):
    """A key of a column. Each is a `CellRule` or a `CrossRowRule`."""

    types: ClassVar[tuple[ColumnType | None, ...]] = _ANY_TYPE

    value: Any

    @classmethod
    def _lacking(cls) -> list[str]:
        is_runnable = issubclass(cls, CellRule) or issubclass(cls, CrossRowRule)
        return super()._lacking() if is_runnable else ["CellRule or CrossRowRule as its base"]

    @model_validator(mode="before")
    @classmethod
    def _short_form(cls, given: Any) -> Any:
        return given if isinstance(given, dict) else {"value": given}

    @property
    def applies(self) -> bool:
        """False for a setting that asks for nothing, such as `unique: false`."""
        return True

    def expectation(self) -> str:
        """What it asks for, in a few words."""
        return f"{self.label}: {listed(self.value, 20) if isinstance(self.value, tuple) else self.value}"

    def literals(self) -> tuple[str, ...]:
        """The values that the column's type has to read."""
        return ()

    def faults(self, column_type: ColumnType | None) -> Iterable[str]:
        """What else makes the rule unusable, given that its literals can be read."""
        return ()

    def hints(self) -> Iterable[str]:
        """What may not mean what its author thinks."""
        return ()


class CellRule(ColumnRule):
    """A rule that judges each value by itself."""

    is_cheap: ClassVar[bool] = True
    """False if it takes longer than looking the value up in a list."""
    judges_empty_cells: ClassVar[bool] = False

    @abstractmethod
    def fails(self, value: pl.Expr, column_type: ColumnType | None, dtype: pl.DataType) -> pl.Expr:
        """True fails, false passes, null is not judged."""


class CrossRowRule(ColumnRule):
    """A rule that compares a column's values with one another."""

    def start(self, context: Context) -> Accumulator:
        return self.accumulator(context)

    @abstractmethod
    def accumulator(self, context: Context) -> Accumulator:
        """A new one, which is given the column in every batch, in order."""


class Nullable(CellRule):
    """`false`: every row needs a value."""

    key, label, check_name = "nullable", "May be empty", "Missing Values"
    judges_empty_cells = True
    value: bool = Field(True)

    @property
    def applies(self) -> bool:
        return not self.value

    def sentence(self) -> str:
        return "without a value"

    def reason(self) -> str:
        return "no value"

    def expectation(self) -> str:
        return "Required"

    def fails(self, value: pl.Expr, column_type: ColumnType | None, dtype: pl.DataType) -> pl.Expr:
        return value.is_null()


class Unique(CrossRowRule):
    """`true`: every row whose value occurs more than once fails. Missing values are not compared."""

    key, label, check_name = "unique", "No duplicates", "Unique"
    value: bool = Field(False)

    @property
    def applies(self) -> bool:
        return self.value

    def sentence(self) -> str:
        return "with a value that occurs more than once"

    def expectation(self) -> str:
        return self.label

    def accumulator(self, context: Context) -> Accumulator:
        return Duplicates()


class Range(CellRule):
    """`[low, high]`, both included. Either may be `null`."""

    key, label, check_name = "range", "Range", "Range"
    types = (*NUMBERS, *MOMENTS, "duration")
    value: Bounds

    def sentence(self) -> str:
        return bounds_text(self.value)

    def expectation(self) -> str:
        return span_text(self.value).capitalize()

    def literals(self) -> tuple[str, ...]:
        return tuple(bound for bound in self.value if bound is not None)

    def faults(self, column_type: ColumnType | None) -> Iterable[str]:
        bounds = parse_literals(column_type, self.literals())
        return reversed_bounds(bounds[0], bounds[-1])

    def fails(self, value: pl.Expr, column_type: ColumnType | None, dtype: pl.DataType) -> pl.Expr:
        bounds = parse_literals(column_type, self.literals())
        if self.value[0] is None:
            return value.gt(bounds[-1])
        return value.lt(bounds[0]) if self.value[1] is None else ~value.is_between(*bounds)


class _ExclusiveBound(CellRule):
    check_name = "Range"
    types = (*NUMBERS, *MOMENTS, "duration")
    value: str

    def sentence(self) -> str:
        return f"not {self.label.lower()} {self.value}"

    def literals(self) -> tuple[str, ...]:
        return (self.value,)


class GreaterThan(_ExclusiveBound):
    """A lower bound that is itself not allowed."""

    key, label = "greater_than", "Greater than"

    def fails(self, value: pl.Expr, column_type: ColumnType | None, dtype: pl.DataType) -> pl.Expr:
        return value.le(parse_literals(column_type, self.literals())[0])


class LessThan(_ExclusiveBound):
    """An upper bound that is itself not allowed."""

    key, label = "less_than", "Less than"

    def fails(self, value: pl.Expr, column_type: ColumnType | None, dtype: pl.DataType) -> pl.Expr:
        return value.ge(parse_literals(column_type, self.literals())[0])


class _ValueList(CellRule):
    value: Texts = Field(min_length=1)

    def literals(self) -> tuple[str, ...]:
        return self.value

    def _holds(self, value: pl.Expr, column_type: ColumnType | None, dtype: pl.DataType) -> pl.Expr:
        if column_type is None:
            return as_text(value, dtype).is_in(self.value)
        values = parse_literals(column_type, self.value)
        if isinstance(dtype, pl.Decimal):
            # A value with more decimals than the column equals none of its cells, until a cast rounds it.
            values = tuple(v for v in values if not f"{v:f}".partition(".")[2][dtype.scale :].strip("0"))
        return is_among(value, pl.Series(values, dtype=dtype, strict=False))


class AllowedValues(_ValueList):
    """The only values allowed, compared as typed values."""

    key, label, check_name = "allowed_value", "Allowed values", "Allowed Values"

    def sentence(self) -> str:
        return f"with a value other than {listed(self.value)}"

    def fails(self, value: pl.Expr, column_type: ColumnType | None, dtype: pl.DataType) -> pl.Expr:
        return ~self._holds(value, column_type, dtype)


class ForbiddenValues(_ValueList):
    """Values that are not allowed, compared as typed values."""

    key, label, check_name = "not_allowed_value", "Forbidden values", "Forbidden Values"

    def sentence(self) -> str:
        return f"with a forbidden value ({listed(self.value)})"

    def fails(self, value: pl.Expr, column_type: ColumnType | None, dtype: pl.DataType) -> pl.Expr:
        return self._holds(value, column_type, dtype)


class _Pattern(CellRule):
    is_cheap = False
    value: str = Field(min_length=1)

    def faults(self, column_type: ColumnType | None) -> Iterable[str]:
        return filter(None, [pattern_fault(self.value)])

    def hints(self) -> Iterable[str]:
        return pattern_hints(self.value)

    def _is_found(self, value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
        return as_text(value, dtype).str.contains(for_polars(self.value))


class Regex(_Pattern):
    """A pattern to find in each value. Anchor it with `^` and `$` to match the whole value."""

    key, label, check_name = "regex", "Pattern", "Regex"

    def sentence(self) -> str:
        return f"not matching {self.value}"

    def hints(self) -> Iterable[str]:
        yield from super().hints()
        if "^" not in self.value.replace("[^", "") and "$" not in self.value:
            yield f"matches any part of a value. To match all of it, write '^(?:{self.value})$'."

    def fails(self, value: pl.Expr, column_type: ColumnType | None, dtype: pl.DataType) -> pl.Expr:
        return ~self._is_found(value, dtype)


class ForbiddenPattern(_Pattern):
    """A pattern that no value may contain."""

    key, label, check_name = "not_regex", "Forbidden pattern", "Forbidden Pattern"

    def sentence(self) -> str:
        return f"matching the forbidden pattern {self.value}"

    def fails(self, value: pl.Expr, column_type: ColumnType | None, dtype: pl.DataType) -> pl.Expr:
        return self._is_found(value, dtype)


class Length(CellRule):
    """`[min, max]` in characters. Either may be `null`."""

    key, label, check_name = "length", "Length", "Length"
    types = (None, "string")
    value: CountBounds

    def sentence(self) -> str:
        return f"with a length {bounds_text(self.value)}"

    def expectation(self) -> str:
        return f"{span_text(self.value).capitalize()} characters"

    def faults(self, column_type: ColumnType | None) -> Iterable[str]:
        return reversed_bounds(*self.value)

    def fails(self, value: pl.Expr, column_type: ColumnType | None, dtype: pl.DataType) -> pl.Expr:
        low, high = self.value
        return ~as_text(value, dtype).str.len_chars().is_between(
            low or 0, 2**32 - 1 if high is None else high
        )


class Format(CellRule):
    """`email`, `url`, `uuid`, `phone`, `iban`, `bic`, `vin`, `card`, `isbn`, `ean`, `ip`, `country` or
    `currency`."""

    key, label, check_name = "format", "Format", "Format"
    is_cheap = False
    types = (None, "string")
    value: FormatName
    region: str | None = Field(
        None, description="For `phone`: the country of numbers without a +, such as US."
    )

    def sentence(self) -> str:
        needs_code = self.value == "phone" and not self.region
        advice = " with its country code (for national numbers, set `region`)" * needs_code
        return f"with a value that is not {FORMATS[self.value].noun}{advice}"

    def faults(self, column_type: ColumnType | None) -> Iterable[str]:
        if self.region and (self.value != "phone" or not is_phone_region(self.region)):
            yield "takes `region` only for phone, as a country's two capitals, such as US."

    def fails(self, value: pl.Expr, column_type: ColumnType | None, dtype: pl.DataType) -> pl.Expr:
        return ~FORMATS[self.value].holds(as_text(value, dtype), self.region)


COLUMN_RULES: dict[str, type[ColumnRule]] = {kind.key: kind for kind in kinds_of(ColumnRule)}
