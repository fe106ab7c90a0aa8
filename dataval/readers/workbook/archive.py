"""What a zip archive shows before it is unpacked."""

import io
from zipfile import ZipFile

from dataval.readers.files import File

MOST_WORKBOOK_BYTES = 4 * 2**30
PROTECTED = "it is protected by a password. Save a copy without one."


def open_archive(file: File, content: bytes) -> ZipFile:
    """Refuse an archive that is encrypted, or that would unpack to too much."""
    archive = ZipFile(io.BytesIO(content))
    members = archive.infolist()
    if "encrypted-package" in archive.namelist() or any(member.flag_bits & 1 for member in members):
        raise file.error(PROTECTED)
    if sum(member.file_size for member in members) > MOST_WORKBOOK_BYTES:
        raise file.error(f"it unpacks to over {MOST_WORKBOOK_BYTES >> 30} GB. Save the sheet as CSV.")
    return archive
