"""A condition in SQL: on each row, on a row among its group, or on a group's figures."""

from typing import TYPE_CHECKING

import polars as pl
from pydantic import Field

from dataval.rules.accumulators import Accumulator, EachRow, TypedRows
from dataval.rules.base import Context, Texts
from dataval.rules.scope import Scope, Types, neighbourhood_of
from dataval.rules.table.base import Faults, GroupRule, compiled
from dataval.rules.table.grouping import GroupCheck, TableCheck

if TYPE_CHECKING:
    from dataval.rules.expressions.condition import Condition


class Check(GroupRule):
    """A condition that each row, or with only aggregates each group, has to meet."""

    key, label, check_name = "check", "Condition on each row", "Rule"
    check: str
    order_by: Texts = Field((), description="The order for LAG, LEAD and ROW_NUMBER. Left out, the source's.")

    def gist(self) -> str:
        return self.check

    def named_columns(self) -> dict[str, tuple[str, ...]]:
        return super().named_columns() | {"order_by": self.order_by}

    def conditions(self) -> dict[str, str]:
        return super().conditions() | {"check": self.check}

    def condition(self, key: str, types: Types) -> "Condition":
        found = super().condition(key, types)
        if key == "check" and not self.per and found.calculation.totals_beside_look_ups:
            # This table's total is held against the other's, and not against what each row refers to.
            return compiled(self.check, Scope(types, neighbourhood_of(types).without_keys()))
        return found

    def check_name_in(self, types: Types) -> str:
        return "Aggregate" if self.condition("check", types).calculation.is_aggregate else self.check_name

    def judged_columns(self, types: Types) -> tuple[str, ...]:
        calculation = self.condition("check", types).calculation
        if not calculation.calls:
            return self.columns(types)
        direct = tuple(name for name in calculation.root.reads if name in types)
        return direct or calculation.columns or self.per

    def start(self, context: Context) -> Accumulator:
        calculation = self.condition("check", context.types).calculation
        # A row by itself fails where its `when` cannot be calculated, so it has to see that.
        return (
            super().start(context)
            if calculation.across_rows or calculation.is_aggregate
            else self.accumulator(context)
        )

    def accumulator(self, context: Context) -> Accumulator:
        condition = self.condition("check", context.types)
        calculation = condition.calculation
        if calculation.is_aggregate and not self.per:
            return TableCheck(condition, context.others, self.summary(), self.order_by)
        if calculation.across_rows:
            return GroupCheck(condition, context.others, self.per, self.order_by)

        def fails(rows: TypedRows) -> pl.Series:
            broken = condition.evaluate(values := rows.values.to_dict(), context.others).is_broken
            if self.when is None:
                return broken
            when = compiled(self.when, context.types).evaluate(values, context.others)
            return when.failed | (when.holds & broken)

        def figures(rows: TypedRows) -> pl.Series:
            return calculation.figures(
                calculation.row_inputs(rows.values.to_dict(), len(rows.indices), context.others)
            )

        return EachRow(fails, figures if calculation.calls else None)

    def _faults_of_whole(self, types: Types) -> Faults:
        yield from super()._faults_of_whole(types)
        calculation = self.condition("check", types).calculation
        if self.per and not calculation.across_rows:
            yield (
                "per",
                "has no effect, since the check looks at no other row. Use SUM or LAG, or remove it.",
            )
        if self.order_by and all(call.is_aggregate for call in calculation.across_rows):
            yield "order_by", "has no effect without LAG, LEAD or ROW_NUMBER in the check. Remove it."
        for name in (name for name in self.order_by if types[name] is None):
            yield "order_by", f"'{name}' has no type, so 10 could come before or after 9. Give it one."
        for need in (
            need for need in calculation.totals_beside_look_ups if not set(need.own) <= set(self.per)
        ):
            keys = ", ".join(need.own)
            yield (
                "per",
                f"makes other groups than the reference by {keys} does, so their totals differ. Add {keys}.",
            )
        if calculation.is_aggregate and not self.per:
            yield from self._without_rows()
