"""How one column differs between the two sides, whatever the order of its rows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from dataval.cells import series_as_text
from dataval.comparing.loading import ColumnValues, Pair
from dataval.parsing.evidence import Clue
from dataval.report.figures import on_axis
from dataval.support.phrases import clipped, counted, listed

_MOST_CATEGORIES = 200


@dataclass(frozen=True)
class Difference:
    variable: str
    aspect: str
    description: str
    size: float
    """From 0 to 1: roughly the share of the rows that it concerns."""


def is_ordered(values: pl.Series) -> bool:
    return values.dtype.is_numeric() or values.dtype.is_temporal()


def column_differences(pair: Pair, tolerance: float, is_same: bool) -> Iterator[Difference]:
    """`is_same` says that both sides are known to hold the same values."""
    if pair.type_change:
        yield Difference(pair.name, "Type", "The type went from {} to {}.".format(*pair.type_change), 0.9)
    if not len(pair.old.values) or not len(pair.new.values):
        return
    old, new = pair.old.values.drop_nulls(), pair.new.values.drop_nulls()
    found = [*_empties(pair.old, pair.new), *_unread(pair.old, pair.new)]
    if len(old) and len(new):
        found += _units(pair)
    if len(old) and len(new) and not is_same and not old.equals(new):
        found += (
            _ordered(old.sort(), new.sort(), tolerance) if is_ordered(old) else _categories(pair, old, new)
        )
    yield from (Difference(pair.name, *difference) for difference in found)


Found = Iterator[tuple[str, str, float]]


def percent(share: float) -> str:
    return f"{share * 100:.3g}%" if share >= 1e-5 or not share else "under 0.001%"


def _empties(old: ColumnValues, new: ColumnValues) -> Found:
    before, after = (
        (side.values.null_count() - side.unread.count()) / len(side.values) for side in (old, new)
    )
    if before != after:
        yield (
            "Empty",
            f"Empty values went from {percent(before)} to {percent(after)} of the rows.",
            abs(after - before),
        )


def _unread(old: ColumnValues, new: ColumnValues) -> Found:
    before, after = (side.unread.drop_nulls() for side in (old, new))
    if not before.sort().equals(after.sort()):
        text = f"Cells that cannot be cast went from {len(before):,} to {len(after):,}"
        size = max(len(before) / len(old.values), len(after) / len(new.values))
        yield "Cast", f"{text}: {_examples(after if len(after) else before)}.", size


def _units(pair: Pair) -> Found:
    sides = pair.old.evidence, pair.new.evidence
    before, after = (sorted(side.currencies) for side in sides)
    if before and after and before != after:
        yield "Currency", f"The currency went from {listed(before)} to {listed(after)}.", 0.9
    had, has = (Clue.ZONED in side for side in sides)
    if had != has and pair.old.values.dtype == pl.Datetime and not pair.type_change:
        yield "Type", f"Only the {'old' if had else 'new'} times have a time zone.", 0.9


def _ordered(old: pl.Series, new: pl.Series, tolerance: float) -> Found:
    """Both come sorted."""
    if old.equals(new):
        return
    before, after = on_axis(old), on_axis(new)
    slack = tolerance if old.dtype.is_numeric() else 0
    beyond = [
        np.mean(after < before[0]) + np.mean(before < after[0]),
        np.mean(after > before[-1]) + np.mean(before > after[-1]),
    ]
    for word, index, share in zip(("lowest", "highest"), (0, -1), beyond, strict=True):
        is_same = old[[index]].equals(new[[index]])
        if not is_same and (not slack or exceeds(before[index], after[index], slack)):
            ends = [series_as_text(side[[index]]).item() for side in (old, new)]
            yield "Extreme", f"The {word} value went from {ends[0]} to {ends[1]}.", float(share)

    if old.dtype.is_numeric():
        means = [float((side / len(side)).sum()) for side in (before, after)]
        spread = float(np.concatenate([before, after]).std())
        if exceeds(means[0], means[1], slack + 1e-12 * max(spread, *map(abs, means))):
            change = f" ({(means[1] - means[0]) / abs(means[0]):+.2%})" if means[0] else ""
            size = min(abs(means[1] - means[0]) / (spread or 1) / 2.5, 1)
            yield "Mean", f"The mean went from {means[0]:.8g} to {means[1]:.8g}{change}.", size

    # The Kolmogorov-Smirnov distance: the least share of values that has to move for the two to match.
    def lead(ahead: np.ndarray, behind: np.ndarray) -> float:
        reach = ahead + slack + np.abs(ahead) * (1e-15 if slack else 0)
        shares = np.searchsorted(ahead, ahead, "right") / len(ahead)
        return float((shares - np.searchsorted(behind, reach, "right") / len(behind)).max())

    up, down = lead(before, after), lead(after, before)
    if (shift := max(up, down)) > 1e-12:
        way = (("lower", "higher") if old.dtype.is_numeric() else ("earlier", "later"))[up > down]
        some = "all" if shift == 1 else f"at least {percent(shift)}"
        yield "Distribution", f"The values have shifted: {some} of them are {way}.", shift


def exceeds(before: float, after: float, tolerance: float) -> bool:
    """1.01 is within 0.01 of 1, although in floats the difference is a hair more."""
    return bool(abs(after - before) > tolerance + 1e-15 * max(abs(before), abs(after)))


def shares(old: pl.Series, new: pl.Series) -> pl.DataFrame:
    """Each `value` with its `old` and `new` share, in no order."""
    parts = [
        series_as_text(side).drop_nulls().alias("value").value_counts(name=name, normalize=True)
        for name, side in (("old", old), ("new", new))
    ]
    return parts[0].join(parts[1], on="value", how="full", coalesce=True).fill_null(0)


def commonest_first(both: pl.DataFrame) -> pl.DataFrame:
    return both.sort(-(pl.col("old") + pl.col("new")), "value")


def _categories(pair: Pair, old: pl.Series, new: pl.Series) -> Found:
    both = shares(old, new)
    # Names and keys differ from one day's rows to the next, and that says little.
    weight = 1 if both.height <= _MOST_CATEGORIES and 2 * both.height <= len(old) + len(new) else 0.1
    for aspect, absent, present, verb in (
        ("New Values", "old", "new", "appeared"),
        ("Vanished Values", "new", "old", "vanished"),
    ):
        if (only := both.filter(pl.col(absent) == 0)).height:
            filled = getattr(pair, present).values
            share = float(only[present].sum()) * filled.count() / len(filled)
            text = f"{counted(only.height, 'value', grouped=True)} {verb} ({percent(share)} of rows)"
            yield aspect, f"{text}: {_examples(commonest_first(only)['value'])}.", share * weight
    moved = both.filter(pl.col("old") > 0, pl.col("new") > 0).with_columns(
        gap=(pl.col("new") - pl.col("old")).abs()
    )
    if weight == 1 and moved.height and (shift := float(moved["gap"].sum()) / 2) > 1e-12:
        value, before, after, _ = commonest_first(moved.filter(pl.col("gap") == pl.col("gap").max())).row(0)
        text = f"The mix shifted: {clipped(value, 40)} went from {percent(before)} to {percent(after)}"
        text += " of the filled cells."
        yield "Distribution", text, shift


def _examples(values: pl.Series) -> str:
    distinct = values.unique(maintain_order=True)
    more = f", ... (+{len(distinct) - 3:,} more)" if len(distinct) > 3 else ""
    return listed([clipped(value, 40) for value in distinct.head(3)]) + more
