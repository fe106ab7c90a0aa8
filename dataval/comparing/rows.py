"""Which rows were added, removed and changed."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from dataval.comparing.columns import Difference, percent
from dataval.comparing.loading import ColumnValues, Pair
from dataval.comparing.pairing import unpaired_rows
from dataval.engine.findings import TABLE
from dataval.errors import DatavalError
from dataval.support.phrases import clipped, counted

CHANGE_COLUMNS = dict.fromkeys(("change", "key", "variable", "old", "new"), pl.String)


def keyed_changes(
    pairs: Mapping[str, Pair], key: Sequence[str], tolerance: float
) -> tuple[pl.DataFrame, dict[str, pl.Series]]:
    """A line for each row added or removed and each cell changed, and where those rows are in their side."""
    old, new = (_keys([getattr(pairs[name], side) for name in key], side) for side in ("old", "new"))
    on = [name for name in old.columns if name not in ("at", "key")]
    both = old.join(new, on, nulls_equal=True, maintain_order="left")
    lone = {
        change: one.join(other, on, "anti", nulls_equal=True, maintain_order="left")
        for change, one, other in (("removed", old, new), ("added", new, old))
    }
    parts = [rows.select("key", change=pl.lit(change)) for change, rows in lone.items()]
    for pair in pairs.values():
        before, after = gathered(pair.old, both["at"]), gathered(pair.new, both["at_right"])
        if (differs := _differs(before, after, tolerance)).any():
            at = differs.arg_true()
            cells = {
                "key": both["key"][at],
                "old": gathered(before, at).shown,
                "new": gathered(after, at).shown,
            }
            parts.append(
                pl.DataFrame(cells).with_columns(change=pl.lit("changed"), variable=pl.lit(pair.name))
            )
    changes = pl.concat([pl.DataFrame(schema=CHANGE_COLUMNS), *parts], how="diagonal")
    return changes, {change: rows["at"] for change, rows in lone.items()}


def keyed_differences(changes: pl.DataFrame, rows: int) -> Iterator[Difference]:
    for (change, variable), lines in changes.group_by("change", "variable", maintain_order=True):
        count, share = counted(lines.height, "row", grouped=True), min(lines.height / rows, 1)
        _, key, _, before, after = (clipped(text or "(empty)", 40) for text in lines.row(0))
        if change == "changed":
            text = f"Changed in {count} ({percent(share)}), such as {key}: {before} became {after}."
            yield Difference(variable, "Changed", text, share)
        else:
            yield Difference(TABLE, f"Rows {change.title()}", f"{count} {change}, such as {key}.", share)


def unkeyed_differences(pairs: Sequence[Pair], tolerance: float) -> Iterator[Difference]:
    """Columns can each be the same while their values have changed rows."""
    near = [pair for pair in pairs if _is_lenient(pair.old.values.dtype, tolerance)]
    exact = [pair for pair in pairs if not _is_lenient(pair.old.values.dtype, tolerance)]
    old, new = (_frame([getattr(pair, side) for pair in exact]) for side in ("old", "new"))
    gone, come = _unmatched(old, new) if exact else (0, 0)
    if gone and come:
        text = f"{gone:,} old and {come:,} new rows have no exact match. A key would say which."
        yield Difference(TABLE, "Rows", text, 0.1 * (gone + come) / (old.height + new.height))
    rows = len(near[0].old.values) if near else 0
    if gone or come or not rows or rows != len(near[0].new.values):
        return
    counts = {
        pair.name: int(_differs(_in_order(pair.old, old), _in_order(pair.new, new), tolerance).sum())
        for pair in near
    }
    if len(near) > 1 and not any(counts.values()):
        counts = {TABLE: _unpaired(near, old, new, tolerance)}
    for name, count in counts.items():
        if count:
            text = f"No match within the tolerance for {counted(count, 'row')}. A key would say which."
            yield Difference(name, "Rows", text, 0.1 * count / rows)


def _unpaired(near: Sequence[Pair], old: pl.DataFrame, new: pl.DataFrame, tolerance: float) -> int:
    """How many rows have no partner with the same exact columns, `old` and `new`, and all numbers near."""
    if not any(_differs(pair.old, pair.new, tolerance).any() for pair in near) and old.equals(new):
        return 0
    exact = [pl.concat([before, after]) for before, after in zip(old, new, strict=True)]
    exact += [pl.concat([pair.old.unread, pair.new.unread]) for pair in near]
    exact += [pl.concat([pair.old.values, pair.new.values]).is_null() for pair in near]
    alike = pl.DataFrame({str(index): column for index, column in enumerate(exact)})
    groups = alike.with_row_index().select(pl.col("index").first().over(alike.columns)).to_series()
    numbers = [
        (pair.old.values.fill_null(strategy="zero"), pair.new.values.fill_null(strategy="zero"))
        for pair in near
    ]
    rows = len(groups) // 2
    return unpaired_rows((groups.head(rows), groups.tail(rows)), numbers, tolerance)


def _is_lenient(dtype: pl.DataType, tolerance: float) -> bool:
    return tolerance >= 1 if dtype.is_integer() else tolerance > 0 and dtype.is_numeric()


def _unmatched(old: pl.DataFrame, new: pl.DataFrame) -> tuple[int, int]:
    if old.equals(new):
        return 0, 0
    hashes = [side.hash_rows().to_frame("hash") for side in (old, new)]
    if any(counts := _surplus(*hashes)):
        return counts
    # Equal hashes prove nothing, so the rows themselves have the last word.
    in_order = [side[own["hash"].arg_sort()] for side, own in zip((old, new), hashes, strict=True)]
    return (0, 0) if in_order[0].equals(in_order[1]) else _surplus(old, new)


def _surplus(old: pl.DataFrame, new: pl.DataFrame) -> tuple[int, int]:
    """How many rows each side has that the other lacks."""
    signed = pl.concat([old.with_columns(sign=pl.lit(-1)), new.with_columns(sign=pl.lit(1))])
    balance = signed.group_by(old.columns).agg(pl.col("sign").sum())["sign"]
    return -int(balance.filter(balance < 0).sum()), int(balance.filter(balance > 0).sum())


def _in_order(cells: ColumnValues, rest: pl.DataFrame) -> ColumnValues:
    """Among rows that are otherwise alike, pairing by rank gives the closest match there is."""
    rows = pl.DataFrame([*rest.get_columns(), cells.unread.alias("unread"), cells.values.alias("value")])
    rows = rows.sort(rows.columns)
    return ColumnValues(rows["value"], rows["unread"])


def _frame(columns: Sequence[ColumnValues]) -> pl.DataFrame:
    values = {f"value{index}": cells.values for index, cells in enumerate(columns)}
    return pl.DataFrame(values | {f"unread{index}": cells.unread for index, cells in enumerate(columns)})


def _keys(columns: Sequence[ColumnValues], side: str) -> pl.DataFrame:
    keys = _frame(columns)
    label = pl.concat_str([pl.lit(cells.shown.fill_null("")) for cells in columns], separator=" | ")
    labelled = keys.with_columns(key=label).with_row_index("at")
    if (repeated := labelled.filter(keys.is_duplicated())).height:
        example = clipped(repeated["key"][0] or "(empty)", 40)
        raise DatavalError(
            f"The key {example} occurs more than once in the {side} rows. Add a column to the key."
        )
    return labelled


def gathered(cells: ColumnValues, at: pl.Series) -> ColumnValues:
    return ColumnValues(cells.values.gather(at), cells.unread.gather(at))


def _differs(old: ColumnValues, new: ColumnValues, tolerance: float) -> pl.Series:
    differs = old.values.ne_missing(new.values)
    if tolerance and old.values.dtype.is_numeric():
        before, after = old.values.cast(pl.Float64), new.values.cast(pl.Float64)
        gap = (
            (after - before).abs()
            if old.values.dtype.is_float()
            else (_wide(new.values) - _wide(old.values)).abs().cast(pl.Float64)
        )
        noise = 1e-15 * (before.abs() if old.values.dtype.is_float() else gap)
        differs &= (gap > noise + tolerance).fill_null(True)
    return differs | old.unread.ne_missing(new.unread)


def _wide(values: pl.Series) -> pl.Series:
    return values.cast(pl.Int128) if values.dtype.is_integer() else values
