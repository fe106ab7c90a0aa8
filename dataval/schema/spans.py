"""Edits to YAML text within a line: in {...} and [...], and at anchors."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

import yaml

from dataval.schema.document import compose
from dataval.schema.emit import one_line

Splice = tuple[int, int, str]
"""Where a stretch of the text starts and stops, and what takes its place."""


def spliced(text: str, splices: list[Splice], offset: int = 0) -> str:
    """`offset` is where the text starts in the document that the splices were made for."""
    for start, stop, replacement in sorted(splices, key=lambda splice: splice[:2])[::-1]:
        text = text[: start - offset] + replacement + text[stop - offset :]
    return text


def flow_splices(text: str, node: yaml.Node, old: Any, new: Any) -> list[Splice] | None:
    """What makes a value in brackets hold `new`, with its line breaks and comments left in place.

    None if it cannot be done that way, because its items change order or come from an anchor.
    """
    if not (getattr(node, "flow_style", False) and old and new and type(old) is type(new)):
        return None
    pairs = node.value if isinstance(old, dict) else [(item, item) for item in node.value]
    spans = [(first.start_mark.index, last.end_mark.index) for first, last in pairs]
    is_own = all(
        node.start_mark.index < first.start_mark.index <= last.start_mark.index for first, last in pairs
    )
    if not is_own or (isinstance(old, dict) and [key.value for key, _ in pairs] != list(old)):
        return None
    if isinstance(old, dict):
        if [key for key in old if key in new] != [key for key in new if key in old]:
            return None
        before, after = list(old), list(new)
        old_values, new_values = list(old.values()), list(new.values())
        items = [{key: value} for key, value in new.items()]
    else:
        before, after = list(map(repr, old)), list(map(repr, new))
        old_values, new_values, items = old, new, new

    def written(index: int) -> str:
        return one_line(items[index]) if isinstance(new, dict) else _inline(items[index])

    splices: list[Splice] = []
    for kind, start, stop, new_start, new_stop in SequenceMatcher(None, before, after, False).get_opcodes():
        shared = min(stop - start, new_stop - new_start)
        for at, index in zip(range(start, start + shared), range(new_start, new_stop), strict=False):
            if kind == "equal" and old_values[at] == new_values[index]:
                continue
            same_key = kind == "equal" or not isinstance(new, dict)
            inner = flow_splices(text, pairs[at][1], old_values[at], new_values[index]) if same_key else None
            splices += inner or [(*spans[at], written(index))]
        if added := ", ".join(map(written, range(new_start + shared, new_stop))):
            at = spans[stop - 1][1] if stop else spans[0][0]
            splices.append((at, at, f", {added}" if stop else f"{added}, "))
        if start + shared < stop:
            splices += _removal(text, spans, start + shared, stop)
    return splices


def _removal(text: str, spans: list[tuple[int, int]], first: int, stop: int) -> list[Splice]:
    """Take out these items with their commas. A line that held nothing else goes with its comment."""
    start, end = spans[first][0], spans[stop - 1][1]
    line_start = text.rfind("\n", 0, start) + 1
    line_end = text.find("\n", end) + 1 or len(text)
    rest = text[end:line_end].lstrip(" ,")
    if not text[line_start:start].strip() and (not rest.strip() or rest.startswith("#")):
        return [(line_start, line_end, "")]
    if stop < len(spans) and spans[stop][0] < line_end:
        return [(start, spans[stop][0], "")]
    if first and "#" not in text[spans[first - 1][1] : start]:
        return [(spans[first - 1][1], end, "")]
    return [(start, line_end - len(text[end:line_end].lstrip(" ").removeprefix(",")), "")]


def without_shared_changes(text: str, old: Any, new: Any) -> str:
    """Hand each anchor whose value is about to change on to its first alias, so that the others stay."""
    root = compose(text)
    tokens: list[Any] = [
        t for t in yaml.scan(text, yaml.BaseLoader) if isinstance(t, yaml.AnchorToken | yaml.AliasToken)
    ]
    anchors: dict[int, Any] = {
        token.start_mark.index: token for token in tokens if isinstance(token, yaml.AnchorToken)
    }
    for node, before, after in _first_places(root, old, new, set()) if root and anchors else ():
        anchor: Any = anchors.get(node.start_mark.index)
        aliases: list[Any] = [
            t for t in tokens if anchor and isinstance(t, yaml.AliasToken) and t.value == anchor.value
        ]
        if anchor and aliases and before != after:
            start, stop = anchor.start_mark.index, anchor.end_mark.index
            start, stop = (start, stop + 1) if text[stop] == " " else (len(text[:start].rstrip(" ")), stop)
            heir = (
                aliases[0].start_mark.index,
                aliases[0].end_mark.index,
                f"&{anchor.value} {_inline(before)}",
            )
            return spliced(text, [(start, stop, ""), heir])
    return text


def _first_places(node: yaml.Node, old: Any, new: Any, seen: set[int]) -> Iterator[tuple[Any, Any, Any]]:
    """Each node where it is written out, with its value before and after the edit."""
    if id(node) in seen:
        return
    seen.add(id(node))
    yield node, old, new
    if isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            if key.value in old:
                after = new.get(key.value) if isinstance(new, dict) else None
                yield from _first_places(value, old[key.value], after, seen)
    elif isinstance(node, yaml.SequenceNode):
        for item, before in zip(node.value, old, strict=True):
            yield from _first_places(item, before, before if before in (new or ()) else None, seen)


def _inline(value: Any) -> str:
    return one_line({"_": value}).removeprefix("_: ")
