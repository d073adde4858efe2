"""Both sides as one table, or as one RDF graph."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import pyoxigraph as ox

from kgzoo.errors import KgzooError
from kgzoo.formats import rdf
from kgzoo.formats.cells import Several
from kgzoo.formats.graphs import Reading
from kgzoo.formats.iris import valid_iri
from kgzoo.formats.link_files import ScoredLink
from kgzoo.formats.packed import extension, write_bytes
from kgzoo.formats.rdf import Statement, Value
from kgzoo.formats.table_writer import TABLE_FORMATS
from kgzoo.graph.graph import SIDES, Graph, spelt_edges
from kgzoo.graph.literals import PATH_JOINT
from kgzoo.text.identifiers import is_iri, last_part

GRAPH_FORMATS = {".nt": ox.RdfFormat.N_TRIPLES, ".ttl": ox.RdfFormat.TURTLE}
MergedRow = tuple[str | None, str | None, float | None]
"""A link, or an unmatched entity of either side."""


def check_merged_name(path: Path) -> None:
    if extension(path) not in (*TABLE_FORMATS, *GRAPH_FORMATS):
        raise KgzooError(
            f"{path}: name a merged table .csv, .tsv, .xlsx or .parquet, and a merged graph .ttl or .nt."
        )


def merged_table(
    rows: Sequence[MergedRow], left: Reading, right: Reading
) -> tuple[list[str], list[list[Any]]]:
    """The header and the rows: both identifiers, the probability, and then each side's columns."""
    header, table = ["left", "right", "probability"], [list[Any](row) for row in rows]
    for place, (side, reading) in enumerate(zip(SIDES, (left, right), strict=True)):
        records = records_in(reading)
        own = [records.get(row[place], {}) for row in table]
        used = {heading for record in own for heading in record}
        headings = [
            heading for heading in dict.fromkeys(chain.from_iterable(records.values())) if heading in used
        ]
        header += [f"{side}.{heading}" for heading in headings]
        for row, record in zip(table, own, strict=True):
            row += [str(record.get(heading, "")) or None for heading in headings]
    return header, table


def write_merged_graph(
    path: Path,
    links: Sequence[ScoredLink],
    left: Reading,
    right: Reading,
    bases: Sequence[str],
    one_to_one: bool,
) -> None:
    """Each linked entity's statements move to its partner, which is stated to be the same.

    The left IRI is kept, unless many left entities may share a right one.
    """
    pairs = [(valid_iri(a, bases[0]), valid_iri(b, bases[1])) for a, b, _ in links]
    kept = [{}, {b: a for a, b in pairs}] if one_to_one else [dict(pairs), {}]
    same_as = ox.NamedNode(f"{rdf.OWL}sameAs")
    triples = [
        ox.Triple(ox.NamedNode(new), same_as, ox.NamedNode(old)) for side in kept for old, new in side.items()
    ]
    for side, reading, base, moved in zip(SIDES, (left, right), bases, kept, strict=True):
        triples += rdf_triples(statements_in(reading), side, base, moved)
    distinct = sorted({t for t in triples if not (t.predicate == same_as and t.subject == t.object)}, key=str)
    write_bytes(path, ox.serialize(distinct, format=GRAPH_FORMATS[extension(path)]) or b"")


def records_in(reading: Reading) -> dict[str, dict[str, str]]:
    """Each entity's cells: its row as it was read, else its values and its edges by predicate."""
    records: dict[str, dict[str, str]] = {}
    for table, key, entities in reading.tables:
        for entity, (_, cells) in zip(entities, table.rows, strict=True):
            records[entity] = {"table": table.name} if len(reading.tables) > 1 else {}
            records[entity] |= {h: cell for h, cell in zip(table.header, cells, strict=True) if h != key}
    stated: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for subject, predicate, thing in _statements(reading.graph):
        if subject not in records and str(thing) not in stated[subject][heading := heading_of(predicate)]:
            stated[subject][heading].append(str(thing))
    for entity, values in sorted(stated.items()):
        records[entity] = {heading: Several(sorted(values[heading])) for heading in sorted(values)}
    return records


@cache
def heading_of(predicate: str) -> str:
    steps = predicate.split(PATH_JOINT)
    return PATH_JOINT.join(last_part(step) if is_iri(step.lstrip("^")) else step for step in steps)


def statements_in(reading: Reading) -> Iterable[Statement]:
    return reading.statements() if reading.statements else _statements(reading.graph)


def _statements(graph: Graph) -> Iterator[Statement]:
    yield from spelt_edges(graph)
    yield from ((entity, f"{rdf.RDF}type", kind) for entity, kind in graph.types)
    yield from (
        (literal.entity, literal.predicate, Value(*literal[2:])) for literal in graph.literals if literal.text
    )


def rdf_triples(
    statements: Iterable[Statement], side: str, base: str, moved: Mapping[str, str]
) -> Iterator[ox.Triple]:
    blank_nodes: dict[str, ox.BlankNode] = {}

    @cache
    def node(identifier: str) -> Any:
        if identifier.startswith("_:"):
            return blank_nodes.setdefault(identifier, ox.BlankNode(f"{side}{len(blank_nodes)}"))
        iri = valid_iri(identifier, base)
        return ox.NamedNode(moved.get(iri, iri))

    def literal(value: Value) -> ox.Literal:
        with suppress(ValueError):  # A malformed language tag is dropped.
            if value.language:
                return ox.Literal(value.text, language=value.language)
        is_typed = value.datatype and not value.language
        return ox.Literal(value.text, datatype=node(value.datatype) if is_typed else None)

    for subject, predicate, thing in statements:
        yield ox.Triple(
            node(subject), node(predicate), literal(thing) if isinstance(thing, Value) else node(thing)
        )
