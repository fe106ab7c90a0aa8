import logging
import subprocess
import traceback
from contextlib import ExitStack
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path
from time import sleep

import polars as pl
import psycopg
import pytest

import dataval
from dataval.readers import database_rows, sizing
from dataval.readers.databases.connections import Connections
from tests.pipelines.servers import PASSWORD, MySql, Server, free_port
from tests.support import COMMAND, cli, failing, written

IDS = "schema: {id: {type: integer, range: [0, null]}}"


def test_sqlite_delivers_cells_of_the_wrong_type(check, sqlite, small_batches):
    rows = [(n, 1.5) for n in range(300)] + [("tbd", 2), (3.7, "n.a."), (b"\x00", float("inf"))]
    table = sqlite.table("id INTEGER, rate REAL", rows)
    report = check(table, "schema: {id: {type: integer}, rate: {type: float}}")
    assert failing(report) == {"id:Cast": 3, "rate:Cast": 2}
    assert report.failures()["row", "value"].rows()[:3] == [(301, "tbd"), (302, "3.7"), (302, "n.a.")]
    assert report.valid().rows() == rows[:300]


def test_sqlite_columns_outside_the_schema_keep_their_values(check, sqlite):
    rows = [(1, 2**62 + 1, 0.1 + 0.2, " x", b"\x00'"), (2, None, None, "", None)]
    assert check(sqlite.table("id, a, b, c, d", rows), IDS).valid().rows() == rows


def test_postgres_types_arrive_exactly_and_odd_values_are_findings(check, postgres):
    columns = "a numeric, b date, c timestamp, d timestamptz, e time, f real, g boolean"
    good = ("1234567890123456789.125", "2024-04-03", "2024-01-02 03:04:05.678901", "2024-01-02 03:00+02")
    odd = ("Infinity", "infinity", "-infinity", "0044-03-15 BC", "24:00", "Infinity", None)
    table = postgres.table(columns, [(*good, "13:30", "0.1", True), odd])
    types = zip(
        "abcdefg", ["decimal", "date", "datetime", "datetime", "time", "float", "boolean"], strict=True
    )
    schema = "schema:" + "".join(f"\n  {name}: {{type: {kind}}}" for name, kind in types)
    report = check(table, schema, convert=False)
    assert failing(report) == {f"{name}:Cast": 1 for name in "abcdef"}
    a, b, c, d, *rest = report.valid().row(0)
    assert (a, b, c) == (Decimal(good[0]), date(2024, 4, 3), datetime(2024, 1, 2, 3, 4, 5, 678901))
    assert (d.replace(tzinfo=None), *rest) == (datetime(2024, 1, 2, 1), time(13, 30), 0.1, True)


def test_rows_are_read_once_even_when_they_outgrow_memory(check, any_server, small_batches, monkeypatch):
    monkeypatch.setattr("dataval.support.shelf.BYTES_IN_MEMORY", 1000)
    report = check(any_server.table("id integer", [(n,) for n in range(-1, 400)]), IDS)
    any_server.run("DROP TABLE policies")
    assert report.failures()["value"].to_list() == ["-1"]
    assert report.valid()["id"].to_list() == list(range(400))


def test_queries_views_and_empty_tables(check, any_server):
    any_server.table("id integer, name text", [(1, "5%"), (-2, "x")], '"Odd.Name"')
    any_server.run('CREATE VIEW nothing_yet AS SELECT id FROM "Odd.Name" WHERE id > 5')
    assert Connections(any_server.url).tables() == ["Odd.Name", "nothing_yet"]
    assert failing(check(dataval.Database(any_server.url, table="Odd.Name"), IDS)) == {"id:Range": 1}
    assert failing(check(dataval.Database(any_server.url, table="nothing_yet"), IDS)) == {
        "(table):Row Count": None
    }
    name = "`Odd.Name`" if isinstance(any_server, MySql) else '"Odd.Name"'
    for ending in (";", " -- why", " LIMIT 5"):
        report = check(any_server.query(f"""SELECT id FROM {name} WHERE name LIKE '5%'{ending}"""), IDS)
        assert (report.passed, report.rows) == (True, 1)


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM policies",
        "DELETE FROM policies RETURNING id",
        "WITH gone AS (DELETE FROM policies RETURNING id) SELECT * FROM gone",
        "SELECT id FROM policies; COMMIT; BEGIN READ WRITE; DELETE FROM policies; COMMIT",
        "DROP TABLE policies",
        "ATTACH '{folder}/copy.db' AS copy",
        "VACUUM INTO '{folder}/copy.db'",
        "COPY policies TO '{folder}/copy.db'",
        "SELECT id FROM policies INTO OUTFILE '{folder}/copy.db'",
        "PRAGMA user_version = 3",
        "SELEKT 1",
        "SELECT id FROM nowhere",
        "-- nothing",
    ],
)
def test_anything_but_a_sound_select_is_refused(check, any_server, statement, tmp_path):
    any_server.table("id integer", [(1,)])
    with pytest.raises(dataval.ReadError):
        check(any_server.query(statement.format(folder=tmp_path)), IDS)
    assert list(any_server.run("SELECT id FROM policies").fetchall()) == [(1,)]
    assert not (tmp_path / "copy.db").exists()


