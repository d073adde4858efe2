"""Any number of sources as one graph, whose entities are compared with each other."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from kgzoo.arrays import spans, starts, unique_rows
from kgzoo.graph.columns import Column, tagged
from kgzoo.graph.descriptions import Descriptions
from kgzoo.graph.fields import (
    NAME,
    Field,
    columns_of,
    fields_of,
    keep_fields,
    name_column,
    pooled,
    read_field,
    repeats_names,
    title_of,
)
from kgzoo.graph.graph import LEFT, Graph, described, with_descriptions
from kgzoo.graph.pair import GraphPair
from kgzoo.text.typed_values import Style, read_column
from kgzoo.text.words import words

NOTHING = Graph.from_triples(LEFT, ())
COPIES = 3
"""A value that so many records have may still be one thing's own."""
USUAL = 0.5
"""Records agree in a field if this share of them has one value there."""
MOST_FIELDS = 0.75
"""Duplicates agree in this share of their other fields. Records that only share placeholders do not."""
SOME_FIELDS = 0.25
"""That share, for a value of many words, which is seldom a placeholder."""
MANY_WORDS = 5


@dataclass(frozen=True, eq=False)
class OneGraph(GraphPair):
    """A pair whose two sides are both all of its left graph. The right one is empty."""

    origins: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    """[N] Each entity's source, in rising order."""

    @property
    def sides(self) -> tuple[np.ndarray, np.ndarray]:
        return np.arange(len(self.left)), np.arange(len(self.left))

    @cached_property
    def sources(self) -> list[np.ndarray]:
        """The numbers of each source's entities."""
        return np.split(self.sides[0], starts(self.origins, 0)[1:-1])


@dataclass(frozen=True, eq=False)
class Numbering:
    """One numbering of all sources' entities. It comes from their content, so no order of the input shows."""

    order: list[int]
    """The places of the graphs, as they follow each other in the numbering."""
    numbers: list[np.ndarray]
    """For each graph as it was given, the number of each of its entities."""

    @classmethod
    def of(cls, graphs: Sequence[Graph], names: Sequence[str]) -> Self:
        """Only where the content is the same do identifiers, and then the sources' `names`, decide."""
        keys = [[_key(graph, entity) for entity in graph.entities] for graph in graphs]
        ranked = [sorted(range(len(key)), key=key.__getitem__) for key in keys]

        def rank(place: int) -> tuple[object, ...]:
            contents, identifiers = zip(*(keys[place][entity] for entity in ranked[place]), strict=True)
            return len(contents), contents, identifiers, names[place]

        order = sorted(range(len(graphs)), key=rank)
        first = dict(zip(order, np.cumsum([0, *(len(graphs[place]) for place in order)]), strict=False))
        return cls(order, [first[place] + np.argsort(ranks) for place, ranks in enumerate(ranked)])

    @classmethod
    def as_given(cls, graphs: Sequence[Graph]) -> Self:
        """One graph after the other, as in a `GraphPair`."""
        ends = np.cumsum([len(graph) for graph in graphs])
        return cls(list(range(len(graphs))), np.split(np.arange(ends[-1]), ends[:-1]))

    @cached_property
    def origins(self) -> np.ndarray:
        """[N] Each entity's source, as a place in `order`."""
        return np.repeat(np.arange(len(self.order)), [len(self.numbers[place]) for place in self.order])

    def arranged(self, values: Sequence[Sequence[object] | np.ndarray], kind: type = object) -> np.ndarray:
        """[N] from a value for each entity of each graph."""
        arranged: np.ndarray = np.empty(len(self.origins), kind)
        for numbers, graph_values in zip(self.numbers, values, strict=True):
            arranged[numbers] = np.fromiter(graph_values, kind, len(graph_values))
        return arranged

    def unite(self, graphs: Sequence[Graph]) -> OneGraph:
        """Its identifiers are the numbers. Relations of one identifier, and fields of one title, are one."""
        entities = [str(number) for number in range(len(self.origins))]
        relations = sorted({relation for graph in graphs for relation in graph.relations})
        triples, literals, types, names, values = [], [], [], [], defaultdict(list)
        for graph, numbers in zip(graphs, self.numbers, strict=True):
            heads, kinds, tails = graph.triples.T
            shared_kinds = np.searchsorted(np.array(relations, object), np.array(graph.relations, object))
            triples.append(np.c_[numbers[heads], shared_kinds[kinds], numbers[tails]])
            new = {
                old: entities[number] for old, number in zip(graph.entities, numbers.tolist(), strict=True)
            }
            literals += [literal._replace(entity=new[literal.entity]) for literal in tagged(graph.literals)]
            types += [(new[entity], kind) for entity, kind in graph.types]
            names.append(name_column(graph).moved(numbers))
            for predicate, column in described(graph).values.items():
                values[predicate].append(column.moved(numbers))
        roles = {
            predicate: role for place in self.order for predicate, role in graphs[place].name_roles.items()
        }
        edges = unique_rows(np.concatenate(triples))
        styles = {
            predicate: style for place in self.order for predicate, style in graphs[place].styles.items()
        }
        bare = Graph(
            entities, relations, edges, literals=literals, types=types, name_roles=roles, styles=styles
        )
        joined = {predicate: Column.joined(values[predicate]) for predicate in sorted(values)}
        union = with_descriptions(bare, Descriptions(Column.joined(names), joined))
        keep_fields(union, self._fields(graphs))
        return OneGraph("your sources", union, NOTHING, origins=self.origins)

    def _fields(self, graphs: Sequence[Graph]) -> list[Field]:
        by_title = defaultdict(list)
        for place in self.order:
            for source_field in fields_of(graphs[place]):
                if repeats_names(graphs[place], source_field):
                    continue
                title = pooled_title(source_field.predicate)
                owners = self.numbers[place][source_field.owners]
                # The names have lost their own source's placeholders already.
                by_title[title].append(
                    replace(source_field, entity_count=len(self.origins), owners=owners, placeholders=set())
                )
        return [pooled(by_title[title]) for title in sorted(by_title)]


