"""Rules over several columns, or the whole table. Each class is told from the others by its key."""

import decimal
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Any

import polars as pl
from pydantic import Field

from dataval.parsing import NUMBERS, Problem, parse_literals
from dataval.rules.accumulators import Accumulator, AllRows, EachRow, Narrowed, Total, TypedRows
from dataval.rules.base import (
    Bounds,
    Context,
    CountBounds,
    Model,
    Rule,
    Texts,
    Types,
    bounds_text,
    kinds_of,
    reversed_bounds,
)
from dataval.rules.duplicates import Duplicates
from dataval.rules.keys import is_unknown
from dataval.rules.patterns import pattern_hints
from dataval.support.phrases import did_you_mean

if TYPE_CHECKING:
    from dataval.rules.expressions.condition import Condition

Faults = Iterator[tuple[str, str]]
"""Keys, and what is wrong with them."""


class TableRule(Rule):
    """An item of `rules`."""

    name: str | None = Field(None, description="What its findings are called.")

    @property
    def title(self) -> str:
        return self.name or self.summary()

    @abstractmethod
    def summary(self) -> str:
        """The rule in a few words."""

    @abstractmethod
    def columns(self, types: Types) -> tuple[str, ...]:
        """The schema columns that it reads."""

    @abstractmethod
    def accumulator(self, context: Context) -> Accumulator:
        """A new one, which is given those columns in every batch, in order."""

    def sentence(self) -> str:
        return f"breaking the rule {self.summary()}"

    def judged_columns(self, types: Types) -> tuple[str, ...]:
        """The columns whose cells fail, without those that only choose the rows or hold the keys."""
        return self.columns(types)

    @property
    def other_table(self) -> "Target | None":
        """The keys that it needs from another table."""
        return None

    def settles_empty_table(self, is_judged: bool) -> bool:
        """Whether it allows a table without rows, or, if rules are judged, makes that an error itself."""
        return False

    def faults(self, types: Types) -> Faults:
        yield from ((self.key, message) for message in unknown_columns(self.columns(types), types))

    def renamed(self, types: Types, old: str, new: str) -> dict[str, Any]:
        """The keys that have to change when a column is renamed, as YAML values."""
        return {}

    def hints(self) -> Faults:
        """What may not mean what its author thinks."""
        return iter(())


def unknown_columns(names: tuple[str, ...], types: Types) -> list[str]:
    return [f"'{name}' is not a column. {did_you_mean(name, types)}" for name in names if name not in types]


class RowRule(TableRule):
    """A rule that judges each row by itself."""

    @abstractmethod
    def fails(self, values: Mapping[str, pl.Series], types: Types) -> pl.Series:
        """True fails, false passes, null is not judged."""

    def accumulator(self, context: Context) -> Accumulator:
        return EachRow(lambda rows: self.fails(rows.values.to_dict(), context.types))


def _compiled(sql: str, types: Types) -> "Condition":
    from dataval.rules.expressions.condition import compiled  # The SQL parser is slow to import.

    return compiled(sql, tuple(types.items()))


class _Filtered(TableRule):
    """A rule that takes `when`, an SQL condition that chooses the rows it applies to."""

    when: str | None = Field(None, description="Judge only the rows for which this is true.")

    @property
    def _conditions(self) -> dict[str, str]:
        """The rule's SQL, by key."""
        return {} if self.when is None else {"when": self.when}

    def _with_when(self, words: str) -> str:
        return f"{words} when {self.when}" if self.when else words

    def columns(self, types: Types) -> tuple[str, ...]:
        names = (name for sql in self._conditions.values() for name in _compiled(sql, types).columns)
        return tuple(dict.fromkeys(names))

    def faults(self, types: Types) -> Faults:
        from dataval.rules.expressions.syntax import ExpressionError

        for key, sql in self._conditions.items():
            try:
                _compiled(sql, types)
            except ExpressionError as error:
                yield key, str(error)

    def renamed(self, types: Types, old: str, new: str) -> dict[str, Any]:
        from dataval.rules.expressions.syntax import renamed

        return {key: renamed(sql, types, old, new) for key, sql in self._conditions.items()}

    def hints(self) -> Faults:
        from dataval.rules.expressions.syntax import patterns_in

        for key, sql in self._conditions.items():
            yield from ((key, hint) for pattern in patterns_in(sql) for hint in pattern_hints(pattern))


