"""Take one table out of two sets, to compare it."""

import os
from collections.abc import Mapping

from dataval.errors import DatavalError, ReadError
from dataval.readers import Readable, is_list_of_files
from dataval.readers.databases.database import Database
from dataval.readers.sets import Candidate, find_tables
from dataval.schema.model import Schema
from dataval.support.phrases import did_you_mean, listed


def one_table(
    old: Readable, new: Readable, schema: Schema | None, table: str | None
) -> tuple[Readable, Readable, Schema]:
    if schema is None or not schema.tables:
        raise DatavalError("--table (`table=`) needs a schema for a set of tables.")
    if table is None:
        names = listed(list(schema.tables))
        raise DatavalError(f"The schema is for a set: {names}. Choose one with --table NAME (`table=`).")
    if table not in schema.tables:
        raise DatavalError(f"'{table}' is not a table of this set. {did_you_mean(table, schema.tables)}")
    return _within(old, schema, table), _within(new, schema, table), schema.tables[table]


def _within(given: Readable, schema: Schema, table: str) -> Readable:
    """A source that has none of the set's tables is taken for the table itself."""
    is_whole_database = isinstance(given, Database) and not (given.table or given.query)
    if not (is_whole_database or is_list_of_files(given) or isinstance(given, str | os.PathLike | Mapping)):
        return given
    found = find_tables(given, schema)
    if isinstance(own := found.tables[table], Candidate):
        return own.readable
    if is_whole_database or any(isinstance(other, Candidate) for other in found.tables.values()):
        raise ReadError(f"Cannot read {table} in {found.name}. {own.fault or 'It is absent.'}")
    return given
