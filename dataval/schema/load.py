"""From YAML to a `Schema`, or to a `SchemaError` that lists every fault with its line."""

import copy
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from dataval.errors import Fault, SchemaError
from dataval.rules.base import Graded
from dataval.rules.column import COLUMN_RULES
from dataval.rules.table import TABLE_RULES, Target
from dataval.schema import checks
from dataval.schema.document import MOST_CHARACTERS, Document, read_document
from dataval.schema.document import Path as TreePath
from dataval.schema.model import Column, ReadOptions, Schema, TableSchema
from dataval.schema.sets import look_up_faults, one_way_faults
from dataval.schema.synonyms import advice_for
from dataval.support.decoding import detect_encoding, is_ascii
from dataval.support.phrases import clipped

_START = "A schema starts with `schema:`, and lists each column below it, such as `  id: {type: integer}`."
_SET_KEYS = ("name", "description", "tables")
_EXPECTED = {
    "bool": "must be true or false.",
    "int": "must be a whole number, 0 or more.",
    "greater": "must be a whole number, 0 or more.",
    "string": "must be one value. Put text that holds [ or { in quotes.",
    "tuple": "must be a list, such as [a, b].",
    "too": "is empty. Fill it in, or remove it.",
    "model": "must be followed by keys, such as {type: integer}.",
    "dict": "must be followed by names, each with a colon, one a line.",
    "list": "must be a list, each item starting with a dash.",
}


def load_schema(path: str | os.PathLike[str]) -> Schema:
    """Read and check a schema file."""
    schema = parse_schema(read_schema_text(Path(path)), origin=os.fspath(path))
    schema._file_stem = Path(path).stem
    return schema


def read_schema_text(path: Path) -> str:
    return schema_text(read_schema_bytes(path), str(path))


def read_schema_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(4 * MOST_CHARACTERS + 4)
    except OSError as error:
        raise SchemaError(
            [Fault((), f"cannot open it: {error.strerror}. Check the path.")], str(path)
        ) from None


def schema_text(data: bytes, origin: str) -> str:
    try:
        return data.decode("ascii" if is_ascii(data) else detect_encoding(data) or "ascii")
    except UnicodeError:
        raise SchemaError([Fault((), "this is not a text file. Choose a .yaml file.")], origin) from None


def parse_schema(text: str, origin: str = "The schema") -> Schema:
    """Check a schema's YAML text."""
    try:
        document = read_document(text)
    except SchemaError as error:
        raise SchemaError(error.faults, origin) from None
    schema, faults = _checked(document.tree)
    if faults or document.faults or schema is None:
        raise SchemaError(_in_order(document, [*document.faults, *faults]), origin)
    schema._text = text
    return schema


def read_options(keys: dict[str, Any]) -> ReadOptions:
    """The `read` section by itself."""
    try:
        return ReadOptions.model_validate(keys)
    except ValidationError as error:
        raise SchemaError(
            [_explained({**detail, "loc": ("read", *detail["loc"])}) for detail in error.errors()]
        ) from None


def lint(text: str, origin: str = "The schema") -> list[Fault]:
    """Hints about a schema that has no faults."""
    schema, document = parse_schema(text, origin), read_document(text)
    if not schema.tables:
        return _in_order(document, list(checks.hints(schema, document.tree)))
    hints = (
        _under(name, checks.hints(own, document.tree["tables"][name])) for name, own in schema.tables.items()
    )
    return _in_order(document, [hint for own in hints for hint in own])


def _in_order(document: Document, faults: list[Fault]) -> list[Fault]:
    return sorted(set(map(document.located, faults)), key=lambda fault: (fault.line, str(fault)))


def _checked(tree: Any) -> tuple[Schema | None, list[Fault]]:
    if isinstance(tree, dict) and "tables" in tree:
        return _checked_set(tree)
    schema, faults, is_typed = _checked_keys(tree, Schema)
    if schema and is_typed:
        faults += list(checks.rule_faults(schema)) or look_up_faults([(None, schema)])
    return schema, faults


def _checked_set(tree: dict[str, Any]) -> tuple[Schema | None, list[Fault]]:
    misplaced = [key for key in tree if key in _keys_of(Schema) and key not in _SET_KEYS]
    faults = [Fault((key,), "belongs to one table. Move it under that table's name.") for key in misplaced]
    keys, are_typed = {key: value for key, value in tree.items() if key not in misplaced}, True
    if isinstance(tree["tables"], dict):
        keys["tables"] = {}
        for name, own in tree["tables"].items():
            table, own_faults, is_typed = _checked_keys(own, TableSchema)
            keys["tables"][name], are_typed = table or TableSchema(), are_typed and is_typed
            faults += _under(name, own_faults)
    schema, own_faults = _validated(keys, Schema)
    if schema is None or not are_typed:
        return schema, [*faults, *own_faults]
    across = [
        fault for name, table in schema.tables.items() for fault in _under(name, checks.rule_faults(table))
    ]
    return schema, [
        *faults,
        *checks.alias_faults(schema.table_aliases, "tables", "table"),
        *(across or [*look_up_faults(schema.tables.items()), *one_way_faults(schema)]),
    ]


def _under(table: str, faults: Iterable[Fault]) -> list[Fault]:
    return [replace(fault, path=("tables", table, *fault.path)) for fault in faults]


