"""Keys: those that may occur only once, and those that have to be found in a table."""

from collections.abc import Sequence
from functools import reduce
from operator import and_, or_
from typing import Any

import polars as pl
from pydantic import Field

from dataval.parsing import NUMBERS
from dataval.rules.accumulators import Accumulator, EachRow, Narrowed, TypedRows
from dataval.rules.base import Context, Model, Texts
from dataval.rules.duplicates import Duplicates
from dataval.rules.failures import Failures
from dataval.rules.other_rows import OtherRows
from dataval.rules.scope import Need, Neighbourhood, Types, neighbourhood_of
from dataval.rules.table.base import Faults, TableRule, swapped, unknown_columns
from dataval.support.phrases import did_you_mean


class UniqueKey(TableRule):
    """Columns whose values together may occur only once. Missing parts are equal, and only a row with every
    part missing is skipped."""

    key, label, check_name = "unique", "Key of several columns", "Unique"
    unique: Texts = Field(min_length=1)

    def gist(self) -> str:
        return f"unique {', '.join(self.unique)}"

    def sentence(self) -> str:
        return self._with_when(f"with a combination of {', '.join(self.unique)} that occurs more than once")

    def named_columns(self) -> dict[str, tuple[str, ...]]:
        return {"unique": self.unique}

    def judged_columns(self, types: Types) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.unique))

    def accumulator(self, context: Context) -> Accumulator:
        def compared(rows: TypedRows) -> TypedRows:
            key = rows.only(self.judged_columns(context.types))
            return key.filter(reduce(or_, (part.is_not_null() for part in key.values)) & ~rows.failed_cast)

        return Narrowed(Duplicates(), compared)


class Target(Model):
    columns: Texts = Field(min_length=1, description="The referring columns.")
    table: str | tuple[str, ...] | None = Field(
        None,
        description="A table of the set, or one supplied with the run. Of a list, any. Left out: this.",
    )
    key: Texts = Field(min_length=1, description="The columns of that table, in the same order.")
    alias: str | None = Field(None, alias="as", title="Call it", description="Its name in expressions.")

    @property
    def tables(self) -> tuple[str | None, ...]:
        names = [self.table] if isinstance(self.table, str) else self.table or ()
        return tuple(dict.fromkeys(filter(None, names))) or (None,)

    def needs(self, around: Neighbourhood) -> tuple[Need, ...]:
        return tuple(Need(around.other(table), self.columns, self.key) for table in self.tables)

    def links(self, around: Neighbourhood) -> tuple[tuple[str, Need], ...]:
        """What expressions can look up through it."""
        name, needs = self.alias or self.tables[0], self.needs(around)
        return ((name, needs[0]),) if name and len(needs) == 1 and len(self.columns) == len(self.key) else ()


class Reference(TableRule):
    """Columns whose values have to be found in another table, or in other columns of this one."""

    key, label, check_name = "references", "Reference to a table", "Reference"
    references: Target

    @property
    def tables(self) -> str:
        return " or ".join(table or "this table" for table in self.references.tables)

    @property
    def target(self) -> str:
        return f"{self.tables} ({', '.join(self.references.key)})"

    def gist(self) -> str:
        return f"{', '.join(self.references.columns)} in {self.target}"

    def sentence(self) -> str:
        return self._with_when(f"with a value that is not in {self.target}")

    def named_columns(self) -> dict[str, tuple[str, ...]]:
        return {"references": self.references.columns}

    def judged_columns(self, types: Types) -> tuple[str, ...]:
        return self.references.columns

    def needs(self, types: Types) -> tuple[Need, ...]:
        return tuple(dict.fromkeys((*self.references.needs(neighbourhood_of(types)), *super().needs(types))))

    def accumulator(self, context: Context) -> Accumulator:
        around = neighbourhood_of(context.types)
        others = {need: context.others[need] for need in self.references.needs(around)}
        return Narrowed(
            _Referring(others, around.tables is not None), lambda rows: rows.only(self.references.columns)
        )

    def _faults_of_whole(self, types: Types) -> Faults:
        yield from super()._faults_of_whole(types)
        target, around = self.references, neighbourhood_of(types)
        if len(target.columns) != len(target.key):
            yield self.key, "`columns` and `key` differ in length. List one key for each column."
        elif len(set(target.columns)) < len(target.columns) or len(set(target.key)) < len(target.key):
            yield self.key, "lists a column twice. Keep one."
        elif target.alias and len(target.tables) > 1:
            yield self.key, "has `as` and several tables, but a look-up needs one. Remove `as`."
        else:
            yield from (
                (self.key, fault) for need in target.needs(around) for fault in _key_faults(need, types)
            )

    def renamed(self, types: Types, old: str, new: str, table: str | None = None) -> dict[str, Any]:
        changed, target = super().renamed(types, old, new, table), self.references
        columns = changed.pop("references", list(target.columns))
        is_there = table in (need.table for need in target.needs(neighbourhood_of(types)))
        key = swapped(target.key, old, new) if is_there else list(target.key)
        if (*columns, *key) != (*target.columns, *target.key):
            written = target.model_dump(mode="json", by_alias=True, exclude_none=True)
            changed["references"] = written | {"columns": columns, "key": key}
        return changed


def _key_faults(need: Need, types: Types) -> list[str]:
    around = neighbourhood_of(types)
    if (
        need.table is not None
        and around.tables is not None
        and need.table not in (names := dict(around.tables))
    ):
        return [f"'{need.table}' is not a table of this set. {did_you_mean(need.table, names)}"]
    if (theirs := around.types_of(need.table, types)) is None:
        return []
    if unknown := unknown_columns(need.key, theirs):
        return [f"in {need.table}, {fault}" if need.table else fault for fault in unknown]
    pairs = [{types[own], theirs[key]} for own, key in zip(need.own, need.key, strict=True)]
    if any(len(pair) > 1 and not (pair <= set(NUMBERS) or pair == {None, "string"}) for pair in pairs):
        return ["`columns` and `key` differ in type. Give them the same one."]
    return []


class Referrals(Failures):
    """The rows whose key is not found. In a set, it also knows where the others found theirs."""

    def __init__(self, others: dict[Need, OtherRows]) -> None:
        super().__init__()
        self.others = others
        self.found: list[pl.DataFrame] = []
        """Rows by their `index`, with their key's group in each of the `others`."""


class _Referring(EachRow):
    def __init__(self, others: dict[Need, OtherRows], keeps_found: bool) -> None:
        super().__init__(self._is_unknown)
        self._failures = self._referrals = Referrals(others)
        self._keeps_found = keeps_found

    def _is_unknown(self, rows: TypedRows) -> pl.Series:
        groups: Sequence[pl.Series] = [other.find(rows.values) for other in self._referrals.others.values()]
        is_found = reduce(or_, (own.is_not_null() for own in groups))
        if self._keeps_found:
            found = pl.DataFrame({"index": rows.indices} | {str(n): own for n, own in enumerate(groups)})
            self._referrals.found.append(found.filter(is_found))
        return ~is_found & reduce(and_, (part.is_not_null() for part in rows.values))
