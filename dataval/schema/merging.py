"""Combine two people's edits to one schema."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import lru_cache, partial
from itertools import product
from typing import Any, Literal

from dataval.errors import SchemaError
from dataval.schema.document import read_document
from dataval.schema.edits import Tree, in_table, listed_under, rename_column, table_trees
from dataval.schema.load import parse_schema
from dataval.support.names import loose
from dataval.support.phrases import clipped

Side = Literal["mine", "theirs"]
Path = tuple[str, ...]


@dataclass(frozen=True)
class Conflict:
    """A key that both have changed, to different values. None is a key that is not there."""

    path: Path
    mine: Any
    theirs: Any

    def __str__(self) -> str:
        """A sentence without its full stop, which is the caller's to add."""
        if not self.path:
            return f"Your changes and theirs do not fit together ({self.mine.removesuffix('.')})"
        if self.mine is None:
            return f"{_place(self.path)}: you removed it, and they {_change(self.theirs)}"
        if self.theirs is None:
            return f"{_place(self.path)}: you {_change(self.mine)}, and they removed it"
        return f"{_place(self.path)}: yours is {_shown(self.mine)}, theirs is {_shown(self.theirs)}"


@dataclass(frozen=True)
class Merged:
    text: str
    conflicts: tuple[Conflict, ...] = ()


@lru_cache(maxsize=16)
def merge(base: str, mine: str, theirs: str, preferred: Side = "mine") -> Merged:
    """Both sets of changes to the schema `base`. Where they conflict, the text has the preferred side's."""
    if base in (mine, theirs) or mine == theirs:
        return Merged(theirs if mine == base else mine)
    from dataval.schema.rewrite import rewrite  # Only editing needs ruamel.yaml.

    conflicts: list[Conflict] = []
    trees = [read_document(text).tree for text in (base, mine, theirs)]
    # Merging lines keeps both sides' comments, but only the trees can say whether it is right.
    text = merge_lines(base, mine, theirs)
    try:
        _share_renames(trees, preferred, conflicts)
        tree = _merged((), trees, preferred, conflicts)
        # The renames go first, or a column that also moved would lose its comments.
        text = rewrite(text if text and _is_yaml(text) else rewrite(theirs, trees[2]), tree)
        parse_schema(text)
    except SchemaError as error:
        # Its line is one of a text that nobody sees.
        whole = Conflict((), str(replace(error.faults[0], line=None)), None)
        return Merged(mine if preferred == "mine" else theirs, (*conflicts, whole))
    return Merged(text, tuple(conflicts))


def merge_lines(base: str, mine: str, theirs: str) -> str | None:
    """Both sets of changes to any text, or None if they touch the same lines."""
    lines = base.splitlines(keepends=True)
    hunks = sorted({*_hunks(lines, mine), *_hunks(lines, theirs)})
    result, done, last_start = [], 0, -1
    for start, stop, replacement in hunks:
        if start < done or start == stop == last_start:
            return None
        result += [*lines[done:start], replacement]
        done, last_start = stop, start
    return "".join([*result, *lines[done:]])


def differences(old: str, new: str) -> list[str]:
    """In words, each key that differs between two schemas."""
    return list(_differences((), read_document(old).tree, read_document(new).tree))


def _differences(path: Path, old: Any, new: Any) -> Iterator[str]:
    if _in_table(path) == ("rules",):
        _, old, new = _by_identity(old, old, new)
    elif _in_table(path) == ("schema",):
        old, new = _with_blanks(old), _with_blanks(new)
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences((*path, key), old.get(key), new.get(key))
    elif (old is None) != (new is None):
        yield f"{_place(path)} was removed" if new is None else f"{_place(path)} was set to {_shown(new)}"
    elif old != new:
        yield f"{_place(path)} went from {_shown(old)} to {_shown(new)}"


def _in_table(path: Path) -> Path:
    """The path as it would be in a schema by itself."""
    return path[2:] if path[:1] == ("tables",) else path


def place_names(path: Path) -> Path:
    """The path without the keys that only say that a table or a column follows."""
    own = _in_table(path)
    table = path[1:2] if own != path else ()
    return (*table, *(own[1:] if own[:1] == ("schema",) and own[1:] else own)) or path


def _place(path: Path) -> str:
    return ", ".join(map(str.strip, place_names(path)))


def _share_renames(trees: list[Tree], preferred: Side, conflicts: list[Conflict]) -> None:
    """Make each side's renames in all three trees, so that a column has one name in them and their rules."""
    removed = []
    for table in list(table_trees(trees[0])):
        if any(table not in table_trees(tree) for tree in trees):
            continue
        base, *sides = (_with_blanks(_columns(tree, table)) for tree in trees)
        mine, theirs = (_renames(base, side) for side in sides)
        for old, new in (theirs | mine if preferred == "mine" else mine | theirs).items():
            if mine.get(old, new) != theirs.get(old, new):
                path = (*(() if table is None else ("tables", table)), "schema", old, "name")
                conflicts.append(Conflict(path, mine[old], theirs[old]))
            for tree, name in zip(trees, (old, mine.get(old, old), theirs.get(old, old)), strict=True):
                if name != new and name in _columns(tree, table):
                    in_table(table, partial(rename_column, old=name, new=new))(tree)
            if any(new not in _columns(tree, table) for tree in trees):
                removed.append((table, old, new))
    for table, old, new in removed:
        # The rename has to count as a change, or the other side's removal would win in silence.
        _columns(trees[0], table)[new] = {"name": old}


def _columns(tree: Tree, table: str | None) -> Tree:
    columns: Tree = table_trees(tree)[table]["schema"]
    return columns


