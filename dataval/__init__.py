"""Harmonize and validate tables against one YAML schema."""

from dataval.api import check_columns, harmonize, validate, write_template
from dataval.api.report import Report, ValidationError
from dataval.errors import DatavalError, ReadError, SchemaError, WriteError
from dataval.infer import infer_schema
from dataval.schema.load import load_schema, parse_schema
from dataval.schema.model import Schema

__all__ = [
    "DatavalError",
    "ReadError",
    "Report",
    "Schema",
    "SchemaError",
    "ValidationError",
    "WriteError",
    "check_columns",
    "harmonize",
    "infer_schema",
    "load_schema",
    "parse_schema",
    "validate",
    "write_template",
]
