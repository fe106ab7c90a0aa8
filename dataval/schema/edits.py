"""Changes to a schema's tree of text. Each is made in place, and `edited` applies one to YAML."""

import copy
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from dataval.errors import Fault, SchemaError
from dataval.rules.column import COLUMN_RULES
from dataval.schema.checks import applies_to_type
from dataval.schema.computing import formulas
from dataval.schema.document import read_document
from dataval.schema.load import parse_schema
from dataval.schema.model import Schema
from dataval.schema.sets import needed_tables

Tree = dict[str, Any]
Edit = Callable[[Tree], object]


def edited(schema: Schema, edit: Edit) -> Schema:
    """The schema after the edit. Raises `SchemaError` if that would be faulty."""
    from dataval.schema.rewrite import rewrite  # Only editing needs ruamel.yaml.

    text = schema.to_yaml()
    tree = read_document(text).tree
    edit(tree)
    return parse_schema(rewrite(text, tree))


class _TableTree(dict[str, Any]):
    """One table's keys while they are edited. An edit that affects the other tables finds them here."""

    def __init__(self, whole: Tree, name: str) -> None:
        super().__init__(whole["tables"][name])
        self.whole, self.name = whole, name


def in_table(name: str | None, edit: Edit) -> Edit:
    """The edit of a set that makes `edit` to one of its tables. A schema by itself is the table None."""

    if name is None:
        return edit

    def edit_set(tree: Tree) -> None:
        if name not in tree.get("tables", ()):
            raise SchemaError([Fault((), f"The table {name} is no longer in the schema.")])
        tree["tables"][name] = own = _TableTree(tree, name)
        edit(own)
        tree["tables"][name] = dict(own)

    return edit_set


def table_trees(tree: Tree) -> dict[str | None, Tree]:
    """Each table's keys. A schema by itself is the table None."""
    return tree.get("tables") or {None: tree}


def add_table(tree: Tree, name: str, keys: Tree | None = None) -> None:
    if name in tree["tables"]:
        raise SchemaError([Fault((), f"There is already a table called {name}. Choose another name.")])
    tree["tables"][name] = keys or {"schema": {"id": {"type": "string"}}}


def delete_table(tree: Tree, name: str) -> None:
    others = {other: own for other, own in Schema.model_validate(tree).tables.items() if other != name}
    if not others:
        raise SchemaError([Fault((), "A set needs at least one table. Add another first.")])
    if users := [other for other, own in others.items() if name in needed_tables(own)]:
        raise SchemaError([Fault((), f"The table {users[0]} refers to {name}. Change that first.")])
    tree["tables"].pop(name, None)


def set_key(keys: Tree, key: str, value: Any) -> None:
    """An empty value removes the key."""
    if value in (None, "", [], {}):
        keys.pop(key, None)
    else:
        keys[key] = copy.deepcopy(value)


def listed_under(keys: Tree, key: str) -> list[str]:
    value = setting(keys, key)
    return [value] if isinstance(value, str) else list(value or ())


def column_keys(tree: Tree, name: str) -> Tree:
    if name not in tree["schema"]:
        raise SchemaError([Fault((), f"The column {name} is no longer in the schema.")])
    keys: Tree = tree["schema"][name] or {}
    tree["schema"][name] = keys
    return keys


def setting(keys: Tree, key: str) -> Any:
    """A key's value, whether it is written in short or long form."""
    value = keys.get(key)
    return value["value"] if key in COLUMN_RULES and isinstance(value, dict) else value


def set_column_key(tree: Tree, name: str, key: str, value: Any) -> None:
    keys = column_keys(tree, name)
    if key in COLUMN_RULES and isinstance(keys.get(key), dict) and value not in (None, "", []):
        value = keys[key] | {"value": value}
    set_key(keys, key, value)
    if key == "type":
        for unfit in [other for other in keys if not applies_to_type(other, value or None)]:
            del keys[unfit]


def set_in_columns(tree: Tree, names: Iterable[str], key: str, value: Any) -> None:
    for name in names:
        set_column_key(tree, name, key, value)


def set_bounds_in_columns(tree: Tree, names: Iterable[str], key: str, ends: dict[int, str | None]) -> None:
    """Set the lower (0) or upper (1) bound. Each column keeps its own other one."""
    for name in names:
        bounds = [
            ends.get(end, own) for end, own in enumerate(setting(column_keys(tree, name), key) or [None] * 2)
        ]
        set_column_key(tree, name, key, bounds if any(bounds) else None)


def add_to_list(tree: Tree, name: str, key: str, values: Iterable[str]) -> None:
    present = listed_under(column_keys(tree, name), key)
    set_column_key(tree, name, key, list(dict.fromkeys([*present, *values])))


