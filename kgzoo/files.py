"""Files that appear whole or not at all, and the user's cache."""

import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock
import platformdirs

from kgzoo.errors import KgzooError

PathLike = str | os.PathLike[str]
STAGING_PREFIX = ".partial-"
LOCK = ".kgzoo-lock"
"""The system holds the lock, so a killed run frees it though the file stays."""


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yield a path to write a file or folder at; it becomes `target` only if the block succeeds."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=STAGING_PREFIX, dir=target.parent) as staging:
        draft = Path(staging, target.name)
        yield draft
        if draft.is_dir() and target.is_dir():
            target.rename(Path(staging, f"{target.name}.old"))
        draft.replace(target)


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
