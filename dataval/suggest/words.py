"""Ideas for values that a list or a pattern does not allow, and for markers of "no value"."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from rapidfuzz import process
from rapidfuzz.distance import OSA

from dataval.names import loose
from dataval.phrases import clipped, listed
from dataval.schema import edits
from dataval.schema.model import Column
from dataval.suggest.suggestion import Idea

_MARKER = re.compile(
    r"[\W_]+|#.*|[0/.: -]{6,}|n[./ ]?[adk]\.?|k\.? ?a\.?|tb[acd]|nil|null|none|unk(nown)?|missing|blank|empty"
    r"|pending|undefined|nat|<na>|\(?(not (available|applicable|known|given)|no (data|value)|blank)\)?",
    re.IGNORECASE,
)
_MOST_SINGLE_IDEAS = 3
_MOST_WEIGHED = 200


def quoted(values: Sequence[str]) -> str:
    return listed([f'"{clipped(value, 30)}"' for value in values], 3)


def mapping(name: str, pairs: dict[str, str]) -> Idea:
    words = listed([f'"{clipped(old, 30)}" as "{clipped(new, 30)}"' for old, new in pairs.items()], 2)
    return Idea(f"Read {words}", partial(edits.add_pairs, name=name, key="map", pairs=pairs), touches=pairs)


def as_missing(name: str, values: Sequence[str], loosens: bool = False) -> Idea:
    edit = partial(edits.add_to_list, name=name, key="missing", values=values)
    return Idea(f"Treat {quoted(values)} as missing", edit, loosens=loosens, touches=values)


def marker_ideas(name: str, values: Sequence[str], words_too: bool) -> Iterator[Idea]:
    """`values` come most frequent first. With `words_too`, any word could be a marker."""
    markers = [value for value in values[:_MOST_WEIGHED] if _MARKER.fullmatch(value)]
    if markers:
        yield as_missing(name, markers)
    words = [
        value for value in values[:_MOST_WEIGHED] if value not in markers and not re.search(r"\d", value)
    ]
    for word in words[:_MOST_SINGLE_IDEAS] if words_too else ():
        yield as_missing(name, [word], loosens=True)


def case_ideas(name: str, column: Column) -> Iterator[Idea]:
    if column.type in (None, "string") and column.case is None:
        for case in ("lower", "upper"):
            edit = partial(edits.set_column_key, name=name, key="case", value=case)
            yield Idea(f"Make every value {case} case", edit, reaches_far=True)


def list_ideas(name: str, column: Column, allowed: Sequence[str], values: Sequence[str]) -> Iterator[Idea]:
    values = values[:_MOST_WEIGHED]
    nearest = (
        {value: _resembled(value, allowed) for value in values} if column.type in (None, "string") else {}
    )
    respelled = {value: match for value, match in nearest.items() if match and loose(match) == loose(value)}
    typos = {value: match for value, match in nearest.items() if match and value not in respelled}
    if respelled:
        yield from case_ideas(name, column)
        yield mapping(name, respelled)
    yield from (mapping(name, {value: typos[value]}) for value in list(typos)[:_MOST_SINGLE_IDEAS])
    yield from marker_ideas(name, values, words_too=False)

    others = [value for value in values if value not in respelled and not _MARKER.fullmatch(value)]
    new = [value for value in others if value not in typos]
    groups = [new] if 1 < len(new) <= 20 else []
    for group in [*groups, *([value] for value in others[:_MOST_SINGLE_IDEAS])]:
        edit = partial(edits.add_to_list, name=name, key="allowed_value", values=group)
        yield Idea(f"Allow {quoted(group)}", edit, loosens=True)
    yield from (as_missing(name, [value], loosens=True) for value in new[:1])


def _resembled(value: str, allowed: Sequence[str]) -> str | None:
    """The one allowed value that is at most a slip or two away. IR3 is not a slip for IR2."""
    slips = 0 if len(loose(value)) < 4 else 1 if len(loose(value)) < 9 else 2
    matches = process.extract(
        value, allowed, scorer=OSA.distance, processor=loose, score_cutoff=slips, limit=2
    )
    if not matches or not loose(value) or (len(matches) == 2 and matches[0][1] == matches[1][1]):
        return None
    match: str = matches[0][0]
    numbers = r"[-+]?\d+(?:[.,]\d+)*" if value[:1] in "+-" or match[:1] in "+-" else r"\d+(?:[.,]\d+)*"
    return match if re.findall(numbers, match) == re.findall(numbers, value) else None
