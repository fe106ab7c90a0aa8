"""Draft a schema from a table. Types are checked against every row; what is merely observed only warns."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from dataval.cells import MIXED, is_text, series_as_text
from dataval.drafting.guessing import MOST_OFFENDERS, Guess, firm_type, guess_type, own_type
from dataval.drafting.near_rules import (
    MOST_DUPLICATES,
    SHORT_LIST,
    NearRule,
    column_candidates,
    failing_rows,
    table_candidates,
)
from dataval.drafting.profile import SAMPLE_ROWS, Profile, profiles_of
from dataval.engine.execute import check
from dataval.errors import ReadError
from dataval.parsing import NUMBERS, ColumnType, Problem
from dataval.readers import Readable, open_source
from dataval.readers.batches import MEMBER, cell_column, well_shaped
from dataval.readers.layout.header import LayoutHints
from dataval.readers.source import Source, SourceColumn
from dataval.rules.failures import Failures
from dataval.schema.checks import RESERVED_NAMES
from dataval.schema.load import parse_schema
from dataval.schema.model import EVERY_SHEET, Column, ReadOptions, Schema
from dataval.support.names import loose
from dataval.support.phrases import listed

_FEWEST_ROWS_TO_GENERALIZE = 20
_WIDER: dict[ColumnType | None, ColumnType] = {"integer": "float", "float": "decimal", "date": "datetime"}
_PREAMBLE = """\
# A draft. The types fit every row of the file. The other rules are only what that file happened to
# hold, or nearly hold, so they are warnings. Delete those that are chance, and remove `severity` from laws.
"""


def infer_schema(source: Readable, *, read: ReadOptions | None = None) -> Schema:
    """A draft schema that the source passes. `to_yaml()` gives its text."""
    read = read or ReadOptions()
    table, read = _with_like_sheets(open_source(source, LayoutHints(read)), read)
    positions = {name: position for position, name in _names(table).items()}
    columns = {name: table.columns[position] for name, position in positions.items()}
    samples = _first_cells(table, list(positions.values()))
    first = {name: samples[position] for name, position in positions.items()}
    is_text_like = {name: not column.is_typed or column.dtype == MIXED for name, column in columns.items()}
    guesses = {
        name: guess_type(read, columns[name], first[name]) if is_text_like[name] else None for name in columns
    }
    types = {name: _first_type(columns[name], guess) for name, guess in guesses.items()}
    keys = {name for name in columns if _may_be_key(first[name], types[name])}

    optional = {name for name, column in columns.items() if column.stacked and column.stacked.lacking()}

    profiles: dict[str, Profile] = {}
    duplicates: dict[str, int] = {}
    due = list(columns)
    while due:
        wanted = {
            name: Column.model_validate(
                {"type": types[name], "unique": name in keys, "optional": name in optional}
            )
            for name in due
        }
        result = check(table, Schema.model_construct(columns=wanted, read=read), positions=positions)
        profiles |= profiles_of(result)
        duplicates |= {name: failing_rows(result, _as_key(name)) for name in due if name in keys}
        for name in due:
            tally, profile = result.columns[name].tally, profiles[name]
            if tally and (failed := tally.problems.total() - tally.problems[Problem.ERROR_CELL]):
                share, best = profile.filled / (profile.filled + failed), guesses[name]
                if best is None or best.share == 1 or share > best.share:
                    offenders = _offenders(tally.cast if tally.cast.count else tally.ambiguous)
                    guesses[name] = Guess(types[name] or "string", share, offenders, not tally.cast.count)
                types[name] = _WIDER.get(types[name], "string") if is_text_like[name] else None
            elif profile.has_codes and types[name] in NUMBERS:
                types[name], guesses[name] = "string", None
        due = [name for name in due if types[name] != wanted[name].type]

    drafted = {name: _keys(types[name], profiles[name], duplicates.get(name) == 0) for name in columns}
    drafted |= {name: drafted[name] | {"optional": "true"} for name in optional}
    offers = {name: guess for name, guess in guesses.items() if guess and types[name] == "string"}
    rows = next(iter(profiles.values())).rows
    candidates = [_as_key(name, count) for name, count in duplicates.items()]
    candidates += [
        rule
        for name in columns
        for rule in column_candidates(name, types[name], profiles[name], offers.get(name))
    ]
    sample = {name: profile.sample for name, profile in profiles.items() if len(profile.sample)}
    candidates += table_candidates(sample, all(len(cells) == rows for cells in sample.values()))
    rules = []
    bare = {name: {"type": types[name], "optional": name in optional} for name in columns}
    for rule, failing in _tried(
        candidates if rows >= _FEWEST_ROWS_TO_GENERALIZE else [], table, read, bare, positions
    ):
        if message := rule.message(failing, rows):
            grade = {"severity": "warning", "message": message}
            if rule.column is None:
                rules.append(rule.keys | grade)
            else:
                drafted[rule.column] |= {key: {"value": value} | grade for key, value in rule.keys.items()}
    return _drafted(source, table, read, drafted, offers, rules)


def _offenders(failures: Failures) -> list[str]:
    values = failures.values
    return (
        [failures.examples()]
        if values is None
        else series_as_text(values["raw"]).head(MOST_OFFENDERS).to_list()
    )


def _as_key(name: str, failing: int | None = None) -> NearRule:
    return NearRule(
        name, {"unique": "true"}, "\0 of rows have a value of their own", MOST_DUPLICATES, failing
    )


def _tried(
    candidates: Sequence[NearRule],
    table: Source,
    read: ReadOptions,
    columns: Mapping[str, Any],
    positions: Mapping[str, int],
) -> Iterator[tuple[NearRule, int]]:
    """Each with its failing rows in the whole table, from one reading."""
    untried = [rule for rule in candidates if rule.failing is None]
    keys = {name: dict(own) for name, own in columns.items()}
    for rule in (rule for rule in untried if rule.column):
        keys[str(rule.column)] |= rule.keys
    schema = Schema.model_validate(
        {"schema": keys, "read": read, "rules": [r.keys for r in untried if not r.column]}
    )
    used = {
        *(str(r.column) for r in untried if r.column),
        *(name for r in schema.rules for name in r.columns(schema.types)),
    }
    result = check(table, schema, positions=positions, only=used) if untried else None
    for rule in candidates:
        yield rule, failing_rows(result, rule) if result and rule.failing is None else rule.failing or 0


def _with_like_sheets(table: Source, read: ReadOptions) -> tuple[Source, ReadOptions]:
    """A workbook with the same columns on several sheets, such as one for each month, is all of those."""
    if (
        read.sheet
        or len(table.notes.layout.sheets) < 2
        or table.origin.members
        or len(table.origin.files) != 1
    ):
        return table, read
    every = read.model_copy(update={"sheet": EVERY_SHEET})
    stack = open_source(table.origin.files[0], LayoutHints(every))
    headers = [frozenset(map(loose, member.header)) for member in stack.origin.members]
    return (stack, every) if len(headers) > len(set(headers)) else (table, read)


def _first_cells(table: Source, positions: list[int]) -> dict[int, pl.Series]:
    """Each column's first cells. In a stack, they come from the first members that have it."""
    cells: dict[int, pl.Series] = {}
    for batch in map(well_shaped, chain(table.read(), [table.empty_batch()])):
        for position in positions:
            own, stacked = batch[cell_column(position)], table.columns[position].stacked
            own = own.filter(~batch[MEMBER].is_in(stacked.lacking())) if stacked else own
            if not len(cells.get(position, ())):
                cells[position] = own.head(SAMPLE_ROWS)
        if all(map(len, cells.values())):
            break
    return cells


