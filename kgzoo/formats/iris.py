"""Identifiers as IRIs, for the formats that take nothing else."""

import re
import string
from collections.abc import Sequence
from urllib.parse import quote, unquote

import pyoxigraph as ox

from kgzoo.errors import KgzooError
from kgzoo.text.identifiers import is_iri
from kgzoo.text.words import composed

DEFAULT_BASES = ("urn:kgzoo:left:", "urn:kgzoo:right:")
_OTHER_IRI = re.compile(
    r"<?([a-z][a-z\d+.-]+:/|(ark|did|doi|file|geo|hdl|info|isbn|sip|tel):\S)", re.IGNORECASE
)
"""IRIs without a host. Any other word before a colon is more likely a prefix, or a table's name."""
_ILLEGAL = re.compile(r'[\x00-\x20\x7f-\x9f<>"{}|\\^`]|%(?![\da-fA-F]{2})')
_PLAIN_IRI = re.compile(r"https?://[\w./:,()-]+")
"""Most are of this kind, which has nothing to escape."""
_PARTS = re.compile(r"([^:]*:(?://[^/?#]*)?)([^#]*#?)(.*)", re.DOTALL)
"""The scheme and host; the path and query; the fragment."""


def to_iri(identifier: str, base: str) -> str:
    """A plain identifier is appended to `base`. Characters that may not stand where they do are escaped."""
    if _PLAIN_IRI.fullmatch(identifier):
        return identifier
    if not _is_absolute(identifier):
        return base + quote(identifier, safe="")
    bare = identifier[1:].removesuffix(">") if identifier.startswith("<") else identifier
    escaped = _ILLEGAL.sub(lambda illegal: quote(illegal[0], safe=""), bare)
    start, path, fragment = _PARTS.findall(escaped)[0]
    return start + (path + fragment.replace("#", "%23")).replace("[", "%5B").replace("]", "%5D")


def valid_iri(identifier: str, base: str) -> str:
    """The identifier as an IRI, which is refused unless a strict parser takes it."""
    try:
        return ox.NamedNode(to_iri(identifier, base)).value
    except ValueError as error:
        raise KgzooError(
            f"The identifier {identifier!r} is no valid IRI: {error}. Correct it, or write a .tsv file."
        ) from None


def ascii_iri(iri: str) -> str:
    return quote(iri, safe=string.punctuation)


def identity(identifier: str) -> str:
    """What all spellings of an identifier share, however its accents are stored and its IRI is escaped."""
    if _PLAIN_IRI.fullmatch(identifier) or not _is_absolute(identifier):
        return composed(identifier)
    beyond_ascii = re.sub(r"(%[89a-fA-F][\da-fA-F])+", _unescaped, to_iri(identifier, ""))
    return composed(beyond_ascii)


def from_iri(iri: str) -> str:
    """Undo a default base."""
    return next((unquote(iri[len(base) :]) for base in DEFAULT_BASES if iri.startswith(base)), iri)


def check_iris(iris: Sequence[str]) -> None:
    for iri in iris:
        if not _is_absolute(iri) or _ILLEGAL.search(iri):
            raise KgzooError(f"{iri!r} is not an absolute IRI. Give one such as https://example.org/people/.")


def _is_absolute(identifier: str) -> bool:
    return is_iri(identifier) or bool(_OTHER_IRI.match(identifier))


def _unescaped(escapes: re.Match[str]) -> str:
    return unquote(escapes[0], errors="surrogateescape")
