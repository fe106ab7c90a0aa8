"""Which type a column's cells could have, judged by the parsers that will later read them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from dataval.cells import MIXED, is_text, series_as_text
from dataval.engine.harmonizing.harmonizer import Harmonizer
from dataval.parsing import (
    IS_AMBIGUOUS,
    MOMENTS,
    NUMBERS,
    PARSERS,
    ColumnType,
    Problem,
    date_shapes,
    number_shapes,
)
from dataval.parsing.words import TRUTH
from dataval.readers.source import SourceColumn
from dataval.rules.failures import value_counts
from dataval.schema.model import Column, ReadOptions

MOST_OFFENDERS = 20
_PLAIN: dict[ColumnType, str] = {"integer": "^-?[0-9]{1,15}$", "float": r"^-?[0-9]{1,12}(\.[0-9]{1,2})?$"}
"""Columns that are all like this need no trial."""


@dataclass(frozen=True)
class Guess:
    type: ColumnType
    share: float
    """Of the filled cells, how many it reads."""
    offenders: list[str]
    ambiguous: bool = False
    """The offenders have two readings, which an option would settle."""


def own_type(dtype: pl.DataType) -> ColumnType | None:
    """The schema type of a typed column."""
    exact = [name for name, parser in PARSERS.items() if parser().is_exact(dtype)]
    return exact[-1] if exact else None  # A Decimal is exact as a float too, and `decimal` comes later.


def firm_type(source: SourceColumn) -> ColumnType | None:
    """The type that a typed source holds every cell of the column to."""
    return own_type(source.declared) if source.is_enforced and source.declared is not None else None


def guess_type(read: ReadOptions, source: SourceColumn, raw: pl.Series) -> Guess | None:
    """The type other than string that reads the most cells, if one reads more than half."""
    if not is_text(raw.dtype) and raw.dtype != MIXED:
        return None
    counts = value_counts(raw.drop_nulls())
    texts = series_as_text(counts["raw"])
    if (
        len(texts)
        and not read.decimal_mark
        and (plain := [k for k, own in _PLAIN.items() if texts.str.contains(own).all()])
    ):
        return Guess(plain[0], 1, [])
    best: Guess | None = None
    for column_type in _worth_trying(texts):
        if best and column_type == "decimal" and not texts.str.contains("[0-9.,]{17}").any():
            continue
        if (
            best
            and column_type == "float"
            and len(best.offenders) < MOST_OFFENDERS
            and not re.search("[0-9]", "".join(best.offenders))
        ):
            continue
        if best and column_type in MOMENTS and best.type not in MOMENTS:
            break
        _, cells = Harmonizer.of(Column(type=column_type), read, source).settled_on(counts["raw"])
        guess = _judged(column_type, cells.with_columns(text=texts, rows=counts["rows"]))
        if guess and (best is None or guess.share > best.share):
            best = guess
        if best and best.share == 1:
            break
    return best


def _worth_trying(texts: pl.Series) -> list[ColumnType]:
    """Going by the shapes of some values, since each trial has a fixed cost."""
    is_flag = len(texts) <= 12 and any(own.strip().lower() in TRUTH for own in texts)
    if not texts.str.contains(r"\d").any():
        return ["boolean"] if is_flag else []
    text = pl.col("text").str.strip_chars()
    some = texts.gather_every(len(texts) // 40 + 1).to_frame("text")
    shapes = some.select(
        number=number_shapes.shape_of(number_shapes.standard_characters(text)),
        date=date_shapes.shape_of(date_shapes.standard_characters(text)),
    )
    plausible: list[tuple[bool, Sequence[ColumnType]]] = [
        (any(map(number_shapes.read_shape, shapes["number"])), NUMBERS),
        (is_flag, ["boolean"]),
        (any(map(date_shapes.read_shape, shapes["date"])), MOMENTS[:2]),
        (any(shape.startswith(("9:", "99:")) for shape in shapes["date"]), ["time"]),
    ]
    return [column_type for holds, types in plausible if holds for column_type in types]


def _judged(column_type: ColumnType, cells: pl.DataFrame) -> Guess | None:
    # An error cell is a fault in a column of any type, so it says nothing about which.
    cells = cells.filter(pl.col("problem").ne_missing(Problem.ERROR_CELL.value))
    read, failed = cells.filter(pl.col("value").is_not_null()), cells.filter(pl.col("problem").is_not_null())
    two_readings = failed.filter(IS_AMBIGUOUS)
    good, doubtful, bad = (int(part["rows"].sum()) for part in (read, two_readings, failed))
    if (good + doubtful) * 2 <= good + bad:
        return None
    if column_type == "integer" and read["text"].str.contains(r"[.,][0-9]{1,2}\D*$|%").any():
        return None  # Amounts written as 12.00 will have cents another day.
    is_spelled_out = read["text"].str.contains("(?i)true|false|yes").any()
    if column_type == "boolean" and read["value"].n_unique() < 2 and not is_spelled_out:
        return None  # A column of only F, or only NO, is more likely a code.
    offenders = (
        failed.sort("rows", descending=True, maintain_order=True)["text"].head(MOST_OFFENDERS).to_list()
    )
    return Guess(column_type, good / (good + bad), offenders, ambiguous=0 < doubtful == bad)
