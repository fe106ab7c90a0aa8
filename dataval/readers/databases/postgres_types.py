"""PostgreSQL's types, by its numbers for them, and the text in which it sends some."""

import polars as pl

from dataval.cells import MOST_DIGITS, as_text

TIMESTAMPTZ = 1184
HELD_AS: dict[int, pl.DataType] = {
    **dict.fromkeys((20, 21, 23, 26), pl.Int64()),
    **dict.fromkeys((700, 701), pl.Float64()),
    **dict.fromkeys((19, 25, 1042, 1043, 2950), pl.String()),
    16: pl.Boolean(),
    17: pl.Binary(),
}
SENT_AS_TEXT: dict[int, pl.DataType] = {
    1700: pl.Decimal(),
    1082: pl.Date(),
    1083: pl.Time(),
    1114: pl.Datetime(),
    TIMESTAMPTZ: pl.Datetime(time_zone="UTC"),
}
_MOMENT = "%Y-%m-%d %H:%M:%S%.f"


def in_utc(texts: pl.Series) -> pl.Series:
    """Zoned timestamps at +00:00. Before standard time, a zone's offset has seconds, as in +00:53:28."""
    text, utc = pl.col("text"), pl.Datetime(time_zone="UTC")
    # As a time of day, the offset's size is read in one step.
    size = (pl.col("offset").str.slice(1) + ":00:00").str.head(8).str.to_time("%H:%M:%S", strict=False)
    shift = size.cast(pl.Duration("us")) * pl.when(pl.col("offset").str.starts_with("-")).then(-1).otherwise(
        1
    )
    local = text.str.strip_suffix(pl.col("offset")).str.to_datetime(_MOMENT, time_unit="us", strict=False)
    parts = texts.to_frame("text").with_columns(offset=text.str.extract(r"^\d{4}-.* .*([+-][\d:]+)$"))
    moments = parts.with_columns(moment=(local - shift).dt.replace_time_zone("UTC"))
    return moments.select(as_text(pl.col("moment"), utc).fill_null(text)).to_series()


def parsed(texts: pl.Series, dtype: pl.DataType) -> pl.Series:
    """The values of a type that is sent as text. Null where Polars has none, as for 'infinity'."""
    if isinstance(dtype, pl.Datetime):
        pattern = _MOMENT + ("%:z" if dtype.time_zone else "")
        return texts.str.to_datetime(pattern, time_unit="us", strict=False, cache=False)
    if dtype == pl.Date:
        return texts.str.to_date("%Y-%m-%d", strict=False, cache=False)
    return (
        texts.str.to_time("%H:%M:%S%.f", strict=False)
        if dtype == pl.Time
        else texts.cast(dtype, strict=False)
    )


class ExactType:
    """Finds the Polars type that holds every value of a column that is sent as text."""

    def __init__(self, declared: pl.DataType) -> None:
        self.dtype: pl.DataType | None = declared
        """None if there is no such type."""
        self._whole_digits = 0

    def add(self, texts: pl.Series) -> None:
        if isinstance(self.dtype, pl.Decimal):
            length = pl.first().str.len_bytes()
            point = pl.first().str.find(".", literal=True)
            sizes = {"whole": point.fill_null(length).max(), "scale": (length - point - 1).max()}
            whole, scale = texts.to_frame().select(**sizes).fill_null(0).row(0)
            self._whole_digits, scale = max(self._whole_digits, whole), max(self.dtype.scale, scale)
            self.dtype = pl.Decimal(MOST_DIGITS, scale) if self._whole_digits + scale <= MOST_DIGITS else None
        if self.dtype is not None and parsed(texts, self.dtype).null_count() > texts.null_count():
            self.dtype = None
