"""How one column's raw cells become typed values: clean-ups in order, then the cast, then the default."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from decimal import ROUND_HALF_UP, Decimal
from functools import cached_property, lru_cache
from typing import Any, Self

import polars as pl

from dataval.cells import (
    INCALCULABLE,
    MIXED,
    UNCALCULATED,
    as_text,
    detached,
    is_castable,
    is_native,
    is_text,
    series_as_text,
)
from dataval.engine.harmonizing.by_member import ByMember
from dataval.engine.harmonizing.clean_ups import Cell, CleanUp, Replace, Step, Trim, clean_ups_of
from dataval.engine.harmonizing.trimming import composed
from dataval.parsing import PARSERS, Evidence, Parser, Problem, Spelling, parse_literals
from dataval.parsing.base import NO_TEXT, FastCast, first_problem, patched
from dataval.parsing.dates import SERIAL_FORMAT
from dataval.parsing.evidence import MARKS, NO_EVIDENCE, ORDERS, Clue, Digits
from dataval.parsing.words import StringParser
from dataval.readers.source import Dialect, Resubmitted, SourceColumn
from dataval.rules.sums import EXACT
from dataval.schema.model import Column, ReadOptions

_NATIVE_SPELLING = (
    r"^[-\p{Sc}]*[0-9]+(?:\.[0-9]+)?(?:e[-+]?[0-9]+)?(?:%| [A-Z]{3})?$|^[0-9]{4}(?:-[0-9]{2}){2}"
)
_RAW, _TEXT, _NATIVE, _STEPS = map(pl.col, ("raw", "text", "native", "steps"))
_UNITS = Clue.PERCENT | Clue.BARE
_MOST_KNOWN_BYTES = 2**14
_NO_STEPS = pl.lit(0, pl.UInt16)


@dataclass(frozen=True)
class Harmonizer:
    """Equal harmonizers read every cell alike, so like columns share one, with its compiled expressions."""

    raw: pl.DataType
    dialect: Dialect
    clean_ups: tuple[CleanUp, ...]
    parser: Parser | None
    """None keeps a typed column as it comes, apart from the words that mean no value."""
    missing: tuple[str, ...]
    default: Any
    plain_form: str | None = None
    """Under a strict schema, the pattern that text has to match."""
    units: Evidence = Evidence()
    """Only for a corrected column: the currencies, per cent signs and zones that its own cells show."""
    by_member: ByMember | None = None
    """In a stack, what reads the cells that are given with their `members`."""

    @classmethod
    def of(cls, column: Column, read: ReadOptions, source: SourceColumn) -> "Harmonizer":
        raw, dialect = source.dtype, source.dialect
        trims = not (dialect.is_exact or read.is_strict) if column.trim is None else column.trim
        rewritten = column.replace or column.case or column.map or column.default or (trims and is_text(raw))
        is_parsed = column.type or raw in (pl.String, MIXED) or (rewritten and is_castable(raw))
        mark = column.decimal_mark or read.decimal_mark or ("." if read.is_strict else None)
        spelling = Spelling(
            mark,
            read.day_first,
            column.date_format,
            dialect.semicolons,
            dialect.dates_from_1904,
            column.round,
        )
        parser = PARSERS[column.type or "string"](spelling) if is_parsed else None
        default = None if column.default is None else parse_literals(column.type, (column.default,))[0]
        if isinstance(default, float | Decimal) and column.round is not None:
            default = type(default)(
                Decimal(str(default)).quantize(Decimal(10) ** -column.round, ROUND_HALF_UP, EXACT)
            )
        clean_ups, missing = (
            clean_ups_of(column, read, trims, dialect.is_exact),
            (*column.missing, *read.missing),
        )
        form = parser.plain_form if parser and read.is_strict else None
        by_member = None
        if stacked := source.stacked:
            forms = tuple(cls.of(column, read, replace(form.column, dtype=raw)) for form in stacked.forms)
            by_member = ByMember(stacked, forms, column.is_required)
        unsettled = cls(
            raw,
            dialect,
            clean_ups,
            parser,
            missing,
            composed(default) if trims else default,
            form and f"^(?:{form})$",
            by_member=by_member,
        )
        return unsettled.with_evidence(Evidence())

    def with_evidence(self, evidence: Evidence) -> "Harmonizer":
        """The harmonizer for a column whose cells have shown this. All conventions are settled here."""
        return _with_evidence(self, evidence)

    def settled_on(
        self, raw: pl.Series, known: Evidence | None = None, members: pl.Series | None = None
    ) -> tuple["Harmonizer", pl.DataFrame]:
        """The harmonizer that these cells and what is known of the others lead to, and its `apply`."""
        evidence = known or Evidence()
        harmonizer = self.with_evidence(evidence)
        while True:
            cells = harmonizer.apply(raw, members)
            evidence |= Evidence.of_cells(cells["evidence"])
            if harmonizer == (harmonizer := self.with_evidence(evidence)):
                return harmonizer, cells

    @property
    def dtype(self) -> pl.DataType:
        return self.parser.dtype if self.parser else self.raw

    @property
    def gives_text(self) -> bool:
        return isinstance(self.parser, StringParser)

    @property
    def composes_text(self) -> bool:
        """Whether its values are text with composed accents, as text that is compared with them must be."""
        return self.gives_text and Trim() in self.clean_ups

    @property
    def depends_on_evidence(self) -> bool:
        return self.raw in (pl.String, MIXED) and self.parser is not None and not self.gives_text

    @property
    def rewrites_natives_as_text(self) -> bool:
        """Whether a number or date cell would be read differently if it were text."""
        has_replace = any(isinstance(clean_up, Replace) for clean_up in self.clean_ups)
        return (
            self.parser is not None
            and not self.gives_text
            and (has_replace or bool(self.parser.spelling.date_formats))
        )

    def fast_cast(self, raw: pl.Expr) -> FastCast:
        """The cast of the cells that need no clean-up and are written in the usual way."""
        if self.parser is None:
            return FastCast(self._kept(raw.fill_nan(None) if self.raw.is_float() else raw))
        cell = self._cell(as_text(raw, self.raw), is_native(raw, self.raw))
        untouched = [test for clean_up in self.clean_ups for test in clean_up.leaves_alone(cell)]
        untouched += [cell.native | cell.text.str.contains(self.plain_form)] if self.plain_form else []
        typed = None if is_text(self.raw) else self.parser.fast_cast_typed(raw, self.raw)
        if typed and self.raw == self.dtype:
            typed = FastCast(raw, typed.conditions)
        return (typed or self.parser.fast_cast(cell.text)).also(lambda _: untouched)

    def fast_values(self, raw: pl.Series) -> pl.Series:
        """Null for the cells that need the full parse."""
        return self._fast_cast.of(raw.to_frame("raw"))

    def apply(self, raw: pl.Series, members: pl.Series | None = None) -> pl.DataFrame:
        """For each cell its `value`, `problem`, `evidence`, and the `steps` that changed it."""
        if self.by_member and members is not None:
            return self.by_member.read(raw, members, Harmonizer.apply)
        nothing = {"problem": NO_TEXT, "evidence": NO_EVIDENCE, "steps": _NO_STEPS}
        return self._applied(raw, nothing, [pl.col(name) for name in nothing])

    def values(self, raw: pl.Series, members: pl.Series | None = None) -> pl.DataFrame:
        """For each cell its `value`, whether its cast `failed`, and whether it `was_fast`."""
        if self.by_member and members is not None:
            return self.by_member.read(raw, members, Harmonizer.values)
        parsed = [pl.col("problem").is_not_null().alias("failed"), pl.lit(False).alias("was_fast")]
        return self._applied(raw, {"failed": pl.lit(False), "was_fast": pl.lit(True)}, parsed)

    def output(self, raw: pl.Series, members: pl.Series | None = None) -> pl.Series:
        """The column as the harmonized table holds it."""
        if self.parser is None:
            return raw.to_frame("raw").select(self._kept(_RAW)).to_series() if self.missing else raw
        return self.values(raw, members)["value"].cast(self.parser.output_dtype)

    def full_parse(self, raw: pl.Series) -> pl.DataFrame:
        """Like `apply`, without the fast cast."""
        cells = raw.to_frame("raw")
        if self.parser is None:
            # A NaN gets here too. Rules take it for missing, and the output keeps it.
            steps = _flag(self._kept(_RAW).is_null() & _RAW.is_not_null(), Step.MISSING)
            return cells.select(
                value=self._fast_cast.value, problem=NO_TEXT, evidence=NO_EVIDENCE, steps=steps
            )

        cells = cells.with_columns(text=as_text(_RAW, self.raw), native=is_native(_RAW, self.raw))
        read = self._read(cells)
        for applies, other in self._other_readings(cells):
            differs = applies & read["value"].is_not_null() & read["value"].ne_missing(other["value"])
            read = read.with_columns(
                value=pl.when(~differs).then("value"),
                problem=pl.when(differs).then(pl.lit(Problem.NOTE_NEEDED.value)).otherwise("problem"),
                evidence=pl.when(~applies).then("evidence").otherwise(other["evidence"]),
            )
        return self._without_corrections_evidence(read, cells) if self.dialect.corrected_texts else read

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash(self.__reduce__()[1])

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        """Without what it has cached, which holds functions that cannot be sent to another process."""
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    @cached_property
    def _fast_cast(self) -> FastCast:
        return self.fast_cast(_RAW)

    def _cell(self, text: pl.Expr, native: pl.Expr) -> Cell:
        return Cell(
            text, native, self.gives_text, self.dialect.is_exact, self.raw == MIXED, self.raw.is_float()
        )

    def _kept(self, raw: pl.Expr) -> pl.Expr:
        if not self.missing or not is_castable(self.raw):
            return raw
        return pl.when(~as_text(raw, self.raw).is_in(self.missing)).then(raw)

    def _applied(self, raw: pl.Series, if_fast: dict[str, pl.Expr], if_parsed: list[pl.Expr]) -> pl.DataFrame:
        values = self.fast_values(raw)
        fast = values.to_frame().with_columns(**if_fast)
        if self.default is None and values.null_count() == raw.null_count():
            return fast
        left = values.is_null() if self.default is not None else values.is_null() & raw.is_not_null()
        return patched(fast, left, lambda: self._parsed_once_each(raw.filter(left), if_parsed))

    def _parsed_once_each(self, raw: pl.Series, wanted: list[pl.Expr]) -> pl.DataFrame:
        """`full_parse`, once for each distinct value where values repeat."""
        if raw.dtype != pl.String or raw.head(5000).n_unique() > 4500:
            return self.full_parse(raw).select("value", *wanted)
        results = self._with_known(raw.unique().alias("raw")).select("value", *wanted, "raw")
        return (
            raw.to_frame("raw")
            .join(results, "raw", "left", nulls_equal=True, maintain_order="left")
            .drop("raw")
        )

    @cached_property
    def _known(self) -> list[pl.DataFrame]:
        """The `full_parse` of the first few short texts that needed one, as each batch brings them again."""
        return []

    def _with_known(self, distinct: pl.Series) -> pl.DataFrame:
        """The `full_parse` of at least these texts, each beside its `raw` text."""
        known = self._known[:1]
        new = (
            distinct.filter(~distinct.is_in(known[0]["raw"].implode(), nulls_equal=True))
            if known
            else distinct
        )
        if known and new.is_empty():
            return known[0]
        found = pl.concat([*known, self.full_parse(new).hstack([detached(new)])], rechunk=True)
        if found.estimated_size() < _MOST_KNOWN_BYTES:
            self._known[:] = [found]
        return found

    def _without_corrections_evidence(self, read: pl.DataFrame, cells: pl.DataFrame) -> pl.DataFrame:
        """A corrected cell cannot change how the others are read, so where it disagrees with them, it
        fails."""
        is_corrected = cells["text"].is_in(list(self.dialect.corrected_texts)) & ~cells["native"]
        clues, currency = (pl.col("evidence").struct.field(name) for name in ("clues", "currency"))
        foreign = Clue.ZONED & ~self.units.clues if self.dtype == pl.Datetime else Clue(0)
        foreign |= (
            Clue.BARE if self.units.clues & _UNITS == Clue.PERCENT else Clue.PERCENT & ~self.units.clues
        )
        differs = ((clues & foreign.value) > 0) | ~currency.is_in(list(self.units.currencies))
        is_unlike = (is_corrected & differs & pl.col("problem").is_null()).fill_null(False)
        harmless = pl.col("evidence").struct.with_fields(
            pl.field("clues") & (~(MARKS | ORDERS | _UNITS | Clue.ZONED)).value, currency=NO_TEXT
        )
        return read.with_columns(
            value=pl.when(~is_unlike).then("value"),
            problem=pl.when(is_unlike).then(pl.lit(Problem.UNLIKE_COLUMN.value)).otherwise("problem"),
            evidence=pl.when(is_corrected).then(harmless).otherwise("evidence"),
        )

    def _other_readings(self, cells: pl.DataFrame) -> Iterator[tuple[pl.Series, pl.DataFrame]]:
        """For rows that come back without notes: which cells could have been read otherwise, and how."""
        if self.parser is None or self.gives_text or not self.dialect.resubmitted:
            return
        spelling, is_lost = self.parser.spelling, self.dialect.resubmitted != Resubmitted.WITH_NOTES
        if self.rewrites_natives_as_text:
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
        cells = self._cleaned(cells.lazy().select("text", "native", steps=_NO_STEPS)).collect(
            engine="in-memory"
        )
        is_error = pl.col("is_error")
        error = first_problem(
            (_TEXT == UNCALCULATED, Problem.UNCALCULATED),
            (_TEXT == INCALCULABLE, Problem.INCALCULABLE),
            (is_error, Problem.ERROR_CELL),
        )
        is_odd = ~_NATIVE & ~_TEXT.str.contains(self.plain_form) if self.plain_form else pl.lit(False)
        cells = cells.with_columns(
            refusal=pl.when(is_error).then(error).otherwise(first_problem((is_odd, Problem.NOT_PLAIN)))
        )
        is_read = pl.col("refusal").is_null()
        is_rounded = ((pl.col("evidence").struct.field("clues") & Clue.ROUNDED.value) > 0) & pl.col(
            "value"
        ).is_not_null()
        cells = cells.hstack(self.parser.parse(cells.select(pl.when(is_read).then(_TEXT), "native"))).select(
            "evidence",
            "value",
            steps=_STEPS | _flag(is_rounded.fill_null(False), Step.ROUND),
            problem=pl.coalesce("refusal", "problem"),
        )
        if self.default is None:
            return cells
        empty = pl.col("value").is_null() & pl.col("problem").is_null()
        return cells.with_columns(
            value=pl.when(empty).then(pl.lit(self.default).cast(self.dtype)).otherwise("value"),
            steps=_STEPS | _flag(empty, Step.DEFAULT),
        )

    def _cleaned(self, cells: pl.LazyFrame) -> pl.LazyFrame:
        cell, changed = self._cell(_TEXT, _NATIVE), pl.col("cleaned").ne_missing(_TEXT)
        counted = changed if self.dialect.is_exact else changed & _TEXT.ne_missing("")
        for clean_up in self.clean_ups:
            cells = cells.with_columns(cleaned=clean_up.apply(cell)).select(
                text="cleaned", native=_NATIVE & ~changed, steps=_STEPS | _flag(counted, clean_up.step)
            )
        return cells.with_columns(is_error=cell.is_error)


def text_before_map(column: Column, read: ReadOptions, source: SourceColumn, raw: pl.Series) -> pl.Series:
    """The cells as `map` and `missing` see them: trimmed and rewritten."""
    text_only = column.model_copy(update={"type": "string", "map": (), "missing": (), "default": None})
    return Harmonizer.of(text_only, read, source).values(raw)["value"].fill_null(series_as_text(raw))


@lru_cache(maxsize=1024)
def _with_evidence(harmonizer: Harmonizer, evidence: Evidence) -> Harmonizer:
    if by_member := harmonizer.by_member:
        by_member = by_member.with_evidence(evidence)
        harmonizer, evidence = replace(harmonizer, by_member=by_member), by_member.shared_evidence(evidence)
    if harmonizer.parser is None:
        return harmonizer
    known = evidence | harmonizer.dialect.evidence | Evidence.of_dtype(harmonizer.raw)
    if harmonizer.dialect.resubmitted == Resubmitted.WITHOUT_NOTES:
        known |= Evidence(MARKS | ORDERS | Clue.BARE)  # The rows that are not here could have shown anything.
    elif harmonizer.dialect.resubmitted == Resubmitted.WHOLE_WITHOUT_NOTES and not known.clues & MARKS:
        known |= Evidence(MARKS)  # The default would depend on the original's delimiter.
    if isinstance(harmonizer.default, Decimal):
        known |= Evidence(scales=frozenset([Digits(len(f"{harmonizer.default:f}".partition(".")[2]))]))
    # A number that the fast cast takes shows nothing, so `BARE` counts only where it is looked for.
    clues = known.clues & (Clue.ZONED | (_UNITS if Clue.PERCENT in known else 0))
    units = Evidence(clues, known.currencies) if harmonizer.dialect.corrected_texts else Evidence()
    return _shared(replace(harmonizer, parser=harmonizer.parser.with_evidence(known), units=units))


@lru_cache(maxsize=1024)
def _shared(harmonizer: Harmonizer) -> Harmonizer:
    return harmonizer


def _flag(condition: pl.Expr, step: Step) -> pl.Expr:
    return condition.cast(pl.UInt16) * step.value
