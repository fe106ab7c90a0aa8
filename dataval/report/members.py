"""How each file or sheet of a stack has the schema's columns."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from dataval.engine.result import ColumnResult, Result
from dataval.readers.source import Member, label
from dataval.support.names import loose

Presence = Literal["same", "respelled", "renamed", "computed", "absent", "missing"]
"""`absent` is for an optional column."""

_MOST_LINES = 30


@dataclass(frozen=True)
class MemberLine:
    paths: list[str]
    columns: dict[str, tuple[Presence, str | None]]
    """By the schema's name, each with the header that it has here."""
    extras: list[str]


def member_lines(result: Result) -> list[MemberLine]:
    """A line for each member. If there are many, those with the same header share one."""
    members, alike = result.source.origin.members, defaultdict(list)
    for number, member in enumerate(members):
        alike[tuple(member.header) if len(members) > _MOST_LINES else number].append(member)
    return [_line(result, own) for own in alike.values()]


def _line(result: Result, members: list[Member]) -> MemberLine:
    headers = {place: label(members[0].header, at) for at, place in enumerate(members[0].places)}
    columns = {}
    for name, column in result.columns.items():
        header = None if column.position is None else headers.get(column.position)
        columns[name] = _presence(column, header), header
    extras = [header for place, header in headers.items() if place in result.extras]
    return MemberLine([member.path for member in members], columns, extras)


def _presence(column: ColumnResult, header: str | None) -> Presence:
    if header is not None:
        return (
            "same"
            if header == column.name
            else "respelled"
            if loose(header) == loose(column.name)
            else "renamed"
        )
    return "computed" if column.column.compute else "absent" if column.column.optional else "missing"
