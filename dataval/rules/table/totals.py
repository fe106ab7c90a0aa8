"""Bounds on a number of rows, a sum or a mean: for the table, or for each group."""

import decimal
from abc import abstractmethod
from decimal import Decimal
from fractions import Fraction
from typing import Any, ClassVar

from dataval.parsing import NUMBERS, Problem, parse_literals
from dataval.rules.accumulators import Accumulator, Total
from dataval.rules.base import Bounds, Context, CountBounds, bounds_text, reversed_bounds, span_text
from dataval.rules.scope import Types
from dataval.rules.table.base import Faults, GroupRule, compiled
from dataval.rules.table.grouping import GroupCheck


class _Bounded(GroupRule):
    @property
    def bounds(self) -> tuple[Any, Any]:
        bounds: tuple[Any, Any] = getattr(self, self.key)
        return bounds

    def sentence(self) -> str:
        return self._with_when(
            f"whose {', '.join(self.per)} has a {self.gist()} that is not {span_text(self.bounds)}"
        )

    def reason(self) -> str:
        return self.sentence().replace("whose ", "its ", 1)

    def _faults_of_whole(self, types: Types) -> Faults:
        yield from super()._faults_of_whole(types)
        yield from () if self.per else self._without_rows()

    def _in_groups(self, figure: str, limits: list[Any], context: Context) -> Accumulator:
        ends = zip((">=", "<="), limits, strict=True)
        sql = " AND ".join(f"{figure} {sign} {Decimal(limit):f}" for sign, limit in ends if limit is not None)
        return GroupCheck(compiled(sql, context.types), {}, self.per)


class RowCount(_Bounded):
    """`[min, max]` data rows. A minimum of 0 lets an empty table pass."""

    key, label, check_name = "rows", "Rows, in all or for each group", "Row Count"
    rows: CountBounds

    def gist(self) -> str:
        return "number of rows"

    def judged_columns(self, types: Types) -> tuple[str, ...]:
        return self.per

    def _faults_of_whole(self, types: Types) -> Faults:
        yield from super()._faults_of_whole(types)
        yield from ((self.key, fault) for fault in reversed_bounds(*self.rows))

    def settles_empty_table(self, is_judged: bool) -> bool:
        if self.per or self.when:
            return False
        return self.rows[0] == 0 or (is_judged and self.rows[0] is not None and self.severity != "warning")

    def accumulator(self, context: Context) -> Accumulator:
        if self.per:
            return self._in_groups("COUNT(*)", list(self.rows), context)
        return Total(None, lambda totals: self.breach(totals.given_rows if self.when else totals.rows))

    def breach(self, rows: int) -> str | None:
        low, high = self.rows
        within = (low or 0) <= rows and (high is None or rows <= high)
        return None if within else _breach(f"The {self.summary()}", rows, self.rows)


class Aggregate(_Bounded):
    check_name = "Aggregate"
    function: ClassVar[str]
    column: str

    @abstractmethod
    def divisor(self, count: int) -> int:
        """What the sum is divided by to give the figure, given the number of the column's values."""

    @property
    def _limits(self) -> list[Any]:
        return [bound and parse_literals("decimal", (bound,))[0] for bound in self.bounds]

    def gist(self) -> str:
        return f"{self.key} of {self.column}"

    def named_columns(self) -> dict[str, tuple[str, ...]]:
        return super().named_columns() | {"column": (self.column,)}

    def judged_columns(self, types: Types) -> tuple[str, ...]:
        return (self.column,)

    def _faults_of_whole(self, types: Types) -> Faults:
        yield from super()._faults_of_whole(types)
        if types.get(self.column, "float") not in NUMBERS:
            yield "column", f"{self.column} is not a number. Give it the type integer, float or decimal."
        if any(isinstance(limit, Problem | str) for limit in self._limits):
            yield self.key, "needs numbers as bounds, such as [400, 900]."
        else:
            yield from ((self.key, fault) for fault in reversed_bounds(*self._limits))

    def accumulator(self, context: Context) -> Accumulator:
        if self.per:
            from dataval.rules.expressions.syntax import name_in_sql  # The SQL parser is slow to import.

            return self._in_groups(f"{self.function}({name_in_sql(self.column)})", self._limits, context)
        return Total(self.column, lambda totals: self.breach(totals.total, totals.values, totals.noise))

    def breach(self, total: Decimal, count: int, noise: Decimal = Decimal()) -> str | None:
        """How the figure breaks its bounds, unless a total within `noise` of this one would keep them."""
        if not (divisor := self.divisor(count)):
            return f"{self.column} has no values, so its {self.key} could not be checked."
        if not (total.is_finite() and noise.is_finite()):
            return f"The {self.summary()} is too large to be calculated."
        # Fractions, because arithmetic on Decimals rounds to 28 digits.
        figure, margin = Fraction(total) / divisor, Fraction(noise) / divisor
        low, high = self._limits
        if (low is None or figure + margin >= low) and (high is None or figure - margin <= high):
            return None
        shown = decimal.Context(prec=16 if noise or divisor > 1 else 60)
        digits = shown.divide(total, divisor).normalize(shown)
        return _breach(
            f"The {self.summary()}", f"{digits:{'f' if abs(digits.adjusted()) < 40 else 'g'}}", self.bounds
        )


class Sum(Aggregate):
    """`[low, high]` for the sum of a number column."""

    key, label, function = "sum", "Total, in all or for each group", "SUM"
    sum: Bounds

    def divisor(self, count: int) -> int:
        return 1


class Mean(Aggregate):
    """`[low, high]` for the mean of a number column."""

    key, label, function = "mean", "Mean, in all or for each group", "AVG"
    mean: Bounds

    def divisor(self, count: int) -> int:
        return count


def _breach(subject: str, figure: object, bounds: tuple[Any, Any]) -> str:
    return f"{subject} is {figure}, which is {bounds_text(bounds)}"
