"""`dataval history`"""

from pathlib import Path
from typing import Annotated

import polars as pl
import typer

from dataval import api
from dataval.cli.app import WorkspaceOption
from dataval.cli.terminal import note, show_table
from dataval.report.display import as_table
from dataval.support.phrases import counted


def history(
    schema: Annotated[str | None, typer.Option("--schema", "-s", help="Only this schema's runs.")] = None,
    last: Annotated[int, typer.Option(min=1, help="How many runs.")] = 20,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object a line per run.")] = False,
    delete: Annotated[
        list[int] | None, typer.Option(metavar="ID", help="Remove this run first. Repeat it for several.")
    ] = None,
    workspace: WorkspaceOption = Path("dataval-workspace"),
) -> None:
    """List the recorded runs."""
    if delete:
        note(f"Deleted {counted(api.delete_runs(delete, workspace=workspace), 'run')}.")
    name = Path(schema).stem if schema and schema.endswith((".yaml", ".yml")) else schema
    runs = api.history(name, workspace=workspace, last=last)
    if as_json:
        print(runs.write_ndjson(), end="")
    elif runs.is_empty():
        note(f"No runs are recorded in {workspace}. Add --record to `dataval validate`, or use the app.")
    else:
        shown = runs.with_columns(
            pl.col("at").dt.to_string("%Y-%m-%d %H:%M UTC"),
            pl.col("passed").replace_strict({True: "passed", False: "failed"}),
        )
        show_table(as_table(shown.rename({"passed": "verdict"})))
