"""The Alignment API's XML, as OAEI writes it."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree import ElementTree
from xml.sax.saxutils import quoteattr

from kgzoo.errors import KgzooError
from kgzoo.formats import rdf

ALIGNMENT = "http://knowledgeweb.semanticweb.org/heterogeneity/alignment"
"""The format's own namespace ends in `#`. OAEI's files leave that out, and some readers need them to."""
_EQUIVALENT = re.compile(r"=|(.*\.)?equiv\w*", re.IGNORECASE)
"""A relation may also be given as a class's name."""


def parse_cells(path: Path, content: bytes) -> Iterator[tuple[str, str, str]]:
    """The two ends and the measure of each cell that states an equivalence."""
    try:
        root = ElementTree.fromstring(rdf.plain_xml(path, content))
    except ElementTree.ParseError as error:
        raise KgzooError(f"{path} is not well-formed XML: {error}. Export it again.") from None
    for cell in root.iterfind(".//{*}Cell"):
        ends = [
            end.get(f"{{{rdf.RDF}}}resource", "") for n in "12" for end in cell.iterfind(f"{{*}}entity{n}")
        ]
        if len(ends) != 2 or not all(ends):
            raise KgzooError(f"{path} has a Cell without entity1 and entity2 as rdf:resource. Complete it.")
        if _EQUIVALENT.fullmatch(cell.findtext("{*}relation", "=").strip()):
            yield ends[0], ends[1], cell.findtext("{*}measure", "").strip()


def format_cells(rows: Sequence[tuple[str, str, float]], bases: Sequence[str], one_to_one: bool) -> str:
    """An ontology is named by the namespace that its linked entities share, else by its base."""
    ontologies = ""
    for side, base in enumerate(bases):
        shared = os.path.commonprefix([str(row[side]) for row in rows])  # noqa: RUF071 These are IRIs.
        namespace = re.match(r"\w[\w+.-]*:(//[^/#]+|[^/]).*[/#:]|\w+://[^/#]+[/#]", shared)
        about = quoteattr(namespace[0] if namespace else base)
        ontologies += f"<onto{side + 1}><Ontology rdf:about={about}/></onto{side + 1}>\n"
    cells = "".join(
        f"<map><Cell><entity1 rdf:resource={quoteattr(a)}/><entity2 rdf:resource={quoteattr(b)}/>"
        f'<relation>=</relation><measure rdf:datatype="{rdf.XSD}float">{p:.4f}</measure></Cell></map>\n'
        for a, b, p in rows
    )
    # A question mark says "at most one", where a 1 would claim that every entity has a partner.
    arity = "??" if one_to_one else "*?"
    return (
        f'<?xml version="1.0" encoding="utf-8"?>\n<rdf:RDF xmlns="{ALIGNMENT}" xmlns:rdf="{rdf.RDF}">\n'
        f"<Alignment>\n<xml>yes</xml><level>0</level><type>{arity}</type>\n{ontologies}"
        f"{cells}</Alignment>\n</rdf:RDF>\n"
    )
