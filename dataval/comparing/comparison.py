"""The ranked differences between two sources."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple
from typing import Any

import numpy as np
import polars as pl

from dataval.comparing.columns import Difference, column_differences, commonest_first, is_ordered, shares
from dataval.comparing.loading import LoadedTable, Sides
from dataval.comparing.rows import (
    CHANGE_COLUMNS,
    KeyedRows,
    UnkeyedRows,
    has_same_values,
    keyed_differences,
)
from dataval.engine.findings import TABLE
from dataval.errors import DatavalError
from dataval.readers import Readable
from dataval.report import figures
from dataval.schema.model import Schema
from dataval.support.names import loose
from dataval.support.phrases import counted, did_you_mean, listed

_COLUMNS = {"variable": pl.String, "aspect": pl.String, "description": pl.String, "size": pl.Float64}
_MOST_BARS = 15


class Comparison:
    def __init__(
        self,
        old: Readable,
        new: Readable,
        schema: Schema | None,
        key: Sequence[str],
        tolerance: float,
        min_size: float,
    ) -> None:
        if not 0 <= tolerance < float("inf"):
            raise DatavalError("The tolerance has to be a number, 0 or more.")
        before, after = LoadedTable(old, schema), LoadedTable(new, schema)
        self.old, self.new = before.source.origin.name, after.source.origin.name
        self.old_rows, self.new_rows = before.rows, after.rows
        self._sides = sides = Sides(before, after, schema)
        keys = [self._shared(name) for name in key]
        rows = (
            KeyedRows(sides.pairs(keys), tolerance)
            if keys
            else UnkeyedRows(before.rows - before.misshapen, after.rows - after.misshapen, tolerance)
        )
        found, cleaned = list(self._table_differences(before, after)), {}
        for names in sides.in_turns():
            pairs = sides.pairs(names)
            for pair, agreeing in zip(pairs, rows.add(pairs), strict=True):
                cleaned[pair.name] = pair.old.cleaned, pair.new.cleaned
                # Rows added and removed say all that a key's statistics could.
                is_key = pair.name in keys
                own = column_differences(pair, tolerance, is_key or has_same_values(pair, agreeing))
                found += [difference for difference in own if not is_key or difference.aspect == "Type"]
            del pairs, pair, own  # Or they would stay in memory while the next are loaded.
        self.harmonized = [
            *_harmonizing("old", before, {name: count for name, (count, _) in cleaned.items() if count}),
            *_harmonizing("new", after, {name: count for name, (_, count) in cleaned.items() if count}),
        ]
        """In words, what was renamed and cleaned up before the sides were compared."""
        self.changes = pl.DataFrame(schema=CHANGE_COLUMNS)
        """With a key: each row added or removed, and each cell changed."""
        self._lone_rows: dict[str, dict[str, pl.Series]] = {}
        if isinstance(rows, KeyedRows):
            self.changes, self._lone_rows = rows.changes(), rows.lone_rows
            found += keyed_differences(self.changes, max(self.old_rows, self.new_rows))
        else:
            found += rows.differences()
        ranked = sorted((d for d in found if not d.size < min_size), key=lambda difference: -difference.size)
        self.differences = pl.DataFrame(map(astuple, ranked), _COLUMNS, orient="row")
        """Largest first: `variable`, `aspect`, `description`, and a `size` from 0 to 1."""
        self.same = not ranked

    @property
    def columns(self) -> list[str]:
        """The columns that both sides have."""
        return list(self._sides.names)

    def added(self) -> pl.DataFrame:
        """With a key: the rows that only the new side has, as text."""
        return self._whole_rows("added")

    def removed(self) -> pl.DataFrame:
        """With a key: the rows that only the old side has, as text."""
        return self._whole_rows("removed")

    def _whole_rows(self, change: str) -> pl.DataFrame:
        return pl.DataFrame(self._lone_rows.get(change), dict.fromkeys(self.columns, pl.String))

    @property
    def verdict(self) -> str:
        shared = counted(len(self.columns), "shared column")
        what = f"{counted(self.new_rows, 'row', grouped=True)} and {shared}"
        if self.same:
            return f"No difference in {what}" + (", once harmonized" if self.harmonized else "")
        counts = dict(self.changes["change"].value_counts().iter_rows())
        nouns = {"changed": "cell", "added": "row", "removed": "row"}
        changes = [
            f"{counted(counts[c], noun, grouped=True)} {c}" for c, noun in nouns.items() if c in counts
        ]
        return f"{', '.join(changes) or counted(self.differences.height, 'difference')} in {what}"

    def figure(self, variable: str) -> figures.Figure | None:
        """The column's old and new distributions, overlaid, for `plotly.io.show`."""
        pairs = self._sides.pairs([variable]) if variable in self._sides.names else []
        sides = [cells.values.drop_nulls() for pair in pairs for cells in (pair.old, pair.new)]
        if not any(map(len, sides)):
            return None
        if is_ordered(sides[0]):
            edges = figures.bin_edges(figures.on_axis(pl.concat(sides)), whole=sides[0].dtype.is_integer())
            heights = [np.histogram(figures.on_axis(side), edges)[0] / max(len(side), 1) for side in sides]
            traces = [figures.bars(edges, side.tolist(), figures.ACCENT) for side in heights]
            axis, mode = figures.axis_of(sides[0].dtype), "overlay"
        else:
            top = commonest_first(shares(*sides)).head(_MOST_BARS)
            traces = [{"type": "bar", "y": top[side].to_list()} for side in ("old", "new")]
            axis, mode = (
                {"tickvals": list(range(top.height)), "ticktext": list(map(figures.label, top["value"]))},
                "group",
            )
        looks = [
            {"color": figures.ACCENT},
            {"color": figures.WARNING, "pattern": {"shape": "/", "fillmode": "overlay"}},
        ]
        for trace, name, look in zip(traces, ("old", "new"), looks, strict=True):
            trace |= {"name": name, "marker": look, "opacity": 0.65}
        return figures.figure(
            traces,
            260,
            barmode=mode,
            xaxis=axis,
            yaxis={"tickformat": ".0%", "title": {"text": "Share of values"}},
        )

    def to_dict(self) -> dict[str, Any]:
        facts = {
            name: getattr(self, name) for name in ("old", "new", "same", "old_rows", "new_rows", "harmonized")
        }
        return facts | {"differences": self.differences.to_dicts()}

    def __bool__(self) -> bool:
        return self.same

    def __str__(self) -> str:
        lines = (
            f"{variable}: {text}"
            for variable, text in self.differences["variable", "description"].iter_rows()
        )
        return "\n".join([self.verdict, *self.harmonized, *lines])

    def _shared(self, name: str) -> str:
        found = (
            name
            if name in self._sides.names
            else next((n for n in self._sides.names if loose(n) == loose(name)), None)
        )
        if found is None:
            raise DatavalError(
                f"The key {name} is not a column of both sides. {did_you_mean(name, self._sides.names)}"
            )
        return found

    def _table_differences(self, old: LoadedTable, new: LoadedTable) -> Iterator[Difference]:
        shared = self._sides.names
        for name in old.positions:
            if name not in shared:
                yield Difference(name, "Column Lost", "Only the old source has this column.", 1)
        for name in new.positions:
            if name not in shared.values():
                yield Difference(name, "Column Gained", "Only the new source has this column.", 0.95)
        if self.old_rows != self.new_rows:
            text = f"The number of rows went from {self.old_rows:,} to {self.new_rows:,}."
            yield Difference(
                TABLE,
                "Row Count",
                text,
                abs(self.new_rows - self.old_rows) / max(self.old_rows, self.new_rows),
            )
        for word, side in (("old", old), ("new", new)):
            if side.misshapen:
                text = f"{counted(side.misshapen, f'{word} row')} of the wrong shape could not be compared."
                yield Difference(TABLE, "Row Shape", text, 1)


def _harmonizing(word: str, side: LoadedTable, cleaned: dict[str, int]) -> Iterator[str]:
    if side.renamed:
        columns = counted(len(side.renamed), "column")
        yield f"In the {word} source, {columns} renamed: {listed(side.renamed, 4)}."
    if cleaned:
        cells = counted(sum(cleaned.values()), "cell", grouped=True)
        yield f"In the {word} source, {cells} cleaned up, in {listed(cleaned, 4)}."
