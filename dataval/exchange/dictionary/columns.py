"""From a dictionary's rows to a table's columns."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress

from dataval.exchange.dictionary import cells
from dataval.exchange.dictionary.cells import Interval, UnclearError
from dataval.exchange.dictionary.roles import asks_for_nulls, words
from dataval.exchange.form import Table
from dataval.parsing import NUMBERS
from dataval.rules.expressions.syntax import name_in_sql
from dataval.schema.edits import Tree
from dataval.support.phrases import clipped

Entry = dict[str, str]
"""One column's cells, by role."""
_NARROW_INTEGERS = {"tinyint", "smallint", "mediumint", "int2", "int4", "int16", "int32"}
_LONGEST_CELL = 50_000


def describe(table: Table, entries: Mapping[str, Entry], roles: Mapping[str, str]) -> None:
    unclear, key = defaultdict(list), []
    for name, entry in entries.items():
        column = _Column(table, name, entry, roles)
        for role, step in column.steps.items():
            text = entry.get(role, "")
            if cells.says_nothing(text) and (role, text.casefold()) != ("required", "null"):
                continue
            try:
                if len(text) > _LONGEST_CELL:
                    raise UnclearError("it is too long")
                step(text)
            except UnclearError as why:
                unclear[roles[role], clipped(" ".join(text.split())), str(why)].append(name)
        column.allow_absence()
        key += [name] * column.is_key
    if key:
        table.key(key, is_primary=True)
    if sized := sorted({own.get("type", "").casefold() for own in entries.values()} & _NARROW_INTEGERS):
        table.leave_out(f"the limits of {', '.join(sized)}", "they are integers of any size")
    for (header, text, reason), names in unclear.items():
        table.leave_out(f'{header} "{text}" of {", ".join(names)}', reason)


class _Column:
    def __init__(self, table: Table, name: str, entry: Entry, roles: Mapping[str, str]) -> None:
        self._table, self._name, self._entry, self._roles = table, name, entry, roles
        self._keys, self._size, self.is_key = table.column(name), "", False
        self.steps = {
            "type": self._type,
            "description": lambda text: self._set({"description": text}),
            "required": self._required,
            "length": self._length,
            "range": self._range,
            "min": lambda text: self._bound(0, text),
            "max": lambda text: self._bound(1, text),
            "allowed": self._allowed,
            "pattern": lambda text: self._set(cells.pattern(text, self._kind)),
            "default": self._default,
            "unique": lambda text: self._set({"unique": words(text) == "unique" or cells.flag(text) or None}),
            "key": self._key,
        }

    def allow_absence(self) -> None:
        """If a dictionary says which columns are required, a file may lack the others."""
        if (header := self._roles.get("required")) and "nullable" not in self._keys:
            is_about_nulls = "null" in f"{header} {self._entry.get('required')}".casefold()
            self._set({"optional": None if is_about_nulls or self.is_key else True})

    @property
    def _kind(self) -> str | None:
        return self._keys.get("type")

    def _set(self, keys: Tree) -> None:
        self._table.column(self._name, **keys)

    def _type(self, text: str) -> None:
        keys, self._size = cells.type_and_size(text)
        self._set(keys)
        if self._size:
            try:
                self._set(cells.size(self._size, self._kind))
            except UnclearError as why:
                raise UnclearError(f"the type is kept without its brackets, since {why}") from None

    def _length(self, text: str) -> None:
        if text != self._size:
            if "length" in self._keys or (self._kind == "date" and text.isdigit()):
                raise UnclearError("its type says otherwise")
            self._set(cells.size(text, self._kind))

    def _required(self, text: str) -> None:
        if cells.is_required(text, asks_for_nulls(self._roles["required"])):
            self._keys["nullable"] = False

    def _range(self, text: str) -> None:
        if self._kind == "string":
            self._allowed(text)
        else:
            self._within(cells.intervals(text))

    def _within(self, intervals: list[Interval]) -> None:
        if "range" in self._keys:
            raise UnclearError("the column has a range already")
        if len(intervals) == 1:
            self._set(intervals[0].keys())
        else:
            name, is_number = name_in_sql(self._name), self._kind in NUMBERS
            check = " OR ".join(f"({own.condition(name, is_number)})" for own in intervals)
            self._table.rule(name=f"{self._name} in range", check=check)

    def _bound(self, end: int, text: str) -> None:
        bounds = self._keys.get("range", [None, None])
        if bounds[end] not in (None, text):
            raise UnclearError("the column's range says otherwise")
        bounds[end] = text
        self._keys["range"] = bounds

    def _allowed(self, text: str) -> None:
        if self._kind is None and not cells.says_nothing(self._entry.get("type", "")):
            raise UnclearError("its type is unknown, and a cell may hold several of them")
        intervals = None
        with suppress(UnclearError):
            intervals = cells.intervals(text)
        if intervals and self._kind in ("string", None):
            raise UnclearError("a range needs a type such as integer or date")
        if intervals and text[0] + text[-1] == "[]" and len(intervals) == 1:
            raise UnclearError("it could be a range or two values")
        if intervals:
            self._within(intervals)
            return
        values = cells.values(text)
        if self._kind in NUMBERS and (bounds := self._keys.get("range")):
            with suppress(ValueError):  # The schema's own check names what is no number.
                low, high = float(bounds[0] or "-inf"), float(bounds[1] or "inf")
                if not all(low <= float(value) <= high for value in values):
                    del self._keys["range"]
                    raise UnclearError("some lie outside the column's range, which is left out too")
        self._set({"allowed_value": values})

    def _default(self, text: str) -> None:
        self._set({"default": cells.default(text, self._keys.get("allowed_value", []))})

    def _key(self, text: str) -> None:
        plain = words(text)
        if plain in ("unique", "uni", "uk", "unique key"):
            self._set({"unique": True})
            return
        self.is_key = bool({"pk", "pri", "primary"} & set(plain.split()))
        if {"fk", "foreign"} & set(plain.split()):
            raise UnclearError("a foreign key is not carried over. Add a `references` rule")
        self.is_key = self.is_key or cells.flag(text)
