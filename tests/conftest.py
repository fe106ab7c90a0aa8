import io
import os
import shutil
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import psycopg
import pymysql
import pytest
from hypothesis import HealthCheck, settings

import dataval
from dataval.schema.load import parse_schema
from tests.pipelines.servers import PASSWORD, DuckDb, MySql, Server, free_port, unavailable

# The same examples on every run, unless SEARCH asks for that many times as many new ones.
settings.register_profile(
    "dataval",
    derandomize="SEARCH" not in os.environ,
    max_examples=50 * int(os.environ.get("SEARCH", "1")),
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("dataval")


@pytest.fixture
def check() -> Callable[..., dataval.Report]:
    """Validate a source, or a file's text or bytes, against a schema's YAML."""

    def run(source: Any, schema: str, **options: Any) -> dataval.Report:
        source = source.encode() if isinstance(source, str) else source
        source = io.BytesIO(source) if isinstance(source, bytes) else source
        return dataval.validate(source, parse_schema(schema), **options)

    return run


@pytest.fixture(scope="session")
def postgres_url():
    programs = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if programs is None:
        unavailable("PostgreSQL is not installed. On Debian: apt-get install postgresql")
    owner = "postgres" if os.geteuid() == 0 else None  # The server refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if owner:
            shutil.chown(folder, owner)

        def run(program, *arguments):
            command = [programs.with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=owner, check=True, stdout=subprocess.DEVNULL)

        port = free_port()
        Path(folder, "password").write_text(PASSWORD)
        run("initdb", "-U", "owner", "--pwfile=password", "-A", "password", "-E", "UTF8", "--no-locale", "-N")
        run("pg_ctl", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F", "start")
        try:
            yield f"postgresql://owner:{PASSWORD}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture
def postgres(postgres_url):
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        connection.execute("SET lock_timeout = '10s'; DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        yield Server(postgres_url, connection, "%s")


@pytest.fixture(scope="session")
def mariadb_port():
    program = Path("/usr/sbin/mariadbd")
    if not program.exists():
        unavailable("MariaDB is not installed. On Debian: apt-get install mariadb-server")
    with tempfile.TemporaryDirectory() as folder:
        port, account = free_port(), "owner@'127.0.0.1'"
        common = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=8M"]
        common += ["--user=root"] if os.geteuid() == 0 else []
        subprocess.run(["mariadb-install-db", *common, "--skip-test-db"], check=True, capture_output=True)
        Path(folder, "start.sql").write_text(f"GRANT ALL ON *.* TO {account} IDENTIFIED BY '{PASSWORD}';\n")
        own = [f"--port={port}", f"--socket={folder}/socket", f"--init-file={folder}/start.sql"]
        command = [program, *common, *own, "--bind-address=127.0.0.1", "--skip-name-resolve"]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
            try:
                for _ in range(600):
                    if Path(folder, "socket").exists() or server.poll() is not None:
                        break
                    time.sleep(0.1)
                yield port
            finally:
                server.kill()


@pytest.fixture
def mariadb(mariadb_port):
    account = {"user": "owner", "password": PASSWORD}
    with pymysql.connect(host="127.0.0.1", port=mariadb_port, autocommit=True, **account) as connection:
        server = MySql(f"mariadb://owner:{PASSWORD}@127.0.0.1:{mariadb_port}/rates", connection, "%s")
        server.run("SET lock_wait_timeout = 10, sql_mode = 'ANSI_QUOTES'")
        for statement in ("DROP DATABASE IF EXISTS rates", "CREATE DATABASE rates", "USE rates"):
            server.run(statement)
        yield server


@pytest.fixture
def duck(tmp_path):
    server = DuckDb(f"duckdb:///{tmp_path}/rates.duckdb", str(tmp_path / "rates.duckdb"), "?")
    server.run("CHECKPOINT")
    return server


@pytest.fixture
def sqlite(tmp_path):
    with closing(sqlite3.connect(tmp_path / "rates.db", timeout=0, isolation_level=None)) as connection:
        connection.execute("PRAGMA synchronous = OFF")
        yield Server(f"sqlite:///{tmp_path}/rates.db", connection, "?")
