"""Which of a stack's columns each of a member's headers belongs to."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from dataval.readers.layout.header import LayoutHints
from dataval.readers.layout.matching import HOW_MATCHED, match_names
from dataval.readers.notes import Adjustment, Notice
from dataval.support.names import loose
from dataval.support.phrases import listed

Key = tuple[str, int]
"""A schema column's name and 0. For any other column, its loose spelling and a number from 1."""


class MatchedHeader:
    """A member's header, matched to the schema as if the file were checked alone."""

    def __init__(self, hints: LayoutHints, header: Sequence[str]) -> None:
        self.header = header
        aliases = {name: aliases for name, *aliases in hints.names}
        self._matches = match_names(aliases, header, hints.read.is_strict)
        self.ties = {name: m for name, m in self._matches.items() if m.position is None and m.rivals}
        self.contested = {name for name, match in self._matches.items() if match.rivals}
        keys = {m.position: (name, 0) for name, m in self._matches.items() if m.position is not None}
        seen = Counter[str]()
        # Headers that differ only in spelling are told apart by that, whatever their order.
        for position in sorted(set(range(len(header))) - keys.keys(), key=lambda p: (header[p], p)):
            seen[name := loose(header[position]) or header[position].strip()] += 1
            keys[position] = name, seen[name]
        self.positions: dict[Key, int] = {keys[position]: position for position in range(len(header))}

    def tie_notices(self) -> Iterator[Notice]:
        for name, match in self.ties.items():
            headers = tuple(self.header[position] for position in match.rivals)
            text = (
                f"The header {listed(headers)} fits both {name} and {listed(match.shared_with)}."
                if match.shared_with
                else f"{len(headers)} columns fit {name} equally well. Rename or remove all but one."
            )
            yield Notice(text, "error", headers, "Header")

    def renames(self, labels: Mapping[Key, str]) -> Iterator[Adjustment]:
        """For the headers that are not the table's own, whose renaming the run reports itself."""
        for (name, number), position in self.positions.items():
            header, label = self.header[position], labels[name, number]
            how = "spelling" if number else str(self._matches[name].how)
            if name and header != label and how != "name":
                details = f"{header} -> {label if number else name} ({HOW_MATCHED[how]})"
                yield Adjustment("Rename", details, position=position)


def labels_of(headers: Sequence[MatchedHeader]) -> dict[Key, str]:
    """The table's columns in order, each under the first header that it has.

    A schema column takes the schema's name where members call it different things, or where one has a second
    candidate for it, which could otherwise win.
    """
    contested = set[str]().union(*(header.contested for header in headers))
    labels: dict[Key, str] = {}
    for own in headers:
        for (name, number), position in own.positions.items():
            is_renamed = not name or (not number and name in contested)
            label = labels.setdefault((name, number), name if is_renamed else own.header[position])
            if not number and label != own.header[position]:
                labels[name, number] = name
    return labels
