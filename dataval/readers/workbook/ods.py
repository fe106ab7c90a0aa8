"""OpenDocument spreadsheets. A cell holds its value, and also the text that it shows."""

import io
import re
from functools import partial
from xml.etree.ElementTree import canonicalize
from zipfile import ZipFile

import polars as pl

from dataval.cells import UNCALCULATED
from dataval.parsing.number_shapes import currency_in
from dataval.readers.workbook.archive import PROTECTED
from dataval.readers.workbook.formats import DURATION, GENERAL, PERCENT
from dataval.readers.workbook.markup import IrregularError, Opener, blocks, elements, unescaped
from dataval.readers.workbook.sheet import Book, Merge, Sheet, UnreadableError

MOST_REPEATED = 5_000_000
"""The filled cells of a sheet, or the spaces of a file, that may be given by saying how often one repeats."""

_IRREGULAR = r"""<!|<[^?][^<>"]*(?:"[^"<]*"[^<>"]*)*(?:'|\s=|=\s)"""
_HIDDEN_STYLE = re.compile(r'<style:style\b[^>]*style:name="([^"]*)"[^>]*>\s*<[^>]*table:display="false"')
_NOT_SHOWN = re.compile(r"<(office:annotation|draw:[\w-]+)\b[^>]*(?<!/)>.*?</\1>", re.DOTALL)
_PARAGRAPH = re.compile(r"<text:[ph]\b[^>]*?(?:/>|>(.*?)</text:[ph]>)", re.DOTALL)
_TAG = re.compile(r'<(?:text:(s|tab|line-break)\b(?:[^>]*text:c="([0-9]+)")?)?[^>]*>')
_WHITE_SPACE = {"s": " ", "tab": "\t", "line-break": "\n"}
_DURATION = re.compile(r"(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")
_NUMBERS = ["float", "percentage", "currency"]
_START, _TYPE, _VALUE, _SHOWN = map(pl.col, ("start", "type", "value", "shown"))


def read_ods(archive: ZipFile) -> Book:
    manifest = "META-INF/manifest.xml"
    if manifest in archive.namelist() and b"encryption-data" in archive.read(manifest):
        raise UnreadableError(PROTECTED)
    try:
        return _Content().read(partial(archive.open, "content.xml"), _IRREGULAR)
    except IrregularError:
        with archive.open("content.xml") as content:
            regular = canonicalize(from_file=content).encode()
        return _Content().read(partial(io.BytesIO, regular), None)


class _Content:
    def __init__(self) -> None:
        self._spaces = 0

    def read(self, opened: Opener, irregular: str | None) -> Book:
        parts, hidden_styles = [], set()
        for text in blocks(opened, "<table:table", "</office:document-content>", irregular):
            if "<style:style" in text:
                hidden_styles.update(_HIDDEN_STYLE.findall(text))
            parts.append(self._described(elements(text, "<table:")))
        found = pl.concat(parts).with_columns(sheet=(pl.col("element") == "table").cum_sum())
        tables = found.filter(element="table")["start"].to_frame()
        names = unescaped(tables.select(_attribute("table:name").fill_null("")).to_series())
        styles = tables.select(_attribute("table:style-name")).to_series()
        numbers = {name: number for number, name in enumerate(names, 1)}
        return Book(
            {name: style not in hidden_styles for name, style in zip(names, styles, strict=True)},
            lambda name: _sheet(found.filter(sheet=numbers[name])),
            found.filter(element="null-date")["start"].str.contains('date-value="1904').any(),
        )

    def _described(self, markup: pl.Series) -> pl.DataFrame:
        """What each element is, how often it repeats and how far it spans, and a cell's stored value."""
        # Up to the next "<" an element has only its attributes. Most cells then hold one plain paragraph.
        found = markup.str.splitn("<", 3).struct.rename_fields(["start", "inner", "rest"]).struct.unnest()
        is_cell = _START.str.starts_with("table-cell") | _START.str.starts_with("covered-table-cell")
        is_simple = pl.col("inner").str.starts_with("text:p>") & pl.col("rest").str.starts_with(
            "/text:p></table:"
        )
        found = found.with_columns(
            is_cell=is_cell,
            element=pl.when(~is_cell).then(_START).str.extract(r"^([\w-]+)").fill_null("cell"),
            repeats=_count("table:number-(?:rows|columns)-repeated"),
            height=_count("table:number-rows-spanned"),
            width=_count("table:number-columns-spanned"),
            type=pl.when(is_cell).then(_START).str.split('office:value-type="').list.get(1, null_on_oob=True),
            value=_attribute("office:(?:date-|time-|boolean-|string-)?value"),
            currency=_attribute("office:currency"),
            shown=pl.when(is_simple).then(pl.col("inner").str.slice(len("text:p>"))),
        ).with_columns(type=_TYPE.str.splitn('"', 2).struct[0])
        unread = found["is_cell"] & found["shown"].is_null() & markup.str.contains("<text:", literal=True)
        texts = pl.Series([self._shown(cell) for cell in markup.filter(unread)], dtype=pl.String)
        shown = found["shown"].scatter(unread.arg_true(), texts)
        found = found.with_columns(shown=unescaped(shown), value=unescaped(found["value"]))
        start = pl.when(pl.col("element").is_in(["table", "null-date"])).then(_START + "")
        return found.select("element", "repeats", "height", "width", start=start, **_stored(found))

    def _shown(self, cell: str) -> str:
        paragraphs = _PARAGRAPH.findall(_NOT_SHOWN.sub("", cell))
        return "\n".join(_TAG.sub(self._white_space, paragraph) for paragraph in paragraphs)

    def _white_space(self, tag: re.Match[str]) -> str:
        count = int(tag[2] or 1)
        self._spaces += count - 1
        _refuse_repeats(self._spaces)
        return _WHITE_SPACE.get(tag[1], "") * count


