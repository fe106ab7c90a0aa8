"""A workbook for the sender: what is wrong, and the data with each failing cell marked and explained."""

from collections import defaultdict
from typing import BinaryIO

import polars as pl

from dataval.report.sheets import HEADING, Book, Style, new_book, refuse_too_many_rows, sheet_rows
from dataval.report.summary import Summary
from dataval.report.tables import Written

_MOST_NOTES = 5000
"""Excel crawls with more. Past these, the `_reasons` column still explains every row."""
_MARKS: dict[str, Style] = {
    "error": {"bg_color": "#F8D0CC", "bold": True},
    "warning": {"bg_color": "#FCEBC0", "italic": True},
}
_HOW_TO_USE = (
    "In the sheet Data, cells with errors are red and bold, and warnings are yellow and in italics. "
    "The last column says why. Correct the cells and send this workbook back as it is."
)


def write_annotated(summary: Summary, file: BinaryIO) -> Written:
    refuse_too_many_rows(summary.rows + 1)
    with new_book(file) as book:
        _add_summary(book, summary)
        _add_data(book, summary)
    return Written(summary.rows)


def _add_summary(book: Book, summary: Summary) -> None:
    sheet, findings = book.sheet("Summary"), summary.for_people()
    for column, width in enumerate([10, 26, 18, 70, 40]):
        sheet.worksheet.set_column(column, column, width)
    sheet.add_row([summary.source], {0: {"bold": True, "font_size": 14}})
    sheet.add_row([summary.verdict], {0: {"bold": True}})
    sheet.add_row([_HOW_TO_USE if findings.height else None])
    sheet.add_row([])
    sheet.add_row(findings.columns, dict.fromkeys(range(findings.width), HEADING))
    wrapped: Style = {"text_wrap": True, "valign": "top"}
    for row in findings.iter_rows():
        sheet.add_row(row, dict.fromkeys(range(findings.width), wrapped) | {0: {**wrapped, **_MARKS[row[0]]}})


def _add_data(book: Book, summary: Summary) -> None:
    sheet, rows, notes = book.sheet("Data"), summary.reread, 0
    columns = {position: column for column, position in enumerate(rows.source_names)}
    # Errors come last, so that their mark wins in a cell that has both.
    findings = sorted(summary.run.findings, key=lambda finding: finding.severity == "error")
    for start, batch in rows.batches(list(columns)):
        data = rows.with_reasons(start, batch, pl.repeat(True, batch.height, eager=True), findings, "xlsx")
        if not sheet.rows:
            sheet.add_header(data.columns)
            sheet.worksheet.set_column(data.width - 1, data.width - 1, 80)
            sheet.worksheet.autofilter(0, 0, summary.rows, data.width - 1)
        marks: dict[int, dict[int, Style]] = defaultdict(dict)
        reasons: dict[tuple[int, int], list[str]] = defaultdict(list)
        for finding, cells in rows.failing(findings, start, batch):
            for row, reason in cells.select("at", "reason").iter_rows():
                for column in [columns[position] for position in finding.positions] or [data.width - 1]:
                    marks[row][column] = _MARKS[finding.severity]
                    reasons[row, column].append(reason)
        for row, values in enumerate(sheet_rows(data)):
            for column in marks.get(row, ()) if notes < _MOST_NOTES else ():
                note = "\n".join(reasons[row, column])[:2000]
                sheet.worksheet.write_comment(sheet.rows, column, note, {"x_scale": 2.5})
                notes += 1
            sheet.add_row(values, marks.get(row))
