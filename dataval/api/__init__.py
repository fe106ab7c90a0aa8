"""The functions that `dataval` exports."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import polars as pl

from dataval.api.report import Report, StrPath, outcome_of
from dataval.api.set_report import SetReport
from dataval.comparing.comparison import Comparison
from dataval.comparing.sets import one_table
from dataval.correcting.loading import lines_of, open_corrections
from dataval.engine.execute import Options, check
from dataval.engine.references import Tables
from dataval.engine.sets import check_set
from dataval.errors import DatavalError, ReadError, WriteError
from dataval.readers import Readable, input_paths, open_source
from dataval.readers.corrected.source import Corrected
from dataval.readers.databases.database import Database
from dataval.readers.layout.header import LayoutHints
from dataval.readers.replay import Replay
from dataval.readers.sets import find_tables, open_table
from dataval.rules.custom import custom_rules
from dataval.schema.load import load_schema
from dataval.schema.model import Schema
from dataval.support.files import refuse_overwriting, written_whole
from dataval.support.phrases import did_you_mean
from dataval.support.progress import Progress, reporting
from dataval.trends.logs import log_run, logger
from dataval.trends.store import History, HistoryError
from dataval.workspace import Workspace

SchemaOrPath = Schema | StrPath


def validate(
    source: Readable,
    schema: SchemaOrPath,
    *,
    tables: Mapping[str, Readable] | Tables | None = None,
    rules: Mapping[str, pl.Expr] | None = None,
    corrections: Readable | None = None,
    convert: bool = True,
    fail_fast: bool = False,
    executor: Executor | None = None,
    record: bool | StrPath = False,
    progress: Progress | None = None,
) -> Report:
    """Harmonize a table and check it against every rule.

    Args:
        source: A file, folder, pattern, zip archive or list of these; a `Database`; a frame; or
            anything that yields Arrow batches.
        schema: A `Schema`, or the path of one.
        tables: The tables that `references` rules name.
        rules: More rules, by name: Polars expressions that are true for a good row.
        corrections: A table of corrections, or this source's corrected rejected rows or sender's workbook.
            For a set, a dict of these by table, or a frame with a `table` column.
        convert: If false, each column of a typed source must already have its type.
        fail_fast: Stop at the first batch with an error. The report then says that its counts are partial.
        executor: Where to read and screen the files of a folder, or the parts of a Parquet file.
        record: Add the run to the history of the default workspace, or of the one in this folder.
        progress: Told the number of rows read after each batch. It may raise to cancel.
    """
    loaded, named = _loaded(schema), tables if isinstance(tables, Tables) else Tables(tables or {})
    if rules and loaded.tables:
        raise DatavalError("`rules=` is for one table. In a set, write them in the schema.")
    options = Options(
        convert=convert,
        tables=named,
        more_rules=custom_rules(rules or {}, loaded.types),
        fail_fast=fail_fast,
        executor=executor,
    )
    with reporting(progress):
        report = _report(source, loaded, options, schema, *named.sources.values(), corrections=corrections)
    if record:
        _record(report, Workspace.default() if record is True else Workspace(Path(record)))
    return report


def harmonize(
    source: Readable,
    schema: SchemaOrPath,
    *,
    tables: Mapping[str, Readable] | None = None,
    convert: bool = True,
) -> Report:
    """Rename, clean and cast, without applying rules.

    `tables` are those that `compute` looks values up in.
    """
    return _report(source, _loaded(schema), Options("casts", convert, Tables(tables or {})), schema, tables)


def check_columns(source: Readable, schema: SchemaOrPath, *, convert: bool = True) -> Report:
    """Check names and types, without scanning rows."""
    if isinstance(source, Iterator) and not hasattr(source, "schema") and not hasattr(source, "read"):
        # A later `validate` would pass without ever seeing the batch that was taken here.
        raise ReadError("Cannot see an iterator's columns without using up a batch. Use `validate`.")
    return _report(source, _loaded(schema), Options("columns", convert), schema)


def compare(
    old: Readable,
    new: Readable,
    schema: SchemaOrPath | None = None,
    *,
    table: str | None = None,
    key: str | Sequence[str] = (),
    tolerance: float = 0,
    min_size: float = 0,
) -> Comparison:
    """Harmonize two sources and rank their differences.

    Args:
        schema: Gives both sides their names and types. Without one, columns are paired by name.
        table: With a schema for a set, the table to compare. Each side is a set, or that table alone.
        key: Columns that identify a row, to compare cell by cell.
        tolerance: Numbers that differ by no more than this are the same.
        min_size: Leave out differences whose `size`, from 0 to 1, is below this.
    """
    keys = [key] if isinstance(key, str) else key
    loaded = None if schema is None else _loaded(schema)
    if table is not None or (loaded and loaded.tables):
        old, new, loaded = one_table(old, new, loaded, table)
    return Comparison(old, new, loaded, keys, tolerance, min_size)


def history(schema: str | None = None, *, workspace: StrPath | None = None, last: int = 1000) -> pl.DataFrame:
    """The recorded runs, oldest first. `schema` is the name of a schema's file, without its extension."""
    return _history(workspace).runs(schema, last)


