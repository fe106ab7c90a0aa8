"""A Table Schema as a dataval schema."""

import json
from contextlib import suppress
from datetime import datetime
from typing import Any

import polars as pl

from dataval.errors import Fault, SchemaError
from dataval.parsing import MOMENTS, NUMBERS
from dataval.phrases import clipped
from dataval.schema.edits import Tree, set_key
from dataval.schema.emit import as_text, dump
from dataval.schema.load import parse_schema
from dataval.schema.model import Schema

_TYPES = {name: name for name in ("string", "integer", "boolean", *MOMENTS)} | {
    "number": "float",
    "year": "integer",
}
_FORMATS = {"email": "email", "uuid": "uuid", "uri": "url"}
_EXTRA_COLUMNS = {
    "exact": "error",
    "equal": "error",
    "superset": "error",
    "subset": "keep",
    "partial": "keep",
}


def import_table_schema(text: str, origin: str = "The Table Schema") -> tuple[Schema, list[str]]:
    """The schema, and notices about what differs from the original."""
    importer = _Importer()
    try:
        tree = importer.schema(as_text(json.loads(text, parse_float=str)))
    except json.JSONDecodeError as error:
        raise SchemaError([Fault((), f"not valid JSON ({error.msg}).", error.lineno)], origin) from None
    except (KeyError, TypeError, AttributeError, ValueError, RecursionError):
        expected = "not a Table Schema: it needs a list of `fields`, each with a `name` of its own."
        raise SchemaError([Fault((), expected)], origin) from None
    try:
        return parse_schema(dump(tree)), importer.notices
    except SchemaError as error:
        for fault in reversed(error.faults):
            importer.leave_out(tree, fault)
    return parse_schema(dump(tree), origin), importer.notices


