"""One schema column in one run: from its header to its findings and changes."""

from collections.abc import Iterator
from functools import cached_property

import polars as pl

from dataval.cells import MIXED, is_castable
from dataval.engine.findings import Action, Change, Finding, Subject
from dataval.engine.harmonizer import TWO_READINGS, CleanUp, Harmonizer
from dataval.engine.plan import ColumnPlan
from dataval.engine.scan import Tallies
from dataval.engine.tally import ColumnTally, Failures
from dataval.engine.trimming import with_composed_values
from dataval.engine.watchers import Duplicates, Watch
from dataval.parsing import PARSERS
from dataval.phrases import listed
from dataval.readers.frames import Frame
from dataval.readers.matching import HOW_MATCHED, Match
from dataval.readers.notes import LOST
from dataval.readers.source import Source
from dataval.rules.column import CellRule
from dataval.schema.model import Column, ReadOptions

CLEAN_UP_WORDS: dict[CleanUp, tuple[Action, str]] = {
    CleanUp.TRIM: ("Trim", "surrounding white space or invisible characters removed, or accents composed"),
    CleanUp.UNWRAP: ("Format", 'text taken out of its ="..." wrapper'),
    CleanUp.REPLACE: ("Replace", "rewritten by `replace`"),
    CleanUp.CASE: ("Case", "letter case changed"),
    CleanUp.MAP: ("Map", "translated by `map`"),
    CleanUp.MISSING: ("Missing", "taken to mean no value"),
    CleanUp.DEFAULT: ("Default", "filled with the default"),
}
_EMPTY_CELL = pl.Series("cell", [None], pl.String)


def type_name(dtype: pl.DataType) -> str:
    return "text" if dtype == pl.String else "cells" if dtype == MIXED else dtype.base_type().__name__


