"""Linked or clustered records as one table, or as one RDF graph."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain, count
from pathlib import Path, PurePath
from typing import Any, Self
from urllib.parse import quote

import pyoxigraph as ox

from kgzoo.errors import KgzooError
from kgzoo.formats import rdf
from kgzoo.formats.cells import Several
from kgzoo.formats.cluster_files import Key, Member
from kgzoo.formats.graphs import Reading
from kgzoo.formats.grids import distinct_headings
from kgzoo.formats.iris import DEFAULT_BASES, check_iris, valid_iri
from kgzoo.formats.link_files import ScoredLink
from kgzoo.formats.packed import extension, write_bytes
from kgzoo.formats.rdf import Statement, Value
from kgzoo.formats.table_writer import TABLE_FORMATS, write_table
from kgzoo.graph.graph import LEFT, RIGHT, SIDES, Graph, spelt_edges
from kgzoo.graph.literals import PATH_JOINT
from kgzoo.text.identifiers import is_iri, last_part
from kgzoo.text.placeholders import empty_marks
from kgzoo.text.quantities import unit_in
from kgzoo.text.words import composed

GRAPH_FORMATS = {".nt": ox.RdfFormat.N_TRIPLES, ".ttl": ox.RdfFormat.TURTLE}
SCHEMA_BASE = "urn:kgzoo:schema:"
"""Before plain columns and classes, which all sources share."""
DUBLIN_CORE = "http://purl.org/dc/terms/"
Holders = dict[Any, list[Key]]
"""The members that state each value."""


def check_merged_name(path: Path) -> None:
    if extension(path) not in (*TABLE_FORMATS, *GRAPH_FORMATS):
        raise KgzooError(
            f"{path}: name a merged table .csv, .tsv, .xlsx or .parquet, and a merged graph .ttl or .nt."
        )


class Merger:
    """Groups of records that are the same thing. A link is a group of two.

    The two sides of links keep their own columns and predicates. Clusters are pooled: columns of one heading
    are one, and where members disagree, every value keeps its source.
    """

    def __init__(
        self, readings: Mapping[str, Reading], groups: Mapping[int, Sequence[Member]], are_pooled: bool
    ) -> None:
        self.readings, self.groups, self.are_pooled = dict(sorted(readings.items())), groups, are_pooled
        self.columns = {
            p: heading for reading in self.readings.values() for p, heading in reading.columns.items()
        }
        files = {name: PurePath(name).name for name in readings}
        self.short = files if len(set(files.values())) == len(files) else {name: name for name in readings}
        """A source's file name is enough if no other has it."""
        self.aliases: dict[str, str] = {}
        self.kept_side = LEFT
        self.lookalikes: set[str] = set()
        """Headings of one source that differ only in their case or their spaces."""

    @classmethod
    def of_links(
        cls,
        readings: Mapping[str, Reading],
        links: Sequence[ScoredLink],
        unmatched: Sequence[Sequence[str]],
        one_to_one: bool,
    ) -> Self:
        """`unmatched` is by side. A graph keeps the left IRI, unless many may share a right one."""
        groups = [[Member(LEFT, a, 0, p), Member(RIGHT, b, 0, p)] for a, b, p in links]
        groups += [
            [Member(side, entity, 0, 0)]
            for side, alone in zip(SIDES, unmatched, strict=True)
            for entity in alone
        ]
        merger = cls(readings, dict(enumerate(groups)), are_pooled=False)
        merger.kept_side = LEFT if one_to_one else RIGHT
        return merger

    @classmethod
    def of_clusters(
        cls,
        readings: Mapping[str, Reading],
        clusters: Mapping[int, Sequence[Member]],
        alike: Iterable[Sequence[str]],
    ) -> Self:
        """The pairs of predicates that are `alike` are one column too, unless one source has both."""
        merger = cls(readings, clusters, are_pooled=True)
        for header in map(_headings_in, readings.values()):
            counts = Counter(map(_plain, header))
            merger.lookalikes |= {heading for heading in header if counts[_plain(heading)] > 1}
        held = [set(map(merger._column, _headings_in(reading))) for reading in readings.values()]
        for predicates in alike:
            headings = list(map(merger._heading, predicates))
            first, second = map(merger._column, headings)
            in_one_source = any({first, second} <= set(map(merger._column, columns)) for columns in held)
            units = {unit_in(heading) for heading in headings} - {""}
            if first != second and not in_one_source and len(units) < 2:
                merger.aliases[second] = first
        return merger

    def write(self, path: Path, bases: tuple[str, str] = DEFAULT_BASES) -> None:
        """`bases` stand before the two sides' plain identifiers in a graph."""
        check_merged_name(path)
        if extension(path) not in GRAPH_FORMATS:
            return write_table(path, *self.table(), identifiers=() if self.are_pooled else (0, 1))
        check_iris(bases)
        by_source: dict[str, str] = (
            {name: self._base(name) for name in self.readings}
            if self.are_pooled
            else dict(zip(SIDES, bases, strict=True))
        )
        write_bytes(path, ox.serialize(self._graph(by_source), format=GRAPH_FORMATS[extension(path)]) or b"")

    def table(self) -> tuple[list[str], list[list[Any]]]:
        """The header and the rows."""
        return self._pooled() if self.are_pooled else self._side_by_side()

    def _side_by_side(self) -> tuple[list[str], list[list[Any]]]:
        """Both identifiers, the probability, and then each side's columns."""
        ends = [{member.source: member.id for member in members} for members in self.groups.values()]
        header = ["left", "right", "probability"]
        rows: list[list[Any]] = [
            [*map(by_side.get, SIDES), members[0].probability if len(members) > 1 else None]
            for by_side, members in zip(ends, self.groups.values(), strict=True)
        ]
        for place, side in enumerate(SIDES):
            records = records_in(self.readings[side])
            shown = [records.get(row[place], {}) for row in rows]
            used = {heading for record in shown for heading in record}
            headings = [
                heading for heading in dict.fromkeys(chain.from_iterable(records.values())) if heading in used
            ]
            header += [f"{side}.{heading}" for heading in headings]
            for row, record in zip(rows, shown, strict=True):
                row += [str(record.get(heading, "")) or None for heading in headings]
        return header, rows

    def _pooled(self) -> tuple[list[str], list[list[Any]]]:
        """A column has the commonest value. If members disagree, `COLUMN.conflicts` has all, with sources."""
        records = {name: records_in(reading) for name, reading in self.readings.items()}
        column, headings = cache(self._column), dict[str, str]()
        for heading in {
            heading: 0
            for by_entity in records.values()
            for record in by_entity.values()
            for heading in record
        }:
            headings.setdefault(column(heading), heading)
        stated: dict[str, dict[int, Holders]] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
        for cluster, members in self.groups.items():
            for member in members:
                for heading, cell in records[member.source].get(member.id, {}).items():
                    if cell:
                        stated[column(heading)][cluster][str(cell)].append(member[:2])
        header = ["cluster", "probability", "members"]
        rows: list[list[Any]] = [
            [
                cluster,
                min(member.probability for member in members),
                self._spelt(member[:2] for member in members),
            ]
            for cluster, members in self.groups.items()
        ]
        for name in filter(stated.__contains__, headings):
            cells = [_commonest_first(stated[name].get(cluster, {})) for cluster in self.groups]
            has_conflicts = any(len(cell) > 1 for cell in cells)
            header += [headings[name], f"{headings[name]}.conflicts"] if has_conflicts else [headings[name]]
            for row, values in zip(rows, cells, strict=True):
                conflicts = " | ".join(f"{value} [{self._spelt(keys)}]" for value, keys in values.items())
                row.append(next(iter(values), None))
                row += [conflicts if len(values) > 1 else None] if has_conflicts else []
        return distinct_headings(header), rows

    def _graph(self, bases: Mapping[str, str]) -> list[ox.Triple]:
        """A group's statements move to one member, which is stated to be the same as the others."""
        same_as, triples = ox.NamedNode(f"{rdf.OWL}sameAs"), set[ox.Triple]()
        moved: dict[str, dict[str, str]] = {name: {} for name in self.readings}
        for members in self.groups.values():
            iris = {member: valid_iri(member.id, bases[member.source]) for member in members}
            if self.are_pooled:
                kept = iris[min(members, key=lambda member: (not is_iri(member.id), iris[member]))]
            else:
                kept = iris[min(members, key=lambda member: member.source != self.kept_side)]
            for member, iri in iris.items():
                moved[member.source][iri] = kept
                triples.add(ox.Triple(ox.NamedNode(kept), same_as, ox.NamedNode(iri)))
        stated: dict[tuple[Any, str], Holders] = defaultdict(lambda: defaultdict(list))
        column = cache(lambda predicate: self._column(self._heading(predicate)))
        listed = {member[:2] for members in self.groups.values() for member in members if self.are_pooled}
        for place, (name, reading) in enumerate(self.readings.items()):
            statements = list(statements_in(reading))
            spelt = map(_in_shared_schema, statements) if self.are_pooled else statements
            found = rdf_triples(spelt, f"s{place}x" if self.are_pooled else name, bases[name], moved[name])
            for (subject, predicate, _), triple in zip(statements, found, strict=True):
                triples.add(triple)
                if (name, subject) in listed:
                    stated[triple.subject, column(predicate)][triple].append((name, subject))
        numbers = count()
        for _, holders in sorted(stated.items(), key=lambda item: str(item[0])):
            if _disagree(holders):
                for triple in sorted(holders, key=str):
                    triples.update(t for key in holders[triple] for t in _reified(triple, key, next(numbers)))
        return sorted((t for t in triples if not (t.predicate == same_as and t.subject == t.object)), key=str)

    def _spelt(self, keys: Iterable[Key]) -> str:
        return ", ".join(f"{self.short[source]}:{identifier}" for source, identifier in keys)

    def _base(self, source: str) -> str:
        return f"urn:kgzoo:source:{quote(self.short[source], safe='')}:"

    def _heading(self, predicate: str) -> str:
        return self.columns.get(predicate) or heading_of(predicate)

    def _column(self, heading: str) -> str:
        name = heading if heading in self.lookalikes else _plain(heading)
        while name in self.aliases:
            name = self.aliases[name]
        return name


