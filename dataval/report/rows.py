"""The rows behind a run's findings, read again on demand, batch by batch."""

from collections.abc import Container, Iterator, Sequence
from functools import cached_property

import polars as pl

from dataval.cells import spelled_series
from dataval.engine.findings import Finding
from dataval.engine.harmonizer import Harmonizer
from dataval.engine.rowset import RowSet
from dataval.engine.run import Run
from dataval.engine.watchers import shown
from dataval.errors import DatavalError
from dataval.names import column_letters, distinct
from dataval.readers.ahead import read_ahead
from dataval.readers.notes import NOTES
from dataval.readers.source import FILE, MISSHAPEN, ROW, cell_column
from dataval.report.keepsakes import FRAME, Keepsakes
from dataval.schema.checks import RESERVED_NAMES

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

_SCHEMA_ADVICE = [
    r" \([^()`]*`[a-z][^()]*\)",
    r"(?:,|, with|,? or) [^,.;`]*`[a-z_.]+(?:: [^`]*)?`(?:[^.;`]|`[^`]*`)*",
    r" [A-Z][^.;`]*`[a-z_.]+(?:: [^`]*)?`(?:[^.;`]|`[^`]*`)*\.",
]
"""An aside, a clause or a sentence that names a key of the schema."""


def without_schema_advice(text: pl.Expr) -> pl.Expr:
    """A finding's words for someone who can change the file, but not the schema."""
    for pattern in _SCHEMA_ADVICE:
        text = text.str.replace_all(pattern, "")
    return text