class ColumnRun:
    def __init__(
        self,
        name: str,
        column: Column,
        match: Match,
        source: Source,
        read: ReadOptions,
        convert: bool,
        judge: bool,
    ) -> None:
        self.name, self.column, self.match = name, column, match
        self._source = source
        self._rules = column.rules if judge else ()
        self.subject = Subject(name)
        self.plan: ColumnPlan | None = None
        """None if the column is absent, or of a type that rules out looking at its cells."""
        self.watches: list[Watch] = []
        self._wrong_type: str | None = None
        if match.position is None:
            return

        self.subject = Subject(name, source.label(match.position), (match.position,))
        self._wrong_type = self._type_fault(match.position, convert and column.convert)
        if not self._wrong_type:
            harmonizer = Harmonizer.of(column, read, source, match.position)
            if harmonizer.composes_text:
                self._rules = tuple(map(with_composed_values, self._rules))
            cell_rules = tuple(rule for rule in self._rules if isinstance(rule, CellRule))
            self.plan = ColumnPlan(match.position, column.type, harmonizer, cell_rules)
            self.watches = (
                [Watch((self.plan,), "unique", Duplicates)] if len(cell_rules) < len(self._rules) else []
            )

    @property
    def is_absent(self) -> bool:
        """Whether it is an optional column that the source does not have."""
        return self.column.optional and self.match == Match()

    @property
    def composes_text(self) -> bool:
        return self.plan is not None and self.plan.harmonizer.composes_text

    @property
    def as_applied(self) -> Column:
        """Its keys, with `trim` set where it is on by default for this source."""
        return self.column.model_copy(update={"trim": True}) if self.composes_text else self.column

    @cached_property
    def stand_in(self) -> pl.Series:
        """The one value that every row has if the source lacks the column: its default, if it is optional."""
        column = Column(type=self.column.type, default=self.column.default if self.is_absent else None)
        return Harmonizer.of(column, ReadOptions(), Frame(_EMPTY_CELL.to_frame()), 0).output(_EMPTY_CELL)

    def header_findings(self) -> Iterator[Finding]:
        match, finding = self.match, self.subject.finding
        rivals = listed([self._source.label(position) for position in match.rivals])
        if match.shared_with:
            text = f"The header {rivals} fits {listed(match.shared_with)} too. Make it an alias of one."
            yield finding("Header", text, examples=rivals, rejects=True, key="aliases")
        elif match.position is None and match.rivals:
            text = f"{len(match.rivals)} columns fit equally well. Rename or remove all but one."
            yield finding("Header", text, examples=rivals, rejects=True, key="aliases")
        elif match.rivals:
            text = (
                f"{self.subject.source_column} was used. {rivals} also fits, and is left as an extra column."
            )
            yield finding("Header", text, examples=rivals, severity="warning", key="aliases")
        elif match.position is None and not self.column.optional:
            names = listed([self.name, *self.column.aliases])
            text = f"No column is called {names}. Add the column, or list its header under `aliases`."
            yield finding("Existence", text, rejects=True, key="aliases")
        if self._wrong_type:
            yield finding("Type", self._wrong_type, rejects=True, key="type")

    def cell_findings(self, tallies: Tallies, rows: int) -> Iterator[Finding]:
        if self.plan is None:
            return
        tally, grade = tallies.columns[self.plan], self.column.grade
        for check, failures in (("Cast", tally.cast), ("Ambiguous", tally.ambiguous)):
            sentence = self._cast_sentence(tally, ambiguous=check == "Ambiguous") if failures.count else ""
            yield from self.subject.failing(
                check, failures, sentence, grade, rows, key="type", always_rejects=True
            )
        if "century" in tally.evidence:
            text = "Two-digit years were read as 1950 to 2049. Write four digits to be sure."
            yield self.subject.finding("Century", text, severity="warning", key="date_format")
        by_rule = dict(zip(self.plan.rules, tally.rules, strict=True))
        for rule in self._rules:
            failures = (
                by_rule[rule]
                if isinstance(rule, CellRule)
                else tallies.watched.get(self.watches[0], Failures())
            )
            yield from self.subject.failing(
                rule.check, failures, rule.sentence(), grade.under(rule), rows, key=rule.key
            )

    def changes(self, tallies: Tallies | None) -> Iterator[Change]:
        if self.is_absent:
            default = self.column.default
            filled = "left empty" if default is None else f"filled with the default {default}"
            rows = tallies.shape.rows if tallies and tallies.shape else None
            yield self.subject.change("Absent", f"optional and not in the source, {filled}", rows)
        if self.match.how in HOW_MATCHED:
            details = f"{self.subject.source_column} -> {self.name} ({HOW_MATCHED[self.match.how]})"
            yield self.subject.change("Rename", details)
        if self.plan is None or tallies is None:
            return
        tally, harmonizer = tallies.columns[self.plan], tallies.settled(self.plan).harmonizer
        cleaned = {step: sum(n for bits, n in tally.clean_ups.items() if bits & step) for step in CleanUp}
        for step, (action, details) in CLEAN_UP_WORDS.items():
            if cleaned[step]:
                yield self.subject.change(action, details, cleaned[step])
        if harmonizer.parser and self.column.type and harmonizer.raw != harmonizer.parser.output_dtype:
            cast = tally.cells - tally.empty - tally.problems.total() - cleaned[CleanUp.DEFAULT]
            choice = harmonizer.parser.choice(tally.evidence)
            details = f"{type_name(harmonizer.raw)} -> {self.column.type}" + (
                f" ({choice})" if choice else ""
            )
            yield self.subject.change("Cast", details, cast)

    def _type_fault(self, position: int, convert: bool) -> str | None:
        wanted, dtype = self.column.type, self._source.dtypes[position]
        if wanted is None or dtype == pl.Null:
            return None
        if not is_castable(dtype):
            return f"The column is {dtype}, which cannot become {wanted}. Remove `type` to keep it as it is."
        if convert or not self._source.typed:
            return None
        declared = self._source.declared_type(position)
        if declared is not None and PARSERS[wanted]().is_exact(declared):
            return None
        actual = "of no one type" if declared is None else declared
        return f"The column is {actual}, not {wanted}, and conversion is off. Cast it, or allow `convert`."

    def _cast_sentence(self, tally: ColumnTally, ambiguous: bool) -> str:
        causes = [
            (problem, n) for problem, n in tally.problems.items() if (problem in TWO_READINGS) == ambiguous
        ]
        causes.sort(key=lambda cause: (-cause[1], cause[0]))
        why = causes[0][0] if len(causes) == 1 else "; ".join(f"{n} x {problem}" for problem, n in causes)
        if ambiguous and self.plan and LOST in self.plan.harmonizer.inherited:
            why += ". These rows came back without the notes in `_reasons` that would tell"
        noun = PARSERS[self.column.type or "string"].noun
        return f"with two readings: {why}" if ambiguous else f"that cannot be read as {noun}: {why}"
