"""The columns that have `compute`: what each reads, and the order in which they are worked out."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING

from dataval.errors import Fault
from dataval.schema.model import Schema

if TYPE_CHECKING:
    from dataval.rules.expressions.formula import Formula


def formulas(schema: Schema) -> "dict[str, Formula]":
    """By column, each after those that it reads. Raises `CycleError` if there is no such order."""
    if not (written := {name: column.compute for name, column in schema.columns.items() if column.compute}):
        return {}
    from dataval.rules.expressions.formula import formula  # The SQL parser is slow to import.

    types = schema.types
    found = {name: formula(sql, types) for name, sql in written.items()}
    order = TopologicalSorter({name: own.columns for name, own in found.items()}).static_order()
    return {name: found[name] for name in order if name in found}


def compute_faults(schema: Schema) -> Iterator[Fault]:
    if not any(column.compute for column in schema.columns.values()):
        return
    from dataval.rules.expressions.formula import formula
    from dataval.rules.expressions.syntax import ExpressionError

    faults = []
    for name, column in schema.columns.items():
        try:
            if column.compute:
                formula(column.compute, schema.types)
        except ExpressionError as error:
            faults.append(Fault(("schema", name, "compute"), str(error)))
    yield from faults
    try:
        if not faults:
            formulas(schema)
    except CycleError as error:
        cycle = error.args[1][::-1]
        advice = "For a cell as it came, write RAW(column)."
        yield Fault(("schema", cycle[0], "compute"), f"is part of a cycle: {' needs '.join(cycle)}. {advice}")
