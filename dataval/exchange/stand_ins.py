"""Tables that references name but no file defines. A set can refer only to its own tables."""

from collections.abc import Iterator
from contextlib import contextmanager

from dataval.exchange.form import Definitions, Table
from dataval.schema.edits import Tree


class _StandIn(Table):
    pass


def links(into: Definitions) -> list[tuple[Table, Tree]]:
    return [
        (table, rule["references"])
        for table in into.tables.values()
        for rule in table.rules
        if "references" in rule and isinstance(rule["references"].get("table", ""), str)
    ]


@contextmanager
def standing_in(into: Definitions) -> Iterator[None]:
    """Around the reading of a file, which may define a table that had a stand-in."""
    into.tables = {name: table for name, table in into.tables.items() if not isinstance(table, _StandIn)}
    yield
    if sum(bool(table.columns) for table in into.tables.values()) < 2:
        return  # A table by itself is given the others with each run.
    for table, link in links(into):
        name = link.get("table", table.name)
        if name not in into.tables or not into.tables[name].columns:
            notice = "It is referred to but not defined, so it has only its key. Absent, it counts as empty."
            into.tables[name] = _StandIn(name, {"optional": True}, notices=[notice])
        if isinstance(target := into.tables[name], _StandIn):
            for own, key in zip(link["columns"], link["key"], strict=False):
                if key not in target.columns:
                    target.column(key, type=table.columns.get(own, {}).get("type"))
