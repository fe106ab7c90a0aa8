"""What to do with a table, worked out from the schema and the table's columns, without looking at a row."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal, Self

import polars as pl

from dataval.cells import MIXED, is_castable
from dataval.engine.findings import RuleId, Subject
from dataval.engine.harmonizing.computed import Computation, Input, Origins, computed_column, harmonizer_of
from dataval.engine.harmonizing.harmonizer import Harmonizer
from dataval.engine.harmonizing.trimming import with_composed_literals, with_composed_values
from dataval.parsing import PARSERS, ColumnType, Evidence
from dataval.readers.batches import cell_column, no_text
from dataval.readers.layout.matching import Match, match_names
from dataval.readers.source import Dialect, SourceColumn, label
from dataval.rules.accumulators import NotRun
from dataval.rules.base import Grade
from dataval.rules.column import CellRule, ColumnRule, CrossRowRule
from dataval.rules.other_rows import OtherRows
from dataval.rules.scope import Need
from dataval.rules.table import TableRule
from dataval.schema.computing import formulas
from dataval.schema.model import Column, ReadOptions, Schema

if TYPE_CHECKING:
    from dataval.rules.expressions.formula import Formula

Depth = Literal["columns", "casts", "rules"]
"""How far a run goes: names and types only, also the casts, or everything."""


@dataclass(frozen=True)
class ColumnPlan:
    """How one column is read and judged.

    Equal plans give equal tallies, so an edit re-checks only its own.
    """

    position: int | None
    """Its input among the source's columns. None gives it empty cells."""
    type: ColumnType | None
    harmonizer: Harmonizer
    rules: tuple[CellRule, ...]
    version: object = b""
    """That of its input: its corrections, or its `Computation`."""

    def __hash__(self) -> int:
        return hash(self.position)  # Hashing every rule would show in the time of a wide table.

    @cached_property
    def slot(self) -> str:
        """The name of its cells in a batch."""
        return "absent" if self.position is None else cell_column(self.position)

    @cached_property
    def minds_empties(self) -> bool:
        return self.harmonizer.default is not None or any(rule.judges_empty_cells for rule in self.rules)

    def cells_in(self, batch: Mapping[str, pl.Series] | pl.DataFrame, rows: int) -> pl.Series:
        return no_text(rows) if self.position is None else batch[self.slot]

    def with_evidence(self, evidence: Evidence) -> Self:
        harmonizer = self.harmonizer.with_evidence(evidence)
        return self if harmonizer is self.harmonizer else replace(self, harmonizer=harmonizer)

    def failing(self, value: pl.Expr) -> list[pl.Expr]:
        return [rule.fails(value, self.type, self.harmonizer.dtype) for rule in self.rules]

    @cached_property
    def verdicts(self) -> list[pl.Expr]:
        """For each rule, under its key, whether the column `value` fails it."""
        failing = zip(self.rules, self.failing(pl.col("value")), strict=True)
        return [fails.fill_null(False).alias(rule.key) for rule, fails in failing]


def like_with_like(plans: Iterable[ColumnPlan]) -> list[list[ColumnPlan]]:
    """The columns in groups that are harmonized and judged in the same way."""
    groups = defaultdict(list)
    for plan in plans:
        can_join = is_castable(plan.harmonizer.raw)
        groups[(plan.type, plan.harmonizer, plan.rules) if can_join else plan].append(plan)
    return list(groups.values())


@dataclass(frozen=True)
class RulePlan:
    """A rule that an accumulator carries out. Equal plans give equal verdicts on one source."""

    rule: CrossRowRule | TableRule
    inputs: tuple[tuple[str, ColumnPlan], ...]
    """The columns that it reads, by name."""
    subject: Subject
    key: RuleId = field(compare=False)
    grade: Grade = field(compare=False)
    check_name: str = field(compare=False)
    unreadable: tuple[str, ...] = ()
    """The columns that it needs and that are missing or of the wrong type. With any, it is not run."""