def _plain(heading: str) -> str:
    """Without its case and its spaces. Signs stay, since `Price ($)` is not `Price (€)`."""
    return re.sub(r"[\s_.-]", "", composed(heading).lower()) or heading


def _headings_in(reading: Reading) -> set[str]:
    return {heading for table, key, _ in reading.tables for heading in table.header if heading != key}


def records_in(reading: Reading) -> dict[str, dict[str, str]]:
    """Each entity's cells: its row as it was read, else its values and its edges by predicate."""
    records: dict[str, dict[str, str]] = {}
    of_table = "source table" if "table" in reading.headings else "table"
    for table, key, entities in reading.tables:
        for entity, (_, cells) in zip(entities, table.rows, strict=True):
            records[entity] = {of_table: table.name} if len(reading.tables) > 1 else {}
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


def _in_shared_schema(statement: rdf.Statement) -> rdf.Statement:
    subject, predicate, thing = statement
    if predicate == f"{rdf.RDF}type" and isinstance(thing, str) and not thing.startswith("_:"):
        thing = valid_iri(thing, SCHEMA_BASE)
    return subject, valid_iri(predicate, SCHEMA_BASE), thing


def _commonest_first(holders: Holders) -> Holders:
    """A placeholder comes last. Of equally common values, the longer says more."""
    if len(holders) < 2:
        return holders
    is_empty = dict(zip(holders, empty_marks(list(holders)), strict=True))
    order = sorted(holders, key=lambda value: (is_empty[value], -len(holders[value]), -len(value), value))
    return {value: holders[value] for value in order}


def _disagree(holders: Holders) -> bool:
    """Several values of one member are no conflict, unless another member has others."""
    by_member = defaultdict(set)
    for triple, keys in holders.items():
        for key in keys:
            by_member[key].add(triple.object.value)
    return len(set(map(frozenset, by_member.values()))) > 1


def _reified(triple: ox.Triple, key: Key, number: int) -> Iterator[ox.Triple]:
    about: dict[str, Any] = {
        f"{rdf.RDF}type": ox.NamedNode(f"{rdf.RDF}Statement"),
        f"{rdf.RDF}subject": triple.subject,
        f"{rdf.RDF}predicate": triple.predicate,
        f"{rdf.RDF}object": triple.object,
        f"{DUBLIN_CORE}source": ox.Literal(key[0]),
        f"{DUBLIN_CORE}identifier": ox.Literal(key[1]),
    }
    return (
        ox.Triple(ox.BlankNode(f"conflict{number}"), ox.NamedNode(p), value) for p, value in about.items()
    )
