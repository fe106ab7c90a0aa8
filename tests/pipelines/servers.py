"""The databases that the tests fill."""

import os
import socket
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import duckdb
import pytest

import dataval

PASSWORD = "sw0rdfish"


@dataclass
class Server:
    url: str = field(repr=False)
    connection: Any
    placeholder: str

    def run(self, statement):
        return self.connection.execute(statement)

    def table(self, columns, rows, name="policies"):
        self.run(f"CREATE TABLE {name} ({columns})")
        if rows:
            marks = ", ".join([self.placeholder] * len(rows[0]))
            self.connection.cursor().executemany(f"INSERT INTO {name} VALUES ({marks})", rows)
        return dataval.Database(self.url, table=name)

    def query(self, statement):
        return dataval.Database(self.url, query=statement)


class MySql(Server):
    def run(self, statement):
        cursor = self.connection.cursor()
        cursor.execute(statement)
        return cursor


class DuckDb(Server):
    """Its `connection` is the file's path: DuckDB opens a file in only one way at a time."""

    def run(self, statement):
        with duckdb.connect(self.connection) as connection:
            rows = connection.execute(statement).fetchall()
        return SimpleNamespace(fetchall=lambda: rows)

    def table(self, columns, rows, name="policies"):
        with duckdb.connect(self.connection) as connection:
            return Server(self.url, connection, "?").table(columns, rows, name)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def unavailable(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