@lru_cache(1024)
def pooled_title(predicate: str) -> str:
    """Fields of different sources that have the same one are one field."""
    return NAME if predicate == NAME else "".join(words(title_of(predicate))) or title_of(predicate)


def _key(graph: Graph, entity: str) -> tuple[bytes, bytes]:
    texts = ascii(graph.values.get(entity, ())), ascii(entity)
    content, identifier = (hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return content, identifier


def fields_with_repeats(graph: Graph) -> list[Field]:
    """As `fields_of`, but a frequent value stays if its records agree in most other fields too."""
    columns = list(columns_of(graph))
    fields = [read_field(*column, len(graph), copies=COPIES) for column in columns]
    holders = [
        _holders(field, cells, style) for field, (_, cells, style) in zip(fields, columns, strict=True)
    ]
    whole = [
        read_field(*column, len(graph), by_spelling.keys(), COPIES) if by_spelling else field
        for field, column, by_spelling in zip(fields, columns, holders, strict=True)
    ]
    for place, by_spelling in enumerate(holders):
        others = [field for field in whole if field is not whole[place] and not repeats_names(graph, field)]
        if real := {
            spelling
            for spelling, entities in by_spelling.items()
            if _are_one(spelling, np.unique(entities), others)
        }:
            fields[place] = read_field(*columns[place], len(graph), real, COPIES)
    return fields


def _holders(field: Field, column: Column, style: Style | None) -> dict[str, list[int]]:
    """The entities that have each of the spellings that were left out."""
    holders = defaultdict(list)
    if field.placeholders:
        spellings = read_column(column.texts, style)[1]
        for owner, value in zip(column.owners.tolist(), column.values.tolist(), strict=True):
            if column.texts[value] in field.placeholders:
                holders[spellings[value]].append(owner)
    return holders


def _are_one(shared: str, entities: np.ndarray, fields: Sequence[Field]) -> bool:
    stated = (field.values[spans(field.start, entities)[1]] for field in fields)
    agreeing = [
        np.bincount(values).max() >= USUAL * len(values)
        for values in stated
        if len(values) >= USUAL * len(entities)
    ]
    return sum(agreeing) >= (SOME_FIELDS if len(shared.split()) >= MANY_WORDS else MOST_FIELDS) * len(
        agreeing
    )
