"""Text to typed values. Cells, the values in rules and schema drafts all go through these parsers."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, Literal

import polars as pl

from dataval.parsing.base import Evidence, Parser, Spelling
from dataval.parsing.dates import DateParser, DatetimeParser, TimeParser
from dataval.parsing.numbers import DecimalParser, FloatParser, IntegerParser
from dataval.parsing.problems import AMBIGUOUS, Problem
from dataval.parsing.words import BooleanParser, StringParser

__all__ = ["AMBIGUOUS", "PARSERS", "ColumnType", "Evidence", "Parser", "Problem", "Spelling"]

ColumnType = Literal["string", "integer", "float", "decimal", "boolean", "date", "datetime", "time"]

PARSERS: dict[ColumnType, type[Parser]] = {
    "string": StringParser,
    "integer": IntegerParser,
    "float": FloatParser,
    "decimal": DecimalParser,
    "boolean": BooleanParser,
    "date": DateParser,
    "datetime": DatetimeParser,
    "time": TimeParser,
}
NUMBERS: tuple[ColumnType, ...] = ("integer", "float", "decimal")
MOMENTS: tuple[ColumnType, ...] = ("date", "datetime", "time")


def evidence_words(lines: Iterable[str | None]) -> set[str]:
    return {word for line in lines if line for word in line.split()}


def evidence_of_dtype(dtype: pl.DataType) -> set[str]:
    """What the type of a typed column says before any cell is read."""
    if isinstance(dtype, pl.Decimal):
        return {f"scale:{dtype.scale}"}
    if isinstance(dtype, pl.Datetime):
        said = {"zoned": dtype.time_zone is not None, "nanoseconds": dtype.time_unit == "ns"}
        return {word for word, holds in said.items() if holds}
    return set()


@lru_cache(maxsize=4096)
def parse_literals(column_type: ColumnType | None, texts: tuple[str, ...]) -> tuple[Any, ...]:
    """Values written in a schema. One that the type cannot read comes back as its `Problem`.

    Each stands alone: it is no evidence about its neighbours, and no file's conventions apply.
    """
    if column_type in (None, "string"):
        return texts
    parser = PARSERS[column_type](Spelling(in_schema=True)).given(())
    values = parser.plain(pl.col("text")).of(pl.DataFrame({"text": texts}, {"text": pl.String}))
    pairs = zip(texts, values.to_list(), strict=True)
    return tuple(_parse_alone(parser, text) if value is None else value for text, value in pairs)


def _parse_alone(parser: Parser, text: str) -> Any:
    cell = pl.DataFrame({"text": [text], "native": [False]})
    evidence = evidence_words(parser.lenient(cell)["evidence"])
    value, problem, _ = parser.given(evidence).lenient(cell).row(0)
    return Problem(problem) if problem else value
