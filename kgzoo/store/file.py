"""Opening a store. All work is done in one transaction, so a kill leaves it as it was before."""

import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from contextvars import ContextVar
from importlib import resources
from pathlib import Path

from kgzoo.errors import KgzooError
from kgzoo.files import deferred, sqlite_address, staged
from kgzoo.formats.table_writer import Destination, file_of
from kgzoo.store.migrations import FORMAT, format_of, migrate
from kgzoo.store.store import CLUSTERS, LINKS, Store

APPLICATION_ID = int.from_bytes(b"kgzo")
"""It stands in the file's header, and tells a store from any other database."""
APPLICATION_ID_AT = 68
PATIENCE = 300
"""Seconds to wait for another writer. Storing a million records a side takes a few minutes."""
CACHE_KIB = 256 * 1024
"""Readers are shut out only once a writer's changes no longer fit its cache."""
_uncommitted: ContextVar[tuple[Path, sqlite3.Connection] | None] = ContextVar("uncommitted", default=None)
COMMANDS = {LINKS: "align", CLUSTERS: "cluster"}


@contextmanager
def opened(path: Path, write: bool = False, kind: str | None = None) -> Iterator[Store]:
    """A store that a run has filled. With a `kind`, one of the other kind is refused."""
    if (held := _uncommitted.get()) and held[0] == path.absolute():
        yield Store(held[1])
        return
    command = COMMANDS[kind or LINKS]
    if not path.is_file():
        raise KgzooError(f"There is no store at {path}. Make one with: kgzoo {command} --store {path}")
    with _transaction(path, "rw", write) as database:
        if _is_blank(path, database, kind) or Store(database).generation == 0:
            raise KgzooError(
                f"{path} holds no {kind or LINKS} yet. Run kgzoo {command} --store {path} to its end."
            )
        yield Store(database)


@contextmanager
def created(path: Path, kind: str) -> Iterator[Store]:
    """A store to write to, which is made if it is not there."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with _transaction(path, "rwc", write=True) as database:
        if _is_blank(path, database, kind):
            # `executescript` would end the transaction.
            for statement in resources.files(__package__).joinpath("schema.sql").read_text().split(";\n"):
                database.execute(statement)
            database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            database.execute(f"PRAGMA user_version = {FORMAT}")
            Store(database).state(kind=kind)
        yield Store(database)


@contextmanager
def updated(path: Path, kind: str) -> Iterator[Store]:
    """A store to write a run to. A new one appears whole or not at all.

    Within `all_or_nothing`, the change is kept only at its end. Until then, only this thread sees it.
    """
    with deferred(_held(path, kind)) as store:
        yield store


@contextmanager
def rehearsed(path: Path, kind: str) -> Iterator[Store]:
    """The store, or a new one, on which to try changes that are not kept."""
    with (
        tempfile.TemporaryDirectory() as folder,
        created(path if path.exists() else Path(folder, path.name), kind) as store,
    ):
        yield store
        store.database.rollback()


@contextmanager
def _held(path: Path, kind: str) -> Iterator[Store]:
    is_new = not path.exists()
    with staged(path) if is_new else nullcontext(path) as target:
        with created(target, kind) as store:
            token = _uncommitted.set((path.absolute(), store.database))
            try:
                yield store
            finally:
                _uncommitted.reset(token)
        if is_new and path.exists():
            raise KgzooError(f"Another run made {path} meanwhile. Run this one again to update it.")


def is_store(path: Path) -> bool:
    if (held := _uncommitted.get()) and held[0] == path.absolute():
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file:
        header = file.read(APPLICATION_ID_AT + 4)
    return header.startswith(b"SQLite format 3") and header.endswith(APPLICATION_ID.to_bytes(4))


def check_no_store(output: Destination) -> None:
    """Refuse to replace a person's answers."""
    if (path := file_of(output)) and is_store(path):
        raise KgzooError(f"{path} is a store, and its answers would be lost. Give this output another name.")


@contextmanager
def _transaction(path: Path, mode: str, write: bool) -> Iterator[sqlite3.Connection]:
    """On a blank file, or on a store in the present format. An earlier one is migrated first."""
    try:
        with ExitStack() as connections:
            database = connections.enter_context(_connect(sqlite_address(path.absolute(), mode)))
            if _is_outdated(path, database):
                if not (write or all(os.access(place, os.W_OK) for place in (path, path.absolute().parent))):
                    # It can still be read, from a temporary copy.
                    database.backup(copy := connections.enter_context(_connect("")))
                    database = copy
                with database:
                    database.execute("BEGIN IMMEDIATE")
                    migrate(Store(database))
            with database:
                database.execute(f"PRAGMA cache_size = -{CACHE_KIB}")
                database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield database
    except sqlite3.DatabaseError as error:
        raise KgzooError(f"{path}: {error}. {_remedy(error)}") from error


def _connect(address: str) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(address, PATIENCE, isolation_level=None, uri=True))


def _remedy(error: sqlite3.DatabaseError) -> str:
    return {
        "SQLITE_BUSY": "Another program is writing to it. Try again when that has ended.",
        "SQLITE_NOTADB": "It is no kgzoo store, so name another file.",
        "SQLITE_CORRUPT": "Restore it from a copy.",
    }.get(
        getattr(error, "sqlite_errorname", ""),
        "Nothing was changed. Check its permissions and the free space.",
    )


def _is_blank(path: Path, database: sqlite3.Connection, wanted: str | None) -> bool:
    if not _has_tables(database):
        return True
    if (kind := Store(database).kind) != (wanted or kind):
        raise KgzooError(
            f"{path} is a store of {kind}, from kgzoo {COMMANDS[kind]}, and not of {wanted}. "
            "Name another file."
        )
    return False


def _has_tables(database: sqlite3.Connection) -> bool:
    return bool(database.execute("SELECT 1 FROM sqlite_master").fetchone())


def _is_outdated(path: Path, database: sqlite3.Connection) -> bool:
    """Anything that is neither blank nor a store of a known format is refused."""
    if not _has_tables(database):
        return False
    version = format_of(Store(database))
    if database.execute("PRAGMA application_id").fetchone() != (APPLICATION_ID,) or version < 1:
        raise KgzooError(f"{path} is a database, but no kgzoo store. Name another file.")
    if version > FORMAT:
        raise KgzooError(
            f"{path} has store format {version}, and this kgzoo reads up to {FORMAT}. Upgrade kgzoo."
        )
    return version < FORMAT
