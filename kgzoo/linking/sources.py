"""Reading the sources, and preparing them as graphs in one numbering."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np

from kgzoo.compute.ray_tasks import has_cluster
from kgzoo.compute.shards import apart
from kgzoo.errors import KgzooError, unknown
from kgzoo.formats import rdf
from kgzoo.formats.cluster_files import Key, Statement
from kgzoo.formats.draft import ReadOptions
from kgzoo.formats.graphs import GraphInput, Reading, read_side
from kgzoo.formats.headers import has_heading_word, no_header
from kgzoo.formats.triple_tables import Triple
from kgzoo.graph.descriptions import subjects_of
from kgzoo.graph.graph import (
    LEFT,
    RIGHT,
    Graph,
    Side,
    literal_columns,
    predicates_of,
    spelt_edges,
    spelt_times,
    subgraph,
    with_roles,
)
from kgzoo.graph.ontology import Terms, with_inherited_names
from kgzoo.graph.pair import GraphPair
from kgzoo.graph.union import NOTHING, Numbering
from kgzoo.linking.learned import of_source
from kgzoo.linking.name_columns import name_roles
from kgzoo.linking.options import Options
from kgzoo.linking.styles import check_roles, describe_roles, find_styles
from kgzoo.linking.subjects import about
from kgzoo.matching.rules import Rule
from kgzoo.store.records import records_of
from kgzoo.store.store import LINKS
from kgzoo.text.identifiers import last_part
from kgzoo.text.roles import role_in_heading
from kgzoo.text.typed_values import Style
from kgzoo.text.words import composed

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Sources:
    """The graphs by name, with the options of the run. For links they are called `left` and `right`.

    `readings` has what was read for each, unless they come from a store. `same_as` are the links that they
    state, which have been taken out of them.
    """

    graphs: Mapping[str, Graph]
    options: Options
    readings: Mapping[str, Reading]
    same_as: Sequence[Statement] = ()

    @classmethod
    def read(
        cls, inputs: Mapping[str, GraphInput], options: Options, entities: Mapping[str, Collection[str]]
    ) -> Self:
        """A decision names each source's `entities`, so those are not read as values."""
        are_sides, how = (
            options.kind == LINKS,
            ReadOptions(options.values, options.id, options.ignore, options.encoding),
        )
        readings = {
            name: read_side(
                source,
                _side(name, options),
                replace(how, entities=entities.get(name, ())),
                "" if are_sides else f"source {name}",
                apart if has_cluster() else None,
            )
            for name, source in inputs.items()
        }
        _check_columns(options, list(readings.values()))
        _check_headers(list(readings.values()))
        graphs, links = zip(*_split_off_same_as(readings, options), strict=True)
        check_roles(readings, {} if "roles" in options.kept else options.roles)
        styles = find_styles(
            readings, options.roles, {name: of_source(options.learned.styles, name) for name in readings}
        )
        roles = name_roles(
            list(readings.values()), styles, options.roles, are_clean=are_sides or options.clean
        )
        for name, found in zip(readings, roles, strict=True):
            earlier = of_source(options.learned.name_roles, name)
            if "roles" in options.kept or not options.roles:
                found |= {predicate: earlier[predicate] for predicate in found.keys() & earlier}
        prepared = dict(zip(readings, map(_prepare, readings.values(), graphs, roles, styles), strict=True))
        prepared = about(prepared, options.about) if options.about else prepared
        same_as = sorted(set(chain(*links))) if options.same_as else []
        if same_as:
            count = f"{len(same_as):,}"
            logger.info(
                "The graphs state %s links by sameAs, which are seeds. --no-same-as ignores them.", count
            )
        return cls(prepared, options, readings, same_as)

    @cached_property
    def numbering(self) -> Numbering:
        graphs = list(self.graphs.values())
        return (
            Numbering.as_given(graphs)
            if self.options.kind == LINKS
            else Numbering.of(graphs, list(self.graphs))
        )

    @cached_property
    def keys(self) -> list[Key]:
        """By number."""
        named = [[(name, entity) for entity in graph.entities] for name, graph in self.graphs.items()]
        return self.numbering.arranged(named).tolist()

    def number(self, key: Key) -> int | None:
        source, identifier = key
        place = self.graphs[source].position.get(identifier) if source in self.graphs else None
        return None if place is None else int(self.numbers[source][place])

    @cached_property
    def numbers(self) -> dict[str, np.ndarray]:
        """By source, the number of each of its graph's entities."""
        return dict(zip(self.graphs, self.numbering.numbers, strict=True))

    @cached_property
    def terms(self) -> Terms:
        by_source = (Terms.of(GraphPair("", graph, NOTHING)) for graph in self.graphs.values())
        return Terms(*(self._arranged(np.concatenate(marks)) for marks in zip(*by_source, strict=True)))

    @cached_property
    def wanted(self) -> np.ndarray:
        """[N] marks for the entities to answer for."""
        return self._arranged(_of_types(self.options.types, list(self.graphs.values())))

    @cached_property
    def rules(self) -> list[Rule]:
        by_side = self.options.kind == LINKS
        return [Rule.read(text, self.graphs, self.numbering, by_side) for text in self.options.must_agree]

    @cached_property
    def records(self) -> dict[str, dict[str, str]]:
        """By source and identifier, each record as a store holds it."""
        records = {}
        for name, numbers in self.numbers.items():
            traits = defaultdict[int, dict[str, Any]](dict)
            for trait, marks in zip(self.terms._fields[1:], self.terms[1:], strict=True):
                for place in np.flatnonzero(marks[numbers]).tolist():
                    traits[place][trait] = marks[numbers[place]].item()
            for place, number in enumerate(numbers.tolist() if self.rules else ()):
                traits[place]["rules"] = {rule.name: rule.values[number] for rule in self.rules}
            records[name] = records_of(self.graphs[name], traits)
        return records

    def part(self, inside: np.ndarray) -> Self:
        """The entities with these sorted numbers."""
        places = {name: np.flatnonzero(np.isin(numbers, inside)) for name, numbers in self.numbers.items()}
        graphs = {name: subgraph(graph, places[name]) for name, graph in self.graphs.items()}
        numbers = [inside.searchsorted(self.numbers[name][places[name]]) for name in graphs]
        part = replace(self, graphs=graphs, readings={})
        vars(part).update(
            numbering=Numbering(self.numbering.order, numbers),
            terms=Terms(*(marks[inside] for marks in self.terms)),
            wanted=self.wanted[inside],
            rules=[replace(rule, values=rule.values[inside]) for rule in self.rules],
        )
        return part

    def may_match(self, pairs: np.ndarray) -> np.ndarray:
        """[P] marks on the [2, P] pairs that no rule forbids, and whose kinds of term agree."""
        allowed = self.terms.can_match(pairs)
        for rule in self.rules:
            allowed &= rule.holds(pairs)
        return allowed

    def _arranged(self, values: np.ndarray) -> np.ndarray:
        """[N] by number, from the values of one graph after the other."""
        arranged = np.empty_like(values)
        arranged[np.concatenate(self.numbering.numbers)] = values
        return arranged


