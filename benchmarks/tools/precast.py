"""Reading and casting for the peers that are built on Polars.

None of them can count failed casts and still judge every other cell: dataframely stops judging the
row, pandera leaves the column as text, and pointblank does not cast. So Polars casts first.
"""

from collections import Counter
from collections.abc import Callable

import polars as pl

from benchmarks.job import EXAMPLES, Column, Failure, Job

DTYPES = {"string": pl.String, "integer": pl.Int64, "float": pl.Float64, "date": pl.Date}


def typed_reader(job: Job) -> Callable[[], tuple[pl.LazyFrame, list[Failure]]]:
    """Gives the typed table under the schema's names, and its failed casts."""
    names = {column.header: column.name for column in job.columns if column.header != column.name}
    if job.kind == "frame":
        frame = pl.read_parquet(job.path)
        return lambda: (frame.lazy().rename(names), [])
    if job.kind == "parquet":
        return lambda: (pl.scan_parquet(job.path).rename(names), [])
    to_cast = [column for column in job.columns if column.rules["type"] != "string"]
    # Polars takes "" for a value. Telling it otherwise slows it, so only a quoted file pays for that.
    missing = "" if job.quoted else None
    return lambda: _cast_all(
        pl.scan_csv(job.path, infer_schema=False, null_values=missing).rename(names), to_cast
    )


def combined(failures: list[Failure]) -> list[Failure]:
    """One entry for each column and rule. A failed cast left a null, which is not a missing value."""
    rows: Counter[tuple[str, str]] = Counter()
    examples = {}
    for failure in failures:
        rows[failure.column, failure.rule] += failure.rows
        examples[failure.column, failure.rule] = failure.examples
        if failure.rule == "cast":
            rows[failure.column, "nullable"] -= failure.rows
    return [Failure(*key, rows[key], shown) for key, shown in examples.items()]


def _cast_all(text: pl.LazyFrame, columns: list[Column]) -> tuple[pl.LazyFrame, list[Failure]]:
    junk = {column.name: f"{column.name}_junk" for column in columns}
    frame = (
        text.with_columns(*map(_cast, columns), *(pl.col(name).alias(junk[name]) for name in junk))
        .with_columns(pl.when(pl.col(name).is_null()).then(junk[name]).name.keep() for name in junk)
        .collect()
    )
    uncast = {name: frame.drop_in_place(junk[name]).drop_nulls() for name in junk}
    return frame.lazy(), [
        Failure(name, "cast", len(values), values.head(EXAMPLES).to_list()) for name, values in uncast.items()
    ]


def _cast(column: Column) -> pl.Expr:
    text = pl.col(column.name)
    if column.rules["type"] == "date":
        return text.str.to_date("%Y-%m-%d", strict=False, cache=False)
    return text.cast(DTYPES[column.rules["type"]], strict=False)
