"""Which schema a file is most likely meant for."""

from collections.abc import Sequence
from contextlib import suppress

from dataval.errors import DatavalError
from dataval.readers.header import Expected
from dataval.readers.matching import match_names
from dataval.schema.model import ReadOptions, Schema
from dataval.ui.state.upload import Upload


def fits(upload: Upload, schemas: Sequence[Schema]) -> list[float]:
    """For each schema, a score above 0 if the file has at least half of its required columns."""
    scores = [0.0] * len(schemas)
    for read in dict.fromkeys(schema.read for schema in schemas):
        with suppress(DatavalError):
            group = {index: schema for index, schema in enumerate(schemas) if schema.read == read}
            for index, score in zip(group, _fits(upload, read, list(group.values())), strict=True):
                scores[index] = score
    return scores


def _fits(upload: Upload, read: ReadOptions, schemas: list[Schema]) -> list[float]:
    # A workbook is slow to open, so it is opened once with every schema's names.
    names = tuple(names for schema in schemas for names in Expected.of(schema).names)
    header = upload.source(Expected(read, names)).header
    scores = []
    for schema in schemas:
        found = [
            name for name, match in match_names(schema.aliases, header).items() if match.how or match.rivals
        ]
        wanted = len(found) + sum(not c.optional for name, c in schema.columns.items() if name not in found)
        score = (
            len(found) / (wanted + len(header) - len(found)) if found and 2 * len(found) >= wanted else 0.0
        )
        if read.header_row == 0:  # Its names prove nothing, since they are the schema's own.
            score = 0.001 if len(header) == len(schema.columns) else 0.0
        scores.append(score)
    return scores
