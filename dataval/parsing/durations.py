"""Lengths of time, such as 37:30, 24:30:00 and PT1H30M."""

from dataclasses import dataclass

import polars as pl

from dataval.parsing.base import FastCast, Parser, first_problem, outcome
from dataval.parsing.problems import Problem

_FRACTION = r"(?:[.,](?<fraction>[0-9]{1,6})0*)?"
_CLOCK = rf"(?<hours>[0-9]{{1,9}}):(?<minutes>[0-5][0-9])(?::(?<seconds>[0-5][0-9]){_FRACTION})?"
# Years and months are left out, because they differ in length.
_ISO = (
    r"P(?:(?<weeks>[0-9]{1,6})W)?(?:(?<days>[0-9]{1,7})D)?"
    rf"(?:T(?:(?<hours>[0-9]{{1,9}})H)?(?:(?<minutes>[0-9]{{1,10}})M)?(?:(?<seconds>[0-9]{{1,12}}){_FRACTION}S)?)?"
)
_WITH_DAYS = rf"(?<days>[0-9]{{1,7}}) days?(?:,? {_CLOCK})?"
"""As PostgreSQL and Python write them."""
_SECONDS = {"weeks": 604_800, "days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}


@dataclass(frozen=True)
class DurationParser(Parser):
    noun = "a length of time"

    @property
    def dtype(self) -> pl.DataType:
        return pl.Duration("us")

    def fast_cast(self, text: pl.Expr) -> FastCast:
        return FastCast(_read(text, f"(?<sign>-)?{_CLOCK}"))

    def full_parse(self, cells: pl.DataFrame) -> pl.DataFrame:
        text = pl.col("text")
        iso = pl.when(~text.str.contains("[PT]$")).then(_read(text, f"(?<sign>-)?{_ISO}"))
        value = pl.coalesce(self.fast_cast(text).value, iso, _read(text, _WITH_DAYS))
        problem = first_problem((pl.col("value").is_null(), Problem.NOT_A_DURATION))
        return cells.select(value=value).select(outcome(pl.col("value"), problem))


def _read(text: pl.Expr, pattern: str) -> pl.Expr:
    """Null unless the whole text matches."""
    parts = [
        pl.field(unit).cast(pl.Int64) * size * 10**6
        for unit, size in _SECONDS.items()
        if f"<{unit}>" in pattern
    ]
    total = pl.sum_horizontal(*parts, pl.field("fraction").str.pad_end(6, "0").cast(pl.Int64))
    signed = (
        pl.when(pl.field("sign").is_null()).then(total).otherwise(-total) if "<sign>" in pattern else total
    )
    groups = text.str.extract_groups(f"^(?<all>{pattern})$")
    return (
        groups.struct.with_fields(total=pl.when(pl.field("all").is_not_null()).then(signed))
        .struct.field("total")
        .cast(pl.Duration("us"))
    )