def _names(table: Source) -> dict[int, str]:
    """Headers that are blank or repeated cannot be named, and stay extra columns."""
    exact, alike = Counter(table.header), Counter(map(loose, table.header))
    names = {
        position: " ".join(header.split()) if alike[loose(header)] == 1 and loose(header) else header
        for position, header in enumerate(table.header)
        if header.strip() and exact[header] == 1 and header.strip() not in RESERVED_NAMES
    }
    if not names:
        raise ReadError(
            f"Cannot draft a schema from {table.origin.name}: no column has a name of its own. "
            "Add a header row, or rename the repeated headers."
        )
    return names


def _first_type(column: SourceColumn, guess: Guess | None) -> ColumnType | None:
    if declared := firm_type(column):
        return declared
    if guess:
        return guess.type if guess.share == 1 or guess.ambiguous else "string"
    return "string" if column.dtype == MIXED else own_type(column.dtype)


def _may_be_key(cells: pl.Series, column_type: ColumnType | None) -> bool:
    enough = len(cells) >= _FEWEST_ROWS_TO_GENERALIZE and not cells.has_nulls()
    return (
        enough
        and column_type in ("integer", "string")
        and cells.n_unique() >= len(cells) - max(MOST_DUPLICATES * len(cells), 1)
    )


def observed_rules(column_type: ColumnType | None, profile: Profile, is_key: bool) -> dict[str, Any]:
    """The rules that a column happens to keep, as YAML values."""
    rules: dict[str, Any] = {}
    if profile.filled and not profile.empty:
        rules["nullable"] = "false"
    if is_key:
        rules["unique"] = "true"
    elif profile.low is not None and column_type is not None:
        rules["range"] = series_as_text(pl.Series([profile.low, profile.high])).to_list()
    counts = profile.counts
    is_short = counts is not None and counts.height <= min(SHORT_LIST, profile.filled // 4)
    if counts is not None and is_short and is_text(counts["value"].dtype):
        rules["allowed_value"] = sorted(counts["value"].to_list())
    return rules


def _keys(column_type: ColumnType | None, profile: Profile, is_key: bool) -> dict[str, Any]:
    keys: dict[str, Any] = {"type": column_type} if column_type else {}
    if profile.rows < _FEWEST_ROWS_TO_GENERALIZE:
        return keys
    rules = observed_rules(column_type, profile, is_key)
    if column_type not in NUMBERS:
        rules.pop("range", None)  # Next month's dates are sure to be later.
    return keys | {key: {"value": value, "severity": "warning"} for key, value in rules.items()}


def _drafted(
    source: Readable,
    table: Source,
    read: ReadOptions,
    columns: Mapping[str, Any],
    offers: Mapping[str, Guess],
    rules: Sequence[Mapping[str, Any]],
) -> Schema:
    from dataval.schema.emit import dump, text_tree  # Validating has no need of ruamel.yaml.

    options = text_tree(read.model_dump(exclude_defaults=True))

    def text() -> str:
        tree = {
            "name": _name(table),
            **({"read": options} if options else {}),
        }
        lines = [_PREAMBLE, dump(tree), "schema:\n"]
        for name, keys in columns.items():
            lines += [f"  # {describe_offer(offers[name])}\n"] if name in offers else []
            lines.append(dump({"schema": {name: keys}}).removeprefix("schema:\n"))
        return "".join([*lines, dump({"rules": list(rules)}) if rules else ""])

    schema = parse_schema(text())
    if (
        len(table.notes.layout.sheets) > 1
        and not table.origin.members
        and open_source(source, LayoutHints.of(schema)).notes.notices != table.notes.notices
    ):
        options["sheet"] = str(table.notes.layout.sheet)
        return parse_schema(text())
    return schema


def _name(table: Source) -> str:
    """That of the file, table or folder. Files that were picked out have none in common."""
    name = table.origin.name
    is_picked = len(table.origin.files) > 1 and not Path(name).is_dir()
    return "combined" if is_picked else Path(name.rpartition(": ")[2]).stem


def describe_offer(guess: Guess) -> str:
    examples = " ".join(listed(guess.offenders, 5).split())
    printable = "".join(filter(str.isprintable, examples))
    if guess.ambiguous:
        return f"Could be type {guess.type}, once the schema says how to read: {printable}"
    share = math.floor(guess.share * 1000) / 10
    return f"Could be type {guess.type}: {share:g}% of its values are. The others: {printable}"
