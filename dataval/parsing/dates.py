"""Dates, datetimes and times, and how a column's evidence settles `03/04/2024`."""

import re
from abc import abstractmethod
from dataclasses import dataclass, replace
from datetime import time
from typing import ClassVar, Literal, Self

import polars as pl

from dataval.cells import on_calendar
from dataval.parsing.base import NO_TEXT, FastCast, Parser, by_shape, first_problem, outcome
from dataval.parsing.date_shapes import DateShape, polars_pattern, read_shape, shape_of, standard_characters
from dataval.parsing.evidence import NO_EVIDENCE, Clue, Evidence, cell_evidence, clue_if
from dataval.parsing.problems import Problem

SERIAL_FORMAT = "excel"
_OFFSET = re.compile("%[:#]*z")
_OFFSET_TEXT = " ?(?:Z|[-+][0-9]{2}(?::?[0-9]{2})?)$"
_ISO_DATETIME = r"^[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}:[0-5][0-9](?:\.[0-9]{1,6})?"
_ISO_DATE, _ISO_TIME = "[0-9]{4}-[0-9]{2}-[0-9]{2}", r"[0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?"
_TEXT = pl.col("text")
_MOMENT = pl.col("moment")
_PROBLEM = pl.col("problem")


def serial_moment(days: pl.Expr, from_1904: bool) -> pl.Expr:
    """A spreadsheet's count of days as a datetime to the millisecond, or null if the calendar has none."""
    if from_1904:
        since_1970 = days - 24_107
    else:
        # Excel counts a 29 February 1900 that never was. Only other programs count back before 1900.
        since_1970 = (
            pl.when(days.is_between(0, 60, "left")).then(days + 1).when(days.floor() != 60).then(days)
            - 25_569
        )
    moment = (since_1970 * 86_400_000).round().cast(pl.Int64, strict=False).cast(pl.Datetime("ms"))
    return pl.when(on_calendar(moment, pl.Datetime("ms"))).then(moment)


