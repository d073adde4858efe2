"""Identifiers as IRIs, for the link formats that take nothing else."""

import re
from collections.abc import Sequence
from urllib.parse import quote, unquote

from kgzoo.errors import KgzooError
from kgzoo.graph.identifiers import is_iri

DEFAULT_BASES = ("urn:kgzoo:left:", "urn:kgzoo:right:")
_ILLEGAL = re.compile(r'[\x00-\x20\x7f<>"{}|\\^`]|%(?![\da-fA-F]{2})')


def to_iri(identifier: str, base: str) -> str:
    """A plain identifier is appended to `base`. Characters that no IRI may hold are escaped."""
    if not is_iri(identifier):
        return base + quote(identifier, safe="")
    bare = identifier[1:].removesuffix(">") if identifier.startswith("<") else identifier
    return _ILLEGAL.sub(lambda illegal: quote(illegal[0], safe=""), bare)


def from_iri(iri: str) -> str:
    """Undo a default base."""
    return next((unquote(iri[len(base) :]) for base in DEFAULT_BASES if iri.startswith(base)), iri)


def check_iris(iris: Sequence[str]) -> None:
    for iri in iris:
        if not is_iri(iri) or _ILLEGAL.search(iri):
            raise KgzooError(f"{iri!r} is not an absolute IRI. Give one such as https://example.org/people/.")
