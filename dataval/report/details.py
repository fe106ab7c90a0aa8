"""Closer looks at a result, for people: a finding's values and rows, and what a column's cells became."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from dataval.cells import series_as_text
from dataval.engine.findings import Finding
from dataval.engine.harmonizing.clean_ups import STEP_WORDS
from dataval.engine.result import Result
from dataval.readers.batches import ROW, cell_column
from dataval.rules.failures import added_up, value_counts


@dataclass(frozen=True)
class RowPage:
    cells: pl.DataFrame
    """`row`, then the source's columns as text under their batch names."""
    reasons: dict[tuple[int, int | None], str]
    """By row and source column. A reason about the whole row has no column."""


def failing_values(result: Result, finding: Finding) -> pl.DataFrame:
    """The finding's distinct values as `raw` text, with their `rows`, most frequent first."""
    counts = finding.values
    if counts is None:
        counts = added_up(
            value_counts(b.failures(finding)["value"]) for b in result.batches(finding.positions)
        )
    return _most_frequent_first(counts.with_columns(raw=series_as_text(counts["raw"])))


def failing_rows(result: Result, finding: Finding, skip: int, most: int) -> RowPage:
    """Some of the finding's rows, with everything that is wrong in them."""
    parts = []
    reasons: dict[tuple[int, int | None], str] = {}
    for batch in result.batches():
        at = batch.fails(finding).arg_true()
        at, skip = at.slice(skip, most), max(0, skip - len(at))
        if at.is_empty():
            continue
        chosen = batch.filter(pl.repeat(False, batch.height, eager=True).scatter(at, True))
        for other in (other for other in result.findings if chosen.fails(other).any()):
            for place, reason in chosen.failures(other).select("at", "reason").iter_rows():
                for position in other.positions or (None,):
                    earlier = reasons.get(key := (chosen.row_numbers[place], position))
                    reasons[key] = f"{earlier}; {reason}" if earlier else reason
        parts.append(text_frame(chosen.raw, result.positions))
        if (most := most - len(at)) == 0:
            break
    return RowPage(pl.concat(parts), reasons)


def text_frame(batch: pl.DataFrame, positions: Iterable[int]) -> pl.DataFrame:
    names = list(map(cell_column, positions))
    return pl.DataFrame({ROW: batch[ROW]} | {name: series_as_text(batch[name]) for name in names})


def column_values(result: Result, names: Sequence[str]) -> list[pl.DataFrame]:
    """For each of these columns, `JudgedBatch.values` of all well-shaped rows, from one reading."""
    positions = [position for name in names for position in result.columns[name].subject.positions]
    batches = (batch.well_shaped() for batch in result.batches(positions)) if names else ()
    return list(
        map(pl.concat, zip(*([batch.values(name) for name in names] for batch in batches), strict=True))
    )


def conversions(result: Result, name: str) -> pl.DataFrame:
    """Each distinct `original` cell, its `result`, `what` happened and its `rows`, failures first."""
    column = result.columns[name]
    assert column.harmonizer is not None
    raw = (batch.well_shaped().cells(name) for batch in result.batches(column.subject.positions))
    counts = _most_frequent_first(added_up(map(value_counts, raw)))
    cells = column.harmonizer.apply(counts["raw"]).with_columns(
        original=series_as_text(counts["raw"]),
        result=series_as_text(column.harmonizer.output(counts["raw"])),
        rows=counts["rows"],
    )
    steps = [
        pl.when((pl.col("steps") & s.value) > 0).then(pl.lit(words)) for s, (_, words) in STEP_WORDS.items()
    ]
    cleaned = pl.concat_str(steps, separator=", ", ignore_nulls=True).replace("", None)
    respelled = pl.col("original").ne_missing(pl.col("result"))
    cells = cells.with_columns(
        what=pl.coalesce("Failed: " + pl.col("problem"), cleaned, pl.when(respelled).then(pl.lit("cast")))
    )
    order = [pl.col("problem").is_null(), pl.col("steps") == 0, ~respelled]
    shown = cells.filter(pl.col("original").is_not_null() | respelled).sort(order, maintain_order=True)
    return shown.select("original", "result", "rows", "what")


def _most_frequent_first(counts: pl.DataFrame) -> pl.DataFrame:
    return counts.sort("rows", descending=True, maintain_order=True)
