"""Prepare rows that will be corrected and come back, so that they mean then what they mean now.

A few rows may not show what their whole column showed, such as that 1.299 has a thousands point.
"""

from collections.abc import Iterator, Mapping

import polars as pl

from dataval.cells import MIXED, is_castable, is_native, is_text, spelled, spelled_series
from dataval.engine.harmonizer import CleanUp, Harmonizer
from dataval.engine.run import Run
from dataval.engine.tally import ColumnTally
from dataval.engine.trimming import needs_no_trimming
from dataval.guard import needs_guard
from dataval.parsing import Problem
from dataval.parsing.dates import SERIAL_FORMAT
from dataval.parsing.numbers import NumberParser
from dataval.parsing.words import StringParser
from dataval.readers.notes import (
    ALL_ROWS,
    EXACT,
    FROM_1904,
    NATIVE,
    REPEATED,
    TEXT_SOURCE,
    cell_note,
    conventions_note,
    shape_note,
)
from dataval.readers.source import MISSHAPEN, Source, cell_column

FRAME = "frame"
"""The kind of rows that are not written to a file."""

_ORDERS = {"day-first", "month-first"}
_MARKS = {"point", "comma"}


class Keepsakes:
    """What a run's rows take along into a file of one kind, or a `FRAME`."""

    def __init__(self, run: Run, names: Mapping[int, str], kind: str) -> None:
        self._names = names
        self._natives: list[int] = []
        self._commas: list[int] = []
        headers = [run.source.header[position] for position in names]
        conventions = {
            name: {REPEATED} if header != name and header.strip() and headers.count(header) > 1 else set()
            for name, header in zip(names.values(), headers, strict=True)
        }
        columns, stays_typed = list(_parsed_columns(run)), kind in ("parquet", FRAME)
        for position, harmonizer, tally in columns:
            words, parser, raw = conventions[names[position]], harmonizer.parser, harmonizer.raw
            words |= _words(harmonizer, tally.evidence | harmonizer.inherited)
            becomes_text = (kind == "csv" and not is_text(raw)) or (stays_typed and raw == MIXED)
            if becomes_text and _would_be_misread(harmonizer):
                self._natives.append(position)
                words.add(NATIVE)
            elif becomes_text and isinstance(parser, NumberParser) and parser.plain_mark == ",":
                self._commas.append(position)
        if not stays_typed:
            exact = [p for p, h, _ in columns if h.typed_source and (is_text(h.raw) or h.raw == MIXED)]
            for position in _changed_if_untyped(run.source, exact):
                conventions[names[position]].add(EXACT)
        elif not run.source.typed and (kind != FRAME or _needs_text_reading(run)):
            conventions[""] = {TEXT_SOURCE}
        conventions = {name: words for name, words in conventions.items() if words}
        # Without a single reason, a table would look as if its notes had been cleared.
        has_reasons = any(finding.rows is not None or finding.rejects for finding in run.findings)
        self._note = conventions_note(conventions) if conventions or not has_reasons else None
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
        for position, name in self._names.items():
            raw = rows[cell_column(position)]
            cells, text = pl.col(raw.name), spelled(pl.col(raw.name), raw.dtype)
            if position in self._natives:
                yield pl.when(is_native(cells, raw.dtype)).then(cell_note(name, text))
            if (is_text(raw.dtype) or raw.dtype == MIXED) and spelled_series(raw).str.starts_with("'").any():
                looks_guarded = text.str.starts_with("'") & needs_guard(text)
                yield pl.when(looks_guarded).then(cell_note(name, text))
        if (misshapen := rows[MISSHAPEN].is_not_null()).any():
            texts = (spelled_series(rows[cell_column(p)].filter(misshapen)) for p in self._names)
            notes = [shape_note(row) for row in zip(*texts, strict=True)]
            yield pl.lit(pl.Series(dtype=pl.String).clear(rows.height).scatter(misshapen.arg_true(), notes))


def _parsed_columns(run: Run) -> Iterator[tuple[int, Harmonizer, ColumnTally]]:
    for plan in filter(None, (column.plan for column in run.columns.values())):
        if run.tallies and (harmonizer := run.tallies.settled(plan).harmonizer).parser:
            yield plan.position, harmonizer, run.tallies.columns[plan]


def _words(harmonizer: Harmonizer, evidence: set[str]) -> set[str]:
    """The evidence that makes the column read otherwise than a few of its cells would be by themselves.

    Once a convention is settled, cells that follow it stop giving evidence. So that the words are the same
    for a table of any size, they rest only on evidence that is given whenever it is there.
    """
    parser = harmonizer.parser
    if parser is None or isinstance(parser, StringParser):
        return set()
    words = evidence & {"zoned", "dotted-month-first"}
    words |= harmonizer.inherited - {NATIVE, REPEATED, EXACT, TEXT_SOURCE, ALL_ROWS}
    if "two-orders" in evidence:
        words |= evidence & _ORDERS
    if parser.spelling.dates_from_1904 and SERIAL_FORMAT in parser.spelling.date_formats:
        words.add(FROM_1904)
    if isinstance(parser, NumberParser):
        semicolons = {"semicolons"} if parser.spelling.semicolons else set()
        doubts = {"comma", "lone-comma", *(["lone-point"] if parser.whole else [])}
        if (
            evidence & (doubts | {"point", "lone-point"} if semicolons else doubts)
            and not parser.spelling.decimal_mark
        ):
            words |= evidence & _MARKS | semicolons
        if parser.bare_numbers:
            words.add("bare")
    return words


def _needs_text_reading(run: Run) -> bool:
    """Whether an untyped source's cells would fare differently in a typed one."""
    return not all(column.convert for column in run.schema.columns.values()) or any(
        any(bits & (CleanUp.TRIM | CleanUp.UNWRAP) for bits in tally.clean_ups)
        or tally.problems.keys() & {Problem.ERROR_CELL, Problem.UNCALCULATED}
        for _, _, tally in _parsed_columns(run)
    )


def _changed_if_untyped(source: Source, positions: list[int]) -> set[int]:
    """Those of these typed columns with text that an untyped source would trim, unwrap or call an error."""
    text = pl.col("text")
    is_at_risk = ~needs_no_trimming(text) | text.str.starts_with("#") | text.str.starts_with('="')
    return {
        position
        for batch in (source.batches(positions) if positions else ())
        for position in positions
        if spelled_series(batch[cell_column(position)]).to_frame("text").select(is_at_risk.any()).item()
    }


def _would_be_misread(harmonizer: Harmonizer) -> bool:
    """Whether numbers and dates, once they are text, could be changed or be taken for evidence."""
    parser = harmonizer.parser
    if parser is None or isinstance(parser, StringParser) or not is_castable(harmonizer.raw):
        return False
    is_unsettled = isinstance(parser, NumberParser) and parser.plain_mark is None
    return bool(harmonizer.replace or parser.spelling.date_formats or is_unsettled)


def _with_decimal_commas(raw: pl.Series) -> pl.Expr:
    """Native numbers are about to become text, in a column whose text has decimal commas."""
    text = spelled(pl.col(raw.name), raw.dtype)
    native = is_native(pl.col(raw.name), raw.dtype) & text.str.contains(r"^[^0-9.]*[0-9]+\.[0-9]")
    return pl.when(native).then(text.str.replace(".", ",", literal=True)).otherwise(text).alias(raw.name)
