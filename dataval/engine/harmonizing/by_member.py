"""How one column is read in each member of a stack, whose files need not be written alike."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import polars as pl

from dataval.parsing import Evidence, Problem
from dataval.parsing.evidence import MARKS, ORDERS, Clue
from dataval.readers.source import Stacked

if TYPE_CHECKING:
    from dataval.engine.harmonizing.harmonizer import Harmonizer

_CONVENTIONS = MARKS | ORDERS


@dataclass(frozen=True)
class ByMember:
    """A member follows its own decimal mark and date order, else those of the members of its shape.

    All other evidence, such as time zones and currencies, is about the one column that they become.
    """

    stacked: Stacked
    unsettled: tuple["Harmonizer", ...]
    """One for each of the column's forms."""
    is_required: bool
    harmonizers: tuple["Harmonizer", ...] = ()
    """The different ones that the members need, once the evidence is taken into account."""
    harmonizer_of: tuple[int, ...] = ()
    """For each member, its place in `harmonizers`."""

    def with_evidence(self, evidence: Evidence) -> Self:
        places: dict[Harmonizer, int] = {}
        cases = list(zip(self.stacked.form_of, self._clues(evidence), strict=True))
        place_of = {
            (form, clues): places.setdefault(
                self.unsettled[form].with_evidence(_with(evidence, clues)), len(places)
            )
            for form, clues in dict.fromkeys(cases)
        }
        return replace(self, harmonizers=tuple(places), harmonizer_of=tuple(map(place_of.__getitem__, cases)))

    @cached_property
    def are_read_alike(self) -> bool:
        """Whether a cell means the same in every member that has the column."""
        having = (place for place, lacks in zip(self.harmonizer_of, self._lacks, strict=True) if not lacks)
        return len({self.harmonizers[place].parser for place in set(having)}) <= 1

    def shared_evidence(self, evidence: Evidence) -> Evidence:
        """What a cell of an unknown member is read by. Unless they all agree, it has two readings."""
        if not self.are_read_alike:
            return _with(evidence, _CONVENTIONS.value)
        clues = zip(self._clues(evidence), self._lacks, strict=True)
        return _with(evidence, next((own for own, lacks in clues if not lacks), 0))

    def choices(self, evidence: Evidence) -> dict[str | None, list[int]]:
        """The members, by the convention that was chosen for them, in words."""
        cases: dict[tuple[int, int, bool], list[int]] = defaultdict(list)
        members: dict[str | None, list[int]] = defaultdict(list)
        with_own_order = {member for member, clues in evidence.by_member if clues & ORDERS}
        for member, (place, clues) in enumerate(zip(self.harmonizer_of, self._clues(evidence), strict=True)):
            if not self._lacks[member]:
                cases[place, clues, bool(clues & ORDERS) and member not in with_own_order].append(member)
        for (place, clues, is_borrowed), own in cases.items():
            if parser := self.harmonizers[place].parser:
                words = parser.choice(_with(evidence, clues))
                members[words and words + " in files with the same header" * is_borrowed] += own
        return members

    def members_of(self, place: int) -> list[int]:
        return [member for member, own in enumerate(self.harmonizer_of) if own == place]

    @cached_property
    def refused(self) -> list[int]:
        """The members whose rows cannot do without the column that they lack."""
        forms = self.stacked.forms
        return [
            m
            for m in self.stacked.lacking()
            if self.is_required or forms[self.stacked.form_of[m]].lack == "tied"
        ]

    def is_absent(self, raw: pl.Series, members: pl.Series) -> pl.Series:
        """For each cell, whether its member lacks the column, and no correction has filled it in."""
        return raw.is_null() & pl.Series(self._lacks).gather(members)

    def representatives(self, members: pl.Series) -> pl.Series:
        """For each of these members, the first that is read as it is."""
        firsts: dict[tuple[int, str | None], int] = {}
        cases = zip(
            self.harmonizer_of, (self.stacked.forms[form].lack for form in self.stacked.form_of), strict=True
        )
        table = [firsts.setdefault(case, member) for member, case in enumerate(cases)]
        return pl.Series(members.name, table, members.dtype).gather(members)

    def read(
        self, raw: pl.Series, members: pl.Series, method: Callable[["Harmonizer", pl.Series], pl.DataFrame]
    ) -> pl.DataFrame:
        """What one of a harmonizer's methods gives for each cell, with its own member's harmonizer."""
        if len(self.harmonizers) == 1 or raw.is_empty():
            cells = method(self.harmonizers[0], raw)
        else:
            places = pl.Series(self.harmonizer_of, dtype=pl.UInt32).gather(members)
            parts = [
                method(self.harmonizers[place], raw.filter(places == place))
                for place in places.unique().sort()
            ]
            cells = pl.concat(parts)[places.rank("ordinal") - 1]
        if "evidence" in cells.columns:
            shows_convention = (pl.field("clues") & _CONVENTIONS.value) > 0
            cells = (
                cells.with_columns(member=members)
                .with_columns(
                    pl.col("evidence").struct.with_fields(
                        member=pl.when(shows_convention).then(pl.col("member"))
                    )
                )
                .drop("member")
            )
        if not self.refused:
            return cells
        is_refused = raw.is_null() & members.is_in(self.refused)
        failure = {"problem": Problem.NO_COLUMN.value, "failed": True, "steps": 0, "value": None}
        return cells.with_columns(
            pl.when(is_refused).then(pl.lit(value)).otherwise(name).cast(cells.schema[name]).alias(name)
            for name, value in failure.items()
            if name in cells.columns
        )

    @cached_property
    def _lacks(self) -> list[bool]:
        return [self.stacked.forms[form].lack is not None for form in self.stacked.form_of]

    def _clues(self, evidence: Evidence) -> list[int]:
        """For each member, the marks and orders that it is read by."""
        shapes = [self.stacked.forms[form].shape for form in self.stacked.form_of]
        own, shared = [0] * len(shapes), defaultdict[int, int](int)
        for member, clues in evidence.by_member:
            own[member] |= clues
            shared[shapes[member]] |= clues
        marks, orders = MARKS.value, ORDERS.value
        return [
            (clues & marks or shared[shape] & marks) | (clues & orders or shared[shape] & orders)
            for clues, shape in zip(own, shapes, strict=True)
        ]


def _with(evidence: Evidence, conventions: int) -> Evidence:
    return replace(evidence, clues=evidence.clues & ~_CONVENTIONS | Clue(conventions), by_member=frozenset())
