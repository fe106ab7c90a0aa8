"""Corrected rejected rows, or a corrected sender's workbook, as the corrections that they make to the
original."""

from collections.abc import Iterator
from functools import reduce
from operator import or_

import polars as pl

from dataval.cells import as_mixed, is_castable, is_text, series_as_text
from dataval.correcting.natives import MISREAD, as_column_text, harmonizer_for
from dataval.engine.result import Result
from dataval.engine.stream import JudgedBatch
from dataval.errors import ReadError
from dataval.readers.batches import FILE, MISSHAPEN, ROW, cell_column
from dataval.readers.corrected.fitting import path_meant
from dataval.readers.corrected.lines import SET, as_lines, row_numbers
from dataval.readers.corrected.row_text import RowFormat
from dataval.readers.layout.matching import match_names
from dataval.readers.resubmitted.source import Resubmission
from dataval.report.rows import source_names

_OTHER_ROW = "it seems to come from another file, since that row passes here or is quite different"


def shared_columns(returned: Resubmission, original: Result) -> dict[int, int]:
    """For the original's columns by position, where the returned rows have them.

    Empty if they are another table's.
    """
    names = source_names(original)
    matches = match_names(dict.fromkeys(names.values(), ()), returned.written_names)
    shared = {position: at for position, name in names.items() if (at := matches[name].position) is not None}
    return shared if "_row" in returned.written_names and 2 * len(shared) > len(names) else {}


def differences(returned: Resubmission, original: Result) -> pl.DataFrame:
    """A line for each cell that differs, and for each misshapen row that has been put right."""
    reading, shared = returned.read(), shared_columns(returned, original)
    rows = pl.concat([returned.empty_batch(), *reading], how="diagonal")
    causes = [notice.text for notice in reading.notes.notices if notice.severity == "error"]
    unknown = [name for at, name in enumerate(returned.header) if name and at not in shared.values()]
    if shared and unknown and len(shared) < len(original.positions):
        causes.append(f"{original.name} has no column {unknown[0]}. Give it the header that it had.")
    if causes or not shared:
        cause = causes[0] if causes else f"It needs `_row` and the columns of {original.name}."
        raise ReadError(f"Cannot read {returned.origin.name} as corrections. {cause}")
    keys = [ROW, FILE] if original.source.origin.names_files else [ROW]
    rows = rows.with_columns(
        line=ROW, row=returned.own_column(rows, "_row"), file=returned.own_column(rows, "_file")
    )
    paths = [member.path for member in original.source.origin.members]
    meant = {file: path_meant(file, paths) or file for file in rows[FILE].unique()}
    rows = rows.with_columns(row_numbers(pl.col(ROW)), pl.col(FILE).replace(meant))

    parts: list[pl.DataFrame] = []
    found = [rows["line"].clear()]
    for batch in original.batches():
        pairs = batch.raw.select(keys).with_row_index("at").join(rows, keys, maintain_order="left")
        if pairs.height:
            parts += _lines(batch.gather(pairs["at"]), pairs, shared, returned.origin.is_excerpt)
            found.append(pairs["line"])
    strays = rows.filter(~pl.col("line").is_in(pl.concat(found).implode()))
    place = "`_file` and `_row` are" if paths else "`_row` is"
    parts.append(strays.select("line", fault=pl.lit(f"its {place} no data row of {original.name}")))
    return pl.concat(map(as_lines, parts)).sort("line", maintain_order=True)


def _lines(
    before: JudgedBatch, after: pl.DataFrame, shared: dict[int, int], were_rejected: bool
) -> Iterator[pl.DataFrame]:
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
    if were_rejected:
        is_edited = reduce(or_, (own["differs"] for own in cells.values()), is_misshapen & False)
        is_other |= is_edited & ~before.is_rejected
    yield place.filter(is_other & ~is_misshapen).with_columns(fault=pl.lit(_OTHER_ROW))
    yield place.with_columns(fault=after[MISSHAPEN]).filter(is_misshapen & ~was_misshapen)
    is_compared = ~(is_other | was_misshapen | is_misshapen)
    for position, own in cells.items():
        yield (
            place.hstack(own[["old", "new", "fault"]])
            .filter(own["differs"] & is_compared)
            .with_columns(column=pl.lit(names[position]))
        )
    repaired = (was_misshapen & ~is_misshapen & (len(cells) == len(names))).arg_true()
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
    cells = as_mixed(returned.alias("returned"))
    if differs.any() and not is_text(raw.dtype):
        differs &= ~(as_mixed(raw).struct.field("native") & _is_respelled(old, cells)).fill_null(False)
    if differs.any() and (harmonizer := harmonizer_for(result, position, cells)):
        was, now = harmonizer.values(as_mixed(raw)), harmonizer.values(cells)
        differs &= was["failed"] | now["failed"] | was["value"].ne_missing(now["value"])
        written = as_column_text(harmonizer, cells)
        new, has_no_text = written.fill_null(new).replace("", None), written.is_null() & new.is_not_null()
    fault = pl.when(has_no_text).then(pl.lit(MISREAD))
    return pl.DataFrame({"old": old, "new": new, "differs": differs, "failed": failed}).with_columns(
        fault=fault
    )


def _is_respelled(old: pl.Series, returned: pl.Series) -> pl.Series:
    """Whether a number, date or flag has only been through a file: 1 as 1.0, true as TRUE, or cut to 15
    digits."""
    new = returned.struct.field("text")
    gists = [text.str.to_lowercase().str.replace(r"(?: 00:00:00|\.0+)$", "") for text in (old, new)]
    before, after = (text.cast(pl.Float64, strict=False) for text in (old, new))
    is_near = returned.struct.field("native") & ((before - after).abs() <= before.abs() * 6e-15)
    return (gists[0] == gists[1]) | (old.str.contains("[.e]") & ((before == after) | is_near))
