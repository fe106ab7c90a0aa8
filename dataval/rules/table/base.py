"""What all table rules share: a name, `when`, and for some `per`."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import polars as pl
from pydantic import Field

from dataval.rules.accumulators import Accumulator, EachRow, Narrowed, TypedRows
from dataval.rules.base import Context, Rule, Texts
from dataval.rules.patterns import pattern_hints
from dataval.rules.scope import Need, Types
from dataval.support.phrases import did_you_mean

if TYPE_CHECKING:
    from dataval.rules.expressions.condition import Condition

Faults = Iterator[tuple[str, str]]
"""Keys, and what is wrong with them."""


class TableRule(Rule):
    """An item of `rules`."""

    is_about_cells: ClassVar[bool] = False
    """Whether its findings belong to one of the source's columns, as a column's own do."""

    name: str | None = Field(None, description="What its findings are called.")
    when: str | None = Field(None, description="Judge only the rows for which this is true.")

    @property
    def title(self) -> str:
        return self.name or self.summary()

    @abstractmethod
    def gist(self) -> str:
        """The rule in a few words, without its `when`."""

    @abstractmethod
    def accumulator(self, context: Context) -> Accumulator:
        """A new one, which is given the rule's `columns` in the rows that `when` chooses, in order."""

    def named_columns(self) -> dict[str, tuple[str, ...]]:
        """The schema columns that its keys list, by key."""
        return {}

    def conditions(self) -> dict[str, str]:
        """Its SQL, by key."""
        return {} if self.when is None else {"when": self.when}

    def condition(self, key: str, types: Types) -> "Condition":
        return compiled(self.conditions()[key], types)

    def summary(self) -> str:
        return self._with_when(self.gist())

    def sentence(self) -> str:
        return f"breaking the rule {self.summary()}"

    def check_name_in(self, types: Types) -> str:
        return self.check_name

    def parts(self) -> "tuple[TableRule, ...]":
        """The rules that carry it out. Each has findings of its own."""
        return (self,)

    def columns(self, types: Types) -> tuple[str, ...]:
        """The schema columns that it reads in each row."""
        in_sql = (name for key in self.conditions() for name in self.condition(key, types).columns)
        return tuple(
            dict.fromkeys((*(name for names in self.named_columns().values() for name in names), *in_sql))
        )

    def judged_columns(self, types: Types) -> tuple[str, ...]:
        """The columns whose cells fail, without those that only choose the rows or hold the keys."""
        return self.columns(types)

    def needs(self, types: Types) -> tuple[Need, ...]:
        """What it reads of other tables, or of other rows of this one by their key."""
        needs = (need for key in self.conditions() for need in self.condition(key, types).calculation.needs)
        return tuple(dict.fromkeys(needs))

    def mentions(self, types: Types) -> tuple[str, ...]:
        """All the schema columns that it depends on."""
        looked_up = (name for need in self.needs(types) if need.table is None for name in need.names)
        return tuple(dict.fromkeys((*self.columns(types), *looked_up)))

    def start(self, context: Context) -> Accumulator:
        """Its `accumulator`, behind its `when`."""
        if self.when is None:
            return self.accumulator(context)
        return Narrowed(self.accumulator(context), lambda rows: rows.filter(self.chosen(rows, context)))

    def chosen(self, rows: TypedRows, context: Context) -> pl.Series:
        """The rows for which `when` is true or cannot be calculated, apart from those with a failed cast."""
        when = compiled(str(self.when), context.types).evaluate(rows.values.to_dict(), context.others)
        return (when.failed | when.holds.fill_null(False)) & ~rows.failed_cast

    def settles_empty_table(self, is_judged: bool) -> bool:
        """Whether it allows a table without rows, or, if rules are judged, makes that an error itself."""
        return False

    def faults(self, types: Types) -> Faults:
        faults = [
            (key, fault)
            for key, names in self.named_columns().items()
            for fault in unknown_columns(names, types)
        ]
        faults += [fault for key, sql in self.conditions().items() for fault in _sql_faults(key, sql, types)]
        yield from faults or self._faults_of_whole(types)

    def _faults_of_whole(self, types: Types) -> Faults:
        """Asked only once each of its columns and conditions is sound by itself."""
        if self.when is not None and compiled(self.when, types).calculation.across_rows:
            yield "when", "chooses each row by itself, so it cannot look at other rows. Put that in `check`."

    def renamed(self, types: Types, old: str, new: str, table: str | None = None) -> dict[str, Any]:
        """The keys that have to change when a column, of this or another table, is renamed.

        As YAML values.
        """
        changed: dict[str, Any] = {}
        for key, names in self.named_columns().items():
            if old in names and table is None:
                changed[key] = new if isinstance(getattr(self, key, None), str) else swapped(names, old, new)
        for key, sql in self.conditions().items():
            from dataval.rules.expressions.syntax import renamed  # The SQL parser is slow to import.

            changed[key] = renamed(sql, types, old, new, table)
        return changed

    def hints(self) -> Faults:
        """What may not mean what its author thinks."""
        for key, sql in self.conditions().items():
            from dataval.rules.expressions.syntax import patterns_in

            yield from ((key, hint) for pattern in patterns_in(sql) for hint in pattern_hints(pattern))

    def _with_when(self, words: str) -> str:
        return f"{words} when {self.when}" if self.when else words


class RowRule(TableRule):
    """A rule that judges each row by itself."""

    @abstractmethod
    def fails(self, values: Mapping[str, pl.Series], types: Types) -> pl.Series:
        """True fails, false passes, null is not judged."""

    def accumulator(self, context: Context) -> Accumulator:
        return EachRow(lambda rows: self.fails(rows.values.to_dict(), context.types))


class GroupRule(TableRule):
    """A rule that takes `per`."""

    per: Texts = Field((), description="The columns whose values make a group. Left out, all rows are one.")

    def named_columns(self) -> dict[str, tuple[str, ...]]:
        return {"per": self.per}

    def summary(self) -> str:
        return self._with_when(f"{self.gist()} per {', '.join(self.per)}" if self.per else self.gist())

    def _without_rows(self) -> Faults:
        """For a rule that has one verdict on the whole table."""
        if self.tolerance:
            yield "tolerance", "counts failing rows, and this rule has none. Widen its bounds instead."


def compiled(sql: str, types: Types) -> "Condition":
    from dataval.rules.expressions import condition  # The SQL parser is slow to import.

    return condition.compiled(sql, types)


def _sql_faults(key: str, sql: str, types: Types) -> Faults:
    from dataval.rules.expressions.syntax import ExpressionError

    try:
        compiled(sql, types)
    except ExpressionError as error:
        yield key, str(error)


def unknown_columns(names: tuple[str, ...], types: Types) -> list[str]:
    advice = {
        name: "The order is always ascending. Swap LAG and LEAD."
        for name in names
        if name.lower().endswith(" desc")
    }
    return [
        f"'{name}' is not a column. {advice.get(name) or did_you_mean(name, types)}"
        for name in names
        if name not in types
    ]


def swapped(names: tuple[str, ...], old: str, new: str) -> list[str]:
    return [new if name == old else name for name in names]
