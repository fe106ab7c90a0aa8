"""The `dataval` command. Exit status: 0 passed, 1 the data has errors, 2 could not run."""

import gc
import sys
import traceback
from collections.abc import Callable
from typing import Annotated

import typer

from dataval.cli import app, compare, history, lint, schemas, validate
from dataval.cli.terminal import COULD_NOT_RUN, complain
from dataval.errors import DatavalError

commands = typer.Typer(
    help="Harmonize and validate tables against one YAML schema.",
    epilog="Exit status: 0 passed, 1 has errors, 2 could not run.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
_COMMANDS: dict[str, Callable[..., None]] = {
    "app": app.app,
    "validate": validate.validate,
    "lint": lint.lint,
    "infer": schemas.infer,
    "import": schemas.import_,
    "export": schemas.export,
    "template": schemas.template,
    "compare": compare.compare,
    "history": history.history,
    "json-schema": schemas.editor_schema,
}
for name, command in _COMMANDS.items():
    commands.command(name)(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"dataval {version('dataval')}")
        raise typer.Exit


@commands.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    gc.freeze()  # What the imports made lives to the end, so scanning it only slows the run and the exit.
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")  # A Windows pipe cannot hold every letter.
    try:
        commands(prog_name="dataval")
    except DatavalError as error:
        complain(error)
        sys.exit(COULD_NOT_RUN)
    except Exception:  # noqa: BLE001 - Python's own status for a crash is 1, which means "has errors".
        traceback.print_exc()
        sys.exit(COULD_NOT_RUN)