def _renames(base: Tree, side: Tree) -> dict[str, str]:
    """Each renamed column's new name, as told by an alias, its place or its keys."""
    gone = {name: _words(keys) for name, keys in base.items() if name not in side}
    added = {name: _words(keys) for name, keys in side.items() if name not in base}
    olds, news = list(base), list(side)
    opcodes = SequenceMatcher(None, olds, news, autojunk=False).get_opcodes()
    old_place = {name: start for _, start, stop, _, _ in opcodes for name in olds[start:stop]}
    new_place = {name: start for _, start, _, first, stop in opcodes for name in news[first:stop]}
    scores = {}
    for old, new in product(gone, added):
        is_alias = loose(old) in map(loose, listed_under(side[new], "aliases"))
        in_place = old_place[old] == new_place[new]
        words = gone[old] | added[new]
        likeness = len(gone[old] & added[new]) / len(words) if words else 1
        # Many columns have nothing but a type, so that alone tells nothing.
        if is_alias or (likeness >= 2 / 3 if in_place else likeness == 1 and len(base[old]) > 1):
            scores[old, new] = (is_alias, likeness, in_place)
    renames: dict[str, str] = {}
    for old, new in sorted(scores, key=scores.__getitem__, reverse=True):
        if old not in renames and added.pop(new, None) is not None:
            renames[old] = new
    return renames


def _words(keys: Tree) -> set[str]:
    return set(re.findall(r"\w+", repr([pair for pair in keys.items() if pair[0] != "aliases"])))


def _merged(path: Path, sides: list[Any], preferred: Side, conflicts: list[Conflict]) -> Any:
    base, mine, theirs = sides
    section = _in_table(path)
    if section == ("rules",):
        rules = _merged((*path, ""), _by_identity(base, mine, theirs), preferred, conflicts)
        return list(rules.values()) or None
    # A column without keys is written as nothing, which must not look like a column that is not there.
    if section == ("schema",):
        base, mine, theirs = (_with_blanks(side) for side in (base, mine, theirs))
    if section == ("read",):
        base, mine, theirs = (side if isinstance(side, dict) else {} for side in (base, mine, theirs))
    if isinstance(mine, dict) and isinstance(theirs, dict):
        base = base if isinstance(base, dict) else {}
        values = {
            key: _merged(
                (*filter(None, path), key), [s.get(key) for s in (base, mine, theirs)], preferred, conflicts
            )
            for key in _order(list(base), list(mine), list(theirs))
        }
        kept = {key: value for key, value in values.items() if value is not None or mine.get(key, 0) is None}
        return (kept or None) if section == ("read",) else kept
    if base == mine or mine == theirs:
        return theirs
    if base != theirs:
        conflicts.append(Conflict(path, mine, theirs))
        return theirs if preferred == "theirs" else mine
    return mine


def _with_blanks(columns: Any) -> Any:
    return columns and {name: keys or {} for name, keys in columns.items()}


def _order(base: list[str], mine: list[str], theirs: list[str]) -> list[str]:
    """The keys of both, in the order of the side that has moved any."""
    has_moved = [key for key in mine if key in base] != [key for key in base if key in mine]
    order, other = (list(mine), theirs) if has_moved else (list(theirs), mine)
    known = set(order)
    for before, key in zip([None, *other], other, strict=False):
        if key not in known:
            order.insert(order.index(before) + 1 if before is not None else 0, key)
    return order


def _by_identity(base: Any, mine: Any, theirs: Any) -> list[dict[str, Any]]:
    """Three lists of rules as mappings, in which a rule has one key however it was edited or moved."""
    ancestors = base or []
    titles = [_title(rule) + " " * index for index, rule in enumerate(ancestors)]

    def keyed(rules: list[Any]) -> dict[str, Any]:
        origins = zip(origins_of(rules, ancestors), rules, strict=True)
        return {_title(rule) + "\t" if at is None else titles[at]: rule for at, rule in origins}

    return [keyed(ancestors), keyed(mine or []), keyed(theirs or [])]


def origins_of(rules: list[Any], ancestors: list[Any]) -> list[int | None]:
    """For each rule, the place of the ancestor that it equals, or else shares the most keys' values with."""
    origins: list[int | None] = [None] * len(rules)
    free = set(range(len(ancestors)))
    for is_exact in (True, False):
        for index, rule in enumerate(rules):
            scores = (
                {at: _likeness(rule, ancestors[at]) for at in sorted(free)} if origins[index] is None else {}
            )
            best = max(scores, key=scores.__getitem__, default=None)
            if best is not None and (rule == ancestors[best] if is_exact else scores[best]):
                origins[index] = best
                free.remove(best)
    return origins


def _likeness(rule: dict[str, Any], other: dict[str, Any]) -> float:
    same = [
        key for key, value in rule.items() if other.get(key) == value and key not in ("severity", "tolerance")
    ]
    return len(same) + 2 * ("name" in same) + (rule == other)


def _title(rule: dict[str, Any]) -> str:
    return str(rule.get("name") or rule)


def _hunks(lines: list[str], changed: str) -> list[tuple[int, int, str]]:
    new = changed.splitlines(keepends=True)
    opcodes = SequenceMatcher(None, lines, new, autojunk=False).get_opcodes()
    return [(start, stop, "".join(new[a:b])) for kind, start, stop, a, b in opcodes if kind != "equal"]


def _is_yaml(text: str) -> bool:
    with suppress(SchemaError):
        document = read_document(text)
        return isinstance(document.tree, dict) and not document.faults
    return False


def _change(value: Any) -> str:
    return "changed it" if isinstance(value, dict) else f"changed it to {_shown(value)}"


def _shown(value: Any) -> str:
    from dataval.schema.emit import one_line

    return clipped(one_line({"_": value}).removeprefix("_: "), 120)
