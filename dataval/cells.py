"""Raw cells: how a column is held before it is harmonized, and how it is spelled in a report.

A raw column is text (delimited files), any Polars type (typed sources) or `MIXED`. In workbooks
and JSON one column can hold both text and native numbers, dates and booleans. `MIXED` spells each
native cell in its one standard way and flags it, so that no text convention is applied to it.
A workbook's number keeps what its format adds to its meaning: `01001`, `79%`, `€12.5`, `12.5 CHF`.
"""

from collections.abc import Sequence

import polars as pl

MIXED = pl.Struct({"text": pl.String, "native": pl.Boolean})
UNCALCULATED = "#UNCALCULATED"
"""The error cell that stands for a formula whose result the workbook does not hold."""
INCALCULABLE = "#INCALCULABLE"
"""The error cell that stands for a row in which `compute` cannot be calculated."""
DIGIT_GROUPS = r"(?:\([0-9]+\) ?|[0-9]+[- ])(?:[0-9]+[- ])*[0-9]+"
"""A code that a format lays out in groups, such as 01001-1234 or (030) 555-0100."""
MOST_DIGITS = 38
"""Of a decimal: all that 128 bits hold."""
EMPTY = "(empty)"
_SHORT_CHUNK = 1024
_FIRST_DAY, _LAST_DAY = -719_162, 2_932_896  # The years 1 to 9999, counted from 1970.
_TICKS_A_DAY = {"ms": 86_400_000, "us": 86_400_000_000}


def is_text(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.String | pl.Categorical | pl.Enum)


def is_castable(dtype: pl.DataType) -> bool:
    """Whether the cells are single values that a schema type could describe."""
    simple = pl.Boolean | pl.Date | pl.Datetime | pl.Time | pl.Duration | pl.Null
    return is_text(dtype) or dtype.is_numeric() or isinstance(dtype, simple) or dtype == MIXED


