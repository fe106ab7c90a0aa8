"""JSON: a list of records, or one record a line.

Polars would give a column one type, and so coerce the very cells that a check is there to find.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import polars as pl

from dataval.cells import MIXED, series_as_text
from dataval.readers.batches import ROW, cell_column, numbered, rows_per_batch
from dataval.readers.layout.header import MOST_COLUMNS, LayoutHints
from dataval.readers.native import MORE_THAN_A_FLOAT, Speller, each, mixed_cells, with_own_types
from dataval.readers.notes import Adjustment, Choice, Layout, Notes, Notice
from dataval.readers.source import Origin, Source, SourceColumn
from dataval.readers.text.file import Text
from dataval.support.phrases import clipped, counted, listed

_RECORDS_AT_ONCE = 20_000
MOST_EMPTY_CELLS = 20_000_000
MOST_EMPTY_PER_FILLED = 50
"""A key that a record lacks still takes memory. A file is refused only if it is past both limits."""
_WRAPPERS = ("data", "items", "records", "results", "rows", "value")
_POINT_ZERO = re.compile(r"\.0(?=[],}])")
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

    holds_rows = True

    def __init__(self, text: Text, hints: LayoutHints) -> None:
        self.origin = Origin(text.file.name)
        self._notices: list[Notice] = []
        self._adjustments: list[Adjustment] = []
        self._file = text.file
        self._hints = hints
        positions: dict[str, int] = {}
        parts, rows, filled = [], 0, 0
        try:
            records = self._records(b"".join(text.chunks()).decode())
            while chunk := list(islice(records, _RECORDS_AT_ONCE)):
                keys = dict.fromkeys(key for record in chunk for key in record)
                names = {key: cell_column(positions.setdefault(key, len(positions))) for key in keys}
                if len(positions) > MOST_COLUMNS:
                    raise text.file.error(f"it has more than {MOST_COLUMNS:,} columns.")
                rows, filled = rows + len(chunk), filled + sum(map(len, chunk))
                if rows * len(positions) - filled > max(MOST_EMPTY_CELLS, MOST_EMPTY_PER_FILLED * filled):
                    raise text.file.error(
                        f"its records have {len(positions):,} different keys between them, which makes over "
                        f"{MOST_EMPTY_CELLS:,} empty cells and over {MOST_EMPTY_PER_FILLED} for each filled "
                        "one. Move the rare keys into a nested object, or split the file."
                    )
                cells = {names[key]: mixed_cells([r.get(key) for r in chunk], _SPELLERS) for key in keys}
                parts.append(pl.DataFrame({**cells, ROW: pl.repeat(0, len(chunk), eager=True)}))
            data = pl.concat(parts, how="diagonal").drop(ROW) if parts else pl.DataFrame()
            header = pl.Series(list(positions), dtype=pl.String).to_list()
            self._data = with_own_types(data.with_columns(map(_nested, data)), header, hints)
        except json.JSONDecodeError as error:
            place = f"line {error.lineno}, column {error.colno}"
            raise text.file.error(f"it is truncated or not valid JSON at {place}: {error.msg}.") from None
        except UnicodeEncodeError as error:
            half = ascii(error.object[error.start])
            raise text.file.error(f"its JSON holds {half}, which is half a character. Remove it.") from None
        except UnicodeError as error:
            raise text.undecodable(error) from None
        except RecursionError:
            raise text.file.error("its JSON is nested too deeply to be a table.") from None
        self.columns = list(map(SourceColumn, header, self._data.dtypes))
        layout = Layout("JSON", text.encoding_name, encoding_example=text.example)
        self.notes = Notes(layout, [*text.notices, *self._notices], self._adjustments)

    def _batches(self, positions: Sequence[int]) -> Iterator[pl.DataFrame]:
        return numbered(self._data, 1).iter_slices(rows_per_batch(len(positions)))

    def _records(self, text: str) -> Iterator[dict[str, Any]]:
        values = self._values(text)
        first = list(islice(values, 2))
        if len(first) == 1:
            first = self._unwrapped(first[0])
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
            [(twice, _)] = Counter(key for key, _ in pairs).most_common(1)
            raise self._file.error(f"a record has the key '{clipped(twice)}' twice. Keep one.")
        return record

    def _unwrapped(self, document: Any) -> list[Any]:
        """The records of a document: a list, the list that an API wraps in an object, or just one."""
        if not isinstance(document, dict):
            return document if isinstance(document, list) else [document]
        lists: dict[str, list[Any]] = {
            path: value for path, value in _members(document) if _holds_records(value)
        }
        if (chosen := next(iter(self._hints.read.sheets), None)) not in lists:
            chosen = self._chosen_list(document, lists)
        if chosen is None:
            return [document]
        beside = [
            f"{path} ({counted(len(lists[path]), 'record')})" if path in lists else path
            for path, value in _members(document)
            if path != chosen and value not in (None, "", [])
        ]
        if beside:
            self._adjustments = [Adjustment("Skip", f"beside the list {chosen}: {listed(beside, 20)}")]
        return lists[chosen]

    def _chosen_list(self, document: dict[str, Any], lists: dict[str, list[Any]]) -> str | None:
        """The list whose keys name the most columns, or None if the document itself is the one record."""
        matches = {
            path: self._hints.matches(list({key for r in records if isinstance(r, dict) for key in r}))
            for path, records in lists.items()
        }
        own, most = self._hints.matches(list(document)), max(matches.values(), default=0)
        best = [path for path in lists if matches[path] == most]
        is_only_list = not own and len(best) == 1 and (len(document) == 1 or best[0] in _WRAPPERS)
        chosen = best[0] if most > own or is_only_list else None
        rivals = [path for path in lists if path != chosen and 2 * matches[path] > max(own, most)]
        if chosen is None:  # A list under a key that the schema names is a cell of the record.
            rivals = [path for path in rivals if not self._hints.matches([path, path.partition(".")[0]])]
        if rivals:
            read = f"The list {chosen} was read" if chosen else "The document was read as one record"
            text = (
                f"{read}, but the records in {listed(rivals)} also fit the schema, and went unchecked. "
                "Set `read.sheet` to the list that holds the table."
            )
            paths = [chosen, *rivals] if chosen else rivals
            choices = tuple(Choice(f"Always read the list {path}", "sheet", path) for path in paths)
            self._notices = [Notice(text, "error", tuple(rivals), choices=choices)]
        return chosen


def _members(document: dict[str, Any], path: str = "") -> Iterator[tuple[str, Any]]:
    """Each value in an object and in the objects within it, with its keys joined by dots."""
    for key, value in document.items():
        if isinstance(value, dict):
            yield from _members(value, f"{path}{key}.")
        else:
            yield path + key, value


def _holds_records(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def _nested(column: pl.Series) -> pl.Series:
    """Lists or objects in their own type, if Polars can hold them exactly. Otherwise they stay JSON."""
    texts = series_as_text(column)
    is_nested = column.struct.field("native") & (texts.str.starts_with("[") | texts.str.starts_with("{"))
    if (
        not is_nested.any()
        or not is_nested.all()
        or texts.str.contains(rf"[\[ ]-?[0.]*{MORE_THAN_A_FLOAT}").any()
    ):
        return column
    try:
        values = [text and json.loads(text) for text in texts]
        nested = pl.Series(column.name, values)
        # As JSON, because to Python true is 1.
        before, after = (
            _POINT_ZERO.sub("", json.dumps(v, sort_keys=True)) for v in (values, nested.to_list())
        )
    except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return column
    return nested if before == after and nested.dtype != MIXED else column
