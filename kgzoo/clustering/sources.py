"""The sources that are to be clustered, in one numbering."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np

from kgzoo.formats.cluster_files import Key, Statement
from kgzoo.formats.graphs import Reading
from kgzoo.graph.descriptions import subjects_of
from kgzoo.graph.graph import LEFT, Graph, reordered
from kgzoo.graph.ontology import Terms
from kgzoo.graph.pair import GraphPair
from kgzoo.graph.union import NOTHING, Numbering
from kgzoo.linking.align import prepare_graph
from kgzoo.linking.name_columns import name_roles_among
from kgzoo.linking.same_as import same_as_edges, without_edges

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Sources:
    names: Sequence[str]
    graphs: Sequence[Graph]

    @classmethod
    def prepare(
        cls, names: Sequence[str], readings: Sequence[Reading], are_clean: bool
    ) -> tuple[Self, list[Statement]]:
        """The sources, and the links that they state by `sameAs`, which are taken out of them."""
        graphs, links = zip(*_split_off_same_as(names, [reading.graph for reading in readings]), strict=True)
        roles = name_roles_among(readings, are_clean)
        return cls(names, list(map(prepare_graph, readings, graphs, roles))), sorted(set(chain(*links)))

    @cached_property
    def numbering(self) -> Numbering:
        return Numbering.of(self.graphs, self.names)

    @cached_property
    def keys(self) -> list[Key]:
        """By number."""
        named = zip(self.names, self.graphs, strict=True)
        return self.numbering.arranged(
            [[(name, own) for own in graph.entities] for name, graph in named]
        ).tolist()

    @cached_property
    def number(self) -> dict[Key, int]:
        return {key: number for number, key in enumerate(self.keys)}

    def in_numbered_order(self, place: int) -> Graph:
        """The graph at this place, with its entities in the order of their numbers."""
        graph = self.graphs[place]
        entities = [graph.entities[entity] for entity in np.argsort(self.numbering.numbers[place])]
        return reordered(graph, entities, graph.relations)

    @cached_property
    def terms(self) -> Terms:
        by_source = [Terms.of(GraphPair("", graph, NOTHING)) for graph in self.graphs]
        order = np.argsort(np.concatenate(self.numbering.numbers))
        return Terms(*(np.concatenate(marks)[order] for marks in zip(*by_source, strict=True)))


def _split_off_same_as(
    names: Sequence[str], graphs: Sequence[Graph]
) -> Iterator[tuple[Graph, list[Statement]]]:
    """A statement about something that no source describes stays, as evidence."""
    stated = list(map(same_as_edges, graphs))
    described = dict(zip(names, map(subjects_of, graphs), strict=True)) if any(stated) else {}
    for name, graph, edges in zip(names, graphs, stated, strict=True):
        found = {
            (edge, other) for edge in edges for other, subjects in described.items() if edge[2] in subjects
        }
        ends = (sorted([(name, a), (other, b)]) for (a, _, b), other in found)
        links = [Statement(first, second, True) for first, second in ends if first != second]
        yield without_edges(LEFT, graph, {edge for edge, _ in found}), links
