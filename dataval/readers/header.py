"""Find the header among a table's first rows, by the schema's names."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from dataval.names import loose
from dataval.phrases import counted
from dataval.readers.source import Notice
from dataval.schema.model import ReadOptions, Schema

SEARCHED_ROWS = 100
MOST_COLUMNS = 16_384

Row = Sequence[str | None]


@dataclass(frozen=True)
class Expected:
    """What a schema says about the file to come."""

    read: ReadOptions
    names: tuple[tuple[str, ...], ...] = ()
    """Each column's name, then its aliases."""

    @classmethod
    def of(cls, schema: Schema) -> "Expected":
        return cls(schema.read, tuple((name, *column.aliases) for name, column in schema.columns.items()))

    @cached_property
    def _owners(self) -> dict[str, str]:
        return {loose(spelling): names[0] for names in self.names for spelling in names}

    def matches(self, row: Row) -> int:
        """How many of the schema's columns the row names."""
        return len({self._owners.get(loose(cell)) for cell in row if cell} - {None}) if self.names else 0

    @property
    def rows_to_search(self) -> int:
        return SEARCHED_ROWS + (self.read.header_row or 0)


@dataclass(frozen=True)
class Header:
    row: int
    """0 if the table has none."""
    names: list[str]
    matches: int
    notices: tuple[Notice, ...] = ()


def find_header(rows: Sequence[Row], expected: Expected) -> Header | None:
    """None if there is nothing where the header should be."""
    filled = [sum(1 for cell in row if cell and not cell.isspace()) for row in rows]
    if not any(filled):
        return None
    number = expected.read.header_row
    if number == 0:
        width = _most_common([len(row) for row, count in zip(rows, filled, strict=True) if count])
        return Header(0, ([names[0] for names in expected.names] + [""] * width)[:width], 0)
    if number is not None and not any(filled[number - 1 : number]):
        return None

    index = _best_row(rows, filled, expected) if number is None else number - 1
    names = [cell or "" for cell in rows[index]]
    while not names[-1].strip():
        names.pop()
    notices = []
    above = sum(count >= filled[index] for count in filled[:index])
    if number is None and above > 1 and filled[index] > 2:
        text = f"{counted(above, 'full row')} above the header in row {index + 1} were not checked"
        notices.append(Notice(f"{text}. If the header is elsewhere, set `read.header_row`."))
    return Header(index + 1, names, expected.matches(names), tuple(notices))


def _best_row(rows: Sequence[Row], filled: list[int], expected: Expected) -> int:
    """The row that names the most columns, else the first that is too full to be a title."""
    fullest = max(filled)
    usual = _most_common([count for count in filled if count > 1 or fullest == 1])
    best, best_rank = 0, (-1, False)
    for index, row in enumerate(rows):
        rank = (expected.matches(row), filled[index] > usual * 0.6)
        if filled[index] and rank > best_rank:
            best, best_rank = index, rank
        if best_rank[1] and best_rank[0] >= min(len(expected.names), fullest):
            break
    return best


def _most_common(counts: list[int]) -> int:
    return max(Counter(counts).items(), key=lambda item: (item[1], item[0]))[0]
