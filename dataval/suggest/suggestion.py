"""A suggested edit to the schema, and what it was measured to do."""

import copy
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from dataval.engine.findings import Finding
from dataval.errors import Fault, SchemaError
from dataval.schema.document import read_document
from dataval.schema.edits import Edit, Tree, edited
from dataval.schema.model import Schema
from dataval.support.phrases import clipped

_LONGEST_LINE = 200


@dataclass(frozen=True)
class Candidate:
    """An edit that has yet to be tried."""

    action: str
    edit: Edit
    loosens: bool = False
    """It accepts the data as it is, rather than reading it better."""
    ambiguity: str | None = None
    """As in `Suggestion`. Only a candidate that names one may settle cells that have two readings."""
    is_plausible: Callable[[pl.Series, pl.Series], bool] | None = None
    """Given the values that it makes and those that the column had, whether they belong together."""
    fallback: "Candidate | None" = None
    """A narrower edit, to try if this one cannot be offered."""


@dataclass(frozen=True)
class Suggestion:
    action: str
    """Such as "Strip the unit oz"."""
    effect: str
    """Such as "fixes 412 of 415 cells"."""
    fixed: int
    finding: Finding = field(repr=False)
    edit: Edit = field(repr=False, compare=False)
    ambiguity: str | None = field(default=None, repr=False)
    """What it takes a side on, such as the order of day and month. The other sides have the same one."""
    table: str | None = None
    """In a set, the table whose keys `edit` changes."""

    @property
    def variable(self) -> str:
        return self.finding.variable

    def apply(self, schema: Schema) -> Schema:
        """The schema with this edit made. Its `to_yaml()` keeps the author's comments."""
        return edited(schema, self._edit_set if schema.tables else self.edit)

    def _edit_set(self, tree: Tree) -> None:
        if self.table not in tree["tables"]:
            raise SchemaError([Fault((), "This suggestion is not for a table of this set.")])
        self.edit(tree["tables"][self.table])

    def __str__(self) -> str:
        subject = self.variable if self.table is None else f"{self.table}.{self.variable}"
        return f"{clipped(subject)}: {self.action} ({self.effect})"


def best_of_each(suggestions: Iterable[Suggestion]) -> list[Suggestion]:
    """The first for each finding. If that takes a side in an ambiguity, the other sides come with it."""
    first: dict[int, Suggestion] = {}
    return [
        suggestion
        for suggestion in suggestions
        if (best := first.setdefault(id(suggestion.finding), suggestion)) is suggestion
        or (best.ambiguity and best.ambiguity == suggestion.ambiguity)
    ]


def tried(tree: Tree, name: str, edit: Edit) -> Tree:
    """A copy of one column and the `read` options, with the edit made."""
    part = copy.deepcopy(
        {
            "strict": tree.get("strict", "false"),
            "read": tree.get("read") or {},
            "schema": {name: tree["schema"].get(name) or {}},
        }
    )
    edit(part)
    return part


def keys_to_set(schema: Schema, suggestions: Iterable[Suggestion]) -> Iterator[str]:
    """Each suggestion as a short line of YAML, for those who edit the file by hand."""
    from dataval.schema.emit import one_line  # Validating has no need of ruamel.yaml.

    whole = read_document(schema.to_yaml()).tree
    for suggestion in suggestions:
        tree = whole["tables"][suggestion.table] if schema.tables else whole
        name = suggestion.variable
        before, after = (tried(tree, name, edit) for edit in (id, suggestion.edit))
        old = before["schema"][name] | {"read": before["read"]}
        new = after["schema"][name] | {"read": after.get("read") or {}}
        keys = {key: _abridged(old.get(key), value) for key, value in new.items() if old.get(key) != value}
        yield clipped(one_line(keys), _LONGEST_LINE)


def _abridged(old: Any, new: Any) -> Any:
    """The new value. If it is long, an ellipsis stands for the items that the old one has too."""
    if len(str(old)) < _LONGEST_LINE // 2:
        return new
    if isinstance(old, list) and isinstance(new, list):
        kept = set(old)
        return ["…", *(item for item in new if item not in kept)]
    if isinstance(old, dict) and isinstance(new, dict):
        changed = {key: _abridged(old.get(key), value) for key, value in new.items() if old.get(key) != value}
        return changed if len(changed) == len(new) else {"…": "…"} | changed
    return new
