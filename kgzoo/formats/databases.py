"""One table of PostgreSQL, DuckDB or SQLite: reading it, and replacing one that kgzoo has made."""

import hashlib
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from kgzoo.errors import KgzooError
from kgzoo.files import deferred, sqlite_address
from kgzoo.formats.addresses import DUCKDB, POSTGRESQL, SQLITE, DatabaseTable
from kgzoo.formats.grids import Grid, arrow_cells, sqlite_table
from kgzoo.runtime import require

MARK = "Written by kgzoo, which replaces it at each run."
"""A table's comment starts so. The rest tells whether its columns are still the same."""
CONNECT_SECONDS = 20
_TYPES = {float: "DOUBLE PRECISION", int: "BIGINT", bool: "BOOLEAN"}
_USUAL_TYPES = {"probability": float, "cluster": int}
"""For a column that has no value to show its type."""

Rows = Sequence[Sequence[Any]]


def read_table(table: DatabaseTable) -> Grid:
    if table.file and not table.file.is_file():
        raise KgzooError(f"There is no database {table.file}.")
    with _connected(table, write=False) as database:
        return replace(database.grid(table), source=str(table), references={})


def check_replaceable(table: DatabaseTable) -> None:
    """Refuse, before any work, a table that holds someone's own data."""
    if not table.file or table.file.exists():
        with _connected(table, write=False) as database:
            _own_mark(database, table)


def replace_table(table: DatabaseTable, header: Sequence[str], rows: Rows) -> None:
    """In one transaction. A table that keeps its columns also keeps its grants, indexes and views."""
    kinds = (
        next((type(row[place]) for row in rows if row[place] is not None), _USUAL_TYPES.get(heading, str))
        for place, heading in enumerate(header)
    )
    columns = ", ".join(
        f"{_quoted([heading])} {_TYPES.get(kind, 'TEXT')}"
        for heading, kind in zip(header, kinds, strict=True)
    )
    mark, name = f"{MARK} {hashlib.sha256(columns.encode()).hexdigest()[:12]}", _quoted(table.names)
    # A database is likelier to refuse than a file is, so it goes first.
    with (
        deferred(_connected(table, write=True), shared_by=table.database, is_first=True) as database,
        database.naming(table),
    ):
        if (earlier := _own_mark(database, table)) == mark:
            database.connection.execute(f"DELETE FROM {name}")
        else:
            if earlier:
                database.connection.execute(f"DROP TABLE {name}")
            database.create(name, columns, mark)
        database.insert(name, header, rows)


class _Database(ABC):
    error: type[Exception]
    connection: Any

    @abstractmethod
    def __init__(self, table: DatabaseTable, write: bool) -> None: ...

    @abstractmethod
    def grid(self, table: DatabaseTable) -> Grid: ...

    @abstractmethod
    def comment(self, table: DatabaseTable) -> str | None:
        """It is None if there is no table or view of that name."""

    @abstractmethod
    def insert(self, name: str, header: Sequence[str], rows: Rows) -> None: ...

    def create(self, name: str, columns: str, mark: str) -> None:
        self.connection.execute(f"CREATE TABLE {name} ({columns})")
        self.connection.execute(f"COMMENT ON TABLE {name} IS '{mark}'")

    @contextmanager
    def naming(self, table: DatabaseTable) -> Iterator[None]:
        """The driver's errors, as ours."""
        try:
            yield
        except self.error as error:
            raise KgzooError(f"{table}: {table.engine} says: {str(error).strip().splitlines()[0]}") from None


class _PostgreSql(_Database):
    MOMENTS = ("date", "timestamp", "timestamptz")

    def __init__(self, table: DatabaseTable, write: bool) -> None:
        psycopg = require("psycopg", "databases", "A PostgreSQL table")
        self.error = psycopg.Error
        with self.naming(table):
            given = {"connect_timeout": CONNECT_SECONDS} | psycopg.conninfo.conninfo_to_dict(table.database)
            self.connection = psycopg.connect(**given | dict(table.secrets), autocommit=True)
        # As text, since Python has no date for `infinity`.
        for kind in self.MOMENTS:
            self.connection.adapters.register_loader(kind, psycopg.types.string.TextLoader)

    def grid(self, table: DatabaseTable) -> Grid:
        self.connection.execute("SET TRANSACTION READ ONLY")
        self.connection.execute("SET LOCAL DateStyle = ISO")
        keys = self.connection.execute(
            "SELECT attname FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY(indkey) "
            "WHERE indisprimary AND indrelid = to_regclass(%s)",
            [_quoted(table.names)],
        ).fetchall()
        cursor = self.connection.execute(f"SELECT * FROM {_quoted(table.names)}")
        are_times = [column.type_display.startswith("timestamp") for column in cursor.description]
        rows = (
            [
                cell.removesuffix(" 00:00:00") if cell and is_time else cell
                for cell, is_time in zip(row, are_times, strict=True)
            ]
            for row in cursor
        )
        return _grid(table, [column.name for column in cursor.description], rows, keys)

    def comment(self, table: DatabaseTable) -> str | None:
        query = (
            "SELECT coalesce(obj_description(oid, 'pg_class'), '') FROM pg_class WHERE oid = to_regclass(%s)"
        )
        return next(iter(self.connection.execute(query, [_quoted(table.names)]).fetchone() or ()), None)

    def insert(self, name: str, header: Sequence[str], rows: Rows) -> None:
        with self.connection.cursor().copy(
            f"COPY {name} ({', '.join(_quoted([h]) for h in header)}) FROM STDIN"
        ) as copy:
            for row in rows:
                copy.write_row(row)