def _checked_keys(tree: Any, model: type[Schema]) -> tuple[Schema | None, list[Fault], bool]:
    """One table's faults, apart from those of its expressions. Also whether every type is beyond doubt."""
    if not isinstance(tree, dict):
        return None, [Fault((), f"there are no columns in it. {_START}")], False
    faults = [] if "schema" in tree else [Fault(("schema",), f"there are no columns in it. {_START}")]
    faults += [Fault(("tables",), "cannot stand inside a table. List all tables side by side.")] * (
        "tables" in tree
    )
    schema, own_faults = _validated(tree := {key: tree[key] for key in tree if key != "tables"}, model)
    if faults := [*faults, *own_faults, *_left_blank(tree)]:
        # Set the faulty keys aside, so that the rest can be checked in the same go.
        schema, _ = _validated(_without(tree, [fault.path for fault in faults]), model)
    if schema is None or not schema.columns:
        return None, faults, False
    # With its type in doubt, a column's rules would only repeat that fault.
    in_columns = [fault for fault in faults if fault.path[0] == "schema" and len(fault.path) > 1]
    untyped = {f.path[1] for f in in_columns if f.path[2:] in ((), ("type",)) or "mean 'type'" in f.message}
    for name, column in schema.columns.items():
        faults += () if name in untyped else checks.column_faults(name, column)
    return schema, [*faults, *checks.name_faults(schema)], not untyped


def _validated(tree: dict[str, Any], model: type[Schema]) -> tuple[Schema | None, list[Fault]]:
    try:
        return model.model_validate(tree), []
    except ValidationError as error:
        return None, [_explained(detail, model) for detail in error.errors()]


def _left_blank(tree: dict[str, Any]) -> Iterator[Fault]:
    """A rule with nothing after its colon would otherwise check nothing."""
    columns, rules = tree.get("schema"), tree.get("rules")
    for index, rule in enumerate(rules) if isinstance(rules, list) else ():
        if isinstance(rule, dict) and rule.get("when", "") is None:
            yield Fault(("rules", index, "when"), _EXPECTED["too"])
    for name, keys in columns.items() if isinstance(columns, dict) else ():
        for key, value in keys.items() if isinstance(keys, dict) else ():
            if key in ("type", "default", *COLUMN_RULES) and value is None:
                yield Fault(("schema", name, key), _EXPECTED["too"])
            elif key in COLUMN_RULES and isinstance(value, dict) and "value" not in value:
                yield Fault(("schema", name, key), _needs("value"))


def _without(tree: dict[str, Any], paths: list[TreePath]) -> dict[str, Any]:
    pruned = copy.deepcopy(tree)
    for path in paths:
        if path[0] == "rules" and len(path) > 1:
            pruned["rules"][path[1]] = {"rows": ["0", None]}  # A harmless rule keeps the others' places.
        elif path[0] != "schema":
            pruned.pop(str(path[0]), None)
        elif len(path) == 2:
            pruned["schema"][path[1]] = {}
        elif len(path) > 2:
            pruned["schema"][path[1]].pop(path[2], None)
    return pruned


def _explained(detail: Mapping[str, Any], model: type[Schema] = Schema) -> Fault:
    path, kind, given = detail["loc"], detail["type"], detail["input"]
    if kind == "extra_forbidden":
        message = f"unknown key. {advice_for(str(path[-1]), _keys_beside(path, model))}"
    elif kind == "union_tag_not_found":
        message = _unknown_rule(given)
    elif kind == "missing":
        path, message = path[:-1], _needs(path[-1])
    elif kind == "value_error":
        message = str(detail["ctx"]["error"])
    elif given is None and isinstance(path[-1], int):
        message = "has a null in it. Missing values need no listing; for the word, write 'null' in quotes."
    elif given is None:
        message = _EXPECTED["too"]
    elif kind == "literal_error":
        choices = detail["ctx"]["expected"].split("'")[1::2]
        message = f"'{clipped(str(given))}' is not known. {advice_for(str(given), choices)}"
    else:
        message = (
            _EXPECTED["too"]
            if kind.endswith("too_short")
            else _EXPECTED.get(kind.split("_")[0], detail["msg"])
        )
    if str(path[-1]).startswith(("str", "tuple[")) and path[-2:-1] in (("sheet",), ("table",)):
        return Fault(
            path[:2] + path[3:-1] if path[0] == "rules" else path[:-1], "must be a name, or a list of names."
        )
    # Pydantic's path names the kind of a table rule, and the `value` key that a short form does not have.
    if path[0] == "rules":
        return Fault(path[:2] + path[3:], message)
    return Fault(path[:3] + path[4:] if path[3:4] == ("value",) else path, message)


def _unknown_rule(given: Any) -> str:
    known = {key for kind in TABLE_RULES.values() for key in kind.model_fields}
    if unknown := [key for key in given if key not in known] if isinstance(given, dict) else []:
        return f"unknown key '{unknown[0]}'. {advice_for(unknown[0], TABLE_RULES)}"
    return f"a rule needs one of these keys: {', '.join(TABLE_RULES)}."


def _needs(key: str) -> str:
    return f"needs the key `{key}`. Add it."


def _keys_beside(path: TreePath, model: type[Schema]) -> list[str]:
    if path[0] == "schema" and len(path) > 3:
        return ["value", *Graded.model_fields]
    if path[0] == "rules":
        return _keys_of(Target if len(path) > 4 else TABLE_RULES[str(path[2])])
    return _keys_of(model if len(path) == 1 else ReadOptions if path[0] == "read" else Column)


def _keys_of(model: type[BaseModel]) -> list[str]:
    return [field.alias or key for key, field in model.model_fields.items()]
