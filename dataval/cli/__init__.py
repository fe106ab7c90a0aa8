"""The `dataval` command. Exit status: 0 passed, 1 the data has errors, 2 could not run."""

import gc
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from dataval.cli import app, compare, history, lint, schemas, validate
from dataval.cli.process import COULD_NOT_RUN, INTERRUPTED, crashes_as, interruptible, unfailing_streams
from dataval.cli.terminal import complain
from dataval.errors import DatavalError
from dataval.readers.probe import probing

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
    # Typer would end with status 1 on these two, as if they came from the terminal.
    commands.command(name)(crashes_as(COULD_NOT_RUN, (EOFError, BrokenPipeError))(command))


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
    with unfailing_streams() as raise_if_lost, crashes_as(COULD_NOT_RUN):
        try:
            try:
                with interruptible(), probing():
                    # On Windows, Typer would expand a quoted pattern, and the $$ of a password.
                    commands(prog_name="dataval", windows_expand_args=False)
            finally:
                raise_if_lost()
        except DatavalError as error:
            complain(error)
            sys.exit(COULD_NOT_RUN)
        except KeyboardInterrupt:
            sys.exit(INTERRUPTED)
