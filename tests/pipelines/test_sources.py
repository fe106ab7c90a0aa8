"""Other libraries' tables, and several files as one."""

import os
import shutil
import subprocess
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import duckdb
import ibis
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import dataval
from tests.pipelines.servers import unavailable
from tests.support import failing

SCHEMA = "schema: {id: {type: integer, unique: true}, day: {type: date}, state: {allowed_value: [CA]}}"
IDS = "schema: {id: {type: integer, unique: true}}"
TABLE = pa.table(
    {"id": [*range(499), 0], "day": [date(2024, 1, 31)] * 500, "state": ["CA"] * 250 + ["XX"] + ["CA"] * 249}
)


class OnlyAStream:
    def __init__(self, reader):
        self.__arrow_c_stream__ = reader.__arrow_c_stream__


SOURCES = {
    "pandas": TABLE.to_pandas,
    "pandas with an index": lambda: TABLE.to_pandas().set_index("id"),
    "Arrow table": lambda: TABLE,
    "Arrow batch": lambda: TABLE.to_batches()[0],
    "Arrow reader": lambda: TABLE.to_reader(30),
    "C stream": lambda: OnlyAStream(TABLE.to_reader(30)),
    "generator": lambda: (batch for batch in TABLE.to_batches(30)),
    "DuckDB": lambda: duckdb.connect().from_arrow(TABLE),
    "Ibis": lambda: ibis.memtable(TABLE),
    "Ibis on Polars": lambda: ibis.polars.connect({"policies": pl.DataFrame(TABLE)}).table("policies"),
    "LazyFrame": lambda: pl.DataFrame(TABLE).lazy(),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_every_source_gives_failures_and_valid_rows(check, kind, small_batches):
    source, schema = SOURCES[kind](), dataval.parse_schema(SCHEMA)
    if kind not in ("generator", "C stream"):
        assert dataval.check_columns(source, schema).passed
    report = check(source, SCHEMA)
    assert report.failures()["row", "value"].rows() == [(1, "0"), (251, "XX"), (500, "0")]
    assert report.valid().equals(pl.DataFrame(TABLE).filter(pl.col("id") > 0, state="CA"))
    assert report.rejected().height == 3


def test_pandas_objects_are_not_coerced(check):
    moments = [datetime(2024, 1, 1, tzinfo=UTC), datetime(2024, 1, 1), None]
    columns = {"a": [1, "tbd", pd.NA], "b": [2**70, 1, None], "c": moments}
    columns |= {"d": [date(2024, 1, 1), datetime(2024, 1, 1, 5), None], "e": [Decimal("1.10"), None, None]}
    frame = pd.DataFrame(columns, dtype=object).assign(f=pd.Categorical([10, 20, 10]), g=[1.0, None, 2.5])
    types = {"c": "datetime", "d": "date", "e": "decimal"}
    schema = "schema:" + "".join(f"\n  {name}: {{type: {types.get(name, 'integer')}}}" for name in frame)
    report = check(frame, schema)
    assert failing(report) == {"a:Cast": 1, "b:Cast": 1, "c:Ambiguous": 1, "d:Cast": 1, "g:Cast": 1}
    assert report.data()["f"].to_list() == [10, 20, 10]


def test_pandas_periods_stay_readable(check):
    frame = pd.DataFrame({"id": [1, 2], "month": pd.PeriodIndex(["2020-01", None], freq="M")})
    assert check(frame, IDS).valid()["month"].to_list() == ["2020-01", None]


def breaking_batches():
    yield from TABLE.to_batches(30)[:10]
    raise OSError("the line dropped")


def breaking_reader():
    return pa.RecordBatchReader.from_batches(TABLE.schema, breaking_batches())


@pytest.mark.parametrize(
    "source", [breaking_batches, breaking_reader, lambda: OnlyAStream(breaking_reader())]
)
def test_a_stream_that_breaks_is_a_read_error(check, source, small_batches):
    with pytest.raises(dataval.ReadError, match="the line dropped"):
        check(source(), IDS)


def test_batches_that_change_their_columns_are_a_read_error(check):
    with pytest.raises(dataval.ReadError, match="differ from batch to batch"):
        check([pa.table({"id": [1]}), pa.table({"id": [1.5]})], IDS)


@pytest.mark.parametrize(
    "query",
    [
        lambda: duckdb.connect().sql("SELECT ('x' || range)::INT AS id FROM range(5) ORDER BY 1"),
        lambda: ibis.memtable({"id": ["x"]}).cast({"id": "int64"}),
        lambda: pl.LazyFrame({"id": ["x"]}).cast(pl.Int64),
    ],
)
def test_check_columns_does_not_run_a_query(check, query):
    schema = dataval.parse_schema("schema: {id: {type: date}, premium: {}}")
    report = dataval.check_columns(query(), schema, convert=False)
    assert failing(report) == {"id:Type": None, "premium:Existence": None}
    with pytest.raises(dataval.ReadError, match=r"(?i)conversion"):
        check(query(), IDS)


def test_check_columns_takes_no_batch_from_a_generator(check):
    batches = SOURCES["generator"]()
    with pytest.raises(dataval.ReadError, match="using up a batch"):
        dataval.check_columns(batches, dataval.parse_schema(IDS))
    assert check(batches, IDS).rows == 500


XORQ = """
import dataval, xorq.api as xo
schema = dataval.parse_schema("schema: {id: {type: integer, range: [0, 5]}, state: {type: string}}")
table = xo.memtable({"id": [1, 2, 9], "state": ["CA", "NY", "TX"]})
query = table.filter(table.id > 1).order_by("id")
report = dataval.validate(query, schema)
columns = dataval.check_columns(query, schema)
print(columns.passed, report.failures()["value"].to_list(), report.valid().rows())
"""


def test_xorq_in_an_environment_of_its_own(tmp_path):
    if not shutil.which("uv"):
        unavailable("uv is needed to install xorq apart, because it holds pandas and pyarrow back")
    project = Path(dataval.__file__).parents[1]
    command = ["uv", "run", "--isolated", "--no-project", "--with", "xorq", "--with-editable", project]
    quiet = os.environ | {"OTEL_SDK_DISABLED": "true", "OTEL_ENDPOINT_URI": ""}
    ran = subprocess.run(
        [*command, "python", "-c", XORQ], cwd=tmp_path, env=quiet, capture_output=True, text=True
    )
    assert ran.stdout.strip() == "True ['9'] [(2, 'NY')]", ran.stderr
