import io
import os
from collections.abc import Callable
from typing import Any

import pytest
from hypothesis import HealthCheck, settings

import dataval
from dataval.schema.load import parse_schema

# The same examples on every run, unless SEARCH asks for that many times as many new ones.
settings.register_profile(
    "dataval",
    derandomize="SEARCH" not in os.environ,
    max_examples=50 * int(os.environ.get("SEARCH", "1")),
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("dataval")


@pytest.fixture
def check() -> Callable[..., dataval.Report]:
    """Validate a source, or a file's text or bytes, against a schema's YAML."""

    def run(source: Any, schema: str, **options: Any) -> dataval.Report:
        source = source.encode() if isinstance(source, str) else source
        source = io.BytesIO(source) if isinstance(source, bytes) else source
        return dataval.validate(source, parse_schema(schema), **options)

    return run
