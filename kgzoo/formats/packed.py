"""A file as bytes or text, packed and unpacked if its name says that it is compressed."""

import bz2
import codecs
import gzip
import logging
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from bs4 import UnicodeDammit

from kgzoo.errors import KgzooError
from kgzoo.files import deferred, staged

logger = logging.getLogger(__name__)

MAX_BYTES = 2 * 2**30
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}

Unpacked = tuple[Path, str, bytes]
"""A file, with what `unpack` gives for it."""


def extension(path: Path) -> str:
    """The format's extension in lower case: `.ttl` for `A.TTL.gz`."""
    name = Path(path.name.lower())
    return name.with_suffix("").suffix if name.suffix in _OPENERS else name.suffix


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() in _OPENERS


def unpack(path: Path) -> tuple[str, bytes]:
    """The extension and the content. A zip archive must hold one file."""
    try:
        check_size(path, path.stat().st_size)
        if extension(path) != ".zip":
            with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as stream:
                if is_compressed(path):
                    # Seeking unpacks and forgets, so a file past the limit is never held.
                    check_size(path, stream.seek(MAX_BYTES + 1))
                    stream.seek(0)
                return extension(path), stream.read()
        with zipfile.ZipFile(path) as archive:
            files = [f for f in archive.infolist() if not (f.is_dir() or f.filename.startswith("__MACOSX/"))]
            if len(files) != 1:
                raise KgzooError(f"{path} holds {len(files)} files. Unpack it, and give one of them.")
            check_size(path, files[0].file_size)
            return extension(Path(files[0].filename)), archive.read(files[0])
    except (OSError, EOFError, RuntimeError, lzma.LZMAError, zlib.error, zipfile.BadZipFile) as error:
        cause = getattr(error, "strerror", None) or error
        raise KgzooError(f"Cannot read {path}: {cause}. Check the path and the file.") from None


def check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise KgzooError(
            f"{path} holds more than the limit of {MAX_BYTES / 2**30:g} GiB. Export only the part to link."
        )


def decode(
    content: bytes, path: Path | None = None, encoding: str | None = None, is_xml: bool = False
) -> str:
    """UTF-8, UTF-16 with its mark, else the `encoding`, else Windows-1252 or what XML declares.

    With its `path`, any encoding but UTF-8 is named.
    """
    # The library takes an empty text for a failure, and would warn that characters were lost.
    if content in (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return ""
    tried = ["utf-8"] if is_xml else ["utf-8", encoding or "windows-1252"]
    decoded = UnicodeDammit(content, user_encodings=tried)
    used = decoded.original_encoding or ""
    if encoding and used not in tried and not used.startswith("utf-16"):
        raise KgzooError(f"{path} is not all in {encoding}. Give its --encoding, or save it again as UTF-8.")
    if path and used != "utf-8":
        is_guess = not (encoding or is_xml or used.startswith("utf-16"))
        advice = " If its letters come out wrong, give its --encoding, such as cp1251." if is_guess else ""
        logger.log(
            logging.WARNING if is_guess else logging.INFO,
            "%s is not UTF-8. Its encoding is taken to be %s.%s",
            path,
            used,
            advice,
        )
    return decoded.unicode_markup or ""


def checked_encoding(name: str) -> str:
    """Python's name for a text encoding."""
    try:
        "a".encode(name)
    except LookupError:
        raise KgzooError(
            f"Unknown encoding {name!r}. Give one such as cp1251, cp1250 or shift_jis."
        ) from None
    return codecs.lookup(name).name


def read_text(path: Path) -> str:
    """The text with every line end as `\\n`."""
    try:
        return decode(path.read_bytes(), path).replace("\r\n", "\n").replace("\r", "\n")
    except OSError as error:
        raise KgzooError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_bytes(path: Path, content: bytes) -> None:
    with deferred(staged(path)) as draft, _OPENERS.get(path.suffix.lower(), open)(draft, "wb") as stream:
        stream.write(content)


class Parcel:
    """Files' contents for a worker that may not see the files. They are compressed until it reads them."""

    def __init__(self, files: Iterable[Unpacked]) -> None:
        self.files = [
            (path, suffix, zlib.compress(content, zlib.Z_BEST_SPEED)) for path, suffix, content in files
        ]

    def __iter__(self) -> Iterator[Unpacked]:
        return ((path, suffix, zlib.decompress(content)) for path, suffix, content in self.files)
