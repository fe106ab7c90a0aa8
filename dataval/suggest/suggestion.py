"""A suggested edit to the schema, and what it was measured to do."""

import copy
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

from dataval.engine.findings import Finding
from dataval.schema.document import read_document
from dataval.schema.edits import Edit, Tree, edited
from dataval.schema.model import Schema


@dataclass(frozen=True)
class Idea:
    """An edit that has yet to be tried."""

    action: str
    edit: Edit
    reaches_far: bool = False
    """It could also change cells that pass, so it has to be tried on all of them."""
    loosens: bool = False
    """It accepts the data as it is, rather than reading it better."""
    touches: Collection[str] | None = None
    """The only values that it can fix, if it names them."""


@dataclass(frozen=True)
class Suggestion:
    action: str
    """Such as "Strip the unit oz"."""
    effect: str
    """Such as "fixes 412 of 415 cells"."""
    fixed: int
    finding: Finding = field(repr=False)
    edit: Edit = field(repr=False, compare=False)

    @property
    def variable(self) -> str:
        return self.finding.variable

    def apply(self, schema: Schema) -> Schema:
        """The schema with this edit made. Its `to_yaml()` keeps the author's comments."""
        return edited(schema, self.edit)

    def __str__(self) -> str:
        return f"{self.variable}: {self.action} ({self.effect})"


def tried(tree: Tree, names: Iterable[str], edit: Edit) -> Tree:
    """A copy of these columns and the `read` options, with the edit made."""
    part = copy.deepcopy(
        {"read": tree.get("read") or {}, "schema": {n: tree["schema"].get(n) or {} for n in names}}
    )
    edit(part)
    return part


def keys_to_set(schema: Schema, suggestions: Iterable[Suggestion]) -> Iterator[str]:
    """Each suggestion as a line of YAML, for those who edit the file by hand."""
    from dataval.schema.emit import one_line  # Validating has no need of ruamel.yaml.

    tree = read_document(schema.to_yaml()).tree
    for suggestion in suggestions:
        name = suggestion.variable
        before, after = (tried(tree, [name], edit) for edit in (id, suggestion.edit))
        keys = {
            key: value
            for key, value in after["schema"][name].items()
            if before["schema"][name].get(key) != value
        }
        keys |= {"read": after["read"]} if after["read"] != before["read"] else {}
        yield one_line(keys)
