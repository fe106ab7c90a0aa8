"""What the arguments of `dataval validate` mean when the schema is for a set of tables."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from dataval.cli.sources import STANDARD_INPUT, Input, sources_and_tables
from dataval.cli.terminal import note
from dataval.errors import DatavalError
from dataval.readers.databases.database import Database, is_url
from dataval.report.places import files_by_table


def set_and_tables(
    names: Sequence[str], named: Mapping[str, str], tables: list[str] | None, queries: list[str] | None
) -> tuple[Input, dict[str, str | Database]]:
    """All the inputs are one set. --from and --query are only for the URLs of --table."""
    if (tables or queries) and not any(map(is_url, named.values())):
        raise DatavalError("A set finds its tables by name, without --from or --query. See --table NAME=URL.")
    if len(names) > 1 and any(is_url(name) or name == STANDARD_INPUT for name in names):
        raise DatavalError("A database or standard input is a whole set. Add other tables with --table.")
    source: Input = list(names) if len(names) > 1 else Database(names[0]) if is_url(names[0]) else names[0]
    return source, sources_and_tables([], named, tables, queries)[1]


def corrections_by_table(pattern: Path, tables: Collection[str]) -> dict[str, Path]:
    found = {table: path for table, path in files_by_table(pattern, tables).items() if path.exists()}
    if not found:
        note(f"No table has a file at {pattern}, so nothing is corrected.")
    return found
