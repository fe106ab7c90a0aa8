"""CSV and other delimited text."""

import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from dataval.errors import ReadError
from dataval.readers.batches import FIRST_ROWS, MISSHAPEN, ROW, cell_column
from dataval.readers.layout.body import Body
from dataval.readers.layout.footer import MOST_FOOTER_ROWS
from dataval.readers.layout.header import MOST_COLUMNS, Header, LayoutHints, find_header
from dataval.readers.layout.repeated_headers import RepeatedHeaders
from dataval.readers.layout.row_kinds import Row, filled_cells
from dataval.readers.notes import Adjustment, Layout, Notes, Notice
from dataval.readers.source import Dialect, Origin, Source, SourceColumn
from dataval.readers.text.blocks import RowShape, parse, rows_of, swallowing_rows, usual_width
from dataval.readers.text.escapes import escapes_quotes
from dataval.readers.text.file import Text
from dataval.readers.text.records import Block, UnendingRecordError, blocks
from dataval.support.phrases import first_line, listed
from dataval.support.threads import map_ahead

_DELIMITERS = ",;\t|"
_RARE_DELIMITERS = ":^~ "
_WHOLE_LINES = "\x1f"
"""Stands for no delimiter: a spreadsheet with decimal commas saves one column as 1,5 without quotes."""
_SEP_LINE = re.compile(rb'"?sep=([^"\r\n])"?[,;\t]*(\r\n|\r|\n)', re.IGNORECASE)
_DOUBLE_SPACED = re.compile(rb"[^\r\n]*\r\r\n")
_ALIGNED = re.compile(r"(?<=\S) {2,}(?=\S)")
_SAMPLE_BYTES = 2**16


