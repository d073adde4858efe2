"""Links in files: a table, SSSOM, owl:sameAs statements, or the Alignment API's XML."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree
from xml.sax.saxutils import quoteattr

from kgzoo.errors import KgzooError
from kgzoo.formats import rdf, sssom, tables
from kgzoo.formats.iris import DEFAULT_BASES, check_iris, from_iri, to_iri
from kgzoo.formats.packed import decode, extension, unpack, write_text
from kgzoo.formats.table_writer import SEPARATORS, write_table
from kgzoo.formats.tables import Table, find_column

LinkInput = str | os.PathLike[str] | Iterable[Sequence[Any]]
_END = r"(entity|id|iri|uri|graph|kg)?"
COLUMNS = {
    "left": rf"{_END}(left|source|src|subject|from){_END}|(entity|id|iri|uri|kg|graph|e)1",
    "right": rf"{_END}(right|target|tgt|dst|object|to){_END}|(entity|id|iri|uri|kg|graph|e)2",
}
ALIGNMENT = "http://knowledgeweb.semanticweb.org/heterogeneity/alignment"
_SAME = ("#sameAs", "#exactMatch", "#equivalentClass", "#equivalentProperty", "schema.org/sameAs")


class ScoredLink(NamedTuple):
    left: str
    right: str
    probability: float


@dataclass(frozen=True)
class Publishing:
    """What the formats that need IRIs are told: bases for plain identifiers, prefixes and a licence."""

    bases: tuple[str, str] = DEFAULT_BASES
    prefixes: Mapping[str, str] = field(default_factory=dict)
    license: str = sssom.NO_LICENSE

    def __post_init__(self) -> None:
        check_iris([*self.bases, *self.prefixes.values(), self.license])
        sssom.check_prefixes(self.prefixes)


def link_format(path: Path) -> str:
    """`.sssom` or the extension. Call it early, so that a wrong name wastes no work."""
    suffix = extension(path)
    if suffix == ".tsv" and ".sssom.tsv" in path.name.lower():
        return ".sssom"
    if suffix not in (*SEPARATORS, ".nt", ".ttl", ".rdf", ".xml"):
        raise KgzooError(
            f"{path}: the extension chooses the format. Use .tsv, .csv, .sssom.tsv, .nt (owl:sameAs) "
            "or .rdf (Alignment API)."
        )
    return suffix


def write_links(path: Path, links: Sequence[ScoredLink], publishing: Publishing, one_to_one: bool) -> None:
    kind = link_format(path)
    if kind in SEPARATORS:
        return write_table(path, ScoredLink._fields, links)
    rows = [(to_iri(a, publishing.bases[0]), to_iri(b, publishing.bases[1]), p) for a, b, p in links]
    if kind == ".sssom":
        write_text(path, sssom.format_mappings(rows, publishing.prefixes, publishing.license))
    elif kind in (".nt", ".ttl"):
        write_text(path, "".join(f"<{a}> <{rdf.OWL}sameAs> <{b}> .\n" for a, b, _ in rows))
    else:
        write_text(path, _alignment_xml(rows, one_to_one))


def read_links(source: LinkInput) -> list[ScoredLink]:
    """From a file in any format that is written here, or from pairs. A missing probability is 1."""
    if not isinstance(source, str | os.PathLike):
        rows: Any = source
        if hasattr(rows, "columns"):
            rows = zip(*(rows[column] for column in rows.columns), strict=True)
        return [_from_python(row) for row in rows]
    path = Path(source)
    suffix, content = unpack(path)
    found: Iterable[tuple[str, str, str]]
    if suffix in (".rdf", ".xml") and ALIGNMENT.encode() in content:
        found = _alignment_cells(path, rdf.parse_xml(path, content))
    elif suffix in rdf.FORMATS:
        statements = rdf.parse_rdf(path, suffix, content)
        found = ((a, str(b), "") for a, predicate, b in statements if predicate.endswith(_SAME))
    elif suffix not in tables.EXTENSIONS:
        raise KgzooError(f"{path}: kgzoo cannot read links from a {suffix} file. Save them as .tsv or .csv.")
    elif sssom.is_mappings(content):
        found = sssom.parse_mappings(path, content)
    else:
        return list(_table_links(Table.parse(path, decode(content, path), COLUMNS)))
    return [ScoredLink(from_iri(a), from_iri(b), _probability(p, f"{path}, at {a}")) for a, b, p in found]


def _from_python(row: Sequence[Any]) -> ScoredLink:
    if isinstance(row, str) or not hasattr(row, "__len__") or len(row) not in (2, 3):
        raise KgzooError(f"A link is (left, right) or (left, right, probability), not {row!r:.80}.")
    return ScoredLink(str(row[0]), str(row[1]), _probability(str(row[2]) if len(row) > 2 else "", repr(row)))


def _probability(text: str, place: str) -> float:
    try:
        value = float(text.replace(",", ".").removesuffix("%") or 1) / (100 if text.endswith("%") else 1)
    except ValueError:
        value = math.nan
    if not 0 <= value <= 1:
        raise KgzooError(
            f"{place}: the probability {text!r} is not a number from 0 to 1. The columns are left, right "
            "and, if you like, probability; a header must use those names."
        )
    return value


def _table_links(table: Table) -> Iterator[ScoredLink]:
    place: int | None = table.places[-1] + 1
    if table.header:
        place = find_column(table.header, "probability|prob|p|confidence|score|measure")
    for line, cells in table.rows:
        left, right = table.pick(line, cells, spare=1)
        if not (left and right):
            raise table.error(line, "one end of the link is empty. Fill it in, or remove the row.")
        text = cells[place] if place is not None and place < len(cells) else ""
        yield ScoredLink(left, right, _probability(text, f"{table.source}, line {line}"))


def _alignment_cells(path: Path, root: ElementTree.Element) -> Iterator[tuple[str, str, str]]:
    for cell in root.iterfind(".//{*}Cell"):
        ends = [
            end.get(f"{{{rdf.RDF}}}resource", "")
            for name in "12"
            for end in cell.iterfind(f"{{*}}entity{name}")
        ]
        if len(ends) != 2 or not all(ends):
            raise KgzooError(f"{path} has a Cell without entity1 and entity2 as rdf:resource. Complete it.")
        if cell.findtext("{*}relation", "=").strip() == "=":
            yield ends[0], ends[1], cell.findtext("{*}measure", "").strip()


def _alignment_xml(rows: Sequence[tuple[str, str, float]], one_to_one: bool) -> str:
    cells = "".join(
        f"<map><Cell><entity1 rdf:resource={quoteattr(a)}/><entity2 rdf:resource={quoteattr(b)}/>"
        f'<relation>=</relation><measure rdf:datatype="http://www.w3.org/2001/XMLSchema#float">{p:.4f}'
        "</measure></Cell></map>\n"
        for a, b, p in rows
    )
    return (
        f'<?xml version="1.0" encoding="utf-8"?>\n<rdf:RDF xmlns="{ALIGNMENT}" xmlns:rdf="{rdf.RDF}">\n'
        f"<Alignment>\n<xml>yes</xml><level>0</level><type>{'11' if one_to_one else '*?'}</type>\n"
        f"{cells}</Alignment>\n</rdf:RDF>\n"
    )
