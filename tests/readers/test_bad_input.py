"""Each input that cannot be read gets a `ReadError` that names the cause."""

import bz2
import gzip
import io
import lzma
import os
import random
import zipfile
from pathlib import Path

import polars as pl
import pytest

from dataval import ReadError
from dataval.readers import files
from dataval.readers.text import records
from dataval.readers.workbook import archive
from tests.tables import BINARY_WRITERS, FIXTURES, WRITERS, as_xlsx

SCHEMA = "schema: {id: {type: integer}, name: {type: string}}"
CSV = b"id,name\n1,Ann\n2,Bo\n"
FRAME = pl.DataFrame({"id": [1, 2], "name": ["Ann", "Bo"]})


def zipped(parts: dict[str, bytes]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in parts.items():
            packed.writestr(name, content)
    return file.getvalue()


def encrypted_xlsx() -> bytes:
    """Excel wraps an encrypted workbook in the container of xls, as a stream of this name."""
    old, new = (
        name.encode("utf-16-le").ljust(64, b"\0") + bytes([2 * len(name) + 2])
        for name in ("Workbook", "EncryptedPackage")
    )
    return (FIXTURES / "members.xls").read_bytes().replace(old, new)


UNREADABLE = {
    "nothing": (b"", "empty"),
    "a byte order mark": (b"\xef\xbb\xbf", "empty"),
    "separators": (b",,\n \n,,\n", "empty"),
    "an empty gzip": (gzip.compress(b""), "empty"),
    "an empty sheet": (as_xlsx([]), "empty"),
    "random bytes": (random.Random(1).randbytes(3000), "binary"),
    "zero bytes": (CSV + bytes(300) + CSV, "binary"),
    "PDF": (b"\n%PDF-1.7\n", "PDF"),
    "RTF": (b"{\\rtf1\\ansi id}", "RTF"),
    "PNG": (b"\x89PNG\r\n\x1a\n", "image"),
    "HTML": (b"\n<!DOCTYPE html><title>Sign in</title>", "HTML"),
    "HTML in UTF-16": ("<table>\n<tr><td>id</td></tr>".encode("utf-16"), "HTML"),
    "XML": (b'<rows><row id="1"/></rows>', "XML"),
    "bzip2": (bz2.compress(CSV), "archive"),
    "xz": (lzma.compress(CSV), "archive"),
    "gzip twice": (gzip.compress(gzip.compress(CSV)), "archive"),
    "zip": (zipped({"inner.zip": zipped({"members.csv": CSV})}), "archive in an archive"),
    "an empty zip": (zipped({}), "holds no files"),
    "a damaged zip": (zipped({"members.csv": CSV * 9}).replace(b"members.csv", b"members.cs_", 1), "damaged"),
    "encrypted xlsx": (encrypted_xlsx(), "password"),
    "encrypted Parquet": (b"PARE\x00\x01", "encrypted"),
    "half a letter": ("id,name\n1,Zoë\n2,Zoë".encode()[:-1], "line 2 .* is UTF-8, and line 3"),
    "half a UTF-16 letter": ("id,name\n1,Zoë\n".encode("utf-16")[:-1], "do not fit the encoding UTF-16"),
    "a late change of encoding": (CSV + "1,Zoë\n".encode() * 50_000 + b"2,Zo\xeb\n", "and line 50004"),
}


@pytest.mark.parametrize(("content", "cause"), UNREADABLE.values(), ids=UNREADABLE)
def test_the_cause_is_named(check, content, cause):
    with pytest.raises(ReadError, match=cause):
        check(content, SCHEMA)


@pytest.mark.parametrize("kind", [*BINARY_WRITERS, "xls", "ods"])
@pytest.mark.parametrize("share", [0.3, 0.6, 0.9])
def test_a_truncated_file(check, kind, share):
    writer = BINARY_WRITERS.get(kind, lambda _: (FIXTURES / f"members.{kind}").read_bytes())
    content = writer(FRAME)
    with pytest.raises(ReadError, match="truncated"):
        check(content[: int(len(content) * share)], SCHEMA)


def test_an_arrow_stream_cut_between_batches(check):
    with pytest.raises(ReadError, match="truncated"):
        check(BINARY_WRITERS["Arrow stream"](FRAME)[:-8], SCHEMA)


def test_a_stated_encoding_is_strict(check):
    with pytest.raises(ReadError, match=r"read\.encoding"):
        check(b"id\nZo\xeb\n", "{read: {encoding: utf-8}, schema: {id: {}}}")


@pytest.mark.parametrize(
    "name", ["absent.csv", "", "a" * 5000, "a\0b"], ids=["absent", "folder", "long", "zero"]
)
def test_a_path_that_cannot_be_opened(check, tmp_path, name):
    with pytest.raises(ReadError, match="Cannot read"):
        check(tmp_path / name, SCHEMA)


def test_objects_that_are_no_binary_file(check):
    closed = io.BytesIO(CSV)
    closed.close()
    for source, cause in [(closed, "closed"), (io.TextIOWrapper(io.BytesIO(b"\xff")), "'rb'"), (7, "a path")]:
        with pytest.raises(ReadError, match=cause):
            check(source, SCHEMA)


def test_limits_on_unpacked_size(check, monkeypatch):
    monkeypatch.setattr(archive, "MOST_WORKBOOK_BYTES", 2**20)
    monkeypatch.setattr(files, "MOST_UNPACKED_BYTES", 2**20)
    halves = zipped({"a.csv": b" " * 600_000, "b.csv": b" " * 600_000})
    for content in (zipped({"xl/workbook.xml": b" " * 2**21}), gzip.compress(b" " * 2**21), halves):
        with pytest.raises(ReadError, match="unpacks to over"):
            check(content, SCHEMA)


def test_a_line_without_end(check):
    with pytest.raises(ReadError, match="row 4 is longer than"):
        check(CSV + b"a" * (records.MOST_RECORD_BYTES + 1), SCHEMA)


def test_a_file_that_changes_between_readings(check, tmp_path: Path):
    path = tmp_path / "members.csv"
    path.write_bytes(CSV)
    report = check(path, SCHEMA)
    path.write_bytes(CSV + b"x,Cy\n")
    with pytest.raises(ReadError, match="changed"):
        report.valid()


@pytest.mark.parametrize("checksummed", [True, False])
@pytest.mark.parametrize("in_place", [True, False])
@pytest.mark.parametrize("kind", ["CSV", "Parquet", "Arrow file", "Arrow stream"])
def test_a_file_replaced_by_one_of_the_same_size_and_time(
    check, tmp_path, monkeypatch, kind, in_place, checksummed
):
    monkeypatch.setattr(files, "MOST_CHECKSUMMED_BYTES", 2**20 * checksummed)
    path, other = tmp_path / "table", tmp_path / "other"
    path.write_bytes(WRITERS[kind](pl.DataFrame({"id": ["1"]})))
    report, before = check(path, "schema: {id: {type: integer}}"), path.stat()
    target = path if in_place else other
    target.write_bytes(WRITERS[kind](pl.DataFrame({"id": ["x"]})))
    os.utime(target, ns=(before.st_atime_ns, before.st_mtime_ns))
    target.replace(path)
    assert path.stat().st_size == before.st_size
    with pytest.raises(ReadError, match="changed"):
        report.valid()


def test_new_permissions_and_links_are_no_change(check, tmp_path):
    (path := tmp_path / "table").write_bytes(b"id\n1\n")
    report = check(path, "schema: {id: {type: integer}}")
    path.chmod(0o400)
    (tmp_path / "link").hardlink_to(path)
    assert report.valid().rows() == [(1,)]


def test_parquet_with_a_wrong_row_count_does_not_pass_as_shorter(check):
    file = io.BytesIO()
    pl.DataFrame({"id": range(30), "name": "Ann"}).write_parquet(file, row_group_size=10, statistics=False)
    # In the footer, a row group's count of 10 is followed by its offset.
    before, _, after = file.getvalue().rpartition(b"\x16\x14\x26")
    with pytest.raises(ReadError, match="row counts disagree"):
        check(before + b"\x16\x0a\x26" + after, SCHEMA)
