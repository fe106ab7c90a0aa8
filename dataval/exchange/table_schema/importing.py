"""A Table Schema, or a Data Package of them, as dataval tables."""

import re
from pathlib import PurePosixPath
from typing import Any

import polars as pl

from dataval.errors import Fault, SchemaError
from dataval.exchange.form import Definitions, Table
from dataval.exchange.table_schema import date_formats
from dataval.parsing import MOMENTS, NUMBERS
from dataval.schema.edits import Tree, set_key
from dataval.schema.emit import text_tree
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
_GROUPED_OR_FRACTION = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")
_ALSO_ACCEPTED = {
    NUMBERS: "thousands separators, currency signs and percentages",
    (
        "boolean",
    ): "true, false, t, f, yes, no, y, n, 1 and 0 in any case, whatever trueValues and falseValues say",
    MOMENTS: "other spellings than ISO 8601",
}


_DETECTED = ("delimiter", "lineTerminator", "skipInitialSpace", "csvddfVersion", "$schema")
_USUAL_DIALECT = {"header": "true", "quoteChar": '"', "doubleQuote": "true", "caseSensitiveHeader": "false"}


def recognises(document: Any) -> bool:
    if not isinstance(document, dict):
        return False
    schema = document.get("schema")
    return any(isinstance(document.get(key), list) for key in ("fields", "resources")) or (
        isinstance(schema, dict) and "fields" in schema
    )


def read(document: Any, into: Definitions, name: str) -> None:
    try:
        given = text_tree(document)  # A copy, as keys are taken out of it.
        # Beside `fields`, `resources` lists example files. Without them, this is a Data Package.
        if "fields" in given:
            _Importer(into.table(name)).schema(given)
        elif "resources" in given:
            into.name = into.name or given.get("title") or given.get("name")
            into.description = into.description or given.get("description")
            for resource in given["resources"]:
                _resource(resource, into, name)
        else:
            _resource(given, into, name)
    except (KeyError, TypeError, AttributeError, ValueError, RecursionError):
        raise _refusal(name) from None


def _refusal(origin: str) -> SchemaError:
    expected = (
        "not a Table Schema: it needs a list of `fields`, each with a `name` of its own, "
        "and its keys have to name those fields."
    )
    return SchemaError([Fault((), expected)], origin)


def _resource(resource: Tree, into: Definitions, fallback: str) -> None:
    path, schema = resource.get("path"), resource.get("schema")
    stem = PurePosixPath(path).stem if isinstance(path, str) else None
    name = resource.get("name") or stem or fallback
    if isinstance(schema, str):
        why = f"its schema is in {schema}, which is not fetched. Import that file too"
    elif not schema or not schema.get("fields"):
        why = "it has no schema with fields"
    elif name in into.tables:
        why = "an earlier one has that name"
    else:
        table = into.table(name)
        table.settings |= {"description": resource["description"]} if resource.get("description") else {}
        _Importer(table).schema(schema)
        _dialect(resource.get("dialect") or {}, table)
        if stem and stem.casefold() != name.casefold():
            table.notices.append(f"Its file is {path}. In a set, add {stem} to the table's aliases.")
        return
    into.notices.append(f"Left out: the resource {name}: {why}.")


def _dialect(dialect: Tree | str, table: Table) -> None:
    if isinstance(dialect, str):
        table.leave_out(f"the dialect {dialect}", "it is not fetched")
        return
    for key, value in dialect.items():
        if (key, value) == ("header", "false"):
            table.settings.setdefault("read", {})["header_row"] = "0"
        elif key not in _DETECTED and value != _USUAL_DIALECT.get(key):
            table.leave_out(f"{key} ({clipped(str(value), 40)}) of the dialect")


