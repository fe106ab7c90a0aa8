import io
from collections.abc import Callable
from typing import Any

import pytest

import dataval
from dataval.schema.load import parse_schema


@pytest.fixture
def check() -> Callable[..., dataval.Report]:
    """Validate a source, or a file's text or bytes, against a schema's YAML."""

    def run(source: Any, schema: str, **options: Any) -> dataval.Report:
        source = source.encode() if isinstance(source, str) else source
        source = io.BytesIO(source) if isinstance(source, bytes) else source
        return dataval.validate(source, parse_schema(schema), **options)

    return run
