"""Which rows were added, removed and changed."""

from collections.abc import Iterator, Sequence
from itertools import compress

import polars as pl

from dataval.cells import detached
from dataval.comparing.columns import Difference, percent
from dataval.comparing.loading import ColumnValues, Pair
from dataval.comparing.matching import Couples, RowMatching, first_alike
from dataval.comparing.pairing import unpaired_rows
from dataval.engine.findings import TABLE
from dataval.errors import DatavalError
from dataval.support.phrases import clipped, counted

CHANGE_COLUMNS = dict.fromkeys(("change", "key", "variable", "old", "new"), pl.String)


class KeyedRows:
    """Rows are partners if they have the same key. It is given the shared columns a few at a time."""

    def __init__(self, key: Sequence[Pair], tolerance: float) -> None:
        self._key, self._tolerance = key, tolerance
        old, new = (_keys([getattr(pair, side) for pair in key], side) for side in ("old", "new"))
        both = old.join(new, old.columns[1:], nulls_equal=True)
        self._couples = Couples.none(old.height, new.height).joined_by(
            both["at"].to_numpy(), both["at_right"].to_numpy()
        )
        removed, added = self._couples.lone_rows()
        self._lone = {"removed": ("old", removed), "added": ("new", added)}
        self._lines = [self._labelled(side, at, change) for change, (side, at) in self._lone.items()]
        self.lone_rows: dict[str, dict[str, pl.Series]] = {change: {} for change in self._lone}
        """The rows that were added and removed, as text."""

    def add(self, pairs: Sequence[Pair]) -> list[Couples]:
        """For each of the columns, couples that agree in it."""
        return [self._add(pair) for pair in pairs]

    def changes(self) -> pl.DataFrame:
        """A line for each row added or removed and each cell changed."""
        return pl.concat([pl.DataFrame(schema=CHANGE_COLUMNS), *self._lines], how="diagonal")

    def _add(self, pair: Pair) -> Couples:
        for change, (side, at) in self._lone.items():
            self.lone_rows[change][pair.name] = detached(getattr(pair, side).at(at).shown)
        agreeing = self._couples.agreeing_in(pair)
        if len(at := pl.Series(self._couples.is_coupled & ~agreeing.is_coupled).arg_true()):
            before, after = pair.old.at(at), pair.new.at(pl.Series(agreeing.partners[at]))
            lines = self._labelled("old", at, "changed").with_columns(
                variable=pl.lit(pair.name), old=detached(before.shown), new=detached(after.shown)
            )
            self._lines.append(lines.filter(before.differs_from(after, self._tolerance)))
        return agreeing

    def _labelled(self, side: str, at: pl.Series, change: str) -> pl.DataFrame:
        key = _label([getattr(pair, side).at(at) for pair in self._key])
        return key.to_frame("key").with_columns(change=pl.lit(change))


def keyed_differences(changes: pl.DataFrame, rows: int) -> Iterator[Difference]:
    for (change, variable), lines in changes.group_by("change", "variable", maintain_order=True):
        count, share = counted(lines.height, "row", grouped=True), min(lines.height / rows, 1)
        _, key, _, before, after = (clipped(text or "(empty)", 40) for text in lines.row(0))
        if change == "changed":
            text = f"Changed in {count} ({percent(share)}), such as {key}: {before} became {after}."
            yield Difference(variable, "Changed", text, share)
        else:
            yield Difference(TABLE, f"Rows {change.title()}", f"{count} {change}, such as {key}.", share)