class Check(RowRule, _Filtered):
    """A condition that each row has to meet. With `when`, only the rows that meet that are judged."""

    key, label, check_name = "check", "Condition on each row", "Rule"
    check: str

    @property
    def _conditions(self) -> dict[str, str]:
        return super()._conditions | {"check": self.check}

    def summary(self) -> str:
        return self._with_when(self.check)

    def fails(self, values: Mapping[str, pl.Series], types: Types) -> pl.Series:
        check = _compiled(self.check, types).evaluate(values)
        broken = check.failed | ~check.holds
        if self.when is None:
            return broken
        when = _compiled(self.when, types).evaluate(values)
        return when.failed | (when.holds & broken)


class UniqueKey(_Filtered):
    """Columns whose values together may occur only once. Missing parts are equal, and only a row with every
    part missing is skipped. With `when`, only the rows that meet that are compared."""

    key, label, check_name = "unique", "Key of several columns", "Unique"
    unique: Texts = Field(min_length=1)

    def summary(self) -> str:
        return self._with_when(f"unique {', '.join(self.unique)}")

    def sentence(self) -> str:
        return self._with_when(f"with a combination of {', '.join(self.unique)} that occurs more than once")

    def columns(self, types: Types) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.unique, *super().columns(types))))

    def faults(self, types: Types) -> Faults:
        yield from ((self.key, message) for message in unknown_columns(self.unique, types))
        yield from super().faults(types)

    def renamed(self, types: Types, old: str, new: str) -> dict[str, Any]:
        key = {"unique": _swapped(self.unique, old, new)} if old in self.unique else {}
        return super().renamed(types, old, new) | key

    def judged_columns(self, types: Types) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.unique))

    def accumulator(self, context: Context) -> Accumulator:
        def compared(rows: TypedRows) -> TypedRows:
            key = rows.only(self.judged_columns(context.types))
            has_a_part = reduce(or_, (part.is_not_null() for part in key.values))
            return key.filter(
                self.chosen(rows.values.to_dict(), context.types) & has_a_part & ~rows.failed_cast
            )

        return Narrowed(Duplicates(), compared)

    def chosen(self, values: Mapping[str, pl.Series], types: Types) -> pl.Series:
        """Which rows are compared: those for which `when` is true or cannot be calculated."""
        if self.when is None:
            return pl.repeat(True, len(values[self.unique[0]]), eager=True)
        when = _compiled(self.when, types).evaluate(values)
        return when.failed | when.holds.fill_null(False)


class Target(Model):
    columns: Texts = Field(min_length=1, description="The referring columns.")
    table: str | None = Field(
        None, description="The name of a table supplied with the run. Left out: this one."
    )
    key: Texts = Field(min_length=1, description="The columns of that table, in the same order.")


class Reference(TableRule):
    """Columns whose values have to be found in another table, or in other columns of this one."""

    key, label, check_name = "references", "Reference to a table", "Reference"
    references: Target

    @property
    def target(self) -> str:
        return f"{self.references.table or 'this table'} ({', '.join(self.references.key)})"

    def summary(self) -> str:
        return f"{', '.join(self.references.columns)} in {self.target}"

    def sentence(self) -> str:
        return f"with a value that is not in {self.target}"

    def columns(self, types: Types) -> tuple[str, ...]:
        own_keys = () if self.references.table else self.references.key
        return tuple(dict.fromkeys((*self.references.columns, *own_keys)))

    def judged_columns(self, types: Types) -> tuple[str, ...]:
        return self.references.columns

    @property
    def other_table(self) -> Target | None:
        return self.references if self.references.table else None

    def accumulator(self, context: Context) -> Accumulator:
        def fails(rows: TypedRows) -> pl.Series:
            keys = rows.only(self.references.key).values if context.keys is None else context.keys
            return is_unknown(rows.only(self.references.columns).values, keys)

        if context.keys is not None:
            return EachRow(fails)
        # A row whose own key cannot be read is still judged by what it refers to.
        return Narrowed(AllRows(fails), lambda rows: replace(rows, failed_cast=rows.failed_cast & False))

    def faults(self, types: Types) -> Faults:
        target = self.references
        if unknown := list(super().faults(types)):
            yield from unknown
        elif len(target.columns) != len(target.key):
            yield self.key, "`columns` and `key` differ in length. List one key for each column."
        elif len(set(target.columns)) < len(target.columns) or len(set(target.key)) < len(target.key):
            yield self.key, "lists a column twice. Keep one."
        elif not target.table and [types[n] for n in target.columns] != [types[n] for n in target.key]:
            yield self.key, "`columns` and `key` differ in type. Give them the same one."

    def renamed(self, types: Types, old: str, new: str) -> dict[str, Any]:
        if old not in self.columns(types):
            return {}
        target = self.references
        table = {"table": target.table} if target.table else {}
        key = list(target.key) if target.table else _swapped(target.key, old, new)
        return {"references": {"columns": _swapped(target.columns, old, new), **table, "key": key}}


