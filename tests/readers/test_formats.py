"""What each format holds arrives whole."""

import gzip
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from dataval import WriteError, parse_schema, validate
from dataval.readers import open_source
from dataval.readers.layout.header import LayoutHints
from dataval.readers.replay import Replay
from dataval.readers.text import file as text
from dataval.schema.model import ReadOptions
from tests.support import written
from tests.tables import WRITERS

SCHEMA = "schema: {id: {type: integer}, name: {type: string}}"
FRAME = pl.DataFrame({"id": [1, 2], "name": ["Zoë", None]})


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzipped"])
def test_content_decides_the_format(check, tmp_path, kind, pack):
    content = WRITERS[kind](FRAME)
    path = tmp_path / "members [1].csv"
    path.write_bytes(content if kind == "gzip" else pack(content))
    assert_frame_equal(check(path, SCHEMA).data(), FRAME)


@pytest.mark.parametrize("kind", ["Parquet", "Arrow file", "Arrow stream", "JSON", "JSON Lines"])
def test_nested_columns_pass_through(check, kind):
    frame = FRAME.with_columns(tags=pl.Series([["a"], []]), home=pl.Series([{"floor": 1}, None]))
    assert_frame_equal(check(WRITERS[kind](frame), SCHEMA).valid(), frame)


@pytest.mark.parametrize("kind", ["Parquet", "Arrow file", "JSON"])
def test_records_without_values_are_rows(check, kind):
    assert check(WRITERS[kind](FRAME.clear(3)), SCHEMA).rows == 3


def test_json_records_without_keys_are_rows(check):
    assert check("[{}, {}]", SCHEMA).rejected_rows == 2


@pytest.mark.parametrize("cell", ["é" * 700_000, "é\n" * 700_000], ids=["letter", "quoted cell"])
@pytest.mark.parametrize("indent", ["", "a"])
def test_the_head_may_end_inside_a_cell(check, monkeypatch, cell, indent):
    monkeypatch.setattr(text, "CHUNK_BYTES", 2**19)
    report = check(f'id,name\n1,"{indent}{cell}."\n2,Bo\n', SCHEMA)
    assert report.data()["name"].to_list() == [f"{indent}{cell}.", "Bo"]


def test_a_replayed_file_is_still_protected_from_outputs(tmp_path):
    path, schema = tmp_path / "members.csv", parse_schema(SCHEMA)
    FRAME.write_csv(path)
    report = validate(Replay(open_source(path, LayoutHints.of(schema))), schema)
    with pytest.raises(WriteError):
        report.write_data(path)


MIDNIGHT = datetime(2024, 1, 5)
INFINITY = pl.Series([2**31 - 1], dtype=pl.Int32).cast(pl.Date)
TYPED = {
    "Int8": (
        pl.Series([1], dtype=pl.Int8),
        {"string": "1", "integer": 1, "float": 1.0, "decimal": Decimal(1), "boolean": True},
    ),
    "UInt64": (
        pl.Series([2**63 + 1], dtype=pl.UInt64),
        {"string": str(2**63 + 1), "decimal": Decimal(2**63 + 1)},
    ),
    "Float16": (
        pl.Series([0.5], dtype=pl.Float16),
        {"string": "0.5", "float": 0.5, "decimal": Decimal("0.5")},
    ),
    "Float32": (
        pl.Series([0.1], dtype=pl.Float32),
        {"string": "0.1", "float": 0.1, "decimal": Decimal("0.1")},
    ),
    "Float64": (pl.Series([3.0]), {"string": "3", "integer": 3, "float": 3.0, "decimal": Decimal(3)}),
    "Decimal": (
        pl.Series([Decimal("1.234")]),
        {"string": "1.234", "float": 1.234, "decimal": Decimal("1.234")},
    ),
    "Boolean": (pl.Series([True]), {"string": "true", "boolean": True}),
    "Enum": (pl.Series(["no"], dtype=pl.Enum(["no"])), {"string": "no", "boolean": False}),
    "Date": (
        pl.Series([MIDNIGHT.date()]),
        {"string": "2024-01-05", "date": date(2024, 1, 5), "datetime": MIDNIGHT},
    ),
    "Datetime": (
        pl.Series([MIDNIGHT + timedelta(hours=1)], dtype=pl.Datetime("ms")),
        {"string": "2024-01-05 01:00:00", "datetime": datetime(2024, 1, 5, 1)},
    ),
    "Time": (pl.Series([time(13, 30)]), {"string": "13:30:00", "time": time(13, 30)}),
    "Duration": (pl.Series([timedelta(1, 5)]), {"string": "24:00:05"}),
    "large Float32": (
        pl.Series([2.0**30], dtype=pl.Float32),
        {"string": "1073741824", "integer": 2**30, "float": 2**30, "decimal": 2**30},
    ),
    "infinite Date": (INFINITY, {"string": "2147483647 (outside the years 1 to 9999)"}),
    "infinite Datetime": (
        pl.Series([2**63 - 1]).cast(pl.Datetime("us", "Asia/Tokyo")),
        {"string": f"{2**63 - 1} (outside the years 1 to 9999)"},
    ),
}
TYPES = ["string", "integer", "float", "decimal", "boolean", "date", "datetime", "time"]
EVERY_TYPE = "schema: {" + ", ".join(f"{name}: {{type: {name}}}" for name in TYPES) + "}"


@pytest.mark.parametrize(("cells", "readings"), TYPED.values(), ids=TYPED)
def test_a_typed_cell_keeps_its_value_or_fails(check, cells, readings):
    report = check(WRITERS["Parquet"](pl.DataFrame(dict.fromkeys(TYPES, cells))), EVERY_TYPE)
    assert report.data().row(0, named=True) == {name: readings.get(name) for name in TYPES}
    failures = report.failures().select("variable", "check").rows()
    assert failures == [(name, "Cast") for name in TYPES if name not in readings]


@pytest.mark.parametrize("cell", [b"1", [1], {"a": 1}], ids=["bytes", "list", "struct"])
def test_other_typed_columns_fit_no_type(check, cell):
    report = check(pl.DataFrame({name: [cell] for name in TYPES}), EVERY_TYPE)
    assert report.findings["check"].to_list() == ["Type"] * len(TYPES)


def test_a_replayed_batch_is_the_same_from_disk_as_from_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("dataval.support.shelf.BYTES_IN_MEMORY", 0)
    source = Replay(open_source(written(tmp_path / "pairs.csv", "a,b\n1,2\n3\n"), LayoutHints(ReadOptions())))
    [first], [again], [narrow] = list(source.read()), list(source.read()), list(source.read([1]))
    assert again.equals(first)
    assert narrow.equals(first.drop("c0"))
