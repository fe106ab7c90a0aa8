"""Find each line's row and column in a source, and check that the cell still holds what the line expects."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import PurePath

import polars as pl

from dataval.cells import MIXED, is_castable, is_text, series_as_text
from dataval.readers.batches import FILE, INDEX, MEMBER, MISSHAPEN, ROW, cell_column, projected
from dataval.readers.corrected.lines import EXCLUDE, SET, with_fault
from dataval.readers.corrected.row_text import RowFormat, row_texts
from dataval.readers.layout.matching import match_names
from dataval.readers.resubmitted.notes import written_names
from dataval.readers.source import Source
from dataval.schema.model import Schema
from dataval.support.names import loose

_PATCH = pl.Schema({INDEX: pl.UInt32, "position": pl.Int64, "new": pl.String})
_FITS, _POSITION = pl.col("fault").is_null(), pl.col("position")
_IS_SET, _IS_EXCLUDE = pl.col("action") == SET, pl.col("action") == EXCLUDE
_IS_WHOLE_ROW = _IS_SET & pl.col("column").is_null()


class Fitting:
    """One pass over the columns that the lines name."""

    def __init__(self, source: Source, schema: Schema, lines: pl.DataFrame) -> None:
        self._source, self._names = source, written_names(source.header)
        self._seen: dict[int, list[pl.DataFrame]] = defaultdict(list)
        lines = self._with_positions(self._with_files(lines), schema)
        self._rows = self._read(lines)
        keys = [ROW, FILE] if source.origin.names_files else [ROW]
        lines = lines.join(
            self._rows.select(*keys, INDEX).with_row_index("at"), keys, "left", maintain_order="left"
        )
        lines = with_fault(lines, pl.col(INDEX).is_null(), pl.format("there is no data row {}", "row"))
        lines, repairs = self._with_repairs(_without_repeats(lines))
        self.lines = self._with_old_checked(lines, repairs)
        """Each with its `fault`, or else its row's `INDEX` and its column's `position`."""

        applied = self.lines.filter(_FITS)
        self.excluded = applied.filter(_IS_EXCLUDE).select(INDEX, "note").sort(INDEX)
        self.repaired = applied.filter(_IS_WHOLE_ROW)[INDEX].sort()
        cells = pl.concat([repairs, applied.filter(_IS_SET, ~_IS_WHOLE_ROW).select(_PATCH.names())])
        cells = cells.unique([INDEX, "position"], keep="last").sort(INDEX)
        self.patches = {
            key[0]: patch.drop("position")
            for key, patch in cells.partition_by("position", as_dict=True).items()
        }
        """By position: the `INDEX` and the `new` text of each cell that is set."""

    def texts_only_typed(self, position: int) -> dict[int, frozenset[str]]:
        """The column's new texts with a digit, apart from those that an uncorrected cell of their file has.

        They come by member, which is 0 unless the source is a stack.
        """
        patch = self.patches[position]
        is_gone = pl.col(INDEX).is_in(pl.concat([patch[INDEX], self.excluded[INDEX]]).implode())
        others = _own_texts(self._rows.filter(~is_gone), position)
        members = pl.DataFrame([self._rows[INDEX], _members(self._rows)])
        typed = (
            patch.join(members, INDEX).select(MEMBER, text="new").filter(pl.col("text").str.contains("[0-9]"))
        )
        typed = typed.join(pl.concat([others, *self._seen[position]]), [MEMBER, "text"], "anti")
        return {member: frozenset(texts) for member, texts in typed.group_by(MEMBER).agg("text").iter_rows()}

    def _with_files(self, lines: pl.DataFrame) -> pl.DataFrame:
        source, given = self._source, lines["file"].drop_nulls().unique()
        paths = [member.path for member in source.origin.members] or [source.origin.name]
        found = {file: path_meant(file, paths) for file in given}
        path = pl.col("file").replace_strict(found, default=None, return_dtype=pl.String)
        lines = with_fault(
            lines,
            pl.col("file").is_not_null() & path.is_null(),
            pl.format(
                "it is for another file, {}"
                + ", or for one of several so called" * bool(source.origin.members),
                "file",
            ),
        )
        if source.origin.members:
            lines = with_fault(lines, pl.col("file").is_null(), "it does not say which file it is for")
        return lines.with_columns(file=path)

    def _with_positions(self, lines: pl.DataFrame, schema: Schema) -> pl.DataFrame:
        found = positions_named(self._source, schema, lines["column"].drop_nulls().unique())
        position = pl.col("column").replace_strict(found, default=None, return_dtype=pl.Int64)
        first = next((p for p, name in enumerate(self._source.header) if name.strip()), 0)
        lines = lines.with_columns(
            position=pl.when(_IS_EXCLUDE, pl.col("column").is_null()).then(first).otherwise(position)
        )
        nested = [p for p, column in enumerate(self._source.columns) if not is_castable(column.dtype)]
        lines = with_fault(
            lines, _POSITION.is_null() & ~_IS_WHOLE_ROW, pl.format("there is no column {}", "column")
        )
        is_nested = _IS_SET & _POSITION.is_in(nested).fill_null(bool(nested))
        return with_fault(lines, is_nested, "a list, an object or binary data cannot be set")

    def _read(self, lines: pl.DataFrame) -> pl.DataFrame:
        """The rows with a number that a line names. Of the others, it notes which new texts they hold."""
        lines = lines.filter(_FITS)
        is_whole = not lines.filter(_IS_WHOLE_ROW).is_empty()
        positions = range(len(self._names)) if is_whole else sorted(lines["position"].unique())
        typed = {key[0]: _with_digits(own["new"]) for key, own in lines.filter(_IS_SET).group_by("position")}
        numbers, parts, start = lines["row"].unique().implode(), [], 0
        for batch in (reading := self._source.read(positions)):
            batch = projected(batch, positions).with_row_index(INDEX, start)
            is_named, start = batch[ROW].is_in(numbers), start + batch.height
            parts.append(batch.filter(is_named))
            for position in typed.keys() - {None}:
                texts = _own_texts(projected(batch, [position]).filter(~is_named), position)
                self._seen[position].append(
                    texts.filter(pl.col("text").is_in(typed[position].implode())).unique()
                )
        self._unused = reading.notes.unused
        return pl.concat(parts or [projected(self._source.empty_batch(), positions).with_row_index(INDEX)])

    def _with_repairs(self, lines: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The lines with those that set a whole row checked, and the cells of those that fit."""
        whole = lines.with_row_index("place").filter(_FITS, _IS_WHOLE_ROW)
        if whole.is_empty():
            return lines, pl.DataFrame(schema=_PATCH)
        faults, olds, cells = [], row_texts(self._source, self._rows[whole["at"]]), []
        for line, old in zip(whole.iter_rows(named=True), olds, strict=True):
            form, fault = RowFormat.of(self._source, line["file"]), None
            try:
                if line["old"] and not form.are_alike(line["old"], old):
                    raise ValueError(f'row {line["row"]} is "{old[:80]}", which is not its old text')
                cells += [(line[INDEX], *cell) for cell in form.split(line["new"] or "").items()]
            except ValueError as error:
                fault = str(error)
            faults.append(fault)
        checked = [
            lines[name].clone().scatter(whole["place"], pl.Series(values, dtype=pl.String))
            for name, values in (("fault", faults), ("old", olds))
        ]
        return lines.with_columns(checked), pl.DataFrame(cells, _PATCH, orient="row")

    def _with_old_checked(self, lines: pl.DataFrame, repairs: pl.DataFrame) -> pl.DataFrame:
        """In a repaired row, `old` is about the cell as the repair leaves it."""
        held = pl.Series("held", dtype=pl.String).clear(lines.height)
        for (position,), own in (
            lines.with_row_index("place").filter(_FITS, ~_IS_WHOLE_ROW).group_by("position")
        ):
            held.scatter(own["place"], series_as_text(self._rows[cell_column(position)].gather(own["at"])))
        repaired = repairs.select(INDEX, "position", repaired=pl.col("new").fill_null(""))
        lines = lines.join(repaired, [INDEX, "position"], "left", maintain_order="left")
        lines = lines.with_columns(held=pl.coalesce("repaired", held).replace("", None))
        now, was = (
            pl.format('"{}"', pl.col(name).str.head(80)).fill_null("nothing") for name in ("held", "old")
        )
        is_stale = pl.col("column").is_not_null() & pl.col("held").ne_missing(pl.col("old"))
        lines = with_fault(
            lines, is_stale, pl.format("{} in row {} holds {}, not {}", "column", "row", now, was)
        )
        lines = with_fault(
            lines, _IS_SET & _POSITION.is_in(list(self._unused)), "its column has no name and holds nothing"
        )
        return lines.with_columns(
            old=pl.when(_IS_WHOLE_ROW).then("old").otherwise("held"),
            column=_POSITION.replace_strict(
                dict(enumerate(self._names)), default=None, return_dtype=pl.String
            ),
        )


