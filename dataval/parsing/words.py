"""Strings and booleans."""

from dataclasses import dataclass

import polars as pl

from dataval.cells import is_text
from dataval.parsing.base import NO_TEXT, FastCast, Parser, first_problem, outcome
from dataval.parsing.problems import Problem

TRUTH = dict.fromkeys(["true", "t", "yes", "y", "1"], True)
TRUTH |= dict.fromkeys(["false", "f", "no", "n", "0"], False)


@dataclass(frozen=True)
class StringParser(Parser):
    noun = "text"

    @property
    def dtype(self) -> pl.DataType:
        return pl.String()

    def is_exact(self, dtype: pl.DataType) -> bool:
        return is_text(dtype)

    def fast_cast(self, text: pl.Expr) -> FastCast:
        return FastCast(text)

    def full_parse(self, cells: pl.DataFrame) -> pl.DataFrame:
        return cells.select(outcome(pl.col("text"), NO_TEXT))


@dataclass(frozen=True)
class BooleanParser(Parser):
    noun = "true or false"

    @property
    def dtype(self) -> pl.DataType:
        return pl.Boolean()

    @property
    def plain_form(self) -> str:
        return "(?i)true|false"

    def fast_cast(self, text: pl.Expr) -> FastCast:
        return FastCast(text.str.to_lowercase().replace_strict(TRUTH, default=None, return_dtype=pl.Boolean))

    def full_parse(self, cells: pl.DataFrame) -> pl.DataFrame:
        # pandas writes a column of ones and zeros as 1.0 and 0.0 once it has a gap.
        text = pl.col("text").str.replace(r"^([01])\.0$", "$1")
        value = self.fast_cast(
            pl.when("native").then(text.str.replace("^0+([01])$", "$1")).otherwise(text)
        ).value
        return cells.select(outcome(value, first_problem((value.is_null(), Problem.NOT_A_BOOLEAN))))
