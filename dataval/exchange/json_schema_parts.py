"""A JSON Schema as the flat list of subschemas that all have to hold."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from dataval.exchange.json_keywords import texts
from dataval.schema.edits import Tree

ANNOTATIONS = {
    *("$schema", "$id", "id", "$anchor", "$comment", "$defs", "definitions", "title", "description"),
    *("default", "examples", "example", "deprecated", "readOnly", "writeOnly", "markdownDescription"),
}
_DEEPEST = 40
# References can double the work at each level, so that a small file would never end.
_MOST_STEPS = 50_000


def constraints(part: Tree) -> Tree:
    return {key: value for key, value in part.items() if key not in ANNOTATIONS and not key.startswith("x-")}


def _objects(node: Any) -> Iterator[Tree]:
    if isinstance(node, dict):
        yield node
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from _objects(child)


def allows_null(parts: list[Tree]) -> bool:
    return all(
        part.get("nullable") == "true"
        or (
            ("type" not in part or "null" in type_names(part))
            and (not isinstance(part.get("enum"), list) or None in part["enum"])
            and part.get("const") is None
        )
        for part in parts
    )


def type_names(part: Tree) -> list[str]:
    given = part.get("type", [])
    return texts(
        ["null" if kind is None else kind for kind in (given if isinstance(given, list) else [given])]
    )


@dataclass
class Resolver:
    root: Tree
    steps: int = 0
    _named: dict[str, Tree] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for node in _objects(self.root):
            for name in (*texts(node.get("$id")), *(f"#{anchor}" for anchor in texts(node.get("$anchor")))):
                self._named.setdefault(name, node)

    def parts(self, node: Any, inside: tuple[str, ...] = ()) -> list[Tree]:
        """Copies, to take keywords out of. A `$ref` that is not followed stays in its part."""
        if not isinstance(node, dict):
            return [] if node in ("true", None) else [{"not": {}}]
        self.steps += 1
        own = dict(node)
        found = [own]
        ref = own.get("$ref")
        may_follow = len(inside) < _DEEPEST and self.steps < _MOST_STEPS and ref not in inside
        if isinstance(ref, str) and may_follow and (target := self._target(ref)) is not None:
            found += self.parts(target, (*inside, own.pop("$ref")))
        for each in own.pop("allOf") if isinstance(own.get("allOf"), list) else ():
            found += self.parts(each, inside)
        for key in ("anyOf", "oneOf"):
            if isinstance(own.get(key), list) and (merged := self._union(own[key], key, inside)) is not None:
                del own[key]
                found += merged
        return found

    def _union(self, given: list[Any], key: str, inside: tuple[str, ...]) -> list[Tree] | None:
        """One schema or null, or a choice of constants or of bare types."""
        branches = [self.parts(branch, inside) for branch in given]
        others = [parts for parts in branches if not any(type_names(part) == ["null"] for part in parts)]
        null = {"nullable": "true"} if len(others) < len(branches) else {}
        if len(others) == 1:
            return [part | null for part in others[0]]
        flat = [[own for part in parts if (own := constraints(part))] for parts in others]
        if not flat or any(len(parts) != 1 for parts in flat):
            return None
        singles = [parts[0] for parts in flat]
        kinds = [kind for single in singles for kind in type_names(single)]
        typed = {"type": kinds} if all("type" in single for single in singles) else {}
        if all(single.keys() == {"type"} for single in singles) and key == "anyOf":
            return [typed | null]
        lists = [[s["const"]] if "const" in s else s.get("enum") for s in singles]
        if all(isinstance(v, list) for v in lists) and all(len(s.keys() - {"type"}) == 1 for s in singles):
            return [{"enum": [value for values in lists for value in values or ()]} | typed | null]
        return None

    def _target(self, ref: str) -> Any:
        base, _, pointer = ref.partition("#")
        if pointer and not pointer.startswith("/"):
            return self._named.get(ref)
        node: Any = self._named.get(base) if base else self.root
        for step in unquote(pointer).split("/")[1:]:
            if isinstance(node, list):
                node = {str(at): item for at, item in enumerate(node)}
            node = node.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(node, dict) else None
        return node
