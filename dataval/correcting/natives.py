"""A number or date from a spreadsheet as a correction's text. As it stands, 1.299 might be read as 1299."""

from contextlib import suppress
from dataclasses import replace

import polars as pl

from dataval.cells import MIXED, as_mixed, series_as_text
from dataval.engine.harmonizing.harmonizer import Harmonizer
from dataval.engine.result import Result
from dataval.parsing.evidence import Clue, Evidence

MISREAD = "a number or date in it would be misread here. Type it as text"


def harmonizer_for(result: Result, position: int, cells: pl.Series) -> Harmonizer | None:
    """What reads these `MIXED` cells as the source's column would. None for a column of text."""
    column = next((column for column in result.columns.values() if column.position == position), None)
    if not (column and column.tally) or column.column.type in (None, "string"):
        return None
    source = replace(result.source.columns[position], dtype=MIXED)
    known = column.tally.evidence | Evidence(Clue.LONE_COMMA | Clue.TWO_ORDERS)
    natives = cells.filter(cells.struct.field("native"))
    return Harmonizer.of(column.column, result.schema.read, source).settled_on(natives, known)[0]


def as_column_text(harmonizer: Harmonizer, cells: pl.Series) -> pl.Series:
    """For each cell, text that the harmonizer reads as the cell's value. Null if there is none."""
    texts, values = series_as_text(cells), harmonizer.values(cells)["value"]
    spellings = [texts, texts.str.replace(".", ",", literal=True), texts + "0"]
    for pattern in harmonizer.parser.spelling.date_formats if harmonizer.parser else ():
        with suppress(pl.exceptions.PolarsError):
            spellings.append(values.dt.to_string(pattern))
    written = texts.clear(len(texts))
    for spelling in spellings:
        if written.null_count() > texts.null_count():
            is_right = harmonizer.values(as_mixed(spelling))["value"].eq_missing(values)
            written = written.fill_null(pl.select(pl.when(is_right).then(spelling)).to_series())
    return written
