"""What every importer makes: tables with their columns and rules, and a list of what was left out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from dataval.errors import Fault, SchemaError
from dataval.rules.expressions.syntax import name_in_sql
from dataval.schema.edits import Tree, set_key
from dataval.schema.emit import dump, text_tree
from dataval.schema.load import parse_schema
from dataval.schema.model import Schema
from dataval.support.phrases import did_you_mean


@dataclass
class Table:
    """In dataval's own keys, as YAML values. What turns out faulty is left out, and listed."""

    name: str
    settings: Tree = field(default_factory=dict)
    """Such as `description`, `extra_columns` and `read`."""
    columns: dict[str, Tree] = field(default_factory=dict)
    rules: list[Tree] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def column(self, name: str, **keys: Any) -> Tree:
        """Add the column if it is new, and set those of these keys that have a value."""
        own = self.columns.setdefault(name, {})
        own.update({key: value for key, value in keys.items() if value not in (None, "", [], {})})
        return own

    def rule(self, **keys: Any) -> None:
        rule = {key: value for key, value in keys.items() if value not in (None, "", [])}
        if any(rule.get("name", self) == other.get("name") for other in self.rules):
            del rule["name"]
        self.rules += [rule] * (rule not in self.rules)

    def key(
        self, columns: Sequence[str], is_primary: bool = False, when: str | None = None, **keys: Any
    ) -> None:
        """A key as SQL has it: a row with a missing part equals no other."""
        for name in columns if is_primary else ():
            self.column(name)["nullable"] = False
        if len(columns) == 1 and not (when or any(keys.values())):
            self.column(columns[0])["unique"] = True
            return
        parts = [n for n in columns if len(columns) > 1 and self.column(n).get("nullable") is not False]
        conditions = [
            f"({when})" if when and parts else when,
            *(f"{name_in_sql(n)} IS NOT NULL" for n in parts),
        ]
        self.rule(**keys, unique=list(columns), when=" AND ".join(filter(None, conditions)))

    def reference(self, columns: Sequence[str], table: str, key: Sequence[str], **keys: Any) -> None:
        other = {} if table == self.name else {"table": table}
        self.rule(**keys, references={"columns": list(columns), **other, "key": list(key)})

    def leave_out(self, what: str, why: str = "") -> None:
        self.notices.append(f"Left out: {what}{': ' * bool(why)}{why}".removesuffix(".") + ".")

    def tree(self) -> Tree:
        tree: Tree = text_tree(self.settings | {"schema": self.columns})
        set_key(tree, "rules", text_tree(self.rules))
        return tree


@dataclass(frozen=True)
class Imported:
    schema: Schema
    notices: list[str]
    """What was left out, or means something else than it did."""


@dataclass
class Definitions:
    """All that some files define."""

    name: str | None = None
    description: str | None = None
    tables: dict[str, Table] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    """Those that belong to no table."""
    remembered: dict[str, Any] = field(default_factory=dict)
    """By format, what its importer needs of earlier files."""

    def table(self, name: str) -> Table:
        return self.tables.setdefault(name, Table(name))

    def imported(self, origin: str, only: str | None = None) -> Imported:
        """Several tables give a set, unless `only` picks one."""
        tables = {name: table for name, table in self.tables.items() if table.columns}
        if only is not None and only not in tables:
            raise SchemaError(
                [Fault((), f"it defines no table '{only}'. {did_you_mean(only, tables)}")], origin
            )
        if not (tables := tables if only is None else {only: tables[only]}):
            raise SchemaError(
                [Fault((), " ".join(["it defines no table with columns.", *self.notices[:3]]))], origin
            )
        is_set, notices = len(tables) > 1, list(self.notices)
        for name, table in self.tables.items() if only is None else tables.items():
            own = table.notices if table.columns else [f"Left out: the table {name}, which has no columns."]
            notices += [f"{name}: {notice}" if is_set and table.columns else notice for notice in own]
        trees = {name: table.tree() for name, table in tables.items()}
        if not is_set:
            trees = {
                name: {key: tree[key] for key in tree if key not in ("aliases", "optional")}
                for name, tree in trees.items()
            }
        top: Tree = {}
        set_key(top, "name", self.name if is_set else next(iter(tables)))
        set_key(top, "description", self.description)
        while True:
            try:
                whole = top | ({"tables": trees} if is_set else next(iter(trees.values())))
                return Imported(parse_schema(dump(whole), origin), notices)
            except SchemaError as error:
                if not (dropped := list(_without(error.faults, trees, is_set))):
                    raise
                notices += dropped


def _without(faults: Sequence[Fault], trees: dict[str, Tree], is_set: bool) -> Iterable[str]:
    """Take the faulty keys and rules out of the trees, and say what each was."""
    faulty: dict[str, set[int]] = {name: set() for name in trees}
    for fault in faults:
        if is_set and len(fault.path) < 3:
            continue
        name, path = (str(fault.path[1]), fault.path[2:]) if is_set else (next(iter(trees)), fault.path)
        tree, place = trees[name], f"{name}: " * is_set
        if path[:1] == ("schema",) and len(path) > 2 and path[2] in tree["schema"][path[1]]:
            value = tree["schema"][path[1]].pop(path[2])
            yield f"{place}Left out: {path[1]}, {path[2]} ({value}): {fault.message}"
        elif path[:1] == ("rules",) and len(path) > 1 and int(path[1]) not in faulty[name]:
            faulty[name].add(int(path[1]))
            rule = " ".join(dump(tree["rules"][path[1]]).split())
            yield f"{place}Left out: the rule {{{rule}}}: {fault.message}"
    for name, places in faulty.items():
        set_key(
            trees[name], "rules", [r for at, r in enumerate(trees[name].get("rules", ())) if at not in places]
        )