class _DuckDb(_Database):
    NAMED = (
        "database_name = current_database() AND lower(schema_name) = lower(?) AND lower({}_name) = lower(?)"
    )

    def __init__(self, table: DatabaseTable, write: bool) -> None:
        import duckdb

        self.error = duckdb.Error
        # A view in someone else's file could read any file of this machine, or the network.
        with self.naming(table):
            self.connection = duckdb.connect(
                str(Path(table.database).absolute()), not write, {"enable_external_access": False}
            )

    def grid(self, table: DatabaseTable) -> Grid:
        query = (
            "SELECT unnest(constraint_column_names) FROM duckdb_constraints() WHERE constraint_type = "
            f"'PRIMARY KEY' AND {self.NAMED.format('table')}"
        )
        keys = self.connection.execute(query, ["main", *table.names][-2:]).fetchall()
        import pyarrow

        columns = pyarrow.table(self.connection.sql(f"SELECT * FROM {_quoted(table.names)}"))
        return _grid(table, columns.column_names, zip(*map(arrow_cells, columns.columns), strict=True), keys)

    def comment(self, table: DatabaseTable) -> str | None:
        query = (
            f"SELECT coalesce(comment, '') FROM duckdb_tables() WHERE {self.NAMED.format('table')} UNION ALL "
            f"SELECT '' FROM duckdb_views() WHERE {self.NAMED.format('view')}"
        )
        return next(
            iter(self.connection.execute(query, 2 * ["main", *table.names][-2:]).fetchone() or ()), None
        )

    def insert(self, name: str, header: Sequence[str], rows: Rows) -> None:
        import pyarrow

        if rows:
            self.connection.register(
                "kgzoo_rows", pyarrow.table(list(map(list, zip(*rows, strict=True))), list(header))
            )
            self.connection.execute(f"INSERT INTO {name} BY NAME SELECT * FROM kgzoo_rows")


class _Sqlite(_Database):
    error = sqlite3.Error

    def __init__(self, table: DatabaseTable, write: bool) -> None:
        address = sqlite_address(Path(table.database).resolve(), "rwc" if write else "ro")
        with self.naming(table):
            self.connection = sqlite3.connect(address, CONNECT_SECONDS, isolation_level=None, uri=True)
        self.connection.text_factory = lambda text: text.decode(errors="replace")

    def grid(self, table: DatabaseTable) -> Grid:
        return sqlite_table(Path(table.database), self.connection, table.names[0])

    def comment(self, table: DatabaseTable) -> str | None:
        """SQLite keeps a comment that stands within the table's definition."""
        query = "SELECT sql FROM sqlite_master WHERE name = ? COLLATE NOCASE"
        found = self.connection.execute(query, table.names).fetchone()
        return found and (found[0] or "").rpartition("/* ")[2].partition(" */")[0]

    def create(self, name: str, columns: str, mark: str) -> None:
        self.connection.execute(f"CREATE TABLE {name} ({columns} /* {mark} */)")

    def insert(self, name: str, header: Sequence[str], rows: Rows) -> None:
        columns, marks = ", ".join(_quoted([heading]) for heading in header), ", ".join("?" * len(header))
        self.connection.executemany(f"INSERT INTO {name} ({columns}) VALUES ({marks})", rows)


_DATABASES: dict[str, type[_Database]] = {POSTGRESQL: _PostgreSql, DUCKDB: _DuckDb, SQLITE: _Sqlite}


@contextmanager
def _connected(table: DatabaseTable, write: bool) -> Iterator[_Database]:
    """In one transaction, which closing the connection takes back unless the block succeeds."""
    is_new = bool(write and table.file and not table.file.exists())
    if is_new:
        Path(table.database).parent.mkdir(parents=True, exist_ok=True)
    database = _DATABASES[table.engine](table, write)
    try:
        with closing(database.connection), database.naming(table):
            database.connection.execute("BEGIN")
            yield database
            database.connection.execute("COMMIT")
    except BaseException:
        if is_new:
            Path(table.database).unlink(missing_ok=True)
        raise


def _own_mark(database: _Database, table: DatabaseTable) -> str | None:
    comment = database.comment(table)
    if comment is not None and not comment.startswith(MARK):
        raise KgzooError(
            f"{table} is there already, and kgzoo did not make it. Name another table, or drop that one."
        )
    return comment


def _grid(table: DatabaseTable, header: Sequence[str], rows: Any, keys: Rows) -> Grid:
    records = enumerate((dict(zip(header, row, strict=True)) for row in rows), 1)
    return replace(
        Grid.of_records(str(table), table.names[-1], records), key=keys[0][0] if len(keys) == 1 else None
    )


def _quoted(names: Sequence[str]) -> str:
    return ".".join('"{}"'.format(name.replace('"', '""')) for name in names)
