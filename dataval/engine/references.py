"""Read what rules and formulas need of other tables."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import and_
from typing import NamedTuple
from weakref import WeakKeyDictionary

import polars as pl

from dataval.cells import detached
from dataval.engine.execute import Asking, Options, check
from dataval.engine.findings import Code, Finding
from dataval.engine.plan import PlannedColumn
from dataval.engine.result import Result
from dataval.engine.stream import JudgedBatch
from dataval.readers import Readable, open_source
from dataval.readers.corrected.source import original_of
from dataval.readers.layout.header import LayoutHints
from dataval.readers.replay import Replay
from dataval.readers.source import Source
from dataval.rules.accumulators import Breach, NotRun
from dataval.rules.other_rows import OtherRows
from dataval.rules.scope import Need
from dataval.schema.model import Column, ReadOptions, Schema
from dataval.support.phrases import counted, listed

# Not `default`, which would make a key out of an empty cell.
_COLUMN_KEYS = {"type", "trim", "replace", "case", "map", "missing", "date_format", "decimal_mark", "round"}
_VALUE_OPTIONS = {"day_first", "decimal_mark", "missing"}
_FORMATS = {"date_format", "decimal_mark"}
_MOST_KEPT = 32


@dataclass(eq=False)
class Tables:
    """Named tables. What is needed of a table is read once, however many runs ask for it."""

    sources: Mapping[str, Readable] = field(default_factory=dict)
    _read: dict[object, OtherRows | NotRun] = field(default_factory=dict)
    _streams: dict[str, Replay] = field(default_factory=dict)
    _harmonized: WeakKeyDictionary[Source, dict[object, OtherRows | NotRun]] = field(
        default_factory=WeakKeyDictionary
    )

    def rows(self, need: Need, asking: Asking) -> OtherRows | NotRun:
        """A table without a schema has its keys cleaned and parsed like the columns that refer to them."""
        if (name := need.table) is None:
            return self.harmonized(need, asking)
        if name not in self.sources:
            how = f"Supply it with --table {name}=FILE, with tables= in Python, or on the app's Data page"
            return NotRun(f"the table {name} was not supplied. {how}")
        own, read = _for_casts(asking).plan(need.own).columns, asking.schema.read
        named = {key: own[column] for key, column in zip(need.key, need.own, strict=True)}
        keys = _key_schema(named, read, set())
        wanted = (name, tuple(keys.columns.items()), keys.read, need.columns)
        if wanted not in self._read:
            self._read[wanted] = self._supplied(name, need, keys, _key_schema(named, read, _FORMATS))
        return self._read[wanted]

    def harmonized(self, need: Need, table: Asking, result: Result | None = None) -> OtherRows | NotRun:
        """Of a table with a schema of its own. `result` spares checking it, if that has been done."""
        table = _for_casts(table)
        plan = table.bound_plan(need.names)[0]
        if unreadable := [name for name in need.names if plan.columns[name].plan is None]:
            return NotRun(
                f"it needs {listed(unreadable)} of {need.table or 'this table'}, which could not be read"
            )
        kept = self._harmonized.setdefault(original_of(table.source), {})
        plans = tuple(plan.columns[name].plan for name in need.names)
        wanted = (table.source.corrections.rows_version, need.key, need.columns, plans)
        if wanted not in kept:
            if not (result and result.is_complete):
                result = check(table.source, table.schema, table.options, (), table.positions, need.names)
            kept[wanted] = _other_rows(_values(result, need.names), need.key, None)
        kept[wanted] = found = kept.pop(wanted)
        while len(kept) > _MOST_KEPT:
            del kept[next(iter(kept))]
        return found

    def _supplied(self, name: str, need: Need, keys: Schema, without_formats: Schema) -> OtherRows | NotRun:
        looked_up = {column: Column(type=kind) for column, kind in need.columns}
        names = keys.model_copy(update={"columns": looked_up | keys.columns})
        source = self._streams.get(name) or open_source(self.sources[name], LayoutHints.of(names))
        if isinstance(source, Replay):
            self._streams[name] = source
        table = _read_as(source, keys, without_formats)
        others = table
        if looked_up:
            others = _read_as(
                source, *(own.model_copy(update={"columns": looked_up}) for own in (keys, without_formats))
            )
        errors = [finding for finding in (*table.findings, *others.findings) if finding.severity == "error"]
        if blockers := [f for f in errors if f.rows is None and f.code != Code.NO_ROWS]:
            return NotRun(f"the table {name} cannot be used. {_cause(blockers[0])}")
        problems = [f"In {name}: {notice.text}" for notice in table.notes.notices]
        if table.rejected_rows:
            examples = listed([f.examples for f in table.findings if f.severity == "error"], 1)
            if not need.key:  # A figure of the whole table would be wrong without them.
                return NotRun(
                    f"{counted(table.rejected_rows, 'row')} of {name} could not be read: {examples}"
                )
            problems.insert(
                0, f"{counted(table.rejected_rows, 'row')} of {name} could not be read as a key: {examples}."
            )
        rows = _values(table, need.key)
        columns = _values(others, tuple(looked_up)).columns if looked_up else {}
        return _other_rows(rows, need.key, Breach(" ".join(problems)) if problems else None, columns)


class _Values(NamedTuple):
    indices: pl.Series
    columns: dict[str, pl.DataFrame]


def _values(result: Result, names: Sequence[str]) -> _Values:
    """Of the rows that rules see."""
    positions = [position for name in names for position in result.columns[name].subject.positions]
    indices, parts = [], defaultdict(list)
    for batch in map(JudgedBatch.well_shaped, result.batches(positions)):
        indices.append(batch.indices)
        for name in names:
            cells = batch.values(name)
            parts[name].append(pl.DataFrame({"value": detached(cells["value"]), "failed": cells["failed"]}))
    columns = {name: pl.concat(own, rechunk=True) for name, own in parts.items()}
    return _Values(pl.concat(indices, rechunk=True), columns)


def _other_rows(
    rows: _Values,
    key: Sequence[str],
    caveat: Breach | None,
    columns: Mapping[str, pl.DataFrame] | None = None,
) -> OtherRows:
    keys = pl.DataFrame({str(n): rows.columns[name]["value"] for n, name in enumerate(key)})
    is_whole = reduce(and_, (part.is_not_null() for part in keys), rows.indices.is_not_null())
    kept = {
        name: cells.filter(is_whole) for name, cells in (rows.columns if columns is None else columns).items()
    }
    return OtherRows(rows.indices.filter(is_whole), keys.filter(is_whole) if key else keys, kept, caveat)


def _for_casts(table: Asking) -> Asking:
    return replace(table, options=replace(table.options, depth="casts", fail_fast=False, executor=None))


def _read_as(source: Source, schema: Schema, without_formats: Schema) -> Result:
    table = check(source, schema, Options("casts"))
    if table.rejected_rows and without_formats != schema:
        # A list may well come from another system, which writes dates and numbers plainly.
        plainly = check(source, without_formats, Options("casts"))
        return plainly if plainly.passed else table
    return table


def _key_schema(columns: Mapping[str, PlannedColumn], read: ReadOptions, without: set[str]) -> Schema:
    own = {}
    for name, planned in columns.items():
        own[name] = {key: getattr(planned.column, key) for key in _COLUMN_KEYS - without}
        if planned.plan and planned.plan.harmonizer.composes_text:
            own[name]["trim"] = True
    options = {key: getattr(read, key) for key in _VALUE_OPTIONS - without}
    return Schema.model_validate(
        {"read": options, "extra_columns": "drop"} | ({"schema": own} if own else {})
    )


def _cause(finding: Finding) -> str:
    if finding.code != Code.READING:
        return finding.description
    advice = "The schema's layout options do not apply to it, so save it as a plain table in UTF-8."
    return f"{finding.description.removesuffix('.')}. {advice}"
