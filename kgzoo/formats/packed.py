"""A file as bytes or text, packed and unpacked if its name says that it is compressed."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from kgzoo.errors import KgzooError
from kgzoo.files import staged

MAX_BYTES = 2 * 2**30
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def extension(path: Path) -> str:
    """The format's extension in lower case: `.ttl` for `A.TTL.gz`."""
    name = Path(path.name.lower())
    return name.with_suffix("").suffix if name.suffix in _OPENERS else name.suffix


def unpack(path: Path) -> tuple[str, bytes]:
    """The extension and the content. A zip archive must hold one file."""
    try:
        _check_size(path, path.stat().st_size)
        if extension(path) != ".zip":
            with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as stream:
                return extension(path), _read(path, stream)
        with zipfile.ZipFile(path) as archive:
            files = [f for f in archive.infolist() if not (f.is_dir() or f.filename.startswith("__MACOSX/"))]
            if len(files) != 1:
                raise KgzooError(f"{path} holds {len(files)} files. Unpack it, and give one of them.")
            _check_size(path, files[0].file_size)
            return extension(Path(files[0].filename)), archive.read(files[0])
    except (OSError, EOFError, RuntimeError, lzma.LZMAError, zlib.error, zipfile.BadZipFile) as error:
        cause = getattr(error, "strerror", None) or error
        raise KgzooError(f"Cannot read {path}: {cause}. Check the path and the file.") from None


def _read(path: Path, stream: io.BufferedIOBase) -> bytes:
    content = io.BytesIO()
    while chunk := stream.read(2**24):
        _check_size(path, content.tell() + len(chunk))
        content.write(chunk)
    return content.getvalue()


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise KgzooError(
            f"{path} holds more than the limit of {MAX_BYTES / 2**30:g} GiB. Export only the part to link."
        )


def decode(content: bytes, path: Path) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise KgzooError(f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from None


def read_text(path: Path) -> str:
    """The text with every line end as `\\n`."""
    try:
        return decode(path.read_bytes(), path).replace("\r\n", "\n").replace("\r", "\n")
    except OSError as error:
        raise KgzooError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def write_text(path: Path, text: str) -> None:
    with staged(path) as draft, _OPENERS.get(path.suffix.lower(), open)(draft, "wb") as stream:
        stream.write(text.encode())
