"""Business rules written in Python. They never come from YAML."""

from collections.abc import Mapping

import polars as pl
from pydantic import ConfigDict

from dataval.errors import Fault, SchemaError
from dataval.parsing import PARSERS
from dataval.rules.scope import Types
from dataval.rules.table import Faults, RowRule, unknown_columns
from dataval.support.phrases import first_line


class CustomRule(RowRule):
    model_config = ConfigDict(arbitrary_types_allowed=True)

    check_name = "Rule"
    holds: pl.Expr

    def __hash__(self) -> int:
        return id(self)

    def __eq__(self, other: object) -> bool:
        return self is other  # Comparing expressions would build another expression.

    def gist(self) -> str:
        return str(self.name)

    def columns(self, types: Types) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.holds.meta.root_names()))

    def faults(self, types: Types) -> Faults:
        if not self.columns(types) or self.holds.meta.has_multiple_outputs():
            yield "", "has to name each of its columns, as in pl.col('premium')."
        elif unknown := unknown_columns(self.columns(types), types):
            yield from (("", message) for message in unknown)
        elif all(types[name] for name in self.columns(types)):
            yield from self._dry_run(
                {name: PARSERS[types[name] or "string"]().dtype for name in self.columns(types)}
            )

    def fails(self, values: Mapping[str, pl.Series], types: Types) -> pl.Series:
        rows = pl.DataFrame(dict(values))
        if fault := next(self._dry_run(rows.schema), None):
            raise pl.exceptions.InvalidOperationError(fault[1])
        return ~rows.select(self.holds).to_series()

    def _dry_run(self, schema: Mapping[str, pl.DataType]) -> Faults:
        try:
            if pl.DataFrame(schema=schema).select(self.holds).dtypes != [pl.Boolean]:
                yield "", "has to be true or false for each row."
            elif not self.holds.meta.is_row_separable(schema=pl.Schema(schema)):
                yield (
                    "",
                    "looks at other rows, which a rule cannot see. Write it as a `check` in the schema.",
                )
        except pl.exceptions.PolarsError as error:
            yield "", f"cannot be calculated: {first_line(error)}."


def custom_rules(expressions: Mapping[str, pl.Expr], types: Types) -> tuple[CustomRule, ...]:
    if wrong := [name for name, holds in expressions.items() if not isinstance(holds, pl.Expr)]:
        raise SchemaError([Fault((name,), "has to be a Polars expression.") for name in wrong], "rules=")
    rules = tuple(CustomRule(name=name, holds=holds) for name, holds in expressions.items())
    if faults := [Fault((rule.title,), message) for rule in rules for _, message in rule.faults(types)]:
        raise SchemaError(faults, "rules=")
    return rules
