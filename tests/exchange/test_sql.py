import sqlite3
from itertools import permutations
from typing import Any

import duckdb
import polars as pl
import pytest
import sqlglot
import yaml

from dataval import import_schema, validate
from dataval.exchange import sql
from dataval.exchange.form import Definitions, Imported
from dataval.exchange.sql_export import DIALECTS, export_sql
from dataval.exchange.sql_statements import dialect_of
from dataval.schema.load import parse_schema

POSTGRES = r"""
\restrict abc
CREATE TYPE public.rig AS ENUM ('sloop', 'ketch');
CREATE DOMAIN public.built AS integer CONSTRAINT sane CHECK (((VALUE >= 1900) AND (VALUE <= 2100)));
CREATE FUNCTION f() RETURNS void AS $_$ BEGIN; CREATE TABLE inner_one (a int); END $_$ LANGUAGE plpgsql;
CREATE TABLE public.boats (
    id integer DEFAULT nextval('s'::regclass) NOT NULL, rig public.rig, year public.built,
    name character varying(5), price numeric(4,2), seen timestamp(3) without time zone,
    CONSTRAINT n CHECK (((name)::text =
        ANY ((ARRAY['a'::character varying, 'b;'::character varying])::text[]))),
    CHECK ((price > (0)::numeric))
);
ALTER TABLE public.boats OWNER TO me;
COMMENT ON COLUMN public.boats.name IS 'It''s painted on';
COPY public.boats (id, name) FROM stdin;
1	it's; CREATE TABLE no (a int);
\.
ALTER TABLE ONLY public.boats ADD CONSTRAINT pk PRIMARY KEY (id);
"""
CHECKED = "CREATE TABLE t (c int, CONSTRAINT k CHECK (c > 0));"
MYSQL = r"""
/*!40101 SET NAMES utf8 */;
DROP TABLE IF EXISTS `boats`;
CREATE TABLE `boats` (
  `id` tinyint unsigned NOT NULL AUTO_INCREMENT, # it's small
  `rig` enum('sloop','ketch') CHARACTER SET utf8 DEFAULT NULL COMMENT 'it\'s rigged',
  `name` varchar(5), PRIMARY KEY (`id`), KEY `by_rig` (`rig`), UNIQUE KEY `u` (`name`) USING BTREE
) ENGINE=InnoDB;
INSERT INTO `boats` VALUES (1,'it\'s; CREATE TABLE no (a int);');
DELIMITER ;;
CREATE PROCEDURE p() BEGIN SELECT 1; CREATE TABLE inner_one (a int); END ;;
DELIMITER ;
ALTER TABLE boats ADD crew int;
"""
TSQL = """
CREATE TABLE [dbo].[boats] ([id] [tinyint] IDENTITY(1,1) NOT NULL, [rig] [nvarchar](max) NULL, code char(2),
  CONSTRAINT [pk] PRIMARY KEY CLUSTERED ([id] ASC) WITH (PAD_INDEX = OFF) ON [PRIMARY],
) ON [PRIMARY]
GO
CREATE PROCEDURE p AS BEGIN SELECT 1; CREATE TABLE inner_one (a int); END
GO
INSERT boats VALUES (N'x')
ALTER TABLE [dbo].[boats] WITH CHECK ADD CONSTRAINT [c] CHECK (([rig]=N'sloop' OR [rig]='ketch'))
ALTER TABLE boats ADD CONSTRAINT [d] DEFAULT (getdate()) FOR code
ALTER TABLE boats ADD CHECK (code LIKE '[A-Z][0-9]')
GO
ALTER TABLE [dbo].[boats] CHECK CONSTRAINT [c]
"""
SQLITE = """
PRAGMA foreign_keys=OFF;
CREATE TABLE boats (id INTEGER PRIMARY KEY AUTOINCREMENT, rig CHECK (rig IN ('sloop', 'ketch')), key text);
CREATE TRIGGER t AFTER INSERT ON boats BEGIN UPDATE boats SET rig = 'x'; END;
CREATE TABLE sqlite_sequence(name,seq);
"""
DUMPS = {"postgres": POSTGRES, "mysql": MYSQL, "tsql": TSQL, "sqlite": SQLITE}


def imported(*texts: str) -> Imported:
    into = Definitions()
    for text in texts:
        sql.read(text, into)
    return into.imported("test.sql")


def tree(*texts: str) -> Any:
    return yaml.safe_load(imported(*texts).schema.to_yaml())


@pytest.mark.parametrize("dialect", DUMPS)
def test_a_dump_gives_its_table_and_nothing_else(dialect: str) -> None:
    assert sql.recognises(DUMPS[dialect])
    assert dialect_of(DUMPS[dialect]) == dialect
    found = tree(DUMPS[dialect])
    assert found["name"] == "boats"
    assert found["schema"]["rig"]["allowed_value"] == ["sloop", "ketch"]
    assert found["schema"]["id"]["unique"] is True
    notices = imported(DUMPS[dialect]).notices
    assert [notice for notice in notices if "DEFAULT" not in notice and "Capitals" not in notice] == []


def test_types_domains_and_simple_checks_become_column_keys() -> None:
    columns = tree(POSTGRES)["schema"]
    assert columns["year"] == {"type": "integer", "range": [1900, 2100]}
    assert columns["price"] == {"type": "decimal", "round": 2, "range": [-99.99, 99.99], "greater_than": 0}
    assert columns["name"]["allowed_value"] == ["a", "b;"]
    assert columns["name"]["description"] == "It's painted on"
    assert "default" not in columns["id"]


