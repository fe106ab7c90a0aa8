"""An accumulator carries out a rule over several cells: it sees every batch, then gives a verdict."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

import polars as pl

from dataval.cells import joined_cells
from dataval.rules.failures import MOST_EXPLAINED, Failures
from dataval.rules.sums import EXACT, exact_sum

_FLOAT_NOISE = Decimal("1e-15")
"""How far a float can be from the number that was written, as a share of it, with room to spare."""


@dataclass(frozen=True)
class TypedRows:
    """A rule's columns in the well-shaped rows of one batch."""

    indices: pl.Series
    """Each row's place among the table's data rows."""
    values: pl.DataFrame
    """Under the schema's names. A cell that failed its cast is null."""
    raw: pl.DataFrame
    """The cells that a failure shows, as they came."""
    failed_cast: pl.Series
    """Whether any of the row's cells failed its cast."""
    was_fast: pl.Series
    """Whether all of them were cast as they stand, without a clean-up or an unusual spelling."""

    def filter(self, mask: pl.Series) -> "TypedRows":
        if mask.all():
            return self
        return TypedRows(*(part.filter(mask) for part in vars(self).values()))

    def only(self, names: Sequence[str]) -> "TypedRows":
        """With these columns under positional names, because Polars takes some of a schema's for patterns."""
        return replace(self, values=pl.DataFrame({str(n): self.values[name] for n, name in enumerate(names)}))


@dataclass(frozen=True)
class Breach:
    """A rule about the whole table is broken. No single row is to blame."""

    sentence: str


@dataclass(frozen=True)
class NotRun:
    """A rule could not be carried out, so no row is known to keep it."""

    cause: str


Verdict = Failures | Breach | NotRun | None
RowTest = Callable[[TypedRows], pl.Series]
"""For each row: true fails, false passes, null is not judged."""


class Accumulator(ABC):
    needs_every_row = True
    """False if what it finds in the first rows holds whatever follows, and is cheap to ask for."""

    @abstractmethod
    def add(self, rows: TypedRows) -> None: ...

    @abstractmethod
    def result(self, rows: int) -> Verdict:
        """`rows` is the number of data rows, with the misshapen ones and without the excluded ones."""


class EachRow(Accumulator):
    """Judges each batch as it comes. A row with a failed cast is not judged."""

    needs_every_row = False

    def __init__(self, fails: RowTest, figures: Callable[[TypedRows], pl.Series] | None = None) -> None:
        """`figures` explains failing rows in words."""
        self._fails, self._figures, self._failures = fails, figures, Failures()

    def add(self, rows: TypedRows) -> None:
        failing = self._fails(rows).fill_null(False) & ~rows.failed_cast
        self._failures.add(rows.indices.filter(failing), joined_cells(rows.raw.filter(failing)))
        if self._figures and failing.any() and self._failures.count - failing.sum() < MOST_EXPLAINED:
            self._failures.explain(rows.indices.filter(failing), self._figures(rows.filter(failing)))

    def result(self, rows: int) -> Failures:
        return self._failures


class AllRows(Accumulator):
    """Holds its columns in memory, and judges all rows at once."""

    def __init__(self, fails: RowTest) -> None:
        self._judge = EachRow(fails)
        self._batches: list[TypedRows] = []

    def add(self, rows: TypedRows) -> None:
        self._batches.append(rows)

    def result(self, rows: int) -> Failures:
        if self._batches:
            parts = zip(*(vars(batch).values() for batch in self._batches), strict=True)
            self._judge.add(TypedRows(*map(pl.concat, parts)))
        return self._judge.result(rows)


class Narrowed(Accumulator):
    """Gives another accumulator only some of the rows or columns."""

    def __init__(self, inner: Accumulator, narrow: Callable[[TypedRows], TypedRows]) -> None:
        self._inner, self._narrow, self.needs_every_row = inner, narrow, inner.needs_every_row

    def add(self, rows: TypedRows) -> None:
        self._inner.add(self._narrow(rows))

    def result(self, rows: int) -> Verdict:
        return self._inner.result(rows)


@dataclass
class Totals:
    rows: int = 0
    given_rows: int = 0
    """Those that the rule has seen."""
    values: int = 0
    total: Decimal = Decimal()
    noise: Decimal = Decimal()
    """How far a sum of floats can be from that of the numbers as they were written."""


class Total(Accumulator):
    """Counts the rows, adds up a column exactly if there is one, and has the totals judged."""

    def __init__(self, column: str | None, breach: Callable[[Totals], str | None]) -> None:
        """`breach` says in a sentence how the totals break the rule, if they do."""
        self._column, self._breach, self._totals = column, breach, Totals()

    def add(self, rows: TypedRows) -> None:
        self._totals.given_rows += len(rows.indices)
        if self._column is not None:
            (total, size), totals = exact_sum(values := rows.values[self._column]), self._totals
            totals.total, totals.noise = (
                EXACT.add(totals.total, total),
                EXACT.fma(size, _FLOAT_NOISE, totals.noise),
            )
            totals.values += values.count()

    def result(self, rows: int) -> Breach | None:
        sentence = self._breach(replace(self._totals, rows=rows))
        return Breach(sentence) if sentence else None
