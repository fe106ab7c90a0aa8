"""The databases that the tests fill."""

import os
import socket
from dataclasses import dataclass, field
from typing import Any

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


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def unavailable(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
