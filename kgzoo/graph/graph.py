"""One knowledge graph, whatever it was read from."""

import hashlib
import typing
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import chain, count, groupby
from operator import itemgetter
from types import MappingProxyType
from typing import Any, Self

import numpy as np

from kgzoo.arrays import objects, unique_rows
from kgzoo.graph.columns import Cells, Column, by_predicate
from kgzoo.graph.descriptions import Descriptions, describe
from kgzoo.graph.literals import Literal, attributes_of, labels_of, with_attributes, with_labels
from kgzoo.text.typed_values import Style

Side = typing.Literal["left", "right"]
SIDES: tuple[Side, Side] = ("left", "right")
LEFT, RIGHT = SIDES
_NOT_GIVEN: Mapping[str, Any] = MappingProxyType({})
_NO_TIMES = np.zeros((0, 5), np.int64)
TimedEdge = tuple[str, str, str, int, int]


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Graph:
    """One knowledge graph: edges between entities, literals and types.

    `Graph.from_triples` is the usual way to make one.

    Args:
        entities: the identifiers. An entity's position in this list is its number.
        relations: the identifiers of the edges' relations.
        triples: the edges, as sorted [T, 3] positions of head, relation and tail.
        ids: the files' own entity ids, each with its identifier.
        labels: a name by identifier. They take the place of any labels among the literals.
        attributes: the names of each entity's attributes. They take the place of the other literals.
        literals: the values, each a `kgzoo.Literal`.
        types: pairs of an entity and its class.
        is_table: the source did not tell values from entities, so an edge's object may be either.
        name_roles: `name`, `part` of a name or `value` by predicate, where its own words are not to decide.
        styles: by predicate, how `align` and `cluster` read its values. They set it.
        times: when edges hold, as sorted [M, 5] rows of an edge, its start and its end. A time is a number
            YYYYMMDD, in which an unstated month or day is 00. An unknown one is 0.

    Example:
        >>> born = kgzoo.Literal("ada", "born", "1815")
        >>> graph = kgzoo.Graph.from_triples("left", [("ada", "knows", "charles")], literals=[born])
        >>> sorted(graph.entities), graph.attributes
        (['ada', 'charles'], {'ada': ['born']})
    """

    entities: list[str]
    relations: list[str]
    triples: np.ndarray
    ids: Mapping[str, str]
    literals: Sequence[Literal]
    types: list[tuple[str, str]]
    is_table: bool
    name_roles: Mapping[str, str]
    styles: Mapping[str, Style]
    times: np.ndarray

    def __init__(
        self,
        entities: list[str],
        relations: list[str],
        triples: np.ndarray,
        ids: Mapping[str, str] = _NOT_GIVEN,
        labels: Mapping[str, str] = _NOT_GIVEN,
        attributes: Mapping[str, Sequence[str]] = _NOT_GIVEN,
        *,
        literals: Iterable[Literal] = (),
        types: Iterable[tuple[str, str]] = (),
        is_table: bool = False,
        name_roles: Mapping[str, str] = _NOT_GIVEN,
        styles: Mapping[str, Style] = _NOT_GIVEN,
        times: np.ndarray = _NO_TIMES,
    ) -> None:
        if attributes is not _NOT_GIVEN:
            literals = with_attributes(literals, attributes)
        if labels is not _NOT_GIVEN:
            literals = with_labels(literals, labels)
        # They are sorted so that a file's order reaches no model.
        literals = literals if isinstance(literals, Cells) else _in_order(literals)
        statements = {"literals": literals, "types": _in_order(types)}
        edges = {"entities": entities, "relations": relations, "triples": triples, "times": times}
        vars(self).update(edges | statements, ids=dict(ids), is_table=is_table)
        vars(self).update(name_roles=dict(name_roles), styles=dict(styles))

    @classmethod
    def from_triples(
        cls,
        side: Side,
        triples: Iterable[Sequence[str]],
        entities: Iterable[str] = (),
        *,
        literals: Collection[Literal] = (),
        types: Collection[tuple[str, str]] = (),
        is_table: bool = False,
        times: Iterable[TimedEdge] = (),
    ) -> Self:
        """Number a graph's identifiers, in the order of their hash.

        Args:
            side: `left` or `right`. It goes into the hash, so that equal identifiers are not aligned by it.
            triples: the edges, as head, relation and tail.
            entities: any further entities, about which nothing is stated.
            literals: the values, each a `kgzoo.Literal`.
            types: pairs of an entity and its class.
            is_table: whether an edge's object may be a value.
            times: edges with a start and an end, each a number such as 19991231, 19990000 or, if unknown, 0.
        """
        timed = [edge for edge in times if any(edge[3:])]
        rows = [*triples, *timed]
        heads, kinds, tails = (list(map(itemgetter(column), rows)) for column in range(3))
        owners = literals.entities if isinstance(literals, Cells) else map(itemgetter(0), literals)
        nodes = _hash_order(side, chain(heads, tails, owners, map(itemgetter(0), types), entities))
        relations = _hash_order(side, kinds)
        node, relation = _positions(nodes), _positions(relations)
        numbered = np.c_[_places(heads, node), _places(kinds, relation), _places(tails, node)]
        intervals = np.array([edge[3:] for edge in timed], np.int64).reshape(-1, 2)
        graph = cls(
            nodes, relations, unique_rows(numbered), literals=literals, types=types, is_table=is_table
        )
        vars(graph).update(
            position=node, times=unique_rows(np.c_[numbered[len(rows) - len(timed) :], intervals])
        )
        return graph

    @cached_property
    def position(self) -> dict[str, int]:
        """Each identifier's number."""
        return _positions(self.entities)

    @cached_property
    def labels(self) -> Mapping[str, str]:
        """The one label of each entity that has any, by identifier."""
        return labels_of(self.literals)

    @cached_property
    def attributes(self) -> Mapping[str, Sequence[str]]:
        """The predicates of each entity's literals, by identifier."""
        return attributes_of(self.literals)

    @cached_property
    def names(self) -> Mapping[str, Sequence[str]]:
        """All names of each entity that has any: labels, titles and synonyms, else a readable identifier."""
        return self._by_identifier(self._described.names.by_owner(len(self)))

    @cached_property
    def values(self) -> Mapping[str, Sequence[tuple[str, str]]]:
        """The sorted predicates and texts that describe each entity, its names among them."""
        return self._by_identifier(self._described.values_by_owner(len(self)))

    @cached_property
    def _columns(self) -> dict[str, Column]:
        return by_predicate(self.literals, self.position)

    @cached_property
    def _described(self) -> Descriptions:
        return describe(self, self._columns)

    def _by_identifier(self, lists: Iterable[list[Any]]) -> dict[str, list[Any]]:
        return {entity: items for entity, items in zip(self.entities, lists, strict=True) if items}

    def __len__(self) -> int:
        return len(self.entities)

    def __repr__(self) -> str:
        return f"Graph({len(self)} entities, {len(self.relations)} relations, {len(self.triples)} triples)"


