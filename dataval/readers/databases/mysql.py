"""Rows streamed from MySQL or MariaDB, whose types are read like their counterparts in PostgreSQL."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import sqlalchemy as sa
from pymysql.constants import FIELD_TYPE, FLAG
from pymysql.cursors import SSCursor

from dataval.readers.databases.sql import Query

_BYTEA, _BIGINT, _TEXT, _DOUBLE, _DATE, _TIME, _TIMESTAMP, _NUMERIC = 17, 20, 25, 701, 1082, 1083, 1114, 1700
_WHOLE = (FIELD_TYPE.TINY, FIELD_TYPE.SHORT, FIELD_TYPE.INT24, FIELD_TYPE.LONG, FIELD_TYPE.LONGLONG)
_COUNTERPARTS = {
    **dict.fromkeys((*_WHOLE, FIELD_TYPE.YEAR), _BIGINT),
    **dict.fromkeys((FIELD_TYPE.FLOAT, FIELD_TYPE.DOUBLE), _DOUBLE),
    **dict.fromkeys((FIELD_TYPE.DECIMAL, FIELD_TYPE.NEWDECIMAL), _NUMERIC),
    **dict.fromkeys((FIELD_TYPE.DATETIME, FIELD_TYPE.TIMESTAMP), _TIMESTAMP),
    FIELD_TYPE.DATE: _DATE,
    FIELD_TYPE.TIME: _TIME,
    FIELD_TYPE.JSON: _TEXT,
}
_DECODERS = {
    code: int if own == _BIGINT else float for code, own in _COUNTERPARTS.items() if own in (_BIGINT, _DOUBLE)
}
"""The other types stay text, since Python cannot hold values such as the date 0000-00-00."""
_UNSIGNED = -1
"""No type of PostgreSQL's, so its cells are taken one by one: an unsigned BIGINT can exceed 63 bits."""
_BINARY_CHARSET = 63


class MySqlQuery(Query):
    @contextmanager
    def _cursor(self, connection: sa.Connection, names_only: bool = False) -> Iterator[Any]:
        statement = self._statement(connection, mark="`").rstrip("; \t\r\n")
        driver: Any = connection.connection.driver_connection
        driver.decoders = _DECODERS
        with closing(driver.cursor(SSCursor)) as cursor:
            if names_only:
                # Only a SELECT can be a subquery. A read-only transaction would still allow INTO OUTFILE.
                cursor.execute(f"SELECT 1 FROM (\n{statement}\n) AS query LIMIT 0")
                cursor.fetchall()
                cursor.execute("SET sql_select_limit = 0")
            cursor.execute(statement)
            yield cursor

    def _described(self, cursor: Any) -> list[tuple[str, int]]:
        # The public description tells neither bytes from text nor signed from unsigned.
        return [(field.name, _counterpart(field)) for field in cursor._result.fields]


def _counterpart(field: Any) -> int:
    if field.type_code == FIELD_TYPE.LONGLONG and field.flags & FLAG.UNSIGNED:
        return _UNSIGNED
    return _COUNTERPARTS.get(field.type_code, _BYTEA if field.charsetnr == _BINARY_CHARSET else _TEXT)
