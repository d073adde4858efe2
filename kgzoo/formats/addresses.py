"""The address of a database table. Its password is kept apart, so that it is never printed or stored."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from kgzoo.errors import KgzooError

POSTGRESQL, DUCKDB, SQLITE = "PostgreSQL", "DuckDB", "SQLite"
ENGINES = {".duckdb": DUCKDB, ".ddb": DUCKDB, ".db": SQLITE, ".sqlite": SQLITE, ".sqlite3": SQLITE}
_SERVER = re.compile(r"postgres(ql)?(\+\w+)?:/+", re.IGNORECASE)
_IN_FILE = re.compile(rf"(.+?({'|'.join(map(re.escape, ENGINES))}))#(.*)", re.IGNORECASE | re.DOTALL)
_IN_QUERY = re.compile(r"(?<=[?&])((?:ssl)?password)=([^&]*)&?")
_AFTER_USER = re.compile(r"^([^:/@]*):(.*)(?=@)", re.DOTALL)


@dataclass(frozen=True)
class DatabaseTable:
    """`database` is a file, or a server's address without its `secrets`. `table` is as it was written."""

    engine: str
    database: str
    table: str
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)

    @property
    def names(self) -> list[str]:
        """The table's, after its schema's if one is given. A dot in a name is written %2E."""
        return list(map(unquote, [self.table] if self.engine == SQLITE else self.table.split(".", 1)))

    @property
    def file(self) -> Path | None:
        return None if self.engine == POSTGRESQL else Path(self.database)

    def __fspath__(self) -> str:
        """It passes for a path, and `database_table` tells it from one."""
        return str(self)

    def __str__(self) -> str:
        return f"{self.database}#{self.table}"


def database_table(given: object) -> DatabaseTable | None:
    """The table that a source or an output names, if it names one."""
    if isinstance(given, DatabaseTable):
        return given
    text = os.fspath(given) if isinstance(given, str | os.PathLike) else ""
    if is_server(text):
        address, _, table = text.rpartition("#")
        if not (address and table) or "@" in table:
            raise KgzooError(
                "The address of a PostgreSQL database must end with its table, as in postgresql://HOST/DB#TABLE."
            )
        return _on_server(address, table)
    if (found := _IN_FILE.fullmatch(text)) and not os.path.exists(text):
        if not found[3]:
            raise KgzooError(f"{text} names no table. Write it after the #.")
        return DatabaseTable(ENGINES[found[2].lower()], found[1], found[3])
    return None


def is_server(text: str) -> bool:
    return bool(_SERVER.match(text))


def without_passwords(message: str) -> str:
    """For a message that repeats an address which was typed in the wrong place."""
    return re.sub(rf"(?i)({_SERVER.pattern}[^:/@\s]*):(?!\d+/).*@|(?<=[?&]password=)\S*", r"\1…", message)


def _on_server(address: str, table: str) -> DatabaseTable:
    """A password may hold any sign, also one that an address would have to escape."""
    is_local = re.match(r"[^:]*:///", address)
    rest = _SERVER.sub("/" if is_local else "", address, count=1)
    secrets = {key: unquote(value) for key, value in _IN_QUERY.findall(rest)}
    rest = _IN_QUERY.sub("", rest).rstrip("?&")
    # In HOST:5432/DB?user=ann@work, what follows the colon is no password.
    if (found := _AFTER_USER.match(rest)) and not re.match(r"\d+/[^@]*\?\w+=", found[2]):
        secrets["password"], rest = unquote(found[2]), found[1] + rest[found.end() :]
    return DatabaseTable(POSTGRESQL, f"postgresql://{rest}", table, secrets)
