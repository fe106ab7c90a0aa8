"""Read the keys of the tables that rules refer to."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from dataval.engine.run import Options, Run
from dataval.engine.table_rules import Keys, not_supplied
from dataval.parsing import ColumnType
from dataval.phrases import counted, listed
from dataval.readers import Readable, open_source
from dataval.readers.header import Expected
from dataval.report.summary import Summary
from dataval.report.tables import flattened
from dataval.rules.table import Reference
from dataval.schema.model import Schema


@dataclass(eq=False)
class Tables:
    """Named tables. Each set of keys is read once, however many runs ask for it."""

    given: Mapping[str, Readable] = field(default_factory=dict)
    _read: dict[object, Keys] = field(default_factory=dict)

    def keys(self, rule: Reference, types: list[ColumnType | None]) -> Keys:
        name = str(rule.references.table)
        if name not in self.given:
            return not_supplied(rule, types)
        wanted = (name, tuple(zip(rule.references.key, types, strict=True)))
        if wanted not in self._read:
            self._read[wanted] = self._read_keys(name, dict(wanted[1]))
        return self._read[wanted]

    def _read_keys(self, name: str, types: Mapping[str, ColumnType | None]) -> Keys:
        columns = {key: {"type": column_type} for key, column_type in types.items()}
        schema = Schema.model_validate({"schema": columns, "extra_columns": "drop"})
        table = Summary(Run(open_source(self.given[name], Expected.of(schema)), schema, Options("casts")))
        findings = [finding for finding in table.run.findings if finding.severity == "error"]
        if blockers := [
            finding for finding in findings if finding.rows is None and finding.check != "Row Count"
        ]:
            return Keys(None, problem=f"Not run: the table {name} cannot be used. {blockers[0].description}")
        values = pl.concat(map(flattened, table.reread.valid())).unique()
        problem = None
        if table.rejected_rows:
            examples = listed([finding.examples for finding in findings], 1)
            problem = (
                f"{counted(table.rejected_rows, 'row')} of {name} could not be read as a key: {examples}"
            )
        return Keys(values, origin=object(), problem=problem)
