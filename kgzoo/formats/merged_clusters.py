"""One record for each cluster, as a table or as RDF. Where members disagree, every value keeps its source."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import count
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

import pyoxigraph as ox

from kgzoo.formats import rdf
from kgzoo.formats.cells import parts_of
from kgzoo.formats.cluster_files import Key, Member
from kgzoo.formats.graphs import Reading
from kgzoo.formats.grids import distinct_headings
from kgzoo.formats.iris import valid_iri
from kgzoo.formats.merged import GRAPH_FORMATS, heading_of, rdf_triples, records_in, statements_in
from kgzoo.formats.packed import extension, write_bytes
from kgzoo.formats.tables import plain_heading
from kgzoo.text.identifiers import is_iri

SCHEMA_BASE = "urn:kgzoo:schema:"
"""Before plain columns and classes, which all sources share."""
DUBLIN_CORE = "http://purl.org/dc/terms/"
Holders = dict[Any, list[Key]]
"""The members that state each value."""


class Merger:
    """Columns of one heading are one, and so are the pairs of predicates that are `alike`."""

    def __init__(
        self,
        clusters: Mapping[int, Sequence[Member]],
        readings: Mapping[str, Reading],
        alike: Iterable[tuple[str, str]],
    ) -> None:
        self.clusters, self.readings = clusters, dict(sorted(readings.items()))
        self.columns = {
            p: heading for reading in self.readings.values() for p, heading in reading.columns.items()
        }
        files = {name: PurePath(name).name for name in readings}
        self.short = (
            files if len(set(files.values())) == len(files) else dict(zip(readings, readings, strict=True))
        )
        """A source's file name is enough if no other has it."""
        self.aliases: dict[str, str] = {}
        for predicates in alike:
            first, second = (self._column(self._heading(predicate)) for predicate in predicates)
            self.aliases |= {second: first} if first != second else {}

    def table(self) -> tuple[list[str], list[list[Any]]]:
        """A column has the commonest value. If members disagree, `COLUMN.conflicts` has all, with sources."""
        records = {name: records_in(reading) for name, reading in self.readings.items()}
        column, headings = cache(self._column), dict[str, str]()
        for heading in {
            heading: 0 for own in records.values() for record in own.values() for heading in record
        }:
            headings.setdefault(column(heading), heading)
        stated: dict[str, dict[int, Holders]] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
        for cluster, members in self.clusters.items():
            for member in members:
                for heading, cell in records[member.source].get(member.id, {}).items():
                    if parts_of(cell):
                        stated[column(heading)][cluster][str(cell)].append(member[:2])
        header = ["cluster", "probability", "members"]
        rows: list[list[Any]] = [
            [cluster, min(own.probability for own in members), self._spelt(own[:2] for own in members)]
            for cluster, members in self.clusters.items()
        ]
        for name in filter(stated.__contains__, headings):
            cells = [_commonest_first(stated[name].get(cluster, {})) for cluster in self.clusters]
            has_conflicts = any(len(cell) > 1 for cell in cells)
            header += [headings[name], f"{headings[name]}.conflicts"] if has_conflicts else [headings[name]]
            for row, values in zip(rows, cells, strict=True):
                conflicts = " | ".join(f"{value} [{self._spelt(keys)}]" for value, keys in values.items())
                row.append(next(iter(values), None))
                row += [conflicts if len(values) > 1 else None] if has_conflicts else []
        return distinct_headings(header), rows

    def write_graph(self, path: Path) -> None:
        """A cluster's statements move to one member. A conflicting one is reified, with its source."""
        same_as, moved, keys = (
            ox.NamedNode(f"{rdf.OWL}sameAs"),
            dict[Any, Any](),
            dict[tuple[str, Any], Key](),
        )
        for members in self.clusters.values():
            iris = {valid_iri(own.id, self._base(own.source)): own for own in members}
            kept = min(iris, key=lambda iri: (not is_iri(iris[iri].id), iri))
            moved |= {ox.NamedNode(iri): ox.NamedNode(kept) for iri in iris}
            keys |= {
                (own.source, ox.NamedNode(valid_iri(own.id, self._base(own.source)))): own[:2]
                for own in members
            }
        triples = {ox.Triple(new, same_as, old) for old, new in moved.items()}
        stated: dict[tuple[Any, str], Holders] = defaultdict(lambda: defaultdict(list))
        column = cache(lambda predicate: self._column(self._heading(predicate)))
        for place, (name, reading) in enumerate(self.readings.items()):
            statements = list(statements_in(reading))
            shared = map(_in_shared_schema, statements)
            for (_, predicate, _), own in zip(
                statements, rdf_triples(shared, f"s{place}x", self._base(name), {}), strict=True
            ):
                triple = ox.Triple(
                    moved.get(own.subject, own.subject), own.predicate, moved.get(own.object, own.object)
                )
                triples.add(triple)
                if key := keys.get((name, own.subject)):
                    stated[triple.subject, column(predicate)][triple].append(key)
        numbers = count()
        for _, holders in sorted(stated.items(), key=lambda item: str(item[0])):
            if _disagree(holders):
                for triple in sorted(holders, key=str):
                    triples.update(t for key in holders[triple] for t in _reified(triple, key, next(numbers)))
        distinct = sorted(
            (t for t in triples if not (t.predicate == same_as and t.subject == t.object)), key=str
        )
        write_bytes(path, ox.serialize(distinct, format=GRAPH_FORMATS[extension(path)]) or b"")

    def _spelt(self, keys: Iterable[Key]) -> str:
        return ", ".join(f"{self.short[source]}:{identifier}" for source, identifier in keys)

    def _base(self, source: str) -> str:
        return f"urn:kgzoo:source:{quote(self.short[source], safe='')}:"

    def _heading(self, predicate: str) -> str:
        return self.columns.get(predicate) or heading_of(predicate)

    def _column(self, heading: str) -> str:
        name = plain_heading(heading) or heading
        while name in self.aliases:
            name = self.aliases[name]
        return name


def _in_shared_schema(statement: rdf.Statement) -> rdf.Statement:
    subject, predicate, thing = statement
    if predicate == f"{rdf.RDF}type" and isinstance(thing, str) and not thing.startswith("_:"):
        thing = valid_iri(thing, SCHEMA_BASE)
    return subject, valid_iri(predicate, SCHEMA_BASE), thing


def _commonest_first(holders: Holders) -> Holders:
    """Of equally common values, the longer says more."""
    return dict(sorted(holders.items(), key=lambda item: (-len(item[1]), -len(item[0]), item[0])))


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
    return (ox.Triple(ox.BlankNode(f"conflict{number}"), ox.NamedNode(p), own) for p, own in about.items())
