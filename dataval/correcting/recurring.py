"""Replacements that recur among a file's corrections, and so belong in the schema."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import polars as pl

from dataval.correcting.actions import replace_values
from dataval.engine.harmonizing.harmonizer import Harmonizer, text_before_map
from dataval.engine.result import Result
from dataval.readers.source import SourceColumn
from dataval.report.rows import source_names
from dataval.schema import edits
from dataval.schema.edits import Edit

_MOST_WEIGHED = 5


@dataclass(frozen=True)
class Recurring:
    name: str
    old: str
    new: str
    cells: int
    edit: Edit


def recurring(result: Result) -> Iterator[Recurring]:
    """The commonest first. One is left out if its `map` would change another cell, or give another value."""
    names = source_names(result)
    columns = {
        names[column.position]: column
        for column in result.columns.values()
        if column.position in names and not column.computation
    }
    lines = result.corrections.filter(pl.col("column").is_in(list(columns)), action="set").drop_nulls("old")
    counts = lines.group_by("column", "old", "new", maintain_order=True).len()
    counts = counts.filter(pl.col("len") > 1, pl.len().over("column", "old") == 1).sort(
        "len", descending=True, maintain_order=True
    )
    for header, old, new, cells in counts.head(_MOST_WEIGHED).iter_rows():
        found, read = columns[header], result.schema.read
        [position], column = found.subject.positions, found.column
        source = SourceColumn(header, pl.String(), result.source.columns[position].dialect)
        key = text_before_map(column, read, source, pl.Series([old]))[0]
        mapping = column.model_copy(update={"map": (*column.map, (key, new or ""))})
        mapped, typed = (
            Harmonizer.of(keys, read, source).settled_on(
                pl.Series([text], dtype=pl.String), found.tally.evidence if found.tally else None
            )[1]
            for keys, text in ((mapping, old), (column, new))
        )
        is_same = mapped["problem"][0] is None and mapped["value"][0] == typed["value"][0]
        if (
            is_same
            and key not in dict(column.map)
            and replace_values(result, position, {old: "", key: ""}).is_empty()
        ):
            yield Recurring(
                found.name,
                old,
                new or "",
                cells,
                partial(edits.add_pairs, name=found.name, key="map", pairs={key: new or ""}),
            )
