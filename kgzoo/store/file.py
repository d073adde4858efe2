"""Opening a store. All work is done in one transaction, so a kill leaves it as it was before."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib import resources
from pathlib import Path

from kgzoo.errors import KgzooError
from kgzoo.store.store import Store

APPLICATION_ID = int.from_bytes(b"kgzo")
"""It stands in the file's header, and tells a store from any other database."""
APPLICATION_ID_AT = 68
FORMAT = 1
PATIENCE = 300
"""Seconds to wait for another writer. Storing a million records a side takes a few minutes."""
CACHE_KIB = 256 * 1024
"""Readers are shut out only once a writer's changes no longer fit its cache."""


@contextmanager
def opened(path: Path, write: bool = False) -> Iterator[Store]:
    """A store that holds links."""
    if not path.is_file():
        raise KgzooError(f"There is no store at {path}. Make one with: kgzoo align --store {path}")
    with _transaction(path, "rw", write) as database:
        if _is_blank(path, database) or Store(database).generation == 0:
            raise KgzooError(f"{path} holds no links yet. Run kgzoo align with --store {path} to its end.")
        yield Store(database)


@contextmanager
def created(path: Path) -> Iterator[Store]:
    """A store to write to, which is made if it is not there."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with _transaction(path, "rwc", write=True) as database:
        if _is_blank(path, database):
            # `executescript` would end the transaction.
            for statement in resources.files(__package__).joinpath("schema.sql").read_text().split(";\n"):
                database.execute(statement)
            database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            database.execute(f"PRAGMA user_version = {FORMAT}")
        yield Store(database)


def check_no_store(path: Path) -> None:
    """Refuse to replace a person's answers."""
    if path.is_file():
        with path.open("rb") as file:
            file.seek(APPLICATION_ID_AT)
            if file.read(4) == APPLICATION_ID.to_bytes(4):
                raise KgzooError(
                    f"{path} is a store, and its answers would be lost. Give this output another name."
                )


@contextmanager
def _transaction(path: Path, mode: str, write: bool) -> Iterator[sqlite3.Connection]:
    address = f"{path.absolute().as_uri()}?mode={mode}"
    try:
        with (
            closing(sqlite3.connect(address, PATIENCE, isolation_level=None, uri=True)) as database,
            database,
        ):
            database.execute(f"PRAGMA cache_size = -{CACHE_KIB}")
            database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield database
    except sqlite3.DatabaseError as error:
        raise KgzooError(f"{path}: {error}. {_remedy(error)}") from error


def _remedy(error: sqlite3.DatabaseError) -> str:
    return {
        "SQLITE_BUSY": "Another program is writing to it. Try again when that has ended.",
        "SQLITE_NOTADB": "It is no kgzoo store, so name another file.",
        "SQLITE_CORRUPT": "Restore it from a copy.",
    }.get(
        getattr(error, "sqlite_errorname", ""),
        "Nothing was changed. Check its permissions and the free space.",
    )


def _is_blank(path: Path, database: sqlite3.Connection) -> bool:
    """Anything that is neither blank nor a store of a known format is refused."""
    if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
        return True
    if database.execute("PRAGMA application_id").fetchone() != (APPLICATION_ID,):
        raise KgzooError(f"{path} is a database, but no kgzoo store. Name another file.")
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version > FORMAT:
        raise KgzooError(
            f"{path} has store format {version}, and this kgzoo reads up to {FORMAT}. Upgrade kgzoo."
        )
    return False
