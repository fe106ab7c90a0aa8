"""Integers, floats and exact decimals, and how a column's evidence settles `1,234`."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import polars as pl

from dataval.cells import MOST_DIGITS, ungrouped
from dataval.parsing.base import FastCast, Parser, by_shape, first_problem, outcome
from dataval.parsing.evidence import Clue, Evidence, cell_evidence
from dataval.parsing.number_shapes import read_native_shape, read_shape, shape_of, standard_characters
from dataval.parsing.problems import Problem

EXACT_IN_FLOAT = 2**53
_SHORTENED_FROM_DIGITS = 12
_MARK_WORDS = {".": "point", ",": "comma"}
_MARK_CLUES = {".": Clue.POINT, ",": Clue.COMMA}
_LONE_CLUES = {".": Clue.LONE_POINT, ",": Clue.LONE_COMMA}
_SHAPE_COLUMNS = {
    "sign": pl.String,
    "shift": pl.Int64,
    "reading": pl.String,  # Of a shape with two: its separator, then the decimal mark that was applied.
    "problem": pl.String,
    "clues": pl.UInt16,
    "currency": pl.String,
}


@dataclass(frozen=True)
class NumberParser(Parser):
    fast_mark: str | None = "."
    """The decimal mark that the fast cast takes. None leaves every fraction to be weighed as evidence."""
    lone_point: str | None = "."
    """The decimal mark under which 1.234 is read. None makes it ambiguous."""
    lone_comma: str | None = None
    several_currencies: bool = False
    percentages: bool = False
    bare_numbers: bool = False

    whole: ClassVar[bool] = False

    @abstractmethod
    def _cast(self, text: pl.Expr) -> FastCast:
        """Polars' own cast, distrusted wherever it might lose something."""

    @abstractmethod
    def _valued(self, numbers: pl.DataFrame) -> pl.DataFrame:
        """Add `value` and `loss`, given `sign`, `digits` (no zeros at either end) and `exponent`."""

    @property
    def plain_form(self) -> str:
        fraction = rf"(?:[{self.spelling.decimal_mark or '.'}][0-9]+)?(?:[eE][-+]?[0-9]+)?"
        return "[-+]?[0-9]+" + ("" if self.whole else fraction)

    def with_evidence(self, evidence: Evidence) -> Self:
        stated, semicolons = self.spelling.decimal_mark, self.spelling.semicolons
        shown = [mark for mark, clue in _MARK_CLUES.items() if clue in evidence]
        fast_mark: str | None
        lone_point: str | None
        lone_comma: str | None
        if stated or len(shown) == 1:
            fast_mark = lone_point = lone_comma = stated or shown[0]
            if not stated and lone_point == "," and not semicolons:
                lone_point = None  # One stray comma must not multiply a column by a thousand.
        elif shown or semicolons:
            fast_mark = lone_point = lone_comma = None
        else:
            fast_mark = None if Clue.LONE_COMMA in evidence else "."
            lone_point, lone_comma = (None, ".") if self.whole else (".", None)
        return replace(
            self,
            fast_mark=fast_mark,
            lone_point=lone_point,
            lone_comma=lone_comma if Clue.LONE_COMMA in evidence else None,
            several_currencies=len(evidence.currencies) > 1,
            percentages=Clue.PERCENT in evidence,
            bare_numbers=Clue.PERCENT in evidence and Clue.BARE in evidence,
        )

    def choice(self, evidence: Evidence) -> str | None:
        shown = [_MARK_WORDS[mark] for mark, clue in _MARK_CLUES.items() if clue in evidence]
        choices = [f"currency sign {currency} dropped" for currency in evidence.currencies]
        if self.spelling.decimal_mark:
            choices.append(f"decimal {_MARK_WORDS[self.spelling.decimal_mark]}, as the schema says")
        elif shown == ["comma"] or (shown == ["point"] and (self.lone_comma or self.spelling.semicolons)):
            choices.append(f"decimal {shown[0]}, as the column shows")
        elif self.lone_comma:
            choices.append("commas taken to mark thousands")
        if self.percentages and not self.bare_numbers:
            choices.append("percentages divided by 100")
        return "; ".join(sorted(choices)) or None

    def fast_cast(self, text: pl.Expr) -> FastCast:
        if self.whole or self.fast_mark == ".":
            fast = self._cast(text)
        else:
            fast = self._cast(text.str.replace(",", ".", literal=True) if self.fast_mark else text)
            fast = fast.also(lambda _: [~text.str.contains(r"\.|,([^0-9]|$)")])
        if (places := self.spelling.places) is not None:
            fast = fast.also(lambda _: [~text.str.contains(f"[eE]|[.,][0-9]{{{places + 1}}}")])
        looking_for_bare_numbers = self.percentages and not self.bare_numbers
        return fast.also(lambda value: [value == 0]) if looking_for_bare_numbers else fast

    def full_parse(self, cells: pl.DataFrame) -> pl.DataFrame:
        text = pl.col("text")
        standard = cells.with_columns(standard_characters(text))
        if cells["native"].any():
            standard = standard.with_columns(text=pl.when("native").then(ungrouped(text)).otherwise(text))
        shaped = by_shape(standard, shape_of(text), self._describe, _SHAPE_COLUMNS)
        if not shaped["sign"].is_not_null().any():
            evidence = cell_evidence(pl.col("clues"), currency=pl.col("currency"))
            return shaped.select(value=pl.lit(None, self.dtype), problem="problem", evidence=evidence)
        written = pl.col("written")
        power = text.str.extract("[0-9.][eE]([-+]?[0-9]+)").cast(pl.Int64, strict=False)
        numbers = shaped.with_columns(
            written=text.str.replace_all("[eE][-+]?[0-9]+|[^0-9]", "").str.strip_chars_start("0"),
            shift=pl.col("shift") + power.fill_null(0),
            scientific=power.is_not_null(),
        ).with_columns(
            digits=written.str.strip_chars_end("0"),
            exponent=pl.when(written == "")
            .then(0)
            .otherwise(pl.col("shift") + _length(written) - _length(written.str.strip_chars_end("0"))),
            clues=pl.col("clues") & pl.when(written == "").then((~Clue.BARE).value).otherwise("clues"),
        )
        numbers = numbers if self.spelling.places is None else _rounded(numbers, self.spelling.places)
        problem = pl.coalesce("problem", "loss")
        evidence = cell_evidence(pl.col("clues"), currency=pl.col("currency"), **self._lengths())
        return self._valued(numbers).select(outcome(pl.col("value"), problem, evidence))

    def _lengths(self) -> dict[str, pl.Expr]:
        """More fields of a cell's evidence, for a type that depends on how long the numbers are."""
        return {}

    def _describe(self, shape: str, native: bool) -> tuple[str | int | None, ...]:
        number = read_native_shape(shape) if native else read_shape(shape)
        if number is None:
            padded = read_shape(shape.strip()) is not None
            return None, None, None, Problem.PADDED if padded else Problem.NOT_A_NUMBER, None, None
        clues, problem = Clue(0), None
        mark: str | None = "." if native else self.spelling.decimal_mark
        if number.lone_separator:
            clues = _LONE_CLUES[number.lone_separator]
            mark = mark or (self.lone_point if number.lone_separator == "." else self.lone_comma)
        else:
            mark = mark or next(iter(number.fraction_digits))
            clues = _MARK_CLUES[mark] if len(number.fraction_digits) == 1 else clues
        if native:
            clues = Clue(0)  # Its point is no habit of the file's author, but its unit is.
        if number.unit == "%":
            problem = Problem.PERCENT if self.bare_numbers else None
        elif number.unit:
            problem = Problem.CURRENCIES if self.several_currencies else None
        evidence = (
            (clues | (Clue.PERCENT if number.unit == "%" else Clue.BARE)).value,
            number.unit.strip("%") or None,
        )
        if mark is None or mark not in number.fraction_digits:
            return None, None, None, Problem.OTHER_MARK if mark else Problem.DECIMAL_MARK, *evidence
        shift = -number.fraction_digits[mark] - (2 if number.unit == "%" else 0)
        reading = number.lone_separator + mark if number.lone_separator and not native else ""
        return "-" if number.negative else "", shift, reading, problem, *evidence


