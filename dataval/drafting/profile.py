"""What a column holds, gathered batch by batch."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import polars as pl

from dataval.cells import DIGIT_GROUPS, detached, is_castable, series_as_text
from dataval.drafting.patterns import dominant_pattern
from dataval.engine.result import ColumnResult, Result
from dataval.engine.stream import JudgedBatch
from dataval.rules.failures import added_up
from dataval.support.progress import advance

MOST_COUNTED = 10_000
SAMPLE_ROWS = 5000
_MOST_WAITING = 20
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

    @property
    def wanted_for_sample(self) -> int:
        return max(SAMPLE_ROWS - self._profile.rows, 0)

    def add(self, cells: pl.DataFrame) -> None:
        """`cells` are as `JudgedBatch.values` gives them.

        After the sample, each may stand for `rows` rows.
        """
        profile, values, wanted = self._profile, cells["value"], self.wanted_for_sample
        rows = cells.get_column("rows", default=pl.ones(cells.height, pl.UInt32, eager=True))
        if wanted and is_castable(values.dtype):
            profile.sample = (
                pl.concat([profile.sample, values.head(wanted)]) if profile.rows else values.head(wanted)
            )
        if len(values) > wanted:
            self._hold_against_pattern(values.slice(wanted), rows.slice(wanted))
        failed, count = int(rows.filter(cells["failed"]).sum()), int(rows.sum())
        if values.has_nulls():
            values, rows = values.drop_nulls(), rows.filter(values.is_not_null())
        profile.rows += count
        profile.failed += failed
        profile.empty += count - int(rows.sum()) - failed
        values = values if is_castable(values.dtype) else series_as_text(values)
        if values.is_empty():
            return
        if values.dtype.is_numeric() or values.dtype.is_temporal():
            ends = [end for end in (profile.low, profile.high, values.min(), values.max()) if end is not None]
            profile.low, profile.high = min(ends), max(ends)
        if values.dtype.is_numeric():
            profile.total += float((values.cast(pl.Float64) * rows).sum())
            profile.has_codes = profile.has_codes or has_codes(cells["raw"])
        if self._counting:
            counts = pl.DataFrame({"value": values, "rows": rows.cast(pl.Int64)})
            counts = added_up([counts] if profile.counts is None else [profile.counts, counts])
            self._counting = counts.height <= MOST_COUNTED
            profile.counts = counts if self._counting else None

    def _hold_against_pattern(self, values: pl.Series, rows: pl.Series) -> None:
        """These are the values after the sample."""
        profile = self._profile
        if self._finds_pattern:
            self._finds_pattern, profile.pattern = False, dominant_pattern(profile.sample)
            self._hold_against_pattern(profile.sample, pl.ones(len(profile.sample), pl.UInt32, eager=True))
        if profile.pattern:
            profile.off_pattern += int(rows.filter(~values.str.contains(profile.pattern)).sum())

    def result(self) -> Profile:
        self._hold_against_pattern(self._profile.sample.clear(), pl.Series(dtype=pl.UInt32))
        if self._profile.counts is not None:
            self._profile.counts = self._profile.counts.sort("rows", "value", descending=[True, False])
        return self._profile


class _Feed:
    """Gives a profiler its column. While cells repeat they are only counted, and each text is read once."""

    def __init__(self, column: ColumnResult) -> None:
        self._name, self._harmonizer, kind = column.name, column.harmonizer, column.column.type
        self._profiler = Profiler(kind in (None, "string"), kind == "string")
        self._repeats = bool(
            column.harmonizer and column.harmonizer.raw == pl.String and not column.harmonizer.by_member
        )
        self._waiting: list[pl.DataFrame] = []

    def add(self, batch: JudgedBatch) -> None:
        if not self._repeats:
            self._profiler.add(batch.values(self._name))
            return
        raw, wanted = batch.cells(self._name).alias("raw"), self._profiler.wanted_for_sample
        if wanted:
            self._read(raw.head(wanted).to_frame())
        if len(rest := raw.slice(wanted)):
            counts = rest.value_counts(name="rows")
            self._waiting.append(counts.with_columns(detached(counts["raw"])))
            self._repeats = 2 * counts.height < len(rest)
        if len(self._waiting) > _MOST_WAITING:
            self._flush()

    def result(self) -> Profile:
        self._flush()
        return self._profiler.result()

    def _flush(self) -> None:
        if self._waiting:
            self._read(added_up(self._waiting))
            self._waiting = []

    def _read(self, cells: pl.DataFrame) -> None:
        assert self._harmonizer is not None
        self._profiler.add(cells.hstack(self._harmonizer.values(cells["raw"])))


def profiles_of(result: Result) -> dict[str, Profile]:
    """For a draft: only text is counted."""
    feeds = {name: _Feed(column) for name, column in result.columns.items()}
    positions = (p for column in result.columns.values() for p in column.subject.positions)
    with ThreadPoolExecutor(2, "dataval-profiles") as pool:
        for batch in result.batches(positions):
            list(pool.map(partial(_Feed.add, batch=batch.well_shaped()), feeds.values()))
            advance(batch.start + batch.height)
        return dict(zip(feeds, pool.map(_Feed.result, feeds.values()), strict=True))


def has_codes(raw: pl.Series) -> bool:
    if isinstance(raw.dtype, pl.Struct):
        text, native = raw.struct.field("text"), raw.struct.field("native")
        return text.filter(native).str.contains(_NATIVE_CODE).any() or has_codes(text.filter(~native))
    return raw.dtype == pl.String and raw.str.contains(_CODE).any()
