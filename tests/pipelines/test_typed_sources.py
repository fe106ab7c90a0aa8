"""Types that Polars would refuse or misread, and cells too long for batches that only count them."""

import io
import struct
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import dataval
from dataval.readers import open_source, sizing
from dataval.readers.layout.header import LayoutHints
from dataval.schema.model import ReadOptions
from tests.support import failing

IDS = "schema: {id: {type: integer}}"
KEY = "123e4567-e89b-42d3-a456-426614174000"
NOON = datetime(2024, 1, 1, 12, tzinfo=timezone(timedelta(hours=5, minutes=30)))
INDIA = pa.timestamp("us", "+05:30")
LONG = "1234567890" * 4 + ".125"


def as_parquet(table, **options):
    pq.write_table(table, file := io.BytesIO(), **options)
    return file.getvalue()


def as_ipc(table, new_writer):
    with new_writer(file := io.BytesIO(), table.schema) as writer:
        writer.write(table)
    return file.getvalue()


CARRIERS = {
    "Parquet": as_parquet,
    "Arrow file": lambda table: as_ipc(table, pa.ipc.new_file),
    "Arrow stream": lambda table: as_ipc(table, pa.ipc.new_stream),
    "Arrow table": lambda table: table,
    "Arrow reader": lambda table: table.to_reader(1),
    "Arrow batches": lambda table: table.to_batches(1),
}
COLUMNS = {
    "offset": (pa.array([NOON, None], INDIA), NOON),
    "offsets in a list": (pa.array([[NOON], None], pa.list_(INDIA)), [NOON]),
    "offset in a struct": (pa.array([{"at": NOON}, None], pa.struct({"at": INDIA})), {"at": NOON}),
    "offsets in a map": (
        pa.array([[("at", NOON)], None], pa.map_(pa.string(), INDIA)),
        [{"key": "at", "value": NOON}],
    ),
    "offsets in a dictionary": (pa.array([NOON, None], INDIA).dictionary_encode(), NOON),
    "UUID": (pa.array([UUID(KEY).bytes, None], pa.uuid()), KEY),
    "JSON": (pa.array(['{"a": 1}', None], pa.json_()), '{"a": 1}'),
    "bool8": (pa.array([1, None], pa.int8()).cast(pa.bool8()), True),
    "month": (pa.array(pd.PeriodIndex(["2024-01", None], freq="M").array), "2024-01"),
    "fiscal quarter": (pa.array(pd.PeriodIndex(["2024Q3", None], freq="Q-MAR").array), "2024Q3"),
    "pandas interval": (pa.array(pd.array([pd.Interval(0.5, 2.0), None])), "(0.5, 2.0]"),
    "wide decimal": (pa.array([Decimal("1.5"), None], pa.decimal256(9, 1)), Decimal("1.5")),
    "list view": (pa.array([[1, 2], None], pa.list_view(pa.int8())), [1, 2]),
}
NOT_IN_PARQUET = {
    "interval": (pa.array([(1, 2, 3_500_000_000), None], pa.month_day_nano_interval()), "P1M2DT3.5S"),
    "run ends": (pc.run_end_encode(pa.array([7, None])), 7),
}


@pytest.mark.parametrize(
    ("carrier", "name"),
    [(c, n) for c in CARRIERS for n in COLUMNS | ({} if c == "Parquet" else NOT_IN_PARQUET)],
)
def test_arrow_types_arrive_as_what_they_mean(check, carrier, name):
    cells, value = (COLUMNS | NOT_IN_PARQUET)[name]
    report = check(CARRIERS[carrier](pa.table({"a": cells, "id": [1, 2]})), IDS)
    assert report.valid()["a"].to_list() == [value, None]


@pytest.mark.parametrize("carrier", CARRIERS)
def test_converted_columns_can_be_checked_and_are_named_in_changes(check, carrier):
    table = pa.table({"key": COLUMNS["UUID"][0], "at": COLUMNS["offset"][0]})
    schema = "schema: {key: {type: string, format: uuid}, at: {type: datetime}}"
    report = check(CARRIERS[carrier](table), schema, convert=False)
    assert report.valid().row(0) == (KEY, datetime(2024, 1, 1, 6, 30, tzinfo=UTC))
    assert report.changes.filter(action="Format")["variable"].to_list() == ["key", "at"]


@pytest.mark.parametrize("carrier", CARRIERS)
def test_a_decimal_of_over_38_digits_keeps_them_all(check, carrier, tmp_path):
    table = pa.table({"id": [1], "a": pa.array([Decimal(LONG)], pa.decimal256(50, 3))})
    check(CARRIERS[carrier](table), IDS).write_valid(tmp_path / "valid.csv")
    assert (tmp_path / "valid.csv").read_text().split()[1] == f"1,{LONG}"


def test_pandas_offsets_periods_and_intervals(check):
    frame = pd.DataFrame({"id": [1], "at": [NOON], "month": pd.period_range("2024-01", periods=1, freq="M")})
    frame = frame.assign(band=pd.cut([5], [0, 10]), held=pd.Series([NOON], dtype=object))
    assert check(frame, IDS).valid().row(0) == (1, NOON, "2024-01", "(0, 10]", NOON)


