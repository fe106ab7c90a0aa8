"""The changes made to a cell's text before it is cast. Each also says which cells it surely leaves alone."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import IntFlag, auto
from typing import ClassVar

import polars as pl

from dataval.cells import INCALCULABLE, UNCALCULATED, unformatted
from dataval.engine.harmonizing.trimming import composed, composed_pattern, needs_no_trimming, trimmed
from dataval.rules.patterns import replacement_for_polars
from dataval.schema.model import Column, ReadOptions

ERROR_CELLS = [
    *("#N/A", "#REF!", "#DIV/0!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!"),
    *("#SPILL!", "#CALC!", "#GETTING_DATA", "#BLOCKED!", "#UNKNOWN!", "#FIELD!", "#CONNECT!", "#BUSY!"),
    *("#PYTHON!", "#ERROR!", UNCALCULATED),
    # A CSV file has them in the language of the program that saved it.
    *("#NV", "#BEZUG!", "#WERT!", "#ZAHL!", "#VALEUR!", "#NOM?", "#NOMBRE!", "#N/D", "#N/B", "#WAARDE!"),
    *("#¡VALOR!", "#¡REF!", "#¡DIV/0!", "#VALOR!", "#VALORE!", "#RIF!"),
]
MISSING_SPELLINGS = ["NA", "N/A", "NAN", "NULL", "NONE"]
_WRAPPED = r'^="((?:[^"]|"")*)"$'
"""A formula that only gives text, which exports write so that a spreadsheet keeps leading zeros."""


class Step(IntFlag):
    """What can change a cell on its way to a value, in order."""

    TRIM = auto()
    UNWRAP = auto()
    REPLACE = auto()
    CASE = auto()
    MAP = auto()
    MISSING = auto()
    ROUND = auto()
    DEFAULT = auto()


STEP_WORDS = {
    Step.TRIM: ("Trim", "surrounding white space or invisible characters removed, or accents composed"),
    Step.UNWRAP: ("Format", 'text taken out of its ="..." wrapper'),
    Step.REPLACE: ("Replace", "rewritten by `replace`"),
    Step.CASE: ("Case", "letter case changed"),
    Step.MAP: ("Map", "translated by `map`"),
    Step.MISSING: ("Missing", "taken to mean no value"),
    Step.ROUND: ("Round", "rounded"),
    Step.DEFAULT: ("Default", "filled with the default"),
}
"""Each step's action and details among a report's changes."""


@dataclass(frozen=True)
class Cell:
    """A column's cells as a clean-up sees them."""

    text: pl.Expr
    native: pl.Expr
    stays_text: bool
    """The column's type is string.

    In any other, the fast cast fails on padding, wrappers and NA by itself.
    """
    is_exact: bool
    may_have_formats: bool
    may_be_nan: bool

    @property
    def is_error(self) -> pl.Expr:
        if self.is_exact:
            return (self.native & (self.text == INCALCULABLE)).fill_null(False)
        return (self.text.is_in(ERROR_CELLS) | (self.native & self.text.str.starts_with("#"))).fill_null(
            False
        )

    def rewritten(self, text: pl.Expr) -> pl.Expr:
        """Stripping points from text must not make a native 1.5 into 15, nor #DIV/0! into 0."""
        is_protected = self.is_error if self.stays_text else self.is_error | self.native
        return pl.when(is_protected).then(self.text).otherwise(text)

    @property
    def keys(self) -> list[pl.Expr]:
        """What `map` and `missing` look it up by: its text, and a formatted number's stored value."""
        if self.stays_text or not self.may_have_formats:
            return [self.text]
        return [self.text, pl.when(self.native).then(unformatted(self.text)).otherwise(self.text)]


class CleanUp(ABC):
    step: ClassVar[Step]

    @abstractmethod
    def apply(self, cell: Cell) -> pl.Expr:
        """The cell's text afterwards."""

    @abstractmethod
    def leaves_alone(self, cell: Cell) -> list[pl.Expr]:
        """Cheap conditions. Where all of them hold and the fast cast succeeds, `apply` changes nothing."""


@dataclass(frozen=True)
class Trim(CleanUp):
    step = Step.TRIM

    def apply(self, cell: Cell) -> pl.Expr:
        return trimmed(cell.text)

    def leaves_alone(self, cell: Cell) -> list[pl.Expr]:
        return [needs_no_trimming(cell.text)] if cell.stays_text else []


