"""Files that appear whole or not at all, and the user's cache."""

import os
import re
import secrets
import shutil
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path, PurePath
from typing import Any, NamedTuple, TypeVar

import filelock
import platformdirs

from kgzoo.errors import KgzooError

PathLike = str | os.PathLike[str]
STAGING_PREFIX = ".partial-"
LOCK = ".kgzoo-lock"
"""The system holds the lock, so a killed run frees it though the file stays."""
_LOCKED = ".lock"
T = TypeVar("T")


class _Pending(NamedTuple):
    ending: ExitStack
    value: Any
    shared_by: str


_deferred: ContextVar[list[_Pending] | None] = ContextVar("deferred", default=None)


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yield a path to write a file or folder at; it becomes `target` only if the block succeeds."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with _staging_folder(target.parent) as staging:
        draft = staging / target.name
        try:
            yield draft
        except OSError as error:
            error.filename = error.filename or os.fspath(target)  # A full disk names no file.
            raise
        if draft.is_dir() and target.is_dir():
            target.rename(staging / f"{target.name}.old")
        draft.replace(target)


@contextmanager
def _staging_folder(parent: Path) -> Iterator[Path]:
    """It is locked while in use, so one that a killed run has left can be told, and is removed."""
    for left_over in parent.glob(f"{STAGING_PREFIX}*{_LOCKED}"):
        with suppress(OSError), filelock.FileLock(left_over, timeout=0):
            remove(left_over.with_suffix(""))
            left_over.unlink()
    # On Windows, what is made in a temporary folder would stay private to its author.
    folder = parent / f"{STAGING_PREFIX}{secrets.token_hex(8)}"
    try:
        with filelock.FileLock(lock := folder.with_name(folder.name + _LOCKED)):
            folder.mkdir()
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        lock.unlink(missing_ok=True)


@contextmanager
def all_or_nothing() -> Iterator[None]:
    """What is `deferred` in the block takes effect at its end, in order, and not at all if it fails."""
    token = _deferred.set(pending := list[_Pending]())
    try:
        yield
        while pending:
            pending.pop(0).ending.close()
    finally:
        _deferred.reset(token)
        for unfinished in pending:
            unfinished.ending.__exit__(KgzooError, KgzooError("The run failed."), None)


@contextmanager
def deferred(change: AbstractContextManager[T], shared_by: str = "", is_first: bool = False) -> Iterator[T]:
    """A change that takes effect when its block ends or, within `all_or_nothing`, when that does.

    Blocks with one `shared_by` then add to one change, as the tables of a database do to one transaction.
    """
    pending = _deferred.get()
    if begun := [earlier for earlier in pending or () if shared_by and earlier.shared_by == shared_by]:
        yield begun[0].value
        return
    with ExitStack() as stack:
        yield (value := stack.enter_context(change))
        if pending is not None:
            pending.insert(0 if is_first else len(pending), _Pending(stack.pop_all(), value, shared_by))


def sqlite_address(path: PurePath, mode: str) -> str:
    """SQLite takes no host in an address, so a network share's goes into the path."""
    return f"{re.sub(r'^file://(?!/)', 'file:////', path.as_uri())}?mode={mode}"


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None] = ()) -> None:
    """Refuse, before any work, outputs that would replace an input or each other, or cannot be written."""
    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise KgzooError(f"{path} is also an input or another output. Give each output its own name.")
        if around := next((parent for parent in path.resolve().parents if parent in taken), None):
            raise KgzooError(
                f"{path} lies in the input {around}, and would be read next time. Put it elsewhere."
            )
        taken.add(path.resolve())
        _check_writable(path, "Choose another place.")
        if path.is_file():
            _check_not_in_use(path)


def _check_not_in_use(path: Path) -> None:
    """Windows lets nobody replace a file that a spreadsheet has open."""
    try:
        path.open("r+b").close()
    except PermissionError:
        if os.access(path, os.W_OK):
            raise KgzooError(
                f"{path} is open in another program. Close it there, and run this again."
            ) from None


def check_cache(path: Path) -> None:
    """Refuse, before any work, a file of the cache that is missing and cannot be made."""
    if not path.exists():
        _check_writable(path, "Set KGZOO_CACHE to a folder that can be written.")


def _check_writable(path: Path, remedy: str) -> None:
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise KgzooError(f"Cannot write {path}: {folder} is not a writable folder. {remedy}")


def remove(path: Path) -> None:
    """Delete a file or a folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def cache_folder() -> Path:
    """`$KGZOO_CACHE`, else the platform's cache folder for kgzoo."""
    return Path(os.environ.get("KGZOO_CACHE") or platformdirs.user_cache_dir("kgzoo"))


@contextmanager
def reading(
    path: Path, remedy: str = "Restore it, or fit again with --resume or --overwrite."
) -> Iterator[None]:
    """Turn the errors of a missing or damaged array file into one message."""
    try:
        yield
    except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile) as error:
        raise KgzooError(f"{path} is missing or damaged. {remedy}") from error


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Keep other runs out of a folder during the block. If nothing gets written, nothing is left behind."""
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / LOCK)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise KgzooError(
            f"Another run is writing into {folder}. Wait for it, or choose another --out."
        ) from None
    try:
        yield
    finally:
        with suppress(OSError):
            (folder / LOCK).unlink()
            for path in made:
                path.rmdir()
        lock.release()


def stamp(file: Path) -> str:
    """Tells a large file from any other, and from its own earlier versions, without reading it."""
    return f"{file.resolve()} {file.stat().st_size} {file.stat().st_mtime_ns}"