def literal_columns(graph: Graph) -> Mapping[str, Column]:
    """The literals' texts by predicate, which are sorted."""
    return graph._columns


def described(graph: Graph) -> Descriptions:
    """`graph.names` and `graph.values` by entity number, which is much cheaper."""
    return graph._described


def spelt_edges(graph: Graph) -> Iterator[tuple[str, str, str]]:
    """The edges by identifier."""
    entities, relations = graph.entities, graph.relations
    return ((entities[h], relations[r], entities[t]) for h, r, t in graph.triples.tolist())


def spelt_times(graph: Graph) -> Iterator[TimedEdge]:
    """The timed edges by identifier."""
    entities, relations = graph.entities, graph.relations
    return (
        (entities[h], relations[r], entities[t], start, end) for h, r, t, start, end in graph.times.tolist()
    )


def predicates_of(graph: Graph) -> set[str]:
    """Those of the edges and of the literals."""
    return {*graph.relations, *literal_columns(graph)}


def moved_to(side: Side, graph: Graph) -> Graph:
    """The graph as it would be numbered had it been read for that side."""
    return reordered(graph, _hash_order(side, graph.entities), _hash_order(side, graph.relations))


def reordered(graph: Graph, entities: list[str], relations: list[str]) -> Graph:
    entity, relation = new_places(graph.entities, entities), new_places(graph.relations, relations)
    triples, times = (
        unique_rows(np.c_[entity[rows[:, 0]], relation[rows[:, 1]], entity[rows[:, 2]], rows[:, 3:]])
        for rows in (graph.triples, graph.times)
    )
    return replace(graph, entities=entities, relations=relations, triples=triples, times=times)


def places_of(graph: Graph, entities: Iterable[str]) -> np.ndarray:
    """Their numbers, sorted."""
    return np.sort(_places(list(entities), graph.position))


