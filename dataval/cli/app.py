"""`dataval app`"""

import os
import runpy
import sys
from pathlib import Path
from typing import Annotated

import typer

from dataval.cli.terminal import note
from dataval.workspace import APP_FOLDER, WORKSPACE_VARIABLE

WorkspaceOption = Annotated[
    Path,
    typer.Option(
        envvar=WORKSPACE_VARIABLE, file_okay=False, help="The folder for saved schemas and history."
    ),
]


def app(
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="Default: the first free one from 8501.")
    ] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    workspace: WorkspaceOption = Path("dataval-workspace"),
) -> None:
    """Open the app in your browser."""
    if host not in ("127.0.0.1", "localhost", "::1"):
        note(f"There is no login: anyone who can reach {host} can read and change the saved schemas.")
    os.environ[WORKSPACE_VARIABLE] = str(workspace.absolute())
    # Given a browser address, Streamlit does not ask the internet for this machine's.
    shown = "localhost" if host in ("0.0.0.0", "::") else host
    options = [f"--server.address={host}", f"--browser.serverAddress={shown}"]
    options += [f"--server.port={port}"] if port else []
    sys.argv = ["streamlit", "run", str(APP_FOLDER / "app.py"), *options]
    runpy.run_module("streamlit", run_name="__main__")