@dataclass(frozen=True)
class IntegerParser(NumberParser):
    noun = "an integer"
    whole = True

    @property
    def dtype(self) -> pl.DataType:
        return pl.Int64()

    def is_exact(self, dtype: pl.DataType) -> bool:
        return dtype.is_integer()

    def fast_cast_typed(self, cells: pl.Expr, dtype: pl.DataType) -> FastCast | None:
        if dtype.is_float():
            wide = cells.cast(pl.Float64)  # Polars' `floor` leaves a Float16 as it is.
            return self._cast(wide).also(lambda _: [wide == wide.floor()])
        return self._cast(cells) if dtype.is_integer() else None

    def _cast(self, text: pl.Expr) -> FastCast:
        return FastCast(text.cast(pl.Int64, strict=False))

    def _valued(self, numbers: pl.DataFrame) -> pl.DataFrame:
        # A spreadsheet shows 4006381333931 as 4.00638E+12, and saves that to CSV.
        is_text = ~pl.col("native") & (not self.spelling.in_schema)
        is_padded = (pl.col("shift") > 0) & (pl.col("digits") != "")
        shortened = is_text & is_padded & (_whole_length() >= _SHORTENED_FROM_DIGITS)
        return numbers.with_columns(value=self._cast(pl.col("sign") + _whole_digits(20)).value).with_columns(
            loss=first_problem(
                (pl.col("exponent") < 0, Problem.FRACTION),
                (pl.col("value").is_null(), Problem.TOO_LARGE),
                (shortened, Problem.SHORTENED),
            )
        )