def _attribute(name: str) -> pl.Expr:
    return _START.str.extract(f'{name}="([^"]*)"')


def _count(name: str) -> pl.Expr:
    return _attribute(name).cast(pl.Int32).cast(pl.Int64).fill_null(1).clip(1)


def _stored(cells: pl.DataFrame) -> dict[str, pl.Expr]:
    """The `text`, `native` and `format` of each cell."""
    is_error = _START.str.contains('calcext:value-type="error"', literal=True)
    is_formula = _START.str.contains("table:formula=", literal=True)
    # An empty text is stored as an empty paragraph.
    has_no_result = _VALUE.is_null() & (_TYPE.is_in(_NUMBERS) | (_TYPE.is_null() & _SHOWN.is_null()))
    is_uncalculated = (is_formula & has_no_result).fill_null(False)
    is_native = (_TYPE.ne_missing("string") & _VALUE.is_not_null()) | is_error | is_uncalculated
    days = {time: _days(time) for time in cells.filter(type="time")["value"].drop_nulls().unique()}
    text = (
        pl.when(is_error)
        .then("#" + _SHOWN.str.strip_prefix("#"))
        .when(is_uncalculated)
        .then(pl.lit(UNCALCULATED))
        .when(_TYPE == "date")
        .then(_VALUE.str.strip_suffix("T00:00:00").str.replace("T", " ", literal=True))
        .when(_TYPE == "time")
        .then(_VALUE.replace(days))
        .when(_TYPE == "boolean")
        .then(pl.when(_VALUE == "true").then(pl.lit("TRUE")).otherwise(pl.lit("FALSE")))
        .otherwise(_VALUE.replace("", None))
    )
    code = (
        pl.when(is_error | _VALUE.is_null())
        .then(None)
        .when(_TYPE == "time")
        .then(pl.lit(DURATION))
        .when(_TYPE == "percentage")
        .then(pl.lit(PERCENT))
        .when(_TYPE.is_in(_NUMBERS))
        .then(_number_formats(cells))
    )
    return {"text": text.fill_null(_SHOWN), "native": is_native, "format": code}


def _number_formats(cells: pl.DataFrame) -> pl.Series:
    """For each cell, a format code that would add to its number what the text that it shows does."""
    # The first digits of 9.6 shown as 10, or of 1.234,5 in German, are no leading zeros.
    is_code = _SHOWN.str.contains(r"^[0-9() -]+$|^0[0-9]+\.") & (
        _SHOWN.str.contains("^0[0-9]") | ~_VALUE.str.contains(r"[.-]")
    )
    is_telling = _TYPE.is_in(_NUMBERS) & (is_code | _SHOWN.str.contains("[^0-9.,-]")) & (_SHOWN != _VALUE)
    shapes = cells.select(
        shape=pl.when(is_telling).then(_SHOWN).str.replace_many(list("123456789"), ["0"]), is_code=is_code
    )
    signs = {shape: currency_in(shape) for shape in shapes["shape"].drop_nulls().unique()}
    sign = pl.col("shape").replace_strict(signs, default=None, return_dtype=pl.String)
    currency = "[$" + sign.fill_null(cells["currency"]) + "]0"
    return shapes.select(pl.coalesce(currency, pl.when("is_code").then("shape"), pl.lit(GENERAL))).to_series()


def _days(duration: str) -> str:
    if not (parts := _DURATION.fullmatch(duration)):
        raise ValueError(f"{duration[:20]} is no duration")
    units = zip(parts.groups()[1:], (1, 24, 1440, 86400), strict=True)
    return parts[1] + repr(sum(float(part or 0) / in_a_day for part, in_a_day in units))


def _sheet(found: pl.DataFrame) -> Sheet:
    """Elements do not say where they are: rows and cells are counted, with their repeats."""
    is_row, is_cell, repeats = (
        pl.col("element") == "table-row",
        pl.col("element") == "cell",
        pl.col("repeats"),
    )
    cells_so_far = (repeats * is_cell).cum_sum()
    cells = found.with_columns(
        row=pl.when(is_row).then((repeats * is_row).cum_sum() - repeats + 1).forward_fill(),
        rows=pl.when(is_row).then(repeats).forward_fill(),
        column=cells_so_far - repeats - pl.when(is_row).then(cells_so_far).forward_fill(),
    ).filter(is_cell, pl.col("text") != "")
    copies = cells["rows"].cast(pl.Float64) * cells["repeats"]
    _refuse_repeats(float(copies.sum()) - cells.height)
    for start, count in (("row", "rows"), ("column", "repeats")):
        if (cells[count] > 1).any():
            cells = cells.with_columns(pl.int_ranges(start, pl.col(start) + pl.col(count))).explode(start)
    spans = cells.filter(pl.max_horizontal("height", "width") > 1).select("row", "column", "height", "width")
    merges = [
        Merge(top, left, top + height - 1, left + width - 1) for top, left, height, width in spans.rows()
    ]
    return Sheet(cells.select("row", "column", "text", "native", "format"), merges)


def _refuse_repeats(count: float) -> None:
    if count > MOST_REPEATED:
        raise UnreadableError(
            f"it repeats more than {MOST_REPEATED:,} filled cells or spaces. "
            "Clear the cells outside the table, or save the sheet as CSV."
        )