def test_a_postgres_function_cannot_write(check, postgres):
    postgres.table("id integer", [(1,)])
    postgres.run("CREATE FUNCTION wipe() RETURNS int AS 'DELETE FROM policies RETURNING id' LANGUAGE sql")
    with pytest.raises(dataval.ReadError, match="read-only"):
        check(postgres.query("SELECT wipe() AS id"), IDS)


def test_a_missing_sqlite_file_is_not_created(check, tmp_path):
    with pytest.raises(dataval.ReadError, match="there is no file"):
        check(dataval.Database(f"sqlite:///{tmp_path}/none.db", table="t"), IDS)
    assert not list(tmp_path.iterdir())


def test_a_connection_lost_midway_is_a_read_error(check, postgres, small_batches):
    def hang_up(rows):
        postgres.run(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE query LIKE 'COPY%TO STDOUT%'"
        )

    with pytest.raises(dataval.ReadError, match="connection"):
        check(postgres.query("SELECT generate_series(1, 5000000) AS id"), IDS, progress=hang_up)


def test_check_columns_reads_no_rows_and_a_late_error_is_no_pass(check, any_server, small_batches):
    any_server.table("id bigint", [(n,) for n in range(300)] + [(-(2**63),)])
    overflowing = any_server.query("SELECT abs(id) AS id FROM policies ORDER BY 1")
    assert dataval.check_columns(overflowing, dataval.parse_schema(IDS)).passed
    report = dataval.check_columns(overflowing, dataval.parse_schema("schema: {premium: {}}"))
    assert failing(report) == {"premium:Existence": None}
    with pytest.raises(dataval.ReadError, match=r"(?i)overflow|out of range"):
        check(any_server.query("SELECT abs(id) AS id FROM policies"), IDS)


def test_declared_types_are_checked_when_conversion_is_off(any_server):
    table = any_server.table("id text, rate double precision, day date", [])
    schema = dataval.parse_schema("schema: {id: {type: integer}, rate: {type: float}, day: {type: date}}")
    assert failing(dataval.check_columns(table, schema, convert=False)) == {"id:Type": None}


def test_stopping_early_leaves_no_lock(check, any_server, small_batches):
    report = check(any_server.table("id integer", [(-n,) for n in range(500)]), IDS, fail_fast=True)
    any_server.run("DROP TABLE policies")
    assert report.failures().height == report.rejected_rows < 499


def test_a_database_as_a_referenced_table(check, any_server):
    brokers = any_server.table("id integer", [(1,)])
    schema = IDS + "\nrules: [{name: known, references: {columns: [id], table: brokers, key: [id]}}]"
    report = check(pl.DataFrame({"id": [1, 2]}), schema, tables={"brokers": brokers})
    assert failing(report) == {"known:Reference": 1}


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://owner:{password}@127.0.0.1:{closed}/rates",
        "postgresql://owner@127.0.0.1:{closed}/rates?password={password}",
        "postgresql://owner:{password}-wrong@{address}",
        "postgresql://owner:x@127.0.0.1:{closed}/{password}?@127.0.0.1/rates",
        "postgresql://127.0.0.1:{password}/rates",
        "jdbc:postgresql://127.0.0.1:{closed}/rates?password={password}",
        "mysql://owner:{password}@127.0.0.1:{closed}/rates",
    ],
)
def test_a_failed_connection_is_a_read_error_without_the_password(check, postgres_url, url, tmp_path):
    url = url.format(password=PASSWORD, closed=free_port(), address=postgres_url.partition("@")[2])
    database = dataval.Database(url, table="policies")
    with pytest.raises(dataval.ReadError) as raised:
        check(database, IDS)
    ran = cli("validate", url, "--from", "policies", "-s", written(tmp_path / "s.yaml", IDS), "--json")
    assert ran.status == 2
    assert PASSWORD not in "".join(
        [*traceback.format_exception(raised.value), repr(database), ran.out, ran.err]
    )


