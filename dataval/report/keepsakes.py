"""Prepare rows that will be corrected and come back, so that they mean then what they mean now.

A few rows may not show what their whole column showed, such as that 1.299 has a thousands point.
"""

from collections.abc import Mapping

import polars as pl

from dataval.cells import MIXED, is_native, spelled
from dataval.engine.run import Run
from dataval.parsing.numbers import NumberParser
from dataval.readers.returned import TEXT_SOURCE, conventions_note

_ORDERS = {"day-first", "month-first", "dotted-month-first"}
_MARKS = {"point", "comma"}


def for_coming_back(
    run: Run, names: Mapping[int, str], cells: Mapping[int, pl.Series], reasons: pl.Series, kind: str
) -> tuple[dict[int, pl.Series], pl.Series]:
    """The cells and reasons to write in a file of this kind."""
    cells, conventions = dict(cells), {}
    for plan in filter(None, (column.plan for column in run.columns.values())):
        if run.tallies is None or (parser := run.tallies.settled(plan).harmonizer.parser) is None:
            continue
        evidence = run.tallies.columns[plan].evidence | plan.harmonizer.inherited
        words = evidence & {"zoned"} | (evidence & _ORDERS if "two-orders" in evidence else set())
        if isinstance(parser, NumberParser):
            words |= _number_words(parser, evidence)
            raw = cells[plan.position]
            if parser.plain_mark == "," and (kind == "csv" or (kind == "parquet" and raw.dtype == MIXED)):
                cells[plan.position] = _with_decimal_commas(raw)
                words |= evidence & _MARKS
        if words:
            conventions[names[plan.position]] = words
    if kind == "parquet" and not run.source.typed:
        conventions[""] = {TEXT_SOURCE}
    if not conventions:
        return cells, reasons
    # Every row with a reason has the note, so that it survives deleting and sorting.
    noted = pl.lit(reasons).is_not_null() | (pl.int_range(len(reasons)) == 0)
    joined = pl.concat_str(
        pl.lit(reasons), pl.lit(conventions_note(conventions)), separator=" ", ignore_nulls=True
    )
    return cells, pl.select(pl.when(noted).then(joined)).to_series()


def _number_words(parser: NumberParser, evidence: set[str]) -> set[str]:
    words = {"bare"} if parser.bare_numbers else set()
    has_doubt = evidence & {"lone-point", "lone-comma"} or (
        parser.spelling.semicolons and "point" in evidence
    )
    if has_doubt and not parser.spelling.decimal_mark:
        words |= evidence & _MARKS | ({"semicolons"} if parser.spelling.semicolons else set())
    return words


def _with_decimal_commas(raw: pl.Series) -> pl.Series:
    """Native numbers are about to become text, in a column whose text has decimal commas."""
    text = spelled(pl.col("raw"), raw.dtype)
    native = is_native(pl.col("raw"), raw.dtype) & text.str.contains(r"^-?[0-9]+\.[0-9eE+-]+$")
    respelled = pl.when(native).then(text.str.replace(".", ",", literal=True)).otherwise(text)
    return raw.to_frame("raw").select(respelled).to_series()
