"""Accumulators that judge rows in their groups, once every row has come."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING

import polars as pl

from dataval.cells import EMPTY, series_as_text
from dataval.rules.accumulators import Accumulator, Breach, TypedRows, Verdict
from dataval.rules.failures import MOST_EXPLAINED, Failures
from dataval.rules.groups import Groups
from dataval.rules.other_rows import Others
from dataval.rules.spool import Spool

if TYPE_CHECKING:
    from dataval.rules.expressions.condition import Condition

_ROWS_AT_ONCE = 2**20


class InGroups(Accumulator):
    """Rows with a failed cast are left out, and so are those with no value in any column of `per`."""

    def __init__(self, per: Sequence[str], order_by: Sequence[str] = ()) -> None:
        self._per = {f"per {n}": name for n, name in enumerate(per)}
        self._order_by = {f"order {n}": name for n, name in enumerate(order_by)}
        self._spool, self._failures = Spool(list(self._per)), Failures()
        self._held_names: dict[str, str] = {}

    @abstractmethod
    def held(self, values: Mapping[str, pl.Series], rows: int) -> Mapping[str, pl.Series]:
        """What has to be kept of a batch."""

    @abstractmethod
    def judge(self, held: Mapping[str, pl.Series], groups: Groups, rows: pl.DataFrame) -> None:
        """Call `fail` for those of these rows, which are whole groups, that break the rule."""

    def add(self, rows: TypedRows) -> None:
        has_a_key = [rows.values[name].is_not_null() for name in self._per.values()]
        rows = rows.filter(reduce(or_, has_a_key) & ~rows.failed_cast if has_a_key else ~rows.failed_cast)
        held = self.held(rows.values.to_dict(), len(rows.indices))
        self._held_names = {f"held {n}": name for n, name in enumerate(held)}
        keys = {own: rows.values[name] for own, name in (self._per | self._order_by).items()}
        kept = {own: held[name] for own, name in self._held_names.items()}
        self._spool.add(pl.DataFrame({"index": rows.indices} | keys | kept))

    def result(self, rows: int) -> Verdict:
        for part in self._spool.parts():
            groups = Groups(part.height, part.select(list(self._per)), part.select(list(self._order_by)))
            self.judge({name: part[own] for own, name in self._held_names.items()}, groups, part)
        return self._failures

    def fail(
        self, rows: pl.DataFrame, places: pl.Series, figures: pl.Series, related: pl.Series | None
    ) -> None:
        """`figures` and the places of the `related` rows are for the first `MOST_EXPLAINED` of them."""
        first = rows[places.head(MOST_EXPLAINED)]
        names = [
            f"{name} " + series_as_text(first[own]).str.head(80).fill_null(EMPTY)
            for own, name in self._per.items()
        ]
        if names:
            figures = reduce(lambda a, b: a + ", " + b, names) + ": " + figures
        self._failures.add_rows(rows["index"].gather(places))
        self._failures.explain(
            first["index"], figures, None if related is None else rows["index"].gather(related)
        )


class GroupCheck(InGroups):
    """A condition that looks at other rows."""

    def __init__(
        self, condition: "Condition", others: Others, per: Sequence[str], order_by: Sequence[str] = ()
    ) -> None:
        super().__init__(per, order_by)
        self._condition, self._calculation, self._others = condition, condition.calculation, others

    def held(self, values: Mapping[str, pl.Series], rows: int) -> Mapping[str, pl.Series]:
        return self._calculation.held(values, rows, self._others)

    def judge(self, held: Mapping[str, pl.Series], groups: Groups, rows: pl.DataFrame) -> None:
        calculation, reads = self._calculation, self._calculation.root.reads
        inputs = calculation.inputs(held, groups, self._others)
        if calculation.is_aggregate:
            fails = self._condition.outcome({name: inputs.cells[name] for name in reads}).is_broken.gather(
                groups.ids
            )
        else:
            stretches = (
                slice(start, start + _ROWS_AT_ONCE) for start in range(0, max(groups.rows, 1), _ROWS_AT_ONCE)
            )
            fails = pl.concat([self._condition.outcome(inputs.at(reads, own)).is_broken for own in stretches])
        if len(places := fails.arg_true()):
            first = places.head(MOST_EXPLAINED)
            neighbour = next((call.name for call in calculation.across_rows if call.offset), None)
            related = None if neighbour is None else inputs.places[neighbour].gather(first)
            self.fail(rows, places, calculation.figures(inputs.at(reads, first)), related)


class TableCheck(GroupCheck):
    """A condition on figures of the whole table. If it has no answer, it is broken."""

    def __init__(self, condition: "Condition", others: Others, summary: str, order_by: Sequence[str]) -> None:
        super().__init__(condition, others, (), order_by)
        self._summary, self._is_judged = summary, False
        self._breach: Breach | None = None

    def judge(self, held: Mapping[str, pl.Series], groups: Groups, rows: pl.DataFrame) -> None:
        found = self._calculation.inputs(held, groups, self._others)
        inputs = {name: found.cells[name] for name in self._calculation.root.reads}
        if not self._condition.outcome(inputs).holds.item():
            self._breach = Breach(
                f"The table breaks the rule {self._summary}: {self._calculation.figures(inputs).item()}"
            )
        self._is_judged = True

    def result(self, rows: int) -> Verdict:
        super().result(rows)
        if not self._is_judged:
            self.judge(self.held(self._calculation.no_rows, 0), Groups(0), pl.DataFrame())
        return self._breach