def test_no_output_holds_the_password(postgres, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    postgres.table("id integer", [(1,), (-1,)])
    source, schema = [postgres.url, "--from", "policies"], written(tmp_path / "ids.yaml", IDS)
    outputs = ["--report", tmp_path / "{name}.html", "--failures", tmp_path / "failures.csv"]
    runs = [
        cli("validate", *source, "-s", schema, "--record", "--workspace", tmp_path, *outputs),
        cli("validate", *source, "-s", schema, "--json", "--fail-fast"),
        cli("validate", *source, "-s", schema, "--fail-fast"),
        cli("infer", *source),
        cli("compare", postgres.url, *source, "--json"),
        cli("validate", postgres.url, "-s", schema),
    ]
    assert [run.status for run in runs] == [1, 1, 1, 0, 0, 2]
    assert PASSWORD not in caplog.text + repr(runs)
    assert len(files := list(tmp_path.iterdir())) == 4
    assert not any(PASSWORD.encode() in file.read_bytes() or PASSWORD in file.name for file in files)


@pytest.fixture
def new_database(postgres):
    """Make another database on the server, and connect to it."""

    def make(options="", settings=""):
        postgres.run(f"CREATE DATABASE other TEMPLATE template0 {options}")
        if settings:
            postgres.run(f"ALTER DATABASE other SET {settings}")
        url = postgres.url.removesuffix("postgres") + "other"
        return Server(url, stack.enter_context(psycopg.connect(url, autocommit=True)), "%s")

    with ExitStack() as stack:
        yield make
    postgres.run("DROP DATABASE other WITH (FORCE)")


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Asia/Kolkata", "America/St_Johns", "UTC"])
def test_postgres_keeps_its_time_zone_and_moments_come_out_right(check, new_database, zone):
    server = new_database(settings=f"TimeZone = '{zone}'")
    moments = [datetime(*parts, tzinfo=UTC) for parts in [(1850, 1, 1), (2024, 7, 1, 0, 0, 1, 500)]]
    table = server.table("ts timestamptz", [(moment,) for moment in moments])
    assert check(table, "schema: {ts: {type: datetime}}").valid()["ts"].to_list() == moments
    query = server.query("SELECT current_setting('TimeZone') AS zone")
    assert check(query, "schema: {zone: {}}").valid().item() == zone


def test_a_sql_ascii_database(check, new_database):
    server = new_database("ENCODING SQL_ASCII")
    table, schema = server.table("name text", []), "schema: {name: {type: string}}"
    server.run(r"INSERT INTO policies VALUES (E'Zo\xc3\xab')")
    assert check(table, schema).valid().item() == "Zoë"
    server.run(r"UPDATE policies SET name = E'Zo\xeb'")
    with pytest.raises(dataval.ReadError, match="client_encoding"):
        check(table, schema)
    with pytest.raises(dataval.ReadError, match="client_encoding=win1252"):
        check(dataval.Database(f"{server.url}?client_encoding=sql_ascii", table="policies"), schema)
    named = dataval.Database(f"{server.url}?client_encoding=win1252", table="policies")
    assert check(named, schema).valid().item() == "Zoë"


def test_materialized_views_enums_and_domains(check, postgres):
    postgres.run("CREATE TYPE mood AS ENUM ('sad'); CREATE DOMAIN feeling AS mood; CREATE DOMAIN n AS int")
    cells = "'sad'::mood a, 'sad'::feeling b, '10.0.0.1/8'::inet c, int4range(1, 5) d, '{}'::jsonb e, 1::n f"
    postgres.run(f"CREATE MATERIALIZED VIEW moods AS SELECT {cells}")
    assert Connections(postgres.url).tables() == ["moods"]
    schema = (
        "schema:" + "".join(f"\n  {name}: {{type: string}}" for name in "abcde") + "\n  f: {type: integer}"
    )
    report = check(dataval.Database(postgres.url, table="moods"), schema, convert=False)
    assert report.valid().row(0) == ("sad", "sad", "10.0.0.1/8", "[1,5)", "{}", 1)


def test_postgres_columns_outside_the_schema_keep_their_types(check, postgres, small_batches):
    day, moment = date(2024, 4, 3), datetime(2024, 1, 2, 3, 4, 5, 678901)
    row = (1, Decimal("1.5"), day, moment, moment.replace(tzinfo=UTC), time(13, 30))
    rows = [row] * 50 + [(2, Decimal("-0.125"), None, None, None, None)]
    table = postgres.table("id int, a numeric, b date, c timestamp, d timestamptz, e time", rows)
    assert check(table, IDS).valid().rows() == rows
    odd = ("NaN", "0044-03-15 BC", "infinity", "-infinity", "24:00:00")
    postgres.run(f"INSERT INTO policies VALUES {(3, *odd)}")
    assert check(table, IDS).valid().row(-1) == (3, *odd)


def test_postgres_text_arrives_as_it_is_stored(check, postgres, small_batches):
    texts = [
        "\ufeffa",
        None,
        "",
        '"',
        'a,"b"',
        "\\.",
        "\\N",
        "a\r",
        "\r\n",
        "\n",
        " a ",
        "#",
        "x\x9c",
        "NULL",
        None,
    ]
    for rows in (texts * 20, [None], [None, None, ""], ["\x1f\x8b"]):
        postgres.run("DROP TABLE IF EXISTS policies")
        table = postgres.table("note text", [(text,) for text in rows])
        assert check(table, "schema: {id: {optional: true}}").data()["note"].to_list() == rows


def test_postgres_numbers_bytes_and_arrays_arrive_as_they_are_stored(check, new_database):
    server = new_database(settings="bytea_output = escape")
    rows = [
        (1, -(2**63), 5e-324, True, b"\x00\xff,\n", [1, None], ["a,b", 'é"']),
        (2, 2**63 - 1, float("-inf"), False, b"", [], [""]),
        (3, None, 0.1 + 0.2, None, None, None, None),
    ]
    table = server.table("id int, a bigint, b float8, c bool, d bytea, e int[], f text[]", rows)
    spelled = [(*row[:5], *(None if array is None else str(array) for array in row[5:])) for row in rows]
    assert check(table, IDS).valid().rows() == spelled
    assert check(server.query("SELECT 1 AS id, 'NaN'::float8 AS b"), IDS).valid()["b"].is_nan().all()


@pytest.mark.parametrize("ending", ["", ";", " ; ;\n", "; -- that's all;", " /* ; */ ; /* ) */"])
def test_a_postgres_query_may_hold_and_end_in_semicolons(check, postgres, ending):
    query = postgres.query(f"SELECT 1 AS id, 'a;--b' AS c, $$;'$$ AS d, E'\\';' AS e{ending}")
    assert check(query, IDS).valid().rows() == [(1, "a;--b", ";'", "';")]


def test_a_postgres_error_after_many_rows_is_no_pass(check, postgres, small_batches):
    query = postgres.query("SELECT 1 / (5000 - n) AS id FROM generate_series(1, 5000) AS n")
    with pytest.raises(dataval.ReadError, match="division by zero"):
        check(query, IDS)


def test_a_postgres_view_comes_in_the_same_order_each_time(check, new_database):
    server = new_database(settings="parallel_setup_cost = 0")
    server.run("ALTER DATABASE other SET parallel_tuple_cost = 0")
    server.run("CREATE TABLE numbers WITH (parallel_workers = 2) AS SELECT generate_series(1, 500000) AS id")
    server.run("CREATE VIEW some_numbers AS SELECT id FROM numbers WHERE mod(id, 100) = 0; ANALYZE numbers")
    report = check(dataval.Database(server.url, table="some_numbers"), IDS)
    assert report.valid()["id"].to_list() == list(range(100, 500001, 100))


def test_a_query_that_ends_its_own_connection_logs_nothing(check, postgres, caplog):
    with pytest.raises(dataval.ReadError, match="connection"):
        check(postgres.query("SELECT 1 AS id, pg_terminate_backend(pg_backend_pid())"), IDS)
    assert caplog.text == ""


@pytest.mark.parametrize("command", ["validate", "compare"])
def test_a_signal_ends_a_slow_query_quietly(postgres, tmp_path, command):
    (schema := tmp_path / "ids.yaml").write_text(IDS)
    urls = [postgres.url] * (1 + (command == "compare"))
    sleeping = "SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    arguments = [command, *urls, "-s", schema, "--query", "SELECT 1 AS id, pg_sleep(600)"]
    with subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.PIPE) as process:
        try:
            while process.poll() is None and not postgres.run(sleeping).rowcount:
                sleep(0.05)
            process.terminate()
            assert (process.communicate(timeout=60)[1], process.returncode) == (b"", 130)
        finally:
            process.kill()


