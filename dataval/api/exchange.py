"""Schemas from and to other tools' formats."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from dataval.api import SchemaOrPath
from dataval.errors import ReadError
from dataval.exchange.exporting import Exported, Format, export
from dataval.readers import Readable, files_of
from dataval.schema.load import load_schema
from dataval.schema.model import Schema

if TYPE_CHECKING:
    from dataval.exchange.form import Imported


def import_schema(
    files: Readable, table: str | None = None, columns: Mapping[str, str | None] | None = None
) -> "Imported":
    """A schema from SQL, dbt YAML, ODCS, JSON Schema, a Table Schema, a Data Package or a data dictionary.

    Several tables give a set, unless `table` picks one. `columns` settles a dictionary's headers, by role.
    """
    from dataval.exchange.importing import gather  # sqlglot is slow to import.

    if not (found := files_of(files if isinstance(files, list | tuple) else [files])[1]):
        raise ReadError("There is no file to import.")
    return gather(found, columns).imported(table)


def export_schema(schema: SchemaOrPath, to: Format = "table-schema", dialect: str | None = None) -> Exported:
    """The schema as a Table Schema, as SQL in a `dialect`, or as an ODCS contract."""
    return export(schema if isinstance(schema, Schema) else load_schema(schema), to, dialect)