@dataclass(frozen=True)
class MomentParser(Parser):
    """Reads a point in time, which each subclass then narrows to its own type."""

    day_first: bool | None = None
    """How a date with two readings is read. None makes it ambiguous."""
    dotted_day_first: bool | None = True
    unit: Literal["us", "ns"] = "us"

    applies_offsets: ClassVar[bool] = False
    iso_form: ClassVar[str]

    @abstractmethod
    def _iso(self, text: pl.Expr) -> FastCast: ...

    @abstractmethod
    def _narrowed(self) -> tuple[pl.Expr, pl.Expr]:
        """The value of `moment`, and the problem if taking it would lose something."""

    @property
    def plain_form(self) -> str | None:
        if self.spelling.date_formats:
            return None
        ordered = self.iso_form.replace(_ISO_DATE, "[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{4}")
        return self.iso_form if self.spelling.day_first is None else f"{self.iso_form}|{ordered}"

    def with_evidence(self, evidence: Evidence) -> Self:
        order = dotted = self.spelling.day_first
        if order is None:
            days, months = Clue.DAY_FIRST in evidence, Clue.MONTH_FIRST in evidence
            order = days if days != months and Clue.TWO_ORDERS in evidence else None
            dotted = None if Clue.DOTTED_MONTH_FIRST in evidence else True
        return replace(self, day_first=order, dotted_day_first=dotted)

    def choice(self, evidence: Evidence) -> str | None:
        if self.spelling.dates_from_1904 and SERIAL_FORMAT in self.spelling.date_formats:
            return "serial numbers counted from 1904, as in the workbook"
        if self.day_first is None or Clue.TWO_ORDERS not in evidence:
            return None
        why = "the column shows" if self.spelling.day_first is None else "the schema says"
        return f"{'day' if self.day_first else 'month'} first, as {why}"

    def fast_cast(self, text: pl.Expr) -> FastCast:
        nothing = FastCast(pl.when(text.is_null()).then(pl.lit(None, self.dtype)))
        return nothing if self.spelling.date_formats else self._iso(text)

    def full_parse(self, cells: pl.DataFrame) -> pl.DataFrame:
        cells = cells.with_row_index("index")
        parts = []
        if self.spelling.date_formats:
            is_date_cell = pl.col("native") & _TEXT.str.contains("^[0-9]{4}-")
            parts.append(self._by_formats(cells.filter(~is_date_cell)))
            cells = cells.filter(is_date_cell)
        shaped = by_shape(
            cells.with_columns(standard_characters(_TEXT)),
            shape_of(_TEXT),
            # Shapes that share a pattern are read together.
            lambda shape, _: (known.pattern if (known := read_shape(shape)) else None,),
            {"pattern": pl.String},
        )
        parts += [self._by_shape(part) for part in shaped.partition_by("pattern")]
        value, loss = self._narrowed()
        unreal = first_problem((~on_calendar(_MOMENT, pl.Datetime(self.unit)), Problem.NO_SUCH_DATE))
        read = pl.concat(parts).sort("index")
        return read.select(outcome(value, pl.coalesce(_PROBLEM, unreal, loss), pl.col("evidence")))

    def _by_shape(self, cells: pl.DataFrame) -> pl.DataFrame:
        shape = read_shape(cells["shape"][0])
        if shape is None:
            problem = first_problem(
                (_TEXT.str.contains(r"^[0-9]{5}(?:\.[0-9]+)?$"), Problem.SERIAL),
                (_TEXT.str.strip_chars() != _TEXT, Problem.PADDED),
            ).fill_null(Problem.NOT_A_DATE.value)
            nothing = pl.lit(None, pl.Datetime(self.unit))
            return _read(cells.with_columns(moment=nothing, problem=problem), [], zoned=pl.lit(False))
        cells = cells.with_columns(moment=self._strptime(shape.pattern), problem=NO_TEXT)
        clues = [pl.lit(Clue.CENTURY.value)] if "%y" in shape.pattern else []
        if shape.month_first:
            cells = self._ordered(cells.with_columns(swapped=self._strptime(shape.month_first)), shape)
            clues.append(pl.col("order"))
        impossible = first_problem((_MOMENT.is_null(), Problem.NO_SUCH_DATE))
        return _read(cells.with_columns(pl.coalesce(_PROBLEM, impossible)), clues, pl.lit(shape.zoned))

    def _ordered(self, cells: pl.DataFrame, shape: DateShape) -> pl.DataFrame:
        """Choose between `moment`, read day first, and `swapped`."""
        swapped = pl.col("swapped")
        order = self.dotted_day_first if shape.dotted else self.day_first
        chosen, other = (swapped, _MOMENT) if order is False else (_MOMENT, swapped)
        if self.spelling.day_first is not None:
            problem = first_problem((chosen.is_null() & other.is_not_null(), Problem.OTHER_ORDER))
        else:
            problem = first_problem((swapped != _MOMENT, Problem.DAY_ORDER)) if order is None else NO_TEXT
        return cells.with_columns(
            moment=pl.coalesce(chosen, other),
            problem=problem,
            order=pl.when(swapped.is_null())
            .then(Clue.DAY_FIRST.value)
            .when(_MOMENT.is_null())
            .then(Clue.MONTH_FIRST.value + Clue.DOTTED_MONTH_FIRST.value * shape.dotted)
            .when((swapped != _MOMENT) & (not shape.dotted))
            .then(Clue.TWO_ORDERS.value),
        )

    def _by_formats(self, cells: pl.DataFrame) -> pl.DataFrame:
        formats = [polars_pattern(form) for form in self.spelling.date_formats]
        readings = cells.with_columns(self._formatted(form).alias(f"by{n}") for n, form in enumerate(formats))
        by = [pl.col(f"by{n}") for n in range(len(formats))]

        def read_by(directive: str) -> pl.Expr:
            return pl.coalesce(
                pl.when(reading.is_not_null()).then(bool(re.search(directive, form)))
                for reading, form in zip(by, formats, strict=True)
            )

        readings = readings.with_columns(moment=pl.coalesce(by)).with_columns(
            problem=first_problem((_MOMENT.is_null(), Problem.OTHER_FORMAT))
        )
        century = clue_if(read_by("%-?y"), Clue.CENTURY)
        return _read(readings, [century], zoned=read_by(f"{_OFFSET.pattern}|UTC"))

    def _formatted(self, pattern: str) -> pl.Expr:
        if pattern == SERIAL_FORMAT:
            days = _TEXT.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
            # Spreadsheet programs disagree by a day before March 1900.
            moment = serial_moment(pl.when(days >= 61).then(days), self.spelling.dates_from_1904)
            if self.unit == "ns":
                moment = pl.when(moment.dt.year() <= 2261).then(moment)
            return moment.dt.cast_time_unit(self.unit)
        moment = self._strptime(pattern)
        if not re.search(r"%[-_]?[ekl]|%_|%[cntv]", pattern):
            # Polars skips white space before any number, and would take 2024- 1-05.
            gaps = len(re.findall(r"\s+|(?<!\s)%(?:#z|p)", pattern))
            moment = pl.when(_TEXT.str.count_matches(r"\s+") <= gaps).then(moment)
        if re.fullmatch("(%[YymdHMS]){2,}", pattern):
            # With nothing between the fields, 2024111 could be in January or in November.
            moment = pl.when(_TEXT.str.len_bytes() == len(pattern.replace("%Y", "2024"))).then(moment)
        # Polars' %Y would take 24 for the year 24.
        return pl.when(moment.dt.year() >= 1000).then(moment)

    def _strptime(self, pattern: str) -> pl.Expr:
        text = _TEXT
        if _OFFSET.search(pattern) and not self.applies_offsets:
            text, pattern = text.str.replace(_OFFSET_TEXT, ""), _OFFSET.sub("", pattern).rstrip()
        moment = text.str.to_datetime(pattern, time_unit=self.unit, strict=False, cache=False)
        moment = moment.dt.replace_time_zone(None)
        if self.unit == "ns":
            # Polars wraps around outside the years that nanoseconds can count.
            year = text.str.to_datetime(pattern, time_unit="us", strict=False, cache=False).dt.year()
            moment = pl.when(year.is_between(1678, 2261)).then(moment)
        if re.search("%-?y", pattern):
            moment = pl.when(moment.dt.year() >= 2050).then(moment.dt.offset_by("-100y")).otherwise(moment)
        if "%S" in pattern:
            # Polars would roll a leap second into the next minute.
            moment = pl.when(~text.str.contains(":[0-9]{2}:60")).then(moment)
        return moment


