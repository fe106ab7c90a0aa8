"""Office Open XML workbooks: xlsx and xlsm."""

import posixpath
import re
from functools import cached_property, partial
from typing import IO
from urllib.parse import unquote
from xml.etree.ElementTree import Element, parse
from zipfile import ZipFile

import polars as pl

from dataval.cells import UNCALCULATED
from dataval.readers.workbook.formats import BUILT_IN, GENERAL
from dataval.readers.workbook.sheet import Book, Merge, Sheet
from dataval.readers.workbook.xlsx_markup import local_name, position, shared_strings, sheet_markup

_TRUE = ("1", "true")
_CHARACTER_CODES = re.compile("(?:_x[0-9A-Fa-f]{4}_)+")
_TYPE, _VALUE = pl.col("type"), pl.col("value")


class Package:
    """The parts of a zipped Office document, which find one another through relationships."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._members = {_normal(name): name for name in archive.namelist()}

    def __contains__(self, part: str) -> bool:
        return part in self._members

    def open(self, part: str) -> IO[bytes]:
        if part not in self:
            raise ValueError(f"its part {part} is missing")
        return self._archive.open(self._members[part])

    def tree(self, part: str) -> Element:
        with self.open(part) as content:
            return parse(content).getroot()

    def relationships(self, part: str) -> dict[str, tuple[str, str]]:
        """By id, the kind and the name of each part that this one refers to."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        return {
            link.attrib["Id"]: (
                link.get("Type", "").rpartition("/")[2],
                _normal(posixpath.join(folder, link.attrib["Target"])),
            )
            for link in (self.tree(listing) if listing in self else ())
        }

    @cached_property
    def main_part(self) -> str | None:
        parts = [dict(self.relationships("").values()).get("officeDocument", ""), "xl/workbook.xml"]
        return next((part for part in parts if part in self), None)


def read_xlsx(package: Package, main_part: str) -> Book:
    workbook = _Workbook(package, main_part)
    return Book(workbook.visible, workbook.sheet, workbook.setting("workbookPr", "date1904") in _TRUE)


class _Workbook:
    def __init__(self, package: Package, main_part: str) -> None:
        self._package, self._root = package, package.tree(main_part)
        links = package.relationships(main_part)
        beside = partial(posixpath.join, posixpath.dirname(main_part))
        self._parts = {"styles": beside("styles.xml"), "sharedStrings": beside("sharedstrings.xml")}
        self._parts |= {kind: part for kind, part in links.values() if part in package}
        self._sheet_parts: dict[str, str] = {}
        self.visible: dict[str, bool] = {}
        for sheet in self._root.iterfind("{*}sheets/{*}sheet"):
            keys = {local_name(key): value for key, value in sheet.items()}
            kind, part = links.get(keys.get("id", ""), ("", ""))
            is_visible = keys.get("state", "visible") == "visible"
            # An empty link is what remains of a macro module, and is always hidden.
            if kind == "worksheet" or (is_visible and not kind):
                self._sheet_parts[keys["name"]], self.visible[keys["name"]] = part, is_visible

    def setting(self, element: str, name: str) -> str | None:
        found = self._root.find("{*}" + element)
        return None if found is None else found.get(name)

    def sheet(self, name: str) -> Sheet:
        cells, merges = sheet_markup(partial(self._package.open, self._sheet_parts[name]))
        cells = cells.with_columns(_TYPE.fill_null("n"))
        if cells["formula"].count():
            cells = self._with_uncalculated(cells)
        cells = cells.filter(_VALUE != "")
        shared = cells.select(
            pl.when(_TYPE == "s").then(_VALUE.str.strip_chars()).cast(pl.UInt32)
        ).to_series()
        text = (
            pl.when(_TYPE == "s")
            .then(self._strings.gather(shared))
            .when(_TYPE == "b")
            .then(pl.when(_VALUE.is_in(_TRUE)).then(pl.lit("TRUE")).otherwise(pl.lit("FALSE")))
            .otherwise(_decoded(cells["value"]))
        )
        if (cells["type"] == "d").any():
            iso = _VALUE.str.strip_suffix("Z").str.replace("T", " ").str.replace(r" 00:00:00(\.0+)?$", "")
            text = pl.when(_TYPE == "d").then(iso).otherwise(text)
        code = (
            pl.col("style")
            .fill_null(0)
            .replace_strict(self._formats, default=GENERAL, return_dtype=pl.String)
        )
        native = _TYPE.is_in(["n", "b", "e", "d"])
        cells = cells.select(
            "row", "column", text=text, native=native, format=pl.when(_TYPE == "n").then(code)
        )
        return Sheet(cells.filter(pl.col("text") != ""), list(map(_range, merges)))

    def _with_uncalculated(self, cells: pl.DataFrame) -> pl.DataFrame:
        """Make error cells of the formulas that have no result, or only the 0 that stands in for one."""
        is_formula = pl.col("formula").is_not_null()
        has_no_result = (_VALUE.fill_null("") == "") & ~_TYPE.is_in(["str", "inlineStr"])
        if self._awaits_calculation:
            has_no_result |= (_VALUE == "0") & _TYPE.is_in(["n", "str"])
        # Only the first cell of an array holds its formula.
        arrays = cells.filter(has_no_result, pl.col("formula").str.contains(":"))["formula"]
        for top, left, bottom, right in map(_range, arrays.head(100)):
            is_formula |= pl.col("row").is_between(top, bottom) & pl.col("column").is_between(left, right)
        return cells.with_columns(
            pl.when(is_formula & has_no_result).then(pl.lit(new)).otherwise(name).alias(name)
            for name, new in (("type", "e"), ("value", UNCALCULATED))
        )

    @property
    def _awaits_calculation(self) -> bool:
        """Libraries that cannot calculate leave that to whoever opens the file, and list no order for it."""
        deferred = self.setting("calcPr", "fullCalcOnLoad") in _TRUE
        return (deferred or self.setting("calcPr", "calcOnSave") == "0") and "calcChain" not in self._parts

    @cached_property
    def _strings(self) -> pl.Series:
        if (part := self._parts["sharedStrings"]) not in self._package:
            return pl.Series(dtype=pl.String)
        return _decoded(shared_strings(partial(self._package.open, part)))

    @cached_property
    def _formats(self) -> dict[int, str]:
        """The format code of each cell style."""
        if (part := self._parts["styles"]) not in self._package:
            return {0: GENERAL}
        styles = self._package.tree(part)
        own = styles.iterfind("{*}numFmts/{*}numFmt")
        codes = BUILT_IN | {int(form.attrib["numFmtId"]): form.get("formatCode", GENERAL) for form in own}
        used = (int(style.get("numFmtId", 0)) for style in styles.iterfind("{*}cellXfs/{*}xf"))
        return {0: GENERAL} | {style: codes.get(number, GENERAL) for style, number in enumerate(used)}


def _normal(part: str) -> str:
    return posixpath.normpath(unquote(part).replace("\\", "/")).lstrip("/").lower()


def _range(reference: str) -> Merge:
    first, _, last = reference.partition(":")
    return Merge(*position(first), *position(last or first))


def _decoded(texts: pl.Series) -> pl.Series:
    """Characters that XML cannot hold are written as UTF-16 codes, such as `_x000D_`."""

    def characters(codes: re.Match[str]) -> str:
        return bytes.fromhex(re.sub("[_x]", "", codes[0])).decode("utf-16-be", "replace")

    coded = texts.str.contains("_x", literal=True).arg_true()
    if coded.is_empty():
        return texts
    return texts.clone().scatter(coded, [_CHARACTER_CODES.sub(characters, text) for text in texts[coded]])