@dataclass(frozen=True)
class PlannedColumn:
    """One of the schema's columns, and where the table has it."""

    name: str
    column: Column
    match: Match
    subject: Subject
    plan: ColumnPlan | None = None
    """None if it is required and missing, or of a type that rules out looking at its cells."""
    rules: tuple[ColumnRule, ...] = ()
    type_fault: str | None = None
    not_computed: str | None = None
    """Why a table that its formula reads cannot be used."""

    @property
    def position(self) -> int | None:
        return self.match.position

    @property
    def is_absent(self) -> bool:
        """Whether it is an optional column that the source does not have."""
        return self.column.optional and self.match == Match() and not self.column.compute

    @property
    def is_read(self) -> bool:
        """Whether it has cells of its own, which are cast and judged."""
        return self.plan is not None and self.plan.position is not None

    @property
    def computation(self) -> Computation | None:
        return self.plan.version if self.plan and isinstance(self.plan.version, Computation) else None


@dataclass(frozen=True)
class Plan:
    schema: Schema
    header: Sequence[str]
    depth: Depth
    columns: dict[str, PlannedColumn]
    rules: list[RulePlan]
    """The columns' rules across rows, then the table's."""

    @cached_property
    def computations(self) -> dict[int, Computation]:
        """By their positions, which follow the source's own."""
        return {p.position or 0: p.version for p in self.column_plans if isinstance(p.version, Computation)}

    @cached_property
    def column_plans(self) -> list[ColumnPlan]:
        return [column.plan for column in self.columns.values() if column.plan and column.is_read]


@dataclass(frozen=True)
class KnownOfInputs:
    """What computed columns take for granted about the source."""

    evidence: Mapping[str, Evidence] = field(default_factory=dict)
    """By column. If a run shows otherwise, it is repeated for the columns computed from that one."""
    origins: Origins = ()
    others: Mapping[Need, OtherRows | NotRun] = field(default_factory=dict)


def compile_plan(
    schema: Schema,
    source: Sequence[SourceColumn],
    depth: Depth = "rules",
    convert: bool = True,
    more_rules: Sequence[TableRule] = (),
    positions: Mapping[str, int] | None = None,
    only: Collection[str] | None = None,
    known: KnownOfInputs | None = None,
) -> Plan:
    """`positions` says where the columns are. Without it, they are matched to the header by name.

    `only` leaves out all columns but these, and those that they are computed from.
    """
    known, computed = known or KnownOfInputs(), formulas(schema)
    wanted = set(schema.columns if only is None else only)
    for name, formula in reversed(computed.items()):
        wanted.update((*formula.columns, *formula.raw_columns) if name in wanted else ())
    header = [column.name for column in source]
    matches = (
        match_names(schema.aliases, header, schema.read.is_strict)
        if positions is None
        else {
            name: Match(positions[name], "name") if name in positions else Match() for name in schema.columns
        }
    )
    columns = {}
    for name, column in (item for item in schema.columns.items() if item[0] in wanted):
        planned = PlannedColumn(name, column, matches[name], Subject(name, columns=(name,)))
        if (position := planned.position) is not None:
            planned = replace(planned, subject=Subject(name, label(header, position), (position,), (name,)))
            planned = with_input(planned, source[position], schema.read, convert, depth == "rules")
        elif planned.is_absent:
            planned = replace(planned, plan=plan_of_empty_cells(column.type, column.default))
        columns[name] = planned
    for place, (name, formula) in enumerate(
        (item for item in computed.items() if item[0] in wanted), len(source)
    ):
        planned, own = (
            columns[name],
            source[columns[name].position or 0] if source else SourceColumn("", MIXED),
        )
        if planned.type_fault:
            continue
        if lacking := [
            other for need in formula.needs if isinstance(other := known.others.get(need), NotRun)
        ]:
            columns[name] = replace(planned, plan=None, not_computed=lacking[0].cause)
            continue
        computation = _computation(planned, formula, columns, source, schema.read, known)
        dialect = (
            own.dialect
            if planned.position is not None
            else Dialect(own.dialect.is_exact, own.dialect.semicolons)
        )
        stacked = own.stacked and own.stacked.computed(planned.position is not None)
        cells = computed_column(replace(own, dialect=dialect, stacked=stacked), computation)
        found = with_input(replace(planned, match=Match(place)), cells, schema.read, True, depth == "rules")
        columns[name] = replace(
            found, match=planned.match, subject=replace(planned.subject, positions=computation.positions)
        )
    rules = [
        RulePlan(rule, ((c.name, c.plan),), c.subject, rule.key, c.column.grade.under(rule), rule.check_name)
        for c in columns.values()
        for rule in c.rules
        if isinstance(rule, CrossRowRule) and c.plan
    ]
    table_rules, types = (*schema.rules, *more_rules) if depth == "rules" else (), schema.types
    rules += [
        _rule_plan(index, part, columns, types)
        for index, rule in enumerate(table_rules)
        for part in rule.parts()
    ]
    return Plan(schema, header, depth, columns, rules)


