"""A Table Schema as a dataval schema."""

import json
import re
from decimal import Decimal
from typing import Any

import polars as pl

from dataval.errors import Fault, SchemaError
from dataval.exchange.table_schema import date_formats
from dataval.parsing import MOMENTS, NUMBERS
from dataval.schema.edits import Tree, set_key
from dataval.schema.emit import dump, text_tree
from dataval.schema.load import parse_schema
from dataval.schema.model import Schema
from dataval.support.phrases import clipped, listed

_TYPES = {name: name for name in ("string", "integer", "boolean", *MOMENTS)} | {
    "number": "float",
    "year": "integer",
    "any": "string",
}
_FORMATS = {"email": "email", "uuid": "uuid", "uri": "url"}
_EXTRA_COLUMNS = {
    "exact": "error",
    "equal": "error",
    "superset": "error",
    "subset": "keep",
    "partial": "keep",
}
_AROUND_A_NUMBER = {
    # Each needs a digit to stay, so that a word fails its cast instead of becoming an empty cell.
    r"^([^0-9]*\pL)[.,]([-+−]?[0-9])": "$1$2",  # The point of No.5 is no decimal mark.
    "^([-+−]?)[^0-9]*?([-+−]?[.,]?[0-9])": "$1$2",
    "([0-9])[^0-9]+$": "$1",
}
_ALSO_ACCEPTED = {
    NUMBERS: "thousands separators, currency signs and percentages",
    (
        "boolean",
    ): "true, false, t, f, yes, no, y, n, 1 and 0 in any case, whatever trueValues and falseValues say",
    MOMENTS: "other spellings than ISO 8601",
}


def import_table_schema(text: str, origin: str = "The Table Schema") -> tuple[Schema, list[str]]:
    """The schema, and notices about what differs from the original."""
    importer = _Importer()
    try:
        tree = text_tree(importer.schema(json.loads(text, parse_float=Decimal)))
    except json.JSONDecodeError as error:
        raise SchemaError([Fault((), f"not valid JSON ({error.msg}).", error.lineno)], origin) from None
    except (KeyError, TypeError, AttributeError, ValueError, RecursionError):
        expected = (
            "not a Table Schema: it needs a list of `fields`, each with a `name` of its own, "
            "and its keys have to name those fields."
        )
        raise SchemaError([Fault((), expected)], origin) from None
    try:
        return parse_schema(dump(tree)), importer.notices
    except SchemaError as error:
        importer.leave_out(tree, error.faults)
    return parse_schema(dump(tree), origin), importer.notices


