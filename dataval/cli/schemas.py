"""The commands that make and convert schemas."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from dataval.api import write_template
from dataval.cli.sources import From, Query, label, sources
from dataval.cli.terminal import note, showing_progress
from dataval.drafting.infer import infer_schema
from dataval.errors import WriteError
from dataval.exchange.table_schema.exporting import export_table_schema
from dataval.readers import input_paths
from dataval.schema.json_schema import json_schema
from dataval.schema.load import load_schema, read_schema_text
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


def import_(table_schema: Path, output: Output = None, force: Force = False) -> None:
    """Turn a Frictionless Table Schema into a schema."""
    from dataval.exchange.table_schema.importing import import_table_schema

    _protect(output, force)
    schema, notices = import_table_schema(read_schema_text(table_schema), str(table_schema))
    _deliver(schema.to_yaml(), output, [table_schema], notices)


def export(schema: Path, output: Output = None) -> None:
    """Turn a schema into a Frictionless Table Schema."""
    if (loaded := load_schema(schema)).tables:
        raise WriteError(f"{schema} is for a set of tables, and a Table Schema describes one.")
    descriptor, notices = export_table_schema(loaded)
    _deliver(json.dumps(descriptor, indent=2, ensure_ascii=False) + "\n", output, [schema], notices)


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
