import io
import json
import traceback
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import polars as pl
import pytest

from dataval import Database, WriteError
from dataval.readers.databases.connections import Connections
from tests.pipelines.servers import PASSWORD, free_port
from tests.support import cli, written

IDS = "schema: {id: {type: integer, range: [0, null]}}"
MOMENT = datetime(2024, 1, 2, 3, 4, 5, 678901)


def rows_of(server, table="policies"):
    return list(server.run(f"SELECT * FROM {table}").fetchall())


def target(server, table="policies"):
    return Database(server.url, table=table)


def test_create_append_and_replace(check, any_server):
    report, table = check("id\n1\n-2\n3\n", IDS), target(any_server)
    assert report.write_valid(table).rows == 2
    with pytest.raises(WriteError, match="exists already"):
        report.write_valid(table)
    report.write_valid(table, mode="append")
    assert rows_of(any_server) == [(1,), (3,), (1,), (3,)]
    check("id,note\n5,x\n", IDS).write_valid(table, mode="replace")
    assert rows_of(any_server) == [(5, "x")]
    for mode in ("append", "replace"):
        report.write_valid(target(any_server, f"new_{mode}"), mode=mode)
    assert Connections(any_server.url).tables() == ["new_append", "new_replace", "policies"]


def test_every_type_comes_back_as_it_went(check, any_server):
    columns = {
        "integer": [-(2**63), 2**63 - 1, None],
        "float": [0.1 + 0.2, 1e300, None],
        "decimal": [Decimal("12345678901234567890.12"), Decimal("-0.01"), None],
        "string": ["a,\"b'\\\n%s 😀", "=1+1", None],
        "boolean": [True, False, None],
        "date": [date(1850, 1, 1), date(9999, 12, 31), None],
        "datetime": [MOMENT, datetime(1900, 1, 1), None],
        "time": [time(23, 59, 59, 999999), time(0), None],
    }
    schema = "schema:" + "".join(f"\n  {kind}: {{type: {kind}}}" for kind in columns)
    report = check(pl.DataFrame(columns | {"bytes": [b"\0\xff", b"", None]}), schema)
    assert report.write_valid(target(any_server)).rows == 3
    assert check(target(any_server), schema).valid().rows() == report.valid().rows()


def test_durations_and_zoned_moments(check, any_server):
    spans = [timedelta(hours=37, microseconds=1), timedelta(minutes=-90)]
    zoned = pl.Series([MOMENT.replace(tzinfo=UTC)] * 2).dt.convert_time_zone("Asia/Kolkata")
    check(pl.DataFrame({"id": [1, 2], "span": spans, "moment": zoned}), IDS).write_valid(target(any_server))
    expected = ["P1DT13H0.000001S", "-PT1H30M"] if any_server.url.startswith("sqlite") else spans
    assert [span for (span,) in any_server.run("SELECT span FROM policies").fetchall()] == expected
    moments = check(target(any_server), "schema: {moment: {type: datetime}}").valid()["moment"]
    assert moments[0].replace(tzinfo=None) == MOMENT


def test_lists_and_structs_become_json(check, any_server):
    record = {"^a.*$": [1, None], 'é"': "it's\n\\", "ok": True, "on": date(2024, 1, 2), "raw": b"\xff"}
    columns = {
        "id": [1, 2, 3],
        "floats": [[0.1, float("nan"), None], [], None],
        "exact": pl.Series([[Decimal("12345678901234567890.5")], None, [None]]).cast(
            pl.Array(pl.Decimal(38, 1), 1)
        ),
        "record": [record, None, dict.fromkeys(record)],
        "records": [[{"n": 1}, None], [], None],
    }
    check(pl.DataFrame(columns), IDS).write_valid(target(any_server))
    stored = [[cell and json.loads(cell, parse_float=Decimal) for cell in r[1:]] for r in rows_of(any_server)]
    spelled = record | {"on": "2024-01-02", "raw": "ff"}
    assert stored == [
        [[Decimal("0.1"), "NaN", None], [Decimal("12345678901234567890.5")], spelled, [{"n": 1}, None]],
        [[], None, None, []],
        [None, [None], dict.fromkeys(record), None],
    ]


def test_empty_text_nulls_and_the_end_marker_of_copy(check, any_server):
    notes = ["", None, "\\.", "\\N", "NULL", "last"]
    for table, ids in {"alone": {}, "paired": {"id": range(6)}}.items():
        report = check(
            pl.DataFrame({"note": notes, **ids}),
            "schema: {id: {optional: true, type: integer}}" if ids else "schema: {note: {trim: false}}",
        )
        report.write_valid(target(any_server, table))
        stored = [note for (note,) in any_server.run(f"SELECT note FROM {table}").fetchall()]
        assert stored == report.valid()["note"].to_list()
        assert {None, "\\.", "last"} <= set(stored)