def _side(name: str, options: Options) -> Side:
    """It decides the order of a graph's entities."""
    return RIGHT if options.kind == LINKS and name == RIGHT else LEFT


def _check_columns(options: Options, readings: Sequence[Reading]) -> None:
    """Each predicate and column that the user names must be in one source at least."""
    predicates = {""}  # `--values ""` says that none holds values.
    for graph in (reading.graph for reading in readings) if options.values else ():
        predicates |= predicates_of(graph)
    for predicate in options.values:
        if composed(predicate) not in map(composed, predicates):
            raise unknown("predicate", predicate, sorted(predicates - {""}), limit=20)
    headings = list(dict.fromkeys(heading for reading in readings for heading in reading.headings))
    for column in [*options.id, *(() if "ignore" in options.kept else options.ignore)]:
        if composed(column).casefold() not in (composed(heading).casefold() for heading in headings):
            raise unknown("column", column, headings, limit=20)


def _check_headers(readings: Sequence[Reading]) -> None:
    """A first row whose cells are another source's values is a record, and would be lost as a header."""
    for reading in readings:
        for table in (kept.records for kept in reading.tables if kept.records.header_line):
            if not (has_heading_word(table.header) or any(map(role_in_heading, table.header))):
                columns = (
                    c
                    for other in readings
                    if other is not reading
                    for c in literal_columns(other.graph).values()
                )
                as_values = {
                    text for column in columns for text in set(table.header).intersection(column.texts)
                }
                if len(as_values) > len(table.header) / 2:
                    raise no_header(table.source, table.header_line)


