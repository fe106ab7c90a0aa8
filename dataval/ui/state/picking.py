"""Which schema a file is most likely meant for."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from dataval.engine.result import Result
from dataval.errors import DatavalError
from dataval.readers.layout.header import LayoutHints
from dataval.readers.layout.matching import match_names
from dataval.schema.model import ReadOptions, Schema
from dataval.ui.state.upload import Upload


def fit_scores(upload: Upload, schemas: Sequence[Schema]) -> list[float]:
    """For each schema, a score above 0 if the file has at least half of its required columns."""
    scores = [0.0] * len(schemas)
    for read in dict.fromkeys(schema.read for schema in schemas):
        with suppress(DatavalError):
            group = {index: schema for index, schema in enumerate(schemas) if schema.read == read}
            for index, score in zip(group, _fit_scores(upload, read, list(group.values())), strict=True):
                scores[index] = score
    return scores


def _fit_scores(upload: Upload, read: ReadOptions, schemas: list[Schema]) -> list[float]:
    # A workbook is slow to open, so it is opened once with every schema's names.
    names = tuple(names for schema in schemas for names in LayoutHints.of(schema).names)
    header = upload.header(LayoutHints(read, names))
    scores = []
    for schema in schemas:
        found = [
            name for name, match in match_names(schema.aliases, header).items() if match.how or match.rivals
        ]
        score = (
            len(found) / (_wanted(schema, found) + len(header) - len(found)) if has_half(schema, found) else 0
        )
        if read.header_row == 0:  # Its names prove nothing, since they are the schema's own.
            score = 0.001 if len(header) == len(schema.columns) else 0.0
        scores.append(score)
    return scores


def has_half(schema: Schema, found: Collection[str]) -> bool:
    """Whether a file with these of the schema's columns was probably meant for it."""
    return bool(found) and 2 * len(found) >= _wanted(schema, found)


def _wanted(schema: Schema, found: Collection[str]) -> int:
    return sum(name in found or column.is_required for name, column in schema.columns.items())


def belongs_in_history(result: Result) -> bool:
    """False for a file that was not meant for the schema, for rejected rows that came back, and once
    corrected."""
    found = [name for name, column in result.columns.items() if column.match.how or column.match.rivals]
    return has_half(result.schema, found) and not (
        result.source.origin.is_excerpt or result.corrections.height
    )
