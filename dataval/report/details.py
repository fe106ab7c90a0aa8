"""Closer looks at a run, for people: a finding's values and rows, and what a column's cells became."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from dataval.cells import spelled_series
from dataval.engine.columns import CLEAN_UP_WORDS
from dataval.engine.findings import Finding
from dataval.engine.tally import added_up, value_counts
from dataval.readers.source import ROW, cell_column, well_shaped
from dataval.report.rows import Rows


@dataclass(frozen=True)
class RowPage:
    cells: pl.DataFrame
    """`row`, then the source's columns as text under their batch names."""
    reasons: dict[tuple[int, int | None], str]
    """By row and source column. A reason about the whole row has no column."""


def failing_values(rows: Rows, finding: Finding) -> pl.DataFrame:
    """The finding's distinct values as `raw` text, with their `rows`, most frequent first."""
    counts = finding.values
    if counts is None:
        counts = added_up(value_counts(frame["value"]) for frame in rows.failures([finding]))
    return _most_frequent_first(counts.with_columns(raw=spelled_series(counts["raw"])))


def failing_rows(rows: Rows, finding: Finding, others: list[Finding], skip: int, most: int) -> RowPage:
    """Some of the finding's rows, with everything that is wrong in them."""
    parts = []
    reasons: dict[tuple[int, int | None], str] = {}
    for start, batch in rows.batches(list(rows.source_names)):
        at = finding.rows.mask(start, batch.height).arg_true() if finding.rows is not None else pl.Series()
        at, skip = at.slice(skip, most), max(0, skip - len(at))
        if at.is_empty():
            continue
        chosen = pl.repeat(False, batch.height, eager=True).scatter(at, True)
        for other, cells in rows.failing(others, start, batch, chosen):
            for row, reason in cells.select("row", "reason").iter_rows():
                for position in other.positions or (None,):
                    earlier = reasons.get((row, position))
                    reasons[row, position] = f"{earlier}; {reason}" if earlier else reason
        parts.append(as_text(batch.filter(chosen), rows.source_names))
        if (most := most - len(at)) == 0:
            break
    return RowPage(pl.concat(parts), reasons)


def as_text(batch: pl.DataFrame, positions: Iterable[int]) -> pl.DataFrame:
    names = list(map(cell_column, positions))
    return pl.DataFrame({ROW: batch[ROW]} | {name: spelled_series(batch[name]) for name in names})


def raw_columns(rows: Rows, positions: Sequence[int]) -> list[pl.Series]:
    """Whole columns of the well-shaped rows, from one reading."""
    names = [cell_column(position) for position in positions]
    batches = (well_shaped(batch)[names] for _, batch in rows.batches(positions))
    return pl.concat(batches).get_columns() if names else []


def raw_column(rows: Rows, position: int) -> pl.Series:
    return raw_columns(rows, [position])[0]


def conversions(rows: Rows, position: int) -> pl.DataFrame:
    """Each distinct `original` cell, its `result`, `what` happened and its `rows`, failures first."""
    counts = _most_frequent_first(value_counts(raw_column(rows, position)))
    harmonizer = rows.harmonizers[position]
    cells = harmonizer.apply(counts["raw"]).with_columns(
        original=spelled_series(counts["raw"]),
        result=spelled_series(harmonizer.output(counts["raw"])),
        rows=counts["rows"],
    )
    steps = [
        pl.when((pl.col("changes") & step.value) > 0).then(pl.lit(words))
        for step, (_, words) in CLEAN_UP_WORDS.items()
    ]
    cleaned = pl.concat_str(steps, separator=", ", ignore_nulls=True).replace("", None)
    respelled = pl.col("original").ne_missing(pl.col("result"))
    cells = cells.with_columns(
        what=pl.coalesce("Failed: " + pl.col("problem"), cleaned, pl.when(respelled).then(pl.lit("cast")))
    )
    order = [pl.col("problem").is_null(), pl.col("changes") == 0, ~respelled]
    shown = cells.filter(pl.col("original").is_not_null() | respelled).sort(order, maintain_order=True)
    return shown.select("original", "result", "rows", "what")


def _most_frequent_first(counts: pl.DataFrame) -> pl.DataFrame:
    return counts.sort("rows", descending=True, maintain_order=True)