def delete_runs(ids: Iterable[int], *, workspace: StrPath | None = None) -> int:
    """Remove runs from the history by their `id`, and say how many there were."""
    return _history(workspace).delete(ids)


def _history(workspace: StrPath | None) -> History:
    return History(Workspace(Path(workspace)) if workspace else Workspace.default())


def write_template(schema: SchemaOrPath, path: StrPath) -> None:
    """Write a blank workbook with the schema's headers, descriptions and drop-downs."""
    from dataval.report import template  # XlsxWriter is slow to import.

    if Path(path).suffix.lower() != ".xlsx":
        raise WriteError(f"Cannot write {path}: end its name in .xlsx.")
    refuse_overwriting(Path(path), [] if isinstance(schema, Schema) else [Path(schema)])
    loaded = _loaded(schema)
    with written_whole(Path(path)) as file:
        template.write_template(loaded, file)


def _loaded(schema: SchemaOrPath) -> Schema:
    return schema if isinstance(schema, Schema) else load_schema(schema)


def _report(
    source: Readable,
    schema: Schema,
    options: Options,
    *other_inputs: Readable,
    corrections: Readable | None = None,
) -> Report:
    if schema.tables:
        return _set_report(source, schema, options, [source, *other_inputs, corrections], corrections)
    opened = open_source(source, LayoutHints.of(schema))
    result = None
    try:
        checked = opened
        if corrections is not None:
            whole = replace(options, fail_fast=False)
            lines = lines_of(open_corrections(corrections, opened), lambda: check(opened, schema, whole))
            checked = Corrected(opened, schema, lines)
        result = check(checked, schema, options)
    finally:
        if isinstance(opened, Replay) and opened is not source and not (result and result.is_complete):
            opened.let_go()
    log_run(result, schema.history_name)
    others = [*other_inputs, corrections]
    return Report(result, options, input_paths(others), [o for o in others if isinstance(o, Database)])


def _set_report(
    source: Readable, schema: Schema, options: Options, inputs: list[Readable], corrections: Readable | None
) -> SetReport:
    named = options.tables.sources if isinstance(options.tables, Tables) else {}
    if isinstance(corrections, pl.DataFrame) and "table" in corrections.columns:
        corrections = {str(name): own.drop("table") for (name,), own in corrections.group_by("table")}
    if corrections is not None and not isinstance(corrections, Mapping):
        raise DatavalError(
            "For a set, give the corrections of each table by its name: {'orders': 'fixes.csv'}."
        )
    if unknown := [name for name in (*named, *(corrections or ())) if name not in schema.tables]:
        raise DatavalError(
            f"'{unknown[0]}' is not a table of this set. {did_you_mean(unknown[0], schema.tables)}"
        )
    found = find_tables(source, schema, named)
    opened = {name: open_table(name, found.tables[name], table) for name, table in schema.tables.items()}
    result = None
    try:
        checked = dict(opened)
        whole = cache(lambda: check_set(found.name, opened, schema, replace(options, fail_fast=False)))
        for name, given in (corrections or {}).items():
            lines = lines_of(
                open_corrections(given, opened[name]), partial(lambda name: whole().tables[name], name)
            )
            checked[name] = Corrected(opened[name], schema.tables[name], lines)
        result = check_set(found.name, checked, schema, options, found.adjustments)
    finally:
        for name, table in opened.items():
            if isinstance(table, Replay) and not (result and result.tables[name].is_complete):
                table.let_go()
    databases = [table.origin.database for table in opened.values() if table.origin.database]
    databases += [given for given in (corrections or {}).values() if isinstance(given, Database)]
    log_run(result, schema.history_name)
    return SetReport(result, input_paths(inputs), databases)


def _record(report: Report, workspace: Workspace) -> None:
    try:
        History(workspace).record(outcome_of(report), report.schema.history_name or "unnamed")
    except HistoryError as error:
        logger.warning("%s The verdict stands.", error)