def test_names_stay_text(check, any_server):
    any_server.table("id integer", [(1,)])
    name = "x\"`'); DROP TABLE policies; -- %s ? :a {b}"
    frame = pl.DataFrame({"id": [1], name: ["a"], "^.*$": [2.5], "select": [date(2024, 1, 1)]})
    for mode in ("create", "replace", "append"):
        check(frame, IDS).write_valid(target(any_server, name), mode=mode)
    stored = check(target(any_server, name), IDS).valid()
    assert (stored.columns, stored.height, rows_of(any_server)) == (frame.columns, 2, [(1,)])


def test_a_name_that_postgres_would_cut_is_refused(check, postgres):
    with pytest.raises(WriteError, match="63 bytes"):
        check(f"id,{'é' * 32}\n1,x\n", IDS).write_valid(target(postgres))


@pytest.mark.parametrize("mode", ["create", "append", "replace"])
def test_a_failure_midway_changes_nothing(check, any_server, small_batches, mode):
    any_server.table("id integer, day date", [(7, None)])
    days = pl.Series([0] * 2000 + [2**31 - 1]).cast(pl.Date)
    report = check(pl.DataFrame({"id": range(2001), "day": days}), IDS)
    with pytest.raises(WriteError, match=r"'day'.*cannot hold"):
        report.write_valid(target(any_server, "new" if mode == "create" else "policies"), mode=mode)
    assert (rows_of(any_server), Connections(any_server.url).tables()) == ([(7, None)], ["policies"])


def test_a_broken_constraint_changes_nothing(check, any_server, small_batches):
    table = any_server.table("id integer PRIMARY KEY", [(1999,)])
    with pytest.raises(WriteError, match=r"(?i)unique|duplicate"):
        check(pl.DataFrame({"id": range(2000)}), IDS).write_valid(table, mode="append")
    assert rows_of(any_server) == [(1999,)]


@pytest.mark.parametrize(
    ("declared", "fits", "misfit"),
    [
        ("integer", 3.0, 3.5),
        ("integer", Decimal("3.00"), Decimal("3.01")),
        ("integer", 7, "007"),
        ("bigint", 1e15, 1e19),
        ("integer NOT NULL", 1, None),
        ("decimal(5, 2)", 1.25, 1.255),
        ("decimal(5, 2)", 100, 1000),
        ("decimal(9, 8)", 1e-8, 1e-9),
        ("decimal(5, 2)", Decimal("1.250"), Decimal("1.251")),
        ("decimal(5, 2)", 0.0, float("inf")),
        ("double precision", 2**53, 2**53 + 1),
        ("double precision", Decimal("0.5"), Decimal("0.12345678901234567890")),
        ("text", "1", 1),
        ("boolean", True, "yes"),
        ("date", date(2024, 1, 2), MOMENT),
    ],
)
def test_append_refuses_what_a_column_would_change(check, any_server, declared, fits, misfit):
    table = any_server.table(f"id integer, v {declared}, unnamed integer DEFAULT 4", [])
    check(pl.DataFrame({"V": [fits], "id": [1]}), IDS).write_valid(table, mode="append")
    with pytest.raises(WriteError, match="cannot hold"):
        check(pl.DataFrame({"id": [2], "v": [misfit]}), IDS).write_valid(table, mode="append")
    [(_, stored, unnamed)] = rows_of(any_server)
    assert unnamed == 4
    assert stored == fits or str(stored) == str(fits) or float(stored) == float(fits)


@pytest.mark.parametrize(
    ("kind", "declared", "misfit"),
    [
        ("postgres", "varchar(2)", "ab "),
        ("postgres", "char(3)", "a "),
        ("postgres", "real", 0.123456789),
        ("postgres", "timestamp(0)", MOMENT),
        ("postgres", "timestamptz", MOMENT),
        ("postgres", "timestamp", MOMENT.replace(tzinfo=UTC)),
        ("postgres", "interval(0)", timedelta(microseconds=1)),
        ("postgres", "money", 1.234),
        ("postgres", "text", "a\0b"),
        ("sqlite", "real", float("nan")),
        ("sqlite", "string", "007"),
        ("sqlite", "decimal(30, 2)", Decimal("12345678901234567890.12")),
        ("duck", "timestamp_ms", MOMENT),
        ("duck", "enum('a')", "b"),
        ("mariadb", "datetime", MOMENT),
        ("mariadb", "enum('a')", "A"),
        ("mariadb", "float", 1234567.0),
        ("mariadb", "tinyint unsigned", -1),
        ("mariadb", "time", timedelta(hours=900)),
        ("mariadb", "text CHARACTER SET latin1", "😀"),
    ],
)
def test_each_databases_own_limits(check, request, kind, declared, misfit):
    server = request.getfixturevalue(kind)
    table = server.table(f"id integer, v {declared}", [])
    with pytest.raises(WriteError):
        check(pl.DataFrame({"id": [1], "v": [misfit]}), IDS).write_valid(table, mode="append")
    assert rows_of(server) == []


