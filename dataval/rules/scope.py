"""What a schema's expressions can name: its columns, and those of the tables that it refers to."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from dataval.parsing import ColumnType

Types = Mapping[str, ColumnType | None]
"""The type of each of a schema's columns. A `Scope` also knows its other tables."""
FrozenTypes = tuple[tuple[str, ColumnType | None], ...]


@dataclass(frozen=True)
class Need:
    """What a rule or a formula has to be given of another table."""

    table: str | None
    """None for its own."""
    own: tuple[str, ...] = ()
    """The columns that refer to that table. Without any, all of its rows are meant."""
    key: tuple[str, ...] = ()
    columns: FrozenTypes = ()
    """Those that are looked up."""

    @property
    def names(self) -> tuple[str, ...]:
        """All that it takes of the other table."""
        return tuple(dict.fromkeys((*self.key, *dict(self.columns))))


@dataclass(frozen=True)
class Neighbourhood:
    """The tables around a schema."""

    links: tuple[tuple[str, Need], ...] = ()
    """Its references, each under the name that expressions know it by."""
    name: str | None = None
    """Its own, in a set."""
    tables: tuple[tuple[str, FrozenTypes], ...] | None = None
    """Those of its set. None if it is in none, so that any table may be supplied with a run."""

    def types_of(self, table: str | None, own: Types) -> Types | None:
        """None for a table without a schema."""
        if table is None:
            return own
        return None if self.tables is None else dict(dict(self.tables).get(table, ()))

    def without_keys(self) -> "Neighbourhood":
        """The same, but each reference's name stands for its whole table."""
        return replace(self, links=tuple((name, Need(need.table)) for name, need in self.links))

    def other(self, table: str | None) -> str | None:
        """The table's name, or None if it is this one."""
        return None if table == self.name else table


class Scope(dict[str, ColumnType | None]):
    def __init__(self, types: Types | FrozenTypes, neighbourhood: Neighbourhood) -> None:
        super().__init__(types)
        self.neighbourhood = neighbourhood


def neighbourhood_of(types: Types) -> Neighbourhood:
    return types.neighbourhood if isinstance(types, Scope) else Neighbourhood()
