"""Faults and hints that take more than one key to see."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from dataval.errors import Fault
from dataval.parsing import MOMENTS, NUMBERS, PARSERS, ColumnType, Problem, Spelling, parse_literals
from dataval.rules.column import COLUMN_RULES, CellRule
from dataval.rules.patterns import pattern_fault, pattern_hints
from dataval.schema.computing import compute_faults
from dataval.schema.model import Column, Schema
from dataval.support.names import loose
from dataval.support.phrases import first_line

RESERVED_NAMES = ("_row", "_reasons")

_KEY_TYPES: dict[str, tuple[ColumnType | None, ...]] = {
    "date_format": MOMENTS,
    "decimal_mark": NUMBERS,
    "round": ("float", "decimal"),
    **{key: kind.types for key, kind in COLUMN_RULES.items()},
}


def applies_to_type(key: str, column_type: ColumnType | None) -> bool:
    return key not in _KEY_TYPES or column_type in _KEY_TYPES[key]


def name_faults(schema: Schema) -> Iterator[Fault]:
    for name in (name for name in schema.columns if name in RESERVED_NAMES or not name.strip()):
        yield Fault(("schema", name), "cannot be a column's name. Rename it, and list this as an alias.")
    yield from alias_faults(schema.aliases, "schema", "column")


def alias_faults(aliases: Mapping[str, Sequence[str]], key: str, noun: str) -> Iterator[Fault]:
    """For the columns or the tables, which stand under `key`."""
    owners: dict[str, str] = {}
    for name, alias in ((name, alias) for name, own in aliases.items() for alias in own):
        path = (key, name, "aliases")
        if alias != name and alias in aliases:
            yield Fault(path, f"'{alias}' is another {noun}'s name. Remove the alias.")
        elif owners.setdefault(alias, name) != name:
            yield Fault(path, f"'{alias}' is already an alias of {owners[alias]}. Keep one of the two.")


def column_faults(name: str, column: Column) -> Iterator[Fault]:
    for key in column.model_fields_set:
        for message in _key_faults(column, key):
            yield Fault(("schema", name, key), message)


def rule_faults(schema: Schema) -> Iterator[Fault]:
    yield from compute_faults(schema)
    if all(column.drop for column in schema.columns.values()):
        yield Fault(("schema",), "every column has `drop: true`, so there would be no table. Keep one.")
    names, types = set[str](), schema.types
    for index, rule in enumerate(schema.rules):
        for key, message in rule.faults(types):
            yield Fault(("rules", index, key), message)
        if rule.name in names:
            yield Fault(("rules", index, "name"), f"another rule is called '{rule.name}' too. Rename one.")
        names.update(filter(None, [rule.name]))


def _key_faults(column: Column, key: str) -> Iterator[str]:
    setting = getattr(column, key)
    if not applies_to_type(key, column.type):
        this = f"type {column.type}" if column.type else "a column without a type"
        types = ", ".join(filter(None, _KEY_TYPES[key]))
        yield f"does not fit {this}. Remove it, or set the type to one of: {types}."
    elif key in COLUMN_RULES:
        yield from list(_literal_faults(column.type, setting.literals())) or setting.faults(column.type)
    elif key == "default":
        yield from _literal_faults(column.type, (setting,))
    elif key == "replace":
        yield from filter(None, (pattern_fault(pattern) for pattern, _ in setting))
    elif key == "date_format" and column.type:
        yield from filter(None, (_date_format_fault(column.type, pattern) for pattern in setting))


def _literal_faults(column_type: ColumnType | None, texts: tuple[str, ...]) -> Iterator[str]:
    for text, value in zip(texts, parse_literals(column_type, texts), strict=True):
        if isinstance(value, Problem) and column_type:
            plainly = (
                "2024-01-31"
                if column_type in MOMENTS[:2]
                else "13:30"
                if column_type in ("time", "duration")
                else "1234"
            )
            advice = "true or false" if column_type == "boolean" else f"it plainly, like {plainly}"
            yield f"'{text}' cannot be read as {PARSERS[column_type].noun}. Write {advice}."


def _date_format_fault(column_type: ColumnType, pattern: str) -> str | None:
    advice = "Write a strftime pattern such as '%d/%m/%Y', or excel."
    if column_type == "time" and pattern == "excel":
        return "excel reads dates, not times. Write a strftime pattern such as '%H.%M'."
    if pattern == "excel":
        return None
    # A pattern is usable if it can read what it writes.
    try:
        moment = pl.datetime(2024, 1, 1, time_zone="UTC").dt.to_string(pattern)
        parser = PARSERS[column_type](Spelling(date_formats=(pattern,)))
        if "%" in pattern and parser.full_parse(pl.select(text=moment, native=False))["value"][0] is not None:
            return None
    except pl.exceptions.PolarsError as error:
        return f"'{pattern}' cannot be used ({first_line(error)}). {advice}"
    return f"'{pattern}' cannot read {PARSERS[column_type].noun}. {advice}"


def hints(schema: Schema, tree: dict[str, Any]) -> Iterator[Fault]:
    """What is allowed, but may not do what its author expects. The tree has the patterns as written."""
    for path, pattern in _patterns(tree):
        yield from (Fault(path, hint) for hint in pattern_hints(pattern))
    for index, table_rule in enumerate(schema.rules):
        yield from (Fault(("rules", index, key), hint) for key, hint in table_rule.hints())
    spellings: dict[str, str] = {}
    for name, column in schema.columns.items():
        for spelling in (name, *column.aliases):
            if (other := spellings.setdefault(loose(spelling), name)) != name:
                message = f"'{spelling}' is so close to a name of {other} that a header must match exactly."
                yield Fault(("schema", name), message)
        for old, _ in column.map if column.case else ():
            if old != getattr(old, str(column.case))():
                yield Fault(
                    ("schema", name, "map"), f"'{old}' is never met, because `case` is applied first."
                )
        for rule in column.rules:
            if curly := [text for text in (*rule.literals(), str(rule.value)) if text[:1] in tuple("“‘„")]:
                yield Fault(
                    ("schema", name, rule.key), f"the curly quotes of {curly[0]} are part of the value."
                )
            yield from (Fault(("schema", name, rule.key), hint) for hint in rule.hints())
            if column.default is not None and isinstance(rule, CellRule) and _rejects_default(column, rule):
                yield Fault(("schema", name, "default"), f"breaks this column's own {rule.key}.")


def _patterns(tree: dict[str, Any]) -> Iterator[tuple[tuple[str, ...], str]]:
    """The patterns that the models hold only as Polars needs them."""
    if footer := (tree.get("read") or {}).get("footer_from"):
        yield ("read", "footer_from"), footer
    for name, keys in tree["schema"].items():
        yield from ((("schema", name, "replace"), pattern) for pattern in (keys or {}).get("replace", ()))


def _rejects_default(column: Column, rule: CellRule) -> bool:
    default = pl.Series("default", parse_literals(column.type, (column.default,)))
    return bool(pl.select(rule.fails(pl.lit(default), column.type, default.dtype)).item())