def as_text(cells: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """The cells as text, with nothing lost."""
    if dtype == pl.String:
        return cells
    if dtype == MIXED:
        return cells.struct.field("text").alias(cells.meta.output_name())
    if dtype.is_float() and dtype != pl.Float64:
        # Its shortest spelling would turn 1073741824 into 1073741800.
        wide = cells.cast(pl.Float64)
        is_whole = (wide == wide.floor()) & (wide.abs() < 2.0**63)
        text = pl.when(is_whole).then(wide.cast(pl.String)).otherwise(cells.cast(pl.String))
        return text.str.strip_suffix(".0")
    if dtype.is_float():
        return cells.cast(pl.String).str.strip_suffix(".0")
    if isinstance(dtype, pl.Date | pl.Datetime):
        clock = " %H:%M:%S%.f" + ("%:z" if dtype.time_zone else "") if isinstance(dtype, pl.Datetime) else ""
        text = pl.when(on_calendar(cells, dtype)).then(cells).dt.to_string(f"%Y-%m-%d{clock}")
        return text.fill_null(cells.to_physical().cast(pl.String) + " (outside the years 1 to 9999)")
    if dtype == pl.Time:
        return cells.dt.to_string("%H:%M:%S%.f")
    if isinstance(dtype, pl.Duration):
        return _hours_first(cells.to_physical(), {"ms": 3, "us": 6, "ns": 9}[dtype.time_unit])
    if is_castable(dtype):
        return cells.cast(pl.String)
    return cells.map_batches(_printed, return_dtype=pl.String)


def on_calendar(cells: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """Databases write "infinity" as a date so far off that Polars panics over it."""
    if isinstance(dtype, pl.Datetime) and dtype.time_unit == "ns":
        return cells.is_not_null()
    ticks = _TICKS_A_DAY[dtype.time_unit] if isinstance(dtype, pl.Datetime) else 1
    return cells.to_physical().is_between(_FIRST_DAY * ticks, (_LAST_DAY + 1) * ticks - 1)


def series_as_text(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.String:
        return cells
    if cells.dtype.is_integer():
        return cells.cast(pl.String)
    return cells.to_frame().select(as_text(pl.first().alias("cells"), cells.dtype)).to_series()


def as_mixed(cells: pl.Series) -> pl.Series:
    column = pl.first().alias("cells")
    mixed = pl.struct(text=as_text(column, cells.dtype), native=is_native(column, cells.dtype))
    return cells.to_frame().select(pl.when(column.is_not_null()).then(mixed)).to_series()


def flattened(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with its mixed columns as text. Only a workbook can hold them as they are."""
    return frame.with_columns(
        series_as_text(cells).alias(cells.name) for cells in frame if cells.dtype == MIXED
    )


def joined_cells(raw: pl.DataFrame) -> pl.Series:
    """Several cells of each row as one example."""
    if raw.width == 1:
        return raw.to_series()
    cells = [as_text(pl.col(name), dtype).fill_null(EMPTY) for name, dtype in raw.schema.items()]
    return raw.select(pl.concat_str(cells, separator=" | ")).to_series()


def is_native(cells: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    return cells.struct.field("native").fill_null(False) if dtype == MIXED else pl.lit(not is_text(dtype))


def ungrouped(text: pl.Expr) -> pl.Expr:
    """Native text without the separators that a format put between the digits of a code."""
    is_code = text.str.contains(f"^{DIGIT_GROUPS}$") & ~text.str.contains("^[0-9]{4}-[0-9]{2}-[0-9]{2}$")
    return pl.when(is_code).then(text.str.replace_all("[^0-9]", "")).otherwise(text)


def unformatted(text: pl.Expr) -> pl.Expr:
    """A native number as it is stored, without the zeros, currency or per cent sign of its format."""
    number = text.str.extract(r"^(-?\p{Sc}?[0-9]+(?:\.[0-9]+)?)(?:%| \D+)?$").str.replace(r"\p{Sc}", "")
    stored = pl.when(text.str.ends_with("%")).then(number + "e-2").otherwise(number).cast(pl.Float64)
    return pl.when(text.str.contains(r"^0[0-9]|[^-.0-9]")).then(as_text(stored, pl.Float64())).fill_null(text)


def detached(cells: pl.Series) -> pl.Series:
    """A copy. A few cells taken from a batch would otherwise keep all of that batch's text in memory."""
    if isinstance(cells.dtype, pl.Struct) and cells.dtype.fields and cells.dtype.fields[0].dtype == pl.String:
        copied = pl.first().struct.with_fields(pl.first().struct[0] + "")
        return cells.to_frame("cells").select(copied).to_series()
    return cells + "" if cells.dtype == pl.String else cells


def end_to_end(columns: Sequence[pl.Series]) -> pl.Series:
    """Columns of one type as one, under the first one's name."""
    cells = pl.concat(columns, rechunk=False) if len(columns) > 1 else columns[0]
    # Polars takes each step of a query once for each chunk.
    return cells.rechunk() if len(cells) < _SHORT_CHUNK * cells.n_chunks() else cells


def split(cells: pl.Series, columns: int) -> list[pl.Series]:
    """Undo `end_to_end`."""
    rows = len(cells) // columns
    return [cells.slice(place * rows, rows) for place in range(columns)]


def is_among(cells: pl.Expr, values: pl.Series) -> pl.Expr:
    """Like `is_in`, which for a few values is slower than comparing with each. Null stays null."""
    if 0 < len(values) <= 8 and not values.has_nulls() and values.dtype in (pl.String, pl.Int64):
        return pl.any_horizontal(cells == value for value in values)
    return cells.is_in(pl.lit(values.implode()))


def _hours_first(ticks: pl.Expr, places: int) -> pl.Expr:
    """A duration such as 37:30:00."""
    size = ticks.cast(pl.Int128).abs()
    seconds, fraction = size // 10**places, (size % 10**places).cast(pl.String).str.zfill(places)
    minutes, rest = ((part % 60).cast(pl.String).str.zfill(2) for part in (seconds // 60, seconds))
    text = (
        (seconds // 3600).cast(pl.String)
        + ":"
        + minutes
        + ":"
        + rest
        + ("." + fraction).str.replace(r"\.?0*$", "")
    )
    return pl.when(ticks >= 0).then(text).otherwise("-" + text)


def _printed(cells: pl.Series) -> pl.Series:
    # Polars has no cast to text for nested and binary columns.
    return pl.Series([None if cell is None else str(cell) for cell in cells.to_list()], dtype=pl.String)