@pytest.mark.parametrize("kind", ["postgres", "duck"])
def test_a_single_float_takes_only_what_is_read_back_unchanged(check, request, kind):
    table, schema = request.getfixturevalue(kind).table("v real", []), "schema: {v: {type: float}}"
    for misfit in (0.123456789, 16777217.0, 1073741800.0, 1e39, 1e-46):
        with pytest.raises(WriteError, match="cannot hold"):
            check(pl.DataFrame({"v": [misfit]}), schema).write_valid(table, mode="append")
    fits = [0.1, 0.5, 2.0**24]
    check(pl.DataFrame({"v": fits}), schema).write_valid(table, mode="append")
    assert check(table, schema).valid()["v"].to_list() == fits


def test_a_float32_keeps_its_value(check, sqlite):
    frame = pl.DataFrame({"id": [1, 2], "v": pl.Series([0.1, 2.0**30], dtype=pl.Float32)})
    check(frame, IDS).write_valid(target(sqlite))
    assert rows_of(sqlite) == [(1, 0.1), (2, 2.0**30)]


def test_a_trigger_that_ignores_rows_stops_the_write(check, server):
    table = server.table("id integer", [])
    if server.url.startswith("sqlite"):
        server.run(
            "CREATE TRIGGER t BEFORE INSERT ON policies WHEN NEW.id = 2 BEGIN SELECT RAISE(IGNORE); END"
        )
    else:
        body = "BEGIN IF NEW.id = 2 THEN RETURN NULL; END IF; RETURN NEW; END"
        server.run(f"CREATE OR REPLACE FUNCTION skip() RETURNS trigger LANGUAGE plpgsql AS '{body}'")
        server.run("CREATE TRIGGER t BEFORE INSERT ON policies FOR EACH ROW EXECUTE FUNCTION skip()")
    with pytest.raises(WriteError, match="it took 2 of 3 rows"):
        check("id\n1\n2\n3\n", IDS).write_valid(table, mode="append")
    assert rows_of(server) == []
    check("id\n1\n3\n", IDS).write_valid(table, mode="append")
    assert rows_of(server) == [(1,), (3,)]


def test_append_needs_every_column_and_a_table_with_transactions(check, mariadb):
    table = mariadb.table("id integer", [])
    with pytest.raises(WriteError, match="no column 'note'"):
        check("id,note\n1,x\n", IDS).write_valid(table, mode="append")
    mariadb.run("ALTER TABLE policies ENGINE = MyISAM")
    with pytest.raises(WriteError, match="no transactions"):
        check("id\n1\n", IDS).write_valid(table, mode="append")


def test_an_input_is_never_replaced(check, any_server):
    table = any_server.table("id integer", [(1,), (-1,)])
    any_server.run("CREATE VIEW seen AS SELECT * FROM policies")
    url = any_server.url.replace("/rates.d", "/./rates.d") + "?connect_timeout=9"
    known = IDS + "\nrules: [{references: {columns: [id], table: known, key: [id]}}]"
    sources = (table, any_server.query("SELECT id FROM policies"), target(any_server, "seen"))
    for report in (*(check(s, IDS) for s in sources), check("id\n1\n", known, tables={"known": table})):
        with pytest.raises(WriteError, match=r"one of the inputs|depend on it"):
            report.write_valid(Database(url, table="policies"), mode="replace")
    assert rows_of(any_server) == [(1,), (-1,)]
    for _ in range(2):
        check(table, IDS).write_valid(target(any_server, "clean"), mode="replace")
    assert rows_of(any_server, "clean") == [(1,)]


def test_a_table_of_the_same_name_in_another_schema_is_no_input(check, postgres):
    postgres.run("DROP SCHEMA IF EXISTS clean CASCADE; CREATE SCHEMA clean")
    report = check(postgres.table("id integer", [(1,), (-1,)]), IDS)
    for _ in range(2):
        report.write_valid(target(postgres, "clean.policies"), mode="replace")
    assert rows_of(postgres, "clean.policies") == [(1,)]
    postgres.run("DROP SCHEMA clean CASCADE")
    with pytest.raises(WriteError, match="one of the inputs"):
        report.write_valid(target(postgres, "public.policies"), mode="replace")


