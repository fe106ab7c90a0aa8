"""`dataval validate`"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from dataval import api
from dataval.api.report import Report
from dataval.cli.app import WorkspaceOption
from dataval.cli.sources import From, Query, dask_executor, label, sources
from dataval.cli.terminal import (
    COULD_NOT_RUN,
    HAS_ERRORS,
    PASSED,
    complain,
    note,
    say,
    show_findings,
    showing_progress,
)
from dataval.errors import DatavalError, ReadError, WriteError
from dataval.files import refuse_overwriting, refuse_unwritable
from dataval.phrases import counted, listed
from dataval.readers import input_paths
from dataval.readers.database import is_url
from dataval.references import Tables
from dataval.report.outputs import COMBINABLE, Output, format_of, save
from dataval.report.summary import Result, Unreadable
from dataval.schema.load import load_schema
from dataval.suggest.suggestion import keys_to_set

_NAME = "{name}"


def _output(help_text: str) -> Any:
    return typer.Option(
        metavar="FILE", help=help_text, rich_help_panel="Outputs (the extension picks the format)"
    )


def validate(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Files, folders or database URLs.")],
    schema: Annotated[Path, typer.Option("--schema", "-s", help="The schema file.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object a line per input.")] = False,
    table: Annotated[
        list[str] | None, typer.Option(metavar="NAME=FILE", help="A table that a `references` rule names.")
    ] = None,
    report: Annotated[Path | None, _output("The findings.")] = None,
    failures: Annotated[Path | None, _output("Every failing cell.")] = None,
    valid: Annotated[Path | None, _output("The rows that pass, harmonized.")] = None,
    rejected: Annotated[Path | None, _output("The other rows as they came, with reasons.")] = None,
    data: Annotated[Path | None, _output("Every row, harmonized.")] = None,
    annotated: Annotated[
        Path | None, _output("A workbook with the failing cells marked, for the sender.")
    ] = None,
    raw_csv: Annotated[
        bool, typer.Option("--raw-csv", help="Do not guard text that looks like a formula.")
    ] = False,
    from_: From = None,
    query: Query = None,
    fail_fast: Annotated[
        bool, typer.Option("--fail-fast", help="Stop at the first batch with an error.")
    ] = False,
    record: Annotated[bool, typer.Option("--record", help="Add each run to the history.")] = False,
    workspace: WorkspaceOption = Path("dataval-workspace"),
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Read on this Dask cluster.")
    ] = None,
) -> None:
    """Harmonize tables and check them against a schema.

    With several inputs, put {name} in an output's name to get one file for each.
    """
    loaded = load_schema(schema)
    named = _named_tables(table or [])
    given = sources([*files, *named.values()], from_, query)
    inputs, tables = given[: len(files)], Tables(dict(zip(named, given[len(files) :], strict=True)))
    asked: dict[Output, Path | None] = {
        "report": report,
        "failures": failures,
        "valid": valid,
        "rejected": rejected,
        "data": data,
        "annotated": annotated,
    }
    outputs = {output: path for output, path in asked.items() if path}
    targets = _targets(outputs, list(map(label, inputs)), input_paths([schema, *files, *named.values()]))

    results: list[Result] = []
    for source in inputs:
        try:
            with dask_executor(scheduler) as executor, showing_progress(f"Checking {label(source)}"):
                results.append(
                    api.validate(
                        source,
                        loaded,
                        tables=tables,
                        fail_fast=fail_fast,
                        executor=executor,
                        record=record and workspace,
                    )
                )
        except ReadError as error:
            complain(error)
            results.append(Unreadable(label(source), str(error)))
        if as_json:
            print(json.dumps(results[-1].to_dict()), flush=True)
        elif isinstance(result := results[-1], Report):
            _show(result)

    statuses = [
        _write([results[index] for index in indices], output, path, raw_csv)
        for path, (output, indices) in targets.items()
    ]
    raise typer.Exit(max([*statuses, *map(_status, results)]))


def _write(results: Sequence[Result], output: Output, path: Path, raw_csv: bool) -> int:
    """One output that cannot be written does not stop the others."""
    if output not in COMBINABLE and isinstance(results[0], Unreadable):
        note(f"Did not write {path}: its input could not be read.")
        return COULD_NOT_RUN
    try:
        with showing_progress(f"Writing {path}"):
            written = save(results, output, path, raw_csv and output not in COMBINABLE)
    except DatavalError as error:
        complain(error if str(path) in str(error) else f"Did not write {path}. {error}")
        return COULD_NOT_RUN
    guarded = f" {counted(written.guarded_cells, 'cell')} that a spreadsheet would run got a leading '."
    lines = counted(written.rows, "finding" if output == "report" else "row")
    note(f"Wrote {lines} to {path}.{guarded if written.guarded_cells else ''}")
    return PASSED


def _named_tables(pairs: Sequence[str]) -> dict[str, str]:
    if any("=" not in pair or is_url(pair) for pair in pairs):
        raise typer.BadParameter("write NAME=FILE, such as brokers=brokers.csv", param_hint="--table")
    return {name: file for name, _, file in (pair.partition("=") for pair in pairs)}


def _status(result: Result) -> int:
    return COULD_NOT_RUN if isinstance(result, Unreadable) else PASSED if result.passed else HAS_ERRORS


def _targets(
    outputs: dict[Output, Path], files: Sequence[str], protected: Sequence[Path]
) -> dict[Path, tuple[Output, list[int]]]:
    """Each file to write, with what goes into it. Mistakes are refused before any row is read."""
    targets: dict[Path, tuple[Output, list[int]]] = {}
    for output, pattern in outputs.items():
        format_of(output, pattern)
        for index, file in enumerate(files):
            path = Path(str(pattern).replace(_NAME, Path(file.removesuffix(".gz")).stem))
            refuse_overwriting(path, protected)
            refuse_unwritable(path)
            path = next((other for other in targets if other.resolve() == path.resolve()), path)
            owner, inputs = targets.setdefault(path, (output, []))
            if owner != output:
                raise WriteError(f"--{owner} and --{output} both name {path}. Give each its own file.")
            if inputs and output not in COMBINABLE:
                advice = (
                    "Give the inputs different names" if _NAME in str(pattern) else f"Put {_NAME} in its name"
                )
                raise WriteError(f"--{output} would mix the rows of several inputs in {path}. {advice}.")
            inputs.append(index)
    return targets


def _show(report: Report) -> None:
    say(f"{report.source}: {report.verdict}", "bold green" if report.passed else "bold red")
    say(_changes_line(report), "dim")
    if report.findings.height:
        show_findings(report.findings)
    with showing_progress("Trying fixes"):
        suggestions = report.suggestions()
    if suggestions:
        say("Suggested edits to the schema. None has been applied.", "bold")
        for suggestion, keys in zip(suggestions, keys_to_set(report.run.schema, suggestions), strict=True):
            say(f"  {suggestion}")
            say(f"      {keys}", "dim")


def _changes_line(report: Report) -> str:
    parts = []
    for (action,), changes in report.changes.group_by("action", maintain_order=True):
        if action == "Read":
            parts.append(f"Read as {changes['details'][0]}")
        elif action in ("Rename", "Extra", "Cast"):
            parts.append(f"{action}: {counted(changes.height, 'column')}")
        else:
            cells = counted(int(changes["cells"].sum()), "cell")
            parts.append(f"{action}: {cells} in {listed(changes['variable'].to_list(), 3)}")
    return ". ".join(parts) + "."