@dataclass(frozen=True)
class FloatParser(NumberParser):
    noun = "a number"

    @property
    def dtype(self) -> pl.DataType:
        return pl.Float64()

    def is_exact(self, dtype: pl.DataType) -> bool:
        return dtype.is_float() or dtype.is_decimal()

    def fast_cast_typed(self, cells: pl.Expr, dtype: pl.DataType) -> FastCast | None:
        # Float32 goes through text, so that its 0.1 stays 0.1 instead of 0.10000000149.
        if dtype == pl.Float64 and self.spelling.places is None:
            return FastCast(cells, lambda value: [value.is_finite()])
        if dtype.is_integer():
            return FastCast(cells.cast(pl.Float64), lambda value: [value.abs() < EXACT_IN_FLOAT])
        return None

    def _cast(self, text: pl.Expr) -> FastCast:
        def conditions(value: pl.Expr) -> list[pl.Expr]:
            no_underflow = (value != 0) | (text.str.len_bytes() < len("1e-400"))
            return [value.is_between(-EXACT_IN_FLOAT, EXACT_IN_FLOAT, "none"), no_underflow]

        return FastCast(text.cast(pl.Float64, strict=False), conditions)

    def _valued(self, numbers: pl.DataFrame) -> pl.DataFrame:
        value = pl.col("value")
        held = value.abs().cast(pl.Int128, strict=False).cast(pl.String)
        rounded = (pl.col("exponent") < 0) | held.ne_missing(_whole_digits(40).str.strip_chars_start("0"))
        # A workbook's large number is a float already, spelled with the fewest digits that identify it.
        fewest = value.cast(pl.String).str.replace_all("e.*|[^0-9]", "").str.strip_chars("0")
        rounded &= ~(pl.col("native") & (fewest == pl.col("digits")))
        return numbers.with_columns(value=_scientific().cast(pl.Float64, strict=False)).with_columns(
            loss=first_problem(
                (value.is_infinite() | ((value == 0) & (pl.col("digits") != "")), Problem.INEXACT),
                ((value.abs() >= EXACT_IN_FLOAT) & ~pl.col("scientific") & rounded, Problem.INEXACT),
            )
        )


