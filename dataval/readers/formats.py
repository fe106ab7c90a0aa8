"""Open one file with the reader for its format. Content decides the format, not the file's name."""

import re

from dataval.readers.files import File
from dataval.readers.layout.header import LayoutHints
from dataval.readers.source import Source
from dataval.readers.text.delimited import Delimited
from dataval.readers.text.file import Text
from dataval.readers.text.json_records import JsonRecords
from dataval.readers.workbook import Workbook

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PARQUET = re.compile(rb"PAR1[^ -~\t\r\n]")  # Not a CSV whose first column is called PAR1.
# Comments and code fences are no JSON, but the message should say so.
_JSON = re.compile(rb'\s*((```|//|/\*|#)[^\n]*\n\s*+){0,9}(\{\s*["}]|\[\s*([{\[]|\]\s*$))')
_EXPORT = "Export the table as CSV, xlsx or Parquet."
_OTHER_FILES = {
    rb"\s*%PDF-": f"it is a PDF document, not a table. {_EXPORT}",
    rb"\{\\rtf": f"it is an RTF document, not a table. {_EXPORT}",
    rb"SQLite format 3\0": f"it is an SQLite database, not a table. {_EXPORT}",
    rb"\x89PNG|\xff\xd8\xff": f"it is an image, not a table. {_EXPORT}",
    rb"PARE[^ -~\t\r\n]": "it is an encrypted Parquet file. Save a copy without encryption.",
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "it is an archive. Unpack it first.",
}
# A tag alone proves nothing: stock quotes come with headers such as <TICKER>,<DATE>.
_MARKUP = re.compile(
    rb"\s*<(!doctype|!--|\?xml|html\b|[a-z].{0,4096}?(</[a-z]|/>))", re.IGNORECASE | re.DOTALL
)
_RESUBMITTED = re.compile(rb'(?:"[^"]*+"|[^"\r\n])*?[,;\t|]"?_row"?[,;\t|]"?_reasons\b')
_ARROW_STREAM_START, _ARROW_STREAM_END = b"\xff\xff\xff\xff", b"\xff\xff\xff\xff\0\0\0\0"


def is_workbook(file: File) -> bool:
    return file.start(4) in _WORKBOOKS


def open_file(file: File, hints: LayoutHints) -> Source:
    if file.start(2) == b"\x1f\x8b":
        file = file.gunzipped()
    magic = file.start(32)
    if not magic:
        raise file.error("it is empty.")
    if magic.startswith(_WORKBOOKS):
        return Workbook(file, hints)
    if _PARQUET.match(magic):
        from dataval.readers.columnar.parquet_pages import open_parquet  # pyarrow is slow to import.

        return open_parquet(file)
    if (is_stream := magic.startswith(_ARROW_STREAM_START)) or magic.startswith(b"ARROW1\0\0"):
        from dataval.readers.columnar.arrow_files import open_arrow

        # A stream that is cut between two batches would read as a shorter table.
        if is_stream and file.end(len(_ARROW_STREAM_END)) != _ARROW_STREAM_END:
            raise file.error("this Arrow stream is truncated: its end marker is missing. Fetch it again.")
        return open_arrow(file, is_stream)
    for signature, cause in _OTHER_FILES.items():
        if re.match(signature, magic):
            raise file.error(cause)

    if _RESUBMITTED.match(file.start(2**18).replace(b"\0", b"")):
        hints = hints.for_resubmission()
    text = Text(file, hints.read.encoding)
    start = text.head()
    if _MARKUP.match(start):
        raise file.error(f"it is an HTML or XML page, not a table. {_EXPORT}")
    return JsonRecords(text, hints) if _JSON.match(start) else Delimited(text, start, hints)
