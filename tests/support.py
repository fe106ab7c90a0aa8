"""What several test modules share."""

import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from unittest import mock

import pytest

from dataval.cli import main

COMMAND = [sys.executable, "-c", "from dataval.cli import main; main()"]
"""dataval as a process of its own."""


@dataclass
class Finished:
    status: int
    out: str
    err: str


def cli(*arguments):
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with (
        mock.patch("sys.argv", ["dataval", *map(str, arguments)]),
        redirect_stdout(out),
        redirect_stderr(err),
        pytest.raises(SystemExit) as exited,
    ):
        main()
    return Finished(exited.value.code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


def written(path, text):
    path.write_bytes(text.encode())
    return path


def failing(report):
    """The error findings, as {"variable:check": failed rows}."""
    errors = report.findings.filter(severity="error")
    return {
        f"{variable}:{check}": rows
        for variable, check, rows in errors["variable", "check", "failed_rows"].rows()
    }
