"""The files in a zip archive."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from lzma import LZMAError
from pathlib import PurePosixPath
from zipfile import BadZipFile, ZipFile, ZipInfo

from dataval.readers.files import File, Unpacking
from dataval.readers.stacking.listing import holds_data, no_files
from dataval.readers.workbook.archive import PROTECTED
from dataval.support.names import distinct_paths

MOST_FILES = 100_000
_DOCUMENT_PARTS = {"[Content_Types].xml", "_rels/.rels", "xl/workbook.xml", "content.xml"}
_DAMAGE = (BadZipFile, EOFError, LZMAError, UnicodeError, ValueError, zlib.error)


@dataclass(frozen=True)
class Archive:
    files: list[File]
    """In order of name. Each is named as if the archive were a folder."""
    left_out: list[str]


def is_archive(file: File) -> bool:
    """Whether it is a zip file, and no workbook or other office document."""
    if file.start(4) in (b"PK\x03\x04", b"PK\x05\x06"):
        with file.opened() as opened, suppress(*_DAMAGE, NotImplementedError):
            return _DOCUMENT_PARTS.isdisjoint(ZipFile(opened).namelist())
    return False


def unzipped(file: File) -> Archive:
    return file.parsed("archive", partial(_unzipped, file))


def _unzipped(file: File) -> Archive:
    with file.opened() as opened, ZipFile(opened) as archive:
        entries = sorted((e for e in archive.infolist() if not e.is_dir()), key=lambda entry: entry.filename)
        if len(entries) > MOST_FILES:
            raise file.error(f"it holds more than {MOST_FILES:,} files. Unpack it first.")
        names = distinct_paths(f"{file.name}/{_path(entry)}" for entry in entries)
        is_data = [all(map(holds_data, set(_path(entry).parts) - {".."})) for entry in entries]
        wanted = {name: entry for name, entry, keep in zip(names, entries, is_data, strict=True) if keep}
        left_out = [name for name in names if name not in wanted]
        if not wanted:
            raise no_files(file.name, "this archive holds no files", left_out)
        if any(entry.flag_bits & 1 for entry in wanted.values()):
            raise file.error(PROTECTED)
        try:
            return Archive(list(_unpacked(file, archive, wanted)), left_out)
        except NotImplementedError:
            raise file.error("its kind of compression is not supported. Unpack it first.") from None
        except _DAMAGE as error:
            raise file.damaged("zip", error) from error


def _unpacked(file: File, archive: ZipFile, entries: dict[str, ZipInfo]) -> Iterator[File]:
    unpacking = Unpacking(file)
    unpacking.refuse_excess(sum(entry.file_size for entry in entries.values()), file.size)
    for name, entry in entries.items():
        with archive.open(entry) as packed:
            member = unpacking.add(name, packed, lambda: file.size)
        # Each would be allowed to grow as much again.
        if member.start(2) == b"\x1f\x8b" or is_archive(member):
            raise member.error("it is an archive in an archive. Unpack it first.")
        yield member


def _path(entry: ZipInfo) -> PurePosixPath:
    """Only ever a label: the unpacked files are numbered."""
    return PurePosixPath(entry.filename.replace("\\", "/").lstrip("/"))
