"""Where the tables of a set are written: all in one place, or each in its own through `{name}`."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path

from dataval.engine.sets import SetResult
from dataval.errors import WriteError
from dataval.report.outputs import Output, format_of, holds_a_set
from dataval.report.summary import Outcome

NAME = "{name}"


def places_of(output: Output, pattern: Path, tables: Collection[str]) -> dict[str | None, Path]:
    """The file for each table. None stands for the whole run, as it always does without `tables`."""
    kind = format_of(output, pattern)
    if not tables or (NAME not in str(pattern) and holds_a_set(output, kind)):
        return {None: pattern}
    return dict(
        files_by_table(pattern, tables, ", or write one .xlsx workbook" * holds_a_set(output, "xlsx")).items()
    )


def files_by_table(pattern: Path, tables: Collection[str], other_advice: str = "") -> dict[str, Path]:
    if NAME not in str(pattern):
        raise WriteError(f"{pattern} cannot hold a set of tables. Put {NAME} in its name{other_advice}.")
    # A table's name must not lead to another folder.
    paths = {table: Path(str(pattern).replace(NAME, re.sub(r"[/\\:\0]|^\.", "_", table))) for table in tables}
    _refuse_shared(map(str, paths.values()))
    return paths


def names_by_table(pattern: str | None, tables: Collection[str]) -> dict[str, str]:
    """What each table is called in a database."""
    names = {table: (pattern or NAME).replace(NAME, table) for table in tables}
    if pattern and NAME not in pattern and len(names) > 1:
        raise WriteError(f"One database table cannot hold a set. Put {NAME} in its name, or leave it out.")
    _refuse_shared(names.values())
    return names


def part_of(outcome: Outcome, table: str | None) -> Outcome:
    return outcome.tables[table] if table is not None and isinstance(outcome, SetResult) else outcome


def _refuse_shared(places: Iterable[str]) -> None:
    """Many disks and databases ignore case."""
    seen = set()
    for place in places:
        if place.casefold() in seen:
            raise WriteError(f"Two tables would go to {place}. Rename one in the schema.")
        seen.add(place.casefold())
