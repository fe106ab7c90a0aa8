"""How tables depend on each other, and the faults that take more than one to see."""

from collections.abc import Iterable, Iterator
from graphlib import CycleError, TopologicalSorter

from dataval.errors import Fault
from dataval.rules.table import Check
from dataval.schema.computing import formulas
from dataval.schema.model import Schema


def needed_tables(schema: Schema) -> list[str]:
    """The other tables that a table's rules and computed columns read."""
    types = schema.types
    needs = [
        *(need for rule in schema.rules for need in rule.needs(types)),
        *(need for own in formulas(schema).values() for need in own.needs),
    ]
    return list(dict.fromkeys(need.table for need in needs if need.table is not None))


def one_way_faults(schema: Schema) -> Iterator[Fault]:
    """Checks that hold a row or group against the whole of a table whose rows refer to single rows here."""
    for name, table in schema.tables.items():
        for index, rule in enumerate(table.rules):
            found = rule.condition("check", table.types).calculation if isinstance(rule, Check) else None
            if found is None or (found.is_aggregate and not getattr(rule, "per", ())):
                continue
            for other in (need.table for need in found.needs if need.table and not need.own):
                for back in (
                    link for _, link in schema.tables[other].types.neighbourhood.links if link.table == name
                ):
                    target = (
                        f"{{columns: [{', '.join(back.key)}], table: {other}, key: [{', '.join(back.own)}]}}"
                    )
                    yield Fault(
                        ("tables", name, "rules", index, "check"),
                        f"would take all rows of {other}, since this table does not refer to it. "
                        f"For each row's own, add the rule {{references: {target}, severity: warning}}.",
                    )


def look_up_faults(tables: Iterable[tuple[str | None, Schema]]) -> Iterator[Fault]:
    """Computed columns that need each other through look-ups. A schema by itself is the table None."""
    needs = {}
    for table, schema in tables:
        for name, formula in formulas(schema).items():
            looked_up = ((need.table or table, other) for need in formula.needs for other in need.names)
            needs[table, name] = [*((table, other) for other in formula.columns), *looked_up]
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        (table, name), steps = cycle[0], (".".join(filter(None, step)) for step in cycle)
        yield Fault(
            (*(("tables", table) if table else ()), "schema", name, "compute"),
            f"is part of a cycle of look-ups: {' needs '.join(steps)}. Look up a column of the file itself.",
        )
