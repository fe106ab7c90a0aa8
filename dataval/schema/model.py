"""The schema file as frozen models. Scalars stay text until the column's type parses them."""

import codecs
from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    PlainSerializer,
    PrivateAttr,
    Tag,
    ValidationInfo,
    create_model,
    field_validator,
    model_validator,
)

from dataval.parsing import ColumnType
from dataval.rules.base import Count, Grade, Model, Severity, Texts, Tolerance
from dataval.rules.column import COLUMN_RULES, ColumnRule
from dataval.rules.patterns import for_polars, pattern_fault
from dataval.rules.scope import Neighbourhood, Scope
from dataval.rules.table import TABLE_RULES, Reference, TableRule

DecimalMark = Literal[".", ","]


def _as_pairs(value: Any) -> Any:
    if not isinstance(value, dict | tuple):
        raise ValueError("needs pairs, such as {old: new}.")
    return [(old, new or "") for old, new in value.items()] if isinstance(value, dict) else value


def _as_delimiter(text: str) -> str:
    delimiter = {"tab": "\t", "\\t": "\t", "space": " "}.get(text.lower(), text)
    if len(delimiter.encode()) != 1 or delimiter in '"\r\n':
        raise ValueError("must be one plain character, such as ';', or the word tab.")
    return delimiter


def _as_pattern(pattern: str) -> str:
    if fault := pattern_fault(pattern):
        raise ValueError(fault)
    return for_polars(pattern)


def _as_replacements(pairs: tuple[tuple[str, str], ...]) -> tuple[tuple[str, str], ...]:
    return tuple((for_polars(pattern), replacement) for pattern, replacement in pairs)


def _as_encoding(name: str) -> str:
    try:
        codecs.lookup(name).incrementaldecoder().decode(b"").isascii()
        "".encode(name)
    except (LookupError, TypeError, ValueError):
        raise ValueError(f"'{name}' is not a known encoding. Try utf-8, utf-16 or cp1252.") from None
    return name


# Pairs, not a dict, so that a column can be hashed.
Pairs = Annotated[
    tuple[tuple[str, str], ...],
    BeforeValidator(_as_pairs, json_schema_input_type=dict[str, str | None]),
    PlainSerializer(dict),
]


class ColumnSettings(Model):
    """The keys of a column that are not rules."""

    type: ColumnType | None = Field(
        None, title="Type", description="Left out, the column is kept as it comes."
    )
    description: str | None = Field(None, title="Description", description="Shown in the app and in outputs.")
    optional: bool = Field(False, title="May be absent", description="The file need not have this column.")
    aliases: Texts = Field((), title="Aliases", description="Other header names, in order of preference.")
    convert: bool = Field(
        True, title="Convert types", description="`false`: a typed source must already have this type."
    )
    severity: Severity | None = Field(
        None, title="Severity", description="The default for this column's checks, casts included."
    )
    tolerance: Tolerance | None = Field(
        None, title="Tolerance", description="Failing rows that still let the run pass: `1%` or `5`."
    )
    trim: bool | None = Field(
        None,
        title="Trim",
        description="Strip surrounding white space. On by default, except for typed sources.",
    )
    replace: Annotated[Pairs, AfterValidator(_as_replacements)] = Field(
        (), title="Replace", description="Patterns and their replacements, in order."
    )
    case: Literal["upper", "lower"] | None = Field(None, title="Case", description="Change the letter case.")
    map: Pairs = Field((), title="Map", description="Whole values and what they become.")
    missing: Texts = Field((), title="Means missing", description='More spellings of "no value".')
    default: str | None = Field(
        None, title="Default", description="Fills missing values, never failed casts."
    )
    date_format: Texts = Field(
        (),
        title="Date format",
        description="strftime patterns such as `%d/%m/%Y`, or `excel` for serial numbers.",
    )
    decimal_mark: DecimalMark | None = Field(
        None, title="Decimal mark", description="Left out, the column's values decide."
    )
    round: Annotated[int, Field(ge=0, le=15)] | None = Field(
        None, title="Round", description="Decimal places, halves away from zero, before the rules."
    )
    compute: Annotated[str, Field(min_length=1)] | None = Field(
        None,
        title="Compute (SQL)",
        description="An expression that gives the value wherever the file has none.",
    )
    drop: bool = Field(False, title="Drop", description="Checked, but left out of the harmonized rows.")


if TYPE_CHECKING:
    _WithRuleKeys = ColumnSettings
else:
    _WithRuleKeys = create_model(
        "WithRuleKeys",
        __base__=ColumnSettings,
        **{key: (kind | None, Field(None, description=kind.__doc__)) for key, kind in COLUMN_RULES.items()},
    )


class Column(_WithRuleKeys):
    """How one column is found, harmonized and judged."""

    @property
    def rules(self) -> tuple[ColumnRule, ...]:
        given = (getattr(self, key) for key in COLUMN_RULES)
        return tuple(rule for rule in given if rule and rule.applies)

    @property
    def is_required(self) -> bool:
        """Whether a file has to have it."""
        return not (self.optional or self.compute)

    @property
    def grade(self) -> Grade:
        return Grade(self.severity or "error", self.tolerance)


EVERY_SHEET = "*"


