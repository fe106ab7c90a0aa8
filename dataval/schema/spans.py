"""Edits to YAML text within a line: in {...} and [...], and at anchors."""

import re
from difflib import SequenceMatcher
from typing import Any

import yaml

from dataval.schema.emit import one_line

_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)

Events = list[Any]
"""One value as it is written. Unlike nodes, events tell where an alias stands, and need no anchor for it."""
Splice = tuple[int, int, str]
"""Where a stretch of the text starts and stops, and what takes its place."""


def spliced(text: str, splices: list[Splice], offset: int = 0) -> str:
    """`offset` is where the text starts in the document that the splices were made for."""
    for start, stop, replacement in sorted(splices, key=lambda splice: splice[:2])[::-1]:
        text = text[: start - offset] + replacement + text[stop - offset :]
    return text


def keys_to_write(node: yaml.Node, old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    """What comes from a merge key needs no entry until it changes. To remove it, the merge key has to go."""
    own = [key.value for key, _ in node.value]
    if "<<" in old or "<<" not in own or _all_keys(node.value[own.index("<<")][1]) - new.keys():
        return list(new)
    changed = [key for key in new if key not in own and (key not in old or old[key] != new[key])]
    return [key for key in own if key in new or key == "<<"] + changed


def _all_keys(node: yaml.Node) -> set[str]:
    if isinstance(node, yaml.SequenceNode):
        return {key for item in node.value for key in _all_keys(item)}
    return {name for k, value in node.value for name in (_all_keys(value) if k.value == "<<" else [k.value])}


def flow_splices(text: str, node: yaml.Node, old: Any, new: Any) -> list[Splice] | None:
    """What makes a value in brackets hold `new`, with its line breaks and comments left in place.

    None if it cannot be done that way, because its items change order.
    """
    if not (getattr(node, "flow_style", False) and node.value and new and type(old) is type(new)):
        return None
    offset = node.start_mark.index
    events = _events(text[offset : node.end_mark.index])
    parts = [(offset + start, offset + stop) for start, stop in map(_span, _parts(events))]
    if isinstance(old, dict):
        before, after = [key.value for key, _ in node.value], keys_to_write(node, old, new)
        if [key for key in before if key in after] != [key for key in after if key in before]:
            return None
        values, firsts, lasts = [value for _, value in node.value], parts[::2], parts[1::2]
        old_values, new_values = list(map(old.get, before)), list(map(new.get, after))
    else:
        before, after = list(map(repr, old)), list(map(repr, new))
        values, firsts, lasts = node.value, parts, parts
        old_values, new_values = old, new
    spans = [(first[0], last[1]) for first, last in zip(firsts, lasts, strict=True)]

    def written(index: int) -> str:
        return one_line({after[index]: new_values[index]}) if isinstance(new, dict) else _inline(new[index])

    splices: list[Splice] = []
    for kind, start, stop, new_start, new_stop in SequenceMatcher(None, before, after, False).get_opcodes():
        shared = min(stop - start, new_stop - new_start)
        for at, index in zip(range(start, start + shared), range(new_start, new_stop), strict=False):
            is_rekeyed = kind != "equal" and isinstance(new, dict)
            if old_values[at] == new_values[index]:
                splices += [(*firsts[at], one_line({after[index]: "x"}).removesuffix(": x"))] * is_rekeyed
                continue
            is_own = not is_rekeyed and values[at].start_mark.index == lasts[at][0]
            inner = flow_splices(text, values[at], old_values[at], new_values[index]) if is_own else None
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


def relinked(text: str, original: str) -> str:
    """An edited text in which each alias means what it did in the original, and follows its anchor."""
    shared, events = _anchored(_events(original)), _events(text)
    used = {event.anchor for event in events if isinstance(event, yaml.AliasEvent)}
    splices = [
        splice
        for name, value in _anchored(events).items()
        if name in used and name in shared
        for splice in _unshared(text, value, original, shared[name])
    ]
    text = spliced(text, splices)
    while splices := _next_handover(text, original, shared):
        text = spliced(text, splices)
    return text


def _unshared(text: str, value: Events, original: str, was: Events) -> list[Splice]:
    """Keep a change to an anchored value from its aliases."""
    before, after = _flow(original, was), _flow(text, value)
    if before == after:
        return []
    start = value[0].start_mark.index
    stop, gap = start + len(f"&{value[0].anchor}"), len(text[:start].rstrip(" "))
    if not (isinstance(value[0], yaml.MappingStartEvent) and after.startswith(before[:-1] + ", ")):
        return [(start, stop + 1, "") if text[stop] == " " else (gap, stop, "")]
    # It only gained keys, so the anchor can stay, on the old ones under a merge key.
    _, end = _span(value[: len(was) - 1])
    if value[0].flow_style:
        return [(start, start, "{<<: "), (end, end, "}")]
    key = f"{_line_end(text)}{' ' * value[1].start_mark.column}<<: "
    return [(gap, end, key + re.sub(r"\n(?=[^\r\n])", "\n  ", text[start:end]))]


def _next_handover(text: str, original: str, shared: dict[str, Events]) -> list[Splice]:
    """An alias that comes first gets the anchor and its value. A second anchor becomes an alias."""
    events, seen = _events(text), set()
    for at, event in enumerate(events):
        if (name := getattr(event, "anchor", None)) not in shared:
            continue
        is_alias = isinstance(event, yaml.AliasEvent)
        if is_alias and name not in seen:
            return [(*_span([event]), _flow(original, shared[name]))]
        if not is_alias and name in seen:
            return _as_alias(text, _value_at(events, at))
        seen.add(name)
    return []


def _as_alias(text: str, value: Events) -> list[Splice]:
    """The comments within the value go above its line."""
    start, stop = _span(value)
    stop = len(text[:stop].rstrip())
    scalars = [(*_span([e]), "") for e in value if isinstance(e, yaml.ScalarEvent)]
    comments = re.findall(r"#[^\r\n]*", spliced(text[start:stop], scalars, start))
    line = text.rfind("\n", 0, start) + 1
    indent = " " * (start - line - len(text[line:start].lstrip(" ")))
    above = "".join(indent + comment + _line_end(text) for comment in comments)
    return [(line, line, above), (start, stop, f"*{value[0].anchor}")]


def _flow(text: str, value: Events) -> str:
    """The value on one line, with its anchors and aliases."""
    head = value[0]
    if isinstance(head, yaml.AliasEvent):
        return f"*{head.anchor}"
    anchor = f"&{head.anchor} " if head.anchor else ""
    if isinstance(head, yaml.ScalarEvent):
        typed = text[slice(*_span(value))].removeprefix(anchor.strip()).strip()
        unfit = r"^[|>]|\n" if head.style else r"[][{},:?\n]"
        return anchor + (_inline(head.value) if re.search(unfit, typed) else typed or "null")
    parts = [_flow(text, part) for part in _parts(value)]
    if isinstance(head, yaml.SequenceStartEvent):
        return f"{anchor}[{', '.join(parts)}]"
    return anchor + "{" + ", ".join(map("{}: {}".format, parts[::2], parts[1::2])) + "}"


def _events(text: str) -> Events:
    return list(yaml.parse(text, _Loader))[2:-2]  # Without the stream and document around the value.


def _anchored(events: Events) -> dict[str, Events]:
    return {
        event.anchor: _value_at(events, at)
        for at, event in enumerate(events)
        if getattr(event, "anchor", None) and not isinstance(event, yaml.AliasEvent)
    }


def _value_at(events: Events, start: int) -> Events:
    depth, stop = 0, start
    while depth or stop == start:
        event, stop = events[stop], stop + 1
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
    return events[start:stop]


def _parts(value: Events) -> list[Events]:
    """A list's items, or a mapping's keys and values in turn."""
    parts, at = [], 1
    while at < len(value) - 1:
        parts.append(_value_at(value, at))
        at += len(parts[-1])
    return parts


def _span(events: Events) -> tuple[int, int]:
    """The end of a block has no width and lies past the comments that follow, so it does not count."""
    ends = (e for e in events if isinstance(e, yaml.NodeEvent) or e.start_mark.index < e.end_mark.index)
    return events[0].start_mark.index, max(event.end_mark.index for event in ends)


def _line_end(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _inline(value: Any) -> str:
    return one_line({"_": value}).removeprefix("_: ")