def test_sqlite_virtual_tables(check, sqlite):
    assert check(sqlite.query("SELECT value AS id FROM json_each('[1, 2]')"), IDS).rows == 2
    for module, columns in {"fts5": "id, a, b", "fts4": "id, a, b", "rtree": "id, a, b"}.items():
        sqlite.run(f"CREATE VIRTUAL TABLE {module} USING {module}({columns})")
        sqlite.run(f"INSERT INTO {module} VALUES (1, 2, 3)")
        assert check(dataval.Database(sqlite.url, table=module), IDS).valid()["id"].to_list() == [1]
    assert check(sqlite.query("SELECT id FROM fts5 WHERE fts5 MATCH '2' ORDER BY rank"), IDS).rows == 1
    for writing in ("WITH a AS (SELECT 1) DELETE FROM fts5", "SELECT optimize(fts4) AS id FROM fts4"):
        before = Path(sqlite.url.removeprefix("sqlite:///")).read_bytes()
        with pytest.raises(dataval.ReadError):
            check(sqlite.query(writing), IDS)
        assert Path(sqlite.url.removeprefix("sqlite:///")).read_bytes() == before


def test_batches_of_long_cells_are_bounded_in_bytes(server, monkeypatch):
    monkeypatch.setattr(sizing, "BATCH_BYTES", 500_000)
    batches = database_rows(server.table("note text", [("x" * 5000,)] * 500)).read()
    heights = [batch.height for batch in batches]
    assert (sum(heights), max(heights) < 200) == (500, True)


