"""JSON: a list of records, or one record a line.

Polars would give a column one type, and so coerce the very cells that a check is there to find.
"""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import polars as pl

from dataval.cells import MIXED, spelled_series
from dataval.phrases import clipped
from dataval.readers.header import MOST_COLUMNS, Expected
from dataval.readers.native import Speller, each, mixed_cells, with_own_types
from dataval.readers.source import Layout, Source, cell_column, numbered, rows_per_batch
from dataval.readers.text import Text

_RECORDS_AT_ONCE = 20_000
_SPACE = re.compile(r"\s*")


class _Number(str):
    """A number with the digits that it was written with."""


def _dumped(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_dumped(key)}: {_dumped(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_dumped, value)) + "]"
    return value if isinstance(value, _Number) else json.dumps(value, ensure_ascii=False)


_SPELLERS: dict[type, Speller] = dict.fromkeys([bool, list, dict], each(_dumped))


class JsonRecords(Source):
    """Held in memory, because the last record can still bring a new column."""

    def __init__(self, text: Text, expected: Expected) -> None:
        self.name = text.file.name
        self._file = text.file
        positions: dict[str, int] = {}
        parts = []
        try:
            records = self._records(b"".join(text.chunks()).decode())
            while chunk := list(islice(records, _RECORDS_AT_ONCE)):
                keys = dict.fromkeys(key for record in chunk for key in record)
                names = {key: cell_column(positions.setdefault(key, len(positions))) for key in keys}
                if len(positions) > MOST_COLUMNS:
                    raise text.file.error(f"it has more than {MOST_COLUMNS:,} columns.")
                cells = {names[key]: mixed_cells([r.get(key) for r in chunk], _SPELLERS) for key in keys}
                parts.append(pl.DataFrame(cells, height=len(chunk)))
            data = pl.concat(parts, how="diagonal") if parts else pl.DataFrame()
            self._data = with_own_types(data.with_columns(map(_nested, data)), list(positions), expected)
        except json.JSONDecodeError as error:
            place = f"line {error.lineno}, column {error.colno}"
            raise text.file.error(f"it is truncated or not valid JSON at {place}: {error.msg}.") from None
        except UnicodeError as error:
            raise text.undecodable(error) from None
        except RecursionError:
            raise text.file.error("its JSON is nested too deeply to be a table.") from None
        self.header, self.dtypes = list(positions), self._data.dtypes
        self.layout = Layout("JSON", text.encoding_name)

    def batches(self, columns: Sequence[int]) -> Iterator[pl.DataFrame]:
        return numbered(self._data, 1).iter_slices(rows_per_batch(len(columns)))

    def _records(self, text: str) -> Iterator[dict[str, Any]]:
        values = self._values(text)
        first = list(islice(values, 2))
        if len(first) == 1:
            first = _unwrapped(first[0])
        for group in (first, values):
            for record in group:
                if not isinstance(record, dict):
                    example = '[{"id": 1}, {"id": 2}]'
                    raise self._file.error(
                        f"{clipped(_dumped(record), 40)} is not a record, as in {example}."
                    )
                yield record

    def _values(self, text: str) -> Iterator[Any]:
        decoder = json.JSONDecoder(
            parse_float=_Number, parse_int=_Number, parse_constant=_Number, object_pairs_hook=self._record
        )
        position = 0
        while (space := _SPACE.match(text, position)) and space.end() < len(text):
            value, position = decoder.raw_decode(text, space.end())
            yield value

    def _record(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        record = dict(pairs)
        if len(record) < len(pairs):
            keys = [key for key, _ in pairs]
            twice = next(key for key in keys if keys.count(key) > 1)
            raise self._file.error(f"a record has the key '{clipped(twice)}' twice. Keep one.")
        return record


def _unwrapped(document: Any) -> list[Any]:
    """The records of a document: a list, the list that an API wraps in an object, or just one."""
    if isinstance(document, dict):
        lists = [
            (key, v) for key, v in document.items() if isinstance(v, list) and v and isinstance(v[0], dict)
        ]
        wrappers = ("data", "items", "records", "results", "rows", "value")
        if len(lists) == 1 and (len(document) == 1 or lists[0][0] in wrappers):
            return lists[0][1]
    return document if isinstance(document, list) else [document]


def _nested(column: pl.Series) -> pl.Series:
    """A column of lists or objects in its own type, if Polars can hold it exactly. Otherwise it stays JSON."""
    texts = spelled_series(column)
    is_nested = column.struct.field("native") & (texts.str.starts_with("[") | texts.str.starts_with("{"))
    if not is_nested.any() or not is_nested.all():
        return column
    values = [text and json.loads(text) for text in texts]
    try:
        nested = pl.Series(column.name, values)
    except (TypeError, OverflowError, pl.exceptions.PolarsError):
        return column
    return nested if nested.to_list() == values and nested.dtype != MIXED else column
