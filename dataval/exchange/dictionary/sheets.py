"""A dictionary's rows as text, sheet by sheet."""

from dataclasses import dataclass

from dataval.cells import series_as_text
from dataval.errors import ReadError
from dataval.exchange.dictionary.roles import USUAL, Chosen
from dataval.readers import Sheet, open_source
from dataval.readers.batches import MISSHAPEN, ROW, cell_column
from dataval.readers.files import File
from dataval.readers.formats import is_workbook
from dataval.readers.layout.header import LayoutHints
from dataval.readers.source import Source, label
from dataval.readers.stacking.archive import is_archive
from dataval.readers.workbook.opening import open_book
from dataval.schema.load import read_options
from dataval.support.names import distinct

MOST_ROWS, MOST_COLUMNS = 20_000, 500


@dataclass(frozen=True)
class Row:
    number: int
    cells: dict[str, str]
    misshapen: str | None


@dataclass(frozen=True)
class Page:
    sheet: str | None
    source: Source

    @property
    def header(self) -> list[str]:
        names = self.source.header
        return distinct(" ".join(label(names, at).split()) for at in range(min(len(names), MOST_COLUMNS)))

    def rows(self) -> list[Row]:
        rows: list[Row] = []
        header = self.header
        for batch in self.source.read():
            if len(rows) + batch.height > MOST_ROWS or len(self.source.header) > MOST_COLUMNS:
                limits = f"{MOST_ROWS:,} rows and {MOST_COLUMNS} columns"
                raise ReadError(
                    f"Cannot read {self.source.origin.name}: a data dictionary has at most {limits}."
                )
            texts = (series_as_text(batch[cell_column(at)]).fill_null("") for at in range(len(header)))
            for number, misshapen, *cells in zip(batch[ROW], batch[MISSHAPEN], *texts, strict=True):
                rows.append(Row(number, dict(zip(header, map(str.strip, cells), strict=True)), misshapen))
        return rows


def pages(file: File, chosen: Chosen) -> tuple[list[Page], list[str]]:
    """Also says which sheets could not be read."""
    names = tuple((role, *usual, *filter(None, [chosen.get(role)])) for role, usual in USUAL.items())
    # A last row that describes a column called "total" is no footer.
    read = read_options({"footer_rows": "0", "pad_short_rows": "true"})
    hints = LayoutHints(read, names, frozenset(USUAL))
    if is_archive(file) or not is_workbook(file):
        return [Page(None, open_source(file, hints))], []
    found, notices, book = [], [], file.with_parts_kept()
    for sheet, is_visible in open_book(book).visible.items():
        try:
            if is_visible:
                found.append(Page(sheet, open_source(Sheet(book, sheet), hints)))
            else:
                notices.append(f"Left out: the hidden sheet {sheet}.")
        except ReadError as error:
            notices.append(f"Left out: the sheet {sheet}. {error}")
    return found, notices
