"""Plain SQL in DuckDB: one aggregate over the table, and one grouping for the key."""

from collections.abc import Iterator
from datetime import date

import duckdb
import polars as pl

from benchmarks.job import EXAMPLES, Column, Failure, Job, Work

TYPES = {"string": "VARCHAR", "integer": "BIGINT", "float": "DOUBLE", "date": "DATE"}


def validate(job: Job) -> Work:
    connection = duckdb.connect()
    connection.execute("SET enable_progress_bar = false")
    casts = ", ".join(
        f"{header} AS {name}_raw, TRY_CAST({header} AS {TYPES[rules['type']]}) AS {name}"
        for name, header, rules in job.columns
    )
    typed = f"(SELECT {casts} FROM {_source(job, connection)})"
    checks = [
        (column.name, rule, condition)
        for column in job.columns
        for rule, condition in _conditions(column, job.kind == "csv")
    ]
    aggregates = ", ".join(
        f"count_if({condition}), min(CASE WHEN {condition} THEN {name}_raw END, {EXAMPLES})"
        for name, _, condition in checks
    )
    (key,) = (column.name for column in job.columns if column.rules.get("unique"))

    def work() -> list[Failure]:
        if job.kind == "csv":
            # Keeping the keys from the first pass is faster than parsing the file twice.
            connection.execute(
                f"CREATE TEMP TABLE pass AS SELECT {aggregates}, list({key}) AS keys FROM {typed}"
            )
            totals_query, keys = (
                "SELECT * EXCLUDE keys FROM pass",
                f"(SELECT unnest(keys) AS {key} FROM pass)",
            )
        else:
            totals_query, keys = f"SELECT {aggregates} FROM {typed}", typed
        (totals,) = connection.execute(totals_query).fetchall()
        (repeated,) = connection.execute(
            f"SELECT sum(copies), min({key}, {EXAMPLES}) FROM (SELECT {key}, count(*) AS copies "
            f"FROM {keys} WHERE {key} IS NOT NULL GROUP BY {key} HAVING copies > 1)"
        ).fetchall()
        return [Failure(key, "unique", *repeated)] + [
            Failure(name, rule, rows, examples)
            for (name, rule, _), rows, examples in zip(checks, totals[::2], totals[1::2], strict=True)
        ]

    return work


def _source(job: Job, connection: duckdb.DuckDBPyConnection) -> str:
    if job.kind == "frame":
        connection.register("frame", pl.read_parquet(job.path).to_arrow())
        return "frame"
    if job.kind == "parquet":
        return f"read_parquet({_literal(str(job.path))})"
    # Naming the columns spares DuckDB from sniffing the file.
    columns = ", ".join(f"{column.header}: 'VARCHAR'" for column in job.columns)
    return f"read_csv({_literal(str(job.path))}, header = true, auto_detect = false, columns = {{{columns}}})"


def _conditions(column: Column, from_text: bool) -> Iterator[tuple[str, str]]:
    """Each rule, and the condition under which a cell breaks it."""
    name, rules = column.name, column.rules
    if from_text and rules["type"] != "string":
        yield "cast", f"{name} IS NULL AND {name}_raw IS NOT NULL"
    if not rules.get("nullable", True):
        yield "nullable", f"{name}_raw IS NULL"
    if "range" in rules:
        yield "range", f"{name} NOT BETWEEN {' AND '.join(map(_literal, rules['range']))}"
    if "allowed_value" in rules:
        yield "allowed_value", f"{name} NOT IN ({', '.join(map(_literal, rules['allowed_value']))})"
    if "not_allowed_value" in rules:
        yield "not_allowed_value", f"{name} IN ({', '.join(map(_literal, rules['not_allowed_value']))})"
    if "regex" in rules:
        yield "regex", f"NOT regexp_matches({name}, {_literal(rules['regex'])})"


def _literal(value: object) -> str:
    if isinstance(value, date):
        return f"DATE '{value}'"
    return "'{}'".format(value.replace("'", "''")) if isinstance(value, str) else str(value)
