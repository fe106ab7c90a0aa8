"""Corrected rejected rows, or a corrected sender's workbook, as the corrections that they make to the
original."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from operator import or_

import polars as pl

from dataval.cells import MIXED, as_mixed, is_castable, is_text, series_as_text
from dataval.engine.harmonizing.harmonizer import Harmonizer
from dataval.engine.result import Result
from dataval.engine.stream import JudgedBatch
from dataval.errors import ReadError
from dataval.parsing.evidence import Clue, Evidence
from dataval.readers.batches import FILE, MISSHAPEN, ROW, cell_column
from dataval.readers.corrected.lines import SET, as_lines, row_numbers
from dataval.readers.corrected.row_text import RowFormat
from dataval.readers.resubmitted.source import Resubmission
from dataval.report.rows import source_names

_OTHER_ROW = "most of its cells differ from those of that row, so it seems to come from another file"


def shared_columns(returned: Resubmission, original: Result) -> dict[int, int]:
    """For the original's columns by position, where the returned rows have them.

    Empty if they are another table's.
    """
    own, names = (
        {name: position for position, name in enumerate(returned.written_names)},
        source_names(original),
    )
    shared = {position: own[name] for position, name in names.items() if name in own}
    return shared if "_row" in own and 2 * len(shared) > len(names) else {}


def differences(returned: Resubmission, original: Result) -> pl.DataFrame:
    """A line for each cell that differs, and for each misshapen row that has been put right."""
    reading, shared = returned.read(), shared_columns(returned, original)
    rows = pl.concat([returned.empty_batch(), *reading], how="diagonal")
    causes = [notice.text for notice in reading.notes.notices if notice.severity == "error"]
    if causes or not shared:
        cause = causes[0] if causes else f"It needs `_row` and the columns of {original.name}."
        raise ReadError(f"Cannot read {returned.origin.name} as corrections. {cause}")
    keys = [ROW, FILE] if original.source.origin.names_files else [ROW]
    rows = rows.with_columns(
        line=ROW, row=returned.own_column(rows, "_row"), file=returned.own_column(rows, "_file")
    )
    rows = rows.with_columns(row_numbers(pl.col(ROW)))

    parts: list[pl.DataFrame] = []
    found = [rows["line"].clear()]
    for batch in original.batches():
        pairs = batch.raw.select(keys).with_row_index("at").join(rows, keys, maintain_order="left")
        if pairs.height:
            parts += _lines(batch.gather(pairs["at"]), pairs, shared)
            found.append(pairs["line"])
    strays = rows.filter(~pl.col("line").is_in(pl.concat(found).implode()))
    parts.append(strays.select("line", fault=pl.lit(f"its `_row` is no data row of {original.name}")))
    return pl.concat(map(as_lines, parts)).sort("line", maintain_order=True)


def _lines(before: JudgedBatch, after: pl.DataFrame, shared: dict[int, int]) -> Iterator[pl.DataFrame]:
    """`before` and `after` hold the same rows."""
    result, names = before.result, source_names(before.result)
    place = after.select("line", "row", "file", action=pl.lit(SET))
    was_misshapen, is_misshapen = before.raw[MISSHAPEN].is_not_null(), after[MISSHAPEN].is_not_null()
    cells = {
        position: _compared(before, position, after[cell_column(at)])
        for position, at in shared.items()
        if is_castable(result.source.columns[position].dtype)
    }

    def mostly_differ(among: pl.Expr) -> pl.Series:
        votes = (
            own.select(pl.when(among).then(pl.col("differs") * 2 - 1).otherwise(0)).to_series()
            for own in cells.values()
        )
        return sum(votes, pl.zeros(after.height, pl.Int32, eager=True)) > 0

    is_filled = pl.coalesce("old", "new").is_not_null()
    is_other = ~was_misshapen & mostly_differ(is_filled) & mostly_differ(is_filled & ~pl.col("failed"))
    yield place.filter(is_other & ~is_misshapen).with_columns(fault=pl.lit(_OTHER_ROW))
    yield place.with_columns(fault=after[MISSHAPEN]).filter(is_misshapen & ~was_misshapen)
    is_compared = ~(is_other | was_misshapen | is_misshapen)
    for position, own in cells.items():
        yield (
            place.hstack(own[["old", "new", "fault"]])
            .filter(own["differs"] & is_compared)
            .with_columns(column=pl.lit(names[position]))
        )
    repaired = (was_misshapen & ~is_misshapen).arg_true()
    texts = [
        RowFormat.of(result.source, place["file"][at]).joined({p: own["new"][at] for p, own in cells.items()})
        for at in repaired
    ]
    yield place[repaired].with_columns(new=pl.Series(texts, dtype=pl.String))


def _compared(before: JudgedBatch, position: int, returned: pl.Series) -> pl.DataFrame:
    """For each cell its `old` and `new` text, whether it `differs`, whether it had `failed`, and any
    `fault`."""
    result, raw = before.result, before.source_cells(position)
    old, new = (series_as_text(cells).replace("", None) for cells in (raw, returned))
    differs, has_no_text = old.ne_missing(new), pl.repeat(False, len(raw), eager=True)
    failed = reduce(or_, (before.fails(f) for f in result.findings if position in f.positions), has_no_text)
    column = next((column for column in result.columns.values() if column.position == position), None)
    if differs.any() and not is_text(raw.dtype):  # A spreadsheet holds a typed 1.50 as 1.5.
        is_same_number = old.cast(pl.Float64, strict=False) == new.cast(pl.Float64, strict=False)
        is_native = as_mixed(raw).struct.field("native") & as_mixed(returned).struct.field("native")
        differs &= ~(is_same_number & is_native).fill_null(False)
    if differs.any() and column and column.tally and column.column.type not in (None, "string"):
        cells = as_mixed(returned)
        source = replace(result.source.columns[position], dtype=MIXED)
        known = column.tally.evidence | Evidence(Clue.LONE_COMMA | Clue.TWO_ORDERS)
        natives = cells.filter(cells.struct.field("native"))
        harmonizer, _ = Harmonizer.of(column.column, result.schema.read, source).settled_on(natives, known)
        was, now = harmonizer.values(as_mixed(raw)), harmonizer.values(cells)
        differs &= was["failed"] | now["failed"] | was["value"].ne_missing(now["value"])
        written = _written_as_text(harmonizer, new, now["value"])
        new, has_no_text = written.fill_null(new), written.is_null() & new.is_not_null()
    fault = pl.when(has_no_text).then(pl.lit("a number or date in it would be misread here. Type it as text"))
    return pl.DataFrame({"old": old, "new": new, "differs": differs, "failed": failed}).with_columns(
        fault=fault
    )


def _written_as_text(harmonizer: Harmonizer, texts: pl.Series, values: pl.Series) -> pl.Series:
    """Text that the column reads as these values, or null.

    As text, the number 1.299 might be read as 1299.
    """
    spellings = [texts, texts.str.replace(".", ",", literal=True), texts + "0"]
    for pattern in harmonizer.parser.spelling.date_formats if harmonizer.parser else ():
        with suppress(pl.exceptions.PolarsError):
            spellings.append(values.dt.to_string(pattern))
    written = texts.clear(len(texts))
    for spelling in spellings:
        if written.null_count() > texts.null_count():
            is_right = harmonizer.values(as_mixed(spelling))["value"].eq_missing(values)
            written = written.fill_null(pl.select(pl.when(is_right).then(spelling)).to_series())
    return written
