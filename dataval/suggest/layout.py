"""Suggestions about rows that are not data, or not whole."""

import re
from collections.abc import Iterator
from functools import partial

import polars as pl

from dataval.engine.findings import Finding
from dataval.phrases import clipped, counted
from dataval.readers.source import MISSHAPEN
from dataval.report.details import as_text
from dataval.report.summary import Summary
from dataval.schema import edits
from dataval.suggest.suggestion import Suggestion

_MOST_FOOTER_ROWS = 30
_SUMMARY_LABEL = re.compile(
    r"\W*(grand |sub)?(totals?|sum|summe|gesamt|average|mean|count|end of)\b", re.IGNORECASE
)


def layout_suggestions(summary: Summary) -> Iterator[Suggestion]:
    yield from _footer(summary)
    for finding in summary.run.findings:
        if finding.check == "Row Shape" and finding.values is not None:
            short = int(finding.values.filter(pl.col("raw").str.starts_with("only"))["rows"].sum())
            edit = partial(edits.set_read_option, key="pad_short_rows", value="true")
            if short:
                yield Suggestion(
                    "Take the cells that short rows lack as empty",
                    _effect(short, finding),
                    short,
                    finding,
                    edit,
                )


def _footer(summary: Summary) -> Iterator[Suggestion]:
    run, reread, tail = summary.run, summary.reread, pl.DataFrame()
    if (
        run.source.layout.header_row is not None
        and run.rows > 1
        and reread.rejected_set.mask(run.rows - 1, 1).any()
    ):
        for _, batch in reread.batches(list(reread.source_names)):
            tail = pl.concat([tail, batch.tail(_MOST_FOOTER_ROWS)], how="diagonal")
        tail = tail.tail(min(_MOST_FOOTER_ROWS, run.rows - 1))
    if not (closing := tail.height):
        return
    positions, rejected = list(reread.source_names), reread.rejected_set
    rows = [[cell for cell in row[1:] if cell and cell.strip()] for row in as_text(tail, positions).rows()]
    count = 0
    for cells, shape, is_rejected in zip(
        rows[::-1], tail[MISSHAPEN][::-1], rejected.mask(run.rows - closing, closing)[::-1], strict=True
    ):
        is_label = bool(cells) and any(map(str.isalpha, "".join(cells[:2])))
        sparse = 2 * len(cells) <= len(positions) and (shape or len(cells) <= 2)
        if not (is_rejected and is_label and (sparse or _SUMMARY_LABEL.match(cells[0]))):
            break
        count += 1
    if not count:
        return
    # Stating the number takes the place of the closing rows that were recognized unasked.
    skipped = run.schema.read.footer_rows or sum(len(notice.examples) for notice in run.source.notices)
    edit = partial(edits.set_read_option, key="footer_rows", value=str(skipped + count))
    start = clipped(rows[-count][0], 30)
    action = f'Always skip the last {counted(skipped + count, "row")} as a footer ("{start}")'
    for finding in reread.rejecting:
        if finding.rows is not None and (fixed := int(finding.rows.mask(run.rows - count, count).sum())):
            yield Suggestion(action, _effect(fixed, finding), fixed, finding, edit)


def _effect(fixed: int, finding: Finding) -> str:
    return f"fixes {fixed:,} of {counted(finding.failed_rows or 0, 'row', grouped=True)}"
