"""Short fingerprints that tell one content, or one version of a schema, from another."""

import hashlib

from dataval.cells import series_as_text
from dataval.engine.result import Result
from dataval.engine.sets import SetResult
from dataval.readers.batches import MISSHAPEN, cell_column
from dataval.readers.source import Source
from dataval.schema.model import Schema


def content_digest(source: Source) -> str:
    """The same for the same bytes, under any name. A source without files is told by its cells."""
    digest = hashlib.sha256()
    for file in source.origin.files:
        digest.update(file.digest.encode())
    if (lines := source.corrections.lines) is not None and lines.height:
        digest.update(lines.write_csv().encode())
    if not source.origin.files:
        # Column by column, so that the size of the batches makes no difference.
        names = [*map(cell_column, range(len(source.header))), MISSHAPEN]
        columns = {name: hashlib.sha256() for name in names}
        for batch in source.read():
            for name, column in columns.items():
                column.update(series_as_text(batch[name]).hash().to_numpy().tobytes())
        digest.update(repr([source.header, *(column.digest() for column in columns.values())]).encode())
    return digest.hexdigest()


def run_digest(result: Result | SetResult) -> str:
    """The `content_digest` of all that a run has read."""
    if isinstance(result, Result):
        return content_digest(result.source)
    tables = [
        (table, absence.check if (absence := own.source.origin.absence) else content_digest(own.source))
        for table, own in result.tables.items()
    ]
    return hashlib.sha256(repr(tables).encode()).hexdigest()


def schema_digest(schema: Schema) -> str:
    """Comments and the layout of its text make no new version."""
    return hashlib.sha256(schema.model_dump_json(exclude_defaults=True).encode()).hexdigest()
