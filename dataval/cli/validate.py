"""`dataval validate`"""

import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from dataval import api
from dataval.api.report import Report, outcome_of
from dataval.cli.advice import Advice
from dataval.cli.app import WorkspaceOption
from dataval.cli.loading import table_targets
from dataval.cli.process import COULD_NOT_RUN, HAS_ERRORS, PASSED
from dataval.cli.sets import corrections_by_table, set_and_tables
from dataval.cli.sources import (
    STANDARD_INPUT,
    From,
    Input,
    Query,
    combined,
    dask_executor,
    label,
    readable,
    sources_and_tables,
)
from dataval.cli.targets import for_input, targets_of, write_all
from dataval.cli.terminal import complain, showing_progress
from dataval.cli.verdicts import show_report
from dataval.engine.references import Tables
from dataval.errors import ReadError, WriteError
from dataval.readers import input_paths
from dataval.readers.databases.database import is_url
from dataval.readers.stacking.listing import names_several, would_list
from dataval.report.databases.modes import Mode
from dataval.report.summary import Outcome, Unreadable, as_dict
from dataval.schema.load import load_schema
from dataval.support.files import Inputs


def _output(help_text: str) -> Any:
    return typer.Option(
        metavar="FILE", help=help_text, rich_help_panel="Outputs (the extension picks the format)"
    )


def validate(
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE...", help="Files, folders, database URLs, or - for standard input."),
    ],
    schema: Annotated[Path, typer.Option("--schema", "-s", help="The schema file.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object a line per input.")] = False,
    combine: Annotated[bool, typer.Option("--combine", help="Check all the files as one table.")] = False,
    table: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=FILE", help="A table of the set, or one that a rule names."),
    ] = None,
    corrections: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Corrections to apply, or the corrected rejected rows."),
    ] = None,
    report: Annotated[Path | None, _output("The findings.")] = None,
    failures: Annotated[Path | None, _output("Every failing cell.")] = None,
    valid: Annotated[str | None, _output("The rows that pass, harmonized. Or a database URL.")] = None,
    to: Annotated[
        str | None,
        typer.Option(metavar="TABLE", help="The table for --valid URL. For a set, it takes {name}."),
    ] = None,
    mode: Annotated[
        Mode | None, typer.Option(help="For --to. The default, create, needs a new table.")
    ] = None,
    rejected: Annotated[Path | None, _output("The other rows as they came, with reasons.")] = None,
    data: Annotated[Path | None, _output("Every row, harmonized.")] = None,
    annotated: Annotated[
        Path | None, _output("A workbook with the failing cells marked, for the sender.")
    ] = None,
    save_corrections: Annotated[Path | None, _output("The corrections that were applied.")] = None,
    suggest_corrections: Annotated[
        Path | None, _output("Corrections that the data supports, to review.")
    ] = None,
    suggest_edits: Annotated[
        bool | None,
        typer.Option(
            help="Try edits to the schema. The default is to, unless a pipeline is writing outputs."
        ),
    ] = None,
    raw_csv: Annotated[
        bool, typer.Option("--raw-csv", help="No formula guard and no byte order mark.")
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
    With a schema for a set of tables, the inputs are one set, and {name} is a table's name.
    """
    loaded = load_schema(schema)
    if files.count(STANDARD_INPUT) > 1:
        raise typer.BadParameter("standard input can be read only once", param_hint=STANDARD_INPUT)
    named = _named_tables(table or [])
    inputs: Sequence[Input]
    own_corrections: Sequence[Path | Mapping[str, Path] | None]
    if loaded.tables:
        whole, given = set_and_tables(files, named, from_, query)
        inputs, own_corrections = [whole], [corrections and corrections_by_table(corrections, loaded.tables)]
    else:
        separate, given = sources_and_tables(files, named, from_, query)
        inputs = [combined(separate)] if combine else separate
        own_corrections = [corrections and for_input(corrections, label(source)) for source in inputs]
    tables = Tables(given)
    asked = {
        "report": report,
        "failures": failures,
        "valid": None if valid is None or is_url(valid) else Path(valid),
        "rejected": rejected,
        "data": data,
        "annotated": annotated,
        "save-corrections": save_corrections,
        "suggest-corrections": suggest_corrections,
    }
    outputs = {output: path for output, path in asked.items() if path}
    if corrections and len(inputs) > 1 and len(set(own_corrections)) == 1:
        raise typer.BadParameter("is for one input. Put {name} in its name", param_hint="--corrections")
    protected = Inputs(input_paths([schema, *files, *named.values(), *own_corrections]))
    targets = targets_of(outputs, list(map(label, inputs)), protected, raw_csv, loaded.tables)
    _refuse_outputs_among_inputs(files, [target.path for own in targets for target in own])
    loads = table_targets(valid, to, mode, inputs, list(given.values()), loaded.tables)

    if suggest_edits is None:
        # Trying edits can take longer than the job, so it is done only where a person is likely to read them.
        suggest_edits = sys.stdout.isatty() or not (outputs or valid)

    # Each input is finished before the next is opened, so that memory does not grow with their number.
    status, advice = PASSED, Advice(names_sources=len(inputs) > 1)
    written: set[Path] = set()
    for source, its_corrections, own_targets, own_loads in zip(
        inputs, own_corrections, targets, loads, strict=True
    ):
        checked: Report | Unreadable
        try:
            _refuse_own_outputs(source, written)
            with dask_executor(scheduler) as executor, showing_progress(f"Checking {label(source)}"):
                checked = api.validate(
                    readable(source),
                    loaded,
                    tables=tables,
                    corrections=its_corrections,
                    fail_fast=fail_fast,
                    executor=executor,
                    record=record and workspace,
                )
        except ReadError as error:
            complain(error)
            checked = Unreadable(label(source), str(error))
        outcome = outcome_of(checked) if isinstance(checked, Report) else checked
        if as_json:
            print(json.dumps(as_dict(outcome)))
        elif isinstance(checked, Report):
            show_report(checked)
            if suggest_edits:
                advice.add(checked)
        write_all(destinations := [*own_targets, *own_loads], outcome)
        written |= {target.path.resolve() for target in own_targets}
        status = max(status, _status(outcome), *(target.status for target in destinations))
    advice.show()
    raise typer.Exit(status)


def _named_tables(pairs: Sequence[str]) -> dict[str, str]:
    if any("=" not in pair or is_url(pair) for pair in pairs):
        raise typer.BadParameter("write NAME=FILE, such as brokers=brokers.csv", param_hint="--table")
    named = {name: file for name, _, file in (pair.partition("=") for pair in pairs)}
    if len(named) < len(pairs):
        raise typer.BadParameter(
            "give each name once. A folder or pattern is one table", param_hint="--table"
        )
    return named


def _refuse_outputs_among_inputs(names: Sequence[str], outputs: Sequence[Path]) -> None:
    for name in filter(names_several, names):
        if path := next((path for path in outputs if would_list(name, path)), None):
            raise WriteError(
                f"Cannot write {path}: the next run would read it as part of {name}. Write it elsewhere."
            )


def _refuse_own_outputs(source: Input, written: set[Path]) -> None:
    for path in input_paths([source]) if written else ():
        if path.resolve() in written and path.exists():
            raise ReadError(
                f"Cannot read {label(source)}: {path} is an output of this run. Write it elsewhere."
            )


def _status(outcome: Outcome) -> int:
    return COULD_NOT_RUN if isinstance(outcome, Unreadable) else PASSED if outcome.passed else HAS_ERRORS