def test_files_come_in_any_order() -> None:
    files = [
        "CREATE TABLE @s.a (id int, k kind); CREATE TABLE @s.b (a_id int);",
        "ALTER TABLE @s.B ADD CONSTRAINT f FOREIGN KEY (A_ID) REFERENCES @s.A ON DELETE SET NULL;",
        "ALTER TABLE @s.A ADD PRIMARY KEY (ID); CREATE TYPE kind AS ENUM ('x');",
    ]
    for order in permutations(files):
        tables = tree(*order)["tables"]
        assert tables["b"]["rules"][0]["references"] == {"columns": ["a_id"], "table": "a", "key": ["id"]}
        assert tables["a"]["schema"]["k"]["allowed_value"] == ["x"]


@pytest.mark.parametrize(
    "check",
    [
        "a / 2 = 1",
        "s LIKE 'x%'",
        "s NOT LIKE 'x%'",
        "a NOT IN (1, 2)",
        "a NOT BETWEEN 2 AND 3",
        "length(s) < 2",
    ],
)
def test_a_check_keeps_the_rows_that_sqlite_keeps(check: str) -> None:
    text = f"PRAGMA foreign_keys=ON; CREATE TABLE t (a int, s text, CHECK ({check}));"
    rows = [(1, "x"), (2, "Xy"), (3, "y"), (4, None)]
    database = sqlite3.connect(":memory:")
    database.executescript(text)
    database.executemany("INSERT OR IGNORE INTO t VALUES (?, ?)", rows)
    report = validate(pl.DataFrame(rows, ["a", "s"], orient="row"), imported(text).schema)
    assert report.valid().rows() == database.execute("SELECT * FROM t").fetchall()
    database.close()


@pytest.mark.parametrize(
    "text",
    [
        "CREATE TABLE u (a int",
        "CREATE TABLE u AS SELECT 1",
        "ALTER TABLE t ADD CHECK (mine(a))",
        "ALTER TABLE t ADD CHECK (a >)",
        "ALTER TABLE t ADD UNIQUE (absent)",
        "ALTER TABLE t FROB",
        "CREATE UNIQUE INDEX i ON t (abs(a))",
    ],
)
def test_what_cannot_be_carried_over_is_listed(text: str) -> None:
    assert "Left out" in imported(f"CREATE TABLE t (a int); {text};").notices[0]


SET = """
tables:
  'trips"; --':
    schema:
      boat: {type: integer}
      "it's": {type: string, allowed_value: ["o'x", 'b\\'], length: [1, 3]}
      n: {type: integer, range: [0, 9], unique: {value: true, severity: warning}}
      day: {type: date, greater_than: 2020-01-01}
    rules:
      - {references: {columns: [boat], table: boats, key: [id]}}
      - {when: n > 2, check: n / 2 > 2}
      - {check: SUM(n) > 0}
  boats:
    schema: {id: {type: integer, unique: true, nullable: false}}
"""


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb"])
def test_an_export_runs_and_refuses_what_the_schema_refuses(dialect: str) -> None:
    text, notices = export_sql(parse_schema(SET, "set"), dialect)
    assert len(notices) == 2
    database: Any = duckdb.connect() if dialect == "duckdb" else sqlite3.connect(":memory:")
    if dialect == "sqlite":
        database.executescript("PRAGMA foreign_keys=ON;" + text)
    else:
        database.execute(text)
    database.execute("INSERT INTO boats VALUES (1)")
    insert, good = 'INSERT INTO "trips""; --" VALUES (?, ?, ?, ?)', [1, "o'x", 5, "2024-01-01"]
    database.execute(insert, good)
    database.execute(insert, [None, "b\\", None, None])
    for at, bad in [(0, 2), (1, "z"), (2, 10), (2, 4), (3, "2020-01-01")]:
        with pytest.raises((sqlite3.IntegrityError, duckdb.ConstraintException)):
            database.execute(insert, [*good[:at], bad, *good[at + 1 :]])
    database.close()


@pytest.mark.parametrize("dialect", DIALECTS)
def test_an_export_is_two_statements_in_every_dialect(dialect: str) -> None:
    assert len(sqlglot.parse(export_sql(parse_schema(SET, "set"), dialect)[0], read=dialect)) == 2


def test_a_table_that_is_only_referred_to_stands_in_until_it_is_defined() -> None:
    first = "CREATE TABLE a (k int REFERENCES C (id)); CREATE TABLE b (n int);"
    assert tree(first)["tables"]["C"] == {"optional": True, "schema": {"id": {"type": "integer"}}}
    assert list(tree(first, "CREATE TABLE c (id int);")["tables"]) == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("ddl", "cell", "passes", "notice"),
    [
        ("CREATE TABLE t (c int CHECK (c > 0) NOT ENFORCED);", "-1", True, "switched off"),
        (CHECKED + "ALTER TABLE t NOCHECK CONSTRAINT k;", "-1", True, "switched off"),
        (
            CHECKED + "ALTER TABLE t NOCHECK CONSTRAINT ALL; ALTER TABLE t CHECK CONSTRAINT k;",
            "-1",
            False,
            "",
        ),
        ("CREATE TABLE t (c year);", "99999", False, ""),
        ("CREATE TABLE t (c numeric(3, -1));", "9994", True, ""),
        ("CREATE TABLE t (c numeric(3, -1));", "9995", False, ""),
        ("CREATE TABLE t (c citext UNIQUE);", "a", True, "ignores capitals"),
    ],
)
def test_a_rare_clause_is_followed_or_listed(tmp_path, ddl, cell, passes, notice):
    (path := tmp_path / "t.sql").write_text(ddl)
    found = import_schema(path)
    assert validate(pl.DataFrame({"c": [cell]}), found.schema).passed is passes
    assert [notice in own for own in found.notices] == [True] * bool(notice)
