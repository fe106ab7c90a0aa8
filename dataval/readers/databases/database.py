"""A table or query in a database, as users name it."""

import re
from dataclasses import dataclass, field

from dataval.errors import ReadError


@dataclass(frozen=True)
class Database:
    """A table or query in SQLite, DuckDB, PostgreSQL, MySQL or MariaDB. Reading it is read-only.

    Args:
        url: Such as `sqlite:///rates.db` or `postgresql://user:password@host/rates`.
        table: A table or view, perhaps with its schema: `pricing.policies`. Left out for a set of tables.
        query: One SELECT statement, instead of `table`. For reading only.
    """

    url: str = field(repr=False)
    table: str | None = None
    query: str | None = None

    def __post_init__(self) -> None:
        if self.table and self.query:
            raise ReadError("A database source takes a table (--from) or a query (--query), and not both.")


def is_url(name: str) -> bool:
    return re.match(r"[A-Za-z][\w+:]+://", name) is not None
