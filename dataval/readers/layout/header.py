"""Find the header among a table's first rows, by the schema's names."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile, zip_longest

from dataval.readers.layout.row_kinds import DataRows, Row, filled_cells, numeric_positions
from dataval.readers.notes import Adjustment, Choice, Notice
from dataval.schema.checks import RESERVED_NAMES
from dataval.schema.model import ReadOptions, Schema
from dataval.support.names import loose
from dataval.support.phrases import clipped, counted, listed

SEARCHED_ROWS = 100
MOST_COLUMNS = 16_384

_UNIT = re.compile(r"[(\[].*[)\]]|in \w+|[a-z]{1,2}|\S{0,4}[/%°²³€$£]\S{0,8}|[YMD./-]{8,10}|[ymd./-]{8,10}")
_LONGEST_PREAMBLE_OF_PAIRS = 4
"""More rows of a word and a number above a table of the same two columns are taken for its data."""


@dataclass(frozen=True)
class LayoutHints:
    """What a schema says that helps to find the table in a file: its layout options and its names."""

    read: ReadOptions
    names: tuple[tuple[str, ...], ...] = ()
    """Each column's name, then its aliases."""
    untyped: frozenset[str] = frozenset()
    required: frozenset[str] = frozenset()

    @classmethod
    def of(cls, schema: Schema) -> "LayoutHints":
        # Without a header, columns go by their order, in which a computed one has no place.
        placed = ((n, c) for n, c in schema.columns.items() if not c.compute or schema.read.header_row != 0)
        names = tuple((name, *column.aliases) for name, column in placed)
        untyped = frozenset(name for name, column in schema.columns.items() if column.type is None)
        required = frozenset(name for name, column in schema.columns.items() if column.is_required)
        return cls(schema.read.without_value_options(), names, untyped, required)

    def for_resubmission(self) -> "LayoutHints":
        """For dataval's own output coming back, which is not laid out as the original was."""
        layout = dict.fromkeys(("sheet", "header_row", "delimiter", "encoding", "footer_from"))
        names = (*self.names, *((name,) for name in RESERVED_NAMES))
        return LayoutHints(self.read.model_copy(update={**layout, "footer_rows": 0}), names, self.untyped)

    @cached_property
    def _owners(self) -> dict[str, str]:
        return {loose(spelling): names[0] for names in self.names for spelling in names}

    def column_named(self, cell: str | None) -> str | None:
        """The schema column that a header cell stands for."""
        return self._owners.get(loose(cell)) if cell else None

    def matches(self, row: Row) -> int:
        """How many of the schema's columns the row names."""
        return len(set(map(self.column_named, row)) - {None}) if self.names else 0

    def has_required(self, row: Row) -> bool:
        """Whether the row names every column that a file has to have, if there are any."""
        return bool(self.required) and self.required <= set(map(self.column_named, row))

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
    adjustments: tuple[Adjustment, ...] = ()


def is_resubmitted(row: Row) -> bool:
    return all(name in row for name in RESERVED_NAMES)


def find_header(rows: Sequence[Row], hints: LayoutHints) -> Header | None:
    """None if there is nothing where the header should be."""
    filled = [len(filled_cells(row)) for row in rows]
    if not any(filled):
        return None
    number = 1 if hints.read.is_strict and hints.read.header_row is None else hints.read.header_row
    if number == 0:
        return _schema_order([row for row, count in zip(rows, filled, strict=True) if count], hints)
    if number is not None and not any(filled[number - 1 : number]):
        return None

    index = _best_row(rows, filled, hints) if number is None else number - 1
    first, index, names = _with_second_row(rows, index, hints, may_extend_down=number is None)
    while not names[-1].strip():
        names.pop()
    has_rows_above = first and number is None and not is_resubmitted(names)
    notices = _data_above(rows, first, index, names, hints) if has_rows_above else ()
    return Header(
        index + 1, names, hints.matches(names), notices, skipped_rows(rows[:first], "above the header")
    )


def skipped_rows(rows: Sequence[Row], where: str) -> tuple[Adjustment, ...]:
    """The line of the report's changes that shows rows that are not data, if they hold anything."""
    filled = [cells for cells in map(filled_cells, rows) if cells]
    starts = listed([f'"{clipped(cells[0], 40)}"' for cells in filled], 3)
    details = f"{counted(len(filled), 'row')} {where}: {starts}"
    return (Adjustment("Skip", details, sum(map(len, filled))),) if filled else ()


def _schema_order(rows: Sequence[Row], hints: LayoutHints) -> Header:
    """Name the columns of a table without a header. Spare empty columns beside it stay unnamed."""
    names = [spellings[0] for spellings in hints.names]
    widths = [len(row) for row in rows]
    used = {position for row in rows for position, cell in enumerate(row) if cell and not cell.isspace()}
    width = len(names) if len(names) in widths else _most_common(widths)
    width = min(width, max(max(used) + 1, len(names)))
    margin = min(min(used), max(0, width - len(names))) if names else 0
    return Header(0, ([""] * margin + names + [""] * width)[:width], matches=width - margin == len(names))


def _with_second_row(
    rows: Sequence[Row], index: int, hints: LayoutHints, may_extend_down: bool
) -> tuple[int, int, list[str]]:
    """The header's first and last row and its names. It has two rows if together they name more columns."""
    best = index, index, [cell or "" for cell in rows[index]]
    for top in range(max(index - 1, 0), min(index + may_extend_down, len(rows) - 1)):
        names = _joined(rows[top], rows[top + 1], hints)
        if names and hints.matches(names) > hints.matches(best[2]):
            best = top, top + 1, names
    return best


