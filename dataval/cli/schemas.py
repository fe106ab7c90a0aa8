"""The commands that make and convert schemas."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from dataval.api import write_template
from dataval.api.exchange import export_schema, import_schema
from dataval.cli.sources import From, Query, label, sources
from dataval.cli.terminal import note, showing_progress
from dataval.drafting.infer import infer_schema
from dataval.errors import WriteError
from dataval.exchange.exporting import Format
from dataval.readers import input_paths
from dataval.schema.json_schema import json_schema
from dataval.support.files import refuse_overwriting, refuse_unwritable, written_whole

Output = Annotated[Path | None, typer.Option("--output", "-o", help="The file to write. Default: print it.")]
Force = Annotated[bool, typer.Option("--force", help="Replace the file if there is one.")]


def infer(
    file: Annotated[str, typer.Argument(help="A file, folder or database URL.")],
    output: Output = None,
    force: Force = False,
    from_: From = None,
    query: Query = None,
) -> None:
    """Draft a schema from a table."""
    _protect(output, force)
    [source] = sources([file], from_, query)
    with showing_progress(f"Reading {label(source)}"):
        schema = infer_schema(source)
    _deliver(schema.to_yaml(), output, input_paths([file]))


def import_(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Their content tells the format.")],
    table: Annotated[str | None, typer.Option(metavar="NAME", help="Only this table, not a set.")] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="ROLE=HEADER", help="Which column of a data dictionary gives what."),
    ] = None,
    output: Output = None,
    force: Force = False,
) -> None:
    """Make a schema from SQL, dbt, ODCS, JSON Schema, Frictionless or a data dictionary."""
    if any("=" not in pair for pair in column or ()):
        raise typer.BadParameter("write ROLE=HEADER, such as name=Field", param_hint="--column")
    _protect(output, force)
    columns = {role: header for role, _, header in (pair.partition("=") for pair in column or ())}
    imported = import_schema(files, table, columns)
    _deliver(imported.schema.to_yaml(), output, input_paths(files), imported.notices)


def export(
    schema: Path,
    to: Annotated[Format, typer.Option(help="The format.")] = "table-schema",
    dialect: Annotated[str | None, typer.Option(help="For --to sql. Default: postgres.")] = None,
    output: Output = None,
) -> None:
    """Turn a schema into a Frictionless Table Schema, SQL or an ODCS contract."""
    text, notices = export_schema(schema, to, dialect)
    _deliver(text, output, [schema], notices)


def template(
    schema: Path,
    output: Annotated[Path, typer.Option("--output", "-o", help="The .xlsx file to write.")],
    force: Force = False,
) -> None:
    """Make a blank workbook to fill in, with the schema's headers, descriptions and drop-downs."""
    _protect(output, force)
    write_template(schema, output)
    note(f"Wrote {output}.")


def editor_schema(output: Output = None) -> None:
    """Print the JSON Schema with which text editors complete and check schema files."""
    _deliver(json.dumps(json_schema(), indent=2) + "\n", output, [])


def _protect(output: Path | None, force: bool) -> None:
    """A schema or a filled-in template holds someone's work, which a blank one must not replace."""
    if output:
        refuse_unwritable(output)
    if output and output.is_file() and output.stat().st_size and not force:
        raise WriteError(f"{output} already exists. Choose another name, or add --force to replace it.")


def _deliver(text: str, output: Path | None, inputs: list[Path], notices: Iterable[str] = ()) -> None:
    if output:
        refuse_overwriting(output, inputs)
        with written_whole(output) as file:
            file.write(text.encode())
    else:
        sys.stdout.buffer.write(text.encode())
    for line in (*notices, *([f"Wrote {output}."] if output else [])):
        note(line)
