"""The XML of an xlsx sheet and of its shared strings, read by pattern where it is regular, else parsed."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import IO
from xml.etree.ElementTree import Element, ParseError, fromstring, iterparse

import polars as pl

from dataval.readers.workbook.markup import IrregularError, Opener, blocks, elements, unescaped

CELLS = pl.Schema(
    {
        "row": pl.Int64,
        "column": pl.Int64,
        "style": pl.Int64,
        "type": pl.String,
        "formula": pl.String,  # For a formula, the range that it fills if it is an array, else empty.
        "value": pl.String,
    }
)

_STRING = r'<t(?: xml:space="preserve")?(?: ?/>|>(?<string>[^<]*)</t>)'
_CELL = (
    r'^(?:(?:r="(?<letters>[A-Z]+)(?<row>[0-9]+)"|s="(?<style>[0-9]+)"|t="(?<type>[a-zA-Z]+)"'
    r'|[cv]m="[0-9]+") ?)+(?:/>|>'
    r'(?:<f(?<formula>(?: [a-zA-Z0-9:]+="[^"]*")*)(?: ?/>|>[^<]*</f>))?'
    rf"(?:<v(?: ?/>|>(?<value>[^<]*)</v>)|<is>{_STRING}</is>)?</c>)"
)
_ROOT = re.compile(rb"(?:\xef\xbb\xbf)?(?:<\?xml [^>]*\?>)?\s*<(\w+:)?(worksheet|sst)[\s>]")
_PREFIX = "[a-zA-Z0-9]+:"
_MERGE = r"""<mergeCell\s[^>]*?ref\s*=\s*["']([^"']*)"""
_REFERENCE = re.compile(r"\$?([A-Za-z]{1,3})\$?([0-9]{1,9})")


def sheet_markup(opened: Opener) -> tuple[pl.DataFrame, list[str]]:
    """The `CELLS` that have a value or a formula, and the merged ranges."""
    try:
        parts, merges = [pl.DataFrame(schema=CELLS)], []
        for text, cells in _regular_elements(opened, "<c "):
            parts += [_regular_cells(cells)] if len(cells) else []
            merges += re.findall(_MERGE, text)
        return pl.concat(parts), merges
    except IrregularError:
        return _parsed_sheet(opened)


def shared_strings(opened: Opener) -> pl.Series:
    try:
        parts = [pl.Series(dtype=pl.String)]
        for _, items in _regular_elements(opened, "<si>"):
            texts = unescaped(items.str.extract(f"^{_STRING}</si>"))
            rich = texts.is_null().arg_true()
            markup = (f"<si>{item.partition('</si>')[0]}</si>" for item in items[rich])
            parts.append(
                texts.scatter(rich, pl.Series(map(_rich_text, map(fromstring, markup)), dtype=pl.String))
            )
        return pl.concat(parts)
    except (IrregularError, ParseError):
        with opened() as part:
            return pl.Series([_rich_text(item) for item in _elements(part, "si")], dtype=pl.String)


def position(reference: str) -> tuple[int, int]:
    """The row and column of a reference such as C14."""
    if not (found := _REFERENCE.fullmatch(reference)):
        raise ValueError(f"no cell is called {reference[:20]}")
    return int(found[2]), _column(found[1])


def local_name(name: str) -> str:
    return name.rpartition("}")[2]


@lru_cache(maxsize=1024)
def _column(letters: str) -> int:
    return sum((ord(letter) - ord("@")) * 26**place for place, letter in enumerate(letters.upper()[::-1])) - 1


def _regular_elements(opened: Opener, start_tag: str) -> Iterator[tuple[str, pl.Series]]:
    """For each block, its whole text, and the text from each start tag up to the next."""
    with opened() as part:
        if not (root := _ROOT.match(part.read(4096))):
            raise IrregularError
    prefix = (root[1] or b"").decode()
    irregular = rf"<!|<{prefix}(?:c[\t\r\n/>]|si[\s/])|<{'' if prefix else _PREFIX}(?:c|si)[\s>]"
    for text in blocks(opened, f"<{prefix}{start_tag[1:]}", f"</{prefix}{root[2].decode()}>", irregular):
        if prefix:
            text = text.replace(f"<{prefix}", "<").replace(f"</{prefix}", "</")
        yield text, elements(text, start_tag)


def _regular_cells(markup: pl.Series) -> pl.DataFrame:
    fields = pl.first().str.extract_groups(_CELL).struct.unnest()
    cells = markup.to_frame().lazy().select(fields).collect(engine="streaming")
    if cells["row"].has_nulls():
        raise IrregularError
    columns = {letters: _column(letters) for letters in cells["letters"].unique()}
    formula = pl.col("formula")
    array = pl.when(formula.str.contains('t="array"')).then(formula.str.extract(' ref="([^"]*)"'))
    cells = cells.select(
        row=pl.col("row").cast(pl.Int64),
        column=pl.col("letters").replace_strict(columns, return_dtype=pl.Int64),
        style=pl.col("style").cast(pl.Int64),
        type="type",
        formula=pl.when(formula.is_not_null()).then(array.fill_null("")),
        value=pl.coalesce("value", "string"),
    ).filter(pl.col("value").is_not_null() | formula.is_not_null())
    return cells.with_columns(value=unescaped(cells["value"]))


def _parsed_sheet(opened: Opener) -> tuple[pl.DataFrame, list[str]]:
    cells, merges, row = [], [], 0
    with opened() as part:
        for element in _elements(part, "row", "mergeCell"):
            if reference := element.get("ref"):
                merges.append(reference)
                continue
            # Rows and cells need not say where they are.
            row, column = int(element.get("r", row + 1)), -1
            for cell in element.iterfind("{*}c"):
                row, column = position(cell.attrib["r"]) if "r" in cell.attrib else (row, column + 1)
                children = {local_name(child.tag): child for child in cell}
                value = children["v"].text if "v" in children else None
                value = _rich_text(children["is"]) if "is" in children else value
                formula = None
                if "f" in children:
                    formula = children["f"].get("ref", "") if children["f"].get("t") == "array" else ""
                if value is not None or formula is not None:
                    cells.append((row, column, int(cell.get("s") or 0), cell.get("t"), formula, value))
    return pl.DataFrame(cells, CELLS, orient="row"), merges


def _elements(part: IO[bytes], *names: str) -> Iterator[Element]:
    for _, element in iterparse(part):
        if local_name(element.tag) in names:
            yield element
            element.clear()


def _rich_text(item: Element) -> str:
    runs = (run for child in item if local_name(child.tag) != "rPh" for run in child.iter())
    return "".join(run.text or "" for run in runs if local_name(run.tag) == "t")
