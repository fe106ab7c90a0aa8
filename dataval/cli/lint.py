"""`dataval lint`"""

from pathlib import Path
from typing import Annotated

import typer

from dataval.cli.process import COULD_NOT_RUN, HAS_ERRORS, PASSED
from dataval.cli.terminal import complain, say
from dataval.errors import SchemaError
from dataval.schema import load
from dataval.support.phrases import counted


def lint(schemas: Annotated[list[Path], typer.Argument(metavar="SCHEMA...", help="Schema files.")]) -> None:
    """List the faults of schemas, and hints that do not block."""
    raise typer.Exit(max([_lint(path) for path in schemas]))


def _lint(path: Path) -> int:
    try:
        text = load.read_schema_text(path)
    except SchemaError as error:
        complain(error)
        return COULD_NOT_RUN
    try:
        hints = load.lint(text, str(path))
    except SchemaError as error:
        say(error)
        return HAS_ERRORS
    say(f"{path} has no faults" + (f", and {counted(len(hints), 'hint')}:" if hints else "."))
    for hint in hints:
        say(f"  {hint}")
    return PASSED
