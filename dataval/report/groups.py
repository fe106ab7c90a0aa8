"""A failing row among the rest of its group, or beside the neighbour that it was held against."""

import polars as pl

from dataval.engine.findings import Finding
from dataval.engine.result import Result
from dataval.engine.stream import JudgedBatch
from dataval.readers.batches import FILE, INDEX
from dataval.report import details
from dataval.report.rows import harmonized
from dataval.rules.rowset import RowSet
from dataval.rules.table import Check, Same
from dataval.rules.table.base import GroupRule

_AGREEING_ROWS = 3


def with_their_groups(result: Result, finding: Finding) -> pl.DataFrame | None:
    """The `INDEX` of the failing rows and of those that they belong with, each `group` together.

    None if the finding's rows fail by themselves.
    """
    rule, failures = finding.rule, finding.failures
    if not isinstance(rule, GroupRule) or failures is None or (explained := failures.explained()) is None:
        return None
    if isinstance(rule, Check) and explained["related"].count():
        pairs = explained.select(pl.concat_list("related", "index").alias(INDEX), group="index").explode(
            INDEX
        )
        rest = failures.rows.indices().slice(explained.height).to_frame(INDEX).with_columns(group=INDEX)
        return pl.concat([pairs, rest]).drop_nulls().unique(INDEX, keep="first", maintain_order=True)
    if not rule.per:
        return None
    keys = {f"key{n}": name for n, name in enumerate(rule.per)}
    positions = [position for name in rule.per for position in result.columns[name].subject.positions]
    rows = pl.concat(
        pl.DataFrame(
            {key: b.values(name)["value"] for key, name in keys.items()}
            | {INDEX: b.indices, "fails": b.fails(finding)}
        )
        for b in map(JudgedBatch.well_shaped, result.batches(positions))
    )
    rows = rows.filter(pl.col("fails").any().over(list(keys)))
    if isinstance(rule, Same):  # The others all say the same, and would bury the odd one.
        rows = rows.filter(
            pl.col("fails") | ((~pl.col("fails")).cum_sum().over(list(keys)) <= _AGREEING_ROWS)
        )
    return rows.select(INDEX, group=pl.col(INDEX).first().over(list(keys))).sort("group", INDEX)


def groups_frame(result: Result, finding: Finding) -> pl.DataFrame:
    """Those rows, harmonized, with their `_row` and whether each `_fails`."""
    found = with_their_groups(result, finding)
    indices = (finding.rows or RowSet()).indices() if found is None else found[INDEX]
    batch = JudgedBatch(result, details.rows_at(result.source, indices), 0, indices)
    origin = {"_file": batch.raw[FILE]} if FILE in batch.raw.columns else {}
    return harmonized(batch).with_columns(**origin, _row=batch.row_numbers, _fails=batch.fails(finding))
