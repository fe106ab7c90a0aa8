"""Suggestions about how a file is read: its encoding, sheet, header and footer, and its short rows."""

import calendar
import re
from collections.abc import Iterator
from functools import partial

import polars as pl

from dataval.engine.findings import Code, Finding
from dataval.engine.result import Result
from dataval.readers.layout.footer import TailRow, first_like_data, tail_rows
from dataval.readers.layout.row_kinds import is_summary_label
from dataval.schema import edits
from dataval.suggest.suggestion import Suggestion
from dataval.support.phrases import clipped, counted

_TAIL_ROWS = 60
_LAST_ROWS = 3
"""Unless one of them is rejected, no footer is in the way, and the source is not read again."""
_REMARK = re.compile(
    r"\W{3,}|.*:( .*)?|\W*(printed|generated|exported|created|page \d|end of|copyright|©).*"
    r"|\W*\d[\d,.]* (rows?|records?|lines?)\b.*",
    re.IGNORECASE,
)
_CHANGING_WORD = re.compile(
    rf"(\d[\d,.]*\d|\d|\b(?:{'|'.join(filter(None, [*calendar.month_name, *calendar.day_name]))})\b)"
)


def layout_suggestions(result: Result) -> Iterator[Suggestion]:
    """For each finding the likeliest first."""
    footer = _footer(result)
    yield from [footer] if footer else []
    for finding in result.findings:
        for choice in finding.choices:
            edit = partial(edits.set_read_option, key=choice.key, value=choice.value)
            yield Suggestion(choice.action, "settles how the file is read", result.rows, finding, edit)
        is_all_footer = footer and footer.finding is finding and footer.fixed == finding.failed_rows
        if (
            finding.code == Code.ROW_SHAPE
            and (short := min(result.notes.short_rows, finding.failed_rows or 0))
            and not is_all_footer
        ):
            edit = partial(edits.set_read_option, key="pad_short_rows", value="true")
            yield Suggestion(
                "Take the cells that short rows lack as empty", _effect(short, finding), short, finding, edit
            )


def _footer(result: Result) -> Suggestion | None:
    """Skip closing rows by their label, so that a later file without them loses nothing."""
    last = min(_LAST_ROWS, result.rows)
    if result.notes.layout.header_row is None or not result.rejected.mask(result.rows - last, last).any():
        return None
    tail = pl.DataFrame()
    for batch in result.batches(range(width := len(result.plan.header))):
        tail = pl.concat([tail, batch.raw.tail(_TAIL_ROWS)], how="diagonal").tail(_TAIL_ROWS)
    rows, first = tail_rows(tail, width), result.rows - tail.height
    indices = {number: first + offset for offset, number in enumerate(tail["row"])}
    rejected = {number for number, index in indices.items() if result.rejected.mask(index, 1)[0]}

    for start in range(1, len(rows)):
        footer, pattern = rows[start:], _label_pattern(rows[start].filled[0])
        if (
            _is_closing(footer[0])
            and all(row.number in rejected or _is_closing(row) for row in footer)
            and not first_like_data(footer, rows[:start], width)
            and not any(re.search(pattern, row.filled[0]) for row in footer[1:])
        ):
            index = indices[footer[0].number]
            fixed = [
                (int(f.rows.mask(index, result.rows - index).sum()), f) for f in result.rejecting if f.rows
            ]
            count, finding = max(fixed, key=lambda pair: pair[0])
            earlier = result.schema.read.footer_from
            edit = partial(
                edits.set_read_option, key="footer_from", value="|".join(filter(None, [earlier, pattern]))
            )
            action = f'Skip the footer that starts at "{clipped(footer[0].filled[0], 30)}"'
            return Suggestion(action, _effect(count, finding), count, finding, edit) if count else None
    return None


def _is_closing(row: TailRow) -> bool:
    """Whether the row opens with a label that no row of data would have, in this file or a later one."""
    return is_summary_label(row.filled[0]) or (
        len(row.filled) <= 2 and bool(_REMARK.fullmatch(row.filled[0]))
    )


def _label_pattern(label: str) -> str:
    """A pattern for the whole label, open to other numbers and dates, and to other text after a colon."""
    start, colon, _ = label.partition(": ")
    parts = _CHANGING_WORD.split(start + colon.strip())
    pattern = "".join(
        re.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", part)
        if not index % 2
        else r"[\d,.]+"
        if part[0].isdigit()
        else r"\w+"
        for index, part in enumerate(parts)
    )
    return f"^{pattern}" if colon else f"^{pattern}$"


def _effect(fixed: int, finding: Finding) -> str:
    return f"fixes {fixed:,} of {counted(finding.failed_rows or 0, 'row', grouped=True)}"
