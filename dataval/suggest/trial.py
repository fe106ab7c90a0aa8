"""Measure an idea by trying it on the real cells, once for each distinct value."""

from collections.abc import Sequence
from functools import cached_property

import polars as pl

from dataval.cells import spelled_series
from dataval.engine.columns import ColumnRun
from dataval.engine.examiner import evidence_in
from dataval.engine.findings import Finding
from dataval.engine.harmonizer import Harmonizer
from dataval.engine.headers import Match
from dataval.engine.tally import added_up, value_counts
from dataval.guessing import settled_cells
from dataval.parsing import AMBIGUOUS, MOMENTS, Evidence
from dataval.phrases import counted
from dataval.readers.frames import Frame
from dataval.readers.source import cell_column, well_shaped
from dataval.report.summary import Summary
from dataval.schema.document import read_document
from dataval.schema.edits import Tree
from dataval.schema.model import Schema
from dataval.suggest.suggestion import Idea, Suggestion, tried

_TEXT = Frame(pl.DataFrame(schema={"text": pl.String}))
_TEXT.typed = False


class Trials:
    def __init__(self, summary: Summary) -> None:
        self.summary, self.run = summary, summary.run
        self._columns: dict[int, pl.DataFrame] = {}

    @cached_property
    def _tree(self) -> Tree:
        tree: Tree = read_document(self.run.schema.to_yaml()).tree
        return tree

    def read_whole(self, positions: Sequence[int]) -> None:
        """Count these columns' values, all in one pass."""
        parts: dict[int, list[pl.DataFrame]] = {p: [] for p in positions if p not in self._columns}
        for _, batch in self.summary.reread.batches(sorted(parts)) if parts else ():
            rows = well_shaped(batch)
            for position, counts in parts.items():
                counts.append(value_counts(rows[cell_column(position)]))
        self._columns |= {position: added_up(counts) for position, counts in parts.items()}

    def whole(self, position: int) -> pl.DataFrame:
        self.read_whole([position])
        return self._columns[position]

    def evidence(self, name: str) -> Evidence:
        plan, tallies = self.run.columns[name].plan, self.run.tallies
        return tallies.columns[plan].evidence if plan and tallies else ()

    def judged(
        self, schema: Schema, name: str, position: int | None, counts: pl.DataFrame, known: Evidence = ()
    ) -> pl.DataFrame:
        """The counts with `value`, `problem`, `fails`, and for each key of the column whether it fails.

        Without a position, the values are taken as plain text from no column in particular.
        """
        source = _TEXT if position is None else self.run.source
        plan = ColumnRun(
            name, schema.columns[name], Match(position or 0), source, schema.read, True, True
        ).plan
        if plan is None:
            return counts.with_columns(value=None, problem=pl.lit("wrong type"), fails=True, type=True)
        cells = settled_cells(plan.harmonizer, counts["raw"], known)
        plan = plan.given({*known, *evidence_in(cells)})
        cast = pl.col("problem").is_null()
        checks = {rule.key: cast & verdict for rule, verdict in zip(plan.rules, plan.verdicts, strict=True)}
        checks["type"] = ~cast
        return counts.hstack(
            cells.select("value", "problem", fails=pl.any_horizontal(checks.values()), **checks)
        )

    def failing(self, finding: Finding) -> pl.DataFrame:
        """The finding's values as `judged` gives them, with their `text`, most frequent first."""
        name, position = finding.variable, finding.positions[0]
        counts = self.whole(position) if finding.values is None else finding.values
        cells = self.judged(self.run.schema, name, position, counts, self.evidence(name))
        failing = cells.filter(_is_in(finding)).sort("rows", descending=True, maintain_order=True)
        if not finding.is_failed_cast:
            return failing.with_columns(text=spelled_series(failing["value"]))
        # `map` and `missing` see a cell after it has been trimmed and rewritten.
        column = self.run.schema.columns[name]
        as_text = column.model_copy(update={"type": "string", "map": (), "missing": (), "default": None})
        cleaned = Harmonizer.of(as_text, self.run.schema.read, self.run.source, position).values(
            failing["raw"]
        )
        return failing.with_columns(text=cleaned["value"].fill_null(spelled_series(failing["raw"])))

    def reached(self, finding: Finding, idea: Idea) -> list[str]:
        """The columns whose passing cells the idea could touch."""
        changes_read = tried(self._tree, [finding.variable], idea.edit)["read"] != (
            self._tree.get("read") or {}
        )
        dates = [name for name, run in self.run.columns.items() if run.plan and run.column.type in MOMENTS]
        return dates if changes_read else [finding.variable]

    def measured(self, finding: Finding, failing: pl.DataFrame, idea: Idea) -> Suggestion | None:
        """None if the idea fixes nothing."""
        name = finding.variable
        if idea.touches is not None:
            failing = failing.filter(failing["text"].is_in(list(idea.touches)))
        after = self.judged(
            self._schema(idea, [name]),
            name,
            finding.positions[0],
            failing[["raw", "rows"]],
            self.evidence(name),
        )
        own = [key for key in ("type", "nullable", finding.key) if key in after.columns]
        fixed = int(after.filter(~pl.any_horizontal(own))["rows"].sum())
        effect = f"fixes {fixed:,} of {counted(finding.failed_rows or 0, 'cell', grouped=True)}"
        return Suggestion(idea.action, effect, fixed, finding, idea.edit) if fixed else None

    def is_harmless(self, finding: Finding, idea: Idea) -> bool:
        """Whether every cell that passes now would still pass, with the same value."""
        names = self.reached(finding, idea)
        edited = self._schema(idea, names)
        for name in names:
            position = self.run.columns[name].subject.positions[0]
            before, after = (
                self.judged(s, name, position, self.whole(position)) for s in (self.run.schema, edited)
            )
            same = _comparable(before["value"]).eq_missing(_comparable(after["value"]))
            if (~before["fails"] & (after["fails"] | ~same)).any():
                return False
        return True

    def _schema(self, idea: Idea, names: Sequence[str]) -> Schema:
        return Schema.model_validate(tried(self._tree, names, idea.edit))


def _is_in(finding: Finding) -> pl.Expr:
    if not finding.is_failed_cast:
        return pl.col(str(finding.key))
    return pl.col("problem").is_in([problem.value for problem in AMBIGUOUS]) == (finding.check == "Ambiguous")


def _comparable(values: pl.Series) -> pl.Series:
    """So that 3 is still 3 as a float, and a date is still itself as a datetime."""
    if values.dtype.is_numeric():
        return values.cast(pl.Float64)
    return spelled_series(values.cast(pl.Datetime("us")) if values.dtype == pl.Date else values)
