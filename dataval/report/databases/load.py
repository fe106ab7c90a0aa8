"""Write a result's valid rows to a table, or a set's to several: all of them, or none."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import chain

import polars as pl

from dataval.cells import MIXED, MOST_DIGITS, series_as_text
from dataval.engine.result import Result
from dataval.engine.sets import SetResult, parents_first
from dataval.errors import WriteError
from dataval.readers.databases.address import Address
from dataval.readers.databases.database import Database, is_url
from dataval.report.databases.capacity import kind_of, widened
from dataval.report.databases.duckdb import DuckDbWriter
from dataval.report.databases.inputs import is_read_by
from dataval.report.databases.modes import MODES, Mode
from dataval.report.databases.mysql import MySqlWriter
from dataval.report.databases.nested import as_json
from dataval.report.databases.postgres import PostgresWriter
from dataval.report.databases.sqlite import SqliteWriter
from dataval.report.databases.writer import Column, RefusedError, Table, Writer
from dataval.report.outputs import frames_of
from dataval.report.places import names_by_table
from dataval.report.rows import Batches
from dataval.report.tables import Written
from dataval.schema.sets import needed_tables
from dataval.support.phrases import clipped, counted
from dataval.support.progress import advance

_WRITERS: dict[str, type[Writer]] = {
    "sqlite": SqliteWriter,
    "postgresql": PostgresWriter,
    "duckdb": DuckDbWriter,
    "mysql": MySqlWriter,
}


def address_of(database: Database, tables: Collection[str] = ()) -> Address:
    """It refuses the mistakes that show without connecting. `tables` are those of a set."""
    if database.query is not None or is_url(database.table or ""):
        raise WriteError("Rows can be written only to a table. Give its name, not a query or a URL.")
    if tables:
        names_by_table(database.table, tables)
    elif not database.table:
        raise WriteError("Name the table to write, as in Database(url, table='policies').")
    return Address(database.url, WriteError)


def load(
    result: Result | SetResult,
    database: Database,
    mode: Mode,
    other_inputs: Iterable[Database] = (),
    batches: Batches | None = None,
) -> Written:
    """`other_inputs` are tables that the run has read besides its sources, which it may not replace."""
    address = address_of(database, result.schema.tables if isinstance(result, SetResult) else ())
    if mode not in MODES:
        raise WriteError(f"There is no mode called {mode}. Use one of: {', '.join(MODES)}.")
    results = _by_name(result, database, address)
    inputs = [*filter(None, (own.source.origin.database for own in results.values())), *other_inputs]
    loads = [_Load(own, name, address, batches) for name, own in results.items()]
    what = "the tables" if isinstance(result, SetResult) else f"the table {database.table}"
    with _explained(address, what), _connected(address) as writer, writer.committing():
        # In MySQL, creating a table would commit the rows that have gone into another.
        tables = [own.prepare(writer, mode, inputs) for own in loads]
        return sum((own.fill(writer, table) for own, table in zip(loads, tables, strict=True)), Written())


def _by_name(result: Result | SetResult, database: Database, address: Address) -> dict[str, Result]:
    """By their names in the database, in an order that suits its foreign keys."""
    if isinstance(result, Result):
        return {str(database.table): result}
    for table, own in result.tables.items():
        if (absence := own.source.origin.absence) and absence.fault:
            raise WriteError(
                f"Cannot write the tables in {address.name}: the set lacks {table}. {absence.fault}"
            )
    names = names_by_table(database.table, result.tables)
    order = parents_first({table: needed_tables(own) for table, own in result.schema.tables.items()})
    return {names[table]: result.tables[table] for table in order}


def _explained(address: Address, what: str) -> AbstractContextManager[None]:
    heading = f"Cannot write {what} in {address.name}"
    return address.explained(heading, RefusedError, pl.exceptions.PolarsError, OSError)


class _Load:
    """One result on its way into one table."""

    def __init__(self, result: Result, name: str, address: Address, batches: Batches | None) -> None:
        self._result, self._name, self._address = result, name, address
        with self._explained():
            valid = frames_of(result, "valid", batches=batches)
            self._rest = (pl.DataFrame(list(map(_plain, frame))) for frame in valid)
            self._first = next(self._rest)
            _refuse_unnameable(name, self._first.columns)

    def prepare(self, writer: Writer, mode: Mode, inputs: Sequence[Database]) -> Table:
        with self._explained():
            table = writer.located(self._name)
            exists = bool(writer.columns(table))
            if exists and mode == "create":
                raise RefusedError("it exists already. Choose the mode append or replace.")
            if exists and mode == "append":
                return writer.appending(table)
            if exists:
                _refuse_loss(self._result, inputs, table, self._address, writer)
            return writer.creating(table, self._first.schema, exists)

    def fill(self, writer: Writer, table: Table) -> Written:
        written = Written()
        with self._explained():
            columns = _matched(self._first.columns, writer.columns(table))
            checked = _checked(chain([self._first], self._rest), columns, writer, written)
            taken = writer.insert(table, [column.name for column in columns], checked)
            if taken != written.rows:
                raise RefusedError(
                    f"it took {taken:,} of {counted(written.rows, 'row', grouped=True)}. "
                    "A trigger ignores the others, or sends them elsewhere."
                )
        return written

    def _explained(self) -> AbstractContextManager[None]:
        return _explained(self._address, f"the table {self._name}")


@contextmanager
def _connected(address: Address) -> Iterator[Writer]:
    kind, path = _WRITERS[address.dialect], address.path
    is_new = path is not None and not path.exists()
    with kind.connected(address) as connection:
        writer = kind(connection)
        # Another writer may have made the file in the meantime.
        is_new = is_new and not writer.run("SELECT 1 FROM sqlite_master")
        try:
            yield writer
        except BaseException:
            if path and is_new:
                with suppress(OSError):
                    path.unlink()
            raise


def _plain(values: pl.Series) -> pl.Series:
    """The column in one of the types that databases have."""
    dtype = values.dtype
    if dtype.is_nested() and dtype != MIXED:
        return as_json(values).alias(values.name)
    if dtype.is_integer():
        is_wide = dtype in (pl.UInt64, pl.Int128, pl.UInt128)
        return values.cast(pl.Decimal(MOST_DIGITS, 0) if is_wide else pl.Int64)
    if dtype.is_float() and dtype != pl.Float64:
        return widened(values)
    if isinstance(dtype, pl.Datetime) and dtype.time_zone:
        return values.dt.convert_time_zone("UTC")
    return series_as_text(values).alias(values.name) if kind_of(dtype) == "text" else values


def _refuse_unnameable(table: str, columns: Sequence[str]) -> None:
    if not columns:
        raise RefusedError("the rows have no columns.")
    for name in (table, *columns):
        if "\0" in name:
            raise RefusedError(f"the name {name!r} holds a NUL character.")


def _refuse_loss(
    result: Result, inputs: Iterable[Database], table: Table, address: Address, writer: Writer
) -> None:
    if result.blockers or (result.rejected_rows == result.rows and (result.rows or not result.passed)):
        raise RefusedError("no row is valid, so replacing it would empty it.")
    if errors := [f for f in result.findings if f.severity == "error" and not f.failed_rows]:
        raise RefusedError(f"the source has failed as a whole, at the check {errors[0].check}.")
    if result.source.origin.is_excerpt:
        raise RefusedError("these are rejected rows that came back, not the whole table. Append them.")
    if any(is_read_by(source, table, address, writer) for source in inputs):
        raise RefusedError("it is one of the inputs. Choose another table.")


def _matched(names: Sequence[str], columns: Sequence[Column]) -> list[Column]:
    """The table's column for each name: one of that name, or else one that differs only in case."""
    by_name = {column.name.lower(): column for column in columns} | {c.name: c for c in columns}
    matched: dict[str, Column] = {}
    for name in names:
        if (column := by_name.get(name) or by_name.get(name.lower())) is None:
            raise RefusedError(f"it has no column {name!r}.")
        if column.name in matched:
            raise RefusedError(f"two columns would go into its column {column.name!r}.")
        matched[column.name] = column
    return list(matched.values())


