"""CSV and other delimited text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from dataval.phrases import first_line, listed
from dataval.readers.ahead import read_ahead
from dataval.readers.blocks import parse, rows_of, swallowing_rows
from dataval.readers.body import Body
from dataval.readers.header import MOST_COLUMNS, Expected, Header, Row, find_header
from dataval.readers.records import UnendingRecordError, blocks
from dataval.readers.source import Layout, Notice, Source
from dataval.readers.text import Text

_DELIMITERS = ",;\t|"
_SEP_LINE = re.compile(rb'"?sep=([^"\r\n])"?[,;\t]*(\r\n|\r|\n)', re.IGNORECASE)
_SAMPLE_BYTES = 2**16


class Delimited(Source):
    def __init__(self, text: Text, start: bytes, expected: Expected) -> None:
        """`start` is the text's first chunk."""
        self.name = text.file.name
        self._text = text
        self._read = expected.read
        # A spreadsheet hides this line, so it has no row number.
        sep_line = _SEP_LINE.match(start)
        self._skipped = sep_line.end() if sep_line else 0
        stated = expected.read.delimiter or (sep_line[1].decode("latin-1") if sep_line else None)
        self._delimiter, self._header = self._find_table(start[self._skipped :], stated, expected)
        self.header = self._header.names
        self.dtypes = [pl.String()] * len(self.header)
        self.notices = self._header.notices
        self.layout = Layout("CSV", text.encoding_name, self._delimiter, header_row=self._header.row)

    def batches(self, columns: Sequence[int]) -> Iterator[pl.DataFrame]:
        body = Body(self._header, self._read.footer_rows)
        swallowing: list[int] = []
        try:
            yield from body.data_rows(self._parsed(swallowing))
        except UnendingRecordError as error:
            raise self._text.file.error(str(error)) from None
        except UnicodeError as error:
            raise self._text.undecodable(error) from None
        except pl.exceptions.PolarsError as error:
            raise self._text.file.error(f"{first_line(error)}. Save it again as CSV.") from error
        if swallowing:
            body.notices.append(
                Notice(
                    f"Two stray quotes may have swallowed rows: in row {listed(list(map(str, swallowing)))}, "
                    "a quoted cell spans lines that each look like a whole row. Check the quotes there."
                )
            )
        self.notices, self.unused = body.notices, frozenset(body.unused)
        self.layout = replace(self.layout, encoding=self._text.encoding_name)

    def _parsed(self, swallowing: list[int]) -> Iterator[pl.DataFrame]:
        width = len(self.header)
        chunks = (chunk if n else chunk[self._skipped :] for n, chunk in enumerate(self._text.chunks()))
        for block in read_ahead(blocks(chunks, self._delimiter)):
            swallowing += (r for r in swallowing_rows(block, self._delimiter, width) if r > self._header.row)
            yield parse(block, self._delimiter, width, self._read.pad_short_rows)

    def _find_table(self, start: bytes, stated: str | None, expected: Expected) -> tuple[str, Header]:
        """The delimiter under which the header names the most columns, and the rows agree with it best."""
        present = [d for d in _DELIMITERS if d.encode() in start[:_SAMPLE_BYTES]]
        # For a table of one column, any delimiter that the text does not hold will do.
        absent = [d for d in ",\t|" if d not in present][:1]
        ranked, failure = [], None
        for delimiter in [stated] if stated else present + absent:
            rows: list[Row] = []
            try:
                rows.extend(_first_rows(start, delimiter, expected.rows_to_search))
            except UnendingRecordError as error:
                failure = failure or error  # If it is real, reading the rows will say so.
            except UnicodeError as error:
                raise self._text.undecodable(error) from None
            if header := find_header(rows, expected):
                ranked.append((_rank(header, rows), delimiter, header))
        if not ranked:
            nothing = f"row {self._read.header_row} is empty. Correct `read.header_row`."
            blank = "it is empty, apart from blank lines and separators."
            raise self._text.file.error(str(failure or (nothing if self._read.header_row else blank)))
        _, delimiter, header = max(ranked, key=lambda entry: entry[0])
        if len(header.names) > MOST_COLUMNS:
            raise self._text.file.error(f"it has more than {MOST_COLUMNS:,} columns.")
        return delimiter, header


def _first_rows(start: bytes, delimiter: str, wanted: int) -> Iterator[Row]:
    pieces = (start[offset : offset + _SAMPLE_BYTES] for offset in range(0, len(start), _SAMPLE_BYTES))
    for block in blocks(pieces, delimiter):
        yield from rows_of(block, delimiter, wanted, MOST_COLUMNS + 1)
        if (wanted := wanted - block.rows) <= 0:
            return


def _rank(header: Header, rows: list[Row]) -> tuple[int, bool, float, int]:
    width = len(header.names)
    below = [row for row in rows[header.row :] if any(row)]
    agreeing = sum(len(row) >= width and not any(row[width:]) for row in below) / len(below) if below else 1
    return header.matches, width > 1, agreeing, width
