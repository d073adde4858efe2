"""Tables of PostgreSQL, DuckDB and SQLite as sources and as outputs."""

import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import quote, urlsplit

import duckdb
import psycopg
import pytest
from click.testing import CliRunner
from customers import customers, in_crm
from registers import write_rows

import kgzoo
from kgzoo.formats.addresses import database_table
from kgzoo_cli.main import main

PEOPLE = customers(30)
ODD = 'links"; DROP TABLE people; --'


class Database:
    def __init__(self, address, connect):
        self.address, self.connect = address, connect

    def run(self, query):
        with closing(self.connect()) as connection:
            cursor = connection.execute(query)
            return cursor.fetchall() if cursor.description else None


@pytest.fixture(params=["postgresql", "duckdb", "sqlite"])
def database(request):
    if request.param == "postgresql":
        address = request.getfixturevalue("postgres")
        database = Database(address, lambda: psycopg.connect(address, autocommit=True))
    elif request.param == "duckdb":
        database = Database("shop.duckdb", lambda: duckdb.connect("shop.duckdb"))
    else:
        database = Database("shop.db", lambda: sqlite3.connect("shop.db", isolation_level=None))
    database.run(
        "CREATE TABLE people (first_name TEXT, last_name TEXT, born DATE, email TEXT, city TEXT, handle "
        "TEXT PRIMARY KEY)"
    )
    cells = ([text.replace("'", "''") for text in (*list(row.values())[1:], row["id"])] for row in PEOPLE)
    database.run("INSERT INTO people VALUES " + ", ".join("('{}')".format("', '".join(row)) for row in cells))
    write_rows("crm.csv", in_crm(PEOPLE))
    return database


def align(cli, database, *options):
    return cli("align", f"{database.address}#people", "crm.csv", *options)


def test_a_table_gives_the_links_of_its_rows_and_takes_them(database, cli):
    out = f"{database.address}#{quote(ODD)}"
    for _ in range(2):
        align(cli, database, "--out", out, "--merged", f"{database.address}#merged", "--store", "project.db")
    rows = database.run('SELECT "left", "right", probability FROM "{}"'.format(ODD.replace('"', '""')))
    assert sorted(rows) == sorted(kgzoo.align(PEOPLE, "crm.csv").links) and len(rows) == len(PEOPLE)
    assert (
        database.run('SELECT count("left.city") FROM merged')
        == database.run("SELECT count(*) FROM people")
        == [(30,)]
    )
    cli("match", "project.db", f"{database.address}#people", "--out", f"{database.address}#matches")
    cli("cluster", f"{database.address}#people", "crm.csv", "--out", f"{database.address}#merged")
    assert (
        database.run("SELECT count(*) FROM matches")
        == database.run("SELECT max(cluster) FROM merged")
        == [(30,)]
    )


def test_only_a_table_that_kgzoo_made_is_replaced(database, cli):
    database.run("CREATE TABLE mine AS SELECT 1 AS precious")
    database.run("CREATE VIEW seen AS SELECT * FROM mine")
    for name in ("mine", "seen"):
        assert "kgzoo did not make it" in cli.error(
            "align", "crm.csv", "crm.csv", "--out", f"{database.address}#{name}"
        )
        with pytest.raises(kgzoo.KgzooError, match="did not make it"):
            kgzoo.cluster(PEOPLE[:2]).save(f"{database.address}#{name}")
    assert database.run("SELECT * FROM seen") == [(1,)]
    assert "absent" in cli.error("align", f"{database.address}#absent", "crm.csv", "--out", "links.csv")


def test_a_failed_run_leaves_all_tables_and_a_good_one_their_views(database, cli):
    align(cli, database, "--out", f"{database.address}#links", "--candidates", f"{database.address}#best")
    database.run("CREATE VIEW sure AS SELECT * FROM best")
    before = database.run("SELECT * FROM best")
    write_rows("crm.csv", in_crm(PEOPLE[:10]))
    Path("review.csv").write_text("same,left,right\n")
    outputs = (
        "--out",
        f"{database.address}#links",
        "--candidates",
        f"{database.address}#best",
        "--review",
        "review.csv",
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kgzoo.Alignment, "save_review", lambda *_: open("no/such/folder"))  # noqa: SIM115
        cli.error("align", f"{database.address}#people", "crm.csv", *outputs)
    assert database.run("SELECT * FROM sure") == before
    align(cli, database, *outputs)
    assert database.run("SELECT count(*) FROM links") == [(10,)] and len(
        database.run("SELECT * FROM sure")
    ) < len(before)


def test_a_password_reaches_no_message_and_no_file(postgres):
    with psycopg.connect(postgres, autocommit=True) as connection:
        connection.execute("CREATE SCHEMA crm")
        connection.execute(
            "CREATE TABLE crm.people AS SELECT 'p1' AS id, 'Ada Lovelace' AS name, 'infinity'::date AS "
            "until, '{a,b}'::text[] AS tags"
        )
    password, table = urlsplit(postgres).password, f"{postgres}#crm.people"
    in_query = f"{postgres.replace(f':{password}', '')}?password={password}#crm.people"
    runs = {
        (
            "align",
            table,
            in_query,
            "--out",
            f"{postgres}#links",
            "--store",
            "links.db",
            "--report",
            "r.html",
            "--save-matcher",
            "m.json",
        ): 0,
        ("cluster", table, "--out", "c.csv", "--store", "clusters.db", "--merged", "m.csv", "--json"): 0,
        ("align", postgres, table, "--out", "x.csv"): 1,
        ("align", table, table.replace(password, f"{password}@wrong/#"), "--out", "x.csv"): 1,
        ("align", table, table, table, "--out", "x.csv"): 2,
        ("align", table, table, "--out", "x.csv", "--store", table): 2,
        ("score", table, table): 1,
    }
    for arguments, status in runs.items():
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == status and password not in result.output, result.output
    assert not [
        path
        for path in Path().rglob("*")
        if password in str(path) or (path.is_file() and password.encode() in path.read_bytes())
    ]


@pytest.mark.parametrize(
    ("given", "shown", "password"),
    [
        (
            "postgresql://ann:p%40ss@db:5433/shop#crm.people",
            "postgresql://ann@db:5433/shop#crm.people",
            "p@ss",
        ),
        ("postgres://ann:p@s/s#:x@db/shop#people", "postgresql://ann@db/shop#people", "p@s/s#:x"),
        (
            "postgresql://db:5433/shop?password=a@b&sslmode=require#t",
            "postgresql://db:5433/shop?sslmode=require#t",
            "a@b",
        ),
        ("postgresql://db:5433/shop?user=ann@work#t", "postgresql://db:5433/shop?user=ann@work#t", None),
        ("postgresql:///shop#t", "postgresql:///shop#t", None),
    ],
)
def test_an_address_is_shown_without_its_password(given, shown, password):
    table = database_table(given)
    assert (str(table), table.secrets.get("password")) == (shown, password)
    assert not password or password not in repr(table)
