"""Text to typed values. Cells, the values in rules and schema drafts all go through these parsers."""

from functools import lru_cache
from typing import Any, Literal

import polars as pl

from dataval.parsing.base import Parser, Spelling
from dataval.parsing.dates import DateParser, DatetimeParser, TimeParser
from dataval.parsing.durations import DurationParser
from dataval.parsing.evidence import Evidence
from dataval.parsing.numbers import DecimalParser, FloatParser, IntegerParser
from dataval.parsing.problems import AMBIGUOUS, IS_AMBIGUOUS, Problem
from dataval.parsing.words import BooleanParser, StringParser

__all__ = ["AMBIGUOUS", "IS_AMBIGUOUS", "PARSERS", "ColumnType", "Evidence", "Parser", "Problem", "Spelling"]

ColumnType = Literal[
    "string", "integer", "float", "decimal", "boolean", "date", "datetime", "time", "duration"
]

PARSERS: dict[ColumnType, type[Parser]] = {
    "string": StringParser,
    "integer": IntegerParser,
    "float": FloatParser,
    "decimal": DecimalParser,
    "boolean": BooleanParser,
    "date": DateParser,
    "datetime": DatetimeParser,
    "time": TimeParser,
    "duration": DurationParser,
}
NUMBERS: tuple[ColumnType, ...] = ("integer", "float", "decimal")
MOMENTS: tuple[ColumnType, ...] = ("date", "datetime", "time")


@lru_cache(maxsize=4096)
def parse_literals(column_type: ColumnType | None, texts: tuple[str, ...]) -> tuple[Any, ...]:
    """Values written in a schema. One that the type cannot read comes back as its `Problem`.

    Each stands alone: it is no evidence about its neighbours, and no file's conventions apply.
    """
    if column_type in (None, "string"):
        return texts
    parser = PARSERS[column_type](Spelling(in_schema=True)).with_evidence(Evidence())
    values = parser.fast_cast(pl.col("text")).of(pl.DataFrame({"text": texts}, {"text": pl.String}))
    pairs = zip(texts, values.to_list(), strict=True)
    return tuple(_parse_alone(parser, text) if value is None else value for text, value in pairs)


def _parse_alone(parser: Parser, text: str) -> Any:
    cell = pl.DataFrame({"text": [text], "native": [False]})
    evidence = Evidence.of_cells(parser.full_parse(cell)["evidence"])
    value, problem, _ = parser.with_evidence(evidence).full_parse(cell).row(0)
    return Problem(problem) if problem else value
