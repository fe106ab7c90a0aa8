"""`dataval compare`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from dataval import api
from dataval.cli.process import HAS_ERRORS, PASSED
from dataval.cli.sources import From, Query, sources
from dataval.cli.terminal import note, say, show_table, showing_progress
from dataval.readers import input_paths
from dataval.report.display import as_table
from dataval.report.outputs import format_of, save_table
from dataval.support.files import refuse_overwriting
from dataval.support.phrases import counted


def compare(
    old: Annotated[str, typer.Argument(help="A file, folder or database URL.")],
    new: str,
    schema: Annotated[
        Path | None, typer.Option("--schema", "-s", help="Harmonize both sides with it.")
    ] = None,
    table: Annotated[
        str | None, typer.Option(metavar="NAME", help="The table to compare, if the schema is for a set.")
    ] = None,
    key: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Identifies a row. Repeat it for several.")
    ] = None,
    tolerance: Annotated[float, typer.Option(min=0, help="Numbers this close are the same.")] = 0,
    min_size: Annotated[float, typer.Option(min=0, max=1, help="Ignore differences of a smaller size.")] = 0,
    changes: Annotated[
        Path | None, typer.Option(metavar="FILE", help="With --key, write every change.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    from_: From = None,
    query: Query = None,
) -> None:
    """Say how a new source differs from an old one. Exit status 1 means that it does."""
    if changes and not key:
        raise typer.BadParameter("needs --key, to tell which rows belong together", param_hint="--changes")
    if changes:
        format_of("failures", changes)
        refuse_overwriting(changes, input_paths([old, new, schema]))
    with showing_progress("Comparing"):
        before, after = sources([old, new], from_, query)
        comparison = api.compare(
            before, after, schema, table=table, key=key or (), tolerance=tolerance, min_size=min_size
        )
    if as_json:
        print(json.dumps(comparison.to_dict()))
    else:
        say(comparison.verdict, "bold green" if comparison.same else "bold red")
        for line in comparison.harmonized:
            say(line, "dim")
        if not comparison.same:
            sizes = comparison.differences["size"].round_sig_figs(2)
            show_table(
                as_table(
                    comparison.differences.with_columns(sizes).select(
                        "size", "variable", "aspect", "description"
                    )
                )
            )
    if changes:
        with showing_progress(f"Writing {changes}"):
            written = save_table(comparison.changes, changes)
        note(f"Wrote {counted(written.rows, 'row')} to {changes}.")
    raise typer.Exit(PASSED if comparison.same else HAS_ERRORS)
