"""What a column holds, gathered batch by batch."""

from dataclasses import dataclass, field
from typing import Any

import polars as pl

from dataval.cells import DIGIT_GROUPS, is_castable, series_as_text
from dataval.drafting.patterns import dominant_pattern

MOST_COUNTED = 10_000
SAMPLE_ROWS = 5000
_CODE = r"^\s*(?:[-+]?0[0-9]|\+[0-9]|[0-9]{16}[0-9]*\s*$|[0-9]+[eE][0-9]+\s*$)"
_NATIVE_CODE = rf"^(?:0[0-9]+|{DIGIT_GROUPS})$"


@dataclass
class Profile:
    rows: int = 0
    empty: int = 0
    """Failed casts aside."""
    failed: int = 0
    low: Any = None
    high: Any = None
    total: float = 0.0
    counts: pl.DataFrame | None = None
    """Each `value` and its `rows`, most frequent first. None past `MOST_COUNTED` distinct values."""
    has_codes: bool = False
    """Some cells are digits that a number would not give back as they are, such as 02134."""
    sample: pl.Series = field(default_factory=pl.Series)
    """The values of the first `SAMPLE_ROWS` rows."""
    pattern: str | None = None
    """The one that nearly all of the sample follows, if it was looked for."""
    off_pattern: int = 0

    @property
    def filled(self) -> int:
        return self.rows - self.empty - self.failed


class Profiler:
    def __init__(self, counts_values: bool = True, finds_pattern: bool = False) -> None:
        self._profile, self._finds_pattern = Profile(), finds_pattern
        self._counting = counts_values

    def add(self, cells: pl.DataFrame) -> None:
        """`cells` are as `JudgedBatch.values` gives them."""
        profile, values, raw = self._profile, cells["value"], cells["raw"]
        failed = int(cells["failed"].sum())
        wanted = max(SAMPLE_ROWS - profile.rows, 0)
        if wanted and is_castable(values.dtype):
            profile.sample = (
                pl.concat([profile.sample, values.head(wanted)]) if profile.rows else values.head(wanted)
            )
        if len(values) > wanted:
            self._hold_against_pattern(values.slice(wanted))
        profile.rows += len(values)
        profile.failed += failed
        profile.empty += values.null_count() - failed
        values = values.drop_nulls() if is_castable(values.dtype) else series_as_text(values.drop_nulls())
        if values.is_empty():
            return
        if values.dtype.is_numeric() or values.dtype.is_temporal():
            ends = [end for end in (profile.low, profile.high, values.min(), values.max()) if end is not None]
            profile.low, profile.high = min(ends), max(ends)
        if values.dtype.is_numeric():
            profile.total += float(values.cast(pl.Float64).sum())
            profile.has_codes = profile.has_codes or has_codes(raw)
        if self._counting:
            self._count(values)

    def _hold_against_pattern(self, values: pl.Series) -> None:
        """These are the values after the sample."""
        profile = self._profile
        if self._finds_pattern:
            self._finds_pattern, profile.pattern = False, dominant_pattern(profile.sample)
            values = pl.concat([profile.sample, values])
        if profile.pattern:
            # While values repeat, each is matched once.
            texts = values.unique() if self._counting else values
            if len(odd := texts.filter(~texts.str.contains(profile.pattern))):
                profile.off_pattern += int(values.is_in(odd.implode()).sum()) if self._counting else len(odd)

    def result(self) -> Profile:
        self._hold_against_pattern(self._profile.sample.clear())
        if self._profile.counts is not None:
            self._profile.counts = self._profile.counts.sort("rows", "value", descending=[True, False])
        return self._profile

    def _count(self, values: pl.Series) -> None:
        counts = values.alias("value").value_counts(name="rows").cast({"rows": pl.Int64})
        if self._profile.counts is not None:
            counts = pl.concat([self._profile.counts, counts]).group_by("value").sum()
        self._counting = counts.height <= MOST_COUNTED
        self._profile.counts = counts if self._counting else None


def has_codes(raw: pl.Series) -> bool:
    if isinstance(raw.dtype, pl.Struct):
        text, native = raw.struct.field("text"), raw.struct.field("native")
        return text.filter(native).str.contains(_NATIVE_CODE).any() or has_codes(text.filter(~native))
    return raw.dtype == pl.String and raw.str.contains(_CODE).any()
