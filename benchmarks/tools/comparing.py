"""Compare a table with a shuffled copy in which one row in a hundred has another amount."""

from pathlib import Path

import duckdb
import polars as pl

import dataval
from benchmarks.job import Job, Work
from benchmarks.tools.with_duckdb import TYPES

_CHANGED = "amount_09"


def _copy(job: Job) -> Path:
    if not (path := job.path.with_suffix(".changed.csv")).exists():
        rows = pl.read_csv(job.path, infer_schema=False)
        amounts = pl.when(pl.int_range(pl.len()) % 100 == 0).then(pl.lit("0.5")).otherwise(_CHANGED)
        rows = rows.with_columns(amounts.alias(_CHANGED)).sample(fraction=1, shuffle=True, seed=1)
        rows.write_csv(partial := path.with_suffix(".partial"))
        partial.rename(path)
    return path


def in_dataval(job: Job) -> Work:
    copy, schema = _copy(job), dataval.load_schema(job.schema_path)

    def work() -> None:
        differences = dataval.compare(job.path, copy, schema).differences
        assert set(differences["variable"]) == {_CHANGED, "(table)"}

    return work


def in_duckdb(job: Job) -> Work:
    """Each column's values are counted on both sides, and only one that differs gets its figures."""
    connection = duckdb.connect()
    connection.execute("SET enable_progress_bar = false")
    texts, keys, cells = ", ".join(f"{column.header}: 'VARCHAR'" for column in job.columns), {}, []
    for name, header, rules in job.columns:
        value = f"TRY_CAST(side.{header} AS {TYPES[rules['type']]})"
        cells.append(f"{value} AS {name}")
        keys[name] = name
        if rules["type"] != "string":
            cells.append(f"if({value} IS NULL, side.{header}, NULL) AS {name}_unread")
            keys[name] += f", {name}_unread"
    sides = " UNION ALL ".join(
        f"SELECT {sign} AS sign, {', '.join(cells)} "
        f"FROM read_csv('{path}', header = true, auto_detect = false, columns = {{{texts}}}) AS side"
        for sign, path in ((-1, job.path), (1, _copy(job)))
    )

    def first(query: str) -> object:
        return connection.execute(query).fetchall()[0][0]

    def work() -> None:
        connection.execute(f"CREATE TEMP TABLE sides AS {sides}")
        [name] = [
            name
            for name, own in keys.items()
            if first(f"SELECT count(*) FROM (SELECT 1 FROM sides GROUP BY {own} HAVING sum(sign) <> 0)")
        ]
        assert name == _CHANGED
        figures = ", ".join(f"{figure}({name})" for figure in ("count", "min", "max", "avg", "stddev"))
        first(f"SELECT {figures} FROM sides GROUP BY sign")
        leads = f"SELECT sum(sum(sign)) OVER (ORDER BY {name}) AS lead FROM sides GROUP BY {name}"
        first(f"SELECT max(lead), min(lead) FROM ({leads})")
        balances = "SELECT * EXCLUDE sign, sum(sign) AS balance FROM sides GROUP BY ALL"
        assert first(f"SELECT sum(abs(balance)) FROM ({balances})")

    return work
