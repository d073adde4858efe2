"""Linked or clustered records as one table, or as one RDF graph."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import chain, count
from pathlib import Path, PurePath
from typing import Any, Self
from urllib.parse import quote

import pyoxigraph as ox

from kgzoo.errors import KgzooError, unknown
from kgzoo.formats import rdf
from kgzoo.formats.cells import Several
from kgzoo.formats.cluster_files import Key, Member
from kgzoo.formats.graphs import Reading
from kgzoo.formats.grids import distinct_headings
from kgzoo.formats.iris import DEFAULT_BASES, check_iris, valid_iri
from kgzoo.formats.link_files import ScoredLink
from kgzoo.formats.packed import extension, write_bytes
from kgzoo.formats.rdf import Statement, Value
from kgzoo.formats.survivorship import ANY_COLUMN, NEWEST, SOURCE, Holders, KeepRule, in_order, moments_in
from kgzoo.formats.table_writer import TABLE_FORMATS, Destination, write_table
from kgzoo.graph.graph import LEFT, RIGHT, SIDES, Graph, spelt_edges
from kgzoo.graph.literals import PATH_JOINT
from kgzoo.text.identifiers import is_iri, last_part
from kgzoo.text.quantities import unit_in
from kgzoo.text.typed_values import Style
from kgzoo.text.words import composed

GRAPH_FORMATS = {".nt": ox.RdfFormat.N_TRIPLES, ".ttl": ox.RdfFormat.TURTLE}
SCHEMA_BASE = "urn:kgzoo:schema:"
"""Before plain columns and classes, which all sources share."""
DUBLIN_CORE = "http://purl.org/dc/terms/"
PROVENANCE = ["column", "value", "source", "id", "kept"]


def check_merged_name(path: Destination) -> None:
    if isinstance(path, Path) and extension(path) not in (*TABLE_FORMATS, *GRAPH_FORMATS):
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
        self.rules: dict[str, tuple[KeepRule, Callable[[Key], float]]] = {}
        """By column, with the rank that the rule gives a member."""
        self.lookalikes: set[str] = set()
        """Headings of one source that differ only in their case or their spaces."""

    @classmethod
    def of_links(
        cls,
        readings: Mapping[str, Reading],
        links: Sequence[ScoredLink],
        unmatched: Sequence[Sequence[str]],
        one_to_one: bool,
        alike: Iterable[Sequence[str]],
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
        merger._join_columns(alike)
        return merger

    @classmethod
    def of_clusters(
        cls,
        readings: Mapping[str, Reading],
        clusters: Mapping[int, Sequence[Member]],
        alike: Iterable[Sequence[str]],
    ) -> Self:
        merger = cls(readings, clusters, are_pooled=True)
        merger._join_columns(alike)
        return merger

    def _join_columns(self, alike: Iterable[Sequence[str]]) -> None:
        """The pairs of predicates that are `alike` are one column too, unless one source has both."""
        for header in map(_headings_in, self.readings.values()):
            counts = Counter(map(_plain, header))
            self.lookalikes |= {heading for heading in header if counts[_plain(heading)] > 1}
        held = [set(map(self._column, _headings_in(reading))) for reading in self.readings.values()]
        for predicates in alike:
            headings = list(map(self._heading, predicates))
            first, second = map(self._column, headings)
            in_one_source = any({first, second} <= set(map(self._column, columns)) for columns in held)
            units = {unit_in(heading) for heading in headings} - {""}
            if first != second and not in_one_source and len(units) < 2:
                self.aliases[second] = first

    def keep(self, rules: Mapping[str, str], styles: Mapping[str, Mapping[str, Style]]) -> Self:
        """Choose values by these rules, which are by heading. `styles` are by source and predicate."""
        for heading, text in rules.items():
            rule = KeepRule.read(text)
            ranks = self._ranks(rule, styles)
            self.rules[heading if heading == ANY_COLUMN else self._named(heading)] = rule, ranks
        return self

    def write(self, path: Destination, bases: tuple[str, str] = DEFAULT_BASES) -> None:
        """`bases` stand before the two sides' plain identifiers in a graph."""
        check_merged_name(path)
        if not isinstance(path, Path) or extension(path) not in GRAPH_FORMATS:
            return write_table(path, *self.table(), identifiers=() if self.are_pooled else (0, 1))
        if self.rules:
            raise KgzooError(f"{path} is a graph, which keeps every value. For --keep, name a merged table.")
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

    def provenance(self) -> tuple[list[str], list[list[Any]]]:
        """A row for each value of each member, which says whether the merged record has that value."""
        rows = []
        for group, members in self.groups.items():
            by_side = {member.source: member.id for member in members}
            start = [group] if self.are_pooled else list(map(by_side.get, SIDES))
            for column, heading in self._headings.items():
                for place, (value, keys) in enumerate(self._values(column, group).items()):
                    rows += [[*start, heading, value, *key, not place] for key in keys]
        return [*(["cluster"] if self.are_pooled else SIDES), *PROVENANCE], rows

    def _side_by_side(self) -> tuple[list[str], list[list[Any]]]:
        """Both identifiers, the probability, the values that rules choose, and then each side's columns."""
        ends = [{member.source: member.id for member in members} for members in self.groups.values()]
        header = ["left", "right", "probability"]
        rows: list[list[Any]] = [
            [*map(by_side.get, SIDES), members[0].probability if len(members) > 1 else None]
            for by_side, members in zip(ends, self.groups.values(), strict=True)
        ]
        for column in filter(self._rule, self._headings) if self.rules else ():
            header.append(self._headings[column])
            for row, group in zip(rows, self.groups, strict=True):
                row.append(next(iter(self._values(column, group)), None))
        for place, side in enumerate(SIDES):
            records = self._records[side]
            shown = [records.get(row[place], {}) for row in rows]
            used = {heading for record in shown for heading in record}
            headings = [
                heading for heading in dict.fromkeys(chain.from_iterable(records.values())) if heading in used
            ]
            header += [f"{side}.{heading}" for heading in headings]
            for row, record in zip(rows, shown, strict=True):
                row += [str(record.get(heading, "")) or None for heading in headings]
        return distinct_headings(header), rows

    def _pooled(self) -> tuple[list[str], list[list[Any]]]:
        """A column has the value that its rule chooses. If members disagree, `COLUMN.conflicts` has all."""
        header = ["cluster", "probability", "members"]
        rows: list[list[Any]] = [
            [
                cluster,
                min(member.probability for member in members),
                self._spelt(member[:2] for member in members),
            ]
            for cluster, members in self.groups.items()
        ]
        for column, heading in self._headings.items():
            cells = [self._values(column, cluster) for cluster in self.groups]
            has_conflicts = any(len(cell) > 1 for cell in cells)
            header += [heading, f"{heading}.conflicts"] if has_conflicts else [heading]
            for row, values in zip(rows, cells, strict=True):
                conflicts = " | ".join(f"{value} [{self._spelt(keys)}]" for value, keys in values.items())
                row.append(next(iter(values), None))
                row += [conflicts if len(values) > 1 else None] if has_conflicts else []
        return distinct_headings(header), rows

    @cached_property
    def _records(self) -> dict[str, dict[str, dict[str, str]]]:
        return {name: records_in(reading) for name, reading in self.readings.items()}

    @cached_property
    def _all_headings(self) -> list[str]:
        return list(
            {
                heading: 0
                for records in self._records.values()
                for record in records.values()
                for heading in record
            }
        )

    @cached_property
    def _headings(self) -> dict[str, str]:
        """The first heading of each column that has a value."""
        headings: dict[str, str] = {}
        for heading in self._all_headings:
            headings.setdefault(self._column(heading), heading)
        return {column: heading for column, heading in headings.items() if column in self._stated}

    @cached_property
    def _stated(self) -> dict[str, dict[int, Holders]]:
        """By column and group."""
        column = cache(self._column)
        stated: dict[str, dict[int, Holders]] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
        for group, members in self.groups.items():
            for member in members:
                for heading, cell in self._records[member.source].get(member.id, {}).items():
                    if cell:
                        stated[column(heading)][group][str(cell)].append(member[:2])
        return stated

    def _values(self, column: str, group: int) -> Holders:
        """The one to keep first."""
        return in_order(self._stated[column].get(group, {}), *self._rule(column) or (KeepRule(), lambda _: 0))

    def _rule(self, column: str) -> tuple[KeepRule, Callable[[Key], float]] | None:
        return self.rules.get(column) or self.rules.get(ANY_COLUMN)

    def _named(self, heading: str) -> str:
        if self._column(heading) not in map(self._column, self._all_headings):
            raise unknown("column", heading, self._all_headings, limit=20)
        return self._column(heading)

    def _ranks(self, rule: KeepRule, styles: Mapping[str, Mapping[str, Style]]) -> Callable[[Key], float]:
        """A member that the rule says nothing of comes last."""
        if rule.kind == SOURCE:
            places = {self._source(name): place for place, name in reversed(list(enumerate(rule.names)))}
            return lambda key: places.get(key[0], math.inf)
        if not rule.names:
            return lambda _: 0
        columns = set(map(self._named, rule.names))
        headings = {heading for heading in self._all_headings if self._column(heading) in columns}
        cells = {
            source: {
                entity: str(cell)
                for entity, record in records.items()
                for heading, cell in record.items()
                if cell and heading in headings
            }
            for source, records in self._records.items()
        }
        settled = {
            source: style
            for source in styles
            for p, style in styles[source].items()
            if self._heading(p) in headings
        }
        moments, sign = moments_in(cells, rule.names[0], settled), -1 if rule.kind == NEWEST else 1
        return lambda key: sign * moments[key] if key in moments else math.inf

    def _source(self, given: str) -> str:
        """It may be called by its side, its path, its file's name or stem, or its table."""
        for short in (
            str,
            lambda path: PurePath(path).name,
            lambda path: PurePath(path).name.partition(".")[0],
            lambda path: path.rpartition("#")[2],
        ):
            if (
                len(
                    found := [
                        name
                        for name, reading in self.readings.items()
                        if given in (name, short(reading.source))
                    ]
                )
                == 1
            ):
                return found[0]
        raise unknown(
            "source",
            given,
            [*self.readings, *(r.source for r in self.readings.values() if not self.are_pooled)],
        )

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
        stated: dict[tuple[Any, str], dict[ox.Triple, list[Key]]] = defaultdict(lambda: defaultdict(list))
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


def _disagree(holders: Mapping[Any, list[Key]]) -> bool:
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