def subgraph(graph: Graph, places: np.ndarray) -> Graph:
    """The entities at these sorted places, and the edges among them. All relations stay."""
    entities, inward = [graph.entities[place] for place in places.tolist()], np.full(len(graph), -1)
    inward[places] = np.arange(len(places))
    literals: Sequence[Literal]
    if isinstance(graph.literals, Cells):
        kept = ((p, column.where(inward[column.owners] >= 0)) for p, column in graph._columns.items())
        literals = Cells(entities, {p: column.moved(inward) for p, column in kept if column})
    else:
        literals = [literal for literal in graph.literals if inward[graph.position[literal.entity]] >= 0]
    types = [stated for stated in graph.types if inward[graph.position[stated[0]]] >= 0]
    ids = {key: entity for key, entity in graph.ids.items() if inward[graph.position[entity]] >= 0}
    triples, times = (rows[(inward[rows[:, :3:2]] >= 0).all(1)] for rows in (graph.triples, graph.times))
    for rows in (triples, times):
        rows[:, :3:2] = inward[rows[:, :3:2]]
    return replace(
        graph, entities=entities, triples=triples, times=times, ids=ids, literals=literals, types=types
    )


def with_roles(graph: Graph, name_roles: Mapping[str, str], styles: Mapping[str, Style]) -> Graph:
    """As `replace`, which would sort the literals again."""
    copy = Graph(
        graph.entities,
        graph.relations,
        graph.triples,
        graph.ids,
        is_table=graph.is_table,
        name_roles=name_roles,
        styles=styles,
        times=graph.times,
    )
    vars(copy).update(
        literals=graph.literals, types=graph.types, position=graph.position, _columns=graph._columns
    )
    return copy


def of_columns(
    columns: dict[str, Column], count: int, name_roles: Mapping[str, str], styles: Mapping[str, Style]
) -> Graph:
    """So many records, with no identifiers and no edges. They serve only to be compared."""
    graph = Graph([""] * count, [], np.zeros((0, 3), np.int64), name_roles=name_roles, styles=styles)
    vars(graph).update(_columns=columns)
    return graph


def with_texts(graph: Graph, respell: Callable[[str], str]) -> Graph:
    """The same entities with their text spelt otherwise, the names that identifiers give included."""
    respell = cache(respell)

    def respelt(column: Column, keep_order: bool = False) -> Column:
        return column.respelt(list(map(respell, column.texts)), keep_order)

    names, values = described(graph)
    values = {predicate: respelt(column) for predicate, column in values.items()}
    copy = with_descriptions(graph, Descriptions(respelt(names, keep_order=True), values))
    if isinstance(graph.literals, Cells):
        columns = {predicate: respelt(column) for predicate, column in graph.literals.columns.items()}
        vars(copy).update(literals=replace(graph.literals, columns=columns))
    else:
        vars(copy).update(
            literals=[literal._replace(text=respell(literal.text)) for literal in graph.literals]
        )
    del vars(copy)["_columns"]
    return copy


def with_descriptions(graph: Graph, descriptions: Descriptions) -> Graph:
    """The same entities with these names and values, whatever their literals would give."""
    copy = with_roles(graph, graph.name_roles, graph.styles)
    vars(copy).update(_described=descriptions)
    return copy


def new_places(old: Sequence[str], new: Sequence[str]) -> np.ndarray:
    """Where each identifier of the `old` order stands in the `new` one."""
    return _places(old, _positions(new))


def _hash_order(side: Side, identifiers: Iterable[str]) -> list[str]:
    """Benchmark files give the answer away by line order and id arithmetic; a hash hides both."""
    distinct = list(dict.fromkeys(identifiers))
    digests = b"".join([hashlib.blake2b(f"{side}\t{text}".encode()).digest()[:8] for text in distinct])
    return objects(distinct)[np.argsort(np.frombuffer(digests, ">u8").astype(np.uint64))].tolist()


def _in_order(statements: Iterable[Any]) -> list[Any]:
    """Sorted and distinct. A set would shuffle them first, and most come sorted."""
    return list(map(itemgetter(0), groupby(sorted(statements))))


def _positions(identifiers: Sequence[str]) -> dict[str, int]:
    return dict(zip(identifiers, count()))


def _places(identifiers: Sequence[str], position: Mapping[str, int]) -> np.ndarray:
    return np.fromiter(map(position.__getitem__, identifiers), np.int64, len(identifiers))