def _read(cells: pl.DataFrame, clues: list[pl.Expr], zoned: pl.Expr) -> pl.DataFrame:
    """The columns that the parts of a full parse have in common. Only real dates give evidence."""
    finer = _TEXT.str.contains(r":[0-9]{2}\.[0-9]{6}0*[1-9]")
    shown = cell_evidence(*clues, clue_if(zoned, Clue.ZONED), clue_if(finer, Clue.NANOSECONDS))
    evidence = pl.when(_MOMENT.is_not_null()).then(shown)
    return cells.select("index", "moment", "problem", evidence=evidence, zoned=zoned, finer=finer)


@dataclass(frozen=True)
class DateParser(MomentParser):
    noun, iso_form = "a date", _ISO_DATE

    @property
    def dtype(self) -> pl.DataType:
        return pl.Date()

    def fast_cast_typed(self, cells: pl.Expr, dtype: pl.DataType) -> FastCast | None:
        if isinstance(dtype, pl.Datetime):
            moment = pl.when(on_calendar(cells, dtype)).then(cells)
            return FastCast(moment.dt.date(), lambda _: [moment.dt.time() == time()])
        return FastCast(cells, lambda value: [on_calendar(value, dtype)]) if dtype == pl.Date else None

    def _iso(self, text: pl.Expr) -> FastCast:
        # Polars skips white space and signs, and would take 2024- 1-05 or the year 24.
        is_iso = text.str.contains("^[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}$")
        return FastCast(text.str.to_date("%Y-%m-%d", strict=False, cache=False), lambda _: [is_iso])

    def _narrowed(self) -> tuple[pl.Expr, pl.Expr]:
        has_time = (_MOMENT.dt.time() != time()) | pl.col("finer")
        return _MOMENT.dt.date(), first_problem((has_time, Problem.TIME_OF_DAY))


