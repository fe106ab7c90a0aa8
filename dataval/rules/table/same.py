"""Columns that have to agree within each group."""

from collections.abc import Mapping, Sequence

import polars as pl
from pydantic import Field

from dataval.cells import series_as_text
from dataval.rules.accumulators import Accumulator
from dataval.rules.base import Context, Texts
from dataval.rules.failures import MOST_EXPLAINED
from dataval.rules.groups import Groups
from dataval.rules.scope import Types
from dataval.rules.table.base import Faults, GroupRule, TableRule
from dataval.rules.table.grouping import InGroups


class Same(GroupRule):
    """Within a group, a cell that differs from its column's most common value fails. In a tie all do.
    Missing values are not compared, unless `filled` is true."""

    key, label, check_name = "same", "Same within a group", "Consistency"
    is_about_cells = True
    same: Texts = Field(min_length=1)
    filled: bool = Field(False, title="Empty cells fail too", description="Where their group has a value.")

    @property
    def column(self) -> str:
        """The one that it judges. `parts` gives a rule for each."""
        return self.same[0]

    def gist(self) -> str:
        return f"same {', '.join(self.same)}"

    def sentence(self) -> str:
        others = f"rows with the same {', '.join(self.per)}" if self.per else "rows"
        return self._with_when(f"whose {self.column} is not that of most {others}")

    def reason(self) -> str:
        return self.sentence().replace("whose ", "", 1)

    def named_columns(self) -> dict[str, tuple[str, ...]]:
        return super().named_columns() | {"same": self.same}

    def judged_columns(self, types: Types) -> tuple[str, ...]:
        return (self.column,)

    def parts(self) -> tuple[TableRule, ...]:
        orders = (tuple(dict.fromkeys((name, *self.same))) for name in dict.fromkeys(self.same))
        return tuple(self.model_copy(update={"same": order, "name": self.title}) for order in orders)

    def accumulator(self, context: Context) -> Accumulator:
        return _Majority(self.per, self.column, self.filled)

    def _faults_of_whole(self, types: Types) -> Faults:
        yield from super()._faults_of_whole(types)
        for name in (name for name in self.same if name in self.per):
            yield self.key, f"'{name}' makes the groups, so it is the same in each. Remove it here."


class _Majority(InGroups):
    """A failing row's related row is the first with the most common value, unless there is a tie."""

    def __init__(self, per: Sequence[str], column: str, empty_fails: bool) -> None:
        super().__init__(per)
        self._column, self._empty_fails = column, empty_fails

    def held(self, values: Mapping[str, pl.Series], rows: int) -> Mapping[str, pl.Series]:
        return {self._column: values[self._column]}

    def judge(self, held: Mapping[str, pl.Series], groups: Groups, rows: pl.DataFrame) -> None:
        cells = pl.DataFrame({"group": groups.ids, "value": held[self._column]}).with_row_index("place")
        # Most groups agree, and comparing with one row is far cheaper than counting values.
        differs = (
            cells["value"].ne_missing(cells["value"].gather(groups.firsts.gather(groups.ids)))
            if groups.rows
            else pl.Series([], dtype=pl.Boolean)
        )
        is_split = pl.repeat(False, groups.count, eager=True).scatter(
            groups.ids.filter(differs).unique().sort(), True
        )
        cells = cells.filter(is_split.gather(groups.ids), pl.col("value").is_not_null() | self._empty_fails)
        counts = (
            cells.drop_nulls().group_by("group", "value").agg(related=pl.col("place").min(), count=pl.len())
        )
        is_top = pl.col("count") == pl.col("count").max()
        best = counts.group_by("group").agg(
            related=pl.col("related").filter(is_top).min(),
            count=pl.col("count").max(),
            total=pl.col("count").sum(),
            is_tied=is_top.sum() > 1,
        )
        cells = cells.join(best, "group", maintain_order="left")
        cells = cells.with_columns(usual=held[self._column].gather(cells["related"]))
        failing = cells.filter(pl.col("is_tied") | pl.col("value").ne_missing(pl.col("usual")))
        if failing.height:
            first = failing.head(MOST_EXPLAINED)
            first = first.with_columns(
                series_as_text(first[name]).str.head(80).fill_null("empty").alias(name)
                for name in ("value", "usual")
            )
            others = pl.format("{} of {} rows have {}", "count", "total", "usual")
            others = pl.when("is_tied").then(pl.lit("no value is the most common")).otherwise(others)
            found = first.select(
                figures=f"{self._column} is " + pl.col("value") + ", and " + others,
                related=pl.when(~pl.col("is_tied")).then("related"),
            )
            self.fail(rows, failing["place"], found["figures"], found["related"])