def with_input(
    planned: PlannedColumn, source: SourceColumn, read: ReadOptions, convert: bool, judge: bool
) -> PlannedColumn:
    """The column, planned to be read from this one of the source's."""
    column = planned.column
    if fault := _type_fault(column.type, source, convert and column.convert):
        return replace(planned, plan=None, type_fault=fault)
    harmonizer, rules = harmonizer_of(column, read, source), column.rules if judge else ()
    rules = tuple(map(with_composed_values, rules)) if harmonizer.composes_text else rules
    cell_rules = tuple(rule for rule in rules if isinstance(rule, CellRule))
    return replace(
        planned,
        plan=ColumnPlan(planned.position, column.type, harmonizer, cell_rules, source.version),
        rules=rules,
    )


def _computation(
    planned: PlannedColumn,
    formula: "Formula",
    columns: Mapping[str, PlannedColumn],
    source: Sequence[SourceColumn],
    read: ReadOptions,
    known: KnownOfInputs,
) -> Computation:
    from dataval.rules.expressions.formula import raw_name

    inputs = {}
    for name in formula.columns:
        plan = columns[name].plan or plan_of_empty_cells(columns[name].column.type)
        inputs[name] = Input(
            plan.position, plan.harmonizer.with_evidence(known.evidence.get(name, Evidence())), plan.version
        )
    for name in formula.raw_columns:
        position = columns[name].position
        inputs[raw_name(name)] = Input(position, None, b"" if position is None else source[position].version)
    own = None
    if planned.plan and planned.position is not None:
        bare = planned.column.model_copy(update={"default": None})
        own = Input(
            planned.position, Harmonizer.of(bare, read, source[planned.position]), planned.plan.version
        )
    others = (
        (need, other) for need in formula.needs if isinstance(other := known.others.get(need), OtherRows)
    )
    return Computation(formula, tuple(inputs.items()), own, known.origins, tuple(others))


def plan_of_empty_cells(column_type: ColumnType | None, default: str | None = None) -> ColumnPlan:
    column, source = Column(type=column_type, default=default), SourceColumn.typed("", pl.String())
    return ColumnPlan(None, column_type, Harmonizer.of(column, ReadOptions(), source), ())


def _rule_plan(
    index: int, rule: TableRule, columns: Mapping[str, PlannedColumn], types: Mapping[str, ColumnType | None]
) -> RulePlan:
    used = [columns[name] for name in rule.columns(types)]
    if any(column.plan and column.plan.harmonizer.composes_text for column in used):
        rule = with_composed_literals(rule)
    shown = [column for name in rule.judged_columns(types) if (column := columns[name]).is_read]
    positions = tuple(dict.fromkeys(position for column in shown for position in column.subject.positions))
    return RulePlan(
        rule,
        tuple((column.name, column.plan) for column in used if column.plan),
        Subject(
            rule.title,
            shown[0].subject.source_column if shown and rule.is_about_cells else None,
            positions,
            tuple(column.name for column in shown),
        ),
        index,
        Grade().under(rule),
        rule.check_name_in(types),
        tuple(name for name in rule.mentions(types) if columns[name].plan is None),
    )


def _type_fault(wanted: ColumnType | None, source: SourceColumn, convert: bool) -> str | None:
    if wanted is None or source.dtype == pl.Null:
        return None
    if source.stacked:
        return next(
            filter(None, (_type_fault(wanted, f.column, convert) for f in source.stacked.forms)), None
        )
    if not is_castable(source.dtype):
        return (
            f"The column is {source.dtype}, which cannot become {wanted}. Remove `type` to keep it as it is."
        )
    if (
        convert
        or not source.is_typed
        or (source.declared is not None and PARSERS[wanted]().is_exact(source.declared))
    ):
        return None
    actual = "of no one type" if source.declared is None else source.declared
    return f"The column is {actual}, not {wanted}, and conversion is off. Cast it, or allow `convert`."