def test_mariadb_types_arrive_exactly_and_odd_values_are_findings(check, mariadb):
    columns = "id int, a decimal(30, 3), b date, c datetime(6), d time, e bigint unsigned, f blob, g double"
    good = (1, Decimal("1234567890123456789.125"), date(2024, 4, 3), datetime(2024, 1, 2, 3, 4, 5, 678901))
    good += (time(13, 30), 7, b"\xff\0", 0.1 + 0.2)
    table = mariadb.table(columns, [good])
    assert check(table, IDS).valid().rows() == [good]
    mariadb.run(f"INSERT INTO policies (id, b, d, e) VALUES (2, '0000-00-00', '25:00', {2**64 - 1})")
    assert check(table, IDS).valid()["b", "d", "e"].row(1) == ("0000-00-00", "25:00:00", str(2**64 - 1))
    report = check(table, "schema: {b: {type: date}, d: {type: time}, e: {type: integer}}")
    assert failing(report) == {"b:Cast": 1, "d:Cast": 1, "e:Cast": 1}


def test_duckdb_types_arrive_exactly_and_odd_values_are_findings(check, duck):
    columns = "id hugeint, a decimal(30, 3), b date, c timestamptz, d time, e interval, f enum('x'), g int[]"
    good = (
        Decimal("1234567890123456789.125"),
        date(2024, 4, 3),
        datetime(2024, 1, 2, tzinfo=UTC),
        time(13, 30),
    )
    table = duck.table(columns, [(1, *good, "1 month", "x", [1])])
    assert check(table, IDS).valid().rows() == [(1, *good, "1 month", "x", "[1]")]
    duck.run("INSERT INTO policies (id, b, c, d) VALUES (2, 'infinity', '-infinity', '24:00')")
    report = check(table, "schema: {b: {type: date}, c: {type: datetime}, d: {type: time}}")
    assert failing(report) == {"b:Cast": 1, "c:Cast": 1, "d:Cast": 1}


def test_duckdb_reads_no_other_file(check, duck, tmp_path):
    other = written(tmp_path / "other.csv", "id\n1\n")
    for source in (duck.query(f"FROM '{other}'"), dataval.Database(f"duckdb:///{other}", table="other")):
        with pytest.raises(dataval.ReadError):
            check(source, IDS)
