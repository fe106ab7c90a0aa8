"""Prepare rows that will be corrected and come back, so that they mean then what they mean now.

A few rows may not show what their whole column showed, such as that 1.299 has a thousands point.
"""

from collections.abc import Iterator, Mapping

import polars as pl

from dataval.cells import MIXED, is_castable, is_native, is_text, spelled, spelled_series
from dataval.engine.harmonizer import Harmonizer
from dataval.engine.run import Run
from dataval.guard import needs_guard
from dataval.parsing.numbers import NumberParser
from dataval.parsing.words import StringParser
from dataval.readers.returned import NATIVE, REPEATED, TEXT_SOURCE, cell_note, conventions_note, shape_note
from dataval.readers.source import MISSHAPEN, cell_column

_ORDERS = {"day-first", "month-first"}
_MARKS = {"point", "comma"}


class Keepsakes:
    """What a run's rows take along into a file of one kind."""

    def __init__(self, run: Run, names: Mapping[int, str], kind: str) -> None:
        self._names = names
        self._natives: list[int] = []
        self._commas: list[int] = []
        headers = [run.source.header[position] for position in names]
        conventions = {
            name: {REPEATED} if header != name and header.strip() and headers.count(header) > 1 else set()
            for name, header in zip(names.values(), headers, strict=True)
        }
        for position, harmonizer, evidence in _parsed_columns(run):
            words, parser, raw = conventions[names[position]], harmonizer.parser, harmonizer.raw
            words |= _words(harmonizer, evidence)
            becomes_text = (kind == "csv" and not is_text(raw)) or (kind == "parquet" and raw == MIXED)
            if becomes_text and _would_be_misread(harmonizer):
                self._natives.append(position)
                words.add(NATIVE)
            elif becomes_text and isinstance(parser, NumberParser) and parser.plain_mark == ",":
                self._commas.append(position)
                words |= evidence & _MARKS
        if kind == "parquet" and not run.source.typed:
            conventions[""] = {TEXT_SOURCE}
        conventions = {name: words for name, words in conventions.items() if words}
        self._note = conventions_note(conventions) if conventions else None

    def added(self, rows: pl.DataFrame, reasons: pl.Series) -> tuple[pl.DataFrame, pl.Series]:
        """The rows of a batch and their reasons, as they are to be written."""
        rows = rows.with_columns(_with_decimal_commas(rows[cell_column(p)]) for p in self._commas)
        notes = list(self._row_notes(rows))
        if self._note:
            # Every row with a reason has the note, so that it survives deleting and sorting.
            noted = pl.lit(reasons).is_not_null() | (pl.int_range(len(reasons)) == 0)
            notes.append(pl.when(noted).then(pl.lit(self._note)))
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


def _parsed_columns(run: Run) -> Iterator[tuple[int, Harmonizer, set[str]]]:
    for plan in filter(None, (column.plan for column in run.columns.values())):
        if run.tallies and (harmonizer := run.tallies.settled(plan).harmonizer).parser:
            yield plan.position, harmonizer, run.tallies.columns[plan].evidence | harmonizer.inherited


def _words(harmonizer: Harmonizer, evidence: set[str]) -> set[str]:
    """The evidence on which the reading of some cell depended."""
    words = evidence & {"zoned", "dotted-month-first"} | harmonizer.inherited - {NATIVE, REPEATED}
    if "two-orders" in evidence:
        words |= evidence & _ORDERS
    if isinstance(parser := harmonizer.parser, NumberParser):
        semicolons = {"semicolons"} if parser.spelling.semicolons else set()
        has_doubt = evidence & {"lone-point", "lone-comma"} or (semicolons and evidence & _MARKS)
        if has_doubt and not parser.spelling.decimal_mark:
            words |= evidence & _MARKS | semicolons
        if parser.bare_numbers:
            words.add("bare")
    return words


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
    native = is_native(pl.col(raw.name), raw.dtype) & text.str.contains(r"^-?[0-9]+\.[0-9eE+-]+$")
    return pl.when(native).then(text.str.replace(".", ",", literal=True)).otherwise(text).alias(raw.name)
