"""Closer looks at a result, for people: a finding's values and rows, and what a column's cells became."""

from collections.abc import Iterable, Sequence

import polars as pl

from dataval.cells import detached, series_as_text
from dataval.engine.findings import Finding
from dataval.engine.harmonizing.clean_ups import STEP_WORDS
from dataval.engine.result import Result
from dataval.engine.stream import JudgedBatch
from dataval.readers.batches import INDEX, MEMBER, ROW, cell_column, members_of
from dataval.readers.source import Source
from dataval.rules.failures import added_up, value_counts


def failing_values(result: Result, finding: Finding) -> pl.DataFrame:
    """The finding's distinct values as `raw` text, with their `rows`, most frequent first."""
    counts = finding.values
    if counts is None:
        counts = added_up(
            value_counts(b.failures(finding)["value"]) for b in result.batches(finding.positions)
        )
    return _most_frequent_first(counts.with_columns(raw=series_as_text(counts["raw"])))


def rows_at(source: Source, indices: pl.Series) -> pl.DataFrame:
    """The source's rows with these indices, in this order."""
    parts, start, last = [], 0, indices.sort()[-1]
    for batch in source.read():
        parts.append(
            batch.with_row_index(INDEX, start)[
                indices.filter(indices.is_between(start, start + batch.height - 1)) - start
            ]
        )
        if (start := start + batch.height) > last:
            break
    rows = indices.to_frame(INDEX).join(pl.concat(parts), INDEX, maintain_order="left").drop(INDEX)
    return pl.DataFrame([detached(cells).alias(cells.name) for cells in rows])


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
    batches = (batch.well_shaped() for batch in result.batches(column.subject.positions))
    counts = _most_frequent_first(added_up(_counted(batch, name) for batch in batches))
    cells = column.harmonizer.apply(counts["raw"], members_of(counts)).with_columns(
        original=series_as_text(counts["raw"]),
        result=series_as_text(column.harmonizer.output(counts["raw"], members_of(counts))),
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
    lines = shown.select("original", "result", "rows", "what")
    return added_up([lines]).select(lines.columns) if column.harmonizer.by_member else lines


def _counted(batch: JudgedBatch, name: str) -> pl.DataFrame:
    """In a stack, a cell is counted apart for each way in which its members are read."""
    harmonizer, raw = batch.result.columns[name].harmonizer, batch.cells(name)
    if not (harmonizer and harmonizer.by_member) or batch.members is None:
        return value_counts(raw)
    cells = pl.DataFrame({"raw": raw, MEMBER: harmonizer.by_member.representatives(batch.members)})
    return cells.group_by(pl.all(), maintain_order=True).len("rows")


def _most_frequent_first(counts: pl.DataFrame) -> pl.DataFrame:
    return counts.sort("rows", descending=True, maintain_order=True)
