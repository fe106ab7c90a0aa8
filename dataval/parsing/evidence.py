"""What cells show about how their column is written, such as a decimal comma or days before months."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntFlag, auto
from functools import reduce
from operator import or_
from typing import Any, NamedTuple, Self

import polars as pl


class Clue(IntFlag):
    POINT = auto()
    """A number that only a decimal point can read, such as 2.5."""
    COMMA = auto()
    LONE_POINT = auto()
    """A number whose point could mark a fraction or thousands, such as 1.234."""
    LONE_COMMA = auto()
    PERCENT = auto()
    BARE = auto()
    """A number other than 0 that is no percentage."""
    DAY_FIRST = auto()
    MONTH_FIRST = auto()
    DOTTED_MONTH_FIRST = auto()
    TWO_ORDERS = auto()
    """A date that either order can read, such as 03/04/2024."""
    CENTURY = auto()
    """A year of two digits."""
    ZONED = auto()
    NANOSECONDS = auto()
    ROUNDED = auto()


MARKS = Clue.POINT | Clue.COMMA
ORDERS = Clue.DAY_FIRST | Clue.MONTH_FIRST | Clue.DOTTED_MONTH_FIRST

CELL_EVIDENCE = pl.Struct(
    {
        "clues": pl.UInt16,
        "currency": pl.String,
        "reading": pl.String,
        "scale": pl.UInt8,
        "whole": pl.UInt8,
        "member": pl.UInt32,
    }
)
"""One cell's evidence, as a parser gives it."""
NO_EVIDENCE = pl.lit(None, CELL_EVIDENCE)


class Digits(NamedTuple):
    """The length of a decimal's whole part or fraction."""

    length: int
    reading: str = ""
    """If the number has two readings: its separator, and the decimal mark under which it has that length."""


@dataclass(frozen=True)
class Evidence:
    """What some cells show, taken together. Combine two with `|`."""

    clues: Clue = Clue(0)
    currencies: frozenset[str] = frozenset()
    scales: frozenset[Digits] = frozenset()
    wholes: frozenset[Digits] = frozenset()
    """Whole parts that leave no room for the column's scale."""
    by_member: frozenset[tuple[int, int]] = frozenset()
    """In a stack: a member, with clues that its own cells gave."""

    @classmethod
    def of_cell(cls, cell: Mapping[str, Any]) -> "Evidence":
        """`cell` is a value of the type `CELL_EVIDENCE`."""
        scales, wholes = (
            frozenset([Digits(cell[n], cell["reading"])] if cell[n] else ()) for n in ("scale", "whole")
        )
        own = frozenset(() if cell["member"] is None else [(cell["member"], cell["clues"])])
        return cls(Clue(cell["clues"] or 0), frozenset(filter(None, [cell["currency"]])), scales, wholes, own)

    @classmethod
    def of_cells(cls, cells: pl.Series) -> "Evidence":
        return cls.joined(
            [cls.of_cell(cell) for cell in (cells.drop_nulls().unique() if cells.count() else ())]
        )

    @classmethod
    def joined(cls, parts: Sequence["Evidence"]) -> "Evidence":
        names = ("currencies", "scales", "wholes", "by_member")
        sets = (frozenset[Any]().union(*(getattr(part, name) for part in parts)) for name in names)
        return cls(reduce(or_, {part.clues for part in parts}, Clue(0)), *sets)

    @classmethod
    def of_dtype(cls, dtype: pl.DataType) -> Self:
        """What the type of a typed column says before any cell is read."""
        if isinstance(dtype, pl.Decimal):
            return cls(scales=frozenset([Digits(dtype.scale)]))
        if isinstance(dtype, pl.Datetime):
            return cls(
                Clue(Clue.ZONED * bool(dtype.time_zone) + Clue.NANOSECONDS * (dtype.time_unit == "ns"))
            )
        return cls()

    def __contains__(self, clue: Clue) -> bool:
        return clue in self.clues

    def __or__(self, other: "Evidence") -> "Evidence":
        return self if self == other else Evidence.joined([self, other])


def cell_evidence(*clues: pl.Expr, **fields: pl.Expr) -> pl.Expr:
    """A `CELL_EVIDENCE` column. Each of `clues` gives other bits, or null."""
    parts = {field.name: fields.get(field.name, pl.lit(None)) for field in CELL_EVIDENCE.fields}
    parts["clues"] = pl.sum_horizontal(*clues, pl.lit(0))
    return pl.struct(part.alias(name) for name, part in parts.items()).cast(CELL_EVIDENCE, strict=False)


def clue_if(condition: pl.Expr, clue: Clue) -> pl.Expr:
    return pl.when(condition).then(clue.value)
