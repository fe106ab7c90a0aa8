"""The database tables that `dataval validate` writes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import typer

from dataval.cli.sources import Input, label
from dataval.cli.targets import Destination, with_name
from dataval.errors import WriteError
from dataval.readers.databases.database import Database, is_url
from dataval.report.databases.modes import Mode
from dataval.report.outputs import Output
from dataval.report.rows import Batches
from dataval.report.summary import Outcome, Unreadable
from dataval.report.tables import Written


@dataclass
class TableTarget(Destination):
    """A table for the valid rows of one input, or one for each table of a set."""

    database: Database
    mode: Mode
    inputs: list[Database]
    is_set: bool = False

    @property
    def output(self) -> Output:
        return "valid"

    @property
    def place(self) -> str:
        return "the tables" if self.is_set else f"the table {self.database.table}"

    def add(self, outcome: Outcome, batches: Batches | None) -> Written:
        from dataval.report.databases.load import load  # SQLAlchemy is slow to import.

        assert not isinstance(outcome, Unreadable)
        return load(outcome, self.database, self.mode, self.inputs, batches)


def table_targets(
    url: str | None,
    table: str | None,
    mode: Mode | None,
    inputs: Sequence[Input],
    other_inputs: Sequence[Input],
    set_tables: Collection[str] = (),
) -> list[list[TableTarget]]:
    """For each input, the table that it goes into, if --valid is a URL."""
    if url is None or not is_url(url):
        if table is not None or mode:
            raise typer.BadParameter("needs a database URL after --valid", param_hint="--to or --mode")
        return [[] for _ in inputs]
    if not table and not set_tables:
        raise typer.BadParameter("a database URL needs --to TABLE", param_hint="--valid")
    from dataval.report.databases.load import address_of  # SQLAlchemy is slow to import.

    address_of(database := Database(url, table=table), set_tables)
    if set_tables:  # Its result knows which tables it has read.
        return [[TableTarget(database, mode or "create", [], is_set=True)]]
    names = [with_name(str(table), label(source)) for source in inputs]
    if len({name.casefold() for name in names}) < len(names):
        raise WriteError(
            "--to would mix the rows of several inputs in one table. "
            "Put {name} in it and give the inputs different names, or give their folder as one input."
        )
    read = [source for source in (*inputs, *other_inputs) if isinstance(source, Database)]
    return [[TableTarget(Database(url, table=name), mode or "create", read)] for name in names]
