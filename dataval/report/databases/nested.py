"""Lists and structs as JSON, which every database can take apart again."""

import json

import polars as pl

from dataval.cells import series_as_text


def as_json(values: pl.Series) -> pl.Series:
    """Null stays null. Polars' own encoder would turn NaN and infinity into null too."""
    values, dtype = values.alias("cells"), values.dtype  # Polars takes some names for patterns.
    if isinstance(dtype, pl.Struct):
        fields = values.struct.unnest()
        members = [_quoted(field.name) + ":" + as_json(field).fill_null("null") for field in fields]
        inner = pl.concat_str(map(pl.lit, members), separator=",") if members else pl.lit("")
        return pl.select(pl.when(values.is_not_null()).then("{" + inner + "}")).to_series()
    if isinstance(dtype, pl.List | pl.Array):
        items = pl.element().map_batches(as_json, pl.String, is_elementwise=True).fill_null("null")
        return "[" + values.cast(pl.List(dtype.inner)).list.eval(items).list.join(",") + "]"
    text = values.bin.encode("hex") if dtype == pl.Binary else series_as_text(values)
    if dtype.is_float():
        return text.zip_with(values.is_finite(), '"' + text + '"')
    return text if dtype.is_numeric() or dtype == pl.Boolean else text.map_elements(_quoted, pl.String)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
