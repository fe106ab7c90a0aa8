"""Change a schema's text to hold a new tree, touching only the lines that have to change.

ruamel.yaml keeps comments, but writes every line anew in its own layout. So it is handed only the
entries that changed, and the rest of the file is copied.
"""

import textwrap
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Any

import yaml

from dataval.errors import Fault, SchemaError
from dataval.schema.document import compose, read_document
from dataval.schema.emit import dump, patch
from dataval.schema.spans import flow_splices, keys_to_write, relinked, spliced


@dataclass(frozen=True)
class _Entry:
    """One key of a block mapping, or one item of a block list."""

    key: yaml.Node | None
    value: yaml.Node
    comment: int
    """Where the comment directly above it starts."""
    first: int
    stop: int
    """Its lines, without the comments and blank lines that follow."""


def rewrite(text: str, tree: dict[str, Any]) -> str:
    """The text with as few changes as make it hold the tree."""
    old = read_document(text).tree
    if _same(old, tree):
        return text
    result = _rewritten(text, old, tree)
    if _holds(result, tree):
        return result
    # The edit reached other columns through an anchor, or left an alias without one.
    with suppress(yaml.YAMLError):
        if _holds(result := relinked(result, text), tree):
            return result
    raise SchemaError(
        [Fault((), "this part of the file uses YAML anchors. Make the change in the YAML tab.")]
    )


def _holds(text: str, tree: dict[str, Any]) -> bool:
    with suppress(SchemaError):
        return _same(read_document(text).tree, tree)
    return False


def _same(old: Any, new: Any) -> bool:
    def comparable(tree: Any) -> Any:
        if isinstance(tables := tree.get("tables"), dict):
            return tree | {"tables": [(name, comparable(keys or {})) for name, keys in tables.items()]}
        return tree | {"schema": [(name, keys or {}) for name, keys in (tree.get("schema") or {}).items()]}

    return isinstance(old, dict) and bool(comparable(old) == comparable(new))


def _rewritten(text: str, old: Any, new: dict[str, Any]) -> str:
    root = compose(text)
    if not isinstance(root, yaml.MappingNode):
        return dump(new)
    lines = text.splitlines(keepends=True)
    line_end = "\r\n" if lines[0].endswith("\r\n") else "\n"
    if root.flow_style:
        if splices := flow_splices(text, root, old, new):
            return spliced(text, splices)
        return patch(text, old, new, block_levels=0).replace("\n", line_end)
    lines[-1] += "" if lines[-1].endswith(("\n", "\r")) else line_end
    stop = root.end_mark.line if root.end_mark.index < len(text) else len(lines)
    return "".join(_Rewriter(lines, line_end, root).block(root, 0, stop, old, new, 0) + lines[stop:])


