"""Convert the Arrow types that Polars refuses, or would show as the raw numbers and bytes that store them.

This module imports pyarrow, which is slow: import it only where Arrow data is at hand.
"""

import json
import re
import struct
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import cache, partial
from importlib import import_module
from typing import Any
from uuid import UUID

import polars as pl
import pyarrow as pa

from dataval.cells import MOST_DIGITS
from dataval.readers.batches import cell_column
from dataval.readers.native import PYTHON_SPELLERS, each, mixed_cells
from dataval.readers.notes import Adjustment

Converter = Callable[[pa.Array], pa.Array]

EXTENSION_NAME, _EXTENSION_OPTIONS = b"ARROW:extension:name", b"ARROW:extension:metadata"
PARQUET_INTERVAL, PARQUET_ENUM = b"parquet.interval", b"parquet.enum"
"""Extension names for two Parquet types that Arrow reads as bytes."""
_FORMER_FREQUENCIES = {"A": "Y", "H": "h", "T": "min", "S": "s", "L": "ms", "U": "us", "N": "ns"}
"""What pandas called these before version 2.2, and its files of that time still do."""


def needs_conversion(schema: pa.Schema) -> bool:
    return any(map(_converter, schema))


def polars_cells(table: pa.Table | pa.RecordBatch, schema: pa.Schema | None = None) -> pl.DataFrame:
    """The table with a batch's column names. `schema` may say more about its fields than it does itself."""
    fields = list(table.schema if schema is None else schema)
    names = [cell_column(position) for position in range(len(fields))]
    columns = list(table.columns)
    for position, field in enumerate(fields):
        if convert := _converter(field):
            column = columns[position]
            columns[position] = convert(_joined(column) if isinstance(column, pa.ChunkedArray) else column)
            fields[position] = pa.field(field.name, columns[position].type)
    # The fields' metadata tells Polars which of its own types a dictionary was.
    renamed = pa.schema(field.with_name(name) for field, name in zip(fields, names, strict=True))
    return pl.DataFrame(pa.Table.from_arrays(columns, schema=renamed))


def conversions(schema: pa.Schema) -> Iterator[Adjustment]:
    """A line for the report's changes about each column that `polars_cells` converts."""
    for position, field in enumerate(schema):
        if convert := _converter(field):
            kind, after = _extension(field)[0].decode() or field.type, convert(pa.nulls(0, field.type)).type
            result = "UTC" if pa.types.is_timestamp(after) else "text" if _is_text(after) else "plain values"
            yield Adjustment("Format", f"{kind} read as {result}", position=position)


def _joined(column: pa.ChunkedArray) -> pa.Array:
    return column.combine_chunks() if column.num_chunks else pa.nulls(0, column.type)


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def _extension(field: pa.Field) -> tuple[bytes, bytes]:
    """An extension type's name and options. Unless a library has registered it, they are field metadata."""
    if isinstance(field.type, pa.BaseExtensionType):
        serialize = getattr(field.type, "__arrow_ext_serialize__", bytes)
        return field.type.extension_name.encode(), serialize()
    metadata = field.metadata or {}
    return metadata.get(EXTENSION_NAME, b""), metadata.get(_EXTENSION_OPTIONS, b"")


def _converter(field: pa.Field) -> Converter | None:
    """None if Polars takes the field as it is."""
    name, options = _extension(field)
    if not name:
        return _storage_converter(field.type)
    inner = _storage_converter(getattr(field.type, "storage_type", field.type))

    def convert(array: pa.Array) -> pa.Array:
        stored = array.storage if isinstance(array, pa.ExtensionArray) else array
        return _extension_values(name, options, inner(stored) if inner else stored)

    return convert


def _extension_values(name: bytes, options: bytes, stored: pa.Array) -> pa.Array:
    if name == b"arrow.uuid":
        return _texts(stored, lambda value: str(UUID(bytes=value)))
    if name == b"arrow.bool8":
        return stored.cast(pa.bool_())
    if name == b"pandas.period":
        return _periods(stored, json.loads(options)["freq"])
    if name == b"pandas.interval":
        closed = json.loads(options)["closed"]
        left, right = "[" if closed in ("left", "both") else "(", "]" if closed in ("right", "both") else ")"
        return _texts(stored, lambda ends: f"{left}{ends['left']}, {ends['right']}{right}")
    if name == PARQUET_INTERVAL:
        return _texts(stored, _parquet_interval)
    if name == PARQUET_ENUM:
        return stored.cast(pa.large_string())
    return stored


