"""Harmonize and validate tables against one YAML schema."""

from dataval.api import check_columns, compare, delete_runs, harmonize, history, validate, write_template
from dataval.api.exchange import export_schema, import_schema
from dataval.api.report import Report, ValidationError
from dataval.comparing.comparison import Comparison
from dataval.drafting.infer import infer_schema
from dataval.errors import DatavalError, ReadError, SchemaError, WriteError
from dataval.readers.databases.database import Database
from dataval.schema.load import load_schema, parse_schema
from dataval.schema.model import Schema
from dataval.suggest import Suggestion

__all__ = [
    "Comparison",
    "Database",
    "DatavalError",
    "ReadError",
    "Report",
    "Schema",
    "SchemaError",
    "Suggestion",
    "ValidationError",
    "WriteError",
    "check_columns",
    "compare",
    "delete_runs",
    "export_schema",
    "harmonize",
    "history",
    "import_schema",
    "infer_schema",
    "load_schema",
    "parse_schema",
    "validate",
    "write_template",
]