class Rows:
    """Each method yields at least one frame, so that a table without rows still has its columns."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._source = run.source
        self._blockers = [finding for finding in run.findings if finding.rejects and finding.rows is None]
        self.rejecting = [finding for finding in run.findings if finding.rejects and finding.rows is not None]
        self.rejected_set = RowSet.union(
            finding.rows for finding in self.rejecting if finding.rows is not None
        )
        self.rejected_count = run.rows if self._blockers else len(self.rejected_set)

    @cached_property
    def harmonizers(self) -> dict[int, Harmonizer]:
        """By source column, with their conventions settled."""
        tallies, plans = (
            self._run.tallies,
            [column.plan for column in self._run.columns.values() if column.plan],
        )
        return {plan.position: tallies.settled(plan).harmonizer for plan in plans} if tallies else {}

    @cached_property
    def source_names(self) -> dict[int, str]:
        """The source's own headers, made fit for a frame."""
        positions = [p for p in range(len(self._source.header)) if p not in self._source.unused]
        return dict(
            zip(
                positions,
                distinct(map(self._source.label, positions), (*RESERVED_NAMES, "_file", NOTES)),
                strict=True,
            )
        )

    def data(self) -> Iterator[pl.DataFrame]:
        self.refuse_partial()
        for _, batch in self.batches(self._output_positions):
            yield self._harmonized(batch)

    def valid(self) -> Iterator[pl.DataFrame]:
        self.refuse_partial()
        for start, batch in self.batches(self._output_positions):
            yield self._harmonized(batch.filter(~self._is_rejected(start, batch)), self._clean_texts)

    def rejected(self, kind: str = FRAME) -> Iterator[pl.DataFrame]:
        """`kind` is the format of the file that they are bound for."""
        keepsakes = Keepsakes(self._run, self.source_names, kind)
        for start, batch in self.batches(list(self.source_names)):
            yield self.with_reasons(start, batch, self._is_rejected(start, batch), self.rejecting, keepsakes)

    def failures(self, findings: Sequence[Finding]) -> Iterator[pl.DataFrame]:
        findings = [finding for finding in findings if finding.rows is not None]
        columns = [name for name in FAILURE_COLUMNS if name != "file" or self._source.names_files]
        yield pl.DataFrame(schema=FAILURE_COLUMNS).select(columns)
        positions = sorted({position for finding in findings for position in finding.positions})
        for start, batch in self.batches(positions) if findings else ():
            parts = [self._lines(finding, cells) for finding, cells in self.failing(findings, start, batch)]
            if parts:
                yield pl.concat(parts).sort("at", maintain_order=True).select(columns)

    def batches(self, positions: Sequence[int]) -> Iterator[tuple[int, pl.DataFrame]]:
        """Raw batches, each with the index of its first row."""
        if self._run.tallies is None:
            raise DatavalError("No rows were checked, so there are none to give. Run a full `validate`.")
        start = 0
        for batch in read_ahead(self._source.batches(positions)):
            if (batch := batch.head(self._run.rows - start)).height:
                yield start, batch
            start += batch.height
            if start == self._run.rows and not self._run.is_complete:
                break
        if not start:
            yield 0, self._source.empty_batch()

    def failing(
        self, findings: Sequence[Finding], start: int, batch: pl.DataFrame, among: pl.Series | bool = True
    ) -> Iterator[tuple[Finding, pl.DataFrame]]:
        """For each finding with rows in this batch, their place `at`, `row`, `file`, `value` and `reason`."""
        for finding in findings:
            if finding.rows is None or not (mask := finding.rows.mask(start, batch.height) & among).any():
                continue
            names = [MISSHAPEN] if finding.is_row_shape else map(cell_column, finding.positions)
            # A rule whose columns are all absent has no cell to show.
            columns = [batch[name] for name in names] or [pl.Series(dtype=pl.String).clear(batch.height)]
            raw = shown(pl.DataFrame([column.filter(mask) for column in columns]))
            reason = pl.lit(finding.reason)
            if finding.is_failed_cast:
                reason = pl.lit(self.harmonizers[finding.positions[0]].apply(raw)["problem"])
            elif finding.is_row_shape:
                reason = pl.col("value")
            cells = pl.DataFrame(
                {"at": mask.arg_true(), "row": batch[ROW].filter(mask), "value": spelled_series(raw)}
            )
            cells = cells.with_columns(
                file=batch[FILE].filter(mask) if FILE in batch.columns else pl.lit(None, pl.String)
            )
            yield finding, cells.with_columns(reason=reason)

    def with_reasons(
        self,
        start: int,
        batch: pl.DataFrame,
        chosen: pl.Series,
        findings: Sequence[Finding],
        keepsakes: Keepsakes,
        for_sender: bool = False,
    ) -> pl.DataFrame:
        """The chosen rows as they came, with `_row` and what these findings say of them in `_reasons`."""
        rows = batch.filter(chosen)
        parts = [pl.lit("; ".join(f"{f.variable}: {f.reason}" for f in self._blockers) or None, pl.String)]
        for finding in findings:
            if (
                finding.rows is not None
                and (fails := finding.rows.mask(start, batch.height).filter(chosen)).any()
            ):
                label = finding.source_column or (finding.check if finding.is_row_shape else finding.variable)
                parts.append(pl.when(fails).then(f"{label}: " + self._reason(finding, rows, fails)))
        joined = pl.concat_str(parts, separator="; ", ignore_nulls=True).replace("", None)
        why = rows.with_columns(why=joined)["why"]
        rows, noted = keepsakes.added(rows, why)
        plain = pl.select(without_schema_advice(pl.lit(why))).to_series() if for_sender else None
        reasons = {"_reasons": noted} if plain is None else {"_reasons": plain, NOTES: noted}
        named = {name: rows[cell_column(position)] for position, name in self.source_names.items()}
        origin = {"_file": rows[FILE]} if FILE in rows.columns else {}
        return pl.DataFrame(named | origin | {"_row": rows[ROW]} | reasons)

    def _reason(self, finding: Finding, rows: pl.DataFrame, fails: pl.Series) -> pl.Expr:
        """What the finding says of each row that `fails`."""
        if not finding.is_failed_cast:
            return pl.col(MISSHAPEN) if finding.is_row_shape else pl.lit(finding.reason)
        position = finding.positions[0]
        problems = self.harmonizers[position].apply(rows[cell_column(position)].filter(fails))["problem"]
        return pl.lit(problems.clear(rows.height).scatter(fails.arg_true(), problems))

    @cached_property
    def output_columns(self) -> dict[str, int | None]:
        """The columns of `data` and `valid`, each with its position in the source if it is there."""
        columns = {name: column.match.position for name, column in self._run.columns.items()}
        extras = {} if self._run.schema.extra_columns == "drop" else self._run.extras
        return columns | {name: position for position, name in extras.items()}

    @property
    def _output_positions(self) -> list[int]:
        return [position for position in self.output_columns.values() if position is not None]

    def refuse_partial(self) -> None:
        if self._run.tallies and not self._run.is_complete:
            raise DatavalError(
                "Checking stopped early, so not every row is known to be valid. Run without `fail_fast`."
            )

    @cached_property
    def _clean_texts(self) -> set[int]:
        """The text columns in whose well-shaped rows the check found nothing to clean up."""
        tallies = self._run.tallies.columns.items() if self._run.tallies else ()
        return {
            plan.position
            for plan, tally in tallies
            if plan.harmonizer.raw == pl.String == plan.harmonizer.dtype
            and not (any(tally.clean_ups) or tally.cast.count)
        }

    def _harmonized(self, batch: pl.DataFrame, clean_texts: Container[int] = ()) -> pl.DataFrame:
        columns = {}
        for name, position in self.output_columns.items():
            if position is None:
                columns[name] = self._run.columns[name].stand_in.new_from_index(0, batch.height)
                continue
            raw, harmonizer = batch[cell_column(position)], self.harmonizers.get(position)
            if harmonizer is None:
                columns[name] = self._source.passed_through(position, raw)
            elif position in clean_texts and not (raw == "").any():
                columns[name] = raw
            else:
                columns[name] = harmonizer.output(raw)
        return pl.DataFrame(columns)

    def _is_rejected(self, start: int, batch: pl.DataFrame) -> pl.Series:
        return self.rejected_set.mask(start, batch.height) | bool(self._blockers)

    def _lines(self, finding: Finding, cells: pl.DataFrame) -> pl.DataFrame:
        has_address = len(finding.positions) == 1 and self._source.layout.header_row is not None
        address = (
            column_letters(finding.positions[0]) + pl.col("row").cast(pl.String) if has_address else None
        )
        fixed = {name: getattr(finding, name) for name in ("variable", "check", "severity", "source_column")}
        return cells.with_columns(
            cell=pl.lit(None, pl.String) if address is None else address,
            **{name: pl.lit(value, pl.String) for name, value in fixed.items()},
        ).select("at", *FAILURE_COLUMNS)