def add_pairs(tree: Tree, name: str, key: str, pairs: dict[str, str]) -> None:
    set_column_key(tree, name, key, (column_keys(tree, name).get(key) or {}) | pairs)


def set_rule_option(tree: Tree, name: str, key: str, option: str, value: str | None) -> None:
    """Set a rule's severity, tolerance or message. Without any, it goes back to its short form."""
    keys = column_keys(tree, name)
    if key not in keys:
        raise SchemaError([Fault((), "That rule is no longer in the schema.")])
    long = keys[key] if isinstance(keys[key], dict) else {"value": keys[key]}
    set_key(long, option, value)
    keys[key] = long if len(long) > 1 else long["value"]


def set_read_option(tree: Tree, key: str, value: Any) -> None:
    options = tree.get("read") or {}
    set_key(options, key, value)
    set_top_key(tree, "read", options)


def set_top_key(tree: Tree, key: str, value: Any) -> None:
    """A new setting goes above the columns, where it will be seen."""
    is_new = key not in tree
    set_key(tree, key, value)
    if is_new and key in tree and key != "rules":
        keys = list(tree)
        for later in keys[keys.index("tables" if "tables" in tree else "schema") : -1]:
            tree[later] = tree.pop(later)


def add_column(tree: Tree, name: str, keys: Tree | None = None, after: str | None = None) -> None:
    _refuse_taken(tree, name)
    tree["schema"][name] = {"type": "string"} if keys is None else keys
    if after is not None:
        move_column(tree, name, list(tree["schema"]).index(after) + 1)


def move_column(tree: Tree, name: str, index: int) -> None:
    names = [other for other in tree["schema"] if other != name]
    names.insert(index, name)
    tree["schema"] = {other: tree["schema"][other] for other in names if other in tree["schema"]}


def rename_column(tree: Tree, old: str, new: str, header: str | None = None) -> None:
    """Rules follow the new name. `header`, if given, becomes an alias so that files still match."""
    _refuse_taken(tree, new)
    if isinstance(tree, _TableTree):
        for name, schema in Schema.model_validate(tree.whole).tables.items():
            follow_rename(
                tree.whole["tables"][name], schema, old, new, None if name == tree.name else tree.name
            )
    else:
        follow_rename(tree, Schema.model_validate(tree), old, new)
    if header is not None:
        add_to_list(tree, old, "aliases", [header])
    tree["schema"] = {new if name == old else name: keys for name, keys in tree["schema"].items()}


def follow_rename(tree: Tree, schema: Schema, old: str, new: str, table: str | None = None) -> None:
    """Rewrite the rules and formulas of the tree's `schema` that name a column, its own or another
    table's."""
    types = schema.types
    for rule, keys in zip(schema.rules, tree.get("rules") or (), strict=True):
        keys.update(rule.renamed(types, old, new, table))
    for name, column in schema.columns.items():
        if column.compute:
            from dataval.rules.expressions.syntax import renamed  # The SQL parser is slow to import.

            tree["schema"][name]["compute"] = renamed(column.compute, types, old, new, table)


def delete_columns(tree: Tree, names: Sequence[str]) -> None:
    schema = _schema_of(tree)
    for rule in schema.rules:
        if used := [name for name in rule.mentions(schema.types) if name in names]:
            raise SchemaError([Fault((), f"The rule '{rule.title}' uses {used[0]}. Delete that rule first.")])
    for name, formula in formulas(schema).items():
        if name not in names and (
            used := [n for n in (*formula.columns, *formula.raw_columns) if n in names]
        ):
            raise SchemaError([Fault((), f"{name} is computed from {used[0]}. Change that first.")])
    if not tree["schema"].keys() - set(names):
        raise SchemaError([Fault((), "A schema needs at least one column. Add another first.")])
    for name in names:
        tree["schema"].pop(name, None)


def merge_column(tree: Tree, name: str, other: str) -> None:
    """Make another column's name and aliases those of this one, in its place."""
    spellings = [other, *listed_under(column_keys(tree, other), "aliases")]
    delete_columns(tree, [other])
    add_to_list(tree, name, "aliases", spellings)


def set_rule(tree: Tree, index: int | None, keys: Tree | None) -> None:
    """Replace the rule at `index`. Without an index it is added, and without keys, deleted."""
    rules = tree.get("rules") or []
    start = len(rules) if index is None else index
    rules[start : start + 1] = [keys] if keys else []
    set_top_key(tree, "rules", rules)


def _schema_of(tree: Tree) -> Schema:
    if isinstance(tree, _TableTree):
        return Schema.model_validate(tree.whole).tables[tree.name]
    return Schema.model_validate(tree)


def _refuse_taken(tree: Tree, name: str) -> None:
    if name in tree["schema"]:
        raise SchemaError([Fault((), f"There is already a column called {name}. Choose another name.")])