def positions_named(source: Source, schema: Schema, names: Iterable[str]) -> dict[str, int | None]:
    """Each name is the source's header, or else the schema's name, or else one of them but for its
    spelling."""
    matches = match_names(schema.aliases, source.header, schema.read.is_strict)
    known = {h: p for m in source.origin.members for h, p in zip(m.header, m.places, strict=True)}
    known |= {name: match.position for name, match in matches.items() if match.position is not None}
    known |= {name: position for position, name in enumerate(written_names(source.header))}
    spellings = Counter(loosely for loosely, _ in {(loose(name), p) for name, p in known.items()})
    by_spelling = {loose(name): position for name, position in known.items() if spellings[loose(name)] == 1}
    return {name: known.get(name, by_spelling.get(loose(name))) for name in names}


def _without_repeats(lines: pl.DataFrame) -> pl.DataFrame:
    """A line that says what an earlier one says is dropped, and one that contradicts it is at fault."""
    cell = pl.struct(INDEX, "action", pl.when(_IS_SET).then(_POSITION), "fault")
    says = pl.struct(cell.alias("cell"), "position", "old", "new")
    lines = lines.filter(~_FITS | says.is_first_distinct())
    lines = with_fault(lines, _IS_SET & ~cell.is_first_distinct(), "an earlier line sets the same cell")
    return lines.filter(~_FITS | cell.is_first_distinct())


def path_meant(file: str, paths: Sequence[str]) -> str | None:
    """The one path that shares the most of its end with `file`, so that a folder can be moved."""
    parts = PurePath(file.replace("\\", "/")).parts
    for start in range(len(parts)):
        if found := [path for path in paths if PurePath(path).parts[start - len(parts) :] == parts[start:]]:
            return found[0] if len(found) == 1 else None
    return None


def _members(rows: pl.DataFrame) -> pl.Series:
    return rows.get_column(MEMBER, default=pl.zeros(rows.height, pl.UInt32, eager=True)).alias(MEMBER)


def _own_texts(rows: pl.DataFrame, position: int) -> pl.DataFrame:
    """The cells of well-shaped rows that are `text`, and so give evidence, each with its `MEMBER`."""
    cells, gives_evidence = rows[cell_column(position)], rows[MISSHAPEN].is_null()
    gives_evidence &= ~cells.struct.field("native") if cells.dtype == MIXED else is_text(cells.dtype)
    texts = series_as_text(cells.filter(gives_evidence)).alias("text")
    return pl.DataFrame([_members(rows).filter(gives_evidence), texts])


def _with_digits(texts: pl.Series) -> pl.Series:
    return texts.filter(texts.str.contains("[0-9]")).unique()
