"""The notes in `_reasons`, which say what rejected rows need in order to be read as their original was."""

import json
import re
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress

import polars as pl

from dataval.parsing import Problem

Conventions = dict[str, frozenset[str]]
"""Words by column name: a parser's evidence, or those below. The empty name stands for the whole table."""

NOTES = "_notes"
"""A hidden column of the sender's workbook. It has the notes, so that `_reasons` can be plain words."""

TEXT_SOURCE = "text"
"""The original was untyped, so its text is trimmed even in a Parquet file or a frame."""
EXACT = "exact"
"""The original was typed, so its text is not trimmed even in a CSV file or a workbook."""
NATIVE = "native"
"""The column had number or date cells, which the file holds as text."""
REPEATED = "repeated"
"""The column's header was another's too, and got a number."""
FROM_1904 = "1904"
"""The original's serial numbers count days from 1904."""
LOST = "lost"
"""The notes are gone or disagree, so nothing says how the original was read."""
ALL_ROWS = "all-rows"
"""Goes with `LOST` if the table has every row of its original, and so all of its evidence."""

SHAPE_NOTE = "[Correct this row, or delete this note if it is right. Check code "

_WORDS = {
    *("point", "comma", "semicolons", "bare", "zoned", "day-first", "month-first", "dotted-month-first"),
    *(TEXT_SOURCE, EXACT, NATIVE, REPEATED, FROM_1904, LOST, ALL_ROWS),
}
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
_OWN_REASON = rf"Row Shape: |: \d+ columns fit|: (?:{'|'.join(map(pl.escape_regex, _OPENINGS))})"
"""How dataval's reasons start. One that is worded otherwise only makes cells with two readings fail."""


def conventions_note(conventions: Mapping[str, set[str]]) -> str:
    words = {name: " ".join(sorted(found)) for name, found in conventions.items()}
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


def agreed_conventions(notes: set[str]) -> Conventions | None:
    """What these notes say, or None if there is none. A column on which they differ is `LOST`."""
    said: list[Conventions] = []
    for note in notes:
        with suppress(ValueError, AttributeError, RecursionError):  # Someone has typed over it.
            said.append({name: frozenset(text.split()) & _WORDS for name, text in json.loads(note).items()})
    versions = {name: {words.get(name, frozenset()) for words in said} for words in said for name in words}
    agreed = {
        name: frozenset.union(*found) | ({LOST} if len(found) > 1 else set())
        for name, found in versions.items()
    }
    return agreed if said else None
