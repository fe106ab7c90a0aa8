"""What a Parquet file says of its columns before any cell is read."""

import re
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from dataval.readers.columnar.arrow_types import EXTENSION_NAME, PARQUET_ENUM, PARQUET_INTERVAL

_EXTENSIONS = {"INTERVAL": PARQUET_INTERVAL, "ENUM": PARQUET_ENUM}
_NUMBER = rb"[\x80-\xff]{0,9}[\x00-\x7f]"
_PAGE_HEADER = re.compile(
    rb"\x15.\x15(?P<size>%b)\x15%b(?P<checksum>\x15%b)?(?:[\x3c\x4c]\x15(?P<entries>%b))?" % ((_NUMBER,) * 4),
    re.DOTALL,
)
"""The first fields of a page's header in Thrift's compact form, which pyarrow does not show."""


@dataclass(frozen=True)
class Footer:
    metadata: pq.FileMetaData
    schema: pa.Schema
    leaves: list[range]
    """For each column, the file's columns that store it. A nested one has several."""
    row_bytes: list[float]
    """For each column, the mean size of a cell in the row group where that is largest. 0 for a number."""
    int96: list[int]
    """The columns that hold the timestamps of Spark, Hive and Impala."""
    has_checksums: bool


def read_footer(stream: pa.NativeFile) -> Footer:
    parquet = pq.ParquetFile(stream, coerce_int96_timestamp_unit="us")
    metadata, stored = parquet.metadata, list(parquet.schema)
    groups = [group for group in map(metadata.row_group, range(metadata.num_row_groups)) if group.num_rows]
    if sum(group.num_rows for group in groups) != metadata.num_rows:
        raise ValueError("its row counts disagree")

    def cell_bytes(own: range) -> float:
        varying = [n for n in own if stored[n].max_repetition_level or "BYTE" in stored[n].physical_type]
        sizes = (sum(_size(stream, group.column(n)) for n in varying) / group.num_rows for group in groups)
        return max(sizes, default=0) if varying else 0

    fields, leaves = [], list[range]()
    for field in parquet.schema_arrow:
        start = leaves[-1].stop if leaves else 0
        leaves.append(range(start, start + _leaf_count(field.type)))
        name = None if field.type.num_fields else _EXTENSIONS.get(stored[start].converted_type)
        fields.append(field.with_metadata({EXTENSION_NAME: name}) if name else field)
    int96 = [p for p, own in enumerate(leaves) if any(stored[n].physical_type == "INT96" for n in own)]
    first = _first_page(stream, groups[0].column(0)) if groups and stored else None
    has_checksums = bool(first and first["checksum"])
    return Footer(metadata, pa.schema(fields), leaves, list(map(cell_bytes, leaves)), int96, has_checksums)


def _leaf_count(kind: pa.DataType) -> int:
    kind = getattr(kind, "storage_type", kind)
    return sum(_leaf_count(kind.field(index).type) for index in range(kind.num_fields)) or 1


def _size(stream: pa.NativeFile, chunk: Any) -> float:
    """About the bytes that a column chunk's cells take in memory, with its dictionary written out."""
    page = _first_page(stream, chunk)
    entries = _number(page["entries"]) if page and page["entries"] else 0
    entry_bytes = _number(page["size"]) / entries if page and entries else 8
    return float(max(chunk.total_uncompressed_size, entry_bytes * chunk.num_values))


def _first_page(stream: pa.NativeFile, chunk: Any) -> re.Match[bytes] | None:
    return _PAGE_HEADER.match(stream.read_at(48, chunk.dictionary_page_offset or chunk.data_page_offset))


def _number(varint: bytes) -> int:
    """Thrift writes seven bits a byte, the lowest first, with the sign in the very lowest."""
    return sum((byte & 0x7F) << 7 * index for index, byte in enumerate(varint)) >> 1