@dataclass(frozen=True)
class DatetimeParser(MomentParser):
    zoned: bool = False
    """The column has offsets. Rules see its values as plain UTC times; outputs carry the zone."""

    noun, iso_form = "a date and time", f"{_ISO_DATE}[T ]{_ISO_TIME}(?:Z|[-+][0-9]{{2}}(?::?[0-9]{{2}})?)?"
    applies_offsets = True

    @property
    def dtype(self) -> pl.DataType:
        return pl.Datetime(self.unit)

    def with_evidence(self, evidence: Evidence) -> Self:
        unit: Literal["us", "ns"] = "ns" if Clue.NANOSECONDS in evidence else "us"
        return replace(super().with_evidence(evidence), zoned=Clue.ZONED in evidence, unit=unit)

    def choice(self, evidence: Evidence) -> str | None:
        choices = [super().choice(evidence), "converted to UTC" if self.zoned else None]
        return "; ".join(filter(None, choices)) or None

    @property
    def output_dtype(self) -> pl.DataType:
        return pl.Datetime(self.unit, "UTC" if self.zoned else None)

    def fast_cast_typed(self, cells: pl.Expr, dtype: pl.DataType) -> FastCast | None:
        if not isinstance(dtype, pl.Date | pl.Datetime):
            return None
        moment: pl.Expr = pl.when(on_calendar(cells, dtype)).then(cells)
        if isinstance(dtype, pl.Datetime) and dtype.time_zone:
            moment = moment.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        return FastCast(moment.cast(self.dtype, strict=False))

    def _iso(self, text: pl.Expr) -> FastCast:
        iso = pl.when(text.str.contains(_ISO_DATETIME + ("Z$" if self.zoned else "$"))).then(text)
        spaced = iso.str.replace("T", " ", literal=True).str.strip_suffix("Z")
        value = spaced.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False, cache=False)
        return FastCast(value.cast(self.dtype, strict=False))

    def _narrowed(self) -> tuple[pl.Expr, pl.Expr]:
        return _MOMENT, first_problem((~pl.col("zoned") & self.zoned, Problem.TIME_ZONE))


@dataclass(frozen=True)
class TimeParser(MomentParser):
    unit: Literal["us", "ns"] = "ns"

    noun, iso_form = "a time", _ISO_TIME

    @property
    def dtype(self) -> pl.DataType:
        return pl.Time()

    def _iso(self, text: pl.Expr) -> FastCast:
        iso = pl.when(text.str.contains("^[0-9]{2}:[0-9]{2}:[0-5][0-9]$")).then(text)
        return FastCast(iso.str.to_time("%H:%M:%S", strict=False, cache=False))

    def full_parse(self, cells: pl.DataFrame) -> pl.DataFrame:
        # A time is read as that time on some day. A native one is a date cell to `date_format`.
        formats = tuple(f"%Y-%m-%d {pattern}" for pattern in self.spelling.date_formats)
        dated = replace(self, spelling=replace(self.spelling, date_formats=formats))
        read = MomentParser.full_parse(dated, cells.with_columns(text="2000-01-01 " + _TEXT))
        problem = first_problem((_PROBLEM.is_not_null(), Problem.NOT_A_TIME))
        return read.with_columns(problem=problem, evidence=NO_EVIDENCE)

    def _narrowed(self) -> tuple[pl.Expr, pl.Expr]:
        return _MOMENT.dt.time(), first_problem((pl.col("zoned"), Problem.NOT_A_TIME))
