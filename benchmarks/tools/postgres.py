"""A million rows in PostgreSQL, on the server that DATAVAL_BENCHMARK_POSTGRES names."""

import os

import polars as pl
from adbc_driver_postgresql import dbapi

import dataval
from benchmarks.job import Job, Work
from benchmarks.tools.features import DATABASE_ROWS, timed

URL = os.environ["DATAVAL_BENCHMARK_POSTGRES"]
TABLE = "dataval_benchmark"


def check(job: Job) -> Work:
    _load(job)
    schema = dataval.load_schema(job.schema_path)
    return timed(lambda: dataval.validate(dataval.Database(URL, table=TABLE), schema))


def read(job: Job) -> Work:
    def fetch() -> None:
        with dbapi.connect(URL) as connection, connection.cursor() as cursor:
            cursor.execute(f"SELECT * FROM {TABLE}").fetch_arrow_table()

    _load(job)
    return timed(fetch)


def _load(job: Job) -> None:
    with dbapi.connect(URL) as connection, connection.cursor() as cursor:
        if cursor.execute(f"SELECT to_regclass('{TABLE}') IS NULL").fetchone()[0]:
            cursor.adbc_ingest(TABLE, pl.read_parquet(job.path, n_rows=DATABASE_ROWS).to_arrow())
            connection.commit()
