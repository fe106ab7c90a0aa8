"""A schema in another tool's format."""

import json
from typing import Literal, NamedTuple, get_args

from dataval.errors import WriteError
from dataval.schema.model import Schema
from dataval.support.phrases import did_you_mean

Format = Literal["table-schema", "sql", "odcs"]


class Exported(NamedTuple):
    text: str
    notices: list[str]
    """What was left out, or means something else than it did."""


def export(schema: Schema, to: Format, dialect: str | None = None) -> Exported:
    # sqlglot is slow to import.
    from dataval.exchange.odcs_export import export_odcs
    from dataval.exchange.sql_export import DIALECTS, export_sql
    from dataval.exchange.table_schema.exporting import export_table_schema

    if to not in get_args(Format):
        raise WriteError(f"Cannot export to '{to}'. {did_you_mean(to, get_args(Format))}")
    if to == "sql":
        if dialect and dialect not in DIALECTS:
            raise WriteError(f"There is no dialect '{dialect}'. {did_you_mean(dialect, DIALECTS)}")
        return Exported(*export_sql(schema, dialect or "postgres"))
    if dialect:
        raise WriteError("Only an export to SQL has a dialect.")
    if to == "odcs":
        return Exported(*export_odcs(schema))
    descriptor, notices = export_table_schema(schema)
    return Exported(json.dumps(descriptor, indent=2, ensure_ascii=False) + "\n", notices)
