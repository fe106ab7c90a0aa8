"""How one column's raw cells become typed values: clean-ups in order, then the cast."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import IntFlag, auto
from functools import cached_property, lru_cache
from typing import Any, Self

import polars as pl

from dataval.cells import MIXED, UNCALCULATED, is_castable, is_native, is_text, spelled, unformatted
from dataval.engine.trimming import composed, composed_pattern, needs_no_trimming, trimmed
from dataval.parsing import (
    AMBIGUOUS,
    PARSERS,
    Evidence,
    Parser,
    Problem,
    Spelling,
    evidence_of_dtype,
    parse_literals,
)
from dataval.parsing.base import NO_TEXT, Plain, first_problem, patched
from dataval.parsing.dates import SERIAL_FORMAT
from dataval.parsing.words import StringParser
from dataval.readers.notes import ALL_ROWS, EXACT, FROM_1904, LOST, TEXT_SOURCE
from dataval.readers.source import Source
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
NOTE_NEEDED = "it depends on how the original was read (check the row with the `_reasons` that it had)"
TWO_READINGS = [NOTE_NEEDED, *(problem.value for problem in AMBIGUOUS)]
"""The problems that make a cell `Ambiguous`. All others make it a failed `Cast`."""

_MARKS = {"point", "comma"}
_CONFLICTING_EVIDENCE = {*_MARKS, "day-first", "month-first", "dotted-month-first", "bare"}
_NATIVE_SPELLING = (
    r"^[-\p{Sc}]*[0-9]+(?:\.[0-9]+)?(?:e[-+]?[0-9]+)?(?:%| [A-Z]{3})?$|^[0-9]{4}(?:-[0-9]{2}){2}"
)

_RAW, _TEXT, _NATIVE, _CHANGES = map(pl.col, ("raw", "text", "native", "changes"))
_UNCHANGED = pl.lit(0, pl.UInt8)
_WRAPPED = r'^="((?:[^"]|"")*)"$'
"""A formula that only gives text, which exports write so that a spreadsheet keeps leading zeros."""


class CleanUp(IntFlag):
    TRIM = auto()
    UNWRAP = auto()
    REPLACE = auto()
    CASE = auto()
    MAP = auto()
    MISSING = auto()
    DEFAULT = auto()


@dataclass(frozen=True)
class Harmonizer:
    raw: pl.DataType
    parser: Parser | None
    """None keeps a typed column as it comes."""
    typed_source: bool
    trim: bool
    replace: tuple[tuple[str, str], ...]
    case: str | None
    map: tuple[tuple[str, str], ...]
    missing: tuple[str, ...]
    default: Any
    inherited: frozenset[str]

    @classmethod
    def of(cls, column: Column, read: ReadOptions, source: Source, position: int) -> Self:
        raw = source.dtypes[position]
        missing = (*column.missing, *read.missing)
        inherited = frozenset() if source.inherited is None else source.inherited.get(position, frozenset())
        typed = (source.typed or EXACT in inherited) and TEXT_SOURCE not in inherited
        trim = not typed if column.trim is None else column.trim
        rewritten = column.replace or column.case or column.map or column.default or (trim and is_text(raw))
        as_text = raw in (pl.String, MIXED) or (rewritten and is_castable(raw))
        kept = column.type is None and not as_text
        spelling = Spelling(
            decimal_mark=column.decimal_mark or read.decimal_mark,
            day_first=read.day_first,
            date_formats=column.date_format,
            semicolons=source.layout.delimiter == ";" or "semicolons" in inherited,
            dates_from_1904=source.layout.dates_from_1904 or FROM_1904 in inherited,
        )
        parser = None if kept else PARSERS[column.type or "string"](spelling)
        default = None if column.default is None else parse_literals(column.type, (column.default,))[0]
        patterns, mapping = column.replace, column.map
        if trim:
            patterns = tuple((composed_pattern(pattern), composed(new)) for pattern, new in patterns)
            mapping, missing, default = composed((mapping, missing, default))
        replacements = tuple((pattern, _template(pattern, new)) for pattern, new in patterns)
        settings = (trim, replacements, column.case, mapping, missing, default, inherited)
        return cls(raw, parser, typed, *settings).given(())

    def given(self, evidence: Evidence) -> Self:
        if self.parser is None:
            return self
        known = {*evidence, *self.inherited, *evidence_of_dtype(self.raw)}
        if {LOST, ALL_ROWS} <= self.inherited:
            known |= set() if known & _MARKS else _MARKS  # The default would depend on the delimiter.
        elif LOST in self.inherited:
            known |= _CONFLICTING_EVIDENCE  # The rows that are not here could have shown anything.
        if isinstance(self.default, Decimal):
            known.add(f"scale:{len(f'{self.default:f}'.partition('.')[2])}")
        parser = _parser_given(self.parser, frozenset(known))
        return self if parser == self.parser else replace(self, parser=parser)

    @property
    def dtype(self) -> pl.DataType:
        return self.parser.dtype if self.parser else self.raw

    @property
    def composes_text(self) -> bool:
        """Whether its values are text with composed accents, as text that is compared with them must be."""
        return self.trim and self._is_string

    def quick(self, raw: pl.Expr) -> Plain:
        """The cast of the cells that need no clean-up."""
        if self.parser is None:
            return Plain(self._kept(raw.fill_nan(None) if self.raw.is_float() else raw))
        text = spelled(raw, self.raw)
        keys = self._keys(text, is_native(raw, self.raw))
        untouched = [~key.is_in(self._listed) for key in keys] if self._listed else []
        untouched += [~text.str.contains(pattern) for pattern, _ in self.replace]
        if self.case:
            untouched.append(self._cased(text) == text)
        if self._is_string:
            # One comparison sets aside empty text and error cells, with a few that are neither.
            is_filled = text != ("NaN" if self.raw.is_float() else "")
            untouched.append(is_filled if self.typed_source or self.raw.is_float() else text >= "$")
            if not self.typed_source:
                untouched.append(~text.str.starts_with('="'))
            if self.trim:
                untouched.append(needs_no_trimming(text))
        direct = None if is_text(self.raw) else self.parser.direct(raw, self.raw)
        if direct and self.raw == self.dtype:
            direct = Plain(raw, direct.conditions)
        return (direct or self.parser.plain(text)).also(lambda _: untouched)

    def quick_values(self, raw: pl.Series) -> pl.DataFrame:
        return self._quick.of(raw.to_frame("raw")).to_frame()

    def apply(self, raw: pl.Series) -> pl.DataFrame:
        """For each cell its `value`, `problem`, `evidence` and `changes` (`CleanUp` bits)."""
        settled = {"problem": NO_TEXT, "evidence": NO_TEXT, "changes": _UNCHANGED}
        return self._applied(raw, settled, [pl.col(name) for name in settled])

    def values(self, raw: pl.Series) -> pl.DataFrame:
        """For each cell its `value`, whether its cast `failed`, and whether it was `plain`."""
        examined = [pl.col("problem").is_not_null().alias("failed"), pl.lit(False).alias("plain")]
        return self._applied(raw, {"failed": pl.lit(False), "plain": pl.lit(True)}, examined)

    def output(self, raw: pl.Series) -> pl.Series:
        """The column as the harmonized table holds it."""
        if self.parser is None:
            return raw.to_frame("raw").select(self._kept(_RAW)).to_series() if self.missing else raw
        return self.values(raw)["value"].cast(self.parser.output_dtype)

    def _kept(self, raw: pl.Expr) -> pl.Expr:
        if not self.missing or not is_castable(self.raw):
            return raw
        return pl.when(~spelled(raw, self.raw).is_in(self.missing)).then(raw)

    @cached_property
    def _quick(self) -> Plain:
        return self.quick(_RAW)

    @property
    def _is_string(self) -> bool:
        return isinstance(self.parser, StringParser)

    @property
    def _listed(self) -> list[str]:
        return [*self._missing, *dict(self.map)]

    @property
    def _missing(self) -> list[str]:
        return [*self.missing, *(getattr(word, self.case)() for word in self.missing if self.case)]

    def _keys(self, text: pl.Expr, native: pl.Expr) -> list[pl.Expr]:
        """What `map` and `missing` look a cell up by: its text, and a formatted number's stored value."""
        has_formats = self.raw == MIXED and not self._is_string
        return [text, pl.when(native).then(unformatted(text)).otherwise(text)] if has_formats else [text]

    def _cased(self, text: pl.Expr) -> pl.Expr:
        return text.str.to_uppercase() if self.case == "upper" else text.str.to_lowercase()

    def _applied(self, raw: pl.Series, settled: dict[str, pl.Expr], examined: list[pl.Expr]) -> pl.DataFrame:
        values = self._quick.of(raw.to_frame("raw"))
        if self.default is None and values.null_count() == raw.null_count():
            return values.to_frame().with_columns(**settled)
        left = values.is_null() if self.default is not None else values.is_null() & raw.is_not_null()
        quick = values.to_frame().with_columns(**settled)
        return patched(quick, left, lambda: self._distinctly(raw.filter(left)).select("value", *examined))

    def _distinctly(self, raw: pl.Series) -> pl.DataFrame:
        """`_thorough`, once for each distinct value where values repeat."""
        if raw.dtype != pl.String or len(raw) < 5000 or raw.head(5000).n_unique() > 4500:
            return self._thorough(raw)
        distinct = raw.unique().alias("raw")
        results = self._thorough(distinct).with_columns(distinct)
        return raw.to_frame("raw").join(results, "raw", "left", nulls_equal=True, maintain_order="left")

    def _thorough(self, raw: pl.Series) -> pl.DataFrame:
        cells = raw.to_frame("raw")
        if self.parser is None:
            # A NaN gets here too. Rules take it for missing, and the output keeps it.
            changes = _bit(self._kept(_RAW).is_null() & _RAW.is_not_null(), CleanUp.MISSING)
            return cells.select(value=self._quick.value, problem=NO_TEXT, evidence=NO_TEXT, changes=changes)

        cells = cells.with_columns(text=spelled(_RAW, self.raw), native=is_native(_RAW, self.raw))
        read = self._read(cells)
        for applies, other in self._other_readings(cells):
            differs = applies & read["value"].is_not_null() & read["value"].ne_missing(other["value"])
            read = read.with_columns(
                value=pl.when(~differs).then("value"),
                problem=pl.when(differs).then(pl.lit(NOTE_NEEDED)).otherwise("problem"),
                evidence=pl.when(~applies).then("evidence").otherwise(other["evidence"]),
            )
        return read

    def _other_readings(self, cells: pl.DataFrame) -> Iterator[tuple[pl.Series, pl.DataFrame]]:
        """For rows that come back without notes: which cells could have been read otherwise, and how."""
        if self.parser is None or self._is_string or not self.inherited:
            return
        spelling, is_lost = self.parser.spelling, LOST in self.inherited
        if self.replace or spelling.date_formats:
            is_unmarked = _RAW.struct.field("native").is_null() if self.raw == MIXED else ~_NATIVE & is_lost
            may_be_native = (is_unmarked & _TEXT.str.contains(_NATIVE_SPELLING)).fill_null(False)
            if (applies := cells.select(may_be_native).to_series()).any():
                yield applies, self._read(cells.with_columns(native=True))
        if is_lost and SERIAL_FORMAT in spelling.date_formats:
            other_system = replace(spelling, dates_from_1904=not spelling.dates_from_1904)
            other = replace(self, parser=replace(self.parser, spelling=other_system))
            yield cells["text"].is_not_null(), other._read(cells)

    def _read(self, cells: pl.DataFrame) -> pl.DataFrame:
        """From `text` and `native`, through the clean-ups, the parser and the default."""
        assert self.parser is not None
        cells = cells.select("text", "native", changes=_UNCHANGED)
        for clean_up, cleaned in self._clean_ups():
            changed = pl.col("cleaned").ne_missing(_TEXT)
            counted = changed if self.typed_source else changed & _TEXT.ne_missing("")
            cells = cells.with_columns(cleaned=cleaned).select(
                text="cleaned", native=_NATIVE & ~changed, changes=_CHANGES | _bit(counted, clean_up)
            )
        error = first_problem(
            (_TEXT == UNCALCULATED, Problem.UNCALCULATED), (pl.lit(True), Problem.ERROR_CELL)
        )
        problem = pl.when(self._is_error).then(error).otherwise("problem")
        cells = cells.hstack(self.parser.parse(cells.select("text", "native"))).select(
            "evidence", "changes", value=pl.when(~self._is_error).then("value"), problem=problem
        )
        if self.default is None:
            return cells
        empty = pl.col("value").is_null() & pl.col("problem").is_null()
        return cells.with_columns(
            value=pl.when(empty).then(pl.lit(self.default).cast(self.dtype)).otherwise("value"),
            changes=_CHANGES | _bit(empty, CleanUp.DEFAULT),
        )

    @property
    def _is_error(self) -> pl.Expr:
        if self.typed_source:
            return pl.lit(False)
        return (_TEXT.is_in(ERROR_CELLS) | (_NATIVE & _TEXT.str.starts_with("#"))).fill_null(False)

    def _clean_ups(self) -> Iterator[tuple[CleanUp, pl.Expr]]:
        # Stripping points from text must not make a native 1.5 into 15, nor #DIV/0! into 0.
        protected = self._is_error if self._is_string else self._is_error | _NATIVE
        keys = self._keys(_TEXT, _NATIVE)
        if self.trim:
            yield CleanUp.TRIM, trimmed(_TEXT)
        if not self.typed_source:
            inner = _TEXT.str.extract(_WRAPPED).str.replace_all('""', '"', literal=True)
            yield CleanUp.UNWRAP, pl.coalesce(trimmed(inner) if self.trim else inner, _TEXT)
        if self.replace:
            replaced = _TEXT
            for pattern, replacement in self.replace:
                replaced = replaced.str.replace_all(pattern, replacement)
            if self.trim and not self._is_string:
                replaced = replaced.str.strip_chars()  # What is left of "12 oz" without its unit.
            yield CleanUp.REPLACE, pl.when(protected).then(_TEXT).otherwise(replaced)
        if self.case:
            yield CleanUp.CASE, pl.when(protected).then(_TEXT).otherwise(self._cased(_TEXT))
        if self.map:
            mapped = (key.replace_strict(dict(self.map), default=None) for key in keys)
            yield CleanUp.MAP, pl.coalesce(*mapped, _TEXT)
        usual = (
            _NATIVE & (_TEXT == "NaN")
            if self._is_string
            else _TEXT.str.to_uppercase().is_in(MISSING_SPELLINGS)
        )
        yield (
            CleanUp.MISSING,
            pl.when(~usual, *(~key.is_in(["", *self._missing]) for key in keys)).then(_TEXT),
        )