class _Importer:
    """Takes each key out of the descriptor as it is carried over, so that what is left can be listed."""

    def __init__(self) -> None:
        self.notices: list[str] = []

    def schema(self, given: Tree) -> Tree:
        # Beside `fields`, `resources` lists example files. Without them, this is a Data Package.
        if "fields" not in given and len(given.get("resources") or ()) == 1:
            given = given["resources"][0]
        given = given if "fields" in given else given["schema"]
        fields = given.pop("fields")
        columns = {text_tree(field["name"]): self._column(field["name"], dict(field)) for field in fields}
        if not columns or len(columns) < len(fields):
            raise ValueError
        tree: Tree = {}
        set_key(tree, "name", given.pop("title", None) or given.get("name"))
        set_key(tree, "description", given.pop("description", None))
        tree["extra_columns"] = self._fields_match(given.pop("fieldsMatch", None) or "exact", columns)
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
        set_key(tree, "rules", self._keys(given, columns) + _references(given))
        self._list_lenience(columns)
        self._list_rest("", given, "name", "$schema")
        return tree

    def leave_out(self, tree: Tree, faults: list[Fault]) -> None:
        for fault in faults:
            self.notices.append(f"Left out: {Fault(fault.path, fault.message)}")
            if fault.path[:1] == ("schema",) and len(fault.path) > 2:
                tree["schema"][fault.path[1]].pop(fault.path[2], None)
        faulty = {fault.path[1] for fault in faults if fault.path[:1] == ("rules",)}
        set_key(tree, "rules", [rule for i, rule in enumerate(tree.get("rules", ())) if i not in faulty])

    def _fields_match(self, match: str | list[str], columns: Tree) -> str:
        (match,) = _names(match)
        for keys in columns.values() if match in ("superset", "partial") else ():
            keys["optional"] = "true"
        if match == "exact":
            self.notices.append("fieldsMatch is exact, but the order of the columns is not checked.")
        return _EXTRA_COLUMNS[match]

    def _column(self, name: str, field: Tree) -> Tree:
        given_type = field.pop("type", "string")
        keys: Tree = {"type": _TYPES.get(given_type, "string")}
        if given_type not in _TYPES:
            self.notices.append(f"{name}: dataval has no type {given_type}, so it is checked as a string.")
        labels = [text_tree(field.pop(key, None)) for key in ("title", "description")]
        set_key(keys, "description", ": ".join(label for label in labels if label and label != name))
        if "missingValues" in field:
            set_key(keys, "missing", self._missing(name, field.pop("missingValues")))
        spelling = dict(field)
        self._format(name, field, keys)
        if keys["type"] in NUMBERS:
            _number_spelling(field, keys)
        if keys["type"] == "boolean":
            words = {
                w: truth for truth in ("true", "false") for w in text_tree(field.pop(f"{truth}Values", ()))
            }
            set_key(keys, "map", {word: truth for word, truth in words.items() if word.lower() != truth})
        if given_type == "year":
            keys["regex"] = "^[0-9]{4}$"
        if "categories" in field:
            keys["allowed_value"] = _values(field.pop("categories"))
        constraints = dict(field.pop("constraints", None) or {})
        set_key(keys, "nullable", "false" if _is_true(constraints.pop("required", None)) else None)
        set_key(keys, "unique", "true" if _is_true(constraints.pop("unique", None)) else None)
        # On a type that is checked as a string they would mean something else: letters for items, say.
        if given_type in _TYPES:
            _value_constraints(constraints, spelling, keys)
        if "pattern" in constraints and keys["type"] == "string":
            keys["regex"] = _anchored(text_tree(constraints.pop("pattern")))
        self._list_rest(f"{name}: ", constraints)
        self._list_rest(f"{name}: ", field, "name")
        return keys

    def _format(self, name: str, field: Tree, keys: Tree) -> None:
        pattern = field.pop("format", None) or "default"
        if keys["type"] in MOMENTS and pattern not in ("default", "any"):
            keys["date_format"] = pattern.removeprefix("fmt:").replace(".%f", "%.f")
            self.notices += [f"{name}: under %y, {date_formats.TWO_DIGIT_YEARS}"] if "%y" in pattern else []
        elif keys["type"] == "string" and pattern in _FORMATS:
            keys["format"] = _FORMATS[pattern]
            self.notices += [f"{name}: a uri has to be a URL with a host."] if pattern == "uri" else []
        elif pattern not in ("default", "any"):
            field["format"] = pattern

    def _keys(self, given: Tree, columns: Tree) -> list[Tree]:
        from dataval.rules.expressions.syntax import name_in_sql  # The SQL parser is slow to import.

        primary = _names(given.pop("primaryKey", None) or [])
        for name in primary:
            columns[name]["nullable"] = "false"
        nulls_differ = _is_true(given.pop("uniqueNulls", True))
        rules: list[Tree] = []
        for key in filter(None, [primary, *map(_names, given.pop("uniqueKeys", ()))]):
            nullable = [name for name in key if "nullable" not in columns[name]]
            if len(key) == 1:
                columns[key[0]]["unique"] = "true"
            elif nullable and nulls_differ:
                filled = " AND ".join(f"{name_in_sql(name)} IS NOT NULL" for name in nullable)
                rules.append({"unique": key, "when": filled})
            else:
                rules.append({"unique": key})
            if nullable == key and not nulls_differ:
                self.notices.append(f"uniqueNulls: rows with no value in {listed(key)} are not compared.")
        return rules

    def _missing(self, place: str, given: list[Any]) -> list[str]:
        if "" not in (words := _values(given)):
            self.notices.append(f"{place}: an empty cell always counts as missing.")
        return [word for word in words if word]

    def _list_lenience(self, columns: Tree) -> None:
        """Name what dataval reads although a Table Schema refuses it."""
        if typed := [name for name, keys in columns.items() if keys["type"] != "string"]:
            self.notices.append(
                f"{listed(typed)}: NA, N/A, NaN, NULL and None count as missing, whatever missingValues says."
            )
        for types, spellings in _ALSO_ACCEPTED.items():
            if names := [
                n for n, keys in columns.items() if keys["type"] in types and "date_format" not in keys
            ]:
                self.notices.append(f"{listed(names)}: dataval also accepts {spellings}.")

    def _list_rest(self, place: str, rest: Tree, *expected: str) -> None:
        left = [f"{key} ({clipped(str(text_tree(rest[key])), 40)})" for key in rest if key not in expected]
        self.notices += [f"Left out: {place}{', '.join(left)}."] if left else []


