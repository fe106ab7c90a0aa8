"""Look rows up among the keys of a table."""

import polars as pl

from dataval.cells import series_as_text


def is_unknown(values: pl.DataFrame, keys: pl.DataFrame) -> pl.Series:
    """For each row, whether its values are not among the keys. Null where one of them is missing."""
    pairs = [_comparable(*pair) for pair in zip(values, keys, strict=True)]
    own, known = (pl.DataFrame({str(n): pair[side] for n, pair in enumerate(pairs)}) for side in (0, 1))
    at = own.with_row_index("at").drop_nulls().join(known, on=own.columns, how="anti")["at"]
    return pl.repeat(False, values.height, eager=True).scatter(at.sort(), True)


def _comparable(values: pl.Series, keys: pl.Series) -> tuple[pl.Series, pl.Series]:
    if values.dtype == keys.dtype:
        return values, keys
    if values.dtype.is_decimal() and keys.dtype.is_decimal():
        # Their scales differ, so compare them as text without the zeros that pad it.
        own, known = (
            s.cast(pl.String).str.replace(r"(\.[0-9]*[1-9])0+$|\.0+$", "$1") for s in (values, keys)
        )
        return own, known
    if isinstance(keys.dtype, pl.Datetime):
        keys = keys.dt.replace_time_zone(None)
    return series_as_text(values), series_as_text(keys)