class Delimited(Source):
    def __init__(self, text: Text, start: bytes, hints: LayoutHints) -> None:
        """`start` is the text's head."""
        self.origin = Origin(text.file.name)
        self._text = text
        self._read = hints.read
        # A spreadsheet hides this line, so it has no row number.
        sep_line = _SEP_LINE.match(start)
        self._skipped = sep_line.end() if sep_line else 0
        stated = hints.read.delimiter or (sep_line[1].decode("latin-1") if sep_line else None)
        self._start = start[self._skipped :]
        self._escapes: dict[str, bool] = {}
        self._delimiter, self._header, cells = self._find_table(stated, hints)
        self._hints, dialect = hints, Dialect(semicolons=self._delimiter == ";")
        self.columns = [SourceColumn(name, pl.String(), dialect) for name in self._header.names]
        widths = frozenset(filter(None, [cells, self._usual_width()]))
        self._shape = RowShape(self._delimiter, len(self.header), widths, self._read.pad_short_rows)
        self._double_spaced = len(self.header) == 1 and bool(_DOUBLE_SPACED.match(start))
        layout = Layout(
            "CSV",
            text.encoding_name,
            stated or self._delimiter.strip(_WHOLE_LINES) or None,
            header_row=self._header.row,
            footer_rows=hints.read.footer_rows,
            encoding_example=text.example,
        )
        self.notes = Notes(layout, [*text.notices, *self._header.notices], self._header.adjustments)
        del self._start  # A folder holds thousands of these.

    def _blocks(self, chunks: Iterable[bytes], delimiter: str) -> Iterator[Block]:
        return blocks(chunks, delimiter, partial(self._has_escapes, delimiter))

    def _has_escapes(self, delimiter: str) -> bool:
        if delimiter not in self._escapes:
            self._escapes[delimiter] = escapes_quotes(self._text.chunks(self._skipped), delimiter.encode())
        return self._escapes[delimiter]

    def _usual_width(self) -> int | None:
        """The number of cells that most of the rows below the header have, in the text's head."""
        try:
            block = next(self._blocks([self._start + b"\n"], self._delimiter))
        except (UnendingRecordError, StopIteration):
            return None  # Reading the rows will say what is wrong.
        return usual_width(block, self._delimiter, self._header.row)

    def _all_blocks(self) -> Iterator[Block]:
        # Each block costs a query to plan, and planning takes longer the more columns there are.
        scale = min(max(len(self.header) / 256, 1), 2)
        return self._blocks(self._text.chunks(self._skipped, scale=scale), self._delimiter)

    def first_rows(self, positions: Sequence[int]) -> pl.DataFrame | None:
        start = self._text.head()[self._skipped :]
        if start.count(b"\n", 0, _SAMPLE_BYTES) * self._text.file.size < 2 * FIRST_ROWS * _SAMPLE_BYTES:
            return None
        try:
            block = next(self._blocks([start], self._delimiter))
            batch = parse(block, self._shape)
        except (UnendingRecordError, UnicodeError, StopIteration, pl.exceptions.PolarsError):
            return None  # Reading the rows will say what is wrong.
        # They give evidence, so they have to be data: well clear of the header and of any footer.
        footer = MOST_FOOTER_ROWS if self._read.footer_from else self._read.footer_rows or 0
        rows = min(FIRST_ROWS, batch.height * 3 // 4 - self._header.row - footer)
        if rows <= 50:
            return None
        return RepeatedHeaders(self._header, self._hints).data_rows(batch.slice(self._header.row, rows))

    def _batches(self, positions: Sequence[int]) -> Generator[pl.DataFrame, None, Notes]:
        body = Body(self._header, self._hints)
        swallowing: set[int] = set()
        try:
            yield from body.data_rows(partial(self._parsed, swallowing))
        except UnendingRecordError as error:
            raise self._text.file.error(str(error)) from None
        except UnicodeError as error:
            raise self._text.undecodable(error) from None
        except pl.exceptions.PolarsError as error:
            raise self._unparsable(error) from error
        if rows := list(map(str, sorted(swallowing))):
            body.notices.append(
                Notice(
                    f"Two stray quotes may have swallowed rows: in row {listed(rows)}, "
                    "a quoted cell spans lines that each look like a whole row. Check the quotes there."
                )
            )
        escapes = [Adjustment("Format", 'backslash escapes in quoted cells, such as \\", were undone')]
        return Notes(
            replace(
                self.notes.layout, encoding=self._text.encoding_name, encoding_example=self._text.example
            ),
            [*self._text.notices, *body.notices],
            [*(escapes if self._escapes.get(self._delimiter) else ()), *body.adjustments],
            frozenset(body.unused),
            body.short_rows,
        )

    def _parsed(self, swallowing: set[int]) -> Iterator[pl.DataFrame]:
        width = len(self.header)

        def parsed(block: Block) -> tuple[pl.DataFrame, list[int]]:
            batch = parse(block, self._shape)
            return batch, swallowing_rows(block, self._delimiter, width)

        for batch, rows in map_ahead(parsed, self._all_blocks()):
            swallowing.update(row for row in rows if row > self._header.row)
            if self._double_spaced:
                # A spreadsheet shows a blank row after each CR CR LF, but it is no missing value.
                filled = pl.any_horizontal(pl.col(cell_column(0), MISSHAPEN).is_not_null())
                batch = batch.filter(filled | (pl.col(ROW) % 2 == 1))
            yield batch

    def _find_table(self, stated: str | None, hints: LayoutHints) -> tuple[str, Header, int]:
        """The delimiter, the header, and the number of cells in the header's row.

        Under that delimiter the header names the most columns, and the rows agree with it best.
        """
        ranked: list[tuple[tuple[float, ...], str, Header, list[Row]]] = []
        start, failure = self._start, None
        for delimiter in stated or _candidates(start[:_SAMPLE_BYTES]):
            if delimiter == _WHOLE_LINES and any(header.matches > 1 for _, _, header, _ in ranked):
                break
            is_rare = not stated and delimiter in _RARE_DELIMITERS
            if is_rare and any(header.matches or not hints.names for _, _, header, _ in ranked):
                break
            rows: list[Row] = []
            try:
                rows.extend(self._first_lines(delimiter, hints.rows_to_search))
            except UnendingRecordError as error:
                failure = failure or error  # If it is real, reading the rows will say so.
            except UnicodeError as error:
                raise self._text.undecodable(error) from None
            except pl.exceptions.PolarsError as error:
                raise self._unparsable(error) from error
            if (header := find_header(rows, hints)) and (header.matches > 1 or not is_rare):
                ranked.append(((*_rank(header, rows), delimiter == _WHOLE_LINES), delimiter, header, rows))
        # Separators with nothing between them are no table of one column.
        if not ranked or not start.strip(f"{_DELIMITERS} \r\n".encode()):
            raise self._text.file.error(str(failure or hints.no_header))
        _, delimiter, header, rows = max(ranked, key=lambda entry: entry[0])
        if len(header.names) > MOST_COLUMNS:
            raise self._text.file.error(f"it has more than {MOST_COLUMNS:,} columns.")
        if not stated and (cause := _unsplit(start, delimiter, header, rows, hints)):
            raise self._text.file.error(cause)
        return delimiter, header, len(rows[header.row - 1]) if header.row else len(header.names)

    def _first_lines(self, delimiter: str, wanted: int) -> Iterator[Row]:
        start = self._start
        pieces = (start[offset : offset + _SAMPLE_BYTES] for offset in range(0, len(start), _SAMPLE_BYTES))
        for block in self._blocks(pieces, delimiter):
            yield from rows_of(block, delimiter, wanted, MOST_COLUMNS + 1)
            if (wanted := wanted - block.rows) <= 0:
                return

    def _unparsable(self, error: Exception) -> ReadError:
        return self._text.file.error(f"{first_line(error)}. Save it again as CSV.")


def _candidates(sample: bytes) -> list[str]:
    present = [delimiter for delimiter in _DELIMITERS if delimiter.encode() in sample]
    rare = [delimiter for delimiter in _RARE_DELIMITERS if delimiter.encode() in sample]
    # Whatever writes "a,b" or "a","b" has a delimiter, even in a table of one column.
    quoted = (rb'(?m)(?:^|\r)"[^"\r\n]*"?%b' % re.escape(delimiter.encode()) for delimiter in present)
    is_delimited = b'"' in sample and any(re.search(cell, sample) for cell in quoted)
    return present + ([] if is_delimited else [_WHOLE_LINES]) + rare


def _unsplit(start: bytes, delimiter: str, header: Header, rows: list[Row], hints: LayoutHints) -> str | None:
    """Why a file whose header names the schema's columns cannot be split into them, if that is so."""
    if delimiter != " " and header.matches > 1:
        return None
    lines = start[:_SAMPLE_BYTES].decode(errors="replace").splitlines()[: len(rows)]
    for line in filter(_ALIGNED.search, lines):
        if max(hints.matches(line.split()), hints.matches(_ALIGNED.split(line))) >= max(header.matches, 2):
            return "its columns are aligned with spaces, at a fixed width. Export it as CSV."
    for cells in map(filled_cells, rows if b'"' in start else ()):
        if len(cells) == 1 and hints.matches(re.split(f"[{_DELIMITERS}]", cells[0].replace('"', ""))) > 1:
            return (
                "each line is in quotes, as one cell. A spreadsheet does that to a CSV file that it opened "
                "without splitting the columns. Use the original, or split them with Text to Columns."
            )
    return None


def _rank(header: Header, rows: list[Row]) -> tuple[float, ...]:
    width, filled = len(header.names), sum(map(any, rows))
    from_header = [row for row in rows[max(header.row - 1, 0) :] if any(row)]
    agreeing = sum(len(row) >= width and not any(row[width:]) for row in from_header) / filled
    # Rows that are a cell or so short or long are a fault of the table, not a sign that there is none.
    near = sum(len(row) > max(width // 2, 1) and not any(row[width + 1 :]) for row in from_header) / filled
    return header.matches, width > 1 and near > 0.3, agreeing, width, any(len(row) > 1 for row in rows)