def _joined(upper: Row, lower: Row, hints: LayoutHints) -> list[str] | None:
    """The names in a header of two rows, whose upper cells span those below. None if `lower` may be data."""
    names, group = [], ""
    for above, below in zip_longest(
        *([(cell or "").strip() for cell in row] for row in (upper, lower)), fillvalue=""
    ):
        group = above or group
        if not below or below == above:
            names.append(above)
        elif hints.column_named(both := f"{group} {below}"):
            names.append(both)
        elif hints.column_named(above):
            return None
        else:
            names.append(below)
    return names


def _data_above(
    rows: Sequence[Row], first: int, last: int, names: Row, hints: LayoutHints
) -> tuple[Notice, ...]:
    """An error if rows above the header may be data. Titles, captions and labelled values are not."""
    data = DataRows(rows[last + 1 : last + 21], len(filled_cells(names)))
    matches = hints.matches(names)
    headed = [n for n in range(first - 1) if _heads_a_table(rows[n], rows[n + 1 : first], matches, hints)]
    like_data = _like_data(rows[:first], data)
    # One name can be a value in a table whose real header names nothing.
    is_by_chance = matches == 1 and len(filled_cells(rows[first - 1])) >= len(filled_cells(names)) > 1
    if not (headed or like_data or is_by_chance):
        return _full_rows_above(rows[:first], names, data)
    start = min([*headed, *like_data, first - 1])
    unchecked = [cells for cells in map(filled_cells, rows[start:first]) if cells]
    choices = [Choice(f"Take row {n + 1} as the header", "header_row", str(n + 1)) for n in headed[:1]]
    choices.append(Choice(f"Always skip the rows above row {last + 1}", "header_row", str(last + 1)))
    text = (
        f"{counted(len(unchecked), 'row')} above the header in row {last + 1} may be data, and went "
        "unchecked. Give the file one header, or say which it is with `read.header_row`."
    )
    examples = tuple(clipped(", ".join(cells)) for cells in unchecked)
    return (Notice(text, "error", examples, choices=tuple(choices)),)


def _full_rows_above(rows: Sequence[Row], names: Row, data: DataRows) -> tuple[Notice, ...]:
    """A warning for rows that reach down to the header and are as full as data, as captions can be."""
    full = list(takewhile(lambda row: len(filled_cells(row)) > 1 and data.is_as_full(row), reversed(rows)))
    # Merged cells repeat a name in the header's upper rows.
    full = [row for row in full if not any(a and a == b for a, b in zip(row, names, strict=False))]
    text = (
        f"{counted(len(full), 'row')} directly above the header went unchecked, as captions. "
        "Move any data below the header, or confirm its place with `read.header_row`."
    )
    return (Notice(text, examples=tuple(clipped(", ".join(filled_cells(r))) for r in full)),) if full else ()


def _heads_a_table(row: Row, following: Sequence[Row], most_matches: int, hints: LayoutHints) -> bool:
    """Whether the row names half as many columns as the best header does, and has rows of its own."""
    matches, cells = hints.matches(row), filled_cells(row)
    if not matches or 2 * matches < most_matches or cells[0].endswith(":"):
        return False
    return any(2 * len(filled_cells(other)) > len(cells) > 2 * hints.matches(other) for other in following)


def _like_data(rows: Sequence[Row], data: DataRows) -> list[int]:
    """The indices of the rows that resemble the data, if there are enough of them to be no preamble."""
    full = [
        n
        for n, row in enumerate(rows)
        if data.is_as_full(row) and (data.has_digits(row) or numeric_positions(row) or not data.numeric)
    ]
    alike = [n for n in full if data.has_same_kinds(rows[n])]
    # A title, or a label beside its value, looks like a row of a narrow table.
    labelled = {n for n in full if _is_labelled_value(rows[n])}
    is_data = (
        set(alike) - labelled
        or len({n for n in full if len(filled_cells(rows[n])) > 2}) > 1
        or len(alike if data.numeric else full) > _LONGEST_PREAMBLE_OF_PAIRS
    )
    return full if is_data else []


def _is_labelled_value(row: Row) -> bool:
    cells = filled_cells(row)
    return len(cells) <= 2 and not numeric_positions(cells[:1]) and not re.fullmatch(r"\S*\d\S*", cells[0])


def _best_row(rows: Sequence[Row], filled: list[int], hints: LayoutHints) -> int:
    """The row that names the most columns, else the first that is too full to be a title."""
    fullest = max(filled)
    usual = _most_common([count for count in filled if count > 1 or fullest == 1])
    best, best_rank = 0, (-1, False)
    for index, row in enumerate(rows):
        rank = (hints.matches(row), filled[index] > usual * 0.6)
        if filled[index] and rank > best_rank:
            best, best_rank = index, rank
        if best_rank[1] and best_rank[0] >= min(len(hints.names), fullest):
            break
    return best if best_rank[0] else _past_captions(rows, filled, best)


def _past_captions(rows: Sequence[Row], filled: list[int], first: int) -> int:
    """With no names to go by, the header is the last full row of words above columns of numbers."""
    numbers = [numeric_positions(row) for row in rows[first : first + 12]]
    last = first + next((index for index, found in enumerate(numbers) if found), 0) - 1
    words = next((index for index in range(last, first, -1) if not _holds_units(rows[index])), first)
    if words <= first or filled[words] < filled[first]:
        return first
    turning = set.intersection(*numbers[last + 1 - first : last + 4 - first])
    cells = [cell for cell in rows[words] if cell]
    is_header = len(set(cells)) == len(cells) and all(any(rows[words][at : at + 1]) for at in turning)
    return words if len(turning) > 1 and is_header else first


def _holds_units(row: Row) -> bool:
    cells = filled_cells(row)
    return 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in cells) > len(cells)


def _most_common(counts: list[int]) -> int:
    return max(Counter(counts).items(), key=lambda item: (item[1], item[0]))[0]
