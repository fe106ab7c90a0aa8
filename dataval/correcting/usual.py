"""For a cell that fails `same`, its group's most common value as a correction."""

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
    found = [(f, lines) for f in result.findings if (lines := usual_values(result, f)).height]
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
    explained = finding.failures.explained() if finding.failures and isinstance(finding.rule, Same) else None
    column = result.columns[finding.subject.columns[0]] if explained is not None else None
    if (
        explained is None
        or column is None
        or column.position is None
        or column.computation
        or not column.harmonizer
    ):
        return as_lines(pl.DataFrame())
    pairs = explained.drop_nulls("related")
    wanted, parts = RowSet.of(pl.concat([pairs["index"], pairs["related"]])), []
    for batch in result.batches([column.position]):
        batch = batch.filter(wanted.holds(batch.indices))
        cells = {
            INDEX: batch.indices,
            "text": series_as_text(batch.cells(column.name)),
            "value": batch.values(column.name)["value"],
        }
        parts.append(batch.raw.select(ROW, *{FILE, MEMBER} & set(batch.raw.columns)).with_columns(**cells))
    rows = pl.concat(parts)
    own, usual = (rows[rows[INDEX].search_sorted(pairs[name])] for name in ("index", "related"))
    lines = own.with_columns(
        action=pl.lit(SET),
        column=pl.lit(source_names(result)[column.position]),
        old="text",
        new=usual["text"],
        note=pairs["figures"],
    )
    # A number from a workbook, or from a file with other conventions, may mean something else as this text.
    if column.harmonizer.raw in (pl.String, MIXED):
        texts = usual["text"] if column.harmonizer.raw == pl.String else as_mixed(usual["text"])
        lines = lines.filter(column.harmonizer.values(texts, members_of(own))["value"] == usual["value"])
    return as_lines(lines.drop_nulls("new"))
