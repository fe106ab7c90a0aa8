"""Rules across rows and tables, and DuckDB's queries for the same failures."""

from collections.abc import Callable
from typing import NamedTuple

import duckdb
import polars as pl

import dataval
from benchmarks.job import Job, Work


class Kind(NamedTuple):
    rules: str
    fails: str
    """In DuckDB, true for a row that fails."""


KINDS = {
    "group_sum": Kind(
        "{per: quantity_04, check: SUM(amount_05) > 0}",
        "NOT sum(amount_05) OVER (PARTITION BY quantity_04) > 0",
    ),
    "group_median": Kind(
        "{per: category_01, check: amount_05 <= 10 * MEDIAN(amount_05)}",
        "amount_05 > 10 * median(amount_05) OVER (PARTITION BY category_01)",
    ),
    "neighbour": Kind(
        "{per: quantity_04, order_by: day_07, check: day_07 - LAG(day_07) < 90}",
        "day_07 - lag(day_07) OVER (PARTITION BY quantity_04 ORDER BY day_07) >= 90",
    ),
    "same": Kind(
        "{per: identifier, same: [category_01]}",
        "category_01 <> mode(category_01) OVER (PARTITION BY identifier)",
    ),
    "whole_table": Kind("{check: COUNT(email_02) >= 0.6 * COUNT(*)}", "count(email_02) < 0.6 * count(*)"),
    "look_up": Kind(
        "{references: {columns: quantity_04, table: known, key: id}}, {check: quantity_11 <= known.cap}",
        "id IS NULL OR quantity_11 > cap",
    ),
}
_TYPES = {"quantity_04": "BIGINT", "amount_05": "DOUBLE", "day_07": "DATE", "quantity_11": "BIGINT"}
_KNOWN = pl.DataFrame({"id": range(6000), "cap": [10**6] * 6000})


def _checking(kind: Kind, job: Job) -> Work:
    schema = dataval.parse_schema(f"{job.schema_path.read_text(encoding='utf-8')}rules: [{kind.rules}]\n")

    def work() -> None:
        dataval.validate(job.path, schema, tables={"known": _KNOWN})

    return work


def _querying(kind: Kind, job: Job) -> Work:
    connection, path = duckdb.connect(), str(job.path)
    rows = (
        connection.read_csv(path, dtype=_TYPES, ignore_errors=True)
        if job.kind == "csv"
        else connection.read_parquet(path)
    )
    rows.create_view("rows")
    connection.register("known", _KNOWN)
    joined = "LEFT JOIN known ON quantity_04 = id" if "known" in kind.rules else ""

    def work() -> None:
        connection.sql(
            f"SELECT count(*) FROM (SELECT {kind.fails} AS fails FROM rows {joined}) WHERE fails"
        ).fetchall()

    return work


def __getattr__(name: str) -> Callable[[Job], Work]:
    """`same` is dataval's job for that kind, and `same_in_duckdb` is DuckDB's."""
    if (kind := KINDS.get(name.removesuffix("_in_duckdb"))) is None:
        raise AttributeError(name)
    return lambda job: (_querying if name.endswith("_in_duckdb") else _checking)(kind, job)