@dataclass(frozen=True)
class DecimalParser(NumberParser):
    scale: int = 0
    """Digits after the point: the most that any cell of the column has, if the others leave room."""

    noun = "a decimal number"

    @property
    def dtype(self) -> pl.DataType:
        return pl.Decimal(MOST_DIGITS, self.scale)

    def with_evidence(self, evidence: Evidence) -> Self:
        parser = super().with_evidence(evidence)
        # 1.234 asks for three digits only as long as it is read as a fraction.
        readings = ("", f".{parser.lone_point}", f",{parser.lone_comma}")
        scales, wholes = (
            [digits.length for digits in found if digits.reading in readings]
            for found in (evidence.scales, evidence.wholes)
        )
        # Where one cell's fraction and another's whole part do not fit together, the longer one fails.
        scales = [s for s in scales if not any(MOST_DIGITS - s < whole <= s for whole in wholes)]
        return replace(
            parser, scale=max(scales, default=0) if self.spelling.places is None else self.spelling.places
        )

    def fast_cast_typed(self, cells: pl.Expr, dtype: pl.DataType) -> FastCast | None:
        exact = dtype.is_integer() or (isinstance(dtype, pl.Decimal) and dtype.scale <= self.scale)
        return FastCast(cells.cast(self.dtype, strict=False)) if exact else None

    def _cast(self, text: pl.Expr) -> FastCast:
        fits = text.str.contains(rf"^-?[0-9]+(?:\.[0-9]{{0,{self.scale}}})?$")
        return FastCast(text.cast(self.dtype, strict=False), lambda _: [fits])

    def _valued(self, numbers: pl.DataFrame) -> pl.DataFrame:
        value = pl.when(-pl.col("exponent") <= self.scale).then(_scientific()).cast(self.dtype, strict=False)
        return numbers.with_columns(value=value).with_columns(
            loss=first_problem((pl.col("value").is_null(), Problem.TOO_LONG))
        )

    def _lengths(self) -> dict[str, pl.Expr]:
        scale = -pl.col("shift")
        is_storable = pl.max_horizontal(_length(pl.col("written")), scale).is_between(1, MOST_DIGITS)
        is_crowded_out = _whole_length().is_between(MOST_DIGITS - self.scale + 1, MOST_DIGITS)
        return {
            "reading": pl.col("reading"),
            "scale": pl.when(is_storable, scale > 0).then(scale),
            "whole": pl.when(is_crowded_out).then(_whole_length()),
        }


def _rounded(numbers: pl.DataFrame, places: int) -> pl.DataFrame:
    """Rounds the digits as they are written, since the float nearest to 2.675 is below it."""
    is_longer = (pl.col("exponent") < -places).fill_null(False)
    kept = _whole_length() + places
    goes_up = (kept >= 0) & (pl.col("digits").str.slice(kept.clip(0), 1) >= "5")
    units = ("0" + pl.col("digits").str.head(kept.clip(0))).cast(pl.Int128, strict=False) + goes_up.cast(
        pl.Int128
    )
    return numbers.with_columns(
        digits=pl.when(is_longer).then(units.cast(pl.String).str.strip_chars_start("0")).otherwise("digits"),
        exponent=pl.col("exponent").clip(-places),
        sign=pl.when(is_longer, units == 0).then(pl.lit("")).otherwise("sign"),
        clues=pl.col("clues") | is_longer.cast(pl.UInt16) * Clue.ROUNDED.value,
        problem=pl.coalesce("problem", first_problem((is_longer & units.is_null(), Problem.TOO_LONG))),
    )


def _length(text: pl.Expr) -> pl.Expr:
    return text.str.len_bytes().cast(pl.Int64)


def _whole_length() -> pl.Expr:
    """How many digits stand before the point."""
    return _length(pl.col("digits")) + pl.col("exponent")


def _scientific() -> pl.Expr:
    return pl.format("{}0{}e{}", "sign", "digits", "exponent")


def _whole_digits(most_zeros: int) -> pl.Expr:
    zeros = pl.lit("0" * most_zeros).str.slice(0, pl.col("exponent").clip(0, most_zeros))
    return pl.format("0{}{}", "digits", zeros)
