"""Which schema a file is most likely meant for."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from dataval.engine.result import Result
from dataval.engine.sets import SetResult
from dataval.errors import DatavalError
from dataval.readers.layout.header import LayoutHints
from dataval.readers.layout.matching import match_names
from dataval.schema.model import ReadOptions, Schema
from dataval.ui.state.draft import Draft
from dataval.ui.state.table_set import TableSet
from dataval.ui.state.upload import Upload


def draft_scores(uploads: Sequence[Upload], as_set: TableSet, drafts: Sequence[Draft]) -> list[float]:
    """A set fits by its tables' names, and any other schema by the columns of the first file that has one."""
    singles = [draft for draft in drafts if not draft.whole.tables]
    each_file = (fit_scores(upload, [draft.whole for draft in singles]) for upload in uploads)
    scores = dict(zip(singles, next(filter(any, each_file), []), strict=False))
    return [_set_score(as_set, d) if d.whole.tables else scores.get(d, 0.0) for d in drafts]


def _set_score(as_set: TableSet, draft: Draft) -> float:
    found = as_set.present(draft.whole)
    if not has_half(draft.whole, found):
        return 0.0
    share = len(found) / _wanted(draft.whole, found)
    # One name is weak evidence. Several outweigh the columns of one file, unless the set is only an example.
    return share / 100 if len(found) == 1 else share if draft.is_example else len(found) + share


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
    """Whether what has these of the schema's columns, or of its tables, was probably meant for it."""
    return bool(found) and 2 * len(found) >= _wanted(schema, found)


def _wanted(schema: Schema, found: Collection[str]) -> int:
    if schema.tables:
        return sum(name in found or not table.optional for name, table in schema.tables.items())
    return sum(name in found or column.is_required for name, column in schema.columns.items())


def belongs_in_history(result: Result | SetResult) -> bool:
    """False for a file that was not meant for the schema, for rejected rows that came back, and once
    corrected."""
    if isinstance(result, SetResult):
        present = {name: own for name, own in result.tables.items() if not own.source.origin.absence}
        return has_half(result.schema, present) and all(map(_is_as_sent, present.values()))
    found = [name for name, column in result.columns.items() if column.match.how or column.match.rivals]
    return has_half(result.schema, found) and _is_as_sent(result)


def _is_as_sent(result: Result) -> bool:
    return not (result.source.origin.is_excerpt or result.corrections.height)