class ReadOptions(Model):
    """Overrides for what is otherwise detected."""

    is_strict: ClassVar[bool] = False

    sheet: str | tuple[str, ...] | None = Field(
        None, title="Sheet", description="Its name. A list, or `*` for all that match, stacks several."
    )
    header_row: Count | None = Field(
        None, title="Header row", description="Its number. `0`: no header, and columns in schema order."
    )
    footer_rows: Count | None = Field(
        None, title="Footer rows", description="How many of the last non-blank rows are not data."
    )
    footer_from: Annotated[str, Field(min_length=1), AfterValidator(_as_pattern)] | None = Field(
        None, title="Footer from", description="A pattern for the first filled cell of the first closing row."
    )
    delimiter: Annotated[str, AfterValidator(_as_delimiter)] | None = Field(
        None, title="Delimiter", description="One character, or `tab`."
    )
    encoding: Annotated[str, AfterValidator(_as_encoding)] | None = Field(
        None, title="Encoding", description="Such as `utf-8` or `cp1252`."
    )
    decimal_mark: DecimalMark | None = Field(
        None, title="Decimal mark", description="For every column that does not set its own."
    )
    day_first: bool | None = Field(None, title="Day first", description="`true`: 03/04/2024 is 3 April.")
    missing: Texts = Field((), title="Means missing", description='Spellings of "no value" in every column.')
    pad_short_rows: bool = Field(
        False, title="Pad short rows", description="Cells left off the end of a row are empty, not an error."
    )

    @property
    def sheets(self) -> tuple[str, ...]:
        return tuple(filter(None, [self.sheet] if isinstance(self.sheet, str) else self.sheet or ()))

    @property
    def stacks_sheets(self) -> bool:
        return len(self.sheets) > 1 or EVERY_SHEET in self.sheets

    def without_value_options(self) -> "ReadOptions":
        """The options that say where the table is, without those that say how its values are written."""
        return self.model_copy(update={"decimal_mark": None, "day_first": None, "missing": ()})


class _StrictReadOptions(ReadOptions):
    """Those of a schema with `strict: true`, which thereby reaches all that reads cells."""

    is_strict = True


def _kind_of(rule: Any) -> str | None:
    if isinstance(rule, TableRule):
        return rule.key
    return next((key for key in TABLE_RULES if key in rule), None) if isinstance(rule, dict) else None


if TYPE_CHECKING:
    AnyTableRule = TableRule
else:
    AnyTableRule = Annotated[
        reduce(or_, (Annotated[kind, Tag(key)] for key, kind in TABLE_RULES.items())), Discriminator(_kind_of)
    ]


class Schema(Model):
    """A whole schema file."""

    name: str | None = Field(None, title="Name", description="Shown in reports.")
    description: str | None = Field(None, title="Description", description="What the table holds.")
    extra_columns: Literal["keep", "drop", "warn", "error"] = Field(
        "keep", title="Extra columns", description="What to do with columns that the schema does not name."
    )
    strict: bool = Field(False, title="Strict", description="Accept only what the schema spells out.")
    read: ReadOptions = Field(
        default_factory=ReadOptions, validate_default=True, description="How files are read."
    )
    columns: dict[str, Annotated[Column, BeforeValidator(lambda keys: {} if keys is None else keys)]] = Field(
        default_factory=dict, alias="schema", min_length=1, description="The columns, by name."
    )
    rules: tuple[AnyTableRule, ...] = Field((), description="Rules over several columns, or the whole table.")
    tables: "dict[str, TableSchema]" = Field(
        default_factory=dict, min_length=1, description="Instead of `schema`: a set of tables, by name."
    )

    _around: Neighbourhood = PrivateAttr(Neighbourhood())
    _text: str | None = PrivateAttr(None)
    _file_stem: str | None = PrivateAttr(None)

    @field_validator("read")
    @classmethod
    def _follow_strict(cls, read: ReadOptions, info: ValidationInfo) -> ReadOptions:
        kind = _StrictReadOptions if info.data.get("strict") else ReadOptions
        return read if type(read) is kind else kind.model_construct(read.model_fields_set, **dict(read))

    @model_validator(mode="after")
    def _introduce_tables(self) -> Self:
        types = tuple((name, tuple(table.types.items())) for name, table in self.tables.items())
        for name, table in self.tables.items():
            self.tables[name] = table.among(Neighbourhood((), name, types))
        return self

    def among(self, around: Neighbourhood) -> Self:
        """A copy whose expressions can name these tables."""
        copy = self.model_copy()
        copy._around = around
        return copy

    @property
    def types(self) -> Scope:
        around = self._around
        links = (
            link
            for rule in self.rules
            if isinstance(rule, Reference)
            for link in rule.references.links(around)
        )
        around = replace(around, links=(*around.links, *links))
        return Scope({name: column.type for name, column in self.columns.items()}, around)

    @property
    def table_aliases(self) -> dict[str, tuple[str, ...]]:
        return {name: table.other_names for name, table in self.tables.items()}

    @property
    def aliases(self) -> dict[str, tuple[str, ...]]:
        return {name: column.aliases for name, column in self.columns.items()}

    @property
    def history_name(self) -> str | None:
        """What its runs are recorded under: the name of its file, as in the app, or else its `name`."""
        return self._file_stem or self.name

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        copy = super().model_copy(update=update, deep=deep)
        copy._text = None if update else self._text  # Edits start from the text, and would undo the update.
        return copy

    def to_yaml(self) -> str:
        """The text that the schema was read from, comments included, or else a fresh one."""
        if self._text is not None:
            return self._text
        from dataval.schema.emit import dump, text_tree  # Validating has no need of ruamel.yaml.

        keys = self.model_dump(
            by_alias=True, exclude_unset=True, exclude_none=True, exclude=set(SET_ONLY_KEYS)
        )
        return dump(text_tree(keys))


class TableSchema(Schema):
    """One table of a set. Its `to_yaml()` is a schema by itself."""

    other_names: Texts = Field(
        (), alias="aliases", title="Aliases", description="Other names of its file, sheet or table."
    )
    optional: bool = Field(False, title="May be absent", description="Absent, it counts as empty.")


SET_ONLY_KEYS = ("other_names", "optional")
