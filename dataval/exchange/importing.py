"""Tell each file's format by its content, and read them all into one `Definitions`."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from dataval.errors import DatavalError, Fault, ReadError, SchemaError
from dataval.exchange import dbt, dictionary, json_schema, odcs, sql
from dataval.exchange.dictionary.roles import Chosen, checked
from dataval.exchange.form import Definitions, Imported
from dataval.exchange.table_schema import importing as table_schema
from dataval.readers.files import File
from dataval.schema.document import MOST_CHARACTERS, read_document
from dataval.schema.load import schema_text
from dataval.support.names import loose
from dataval.support.phrases import clipped, did_you_mean, listed

MOST_BYTES = 64 * 2**20
"""A dump holds rows as well as definitions."""
_MOST_JSON_DEPTH = 64
_BINARY = re.compile(rb"PK\x03\x04|\xd0\xcf\x11\xe0|PAR1[^ -~\t\r\n]|ARROW1\0|\xff{4}|\x1f\x8b")
_YAML = re.compile(r"""(?:\s|#[^\n]*+)*+(?:---\s*\n(?!--)|%YAML|\{|["']?[\w$-]++["']?:\s)""")
_FORMATS = "SQL with CREATE TABLE, dbt YAML, ODCS 3, JSON Schema, a Table Schema or a Data Package"

_Reader = Callable[[Any, Definitions, str], None]


@dataclass
class Gathered:
    """What some files define, before a table is picked."""

    origin: str
    definitions: Definitions = field(default_factory=Definitions)
    headers: dictionary.Headers = field(default_factory=dictionary.Headers)
    error: DatavalError | None = None
    """One that another choice of a dictionary's columns may mend."""

    @property
    def tables(self) -> list[str]:
        return [name for name, table in self.definitions.tables.items() if table.columns]

    def imported(self, table: str | None = None) -> Imported:
        if self.error:
            raise self.error
        return self.definitions.imported(self.origin, table)


def gather(files: Sequence[File], columns: Chosen | None = None) -> Gathered:
    chosen, gathered = checked(columns or {}), Gathered(listed([file.name for file in files], 3))
    for file in files:
        try:
            _read(file, gathered, chosen)
        except SchemaError as error:
            raise SchemaError(error.faults, file.name) from None
    found = gathered.headers.found
    for header in filter(None, chosen.values()):
        if loose(header) not in map(loose, found):
            advice = did_you_mean(header, found) if found else "Only a data dictionary has any."
            gathered.error = _error(f"it has no column '{header}'. {advice}", gathered.origin)
    return gathered


def is_own_schema(file: File) -> bool:
    """Whether the file is meant as a dataval schema, sound or not, and so needs no import."""
    document = None
    with suppress(DatavalError):
        document = _document(_text(file))
    return not _reader_of(document) and (_is_own(document) or _has_yaml_name(file))


def _read(file: File, gathered: Gathered, chosen: Chosen) -> None:
    into, name = gathered.definitions, PurePath(file.name.removesuffix(".gz")).stem
    text, document, syntax_error = _text(file), None, None
    try:
        document = _document(text)
    except SchemaError as error:  # A title with a colon, or JSON lines, may still be a table.
        syntax_error = error
    if reader := _reader_of(document):
        reader(document, into, name)
    elif _is_own(document):
        raise _error("it is a dataval schema already. Use it as it is.")
    elif syntax_error and (_has_yaml_name(file) or file.name.lower().endswith(".json")):
        raise syntax_error
    elif not isinstance(document, dict) and sql.recognises(text):
        sql.read(text, into)
    else:
        try:
            is_dictionary = dictionary.read(file, into, name, chosen, gathered.headers)
        except ReadError:
            if not (syntax_error or isinstance(document, dict)):
                raise
            is_dictionary = False
        if not is_dictionary:
            dictionary_is = 'a data dictionary, which needs headers such as "Field name" and "Type"'
            unknown = _error(
                f"it is not {_FORMATS}. Nor is it {dictionary_is}, or a column chosen as `name`.", file.name
            )
            gathered.error = SchemaError(syntax_error.faults, file.name) if syntax_error else unknown


def _text(file: File) -> str:
    """Empty for the formats that only a table comes in."""
    if file.size > MOST_BYTES:
        raise _error(f"it is larger than {MOST_BYTES >> 20} MB. Give the definitions without the rows.")
    if _BINARY.match(file.start(8)):
        return ""
    try:
        return schema_text(file.start(MOST_BYTES), file.name).removeprefix("\ufeff")
    except SchemaError:  # The readers say best what it is.
        return ""


def _document(text: str) -> Any:
    """YAML or JSON, with every scalar as text. None if the text starts like neither."""
    if re.match(r"\s*[{\[]", text) and len(text) <= MOST_CHARACTERS:
        try:
            return _as_text(json.loads(text, parse_int=str, parse_float=str, parse_constant=str), 0)
        except RecursionError:
            raise _too_deep() from None
        except ValueError as error:
            if re.match(r'\s*\{\s*"', text):
                raise _error(f"it is not valid JSON ({clipped(str(error))}).") from None
    if not _YAML.match(text):
        return None
    if (document := read_document(text)).faults:
        raise SchemaError(document.faults)
    return document.tree


def _as_text(value: Any, depth: int) -> Any:
    if depth > _MOST_JSON_DEPTH:
        raise _too_deep()
    if isinstance(value, dict):
        return {_as_text(key, depth): _as_text(own, depth + 1) for key, own in value.items()}
    if isinstance(value, list):
        return [_as_text(own, depth + 1) for own in value]
    # An escape can spell half a character, which no file can hold.
    return (
        value.encode(errors="replace").decode()
        if isinstance(value, str)
        else None
        if value is None
        else json.dumps(value)
    )


def _reader_of(document: Any) -> _Reader | None:
    if not isinstance(document, dict):
        return None
    for module in (odcs, table_schema, json_schema):
        if module.recognises(document):
            reader: _Reader = module.read
            return reader
    return (lambda document, into, _: dbt.read(document, into)) if dbt.recognises(document) else None


def _is_own(document: Any) -> bool:
    return isinstance(document, dict) and any(
        isinstance(document.get(key), dict) for key in ("schema", "tables")
    )


def _has_yaml_name(file: File) -> bool:
    return file.name.lower().endswith((".yaml", ".yml"))


def _too_deep() -> SchemaError:
    return _error(f"it is nested more than {_MOST_JSON_DEPTH} levels deep.")


def _error(message: str, origin: str = "The file") -> SchemaError:
    return SchemaError([Fault((), message)], origin)
