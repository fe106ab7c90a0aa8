"""Prepare rows that will be corrected and come back, so that they mean then what they mean now.

A few rows may not show what their whole column showed, such as that 1.299 has a thousands point.
"""

from collections import Counter
from collections.abc import Iterator, Mapping

import polars as pl

from dataval.cells import MIXED, as_text, end_to_end, is_castable, is_native, is_text, series_as_text
from dataval.engine.harmonizing.clean_ups import Step
from dataval.engine.harmonizing.harmonizer import Harmonizer
from dataval.engine.harmonizing.trimming import needs_no_trimming
from dataval.engine.result import Result
from dataval.engine.scanning.tally import ColumnTally
from dataval.parsing import Problem
from dataval.parsing.dates import SERIAL_FORMAT
from dataval.parsing.evidence import MARKS, ORDERS, Clue
from dataval.parsing.numbers import NumberParser
from dataval.readers.batches import MISSHAPEN, cell_column
from dataval.readers.resubmitted.guard import needs_guard
from dataval.readers.resubmitted.notes import ColumnNote, Trait, cell_note, conventions_note, shape_note
from dataval.readers.source import Resubmitted

FRAME = "frame"
"""The kind of rows that are not written to a file."""


class RoundTripNotes:
    """The notes that a result's rows take along into a file of one kind, or a `FRAME`."""

    def __init__(self, result: Result, names: Mapping[int, str], kind: str) -> None:
        """`names` has the name that each of the source's columns is written under."""
        self.names = names
        self._natives: list[int] = []
        self._commas: list[int] = []
        headers = Counter(result.plan.header[position] for position in names)
        notes = {
            name: ColumnNote(
                Trait.REPEATED if name != header and header.strip() and headers[header] > 1 else Trait(0)
            )
            for name, header in ((name, result.plan.header[position]) for position, name in names.items())
        }
        columns, stays_typed = list(_parsed_columns(result)), kind in ("parquet", FRAME)
        for position, harmonizer, tally in columns:
            parser, raw = harmonizer.parser, harmonizer.raw
            notes[names[position]] |= _conventions(harmonizer, tally)
            becomes_text = (kind == "csv" and not is_text(raw)) or (stays_typed and raw == MIXED)
            if becomes_text and _would_be_misread(harmonizer):
                self._natives.append(position)
                notes[names[position]] |= ColumnNote(Trait.NATIVE)
            elif becomes_text and isinstance(parser, NumberParser) and parser.fast_mark == ",":
                self._commas.append(position)
        if not stays_typed:
            exact = [p for p, h, _ in columns if h.dialect.is_exact and (is_text(h.raw) or h.raw == MIXED)]
            for position in _changed_if_untyped(result, exact):
                notes[names[position]] |= ColumnNote(Trait.EXACT)
        elif not any(c.is_typed for c in result.source.columns) and (
            kind != FRAME or _needs_text_reading(result)
        ):
            notes[""] = ColumnNote(Trait.TEXT_SOURCE)
        notes = {name: note for name, note in notes.items() if note}
        # Without a single reason, a table would look as if its notes had been cleared.
        has_reasons = result.rejected_rows or any(
            finding.rows is not None or finding.rejects for finding in result.findings
        )
        self._note = conventions_note(notes) if notes or not has_reasons else None
        self._is_first_batch = True

    def added(self, rows: pl.DataFrame, reasons: pl.Series) -> tuple[pl.DataFrame, pl.Series]:
        """The rows of the next batch and their reasons, as they are to be written."""
        rows = rows.with_columns(_with_decimal_commas(rows[cell_column(p)]) for p in self._commas)
        notes = list(self._row_notes(rows))
        if self._note:
            # Every row with a reason or another note has this one, so that it survives deleting and sorting.
            is_first = (pl.int_range(len(reasons)) == 0) & self._is_first_batch
            noted = pl.any_horizontal(is_first, reasons.is_not_null(), *(n.is_not_null() for n in notes))
            notes.append(pl.when(noted).then(pl.lit(self._note)))
            reasons += ";"
        self._is_first_batch = False
        if not notes:
            return rows, reasons
        joined = pl.concat_str(pl.lit(reasons), *notes, separator=" ", ignore_nulls=True)
        return rows, rows.select(joined.replace("", None)).to_series()

    def _row_notes(self, rows: pl.DataFrame) -> Iterator[pl.Expr]:
        columns = [rows.get_column(cell_column(position)) for position in self.names]
        words = [series_as_text(raw) for raw in columns if is_text(raw.dtype) or raw.dtype == MIXED]
        has_apostrophes = bool(words) and end_to_end(words).str.starts_with("'").any()
        for (position, name), raw in zip(self.names.items(), columns, strict=True):
            cells, text = pl.col(raw.name), as_text(pl.col(raw.name), raw.dtype)
            if position in self._natives:
                yield pl.when(is_native(cells, raw.dtype)).then(cell_note(name, text))
            if has_apostrophes and (is_text(raw.dtype) or raw.dtype == MIXED):
                looks_guarded = text.str.starts_with("'") & needs_guard(text)
                yield pl.when(looks_guarded).then(cell_note(name, text))
        if (misshapen := rows[MISSHAPEN].is_not_null()).any():
            texts = (series_as_text(rows[cell_column(p)].filter(misshapen)) for p in self.names)
            notes = [shape_note(row) for row in zip(*texts, strict=True)]
            yield pl.lit(pl.Series(dtype=pl.String).clear(rows.height).scatter(misshapen.arg_true(), notes))