@pytest.mark.parametrize("read", [pl.read_parquet, pl.scan_parquet])
def test_periods_that_polars_has_read(check, read):
    file = as_parquet(pa.table({"id": [1, 2], "a": COLUMNS["month"][0]}))
    assert check(read(file), IDS).valid()["a"].to_list() == ["2024-01", None]


def test_periods_that_an_older_pandas_wrote(check):
    extension = {"ARROW:extension:name": "pandas.period", "ARROW:extension:metadata": '{"freq": "A-DEC"}'}
    schema = pa.schema([("id", pa.int64()), pa.field("a", pa.int64(), metadata=extension)])
    assert check(pa.table([[1], [54]], schema=schema), IDS).valid().row(0) == (1, "2024")


def test_parquet_logical_types_without_an_arrow_schema(check, tmp_path):
    columns = (
        f"1 id, '{KEY}'::uuid a, '[1]'::json b, interval '1 month 2 days 3 seconds' c, ['{KEY}'::uuid] d"
    )
    duckdb.sql(f"COPY (SELECT {columns}) TO '{tmp_path}/a.parquet'")
    assert check(tmp_path / "a.parquet", IDS).valid().row(0) == (1, KEY, "[1]", "P1M2DT3S", [KEY])
    duckdb.sql(f"COPY (SELECT 1 id, 2::variant a) TO '{tmp_path}/b.parquet'")
    assert check(tmp_path / "b.parquet", IDS).valid().height == 1


@pytest.mark.parametrize("write", ["write_parquet", "write_ipc", "write_ipc_stream"])
@pytest.mark.parametrize("dtype", [pl.Int128, pl.Enum(["b", "1"]), pl.Categorical])
def test_polars_own_types_are_kept(check, write, dtype):
    frame = pl.DataFrame({"id": [1], "a": pl.Series(["1"]).cast(dtype), "long": "x" * 1000})
    getattr(frame, write)(file := io.BytesIO())
    valid = check(file.getvalue(), IDS).valid()
    assert (valid.schema, valid.rows()) == (frame.schema, frame.rows())


@pytest.mark.parametrize("carrier", CARRIERS)
def test_a_repeated_name_is_a_header_error(check, carrier):
    assert failing(check(CARRIERS[carrier](pa.table([[1], [2]], ["id", "id"])), IDS)) == {"id:Header": None}


def int96_file(*moments):
    """Each moment is a day, and the nanoseconds since its midnight."""
    table = pa.table({"id": range(len(moments)), "at": pa.array(range(len(moments)), pa.timestamp("ns"))})
    options = {"compression": None, "use_dictionary": False, "store_schema": False}
    file = as_parquet(table, use_deprecated_int96_timestamps=True, **options)
    for index, (day, nanoseconds) in enumerate(moments):
        stand_in = struct.pack("<qi", index, 2_440_588)
        file = file.replace(stand_in, struct.pack("<qi", nanoseconds, day.toordinal() + 1_721_425))
    return file


@pytest.mark.parametrize(
    ("moments", "texts"),
    [
        ([(date.max, 0), (date(1500, 1, 1), 1000)], ["9999-12-31 00:00:00", "1500-01-01 00:00:00.000001"]),
        ([(date(2024, 1, 1), 1)], ["2024-01-01 00:00:00.000000001"]),
        (
            [(date.max, 86_400 * 10**9 - 1), (date(1500, 1, 1), 10**10), (date(1500, 1, 1), 1001)],
            ["9999-12-31 23:59:59.999999999", "1500-01-01 00:00:10", "1500-01-01 00:00:00.000001001"],
        ),
    ],
)
def test_int96_timestamps_keep_their_year_and_every_digit(check, tmp_path, moments, texts):
    check(int96_file(*moments), IDS).write_valid(tmp_path / "valid.csv")
    assert pl.read_csv(tmp_path / "valid.csv", infer_schema=False)["at"].to_list() == texts


def test_parquet_page_checksums_are_verified(check):
    file = as_parquet(pa.table({"id": [1], "name": ["Ann"]}), write_page_checksum=True, compression=None)
    assert check(file, "schema: {name: {}}").passed
    with pytest.raises(dataval.ReadError, match=r"damaged.*checksum"):
        check(file.replace(b"Ann", b"Amn", 1), "schema: {name: {}}")


LONG_CELLS = {
    "plain": lambda texts: pa.array(texts),
    "dictionary": lambda texts: pa.array(texts).dictionary_encode(),
    "list": lambda texts: pa.array([[text] for text in texts]),
    "struct": lambda texts: pa.array([{"a": text.encode()} for text in texts]),
}


@pytest.mark.parametrize("shape", LONG_CELLS)
@pytest.mark.parametrize(
    "carrier", [*CARRIERS.values(), pl.DataFrame, lambda table: pl.DataFrame(table).lazy()]
)
def test_batches_are_bounded_in_bytes(monkeypatch, carrier, shape):
    monkeypatch.setattr(sizing, "BATCH_BYTES", 100_000)
    given = carrier(pa.table({"id": range(200), "a": LONG_CELLS[shape](["x" * 5000] * 200)}))
    source = open_source(io.BytesIO(given) if isinstance(given, bytes) else given, LayoutHints(ReadOptions()))
    batches = list(source.read())
    assert 4 <= max(batch.height for batch in batches) <= 20
    assert pl.concat(batches)["c0", "row"].rows() == [(n, n + 1) for n in range(200)]