class _Importer:
    """Takes each key out of the descriptor as it is carried over, so that what is left can be listed."""

    def __init__(self, table: Table) -> None:
        self.table, self.notices = table, table.notices

    def schema(self, given: Tree) -> None:
        fields = given.pop("fields")
        columns = {field["name"]: self._column(field["name"], dict(field)) for field in fields}
        if not columns or len(columns) < len(fields) or None in columns:
            raise ValueError
        self.table.columns |= columns
        tree = self.table.settings
        set_key(tree, "name", given.pop("title", None) or given.get("name"))
        set_key(tree, "description", given.pop("description", None) or tree.get("description"))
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
        self._keys(given, columns)
        for foreign in given.pop("foreignKeys", None) or ():
            target = foreign["reference"]
            if package := target.get("datapackage") or target.get("package"):
                self.table.leave_out(f"the foreign key to {package}", "another package is not fetched")
                continue
            other = target.get("resource") or self.table.name
            self.table.reference(_names(foreign["fields"]), other, _names(target["fields"]))
        self._list_lenience(columns)
        self._list_rest("", given, "name", "$schema")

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
        set_key(keys, "nullable", False if _is_true(constraints.pop("required", None)) else None)
        set_key(keys, "unique", "true" if _is_true(constraints.pop("unique", None)) else None)
        # On a type that is checked as a string they would mean something else: letters for items, say.
        if given_type in _TYPES:
            self._list_doubtful(name, constraints, spelling, keys)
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

    def _keys(self, given: Tree, columns: Tree) -> None:
        primary = _names(given.pop("primaryKey", None) or [])
        others = [_names(key) for key in given.pop("uniqueKeys", None) or ()]
        if any(name not in columns for key in (primary, *others) for name in key):
            raise ValueError
        if primary:
            self.table.key(primary, is_primary=True)
        nulls_differ = _is_true(given.pop("uniqueNulls", True))
        for key in filter(None, others):
            if nulls_differ or len(key) == 1:
                self.table.key(key)
            else:
                self.table.rule(unique=key)
            if not nulls_differ and all("nullable" not in columns[name] for name in key):
                self.notices.append(f"uniqueNulls: rows with no value in {listed(key)} are not compared.")

    def _missing(self, place: str, given: list[Any]) -> list[str]:
        if "" not in (words := _values(given)):
            self.notices.append(f"{place}: an empty cell always counts as missing.")
        return [word for word in words if word]

    def _list_doubtful(self, name: str, constraints: Tree, spelling: Tree, keys: Tree) -> None:
        if keys["type"] != "float" or _marks(spelling)[0] != ".":
            return
        for given in constraints.values():
            for value in given if isinstance(given, list) else [given]:
                if isinstance(value, str) and _GROUPED_OR_FRACTION.fullmatch(value):
                    self.notices.append(f"{name}: {value} is read as {_plainly(value, spelling, keys)}.")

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
        # Quotes are gone by now. Nobody ends a JSON number's fraction with 0, so 1.000 is a thousand.
        is_grouped = _GROUPED_OR_FRACTION.fullmatch(value) and (value[-1] == "0" or keys["type"] == "integer")
        if re.fullmatch(r"-?[0-9]+\.[0-9]+([eE][-+]?[0-9]+)?", value) and not is_grouped:
            return value
        return value.replace(group, "").replace(mark, ".")
    return keys.get("map", {}).get(value, value)


def _anchored(pattern: str) -> str:
    # XML Schema subtracts one set from another with a single dash, as in [a-z-[aeiou]].
    subtracting = re.sub(r"(\[(?:\\.|[^\[\]\\])+?)-(\[(?:\\.|[^\[\]\\])+\]\])", r"\1--\2", pattern)
    return f"^(?:{subtracting})$"


def _is_true(flag: Any) -> bool:
    return bool(text_tree(flag) == "true")


def _values(given: list[Any]) -> list[str]:
    return [text_tree(item["value"] if isinstance(item, dict) else item) for item in given]


def _names(given: str | list[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(text_tree(given))