def _prepare(reading: Reading, graph: Graph, roles: Mapping[str, str], styles: Mapping[str, Style]) -> Graph:
    for note in reading.notes:
        logger.info("%s", note)
    counts = (f"{len(part):,}" for part in (graph, graph.triples, graph.literals))
    logger.info("%s: entities %s, edges %s, values %s.", reading.source, *counts)
    if table := describe_roles(reading, styles):
        logger.info("Its columns' roles, which --role COLUMN=ROLE overrules:\n%s", table)
    return with_roles(with_inherited_names(graph), roles, styles)


def _split_off_same_as(
    readings: Mapping[str, Reading], options: Options
) -> Iterator[tuple[Graph, list[Statement]]]:
    """Each graph without its `sameAs` statements about described entities, and those as links.

    One about something that no source describes stays, as evidence.
    Only clusters join a source's own entities.
    """
    stated = {name: _same_as_edges(reading.graph) for name, reading in readings.items()}
    described = {name: subjects_of(readings[name].graph) for name in readings if any(stated.values())}
    for name, edges in stated.items():
        if options.kind == LINKS:
            edges = [edge for edge in edges if edge[2] not in described[name]]
        found = {(edge, other) for edge in edges for other in described if edge[2] in described[other]}
        ends = (sorted([(name, a), (other, b)]) for (a, _, b), other in found)
        links = [Statement(first, second, True) for first, second in ends if first != second]
        yield _without_edges(_side(name, options), readings[name].graph, {edge for edge, _ in found}), links


def _same_as_edges(graph: Graph) -> list[Triple]:
    same = {
        relation for relation in graph.relations if relation.strip("<>").endswith((*rdf.SAME, "owl:sameAs"))
    }
    return [edge for edge in spelt_edges(graph) if edge[1] in same] if same else []


def _without_edges(side: Side, graph: Graph, edges: set[Triple]) -> Graph:
    if not edges:
        return graph
    kept = (edge for edge in spelt_edges(graph) if edge not in edges)
    entities = set(graph.entities) - {thing for _, _, thing in edges}
    return Graph.from_triples(
        side,
        kept,
        entities,
        literals=graph.literals,
        types=graph.types,
        is_table=graph.is_table,
        times=(timed for timed in spelt_times(graph) if timed[:3] not in edges),
    )


def _of_types(wanted: Sequence[str], graphs: Sequence[Graph]) -> np.ndarray:
    """[N] marks for those classes and their subclasses. A graph that has none of them is not limited."""
    if not wanted:
        return np.ones(sum(map(len, graphs)), bool)
    marks, all_classes = [], set()
    for graph in graphs:
        subclasses = _subclasses(graph)
        classes = {kind for _, kind in graph.types} | set(subclasses)
        all_classes |= classes
        chosen = [kind for kind in classes if any(_stands_for(given, kind) for given in wanted)]
        for kind in chosen:
            chosen += subclasses.pop(kind, [])
        kinds = set(chosen)
        inside = {entity for entity, kind in graph.types if kind in kinds}
        marks += [not chosen or entity in inside for entity in graph.entities]
    if not all_classes:
        raise KgzooError("No graph states a type, so --type selects nothing. Leave it out.")
    for given in wanted:
        if not any(_stands_for(given, kind) for kind in all_classes):
            raise unknown("type", given, sorted(set(map(last_part, all_classes))), limit=20)
    return np.array(marks, bool)


def _subclasses(graph: Graph) -> dict[str, list[str]]:
    children = defaultdict(list)
    for child, predicate, parent in spelt_edges(graph):
        if predicate.endswith("subClassOf"):
            children[parent].append(child)
    return children


def _stands_for(given: str, kind: str) -> bool:
    """A class may be given by its last part alone."""
    is_short = "/" not in given and "#" not in given
    given, kind = composed(given), composed(kind)
    return given == kind or (is_short and last_part(given) == last_part(kind))
