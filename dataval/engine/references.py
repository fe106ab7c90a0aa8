"""Read the keys of the tables that rules refer to."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from dataval.cells import flattened
from dataval.engine.execute import Keys, Options, check, not_supplied
from dataval.engine.findings import Code, Finding
from dataval.engine.plan import Plan, PlannedColumn
from dataval.readers import Readable, open_source
from dataval.readers.layout.header import LayoutHints
from dataval.rules.accumulators import Breach, NotRun
from dataval.rules.table import Target
from dataval.schema.model import ReadOptions, Schema
from dataval.support.phrases import counted, listed

# Not `default`, which would make a key out of an empty cell.
_COLUMN_KEYS = {"type", "trim", "replace", "case", "map", "missing", "date_format", "decimal_mark", "round"}
_VALUE_OPTIONS = {"day_first", "decimal_mark", "missing"}
_FORMATS = {"date_format", "decimal_mark"}


@dataclass(eq=False)
class Tables:
    """Named tables. Each set of keys is read once, however many runs ask for it."""

    sources: Mapping[str, Readable] = field(default_factory=dict)
    _read: dict[object, Keys | NotRun] = field(default_factory=dict)

    def keys(self, target: Target, plan: Plan) -> Keys | NotRun:
        """The target's keys, cleaned and parsed like the columns that refer to them."""
        if (name := str(target.table)) not in self.sources:
            return not_supplied(name)
        named = {key: plan.columns[column] for key, column in zip(target.key, target.columns, strict=True)}
        schema = _key_schema(named, plan.schema.read, set())
        wanted = (name, tuple(schema.columns.items()), schema.read)
        if wanted not in self._read:
            self._read[wanted] = self._read_keys(name, schema, _key_schema(named, plan.schema.read, _FORMATS))
        return self._read[wanted]

    def _read_keys(self, name: str, schema: Schema, without_formats: Schema) -> Keys | NotRun:
        source = open_source(self.sources[name], LayoutHints.of(schema))
        table = check(source, schema, Options("casts"))
        if table.rejected_rows and without_formats != schema:
            # A list of keys may well come from another system, which writes dates and numbers plainly.
            plainly = check(source, without_formats, Options("casts"))
            table = plainly if plainly.passed else table
        errors = [finding for finding in table.findings if finding.severity == "error"]
        if blockers := [
            finding for finding in errors if finding.rows is None and finding.code != Code.NO_ROWS
        ]:
            return NotRun(f"the table {name} cannot be used. {_cause(blockers[0])}")
        valid = (
            batch.filter(~batch.is_rejected)
            for batch in table.batches(set(table.positions) - set(table.extras))
        )
        values = pl.concat(
            flattened(pl.DataFrame({key: b.output(key) for key in schema.columns})) for b in valid
        )
        problems = [f"In {name}: {notice.text}" for notice in table.notes.notices]
        if table.rejected_rows:
            rows, examples = counted(table.rejected_rows, "row"), listed([f.examples for f in errors], 1)
            problems.insert(0, f"{rows} of {name} could not be read as a key: {examples}.")
        return Keys(values.unique(), Breach(" ".join(problems)) if problems else None)


def _key_schema(columns: Mapping[str, PlannedColumn], read: ReadOptions, without: set[str]) -> Schema:
    own = {}
    for name, planned in columns.items():
        own[name] = {key: getattr(planned.column, key) for key in _COLUMN_KEYS - without}
        if planned.plan and planned.plan.harmonizer.composes_text:
            own[name]["trim"] = True
    options = {key: getattr(read, key) for key in _VALUE_OPTIONS - without}
    return Schema.model_validate({"schema": own, "read": options, "extra_columns": "drop"})


def _cause(finding: Finding) -> str:
    if finding.code != Code.READING:
        return finding.description
    advice = "The schema's layout options do not apply to it, so save it as a plain table in UTF-8."
    return f"{finding.description.removesuffix('.')}. {advice}"
