"""A result's tables: harmonized rows, rejected rows with their reasons, and failing cells."""

from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from dataval.engine.findings import Code, Finding
from dataval.engine.result import Result
from dataval.engine.stream import JudgedBatch, joined
from dataval.readers.batches import EXCLUDED, FILE, cell_column, no_text
from dataval.readers.resubmitted.notes import NOTES, written_names
from dataval.report.round_trip import FRAME, RoundTripNotes
from dataval.report.wording import without_schema_advice
from dataval.rules.rowset import RowSet
from dataval.support.names import column_letters

Batches = Iterable[JudgedBatch]

FAILURE_COLUMNS = {
    "row": pl.Int64,
    "variable": pl.String,
    "check": pl.String,
    "value": pl.String,
    "severity": pl.String,
    "source_column": pl.String,
    "cell": pl.String,
    "reason": pl.String,
    "file": pl.String,
}


def source_names(result: Result) -> dict[int, str]:
    """The source's own headers by position, made fit for a frame."""
    names = written_names(result.plan.header)
    return {position: names[position] for position in result.positions}


def kept_columns(result: Result) -> list[str]:
    return [name for name, column in result.schema.columns.items() if not column.drop]


def kept_extras(result: Result) -> dict[int, str]:
    return {} if result.schema.extra_columns == "drop" else result.extras


def harmonized_positions(result: Result) -> list[int]:
    """The source's columns that the harmonized table is made from."""
    return [
        *(p for column in result.columns.values() for p in column.subject.positions),
        *kept_extras(result),
    ]


def harmonized(batch: JudgedBatch) -> pl.DataFrame:
    extras = {name: batch.passed_through(position) for position, name in kept_extras(batch.result).items()}
    return pl.DataFrame(batch.outputs(kept_columns(batch.result)) | extras)


def data(result: Result, batches: Batches) -> Iterator[pl.DataFrame]:
    result.refuse_partial()
    return map(harmonized, batches)


def valid(result: Result, batches: Batches) -> Iterator[pl.DataFrame]:
    return data(result, (batch.filter(~batch.is_rejected) for batch in batches))


def rejected(result: Result, batches: Batches, kind: str = FRAME) -> Iterator[pl.DataFrame]:
    """`kind` is the format of the file that they are bound for."""
    notes = RoundTripNotes(result, source_names(result), kind)
    own = joined(batch.filter(batch.is_rejected) for batch in batches)
    return (with_reasons(batch, result.rejecting, notes) for batch in own)


def with_reasons(
    batch: JudgedBatch, findings: Sequence[Finding], notes: RoundTripNotes, for_sender: bool = False
) -> pl.DataFrame:
    """The rows as they came, with `_row`, and what these findings say of them in `_reasons`."""
    why = _reasons(batch, findings)
    rows, noted = notes.added(batch.raw, why)
    reasons = {"_reasons": noted}
    if for_sender:
        reasons = {"_reasons": pl.select(without_schema_advice(pl.lit(why))).to_series(), NOTES: noted}
    named = {name: rows[cell_column(position)] for position, name in notes.names.items()}
    origin = {"_file": rows[FILE]} if FILE in rows.columns else {}
    return pl.DataFrame(named | origin | {"_row": batch.row_numbers} | reasons)


def _reasons(batch: JudgedBatch, findings: Sequence[Finding]) -> pl.Series:
    """For each row, all that is wrong with it."""
    lines = [pl.DataFrame(schema={"at": pl.UInt32, "why": pl.String})]
    if blockers := "; ".join(f"{finding.variable}: {finding.reason}" for finding in batch.result.blockers):
        lines.append(pl.select(at=pl.int_range(batch.height, dtype=pl.UInt32), why=pl.lit(blockers)))
    if EXCLUDED in batch.raw.columns:
        notes = batch.raw[EXCLUDED]
        why = ("Excluded: " + notes.drop_nulls()).str.strip_suffix(": ")
        lines.append(pl.DataFrame({"at": notes.is_not_null().arg_true(), "why": why}))
    for finding in findings:
        if finding.rows is not None and (fails := batch.fails(finding)).any():
            label = finding.source_column or (
                finding.check if finding.code == Code.ROW_SHAPE else finding.variable
            )
            lines.append(
                pl.DataFrame({"at": fails.arg_true(), "why": f"{label}: " + batch.reasons(finding, fails)})
            )
    found = pl.concat(lines).drop_nulls().group_by("at").agg(pl.col("why").str.join("; ")).sort("at")
    return no_text(batch.height).clone().scatter(found["at"], found["why"])


def failure_positions(findings: Iterable[Finding]) -> list[int]:
    return [position for finding in findings if finding.rows is not None for position in finding.positions]


def failures(
    result: Result, batches: Batches, findings: Sequence[Finding] | None = None
) -> Iterator[pl.DataFrame]:
    """One line for each failing cell or row, of these findings or of all."""
    findings = [f for f in (result.findings if findings is None else findings) if f.rows is not None]
    columns = [name for name in FAILURE_COLUMNS if name != "file" or result.source.origin.names_files]
    yield pl.DataFrame(schema=FAILURE_COLUMNS).select(columns)
    failing = RowSet.union(finding.rows for finding in findings if finding.rows is not None)
    for batch in joined(batch.filter(batch.is_among(failing)) for batch in (batches if findings else ())):
        if parts := [_lines(batch, finding) for finding in findings if batch.fails(finding).any()]:
            yield pl.concat(parts).sort("at", maintain_order=True).select(columns)


def _lines(batch: JudgedBatch, finding: Finding) -> pl.DataFrame:
    cells, nothing = batch.failures(finding), pl.lit(None, pl.String)
    has_address = len(finding.positions) == 1 and batch.result.notes.layout.header_row is not None
    fixed = {name: getattr(finding, name) for name in ("variable", "check", "severity", "source_column")}
    cells = cells.with_columns(
        row=batch.row_numbers.gather(cells["at"]),
        file=batch.raw[FILE].gather(cells["at"]) if FILE in batch.raw.columns else nothing,
        **{name: pl.lit(value, pl.String) for name, value in fixed.items()},
    )
    address = column_letters(finding.positions[0]) + pl.col("row").cast(pl.String) if has_address else nothing
    return cells.with_columns(cell=address).select("at", *FAILURE_COLUMNS)
