"""The corrections that the data itself supports.

These are near misses of an allowed value or of a far more common one, and a group's usual value.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import polars as pl
from rapidfuzz.distance import OSA

from dataval.cells import series_as_text
from dataval.correcting.actions import replace_in_columns
from dataval.correcting.usual import agreed_values
from dataval.engine.distinct_values import counted_cells, judged
from dataval.engine.result import ColumnResult, Result
from dataval.readers.corrected.lines import KEYS, as_lines
from dataval.report.rows import source_names
from dataval.rules.column import AllowedValues, Unique
from dataval.rules.failures import MOST_DISTINCT, added_up
from dataval.support.names import loose
from dataval.support.slips import FAR_MORE, SHORT, nearest

_MOST_COMMON = 1000
_NOTE_COLUMNS = dict.fromkeys(("column", "old", "note"), pl.String)
_TRUTHS = ("true", "false", "yes", "no")


@dataclass(frozen=True)
class NearMiss:
    column: ColumnResult
    old: str
    new: str
    rows: int
    note: str
    is_likely: bool
    """It breaks a firm rule, or a soft one just once.

    Otherwise it may well be right, as Cortland is beside Portland.
    """


def near_misses(result: Result, names: Iterable[str]) -> list[NearMiss]:
    """In these columns. A value that is equally near to two others is left alone."""
    columns = [column for name in names if _may_have_slips(column := result.columns[name])]
    counts = counted_cells(result, [column.subject.positions[0] for column in columns])
    return [
        miss
        for column in columns
        for miss in _near_misses(column, added_up([counts[column.subject.positions[0]]]))
    ]


def as_corrections(
    result: Result, misses: Iterable[NearMiss], usual: Iterable[pl.DataFrame] = ()
) -> pl.DataFrame:
    """One line for each cell, apart from those that have been corrected already.

    The lines that give a group's `usual` value go before a near miss.
    """
    pairs: dict[int, dict[str, str]] = defaultdict(dict)
    notes, names, parts = {}, source_names(result), []
    for miss in misses:
        position = miss.column.subject.positions[0]
        pairs[position][miss.old], notes[names[position], miss.old] = miss.new, miss.note
    if pairs:
        noted = pl.DataFrame([(*cell, note) for cell, note in notes.items()], _NOTE_COLUMNS, orient="row")
        parts.append(replace_in_columns(result, pairs).drop("note").join(noted, ["column", "old"]))
    cell = ["file", "row", "column"]
    lines = pl.concat(map(as_lines, [pl.DataFrame(), *usual, *parts])).unique(cell, keep="first")
    lines = lines.join(as_lines(result.corrections), cell, "anti", nulls_equal=True)
    return lines.sort(cell).select(KEYS if result.source.origin.names_files else KEYS[:-1])


def suggested_corrections(result: Result) -> pl.DataFrame:
    misses = near_misses(result, result.columns if result.is_complete else ())
    return as_corrections(result, misses, [lines for _, lines in agreed_values(result)])


def _may_have_slips(column: ColumnResult) -> bool:
    holds_words = column.harmonizer and (column.harmonizer.gives_text or column.column.type == "boolean")
    return bool(column.is_read and holds_words and not column.computation) and not any(
        isinstance(rule, Unique) for rule in column.rules
    )


def _near_misses(column: ColumnResult, counts: pl.DataFrame) -> Iterator[NearMiss]:
    listed = next((rule for rule in column.rules if isinstance(rule, AllowedValues)), None)
    allowed = _TRUTHS if column.column.type == "boolean" else listed.value if listed else None
    is_firm = listed is None or listed.severity != "warning"
    if allowed is None and (counts.height > 10 * MOST_DISTINCT or not (counts["rows"] >= FAR_MORE).any()):
        return
    cells = judged(column, counts)
    cells = cells.with_columns(old=series_as_text(cells["raw"]), text=series_as_text(cells["value"]))
    cells = cells.with_columns(
        pl.coalesce("text", pl.when(pl.col("problem").is_not_null()).then("old")).alias("text")
    ).drop_nulls(["old", "text"])
    cells = cells.with_columns(total=pl.col("rows").sum().over("text")).sort(
        "total", descending=True, maintain_order=True
    )
    common = dict(
        cells.filter(~pl.col("fails"), pl.col("total") >= FAR_MORE)
        .head(_MOST_COMMON)[["text", "total"]]
        .iter_rows()
    )
    targets = list(allowed or common)
    spellings = list(map(loose, targets))
    suspects = (
        cells.filter(~pl.col("text").is_in(targets))
        if allowed
        else cells.filter(pl.col("total") * FAR_MORE <= pl.col("total").max())
    )
    for old, text, rows, total in suspects.head(MOST_DISTINCT)[["old", "text", "rows", "total"]].iter_rows():
        rivals = (
            spellings
            if allowed
            else [s for s, t in zip(spellings, targets, strict=True) if common[t] >= FAR_MORE * total]
        )
        near = nearest(text, targets, rivals)
        slips = OSA.distance(loose(text), loose(near[0])) if len(near) == 1 else None
        if slips == 0 or (slips and len(loose(text)) >= SHORT + (not allowed) and (allowed or slips == 1)):
            note = (
                "close to an allowed value"
                if allowed
                else f"close to a value that {common[near[0]]:,} rows have"
            )
            yield NearMiss(
                column, old, near[0], rows, note, bool(allowed) and (is_firm or not slips or total == 1)
            )