def _storage_converter(kind: pa.DataType) -> Converter | None:
    types = pa.types
    if types.is_timestamp(kind) and kind.tz and not _knows_zone(kind.tz):
        return lambda array: array.view(pa.timestamp(kind.unit, "UTC"))
    if types.is_decimal(kind) and not 0 <= kind.scale <= kind.precision <= MOST_DIGITS:
        return _mixed
    if types.is_decimal256(kind):
        return lambda array: array.cast(pa.decimal128(kind.precision, kind.scale))
    if types.is_interval(kind):
        return partial(_texts, spell=lambda parts: _duration(*parts))
    if types.is_union(kind):
        return _mixed
    if types.is_run_end_encoded(kind):
        return lambda array: _converted(import_module("pyarrow.compute").run_end_decode(array))
    if types.is_dictionary(kind):
        is_plain = _converter(pa.field("", kind.value_type)) is None
        return None if is_plain else lambda array: _converted(array.dictionary).take(array.indices)
    is_view = types.is_list_view(kind) or types.is_large_list_view(kind)
    if is_view or any(_converter(kind.field(index)) for index in range(kind.num_fields)):
        return _structs if types.is_struct(kind) else _lists
    return None


def _converted(array: pa.Array, field: pa.Field | None = None) -> pa.Array:
    convert = _converter(field or pa.field("", array.type))
    return convert(array) if convert else array


def _structs(array: pa.StructArray) -> pa.Array:
    members = map(_converted, array.flatten(), array.type)
    return pa.StructArray.from_arrays(list(members), array.type.names, mask=array.is_null())


def _lists(array: pa.Array) -> pa.Array:
    field = array.type.field(0)
    if pa.types.is_map(array.type):
        array = array.view(pa.list_(field))
    lengths = pl.Series(import_module("pyarrow.compute").list_value_length(array)).cast(pl.Int64)
    offsets = pl.concat([pl.Series([0]), lengths.fill_null(0).cum_sum()], rechunk=True).to_arrow()
    return pa.LargeListArray.from_arrays(offsets, _converted(array.flatten(), field), mask=array.is_null())


@cache
def _knows_zone(zone: str) -> bool:
    """Polars knows named zones and offsets of whole hours, but not +05:30."""
    try:
        pl.Series(pa.nulls(0, pa.timestamp("us", zone)))
    except pl.exceptions.ComputeError:
        return False
    return True


def _texts(array: pa.Array, spell: Callable[[Any], str]) -> pa.Array:
    return each(spell)(array.to_pylist()).to_arrow()


def _mixed(array: pa.Array) -> pa.Array:
    spellers = PYTHON_SPELLERS | {Decimal: each("{:f}".format)}
    return mixed_cells(array.to_pylist(), spellers, keep_empty=True).to_arrow()


def _periods(ordinals: pa.Array, frequency: str) -> pa.Array:
    pandas = import_module("pandas")
    frequency = re.sub(r"(?<![A-Za-z-])[AHTSLUN]\b", lambda old: _FORMER_FREQUENCIES[old[0]], frequency)
    offset = pandas.PeriodDtype(frequency).freq
    return _texts(ordinals, cache(lambda ordinal: str(pandas.Period(ordinal=ordinal, freq=offset))))


def _parquet_interval(value: bytes) -> str:
    months, days, milliseconds = struct.unpack("<3I", value)
    return _duration(months, days, milliseconds * 10**6)


def _duration(months: int, days: int, nanoseconds: int) -> str:
    """As ISO 8601 writes it. No number could hold it, because months and days vary in length."""
    calendar = (f"{months}M" if months else "") + (f"{days}D" if days else "")
    seconds = Decimal(nanoseconds).scaleb(-9).normalize()
    return f"P{calendar}" + (f"T{seconds:f}S" if nanoseconds or not calendar else "")