def _parsed_columns(result: Result) -> Iterator[tuple[int, Harmonizer, ColumnTally]]:
    for column in result.columns.values():
        if column.position is not None and column.tally and column.harmonizer and column.harmonizer.parser:
            yield column.position, column.harmonizer, column.tally


def _conventions(harmonizer: Harmonizer, tally: ColumnTally) -> ColumnNote:
    """What makes the column read otherwise than a few of its cells would be by themselves.

    Once a convention is settled, cells that follow it stop giving evidence. So that the note is the same
    for a table of any size, it rests only on evidence that is given whenever it is there.
    """
    parser, dialect = harmonizer.parser, harmonizer.dialect
    if parser is None or harmonizer.gives_text:
        return ColumnNote()
    shown, traits = tally.evidence.clues | dialect.evidence.clues, Trait(0)
    clues = dialect.evidence.clues | shown & (Clue.ZONED | Clue.DOTTED_MONTH_FIRST)
    if harmonizer.by_member and not harmonizer.by_member.are_read_alike:
        # Rows from files with different conventions come back in one, where no convention holds for all.
        systems = {own.dialect.dates_from_1904 for own in harmonizer.by_member.harmonizers}
        clues |= MARKS | ORDERS
        traits |= (
            Trait.LOST if len(systems) > 1 and SERIAL_FORMAT in parser.spelling.date_formats else Trait(0)
        )
    if dialect.resubmitted not in (None, Resubmitted.WITH_NOTES):
        traits |= Trait.LOST
    if Clue.TWO_ORDERS in shown:
        clues |= shown & (Clue.DAY_FIRST | Clue.MONTH_FIRST)
    if dialect.dates_from_1904 and SERIAL_FORMAT in parser.spelling.date_formats:
        traits |= Trait.FROM_1904
    if isinstance(parser, NumberParser):
        doubts = Clue.COMMA | Clue.LONE_COMMA | (Clue.LONE_POINT if parser.whole else 0)
        doubts |= Clue.POINT | Clue.LONE_POINT if dialect.semicolons else 0
        if (
            shown & doubts or (dialect.resubmitted and dialect.semicolons)
        ) and not parser.spelling.decimal_mark:
            clues |= shown & MARKS
            traits |= Trait.SEMICOLONS if dialect.semicolons else Trait(0)
        clues |= Clue.BARE if parser.bare_numbers else 0
    return ColumnNote(traits, clues)


def _needs_text_reading(result: Result) -> bool:
    """Whether an untyped source's cells would fare differently in a typed one."""
    return not all(column.convert for column in result.schema.columns.values()) or any(
        any(steps & (Step.TRIM | Step.UNWRAP) for steps in tally.steps)
        or tally.problems.keys() & {Problem.ERROR_CELL, Problem.UNCALCULATED}
        for _, _, tally in _parsed_columns(result)
    )


def _changed_if_untyped(result: Result, positions: list[int]) -> set[int]:
    """Those of these typed columns with text that an untyped source would trim, unwrap or call an error."""
    text = pl.col("text")
    is_at_risk = ~needs_no_trimming(text) | text.str.starts_with("#") | text.str.starts_with('="')
    return {
        position
        for batch in (result.batches(positions) if positions else ())
        for position in positions
        if series_as_text(batch.source_cells(position)).to_frame("text").select(is_at_risk.any()).item()
    }


def _would_be_misread(harmonizer: Harmonizer) -> bool:
    """Whether numbers and dates, once they are text, could be changed or be taken for evidence."""
    parser = harmonizer.parser
    if parser is None or harmonizer.gives_text or not is_castable(harmonizer.raw):
        return False
    is_unsettled = isinstance(parser, NumberParser) and parser.fast_mark is None
    return harmonizer.rewrites_natives_as_text or is_unsettled


def _with_decimal_commas(raw: pl.Series) -> pl.Expr:
    """Native numbers are about to become text, in a column whose text has decimal commas."""
    text = as_text(pl.col(raw.name), raw.dtype)
    native = is_native(pl.col(raw.name), raw.dtype) & text.str.contains(r"^[^0-9.]*[0-9]+\.[0-9]")
    return pl.when(native).then(text.str.replace(".", ",", literal=True)).otherwise(text).alias(raw.name)
