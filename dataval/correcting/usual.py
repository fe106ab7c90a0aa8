"""For a cell that fails `same`, its group's most common value as a correction."""

from collections.abc import Iterable, Iterator

import polars as pl

from dataval.cells import MIXED, as_mixed, series_as_text
from dataval.engine.findings import Finding
from dataval.engine.result import Result
from dataval.readers.batches import FILE, INDEX, MEMBER, ROW, members_of
from dataval.readers.corrected.lines import SET, as_lines
from dataval.report.rows import source_names
from dataval.rules.rowset import RowSet
from dataval.rules.table import Same


def agreed_values(result: Result) -> list[tuple[Finding, pl.DataFrame]]:
    """The usual values of all `same` rules, without those that rest on a cell that is itself in doubt.

    If a code gives a name and the name gives the code, a row that mixes two pairs fails both rules, and
    following both would swap its cells. So the cell that more of the row's failures name is the one to
    change, and in a tie neither is.
    """
    found = [(finding, lines) for finding, lines in _for_each(result, result.findings) if lines.height]
    names, row = source_names(result), ["file", "row"]
    links = [
        lines.select(*row, "column", per=pl.lit(names[position]))
        for finding, lines in found
        if isinstance(finding.rule, Same)
        for name in finding.rule.per
        if name in result.columns and (position := result.columns[name].position) is not None
    ]
    if not links:
        return found
    link = pl.concat(links)
    named = pl.concat([link.drop("per"), link.select(*row, column="per")]).group_by(*row, "column").len()
    blame = named.join(link, [*row, "column"], "semi", nulls_equal=True)
    unsure = (
        link.join(blame, [*row, "column"], nulls_equal=True)
        .join(blame.rename({"column": "per"}), [*row, "per"], nulls_equal=True)
        .filter(pl.col("len") <= pl.col("len_right"))
    )
    kept = ((f, lines.join(unsure, [*row, "column"], "anti", nulls_equal=True)) for f, lines in found)
    return [(finding, lines) for finding, lines in kept if lines.height]


def usual_values(result: Result, finding: Finding) -> pl.DataFrame:
    """Each is spelled as the first row with that value has it. A tie suggests nothing."""
    return next((lines for _, lines in _for_each(result, [finding])), as_lines(pl.DataFrame()))


def _for_each(result: Result, findings: Iterable[Finding]) -> Iterator[tuple[Finding, pl.DataFrame]]:
    """The usual values of those findings that can have any, from one reading."""
    pairs = {}
    for finding in findings:
        failures = finding.failures if isinstance(finding.rule, Same) else None
        if failures and (explained := failures.explained()) is not None:
            column = result.columns[finding.subject.columns[0]]
            if column.position is not None and column.harmonizer and not column.computation:
                pairs[finding] = explained.drop_nulls("related")
    wanted = {finding: RowSet.of(pl.concat([own["index"], own["related"]])) for finding, own in pairs.items()}
    parts: dict[Finding, list[pl.DataFrame]] = {finding: [] for finding in pairs}
    positions = {result.columns[finding.subject.columns[0]].position or 0 for finding in pairs}
    for batch in result.batches(positions) if pairs else ():
        places = batch.raw.select(ROW, *{FILE, MEMBER} & set(batch.raw.columns))
        for finding, rows in wanted.items():
            cells = {INDEX: batch.indices, "raw": batch.cells(finding.subject.columns[0])}
            parts[finding].append(places.with_columns(**cells).filter(batch.is_among(rows)))
    for finding, own in pairs.items():
        yield finding, _lines(result, finding, own, pl.concat(parts[finding], rechunk=True))


def _lines(result: Result, finding: Finding, pairs: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """`pairs` give each failing row's `index`, and the `related` row whose value is usual."""
    column = result.columns[finding.subject.columns[0]]
    assert column.harmonizer is not None
    rows = rows.with_columns(
        text=series_as_text(rows["raw"]),
        value=column.harmonizer.values(rows["raw"], members_of(rows))["value"],
    )
    own, usual = (rows[rows[INDEX].search_sorted(pairs[name])] for name in ("index", "related"))
    lines = own.with_columns(
        action=pl.lit(SET),
        column=pl.lit(source_names(result)[column.position or 0]),
        old="text",
        new=usual["text"],
        note=pairs["figures"],
    )
    # A number from a workbook, or from a file with other conventions, may mean something else as this text.
    if column.harmonizer.raw in (pl.String, MIXED):
        texts = usual["text"] if column.harmonizer.raw == pl.String else as_mixed(usual["text"])
        lines = lines.filter(column.harmonizer.values(texts, members_of(own))["value"] == usual["value"])
    return as_lines(lines.drop_nulls("new"))