class UnkeyedRows:
    """Columns can each be the same while their values have changed rows. It is given a few at a time."""

    def __init__(self, old_rows: int, new_rows: int, tolerance: float) -> None:
        self._rows, self._tolerance = (old_rows, new_rows), tolerance
        self._matching = RowMatching(old_rows, new_rows)
        self._near: list[Pair] = []
        """The columns that the tolerance applies to."""

    def add(self, pairs: Sequence[Pair]) -> list[Couples | None]:
        """For each of the columns, couples that agree in it."""
        is_near = [_is_lenient(pair.old.values.dtype, self._tolerance) for pair in pairs]
        self._near += compress(pairs, is_near)
        self._matching.narrow([pair for pair, near in zip(pairs, is_near, strict=True) if not near])
        return [None if near else self._matching.couples for near in is_near]

    def differences(self) -> Iterator[Difference]:
        gone, come = self._matching.unmatched()
        if gone and come:
            text = f"{gone:,} old and {come:,} new rows have no exact match. A key would say which."
            yield Difference(TABLE, "Rows", text, 0.1 * (gone + come) / sum(self._rows))
        near, tolerance, rows = self._near, self._tolerance, self._rows[0]
        if gone or come or not near or not rows:
            return
        old, new = self._matching.groups()
        counts = {
            pair.name: int(_in_order(pair.old, old).differs_from(_in_order(pair.new, new), tolerance).sum())
            for pair in near
        }
        if len(near) > 1 and not any(counts.values()):
            counts = {TABLE: _unpaired(near, old, new, tolerance)}
        for name, count in counts.items():
            if count:
                text = f"No match within the tolerance for {counted(count, 'row')}. A key would say which."
                yield Difference(name, "Rows", text, 0.1 * count / rows)


def _unpaired(near: Sequence[Pair], old: pl.Series, new: pl.Series, tolerance: float) -> int:
    """How many rows have no partner in their group, `old` and `new`, with all numbers near."""
    if not any(pair.old.differs_from(pair.new, tolerance).any() for pair in near) and old.equals(new):
        return 0
    exact = [pl.concat([old, new]), *(pl.concat([pair.old.unread, pair.new.unread]) for pair in near)]
    exact += [pl.concat([pair.old.values, pair.new.values]).is_null() for pair in near]
    groups = pl.Series(first_alike(exact))
    numbers = [
        (pair.old.values.fill_null(strategy="zero"), pair.new.values.fill_null(strategy="zero"))
        for pair in near
    ]
    return unpaired_rows((groups.head(len(old)), groups.tail(len(new))), numbers, tolerance)


def _is_lenient(dtype: pl.DataType, tolerance: float) -> bool:
    return tolerance >= 1 if dtype.is_integer() else tolerance > 0 and dtype.is_numeric()


def _in_order(cells: ColumnValues, groups: pl.Series) -> ColumnValues:
    """Among rows that are otherwise alike, pairing by rank gives the closest match there is."""
    rows = pl.DataFrame({"group": groups, "unread": cells.unread, "value": cells.values})
    rows = rows.sort(rows.columns)
    return ColumnValues(rows["value"], rows["unread"])


def _keys(columns: Sequence[ColumnValues], side: str) -> pl.DataFrame:
    parts = [own for cells in columns for own in (cells.values, cells.unread)]
    keys = pl.DataFrame({str(index): cells for index, cells in enumerate(parts)})
    if (repeated := keys.is_duplicated()).any():
        example = clipped(
            _label([cells.at(repeated.arg_true()[:1]) for cells in columns])[0] or "(empty)", 40
        )
        raise DatavalError(
            f"The key {example} occurs more than once in the {side} rows. Add a column to the key."
        )
    return keys.with_row_index("at")


def _label(key: Sequence[ColumnValues]) -> pl.Series:
    return pl.select(
        pl.concat_str([pl.lit(cells.shown.fill_null("")) for cells in key], separator=" | ")
    ).to_series()


def has_same_values(pair: Pair, agreeing: Couples | None) -> bool:
    """A quick test, which may miss: few cells are left once those that agree cancel out, and they match."""
    if agreeing is None or not len(pair.old.values) == len(pair.new.values) <= 1.1 * len(agreeing):
        return False
    old, new = agreeing.lone_rows()
    return pair.old.values.gather(old).sort().equals(pair.new.values.gather(new).sort())