class _Importer:
    """Takes each key out of the descriptor as it is carried over, so that what is left can be listed."""

    def __init__(self) -> None:
        self.notices: list[str] = []

    def schema(self, given: Tree) -> Tree:
        if len(given.get("resources") or ()) == 1:
            given = given["resources"][0]
        given = given.get("schema", given)
        fields = given.pop("fields")
        columns = {field["name"]: self._column(field["name"], dict(field)) for field in fields}
        if not columns or len(columns) < len(fields):
            raise ValueError
        tree: Tree = {}
        set_key(tree, "name", given.pop("title", None) or given.get("name"))
        set_key(tree, "description", given.pop("description", None))
        if match := given.pop("fieldsMatch", None):
            tree["extra_columns"] = _EXTRA_COLUMNS[match]
            for keys in columns.values() if match in ("superset", "partial") else ():
                keys["optional"] = "true"
            self.notices += (
                ["fieldsMatch: the order of the columns is not checked."] if match == "exact" else []
            )
        read: Tree = (
            {"decimal_mark": "."} if any(keys["type"] in NUMBERS for keys in columns.values()) else {}
        )
        missing = self._missing("missingValues", given.pop("missingValues", [""]))
        overriding = [field["name"] for field in fields if "missingValues" in field]
        for name in columns.keys() - overriding if overriding else ():
            set_key(columns[name], "missing", missing)
        set_key(read, "missing", None if overriding else missing)
        set_key(tree, "read", read)
        tree["schema"] = columns
        set_key(tree, "rules", self._rules(given, columns))
        self._list_rest("", given, "name", "$schema")
        return tree

    def leave_out(self, tree: Tree, fault: Fault) -> None:
        self.notices.append(f"Left out: {Fault(fault.path, fault.message)}")
        if fault.path[:1] == ("rules",):
            tree["rules"][fault.path[1] : int(fault.path[1]) + 1] = []
        elif len(fault.path) > 2:
            tree["schema"][fault.path[1]].pop(fault.path[2], None)

    def _column(self, name: str, field: Tree) -> Tree:
        given_type = field.pop("type", "string")
        keys: Tree = {"type": _TYPES.get(given_type, "string")}
        if given_type not in (*_TYPES, "any"):
            self.notices.append(f"{name}: dataval has no type {given_type}, so it is checked as a string.")
        labels = [field.pop(key, None) for key in ("title", "description")]
        set_key(keys, "description", ": ".join(label for label in labels if label and label != name))
        if "missingValues" in field:
            set_key(keys, "missing", self._missing(name, field.pop("missingValues")))
        self._spelling(name, field, keys)
        if "categories" in field:
            keys["allowed_value"] = _values(field.pop("categories"))
        self._constraints(name, dict(field.pop("constraints", None) or {}), keys)
        self._list_rest(f"{name}: ", field, "name")
        return keys

    def _spelling(self, name: str, field: Tree, keys: Tree) -> None:
        pattern = field.pop("format", None) or "default"
        if keys["type"] in MOMENTS and pattern not in ("default", "any"):
            keys["date_format"] = pattern.removeprefix("fmt:").replace(".%f", "%.f")
        elif keys["type"] == "string" and pattern in _FORMATS:
            keys["format"] = _FORMATS[pattern]
            self.notices += [f"{name}: a uri has to be a URL with a host."] if pattern == "uri" else []
        elif pattern not in ("default", "any"):
            field["format"] = pattern
        if keys["type"] in NUMBERS:
            group = field.pop("groupChar", None)
            mark = field.pop("decimalChar", "," if group == "." else ".")
            set_key(keys, "decimal_mark", None if mark == "." else mark)
            strip = {pl.escape_regex(group): ""} if group not in (None, "", ".", ",", " ", "'") else {}
            if field.pop("bareNumber", "true") == "false":
                strip["^[^0-9.,+-]+|[^0-9]+$"] = ""
            set_key(keys, "replace", strip)
        if keys["type"] == "boolean":
            words = {word: truth for truth in ("true", "false") for word in field.pop(f"{truth}Values", ())}
            set_key(keys, "map", {word: truth for word, truth in words.items() if word.lower() != truth})

    def _constraints(self, name: str, given: Tree, keys: Tree) -> None:
        def value(key: str) -> Any:
            return _in_iso(given.pop(key, None), keys)

        set_key(keys, "nullable", "false" if given.pop("required", None) == "true" else None)
        set_key(keys, "unique", "true" if given.pop("unique", None) == "true" else None)
        for key, bounds in (("range", ("minimum", "maximum")), ("length", ("minLength", "maxLength"))):
            if (pair := [value(bound) for bound in bounds]) != [None, None]:
                keys[key] = pair
        set_key(keys, "greater_than", value("exclusiveMinimum"))
        set_key(keys, "less_than", value("exclusiveMaximum"))
        if "enum" in given:
            keys["allowed_value"] = [_in_iso(option, keys) for option in given.pop("enum")]
        if "pattern" in given:
            keys["regex"] = f"^(?:{given.pop('pattern')})$"
        self._list_rest(f"{name}: ", given)

    def _rules(self, given: Tree, columns: Tree) -> list[Tree]:
        primary = _names(given.pop("primaryKey", None) or [])
        for name in primary:
            columns[name]["nullable"] = "false"
        rules: list[Tree] = []
        for key in filter(None, [primary, *map(_names, given.pop("uniqueKeys", ()))]):
            if len(key) == 1:
                columns[key[0]]["unique"] = "true"
            else:
                rules.append({"unique": key})
        for foreign in given.pop("foreignKeys", ()):
            target: Tree = {"columns": _names(foreign["fields"])}
            set_key(target, "table", foreign["reference"].get("resource"))
            rules.append({"references": target | {"key": _names(foreign["reference"]["fields"])}})
        return rules

    def _missing(self, place: str, given: list[Any]) -> list[str]:
        if "" not in (words := _values(given)):
            self.notices.append(f"{place}: an empty cell always counts as missing.")
        return [word for word in words if word]

    def _list_rest(self, place: str, rest: Tree, *expected: str) -> None:
        left = [f"{key} ({clipped(str(value), 40)})" for key, value in rest.items() if key not in expected]
        self.notices += [f"Left out: {place}{', '.join(left)}."] if left else []


def _values(given: list[Any]) -> list[str]:
    return [item["value"] if isinstance(item, dict) else item for item in given]


def _names(given: str | list[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _in_iso(value: Any, keys: Tree) -> Any:
    """A Table Schema writes its bounds in the field's own format."""
    if isinstance(value, str) and "date_format" in keys:
        with suppress(ValueError):
            moment = datetime.strptime(value, keys["date_format"].replace("%.f", ".%f"))
            return str({"date": moment.date(), "time": moment.time()}.get(keys["type"], moment))
    return (
        value.replace(".", "").replace(",", ".") if keys.get("decimal_mark") and "," in str(value) else value
    )
