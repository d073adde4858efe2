"""RDF files as statements. Parsing opens no address and no other file."""

import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self
from xml.parsers import expat
from xml.sax.saxutils import XMLGenerator

import pyoxigraph as ox

from kgzoo.errors import KgzooError
from kgzoo.formats.packed import decode
from kgzoo.progress import steps

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
FORMATS = {
    ".nt": ox.RdfFormat.N_TRIPLES,
    ".nq": ox.RdfFormat.N_QUADS,
    ".ttl": ox.RdfFormat.TURTLE,
    ".n3": ox.RdfFormat.N3,
    ".trig": ox.RdfFormat.TRIG,
    **dict.fromkeys([".rdf", ".owl", ".xml"], ox.RdfFormat.RDF_XML),
    **dict.fromkeys([".jsonld", ".json"], ox.RdfFormat.JSON_LD),
}
_BASE = "https://relative.invalid/"
"""Stands in for a missing base while parsing, so that relative IRIs come back as typed."""
_XML_START = re.compile(r"\s*<(\?xml|!|[\w:]+\s+[\w:]+\s*=)")
_OWL_XML = re.compile(r"<(\w+:)?Ontology\b")
SAME = ("#sameAs", "#exactMatch", "#equivalentClass", "#equivalentProperty", "schema.org/sameAs")
"""The endings of the predicates that say that two things are one."""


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


def plain_xml(path: Path, content: bytes) -> str:
    """The document without its declaration, and with its entities expanded. Expat refuses runaway ones."""
    text, parser = io.StringIO(), expat.ParserCreate()
    writer: Any = XMLGenerator(text)
    parser.StartElementHandler, parser.EndElementHandler = writer.startElement, writer.endElement
    parser.CharacterDataHandler, parser.buffer_text = writer.characters, True
    parser.ExternalEntityRefHandler = lambda *_: 0  # That refuses it.
    try:
        parser.Parse(decode(content, path, is_xml=True).lstrip(), True)
    except expat.ExpatError as error:
        raise KgzooError(
            f"{path} is not well-formed, self-contained XML: {error}. Export it again."
        ) from None
    return text.getvalue()


def parse_rdf(
    path: Path, extension: str, content: bytes, scope: str = "", encoding: str | None = None
) -> Iterator[Statement]:
    """`scope` keeps this file's blank nodes apart from those of another."""
    syntax = FORMATS[extension]
    if extension == ".owl" and not _XML_START.match(decode(content)):
        syntax = ox.RdfFormat.TURTLE
    text = plain_xml(path, content) if syntax == ox.RdfFormat.RDF_XML else decode(content, path, encoding)
    if syntax == ox.RdfFormat.RDF_XML and _OWL_XML.match(text):
        raise KgzooError(f"{path} is OWL/XML. Save the ontology as RDF/XML or Turtle.")

    def identifier(node: Any) -> str:
        return f"_:{scope}{node.value}" if isinstance(node, ox.BlankNode) else node.value.removeprefix(_BASE)

    try:
        parsed = ox.parse(text, syntax, base_iri=_BASE, lenient=True)
        for subject, predicate, thing, graph in steps(parsed, f"Reading {path.name}", "statement"):
            if syntax == ox.RdfFormat.N3 and not isinstance(graph, ox.DefaultGraph):
                continue  # What stands in a formula is quoted, not stated.
            if isinstance(thing, ox.Literal):
                value = Value.of_rdf(thing.value, thing.language, thing.datatype.value)
                yield identifier(subject), identifier(predicate), value
            elif not isinstance(thing, ox.Triple):
                yield identifier(subject), identifier(predicate), identifier(thing)
    except SyntaxError as error:
        is_remote = "remote context" in error.msg or "LoadDocument" in error.msg
        remedy = (
            "kgzoo fetches nothing: put the @context itself in the file."
            if is_remote
            else "Correct it there."
        )
        raise KgzooError(f"{path} is not valid {syntax.name}. {error.msg.rstrip('.')}. {remedy}") from None


def from_rdflib(triple: Sequence[Any]) -> Statement:
    """rdflib is not a dependency, so its terms are told by their class's name."""
    subject, predicate, thing = (f"_:{t}" if type(t).__name__ == "BNode" else str(t) for t in triple)
    if type(literal := triple[2]).__name__ == "Literal":
        return subject, predicate, Value.of_rdf(thing, literal.language, str(literal.datatype or ""))
    return subject, predicate, thing
