"""What a number format adds to the meaning of a stored number. It never takes a digit away."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache
from typing import Literal

import polars as pl

from dataval.cells import DIGIT_GROUPS, as_text, series_as_text
from dataval.parsing.dates import serial_moment
from dataval.parsing.number_shapes import currency_in

GENERAL, DATE, TIME, DURATION, PERCENT = "General", "yyyy-mm-dd", "h:mm:ss", "[h]:mm:ss", "0%"
BUILT_IN = {
    **dict.fromkeys([9, 10, 67, 68], PERCENT),
    **dict.fromkeys([14, 15, 16, 17, 22, *range(27, 32), 36, *range(50, 59), *range(71, 75), 77, 81], DATE),
    **dict.fromkeys([18, 19, 20, 21, *range(32, 36), 45, 47, 75, 76, 78, 80], TIME),
    **dict.fromkeys([46, 79], DURATION),
}
"""The formats that a file names by number alone, as far as they add a meaning."""

_TOKEN = re.compile(r'"[^"]*"?|\\.|[_*].|\[[^\]]*\]?|general|e[-+]|am/pm|a/p|.', re.IGNORECASE | re.DOTALL)
_ELAPSED = re.compile(r"\[(h+|m+|s+)\]")
_SHOWN = re.compile(
    r"(?P<sign>-?)(?P<before>[^-+.\w]?)(?P<whole>[0-9]+)(?P<fraction>\.[0-9]+)?(?P<after>%| \D+)?"
)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=) ?(-?[0-9]+(?:\.[0-9]+)?)\]")
_COMPARISONS = {
    "<": pl.Expr.lt,
    "<=": pl.Expr.le,
    ">": pl.Expr.gt,
    ">=": pl.Expr.ge,
    "=": pl.Expr.eq,
    "<>": pl.Expr.ne,
}
_SHORT_CURRENCY = re.compile(r'"(R|S?Fr\.?|Rs\.?|Rp|RM|lei|TL) ?"')
"""In a format, where they stand alone in quotes, these can only be currencies."""
_MOST_SECTIONS = 4
_NUMBER, _TEXT = pl.col("number"), pl.col("text")
_MS_A_DAY = 86_400_000


@dataclass(frozen=True)
class Format:
    kind: Literal["number", "date", "time", "duration", "percent", "currency", "zeros"] = "number"
    currency: str = ""
    mask: str = ""
    """A 0 for each digit that is always shown, with the separators between them: `00000-0000`."""
    prefix: str = ""
    """Zeros that stand before the number, however long it is."""
    condition: "tuple[str, float, Format] | None" = None
    """The comparison that a number has to meet, and the format of those that do not."""


@lru_cache(maxsize=1024)
def read_format(code: str) -> Format:
    """The meaning of a format code such as `#,##0.00 [$€-407]`."""
    tokens = _TOKEN.findall(code)
    if ";" in tokens:
        end = tokens.index(";")
        first = read_format("".join(tokens[:end]))
        # Without a condition, the other sections only restyle negatives, zero and text.
        condition = next(filter(None, map(_CONDITION.fullmatch, tokens[:end])), None)
        if condition is None or tokens.count(";") > _MOST_SECTIONS:
            return first
        otherwise = read_format("".join(tokens[end + 1 :]))
        return replace(first, condition=(condition[1], float(condition[2]), otherwise))
    symbols = "".join(token.lower() for token in tokens if len(token) == 1)
    literals = "".join(token.strip('"').removeprefix("\\") for token in tokens if token[0] not in "[_*")
    tagged = (token[2:-1].partition("-")[0].strip() for token in tokens if token.startswith("[$"))
    currency = next(filter(None, tagged), None) or currency_in(literals)
    currency = currency or next((found[1] for t in tokens if (found := _SHORT_CURRENCY.fullmatch(t))), None)
    if any(_ELAPSED.fullmatch(token.lower()) for token in tokens):
        return Format("duration")
    if re.search("[ymdhs]", symbols) and not re.search("[#?]|(?<![.,0])0", symbols):
        return Format("time" if re.search("[hs]", symbols) and not re.search("[yd]", symbols) else "date")
    if "%" in symbols:
        return Format("percent")
    if currency:
        return Format("currency", currency=currency)
    # Commas, question marks and exponents belong to amounts, fractions and measurements, not to codes.
    is_amount = re.search("[,?]|0/", symbols) or {"e+", "e-"} & set(map(str.lower, tokens))
    # After a 0, a # shows a digit too. A quoted 0 before a number, as of a telephone, is one more.
    mask = "0" * len(re.sub("^[^0]*|[^0#]", "", symbols.partition(".")[0]))
    if prefix := re.fullmatch(r'(?:"(0+)"|\\(0))[0#]', code):
        return Format("zeros", prefix=prefix[1] or prefix[2])
    literals = literals.replace("#", "0") if literals.startswith("0") else literals
    if is_amount or len(mask) < 2:
        return Format()
    # Digits that are laid out like a date would be taken for one.
    is_grouped = re.fullmatch(DIGIT_GROUPS, literals) and literals != "0000-00-00"
    return Format("zeros", mask=literals if is_grouped and re.sub(r"\D", "", literals) == mask else mask)


def shown_cells(cells: pl.DataFrame, dates_from_1904: bool) -> pl.DataFrame:
    """Spell stored numbers as native cells. `supplied` replaces `format`, and says what it contributed."""
    formats: dict[Format, list[str]] = {}
    for code in cells["format"].drop_nulls().unique():
        formats.setdefault(read_format(code), []).append(code)
    parts = [cells.filter(pl.col("format").is_null()).with_columns(supplied=pl.lit(None, pl.String))]
    for form, codes in formats.items():
        stored = cells.filter(pl.col("format").is_in(codes))
        numbers = stored.with_columns(number=_TEXT.cast(pl.Float64, strict=False))
        parts.append(_formatted(numbers, form, dates_from_1904).drop("number"))
    return pl.concat(parts).drop("format")


def stored_number(shown: str) -> tuple[Decimal, str] | None:
    """The number and the format code that give this native text, if a format has added to it."""
    if re.fullmatch(DIGIT_GROUPS, shown) and not re.fullmatch("[0-9]{4}-[0-9]{2}-[0-9]{2}", shown):
        return Decimal(re.sub("[^0-9]", "", shown)), re.sub("[0-9]", "0", shown)
    if not (parts := _SHOWN.fullmatch(shown)):
        return None
    number = Decimal(parts["sign"] + parts["whole"] + (parts["fraction"] or ""))
    decimals = re.sub("[0-9]", "0", parts["fraction"] or "")
    if parts["after"] == "%":
        return number.scaleb(-2), f"0{decimals}%"
    if parts["before"] or parts["after"]:
        amount = "#,##0" + decimals.ljust(3, "0") if decimals else "#,##0"
        return number, f"[${parts['before']}]{amount}" if parts[
            "before"
        ] else f"{amount} [${parts['after'][1:]}]"
    return (number, "0" * len(parts["whole"]) + decimals) if re.match("0[0-9]", shown) else None


def _formatted(cells: pl.DataFrame, form: Format, dates_from_1904: bool) -> pl.DataFrame:
    if form.condition:
        comparison, bound, otherwise = form.condition
        meets = _COMPARISONS[comparison](_NUMBER, bound).fill_null(False)
        parts = ((cells.filter(meets), replace(form, condition=None)), (cells.filter(~meets), otherwise))
        return pl.concat(_formatted(*part, dates_from_1904) for part in parts)
    supplied = pl.lit(None, pl.String)
    if form.kind in ("date", "time", "duration"):
        if dates_from_1904 and form.kind == "date":
            supplied = pl.lit("dates counted from 1904")
        return cells.with_columns(text=_moments(cells, form, dates_from_1904), supplied=supplied)
    cells = cells.with_columns(text=_digits(cells["number"], cells["text"]))
    shown = _TEXT
    if form.kind == "percent":
        hundredfold = cells["text"].cast(pl.Float64, strict=False) * 100
        shown, supplied = pl.lit(_digits(hundredfold, series_as_text(hundredfold))) + "%", pl.lit("per cent")
    elif form.kind == "currency":
        shown, supplied = _with_currency(form.currency), pl.lit(f"the currency {form.currency}")
    elif form.kind == "zeros":
        shown = pl.when(_NUMBER >= 0).then(form.prefix + _masked(form.mask)).otherwise(_TEXT)
        supplied = pl.lit(f"leading zeros ({form.prefix or form.mask})")
    cells = cells.with_columns(shown=pl.when(_NUMBER.is_finite()).then(shown).otherwise(_TEXT))
    return cells.with_columns(text="shown", supplied=pl.when(pl.col("shown") != _TEXT).then(supplied)).drop(
        "shown"
    )


def _digits(numbers: pl.Series, stored: pl.Series) -> pl.Series:
    """Whole numbers with every stored digit, and fractions without their binary noise."""
    text = series_as_text(numbers).fill_null(stored)
    is_large = numbers.abs() >= 1e15
    if len(noisy := ((text.str.len_bytes() > 15) & ~is_large).arg_true()):
        # A spreadsheet shows 15 significant digits, so 434.99999999999994 is 435.
        text = text.scatter(noisy, [f"{number:.15g}" for number in numbers[noisy].to_list()])
    if len(large := is_large.arg_true()):
        text = text.scatter(large, list(map(_large_number, numbers[large], stored[large])))
    return text


def _large_number(number: float, stored: str) -> str:
    if stored.removeprefix("-").isdecimal():
        return stored
    return f"{Decimal(repr(number)):f}".removesuffix(".0") if abs(number) < 1e21 else repr(number)


def _with_currency(currency: str) -> pl.Expr:
    if len(currency) > 1 or currency.isalpha():
        return _TEXT + f" {currency}"
    return pl.when(_NUMBER < 0).then(f"-{currency}" + _TEXT.str.slice(1)).otherwise(currency + _TEXT)


def _masked(mask: str) -> pl.Expr:
    width = mask.count("0")
    whole = _TEXT.str.extract(r"^([0-9]+)(?:\.[0-9]+)?$")
    padded = (whole.str.zfill(width) + _TEXT.str.strip_prefix(whole)).fill_null(_TEXT)
    if width == len(mask):
        return padded
    groups = iter(range(1, width + 1))
    template = re.sub("0", lambda _: f"${{{next(groups)}}}", mask)
    return padded.str.replace("^" + "([0-9])" * width + "$", template)


def _moments(cells: pl.DataFrame, form: Format, dates_from_1904: bool) -> pl.Series:
    """Serial numbers as dates, times of day and durations. One that is past the calendar stays a number."""
    moment = pl.col("moment")
    if form.kind == "date":
        is_clock = _NUMBER.is_between(0, 1, "left") & (not dates_from_1904)
    else:
        # A whole date can hide behind a format that shows only its time.
        is_clock = _NUMBER.abs() < 1e9 if form.kind == "duration" else _NUMBER.is_between(-1e9, 366)
    cells = cells.select("number", "text", is_clock=is_clock).with_columns(
        moment=serial_moment(pl.when(~pl.col("is_clock")).then(_NUMBER), dates_from_1904)
    )
    has_times = cells.select((moment.dt.truncate("1d") != moment).any()).item()
    dates = as_text(moment, pl.Datetime("ms")) if has_times else moment.dt.date().cast(pl.String)
    readings = [dates.str.strip_suffix(" 00:00:00"), _TEXT]
    if cells["is_clock"].any():
        readings.insert(0, _clock(pl.when("is_clock").then(_NUMBER)))
    return cells.select(pl.coalesce(readings)).to_series()


def _clock(days: pl.Expr) -> pl.Expr:
    """Such as 09:15:00, 37:30:00 or -00:00:01.500."""
    ms = (days.abs() * _MS_A_DAY).round().cast(pl.Int64)
    parts = ((ms // 3_600_000, 2), (ms // 60_000 % 60, 2), (ms // 1000 % 60, 2), (ms % 1000, 3))
    clock = pl.format("{}:{}:{}.{}", *(part.cast(pl.String).str.zfill(width) for part, width in parts))
    return pl.when(days < 0).then("-" + clock).otherwise(clock).str.strip_suffix(".000")
