"""Draft a schema from a table. Types are checked against every row; what is merely observed only warns."""

import math
from collections import Counter
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

import polars as pl

from dataval.cells import MIXED, is_text, spelled_series
from dataval.engine.columns import ColumnRun
from dataval.engine.profile import Profile, Profiler
from dataval.engine.scan import Tallies, scan
from dataval.engine.watchers import Duplicates, Watch
from dataval.errors import ReadError
from dataval.guessing import Guess, firm_type, guess_type, own_type
from dataval.names import loose
from dataval.parsing import NUMBERS, ColumnType, Problem
from dataval.phrases import listed
from dataval.readers import Readable, open_source
from dataval.readers.header import Expected
from dataval.readers.matching import Match
from dataval.readers.source import Source, cell_column, well_shaped
from dataval.schema.checks import RESERVED_NAMES
from dataval.schema.load import parse_schema
from dataval.schema.model import Column, ReadOptions, Schema

_SAMPLE_ROWS = 5000
_FEWEST_ROWS_TO_GENERALIZE = 20
_LONGEST_LIST = 15
_WIDER: dict[ColumnType | None, ColumnType] = {"integer": "float", "float": "decimal", "date": "datetime"}
_PREAMBLE = """\
# A draft. The types fit every row of the file. The other rules are only what that file happened to
# hold, so they are warnings: delete those that are chance, and remove `severity` from those that are law.
"""


def infer_schema(source: Readable, *, read: ReadOptions | None = None) -> Schema:
    """A draft schema that the source passes. `to_yaml()` gives its text."""
    read = read or ReadOptions()
    table = open_source(source, Expected(read))
    names = _names(table)
    sample = well_shaped(next(iter(table.all_batches()), table.empty_batch()))
    sample = sample.head(_SAMPLE_ROWS)
    loose_cells = [p for p in names if not table.typed or table.dtypes[p] == MIXED]
    guesses = {
        p: guess_type(read, table, p, sample[cell_column(p)]) if p in loose_cells else None for p in names
    }
    types = {position: _first_type(table, position, guess) for position, guess in guesses.items()}
    keys = {position for position in names if _may_be_key(sample[cell_column(position)], types[position])}

    tallies = Tallies()
    while True:
        runs = {
            p: ColumnRun(names[p], Column(type=types[p]), Match(p), table, read, True, False) for p in names
        }
        plans = {position: run.plan for position, run in runs.items() if run.plan}
        profiles = {position: Profiler.watch(plan) for position, plan in plans.items()}
        repeats = {position: Watch((plans[position],), "unique", Duplicates) for position in keys}
        tallies = scan(table, list(plans.values()), [*profiles.values(), *repeats.values()], tallies)
        settled = dict(types)
        for position, plan in plans.items():
            tally, profile = tallies.columns[plan], tallies.watched[profiles[position]]
            if failed := tally.problems.total() - tally.problems[Problem.ERROR_CELL]:
                share, best = profile.filled / (profile.filled + failed), guesses[position]
                if best is None or best.share == 1 or share > best.share:
                    offenders = [tally.cast.examples() or tally.ambiguous.examples()]
                    guesses[position] = Guess(plan.type or "string", share, offenders, not tally.cast.count)
                types[position] = _WIDER.get(plan.type, "string") if position in loose_cells else None
            elif profile.has_codes and plan.type in NUMBERS:
                types[position], guesses[position] = "string", None
        if settled == types:
            break

    columns = {}
    for position, name in names.items():
        is_key = position in repeats and not tallies.watched[repeats[position]].count
        columns[name] = _keys(types[position], tallies.watched[profiles[position]], is_key)
    offers = {names[p]: guess for p, guess in guesses.items() if guess and types[p] == "string"}
    return _drafted(source, table, read, columns, offers)


def _names(table: Source) -> dict[int, str]:
    """Headers that are blank or repeated cannot be named, and stay extra columns."""
    exact, alike = Counter(table.header), Counter(map(loose, table.header))
    names = {
        position: " ".join(header.split()) if alike[loose(header)] == 1 and loose(header) else header
        for position, header in enumerate(table.header)
        if header.strip() and exact[header] == 1 and header.strip() not in RESERVED_NAMES
    }
    if not names:
        raise ReadError(f"Cannot draft a schema from {table.name}: it has no named column. Add a header row.")
    return names


def _first_type(table: Source, position: int, guess: Guess | None) -> ColumnType | None:
    if declared := firm_type(table, position):
        return declared
    if guess:
        return guess.type if guess.share == 1 or guess.ambiguous else "string"
    return "string" if table.dtypes[position] == MIXED else own_type(table.dtypes[position])


def _may_be_key(cells: pl.Series, column_type: ColumnType | None) -> bool:
    enough = len(cells) >= _FEWEST_ROWS_TO_GENERALIZE and not cells.has_nulls()
    return enough and column_type in ("integer", "string") and cells.n_unique() == len(cells)


def observed_rules(column_type: ColumnType | None, profile: Profile, is_key: bool) -> dict[str, Any]:
    """The rules that a column happens to keep, as YAML values."""
    rules: dict[str, Any] = {}
    if profile.filled and not profile.empty:
        rules["nullable"] = "false"
    if is_key:
        rules["unique"] = "true"
    elif profile.low is not None and column_type is not None:
        rules["range"] = spelled_series(pl.Series([profile.low, profile.high])).to_list()
    counts = profile.counts
    is_short = counts is not None and counts.height <= min(_LONGEST_LIST, profile.filled // 4)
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
) -> Schema:
    from dataval.schema.emit import as_text, dump  # Validating has no need of ruamel.yaml.

    options = as_text(read.model_dump(exclude_defaults=True))

    def text() -> str:
        tree = {
            "name": PurePath(table.name.rpartition(": ")[2]).stem,
            **({"read": options} if options else {}),
        }
        lines = [_PREAMBLE, dump(tree), "schema:\n"]
        for name, keys in columns.items():
            lines += [f"  # {describe_offer(offers[name])}\n"] if name in offers else []
            lines.append(dump({"schema": {name: keys}}).removeprefix("schema:\n"))
        return "".join(lines)

    schema = parse_schema(text())
    if len(table.layout.sheets) > 1 and open_source(source, Expected.of(schema)).notices != table.notices:
        options["sheet"] = str(table.layout.sheet)
        return parse_schema(text())
    return schema


def describe_offer(guess: Guess) -> str:
    examples = " ".join(listed(guess.offenders, 5).split())
    printable = "".join(filter(str.isprintable, examples))
    if guess.ambiguous:
        return f"Could be type {guess.type}, once the schema says how to read: {printable}"
    share = math.floor(guess.share * 1000) / 10
    return f"Could be type {guess.type}: {share:g}% of its values are. The others: {printable}"