class _Rewriter:
    def __init__(self, lines: list[str], line_end: str, root: yaml.MappingNode) -> None:
        self._lines, self._line_end, self._text = lines, line_end, "".join(lines)
        nested = [
            value for _, value in root.value if isinstance(value, yaml.MappingNode) and not value.flow_style
        ]
        self._step = nested[0].value[0][0].start_mark.column - root.start_mark.column if nested else 2

    def block(self, node: yaml.Node, first: int, stop: int, old: Any, new: Any, depth: int) -> list[str]:
        """The lines from `first` to `stop`, which hold a block mapping or list.

        `depth` counts from a table's own keys, so the list of a set's tables is at -1.
        """
        entries = self._entries(node, stop, depth)
        indent = self._indent(entries[0].first)
        inline = all(getattr(entry.value, "flow_style", False) for entry in entries) and depth == 1
        levels = 1 if inline else max(3 - depth, 1)
        if isinstance(new, dict):
            old_names = [entry.key.value for entry in entries if entry.key]
            names = keys_to_write(node, old, new)
            old_parts: list[Any] = [{name: old.get(name)} for name in old_names]
            parts: list[Any] = [{name: new.get(name)} for name in names]
        else:
            old_names, names = list(map(repr, old)), list(map(repr, new))
            old_parts, parts = [[item] for item in old], [[item] for item in new]

        def written(index: int, source: int | None) -> list[str]:
            if source is None:
                return self._fresh(indent, parts[index], levels)
            entry = entries[source]
            comment = self._lines[entry.comment : entry.first]
            return comment + self._changed(entry, old_parts[source], parts[index], depth, levels)

        gaps = [
            self._lines[a:b]
            for a, b in zip(
                [first, *(e.stop for e in entries)], [*(e.comment for e in entries), stop], strict=True
            )
        ]
        result = gaps[0]
        gaps[0] = []
        for _, start, end, new_start, new_end in SequenceMatcher(None, old_names, names, False).get_opcodes():
            for offset in range(max(end - start, new_end - new_start)):
                place, index = start + offset, new_start + offset
                result += gaps[place] if place < end else []
                if index < new_end:
                    replaces = place < end and (
                        names[index] == old_names[place] or old_names[place] not in names
                    )
                    moved = old_names.index(names[index]) if names[index] in old_names else None
                    in_place = replaces and (moved is None or names[index] == old_names[place])
                    result += written(index, place if in_place else moved)
        return result + gaps[-1]

    def _changed(self, entry: _Entry, old: Any, new: Any, depth: int, levels: int) -> list[str]:
        lines, indent = self._lines[entry.first : entry.stop], self._indent(entry.first)
        if repr(old) == repr(new):
            return lines
        if entry.key is None:
            return self._spliced(entry, old[0], new[0]) or self._patched(lines, indent, old, new, levels)
        [(old_name, before)], [(name, after)] = old.items(), new.items()
        if name != old_name and depth != 1:
            return self._fresh(indent, new, levels)

        value = entry.value
        is_block = isinstance(value, yaml.CollectionNode) and not value.flow_style
        if repr(before) == repr(after) or (depth == 1 and not before and not after):
            pass
        elif (
            is_block
            and value.start_mark.index > entry.key.start_mark.index
            and after
            and type(after) is type(before)
        ):
            inner = -1 if (depth, name) == (0, "tables") else depth + 1
            lines = self.block(value, entry.first, entry.stop, before, after, inner)
        else:
            lines = self._spliced(entry, before, after) or self._patched(
                lines, indent, old, {old_name: after}, levels
            )
        return self._renamed(lines, entry.key, name)

    def _spliced(self, entry: _Entry, old: Any, new: Any) -> list[str] | None:
        """The entry's lines, if its value is in brackets and can be changed where it stands."""
        is_alias = entry.value.start_mark.line < entry.first
        if is_alias or not (splices := flow_splices(self._text, entry.value, old, new)):
            return None
        offset = sum(map(len, self._lines[: entry.first]))
        return spliced("".join(self._lines[entry.first : entry.stop]), splices, offset).splitlines(
            keepends=True
        )

    def _renamed(self, lines: list[str], key: yaml.Node, name: str) -> list[str]:
        if key.value == name:
            return lines
        spelled = patch("", None, {name: "x"}, block_levels=1).removesuffix(": x\n")
        return [lines[0][: key.start_mark.column] + spelled + lines[0][key.end_mark.column :], *lines[1:]]

    def _fresh(self, indent: int, new: Any, levels: int) -> list[str]:
        if isinstance(new, list):  # An item to replace makes it a block, as its neighbours are.
            return self._patched([" " * indent + "- _"], indent, ["_"], new, levels)
        return self._patched([], indent, None, new, levels)

    def _patched(self, lines: list[str], indent: int, old: Any, new: Any, levels: int) -> list[str]:
        # Comments keep their columns only if the entry is indented as it was, so it is wrapped in a key.
        text = "".join(line.rstrip("\r\n") + "\n" for line in lines)
        if not indent:
            dash = 0 if isinstance(new, list) else self._step
            written = patch(text, old, new, block_levels=levels, step=self._step, dash=dash)
        else:
            wrapped = patch(
                f"_:\n{text}",
                {"_": old},
                {"_": new},
                block_levels=levels + 1,
                step=self._step,
                dash=self._step,
            )
            written = textwrap.indent(textwrap.dedent(wrapped.partition("\n")[2]), " " * indent)
        return [line + self._line_end for line in written.splitlines()]

    def _entries(self, node: yaml.Node, stop: int, depth: int) -> list[_Entry]:
        pairs = node.value if isinstance(node, yaml.MappingNode) else [(None, item) for item in node.value]
        firsts = [(key or value).start_mark.line for key, value in pairs]
        entries: list[_Entry] = []
        for (key, value), first, end in zip(pairs, firsts, [*firsts[1:], stop], strict=True):
            while end > first + 1 and self._lines[end - 1].strip()[:1] in ("", "#"):
                end -= 1
            # What stands above the first key of all is about the file.
            comment, floor = first, entries[-1].stop if entries else 0 if depth else first
            while comment > floor and self._is_comment(comment - 1, self._indent(first)):
                comment -= 1
            entries.append(_Entry(key, value, comment, first, end))
        # Comments that open several groups of entries are headings, and stay where they are.
        headed = [
            entry
            for entry, following in pairwise(entries)
            if entry.comment < entry.first
            and following.first == entry.stop
            and (entry is entries[0] or not self._lines[entry.comment - 1].strip())
        ]
        return [replace(e, comment=e.first) if len(headed) > 1 and e in headed else e for e in entries]

    def _is_comment(self, line: int, indent: int) -> bool:
        return self._lines[line].lstrip().startswith("#") and self._indent(line) <= indent

    def _indent(self, line: int) -> int:
        return len(self._lines[line]) - len(self._lines[line].lstrip(" "))
