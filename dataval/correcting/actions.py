"""The corrections that one action on a result stands for. Their `old` is the cell's text as it is now."""

from collections.abc import Callable, Mapping

import polars as pl

from dataval.cells import series_as_text
from dataval.engine.findings import Finding
from dataval.engine.result import Result
from dataval.engine.stream import JudgedBatch
from dataval.readers.batches import FILE, INDEX
from dataval.readers.corrected.lines import EXCLUDE, SET, as_lines
from dataval.report.rows import source_names

_OLD = pl.col("old")


def replace_values(
    result: Result, position: int, pairs: Mapping[str, str], among: Finding | None = None
) -> pl.DataFrame:
    """Set each cell that holds one of the pairs' left sides, in the finding's rows or in all.

    "" is an empty cell.
    """
    return replace_in_columns(result, {position: pairs}, among)


def replace_in_columns(
    result: Result, pairs: Mapping[int, Mapping[str, str]], among: Finding | None = None
) -> pl.DataFrame:
    """Like `replace_values`, for the columns at several positions in one reading."""
    new = {position: _OLD.replace_strict(dict(own), default=_OLD) for position, own in pairs.items()}
    return _set_cells(result, new, among)


def find_and_replace(result: Result, position: int, found: str, replacement: str) -> pl.DataFrame:
    return _set_cells(result, {position: _OLD.str.replace_many([found], [replacement]) if found else _OLD})


def fill_empties(result: Result, position: int, new: str) -> pl.DataFrame:
    return _set_cells(
        result, {position: pl.when(_OLD.str.strip_chars() == "").then(pl.lit(new)).otherwise(_OLD)}
    )


def exclude_rows(result: Result, finding: Finding, note: str) -> pl.DataFrame:
    return as_lines(
        _rows(result, finding, lambda _: {}).with_columns(action=pl.lit(EXCLUDE), note=pl.lit(note))
    )


def duplicate_groups(result: Result, finding: Finding) -> pl.DataFrame:
    """The `INDEX`, `row` and `file` of a key's failing rows, those with one key together under a `group`."""
    keys = {f"key{n}": name for n, name in enumerate(finding.subject.columns)}
    rows = _rows(
        result, finding, lambda batch: {key: batch.values(name)["value"] for key, name in keys.items()}
    )
    group = pl.col(INDEX).first().over(list(keys)) if keys else pl.lit(0)
    return rows.with_columns(group=group).sort("group", INDEX).drop(keys)


def keep_one_duplicate(result: Result, finding: Finding, last: bool) -> pl.DataFrame:
    """Exclude all rows of each key but its first, or its last."""
    rows = duplicate_groups(result, finding)
    index, row = (
        (pl.col(name).last() if last else pl.col(name).first()).over("group") for name in (INDEX, "row")
    )
    lines = rows.with_columns(action=pl.lit(EXCLUDE), note=pl.format("duplicate of row {}", row))
    return as_lines(lines.filter(pl.col(INDEX) != index))


def _set_cells(result: Result, new: Mapping[int, pl.Expr], among: Finding | None = None) -> pl.DataFrame:
    parts, names = [], source_names(result)
    for batch in result.batches(new):
        batch = batch.filter(batch.fails(among)) if among else batch.well_shaped()
        places = _places(batch)
        for position, text in new.items():
            cells = places.with_columns(old=series_as_text(batch.source_cells(position)).fill_null(""))
            cells = cells.with_columns(new=text, column=pl.lit(names[position]))
            parts.append(cells.filter(pl.col("new") != _OLD))
    return as_lines(pl.concat(parts).with_columns(action=pl.lit(SET)))


def _rows(
    result: Result, finding: Finding, more: Callable[[JudgedBatch], dict[str, pl.Series]]
) -> pl.DataFrame:
    failing = (batch.filter(batch.fails(finding)) for batch in result.batches(finding.positions))
    return pl.concat(_places(batch).with_columns(**more(batch)) for batch in failing)


def _places(batch: JudgedBatch) -> pl.DataFrame:
    return batch.raw.select("row", *({FILE} & set(batch.raw.columns))).with_columns(
        batch.indices.alias(INDEX)
    )
