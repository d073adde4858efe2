"""RDF files as statements. Parsing opens no address and no other file."""

import codecs
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self
from xml.etree import ElementTree

import pyoxigraph as ox

from kgzoo.errors import KgzooError

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
FORMATS = {
    ".nt": ox.RdfFormat.N_TRIPLES,
    ".nq": ox.RdfFormat.N_QUADS,
    ".ttl": ox.RdfFormat.TURTLE,
    ".n3": ox.RdfFormat.TURTLE,
    ".trig": ox.RdfFormat.TRIG,
    **dict.fromkeys([".rdf", ".owl", ".xml"], ox.RdfFormat.RDF_XML),
    **dict.fromkeys([".jsonld", ".json"], ox.RdfFormat.JSON_LD),
}
_BASE = "https://relative.invalid/"
"""Stands in for a missing base while parsing, so that relative IRIs come back as typed."""
_XML_START = re.compile(rb"\s*<(\?xml|!|[\w:]+\s+[\w:]+\s*=)")


class Value(NamedTuple):
    """The object of a statement, where that is a literal."""

    text: str
    language: str = ""
    datatype: str = ""

    @classmethod
    def of_rdf(cls, text: str, language: str | None = None, datatype: str | None = None) -> Self:
        """In RDF every literal has a datatype, also if it is not written."""
        if language:
            return cls(text, language.lower(), f"{RDF}langString")
        return cls(text, "", datatype or f"{XSD}string")

    def __str__(self) -> str:
        return self.text


Statement = tuple[str, str, str | Value]
"""Subject, predicate and object. Blank nodes start with `_:`."""


def parse_xml(path: Path, content: bytes) -> ElementTree.Element:
    """Expat reads the declared encoding, and refuses external entities and runaway ones."""
    try:
        return ElementTree.fromstring(content.lstrip())
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise KgzooError(
            f"{path} is not well-formed, self-contained XML: {error}. Export it again."
        ) from None


def parse_rdf(path: Path, extension: str, content: bytes) -> Iterator[Statement]:
    content, syntax = content.removeprefix(codecs.BOM_UTF8), FORMATS[extension]
    if extension == ".owl" and not _XML_START.match(content):
        syntax = ox.RdfFormat.TURTLE
    if syntax == ox.RdfFormat.RDF_XML:
        root = parse_xml(path, content)
        if root.tag == f"{{{OWL}}}Ontology":
            raise KgzooError(f"{path} is OWL/XML. Save the ontology as RDF/XML or Turtle.")
        content = ElementTree.tostring(root, "utf-8")  # The RDF parser reads UTF-8 only.
    try:
        for subject, predicate, thing, _ in ox.parse(content, syntax, base_iri=_BASE, lenient=True):
            if isinstance(thing, ox.Literal):
                value = Value.of_rdf(thing.value, thing.language, thing.datatype.value)
                yield _identifier(subject), _identifier(predicate), value
            elif not isinstance(thing, ox.Triple):
                yield _identifier(subject), _identifier(predicate), _identifier(thing)
    except SyntaxError as error:
        remote = "remote context" in error.msg or "LoadDocument" in error.msg
        remedy = (
            "kgzoo fetches nothing: put the @context itself in the file." if remote else "Correct it there."
        )
        raise KgzooError(f"{path} is not valid {syntax.name}. {error.msg.rstrip('.')}. {remedy}") from None


def _identifier(node: ox.NamedNode | ox.BlankNode) -> str:
    return f"_:{node.value}" if isinstance(node, ox.BlankNode) else node.value.removeprefix(_BASE)


def from_rdflib(triple: Sequence[Any]) -> Statement:
    """rdflib is not a dependency, so its terms are told by their class's name."""
    subject, predicate, thing = (f"_:{t}" if type(t).__name__ == "BNode" else str(t) for t in triple)
    if type(literal := triple[2]).__name__ == "Literal":
        return subject, predicate, Value.of_rdf(thing, literal.language, str(literal.datatype or ""))
    return subject, predicate, thing
