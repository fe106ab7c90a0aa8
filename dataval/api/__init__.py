"""The functions that `dataval` exports."""

import os
from collections.abc import Mapping
from pathlib import Path

from dataval.api.report import Report, StrPath
from dataval.engine.run import Options, Run
from dataval.files import written_whole
from dataval.progress import Progress, reporting
from dataval.readers import Readable, open_source
from dataval.readers.header import Expected
from dataval.references import Tables
from dataval.schema.load import load_schema
from dataval.schema.model import Schema

SchemaOrPath = Schema | str | os.PathLike[str]


def validate(
    source: Readable,
    schema: SchemaOrPath,
    *,
    tables: Mapping[str, Readable] | Tables | None = None,
    convert: bool = True,
    progress: Progress | None = None,
) -> Report:
    """Harmonize a table and check it against every rule.

    Args:
        source: A path, a binary file or a frame.
        schema: A `Schema`, or the path of one.
        tables: The tables that `references` rules name.
        convert: If false, each column of a typed source must already have its type.
        progress: Told the number of rows read after each batch. It may raise to cancel.
    """
    named = tables if isinstance(tables, Tables) else Tables(tables or {})
    with reporting(progress):
        return _report(source, schema, Options("rules", convert, read_keys=named.keys))


def harmonize(source: Readable, schema: SchemaOrPath, *, convert: bool = True) -> Report:
    """Rename, clean and cast, without applying rules."""
    return _report(source, schema, Options("casts", convert))


def check_columns(source: Readable, schema: SchemaOrPath, *, convert: bool = True) -> Report:
    """Check names and types, without scanning rows."""
    return _report(source, schema, Options("columns", convert))


def write_template(schema: SchemaOrPath, path: StrPath) -> None:
    """Write a blank workbook with the schema's headers, descriptions and drop-downs."""
    from dataval.report import template  # XlsxWriter is slow to import.

    loaded = _loaded(schema)
    with written_whole(Path(path)) as file:
        template.write_template(loaded, file)


def _loaded(schema: SchemaOrPath) -> Schema:
    return schema if isinstance(schema, Schema) else load_schema(schema)


def _report(source: Readable, schema: SchemaOrPath, options: Options) -> Report:
    schema = _loaded(schema)
    return Report(Run(open_source(source, Expected.of(schema)), schema, options))
