"""Read the keys of the tables that rules refer to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from dataval.engine.findings import Finding
from dataval.engine.run import Options, Run
from dataval.engine.table_rules import Keys, not_supplied
from dataval.phrases import counted, listed
from dataval.readers import Readable, open_source
from dataval.readers.header import Expected
from dataval.report.summary import Summary
from dataval.report.tables import flattened
from dataval.rules.table import Reference
from dataval.schema.model import Column, ReadOptions, Schema

# Not `default`, which would make a key out of an empty cell.
_COLUMN_KEYS = {"type", "trim", "replace", "case", "map", "missing", "date_format", "decimal_mark"}
_VALUE_OPTIONS = {"day_first", "decimal_mark", "missing"}
_FORMATS = {"date_format", "decimal_mark"}


@dataclass(eq=False)
class Tables:
    """Named tables. Each set of keys is read once, however many runs ask for it."""

    given: Mapping[str, Readable] = field(default_factory=dict)
    _read: dict[object, Keys] = field(default_factory=dict)

    def keys(self, rule: Reference, columns: Sequence[Column], read: ReadOptions) -> Keys:
        """The rule's keys, cleaned and parsed like the `columns` that refer to them."""
        name = str(rule.references.table)
        if name not in self.given:
            return not_supplied(rule)
        named = dict(zip(rule.references.key, columns, strict=True))
        schema = _key_schema(named, read)
        wanted = (name, tuple(schema.columns.items()), schema.read)
        if wanted not in self._read:
            self._read[wanted] = self._read_keys(name, schema, _key_schema(named, read, without=_FORMATS))
        return self._read[wanted]

    def _read_keys(self, name: str, schema: Schema, without_formats: Schema) -> Keys:
        source = open_source(self.given[name], Expected.of(schema))
        table = Summary(Run(source, schema, Options("casts")))
        if table.rejected_rows and without_formats != schema:
            # A list of keys may well come from another system, which writes dates and numbers plainly.
            plainly = Summary(Run(source, without_formats, Options("casts")))
            table = plainly if plainly.passed else table
        errors = [finding for finding in table.run.findings if finding.severity == "error"]
        if blockers := [
            finding for finding in errors if finding.rows is None and finding.check != "Row Count"
        ]:
            return Keys(None, problem=f"Not run: the table {name} cannot be used. {_cause(blockers[0])}")
        values = pl.concat(map(flattened, table.reread.valid())).unique()
        problems = [f"In {name}: {notice.text}" for notice in source.notices]
        if table.rejected_rows:
            rows, examples = counted(table.rejected_rows, "row"), listed([f.examples for f in errors], 1)
            problems.insert(0, f"{rows} of {name} could not be read as a key: {examples}.")
        return Keys(values, origin=object(), problem=" ".join(problems) or None)


def _key_schema(columns: Mapping[str, Column], read: ReadOptions, without: set[str] | None = None) -> Schema:
    def keys(model: Column | ReadOptions, wanted: set[str]) -> dict[str, object]:
        return {key: getattr(model, key) for key in wanted - (without or set())}

    own = {name: keys(column, _COLUMN_KEYS) for name, column in columns.items()}
    return Schema.model_validate({"schema": own, "read": keys(read, _VALUE_OPTIONS), "extra_columns": "drop"})


def _cause(finding: Finding) -> str:
    if finding.check not in ("Layout", "Encoding"):
        return finding.description
    advice = "The schema's layout options do not apply to it, so save it as a plain table in UTF-8."
    return f"{finding.description.removesuffix('.')}. {advice}"
