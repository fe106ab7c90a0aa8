"""The table of corrections, in which each line sets one cell or row, or excludes one row."""

import polars as pl

from dataval.cells import as_mixed, series_as_text
from dataval.errors import ReadError
from dataval.readers.batches import MISSHAPEN, ROW, cell_column
from dataval.readers.layout.matching import match_names
from dataval.readers.layout.row_shape import IS_SHORT
from dataval.readers.resubmitted.guard import unguarded
from dataval.readers.source import Source

SET, EXCLUDE = "set", "exclude"
KEYS = ("action", "row", "column", "old", "new", "note", "file")
LINES = pl.Schema(dict.fromkeys(KEYS, pl.String) | {"row": pl.Int64, "line": pl.Int64, "fault": pl.String})
"""Besides the `KEYS`: where the line stands in its own file, and why it cannot be applied.

Empty text is null.
"""


def as_lines(frame: pl.DataFrame) -> pl.DataFrame:
    """A frame with some of the columns of `LINES`, with all of them."""
    lines = (
        pl.concat([pl.DataFrame(schema=LINES), frame], how="diagonal_relaxed")
        .select(LINES.names())
        .cast(LINES)
    )
    return lines.with_columns(pl.col(pl.String).replace("", None))


def with_fault(lines: pl.DataFrame, condition: pl.Expr, fault: pl.Expr | str) -> pl.DataFrame:
    """Give the lines that meet the condition this fault, unless they have one."""
    text = pl.lit(fault) if isinstance(fault, str) else fault
    return lines.with_columns(fault=pl.coalesce("fault", pl.when(condition).then(text)))


def row_numbers(text: pl.Expr) -> pl.Expr:
    return text.str.strip_chars().str.strip_suffix(".0").cast(pl.Int64, strict=False)


def read_lines(source: Source) -> pl.DataFrame:
    """If it has `new`, the lines also say whether that `is_native`: a number or date, not text."""
    matches = match_names(dict.fromkeys(KEYS, ()), source.header)
    positions = {key: match.position for key, match in matches.items() if match.position is not None}
    reading = source.read()
    cells = pl.concat([source.empty_batch(), *reading], how="diagonal")
    texts = pl.DataFrame({key: series_as_text(cells[cell_column(p)]) for key, p in positions.items()})
    needed = (
        KEYS[:5]
        if "action" not in positions or texts["action"].str.contains(f"(?i){SET}").any()
        else KEYS[:2]
    )
    causes = [
        f"It needs one column called {key}, as in {','.join(KEYS[:6])}."
        for key in needed
        if key not in positions
    ]
    causes += [notice.text for notice in reading.notes.notices if notice.severity == "error"]
    if causes:
        raise ReadError(f"Cannot read {source.origin.name} as corrections. {causes[0]}")
    if source.notes.layout.format == "CSV":
        texts = texts.with_columns(unguarded(pl.col(key)).alias(key) for key in positions)
    # A line may stop before its note, but a `set` that stops before `new` must not empty its cell.
    is_cut = (texts["action"].str.to_lowercase() != EXCLUDE) & texts.get_column(
        "new", default=cells[ROW]
    ).is_null()
    is_faulty = ~cells.get_column(IS_SHORT, default=is_cut & False).fill_null(False) | is_cut
    shape = pl.when(is_faulty).then(cells[MISSHAPEN] + ". Give it every comma, and quote text that has one")
    action = pl.col("action").str.strip_chars().str.to_lowercase()
    lines = as_lines(texts.with_columns(action, row=row_numbers(pl.col("row")), line=cells[ROW], fault=shape))
    lines = with_fault(
        lines,
        ~pl.col("action").is_in([SET, EXCLUDE]).fill_null(False),
        "its action is neither set nor exclude",
    )
    is_unplaced = (pl.col("action") == EXCLUDE) & pl.col("column").is_null() & pl.col("old").is_not_null()
    lines = with_fault(lines, is_unplaced, "it gives an old text, but no column")
    if "new" in positions:
        lines = lines.with_columns(
            is_native=as_mixed(cells[cell_column(positions["new"])]).struct.field("native")
        )
    return with_fault(lines, pl.col("row").is_null(), "its row is not a number")
