"""Fetch files and accept them only if they match their pinned checksum."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter, Retry
from tqdm import tqdm

from kgzoo.errors import KgzooError
from kgzoo.files import staged

TIMEOUT_SECONDS = 30
RETRIES = Retry(
    total=4,
    connect=1,
    backoff_factor=1,
    status_forcelist=(202, 429, 500, 502, 503, 504),
    raise_on_status=False,
)
"""A busy server is asked again, after the wait that it names. A 202 says that the file is not ready."""


@dataclass(frozen=True)
class Remote:
    """A file's address and checksum. A `git-blob` is the SHA-1 of `blob SIZE\\0` and the bytes."""

    address: str
    checksum: str
    algorithm: Literal["git-blob", "sha512"] = "git-blob"

    @property
    def url(self) -> str:
        """The address, on the host that `$KGZOO_MIRROR` names if it is set."""
        mirror = os.environ.get("KGZOO_MIRROR")
        return mirror.rstrip("/") + urlsplit(self.address).path if mirror else self.address

    def matches(self, path: Path) -> bool:
        header = b"blob %d\0" % path.stat().st_size
        digest = hashlib.sha1(header) if self.algorithm == "git-blob" else hashlib.sha512()
        with path.open("rb") as file:
            return hashlib.file_digest(file, lambda: digest).hexdigest() == self.checksum

    def fetch(self, target: Path) -> None:
        """Download to `target`, unless a verified copy is there. A failure leaves nothing behind."""
        if target.is_file() and self.matches(target):
            return
        with staged(target) as draft:
            try:
                self._transfer(draft)
            except requests.HTTPError as error:
                raise KgzooError(f"the server answered {error.response.status_code}") from error
            except requests.exceptions.ChunkedEncodingError as error:
                raise KgzooError("the transfer was cut off") from error
            except requests.exceptions.SSLError as error:
                raise KgzooError("the secure connection failed, as it does behind some proxies") from error
            except requests.RequestException as error:
                raise KgzooError("the server cannot be reached") from error
            if not self.matches(draft):
                raise KgzooError("its checksum is wrong, so it is damaged or an error page")

    def _transfer(self, target: Path) -> None:
        session = requests.Session()
        session.mount(self.url, HTTPAdapter(max_retries=RETRIES))
        with session, session.get(self.url, stream=True, timeout=TIMEOUT_SECONDS) as response:
            response.raise_for_status()
            size = int(response.headers.get("Content-Length", 0))
            with (
                target.open("wb") as file,
                tqdm(desc=target.name, total=size, unit="B", unit_scale=True, disable=None) as bar,
            ):
                for chunk in response.iter_content(1 << 16):
                    bar.update(file.write(chunk))


def fetch_all(remotes: dict[str, Remote], folder: Path, alternative: str = "") -> None:
    """Fill `folder` with the named files, or say which ones to put there by hand."""
    for name, remote in remotes.items():
        try:
            remote.fetch(folder / name)
        except KgzooError as error:
            wanted = "".join(
                f"\n  {file}  from {source.url}"
                for file, source in remotes.items()
                if not ((folder / file).is_file() and source.matches(folder / file))
            )
            raise KgzooError(
                f"Could not download {name}: {error}. Try again, or put these files into {folder}:"
                f"{wanted}\n{alternative}".rstrip()
            ) from error
