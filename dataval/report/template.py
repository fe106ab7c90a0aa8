"""A blank workbook to fill in, made from a schema."""

from collections.abc import Mapping, Sequence
from typing import Any, BinaryIO

from xlsxwriter.utility import quote_sheetname

from dataval.errors import WriteError
from dataval.parsing import PARSERS, parse_literals
from dataval.readers.workbook.choice import DATA_SHEET, GUIDE_HEADER
from dataval.report.sheets import MOST_ROWS, Sheet, new_book, sheet_names
from dataval.rules.base import bounds_text
from dataval.schema.checks import RESERVED_NAMES
from dataval.schema.model import Column, Schema
from dataval.support.markup import legible
from dataval.support.names import column_letters, loose
from dataval.support.phrases import clipped

_NUMBER_FORMATS = {
    None: "@",
    "string": "@",
    "date": "yyyy-mm-dd",
    "datetime": "yyyy-mm-dd hh:mm",
    "time": "hh:mm",
}
_VALIDATED_AS = {"integer": "integer", "float": "decimal", "decimal": "decimal", "date": "date"}


def write_template(schema: Schema, file: BinaryIO) -> None:
    tables: list[Schema] = list(schema.tables.values()) or [schema]
    names = [_sheet_name(name, aliases) for name, aliases in schema.table_aliases.items()] or [DATA_SHEET]
    *names, guide, lists_sheet = sheet_names([*names, "Guide", "Lists"])
    columns = schema.columns or {
        f"{name}.{own}": column
        for name, table in schema.tables.items()
        for own, column in table.columns.items()
    }
    lists = [choices for column in columns.values() if (choices := _choices(column))]
    with new_book(file) as book:
        for name, table in zip(names, tables, strict=True):
            _add_table(book.sheet(name), table, lists, lists_sheet)
        if len(columns) > 1:  # With one column, the guide would name as many as the header does.
            _add_guide(book.sheet(guide), columns)
        _add_lists(book.sheet(lists_sheet), lists)


def _sheet_name(table: str, aliases: Sequence[str]) -> str:
    """One by which the table is found when the workbook comes back."""
    for name in (table, *aliases):
        if loose(sheet_names([name])[0]) == loose(name):
            return name
    raise WriteError(f"Excel allows no sheet called {table}. Give that table a short name under `aliases`.")


def _add_table(sheet: Sheet, schema: Schema, lists: list[tuple[Any, ...]], lists_sheet: str) -> None:
    read = schema.read
    # These two columns tell dataval that the schema's layout options are for other files than this.
    marker = (
        RESERVED_NAMES
        if read.sheet or read.header_row is not None or read.footer_rows or read.footer_from
        else ()
    )
    sheet.add_header([*schema.columns, *marker], ())
    for index, (name, column) in enumerate(schema.columns.items()):
        look = sheet.book.format({"num_format": _NUMBER_FORMATS.get(column.type, "General")})
        sheet.worksheet.set_column(index, index, min(max(len(name) + 3, 18), 40), look)
        sheet.add_note(0, index, _described(column), x_scale=2, y_scale=1.5)
        prompt = {
            "input_title": clipped(legible(name), 32),
            "input_message": clipped(legible(_described(column)), 250),
        }
        sheet.worksheet.data_validation(
            1, index, MOST_ROWS - 1, index, _validation(column, lists, lists_sheet) | prompt
        )
    if marker:
        sheet.worksheet.set_column(len(schema.columns), len(schema.columns) + 1, options={"hidden": True})


def _choices(column: Column) -> tuple[Any, ...]:
    allowed = next((rule.value for rule in column.rules if rule.key == "allowed_value"), None)
    if allowed is None:
        return ("yes", "no") if column.type == "boolean" else ()
    return allowed if column.type == "boolean" else parse_literals(column.type, allowed)


def _validation(column: Column, lists: list[tuple[Any, ...]], lists_sheet: str) -> dict[str, Any]:
    rules = {rule.key: rule for rule in column.rules}

    def strictness(key: str) -> dict[str, str]:
        return {
            "error_type": "warning"
            if key in rules and column.grade.under(rules[key]).severity == "warning"
            else "stop"
        }

    if choices := _choices(column):
        letters = column_letters(lists.index(choices))
        cells = f"={quote_sheetname(lists_sheet)}!${letters}$1:${letters}${len(choices)}"
        return {"validate": "list", "source": cells} | strictness("allowed_value")
    if "range" not in rules or column.type not in _VALIDATED_AS:
        return {"validate": "any"}
    low, high = rules["range"].value
    bounds = parse_literals(column.type, rules["range"].literals())
    criteria = {"criteria": "<=" if low is None else ">=", "value": bounds[0]}
    if low is not None and high is not None:
        criteria = {"criteria": "between", "minimum": bounds[0], "maximum": bounds[1]}
    refusal = {
        "error_message": clipped(
            legible(f"This value is {bounds_text((low, high))}, or of the wrong type."), 250
        )
    }
    return {"validate": _VALIDATED_AS[column.type], **criteria, **refusal, **strictness("range")}


def _described(column: Column) -> str:
    return "\n".join(filter(None, [column.description, _expected(column)]))


def _expected(column: Column) -> str:
    return (
        ". ".join(
            [
                PARSERS[column.type or "string"].noun.capitalize(),
                *(rule.expectation() for rule in column.rules),
            ]
        )
        + "."
    )


def _add_guide(sheet: Sheet, columns: Mapping[str, Column]) -> None:
    sheet.worksheet.set_landscape()
    sheet.worksheet.fit_to_pages(1, 0)
    widths = [28, 60, 70]
    sheet.add_header(GUIDE_HEADER, widths)
    for name, column in columns.items():
        sheet.add_wrapped([name, column.description, _expected(column)], widths)


def _add_lists(sheet: Sheet, lists: list[tuple[Any, ...]]) -> None:
    sheet.worksheet.hide()
    for index in range(max(map(len, lists), default=0)):
        sheet.add_row([choices[index] if index < len(choices) else None for choices in lists])
