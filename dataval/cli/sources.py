"""Wherever a command takes a file, it takes a database URL too."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from typing import Annotated

import typer

from dataval.errors import DatavalError, ReadError
from dataval.readers.databases.database import Database, is_url
from dataval.readers.files import File
from dataval.support.phrases import first_line, needs_extra

From = Annotated[
    list[str] | None,
    typer.Option("--from", metavar="TABLE", help="The table of a database URL. Repeat it for several URLs."),
]
Query = Annotated[
    list[str] | None, typer.Option("--query", metavar="SQL", help="A SELECT, instead of --from.")
]

Input = str | Database | list[str]
"""A list of files is one table."""

STANDARD_INPUT = "-"
_CONNECT_SECONDS = 10


def sources(
    names: Sequence[str], tables: list[str] | None, queries: list[str] | None
) -> list[str | Database]:
    """One --from or --query serves every URL. Several serve the URLs in order."""
    urls = [name for name in names if is_url(name)]
    choices = tables or queries or []
    if tables and queries:
        raise DatavalError("Give --from or --query, not both.")
    if bool(urls) != bool(choices) or len(choices) not in (min(len(urls), 1), len(urls)):
        raise DatavalError("Each database URL needs --from TABLE or --query SQL, and these need a URL.")
    chosen = iter(choices * len(urls))
    return [
        name
        if not is_url(name)
        else Database(name, table=next(chosen))
        if tables
        else Database(name, query=next(chosen))
        for name in names
    ]


def sources_and_tables(
    names: Sequence[str], named: Mapping[str, str], tables: list[str] | None, queries: list[str] | None
) -> tuple[list[str | Database], dict[str, str | Database]]:
    """The inputs, and the tables of --table, none of which may share the --from of another URL."""
    everything = [*names, *named.values()]
    urls, unsettled = sum(map(is_url, everything)), [name for name in named if is_url(named[name])]
    if unsettled and len(tables or queries or ()) != urls:
        raise DatavalError(
            f"Say which table of its database --table {unsettled[0]} is. Give one --from TABLE "
            "or --query SQL for each URL: first those of the inputs, then those of --table."
        )
    given = sources(everything, tables, queries)
    return given[: len(names)], dict(zip(named, given[len(names) :], strict=True))


def combined(inputs: Sequence[str | Database]) -> list[str]:
    files = [name for name in inputs if isinstance(name, str) and name != STANDARD_INPUT]
    if len(files) < len(inputs):
        raise DatavalError("--combine takes files and folders, not a database or standard input.")
    return files


def label(source: Input) -> str:
    """A name for it that holds no password."""
    if isinstance(source, list):
        return "combined"
    if isinstance(source, Database):
        return source.table or ("query" if source.query else "database")
    return "stdin" if source == STANDARD_INPUT else source


def readable(source: Input) -> Input | File:
    """Standard input is taken in whole, because a pipe can be read only once."""
    if source != STANDARD_INPUT:
        return source
    try:
        return File(label(source), sys.stdin.buffer.read() if sys.stdin else b"")
    except OSError as error:
        raise ReadError(f"Cannot read {label(source)}: {error.strerror or error}.") from error


@contextmanager
def dask_executor(address: str | None) -> Iterator[Executor | None]:
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise DatavalError(needs_extra("--scheduler", "dask")) from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DatavalError(f"Cannot reach the Dask scheduler: {first_line(error)}") from None
    with client:
        yield client.get_executor(pure=False)