def _checked(
    frames: Iterable[pl.DataFrame], columns: Sequence[Column], writer: Writer, written: Written
) -> Iterator[pl.DataFrame]:
    for frame in frames:
        fitted = [_fitted(values, column, writer) for values, column in zip(frame, columns, strict=True)]
        written.rows += frame.height
        advance(written.rows)
        yield pl.DataFrame(fitted)


def _fitted(values: pl.Series, column: Column, writer: Writer) -> pl.Series:
    """The values for this column, if it holds every one of them unchanged."""
    if values.has_nulls() and not column.is_nullable:
        raise RefusedError(f"its column {column.name!r} cannot hold an empty cell.")
    capacity = writer.capacity(column.declared, values.dtype)
    misfits = values.filter(values.is_not_null() & ~capacity.holds(values))
    if len(misfits):
        value = f"the {kind_of(values.dtype)} {clipped(series_as_text(misfits.head(1))[0], 40)!r}"
        raise RefusedError(
            f"its column {column.name!r} ({clipped(column.declared, 40)}) cannot hold {value}."
        )
    if values.null_count() == len(values):
        return pl.Series(values.name, dtype=pl.String).clear(len(values))
    is_spelled_with_point = capacity.kind == "integer" and not values.dtype.is_integer()
    return values.cast(pl.Decimal(MOST_DIGITS, 0)) if is_spelled_with_point else values
