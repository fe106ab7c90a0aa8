"""What a zipped workbook shows before it is unpacked."""

import re
import zipfile
import zlib

from dataval.phrases import first_line, listed
from dataval.readers.files import File
from dataval.readers.source import Notice

MOST_WORKBOOK_BYTES = 4 * 2**30
_SAMPLE_BYTES = 2**20
_WORKBOOK_PART = re.compile(r"(?i)xl[/\\]|content\.xml")
_UNCOMPUTED = re.compile(rb'<c (?![^<>]*t="str")[^<>]*><f[^<>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


def inspect_archive(file: File) -> list[Notice]:
    """Refuse what is no workbook, or too large a one, and notice formulas that were never computed."""
    if file.start(2) != b"PK":
        return []
    with file.opened() as content:
        try:
            with zipfile.ZipFile(content) as archive:
                _refuse_unfit(file, archive)
                sheets = [
                    name for name in archive.namelist() if re.fullmatch(r"xl/worksheets/\w+\.xml", name)
                ]
                uncomputed = any(_has_uncomputed_formulas(archive, name) for name in sheets)
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
            cause = f"this workbook or zip archive is truncated or damaged ({first_line(error)})."
            raise file.error(f"{cause} Fetch it again.") from None
    text = "This workbook has formulas without a saved result, which read as empty cells."
    return [Notice(f"{text} Open it in a spreadsheet program and save it.")] if uncomputed else []


def _refuse_unfit(file: File, archive: zipfile.ZipFile) -> None:
    members, names = archive.infolist(), archive.namelist()
    if "encrypted-package" in names or any(member.flag_bits & 1 for member in members):
        raise file.error("it is protected by a password. Save a copy without one.")
    if not any(map(_WORKBOOK_PART.match, names)):
        raise file.error(f"it is a zip archive ({listed(names, 3)}), not a workbook. Unpack the table.")
    if sum(member.file_size for member in members) > MOST_WORKBOOK_BYTES:
        raise file.error(f"it unpacks to over {MOST_WORKBOOK_BYTES >> 30} GB. Save the sheet as CSV.")


def _has_uncomputed_formulas(archive: zipfile.ZipFile, name: str) -> bool:
    with archive.open(name) as sheet:
        start = sheet.read(_SAMPLE_BYTES)
    return b"</f>" in start and bool(_UNCOMPUTED.search(start))
