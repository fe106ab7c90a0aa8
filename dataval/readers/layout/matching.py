"""Which file column each schema column takes."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from dataval.support.names import loose

How = Literal["name", "alias", "spelling"]
HOW_MATCHED = {"alias": "an alias", "spelling": "the same but for case, spacing or punctuation"}


@dataclass(frozen=True)
class Match:
    position: int | None = None
    how: How | None = None
    rivals: tuple[int, ...] = ()
    """Other file columns that fit: the ones that lost, or all of them if there is a tie."""
    shared_with: tuple[str, ...] = ()
    """Other schema columns that fit the same file column just as well."""


def match_names(
    columns: Mapping[str, Sequence[str]], header: Sequence[str], strict: bool = False
) -> dict[str, Match]:
    """`columns` has each schema column's aliases, by its name."""
    exact, loosely = _positions(header, str), _positions(header, loose)

    def candidates(name: str) -> Iterator[tuple[How, list[int]]]:
        aliases = columns[name]
        yield "name", exact[name]
        yield from (("alias", exact[alias]) for alias in aliases)
        yield from (("spelling", loosely[loose(spelling)]) for spelling in (name, *aliases) if not strict)

    # Names and aliases are never shared, so their headers are spoken for before spellings are weighed.
    owners = {
        p: name for name in columns for how, found in candidates(name) if how != "spelling" for p in found
    }
    best: dict[str, tuple[How, list[int]]] = {}
    claims = defaultdict(list)
    for name in columns:
        for how, found in candidates(name):
            if free := [position for position in found if owners.get(position, name) == name]:
                best[name] = how, free
                claims[free[0]].append(name)
                break

    matches = dict.fromkeys(columns, Match())
    for name, (how, found) in best.items():
        others = tuple(other for other in claims[found[0]] if other != name)
        if len(found) > 1 or others:
            matches[name] = Match(rivals=tuple(found), shared_with=others)
        else:
            losers = {position for _, more in candidates(name) for position in more if position not in claims}
            matches[name] = Match(found[0], how, tuple(sorted(losers)))
    return matches


def _positions(header: Sequence[str], key: Callable[[str], str]) -> defaultdict[str, list[int]]:
    positions = defaultdict(list)
    for position, name in enumerate(header):
        if key(name):
            positions[key(name)].append(position)
    return positions
