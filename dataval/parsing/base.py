"""What every parser offers: a fast cast for most cells, and a full parse of the rest."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

import polars as pl

from dataval.parsing.evidence import NO_EVIDENCE, Evidence
from dataval.parsing.problems import Problem

NO_TEXT = pl.lit(None, pl.String)


@dataclass(frozen=True)
class Spelling:
    """What the schema and the file's layout say about how values are written."""

    decimal_mark: str | None = None
    day_first: bool | None = None
    date_formats: tuple[str, ...] = ()
    semicolons: bool = False
    dates_from_1904: bool = False
    places: int | None = None
    """The decimal places to round to, halves away from zero."""
    in_schema: bool = False
    """The values are a schema's own, so 1e12 is meant as it stands and no spreadsheet has shortened it."""


@dataclass(frozen=True)
class FastCast:
    """A cheap cast, and the conditions under which its result can be trusted.

    The conditions take the result as a column, because Polars would repeat the cast for each mention.
    """

    value: pl.Expr
    conditions: Callable[[pl.Expr], list[pl.Expr]] = lambda _: []

    def also(self, more: Callable[[pl.Expr], list[pl.Expr]]) -> "FastCast":
        return FastCast(self.value, lambda value: [*self.conditions(value), *more(value)])

    def of(self, cells: pl.DataFrame) -> pl.Series:
        """The values, null where they cannot be trusted."""
        cast, conditions = cells.with_columns(value=self.value), self.conditions(pl.col("value"))
        return (cast.select(pl.when(*conditions).then("value")) if conditions else cast)["value"]


@dataclass(frozen=True)
class Parser(ABC):
    """Reads text as one type, under one set of conventions. Equal parsers read every cell alike."""

    spelling: Spelling = Spelling()

    noun: ClassVar[str]

    @property
    @abstractmethod
    def dtype(self) -> pl.DataType: ...

    @abstractmethod
    def fast_cast(self, text: pl.Expr) -> FastCast:
        """The cast of ordinary cells, which leaves the others to `full_parse`.

        It must leave every cell whose evidence could still change the column's conventions.
        """

    @abstractmethod
    def full_parse(self, cells: pl.DataFrame) -> pl.DataFrame:
        """From `text` and `native` to `value`, `problem` and `evidence`."""

    def fast_cast_typed(self, cells: pl.Expr, dtype: pl.DataType) -> FastCast | None:
        """Like `fast_cast` for a typed column, or None if its cells have to go through text."""
        return FastCast(cells) if dtype == self.dtype else None

    @property
    def plain_form(self) -> str | None:
        """A pattern for the only text that a strict schema takes. None takes all that the parser reads."""
        return None

    def is_exact(self, dtype: pl.DataType) -> bool:
        """Whether a typed column needs no conversion to count as this type."""
        return dtype.base_type() == self.dtype.base_type()

    def with_evidence(self, evidence: Evidence) -> Self:
        """The parser for a column that has shown this evidence."""
        return self

    def choice(self, evidence: Evidence) -> str | None:
        """In words, which convention the evidence chose."""
        return None

    @property
    def output_dtype(self) -> pl.DataType:
        return self.dtype

    def parse(self, cells: pl.DataFrame) -> pl.DataFrame:
        """Like `full_parse`, for any cells: null text gives a null value and no problem."""
        fast = (
            self.fast_cast(pl.col("text"))
            .of(cells)
            .to_frame()
            .with_columns(problem=NO_TEXT, evidence=NO_EVIDENCE)
        )
        left = fast["value"].is_null() & cells["text"].is_not_null()
        return patched(fast, left, lambda: self.full_parse(cells.filter(left)))


def patched(frame: pl.DataFrame, where: pl.Series, patch: Callable[[], pl.DataFrame]) -> pl.DataFrame:
    """The frame with the rows `where` replaced, in order, by the rows of `patch`."""
    if not where.any():
        return frame
    if where.all():
        return patch()
    if not any(dtype.is_nested() or dtype in (pl.String, pl.Null) for dtype in frame.dtypes):
        places, new = where.arg_true(), patch()
        return pl.DataFrame([cells.rechunk().scatter(places, new[cells.name]) for cells in frame])
    index = pl.when(where).then(pl.lit(where).cum_sum() + (frame.height - 1))
    own = pl.int_range(frame.height, dtype=pl.get_index_type())
    return pl.concat([frame, patch()])[pl.select(index.otherwise(own)).to_series()]


def by_shape(
    cells: pl.DataFrame,
    shape: pl.Expr,
    describe: Callable[[str, bool], tuple[object, ...]],
    schema: Mapping[str, pl.DataType | type[pl.DataType]],
) -> pl.DataFrame:
    """Add columns that describe each cell's shape, such as `9,999.99`.

    A million cells have a handful of shapes, so Python can afford to reason about each one.
    """
    keys = ["shape", "native"]
    shaped = cells.with_columns(shape=shape)
    rows = [(*key, *describe(*key)) for key in shaped.select(keys).unique().iter_rows()]
    table = pl.DataFrame(rows, schema={"shape": pl.String, "native": pl.Boolean, **schema}, orient="row")
    return shaped.join(table, on=keys, how="left", maintain_order="left")


def first_problem(*cases: tuple[pl.Expr, Problem]) -> pl.Expr:
    return pl.coalesce(pl.when(condition).then(pl.lit(problem.value)) for condition, problem in cases)


def outcome(value: pl.Expr, problem: pl.Expr, evidence: pl.Expr = NO_EVIDENCE) -> list[pl.Expr]:
    """The three columns that `full_parse` returns."""
    return [
        pl.when(problem.is_null()).then(value).alias("value"),
        problem.alias("problem"),
        evidence.alias("evidence"),
    ]
