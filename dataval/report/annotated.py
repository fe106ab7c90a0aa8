"""A workbook for the sender: what is wrong, and the data with each failing cell marked and explained."""

from collections import defaultdict
from collections.abc import Iterable
from typing import BinaryIO

import polars as pl

from dataval.engine.findings import TABLE, Finding
from dataval.engine.result import Result, worst_first
from dataval.engine.stream import JudgedBatch
from dataval.readers.workbook.choice import DATA_SHEET, SUMMARY_SHEET
from dataval.report.round_trip import RoundTripNotes
from dataval.report.rows import source_names, with_reasons
from dataval.report.sheets import HEADING, Book, Style, new_book, sheet_rows
from dataval.report.summary import findings_for_people
from dataval.report.tables import Written
from dataval.report.wording import without_schema_advice
from dataval.support.files import printable
from dataval.support.names import column_letters

_MOST_NOTES = 5000
"""Excel crawls with more. Past these, the `_reasons` column still explains every row."""
_MARKS: dict[str, Style] = {
    "error": {"bg_color": "#F8D0CC", "bold": True},
    "warning": {"bg_color": "#FCEBC0", "italic": True},
}
_HOW_TO_USE = (
    "In the sheet Data, cells with errors are red and bold, and warnings are yellow and in italics.",
    "The last column says why. Correct the cells and send this workbook back as it is.",
)


def write_annotated(result: Result, batches: Iterable[JudgedBatch], file: BinaryIO) -> Written:
    result.refuse_partial()
    with new_book(file) as book:
        _add_summary(book, result)
        _add_data(book, result, batches)
    return Written(result.rows)


def _add_summary(book: Book, result: Result) -> None:
    sheet, findings = book.sheet(SUMMARY_SHEET), findings_for_people(result)
    firsts = [_first_cell(result, finding) for finding in worst_first(result.findings)]
    findings = findings.drop("Check").with_columns(
        pl.col("Column or rule").replace(TABLE, "The whole table"),
        without_schema_advice(pl.col("What is wrong").cast(pl.String)),
        pl.Series("First in", firsts, pl.String),
    )
    widths = [10, 26, 70, 40, 10]
    for column, width in enumerate(widths):
        sheet.worksheet.set_column(column, column, width)
    sheet.worksheet.set_landscape()
    sheet.worksheet.fit_to_pages(1, 0)
    # The sender has no use for the folders that the file was kept in.
    sheet.add_row([printable(result.source.origin.short_name)], {0: {"bold": True, "font_size": 14}})
    sheet.add_row([result.verdict], {0: {"bold": True}})
    if findings.is_empty():
        return
    for line in _HOW_TO_USE:
        sheet.add_row([line])
    sheet.add_row([])
    sheet.add_row(findings.columns, dict.fromkeys(range(findings.width), HEADING))
    for row in findings.iter_rows():
        sheet.add_wrapped(row, widths, _MARKS[row[0]])


def _first_cell(result: Result, finding: Finding) -> str | None:
    """Its address in the sheet Data."""
    if finding.rows is None:
        return None
    column = result.positions.index(finding.positions[0]) if finding.positions else 0
    return f"{column_letters(column)}{finding.rows.mask(0, result.rows).arg_true()[0] + 2}"


def _add_data(book: Book, result: Result, batches: Iterable[JudgedBatch]) -> None:
    sheet, comments = book.sheet(DATA_SHEET), 0
    columns = {position: column for column, position in enumerate(result.positions)}
    # Errors come last, so that their mark wins in a cell that has both.
    findings = sorted(result.findings, key=lambda finding: finding.severity == "error")
    notes = RoundTripNotes(result, source_names(result), "xlsx")
    for batch in batches:
        data = with_reasons(batch, findings, notes, for_sender=True)
        if not sheet.rows:
            sheet.add_header_of(data)
            sheet.worksheet.set_column(data.width - 2, data.width - 2, 80)
            sheet.worksheet.set_column(data.width - 1, data.width - 1, options={"hidden": True})
            sheet.worksheet.autofilter(0, 0, result.rows, data.width - 1)
        marks: dict[int, dict[int, Style]] = defaultdict(dict)
        reasons: dict[tuple[int, int], list[str]] = defaultdict(list)
        for finding in (finding for finding in findings if batch.fails(finding).any()):
            cells = batch.failures(finding)
            for row, reason in cells.select("at", without_schema_advice(pl.col("reason"))).iter_rows():
                for column in [columns[position] for position in finding.positions] or [data.width - 2]:
                    marks[row][column] = _MARKS[finding.severity]
                    reasons[row, column].append(reason)
        for row, values in enumerate(sheet_rows(data)):
            for column in marks.get(row, ()) if comments < _MOST_NOTES else ():
                sheet.add_note(sheet.rows, column, "\n".join(reasons[row, column]), x_scale=2.5)
                comments += 1
            sheet.add_row(values, marks.get(row))
