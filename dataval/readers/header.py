"""Find the header among a table's first rows, by the schema's names."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from dataval.names import loose
from dataval.phrases import counted
from dataval.readers.source import Notice
from dataval.schema.checks import RESERVED_NAMES
from dataval.schema.model import ReadOptions, Schema

SEARCHED_ROWS = 100
MOST_COLUMNS = 16_384

_NUMBER_OR_DATE = re.compile(r"\W{0,2}\d[\d\W]*")

Row = Sequence[str | None]


@dataclass(frozen=True)
class Expected:
    """What a schema says about the file to come."""

    read: ReadOptions
    names: tuple[tuple[str, ...], ...] = ()
    """Each column's name, then its aliases."""
    untyped: frozenset[str] = frozenset()

    @classmethod
    def of(cls, schema: Schema) -> "Expected":
        names = tuple((name, *column.aliases) for name, column in schema.columns.items())
        untyped = frozenset(name for name, column in schema.columns.items() if column.type is None)
        return cls(schema.read, names, untyped)

    def returned(self) -> "Expected":
        """For dataval's own output coming back, which is not laid out as the original was."""
        layout = dict.fromkeys(("sheet", "header_row", "delimiter", "encoding", "footer_from"))
        names = (*self.names, *((name,) for name in RESERVED_NAMES))
        return Expected(self.read.model_copy(update={**layout, "footer_rows": 0}), names, self.untyped)

    @cached_property
    def _owners(self) -> dict[str, str]:
        return {loose(spelling): names[0] for names in self.names for spelling in names}

    def matches(self, row: Row) -> int:
        """How many of the schema's columns the row names."""
        return len({self._owners.get(loose(cell)) for cell in row if cell} - {None}) if self.names else 0

    def awaits_type(self, header: str) -> bool:
        owners = (names[0] for names in self.names if loose(header) in map(loose, names))
        return bool(self.matches([header])) and (not self.untyped or not self.untyped.issuperset(owners))

    @property
    def no_header(self) -> str:
        """Why `find_header` found none."""
        if self.read.header_row:
            return f"row {self.read.header_row} is empty. Correct `read.header_row`."
        return f"it is empty. If a table starts below row {SEARCHED_ROWS}, set `read.header_row`."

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


def is_returned(row: Row) -> bool:
    return all(name in row for name in RESERVED_NAMES)


def find_header(rows: Sequence[Row], expected: Expected) -> Header | None:
    """None if there is nothing where the header should be."""
    filled = [sum(1 for cell in row if cell and not cell.isspace()) for row in rows]
    if not any(filled):
        return None
    number = expected.read.header_row
    if number == 0:
        return _schema_order([row for row, count in zip(rows, filled, strict=True) if count], expected)
    if number is not None and not any(filled[number - 1 : number]):
        return None

    index = _best_row(rows, filled, expected) if number is None else number - 1
    names = [cell or "" for cell in rows[index]]
    while not names[-1].strip():
        names.pop()
    notices = []
    if number is None and not is_returned(names) and (above := _passed_over(rows, filled, index, expected)):
        text = f"{counted(above, 'full row')} above the header in row {index + 1} went unchecked"
        notices.append(Notice(f"{text}. If the header is elsewhere, set `read.header_row`."))
    return Header(index + 1, names, expected.matches(names), tuple(notices))


def _schema_order(rows: Sequence[Row], expected: Expected) -> Header:
    """Name the columns of a table without a header. Spare empty columns beside it stay unnamed."""
    names = [spellings[0] for spellings in expected.names]
    widths = [len(row) for row in rows]
    used = {position for row in rows for position, cell in enumerate(row) if cell and not cell.isspace()}
    width = len(names) if len(names) in widths else _most_common(widths)
    width = min(width, max(max(used) + 1, len(names)))
    margin = min(min(used), max(0, width - len(names))) if names else 0
    return Header(0, ([""] * margin + names + [""] * width)[:width], matches=width - margin == len(names))


def _passed_over(rows: Sequence[Row], filled: list[int], index: int, expected: Expected) -> int:
    """How many rows above the header may be data. A few titles and labels are not."""
    full = [number for number in range(index) if filled[number] >= filled[index]]
    wide_or_headed = filled[index] > 2 or any(expected.matches(rows[number]) for number in full)
    # One name can be a value in a table whose real header names nothing.
    by_chance = index - 1 in full and filled[index] > 1 and expected.matches(rows[index]) == 1
    return len(full) if (len(full) > 1 and wide_or_headed) or by_chance else 0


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
    return best if best_rank[0] else _past_captions(rows, filled, best)


def _past_captions(rows: Sequence[Row], filled: list[int], first: int) -> int:
    """With no names to go by, the header is the last full row of words above columns of numbers."""
    numbers = [
        {at for at, cell in enumerate(row) if cell and _NUMBER_OR_DATE.fullmatch(cell)}
        for row in rows[first : first + 12]
    ]
    words = first + next((index for index, found in enumerate(numbers) if found), 0) - 1
    if words <= first or filled[words] < filled[first]:
        return first
    turning = set.intersection(*numbers[words + 1 - first : words + 4 - first])
    cells = [cell for cell in rows[words] if cell]
    is_header = len(set(cells)) == len(cells) and all(any(rows[words][at : at + 1]) for at in turning)
    return words if len(turning) > 1 and is_header else first


def _most_common(counts: list[int]) -> int:
    return max(Counter(counts).items(), key=lambda item: (item[1], item[0]))[0]