@dataclass(frozen=True)
class Unwrap(CleanUp):
    step = Step.UNWRAP
    trims: bool

    def apply(self, cell: Cell) -> pl.Expr:
        inner = cell.text.str.extract(_WRAPPED).str.replace_all('""', '"', literal=True)
        return pl.coalesce(trimmed(inner) if self.trims else inner, cell.text)

    def leaves_alone(self, cell: Cell) -> list[pl.Expr]:
        return [~cell.text.str.starts_with('="')] if cell.stays_text else []


@dataclass(frozen=True)
class Replace(CleanUp):
    step = Step.REPLACE
    pairs: tuple[tuple[str, str], ...]
    trims: bool

    def apply(self, cell: Cell) -> pl.Expr:
        text = cell.text
        for pattern, replacement in self.pairs:
            text = text.str.replace_all(pattern, replacement_for_polars(pattern, replacement))
        # Without its unit, "12 oz" ends in a space.
        return cell.rewritten(text.str.strip_chars() if self.trims and not cell.stays_text else text)

    def leaves_alone(self, cell: Cell) -> list[pl.Expr]:
        return [~cell.text.str.contains(pattern) for pattern, _ in self.pairs]


@dataclass(frozen=True)
class Case(CleanUp):
    step = Step.CASE
    is_upper: bool

    def apply(self, cell: Cell) -> pl.Expr:
        return cell.rewritten(self._cased(cell.text))

    def leaves_alone(self, cell: Cell) -> list[pl.Expr]:
        return [self._cased(cell.text) == cell.text]

    def _cased(self, text: pl.Expr) -> pl.Expr:
        return text.str.to_uppercase() if self.is_upper else text.str.to_lowercase()


@dataclass(frozen=True)
class Map(CleanUp):
    step = Step.MAP
    pairs: tuple[tuple[str, str], ...]

    def apply(self, cell: Cell) -> pl.Expr:
        return pl.coalesce(
            *(key.replace_strict(dict(self.pairs), default=None) for key in cell.keys), cell.text
        )

    def leaves_alone(self, cell: Cell) -> list[pl.Expr]:
        return [~key.is_in(list(dict(self.pairs))) for key in cell.keys]


@dataclass(frozen=True)
class Missing(CleanUp):
    step = Step.MISSING
    words: tuple[str, ...]
    is_strict: bool

    def apply(self, cell: Cell) -> pl.Expr:
        text = cell.text
        usual = (
            cell.native & (text == "NaN")
            if cell.stays_text or self.is_strict
            else text.str.to_uppercase().is_in(MISSING_SPELLINGS)
        )
        return pl.when(~usual, *(~key.is_in(["", *self.words]) for key in cell.keys)).then(text)

    def leaves_alone(self, cell: Cell) -> list[pl.Expr]:
        unlisted = [~key.is_in(self.words) for key in cell.keys if self.words]
        if not cell.stays_text:
            return unlisted
        if cell.may_be_nan or cell.is_exact:
            return [
                *unlisted,
                cell.text != ("NaN" if cell.may_be_nan else ""),
                *([~cell.is_error] if cell.may_have_formats else []),
            ]
        # One comparison sets aside empty text and error cells, with a few that are neither.
        return [*unlisted, cell.text >= "$"]


def clean_ups_of(column: Column, read: ReadOptions, trims: bool, is_exact: bool) -> tuple[CleanUp, ...]:
    """What the column's keys ask for, in order."""
    patterns, mapping, missing = column.replace, column.map, (*column.missing, *read.missing)
    if trims:  # Trimmed cells have composed accents, so the schema's text needs them too.
        patterns = tuple((composed_pattern(pattern), composed(new)) for pattern, new in patterns)
        mapping, missing = composed((mapping, missing))
    steps = [
        trims and Trim(),
        not (is_exact or read.is_strict) and Unwrap(trims),
        patterns and Replace(patterns, trims),
        column.case and Case(column.case == "upper"),
        mapping and Map(mapping),
        Missing(
            (*missing, *(getattr(word, column.case)() for word in missing if column.case)), read.is_strict
        ),
    ]
    return tuple(step for step in steps if isinstance(step, CleanUp))
