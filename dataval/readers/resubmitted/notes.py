"""The notes in `_reasons`, which say what rejected rows need in order to be read as their original was."""

import json
import re
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Flag, auto
from functools import reduce
from operator import or_

import polars as pl

from dataval.parsing import Problem
from dataval.parsing.evidence import Clue
from dataval.readers.source import label
from dataval.schema.checks import RESERVED_NAMES
from dataval.support.names import distinct

NOTES = "_notes"
"""A hidden column of the sender's workbook. It has the notes, so that `_reasons` can be plain words."""


class Trait(Flag):
    """A fact about the original that its rows do not show."""

    TEXT_SOURCE = auto()
    """It was untyped, so its text is trimmed even in a Parquet file or a frame."""
    EXACT = auto()
    """It was typed, so its text is not trimmed even in a CSV file or a workbook."""
    NATIVE = auto()
    """The column had number or date cells, which the file holds as text."""
    REPEATED = auto()
    """The column's header was another's too, and got a number."""
    SEMICOLONS = auto()
    FROM_1904 = auto()
    """Its serial numbers count days from 1904."""
    LOST = auto()
    """The notes are gone or disagree, so nothing says how it was read."""
    ALL_ROWS = auto()
    """Goes with `LOST` if the table has every row of its original, and so all of its evidence."""


@dataclass(frozen=True)
class ColumnNote:
    """What the notes say of one column. Under the empty name, it is about the whole table."""

    traits: Trait = Trait(0)
    clues: Clue = Clue(0)

    def __bool__(self) -> bool:
        return bool(self.traits or self.clues)

    def __or__(self, other: "ColumnNote") -> "ColumnNote":
        return ColumnNote(self.traits | other.traits, self.clues | other.clues)


SHAPE_NOTE = "[Correct this row, or delete this note if it is right. Check code "

_WORDS = {
    "point": ColumnNote(clues=Clue.POINT),
    "comma": ColumnNote(clues=Clue.COMMA),
    "bare": ColumnNote(clues=Clue.BARE),
    "zoned": ColumnNote(clues=Clue.ZONED),
    "day-first": ColumnNote(clues=Clue.DAY_FIRST),
    "month-first": ColumnNote(clues=Clue.MONTH_FIRST),
    "dotted-month-first": ColumnNote(clues=Clue.DOTTED_MONTH_FIRST),
    "text": ColumnNote(Trait.TEXT_SOURCE),
    "exact": ColumnNote(Trait.EXACT),
    "native": ColumnNote(Trait.NATIVE),
    "repeated": ColumnNote(Trait.REPEATED),
    "semicolons": ColumnNote(Trait.SEMICOLONS),
    "1904": ColumnNote(Trait.FROM_1904),
    "lost": ColumnNote(Trait.LOST),
    "all-rows": ColumnNote(Trait.ALL_ROWS),
}
"""How notes are stored in users' files."""
_CONVENTIONS_NOTE = "[The original was read with "
_OPENINGS = [
    *(" ".join(problem.split()[:3]) for problem in Problem),
    *("no value", "a value ", "a forbidden value", "a length ", "a combination of ", "outside [", "above "),
    *(
        "below ",
        "not matching ",
        "not greater than ",
        "not less than ",
        "matching the ",
        "breaking the rule ",
    ),
    *("No column is called ", "The header ", "The column is ", "Not run: "),
]
_OWN_REASON = rf"Row Shape: |Excluded|: \d+ columns fit|: (?:{'|'.join(map(pl.escape_regex, _OPENINGS))})"
"""How dataval's reasons start. One that is worded otherwise only makes cells with two readings fail."""


def written_names(header: Sequence[str]) -> list[str]:
    """A name for each column that no other has, for rejected rows and corrections."""
    return distinct((label(header, p) for p in range(len(header))), (*RESERVED_NAMES, "_file", NOTES))


def conventions_note(notes: Mapping[str, ColumnNote]) -> str:
    words = {
        name: " ".join(w for w in sorted(_WORDS) if note | _WORDS[w] == note) for name, note in notes.items()
    }
    return f"{_CONVENTIONS_NOTE}{json.dumps(words, ensure_ascii=False)}]"


def cell_note(name: str, text: pl.Expr) -> pl.Expr:
    """As long as the cell holds this text, it is the original's own value."""
    return f"[{name} held " + text + "]"


def shape_note(cells: Sequence[str | None]) -> str:
    """Written under a header, a row of the wrong shape looks right. This tells whether it was corrected."""
    # Spreadsheets respell zeros, marks and case when they save.
    gist = [re.sub(r"[\W0]", "", cell.casefold()) if cell and cell.strip() else None for cell in cells]
    return f"{SHAPE_NOTE}{zlib.crc32(json.dumps(gist).encode()):08x}]"


def conventions_json(reasons: pl.Series) -> pl.Series:
    """Each row's note on conventions, or null where its reasons were cleared, cut short or typed over.

    Reasons that need no note give `{}`. Those that have one end in a semicolon, which shows if it is deleted.
    """
    why = pl.col("why")
    note = why.str.extract(rf"(?s){pl.escape_regex(_CONVENTIONS_NOTE)}(\{{.*\}})\]")
    was_cut = why.str.contains(r";\s*(?:$|\[)|\[The orig")
    needs_none = pl.when(why.str.contains(_OWN_REASON) & ~was_cut).then(pl.lit("{}"))
    return reasons.to_frame("why").select(pl.coalesce(note, needs_none)).to_series()


def agreed_notes(written: set[str]) -> dict[str, ColumnNote] | None:
    """What these results of `conventions_json` say, or None if there is none.

    Where they differ, it is `LOST`.
    """
    said: list[dict[str, ColumnNote]] = []
    for text in written:
        with suppress(ValueError, AttributeError, RecursionError):  # Someone has typed over it.
            said.append({name: _read_note(words) for name, words in json.loads(text).items()})
    versions = {name: {notes.get(name, ColumnNote()) for notes in said} for notes in said for name in notes}
    agreed = {
        name: reduce(or_, found, ColumnNote(Trait.LOST if len(found) > 1 else Trait(0)))
        for name, found in versions.items()
    }
    return agreed if said else None


def _read_note(words: str) -> ColumnNote:
    return reduce(or_, (_WORDS.get(word, ColumnNote()) for word in words.split()), ColumnNote())