@lru_cache(maxsize=256)
def _parser_given(parser: Parser, evidence: frozenset[str]) -> Parser:
    return parser.given(evidence)


def _template(pattern: str, replacement: str) -> str:
    """The replacement as Polars wants it. Polars writes \\1 as it is, and drops the $5 of "US$5"."""
    if not re.search(r"[$\\]", replacement):
        return replacement
    names = pl.Series([""]).str.extract_groups(pattern).struct.fields
    groups = {"0", *names, *(str(number + 1) for number in range(len(names)))}

    def translated(found: re.Match[str]) -> str:
        group = found[1] or found[2] or found[3]
        return f"${{{group}}}" if group in groups else found[0].replace("$$", "$").replace("$", "$$")

    return re.sub(r"\$\$|\$\{(\w+)\}|[$\\](\d+)|\$(\w*)", translated, replacement)


def _bit(condition: pl.Expr, clean_up: CleanUp) -> pl.Expr:
    return condition.cast(pl.UInt8) * clean_up.value


def harmonize_together(
    jobs: Sequence[tuple[Harmonizer, pl.Series]],
    method: Callable[[Harmonizer, pl.Series], pl.DataFrame] = Harmonizer.apply,
) -> list[pl.DataFrame]:
    """One method for many columns. Those that are harmonized alike share the fixed cost of one call."""
    groups = defaultdict(list)
    for index, (harmonizer, _) in enumerate(jobs):
        groups[harmonizer].append(index)
    results = {}
    for harmonizer, indices in groups.items():
        together, start = (
            method(harmonizer, pl.concat([jobs[index][1] for index in indices], rechunk=True)),
            0,
        )
        for index in indices:
            results[index] = together.slice(start, len(jobs[index][1]))
            start += len(jobs[index][1])
    return [results[index] for index in range(len(jobs))]