@pytest.mark.parametrize("text", ["other\n1\n", "id\n-1\n", "id\n"])
def test_a_run_without_valid_rows_empties_no_table(check, sqlite, text):
    with pytest.raises(WriteError, match="would empty it"):
        check(text, IDS).write_valid(sqlite.table("id integer", [(1,)]), mode="replace")
    assert rows_of(sqlite) == [(1,)]


@pytest.mark.parametrize(
    "schema", ["schema: {id: {type: date, severity: warning}}", IDS + "\nrules: [{rows: [1000, null]}]"]
)
def test_a_table_is_not_replaced_by_nothing_or_by_a_short_delivery(check, sqlite, schema):
    with pytest.raises(WriteError, match=r"would empty it|as a whole"):
        check("id\n2\n", schema).write_valid(sqlite.table("id integer", [(1,)]), mode="replace")
    assert rows_of(sqlite) == [(1,)]


def test_a_table_that_another_refers_to_is_not_replaced(check, any_server):
    table = any_server.table("id integer PRIMARY KEY", [(1,)])
    any_server.table("id integer, FOREIGN KEY (id) REFERENCES policies (id)", [(1,)], "claims")
    with pytest.raises(WriteError):
        check("id\n2\n", IDS).write_valid(table, mode="replace")
    assert (rows_of(any_server), Connections(any_server.url).tables()) == ([(1,)], ["claims", "policies"])


@pytest.mark.parametrize("kind", ["sqlite", "duckdb"])
def test_a_failure_leaves_no_new_file_and_spoils_no_other(check, kind, tmp_path):
    with pytest.raises(WriteError):
        check("id,a,A\n1,2,3\n", IDS).write_valid(Database(f"{kind}:///{tmp_path}/new.db", table="t"))
    assert not list(tmp_path.iterdir())
    other = written(tmp_path / "other.csv", "id\n1\n")
    for url in (f"{kind}:///{other}", f"{kind}://", f"{kind}:///:memory:", f"{kind}:///{tmp_path}/no/new.db"):
        with pytest.raises(WriteError):
            check("id\n1\n", IDS).write_valid(Database(url, table="t"))
    assert other.read_text() == "id\n1\n"


@pytest.mark.parametrize("kind", ["postgresql", "mysql"])
def test_no_message_holds_the_password(check, kind, tmp_path):
    url, report = f"{kind}://owner:{PASSWORD}@127.0.0.1:{free_port()}/rates", check("id\n1\n", IDS)
    said = []
    for place in (Database(url, table="t"), Database(f"{url}?odd=1", table="t"), url):
        with pytest.raises(WriteError) as raised:
            report.write_valid(place)
        said += traceback.format_exception(raised.value)
    start = ["validate", written(tmp_path / "a.csv", "id\n1\n"), "-s", written(tmp_path / "s.yaml", IDS)]
    for more in (["--valid", url, "--to", "t"], ["--valid", url], ["--rejected", url], ["--to", url]):
        ran = cli(*start, *more)
        assert ran.status == 2
        said += [ran.out, ran.err]
    assert PASSWORD not in "".join(said)


def test_the_command_loads_beside_its_other_outputs(any_server, tmp_path):
    files = [written(tmp_path / f"{name}.csv", "id\n1\n-1\n") for name in "ab"]
    options = ["-s", written(tmp_path / "s.yaml", IDS), "--valid", any_server.url, "--to"]
    ran = cli("validate", *files, *options, "t_{name}", "--rejected", tmp_path / "{name}.parquet")
    assert (ran.status, "Wrote 1 row to the table t_b." in ran.err) == (1, True)
    assert cli("validate", files[0], *options, "t_a").status == 2
    assert cli("validate", files[0], *options, "t_a", "--mode", "append").status == 1
    assert cli("validate", *files, *options, "t_a", "--mode", "append").status == 2
    assert cli("validate", tmp_path / "none.csv", *options, "t_b", "--mode", "replace").status == 2
    assert (rows_of(any_server, "t_a"), rows_of(any_server, "t_b")) == ([(1,), (1,)], [(1,)])


def test_a_dash_reads_standard_input(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"id\n1\n-1\n")))
    options = ["-s", written(tmp_path / "s.yaml", IDS), "--valid", tmp_path / "{name}.parquet"]
    ran = cli("validate", "-", *options)
    assert (ran.status, ran.out.startswith("stdin: Failed")) == (1, True)
    assert pl.read_parquet(tmp_path / "stdin.parquet")["id"].to_list() == [1]
    assert "it is empty" in cli("validate", "-", *options).err
    assert "only once" in cli("validate", "-", "-", *options).err