class _WholeTable(TableRule):
    def faults(self, types: Types) -> Faults:
        yield from super().faults(types)
        if self.tolerance:
            yield "tolerance", "counts failing rows, and this rule has none. Widen its bounds instead."


class RowCount(_WholeTable):
    """`[min, max]` data rows. A minimum of 0 lets an empty table pass."""

    key, label, check_name = "rows", "Number of rows", "Row Count"
    rows: CountBounds

    def summary(self) -> str:
        return "number of rows"

    def columns(self, types: Types) -> tuple[str, ...]:
        return ()

    def faults(self, types: Types) -> Faults:
        yield from super().faults(types)
        yield from ((self.key, fault) for fault in reversed_bounds(*self.rows))

    def settles_empty_table(self, is_judged: bool) -> bool:
        return self.rows[0] == 0 or (is_judged and self.rows[0] is not None and self.severity != "warning")

    def accumulator(self, context: Context) -> Accumulator:
        return Total(lambda totals: self.breach(totals.rows))

    def breach(self, rows: int) -> str | None:
        low, high = self.rows
        within = (low or 0) <= rows and (high is None or rows <= high)
        return None if within else _breach("The number of rows", rows, self.rows)


class Aggregate(_WholeTable):
    check_name = "Aggregate"
    column: str

    @abstractmethod
    def divisor(self, count: int) -> int:
        """What the sum is divided by to give the figure, given the number of the column's values."""

    @property
    def bounds(self) -> tuple[str | None, str | None]:
        bounds: tuple[str | None, str | None] = getattr(self, self.key)
        return bounds

    @property
    def _limits(self) -> list[Any]:
        return [bound and parse_literals("decimal", (bound,))[0] for bound in self.bounds]

    def summary(self) -> str:
        return f"{self.key} of {self.column}"

    def columns(self, types: Types) -> tuple[str, ...]:
        return (self.column,)

    def faults(self, types: Types) -> Faults:
        yield from super().faults(types)
        if types.get(self.column, "float") not in NUMBERS:
            yield "column", f"{self.column} is not a number. Give it the type integer, float or decimal."
        if any(isinstance(limit, Problem | str) for limit in self._limits):
            yield self.key, "needs numbers as bounds, such as [400, 900]."
        else:
            yield from ((self.key, fault) for fault in reversed_bounds(*self._limits))

    def renamed(self, types: Types, old: str, new: str) -> dict[str, Any]:
        return {"column": new} if self.column == old else {}

    def accumulator(self, context: Context) -> Accumulator:
        return Total(lambda totals: self.breach(totals.total, totals.values, totals.noise))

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

    key, label = "sum", "Sum of a column"
    sum: Bounds

    def divisor(self, count: int) -> int:
        return 1


class Mean(Aggregate):
    """`[low, high]` for the mean of a number column."""

    key, label = "mean", "Mean of a column"
    mean: Bounds

    def divisor(self, count: int) -> int:
        return count


def _breach(subject: str, figure: object, bounds: tuple[Any, Any]) -> str:
    return f"{subject} is {figure}, which is {bounds_text(bounds)}"


def _swapped(names: tuple[str, ...], old: str, new: str) -> list[str]:
    return [new if name == old else name for name in names]


TABLE_RULES: dict[str, type[TableRule]] = {kind.key: kind for kind in kinds_of(TableRule)}
