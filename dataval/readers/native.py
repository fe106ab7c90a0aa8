"""A column of Python values, from a workbook, JSON or a database, as `MIXED` cells."""

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from types import NoneType
from typing import Any

import polars as pl

from dataval.cells import MIXED, series_as_text
from dataval.parsing import PARSERS
from dataval.readers.batches import cell_column
from dataval.readers.layout.header import LayoutHints

Speller = Callable[[Sequence[Any]], pl.Series]
"""Spells values of one Python type, and gives null for None."""

MORE_THAN_A_FLOAT = r"[1-9](?:\.?[0-9]){16,}\.?[1-9]"
"""A number with over 17 significant digits."""
_UNIT = re.compile(r"([^-+.:\w ]| \D+$)")
_LOSSES = {"float": MORE_THAN_A_FLOAT, "boolean": "[01]"}


def each(spell: Callable[[Any], str]) -> Speller:
    return lambda values: pl.Series([None if v is None else spell(v) for v in values], dtype=pl.String)


def _held_as(dtype: type[pl.DataType]) -> Speller:
    return lambda values: series_as_text(pl.Series(values, dtype=dtype))


def _integers(values: Sequence[int | None]) -> pl.Series:
    try:
        return pl.Series(values, dtype=pl.Int64).cast(pl.String)
    except (OverflowError, TypeError):
        return each(str)(values)


PYTHON_SPELLERS: dict[type, Speller] = {
    int: _integers,
    float: _held_as(pl.Float64),
    bool: _held_as(pl.Boolean),
    date: _held_as(pl.Date),
}


def mixed_cells(
    values: Sequence[Any],
    spellers: Mapping[type, Speller],
    kinds: set[type] | None = None,
    text_is_native: bool = False,
    keep_empty: bool = False,
) -> pl.Series:
    """`kinds` are the values' types, if they are known already."""
    kinds = (set(map(type, values)) if kinds is None else kinds) - {NoneType}
    parts = {"text": pl.Series(dtype=pl.String).clear(len(values))}
    for kind in kinds:
        own = values if len(kinds) == 1 else [value if type(value) is kind else None for value in values]
        if kind is str:
            parts["text"] = pl.Series(own, dtype=pl.String)
        else:
            parts[f"native {kind.__name__}"] = spellers.get(kind, each(str))(own)
    text = pl.coalesce(list(parts))
    cell = pl.struct(text=text, native=pl.col("text").is_null() | text_is_native)
    return (
        pl.DataFrame(parts)
        .select(pl.when(text.is_not_null() if keep_empty else text != "").then(cell).cast(MIXED))
        .to_series()
    )


def with_own_types(data: pl.DataFrame, header: Sequence[str], hints: LayoutHints) -> pl.DataFrame:
    """Let the columns that no schema type awaits pass through as numbers and dates, where they can."""
    extras = (data[cell_column(n)] for n, name in enumerate(header) if not hints.awaits_type(name))
    return data.with_columns(_narrowed(cells) for cells in extras if cells.dtype == MIXED)


def _narrowed(cells: pl.Series) -> pl.Series:
    if not cells.struct.field("native").any() or not cells.struct.field("native").all():
        return cells
    text = _without_shared_unit(cells.struct.field("text")).to_frame()
    if text["text"].str.contains("^0[0-9]+$").any():
        return cells  # Codes, whose format gives them leading zeros.
    for column_type in ("integer", "float", "boolean", "date", "datetime", "time"):
        values = PARSERS[column_type]().fast_cast(pl.col("text")).of(text)
        if values.null_count() == cells.null_count():
            loss = _LOSSES.get(column_type)
            return cells if loss and text["text"].str.contains(loss).any() else values.alias(cells.name)
    return cells


def _without_shared_unit(texts: pl.Series) -> pl.Series:
    """Amounts that are all in one currency, or all percentages, as plain numbers."""
    if (
        not _UNIT.search(texts.drop_nulls()[0])
        or texts.str.extract(_UNIT.pattern).drop_nulls().n_unique() > 1
    ):
        return texts
    if texts.str.ends_with("%").all():
        return texts.str.replace("%", "e-2", literal=True)
    return texts if texts.str.ends_with("%").any() else texts.str.replace(_UNIT.pattern, "")