def _number_spelling(field: Tree, keys: Tree) -> None:
    group, mark = _marks(field)
    set_key(keys, "decimal_mark", None if mark == "." else mark)
    strip = {f"([0-9]){pl.escape_regex(group)}": "$1"} if group not in ("", ".", ",", " ", "'") else {}
    set_key(keys, "replace", strip if _is_true(field.get("bareNumber", True)) else strip | _AROUND_A_NUMBER)
    for key in ("groupChar", "decimalChar", "bareNumber"):
        field.pop(key, None)


def _marks(field: Tree) -> tuple[str, str]:
    """The thousands separator and the decimal mark."""
    group = field.get("groupChar") or ""
    return group, field.get("decimalChar") or ("," if group == "." else ".")


def _value_constraints(given: Tree, spelling: Tree, keys: Tree) -> None:
    def bound(key: str) -> Any:
        return _plainly(given.pop(key, None), spelling, keys)

    lengths = [given.pop(key, None) for key in ("minLength", "maxLength")]
    for key, pair in (("range", [bound("minimum"), bound("maximum")]), ("length", lengths)):
        set_key(keys, key, None if pair == [None, None] else pair)
    set_key(keys, "greater_than", bound("exclusiveMinimum"))
    set_key(keys, "less_than", bound("exclusiveMaximum"))
    if "enum" in given:
        options = [_plainly(option, spelling, keys) for option in given.pop("enum") if option is not None]
        keys["allowed_value"] = [option for option in options if option in keys.get("allowed_value", options)]


def _plainly(value: Any, spelling: Tree, keys: Tree) -> Any:
    """A constraint's value as a schema writes it. As text it is spelled like a cell; a JSON number is not."""
    if not isinstance(value, str):
        return text_tree(value)
    if "date_format" in keys:
        moment = date_formats.read(value, keys["date_format"].replace("%.f", ".%f"), keys["type"])
        return value if moment is None else str(moment)
    if keys["type"] in NUMBERS:
        group, mark = _marks(spelling)
        return value.replace(group, "").replace(mark, ".")
    return keys.get("map", {}).get(value, value)


def _anchored(pattern: str) -> str:
    # XML Schema subtracts one set from another with a single dash, as in [a-z-[aeiou]].
    subtracting = re.sub(r"(\[(?:\\.|[^\[\]\\])+?)-(\[(?:\\.|[^\[\]\\])+\]\])", r"\1--\2", pattern)
    return f"^(?:{subtracting})$"


def _references(given: Tree) -> list[Tree]:
    rules = []
    for foreign in given.pop("foreignKeys", ()):
        target: Tree = {"columns": _names(foreign["fields"])}
        set_key(target, "table", foreign["reference"].get("resource"))
        rules.append({"references": target | {"key": _names(foreign["reference"]["fields"])}})
    return rules


def _is_true(flag: Any) -> bool:
    return bool(text_tree(flag) == "true")


def _values(given: list[Any]) -> list[str]:
    return [text_tree(item["value"] if isinstance(item, dict) else item) for item in given]


def _names(given: str | list[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(text_tree(given))
