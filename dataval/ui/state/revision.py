"""One state of a draft. Throughout, a schema by itself is the table None."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from dataval.schema.document import read_document
from dataval.schema.edits import table_trees
from dataval.schema.merging import origins_of
from dataval.schema.model import Schema

FieldKey = tuple[str, ...]
"""What a form field edits, such as ("column", "hp", "range") or ("rule", its id)."""
RuleIds = Mapping[str | None, tuple[str, ...]]

YAML: FieldKey = ("yaml",)
OF_SET = "set"
"""Starts the key of a field that belongs to no one table."""
_OF_TABLE = "table"


class Unfinished(NamedTuple):
    """Something entered that the schema cannot take yet."""

    label: str
    entry: Any
    problem: str


@dataclass(frozen=True)
class Revision:
    """Undo and Redo can return to it."""

    text: str
    """The schema in use, which is never faulty."""
    ids: RuleIds
    """Of each table's rules."""
    unfinished: Mapping[FieldKey, Unfinished] = field(default_factory=dict)
    """Of all tables, by `full_key`."""
    merges: int = 0
    """How many of other people's saves it includes."""
    made_at: float = field(default=0, compare=False)
    table: str | None = field(default=None, compare=False)
    """The chosen one. Choosing is no edit."""

    @property
    def rule_ids(self) -> tuple[str, ...]:
        return self.ids[self.table]


def full_key(table: str | None, key: FieldKey) -> FieldKey:
    """A field's key among those of all tables."""
    return key if table is None or key[0] in (*YAML, OF_SET, _OF_TABLE) else (_OF_TABLE, table, *key)


def split_key(key: FieldKey) -> tuple[str | None, FieldKey]:
    return (key[1], key[2:]) if key[0] == _OF_TABLE else (None, key)


def has_field(whole: Schema, key: FieldKey) -> bool:
    """False once its table or its column is gone."""
    table, own = split_key(key)
    schema = whole if table is None else whole.tables.get(table)
    return schema is not None and (own[0] != "column" or own[1] in schema.columns)


def rule_ids_in(text: str, earlier: Revision | None = None) -> RuleIds:
    """Each rule keeps the id that it had in the earlier revision."""
    old, ids = (_rules(earlier.text), earlier.ids) if earlier else ({}, {})
    return {
        table: tuple(
            new_id() if at is None else ids[table][at] for at in origins_of(rules, old.get(table, []))
        )
        for table, rules in _rules(text).items()
    }


def _rules(text: str) -> dict[str | None, list[Any]]:
    return {table: keys.get("rules") or [] for table, keys in table_trees(read_document(text).tree).items()}


def new_id() -> str:
    return secrets.token_hex(4)
