"""What writing needs from each kind of database."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import polars as pl

from dataval.cells import MOST_DIGITS
from dataval.readers.databases.address import Address, quoted
from dataval.report.databases.capacity import Capacity, kind_of


class RefusedError(Exception):
    """Why the rows cannot be written. It becomes a `WriteError` that names the table."""


class Table(NamedTuple):
    schema: str
    name: str


@dataclass(frozen=True)
class Column:
    name: str
    declared: str
    is_nullable: bool


class Writer(ABC):
    """One connection, inside one transaction. Closing it without a commit undoes everything."""

    types: ClassVar[Mapping[str, str]]
    """The SQL type for each `Kind`, and for "zoned" datetimes. It may hold `{digits}` and `{scale}`."""
    mark: ClassVar[str] = '"'

    def __init__(self, connection: Any) -> None:
        self.connection = connection

    @classmethod
    @abstractmethod
    def connected(cls, address: Address) -> AbstractContextManager[Any]:
        """The driver's connection, with a transaction begun."""

    @abstractmethod
    def default_schema(self) -> str | None: ...

    @abstractmethod
    def columns(self, table: Table) -> list[Column]:
        """Empty if there is no such table."""

    @abstractmethod
    def capacity(self, declared: str, dtype: pl.DataType) -> Capacity:
        """Of a column of this SQL type, for values of this Polars type."""

    @abstractmethod
    def views(self) -> list[tuple[str, str, str]]:
        """The schema, name and definition of each view that would not stop a table from being dropped."""

    @abstractmethod
    def insert(self, table: Table, names: Sequence[str], frames: Iterable[pl.DataFrame]) -> int:
        """Gives the number of rows that the database says it has taken."""

    def run(self, statement: str, *values: object) -> list[Any]:
        with closing(self.connection.cursor()) as cursor:
            cursor.execute(statement, *([values] if values else []))
            return list(cursor.fetchall()) if cursor.description else []

    def quoted(self, *names: str) -> str:
        return quoted(*names, mark=self.mark)

    def listed(self, names: Iterable[str]) -> str:
        return ", ".join(map(self.quoted, names))

    def located(self, name: str) -> Table:
        """As for reading, a dot follows a schema's name unless a table has the whole name."""
        default, (schema, dot, rest) = self.default_schema(), name.partition(".")
        if default is not None and (not dot or self.columns(Table(default, name))):
            return Table(default, name)
        if not dot:
            raise RefusedError("the connection has no default schema. Write the table as SCHEMA.TABLE.")
        return Table(schema, rest)

    def create(self, table: Table, dtypes: pl.Schema) -> None:
        columns = []
        for name, dtype in dtypes.items():
            declared = self.types["zoned" if getattr(dtype, "time_zone", None) else kind_of(dtype)]
            declared = declared.format(digits=MOST_DIGITS, scale=getattr(dtype, "scale", 0))
            columns.append(f"{self.quoted(name)} {declared}")
        self.run(f"CREATE TABLE {self.quoted(*table)} ({', '.join(columns)})")

    def drop(self, table: Table) -> None:
        self.run(f"DROP TABLE {self.quoted(*table)}")

    def appending(self, table: Table) -> Table:
        """The table to fill. Prepare every table before filling any."""
        return table

    def creating(self, table: Table, dtypes: pl.Schema, replaces: bool) -> Table:
        """Like `appending`, for a new table."""
        if replaces:
            self.drop(table)
        self.create(table, dtypes)
        return table

    @contextmanager
    def committing(self) -> Iterator[None]:
        """Commit once every table is filled."""
        yield
        self.connection.commit()


def refuse_referenced(referrers: Sequence[Sequence[str]]) -> None:
    if referrers:
        raise RefusedError(f"the table {referrers[0][0]} has a foreign key to it, so it cannot be replaced.")
