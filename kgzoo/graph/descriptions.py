"""A graph's names and values, as linking reads them."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from kgzoo.graph.identifiers import is_iri, is_opaque, last_part
from kgzoo.graph.literals import PATH_JOINT
from kgzoo.graph.words import words

if TYPE_CHECKING:
    from kgzoo.graph.graph import Graph

MAX_NAME_LENGTH = 200
"""Longer text under a name's predicate is a description."""
SERIES_SHARE = 0.05
"""Identifiers are serial numbers if this share of the subjects differs only in its digits."""
_NAME = re.compile(r"label|name|title|synonym|^nom$|^nombre$|^titre$|^titel$|^bezeichnung$", re.IGNORECASE)
_NAME_PART = re.compile(r"(first|given|fore|middle|last|family|sur|vor|nach)[ _-]?name", re.IGNORECASE)
_NUMBER = re.compile(r"[\da-f]{8}[\da-f-]{8,}|\d+", re.IGNORECASE)


def describe(graph: "Graph") -> tuple[dict[str, list[str]], dict[str, list[tuple[str, str]]]]:
    """By identifier: the names, the one to show first, and the sorted (predicate, text) values."""
    subjects = subjects_of(graph)
    to_leaves = _edges_to_leaves(graph, subjects) if graph.is_table else []
    readable = _readable_identifiers(graph, subjects, to_leaves)

    values = defaultdict(set)
    for literal in graph.literals:
        if text := literal.text.strip():
            values[literal.entity].add((literal.predicate, text))
    # In a table, an object that nothing is said about may well be a value, so it also counts as one.
    for entity, predicate, leaf in to_leaves:
        if leaf in readable and not is_iri(leaf):
            values[entity].add((predicate, leaf))

    names = {
        entity: found
        for entity, stated in values.items()
        if (found := _stated_names(sorted(stated), graph.name_roles))
    }
    for entity, text in readable.items():
        if entity not in names:
            names[entity] = [text]
            values[entity].add(("identifier", text))
    return names, {entity: sorted(found) for entity, found in values.items()}


def subjects_of(graph: "Graph") -> set[str]:
    """The entities that the graph says something about."""
    heads = {graph.entities[head] for head in np.unique(graph.triples[:, 0]).tolist()}
    return heads | {statement[0] for statement in chain(graph.literals, graph.types)}


def _edges_to_leaves(graph: "Graph", subjects: set[str]) -> list[tuple[str, str, str]]:
    entities = graph.entities
    is_leaf = np.array([entity not in subjects for entity in entities], bool)
    rows = graph.triples[is_leaf[graph.triples[:, 2]]].tolist()
    return [(entities[head], graph.relations[relation], entities[tail]) for head, relation, tail in rows]


@cache
def name_role(predicate: str) -> str:
    """A label behind a blank node names its owner only if the way there says so, as a synonym's does."""
    first_step = last_part(predicate.partition(PATH_JOINT)[0].strip("<>"))
    if _NAME_PART.search(first_step):
        return "part"
    return "name" if _NAME.search(first_step) else "value"


def role_of(predicate: str, roles: Mapping[str, str]) -> str:
    """The role that a graph's `name_roles` give the predicate, else the one that its own words do."""
    return roles.get(predicate) or name_role(predicate)


def _stated_names(values: list[tuple[str, str]], roles: Mapping[str, str]) -> list[str]:
    def role(predicate: str) -> str:
        return role_of(predicate, roles)

    # A name stated directly comes before one behind a blank node.
    whole = sorted((PATH_JOINT in predicate, text) for predicate, text in values if role(predicate) == "name")
    parts = " ".join(text for predicate, text in values if role(predicate) == "part")
    names = dict.fromkeys([parts, *(text for _, text in whole)])
    return [name for name in names if words(name) and len(name) <= MAX_NAME_LENGTH]


def _readable_identifiers(
    graph: "Graph", subjects: set[str], to_leaves: list[tuple[str, str, str]]
) -> dict[str, str]:
    """The text of those identifiers that are not serial numbers, which agree between graphs by chance."""
    texts = {
        entity: last_part(entity.strip("<>")) if is_iri(entity) or not graph.is_table else entity
        for entity in graph.entities
    }
    shapes = {entity: _NUMBER.sub("0", entity) for entity in graph.entities}
    series = Counter(shapes[entity] for entity in subjects if _NUMBER.search(texts[entity]))
    serial_shapes = {
        shape for shape, count in series.items() if count >= max(2, SERIES_SHARE * len(subjects))
    }
    codes = {entity for entity, shape in shapes.items() if shape in serial_shapes}
    opaque = {entity for entity, text in texts.items() if is_opaque(text)}
    if len((codes | opaque) & subjects) > len(subjects) / 2:
        codes |= opaque

    # A code of a kind that the graph never describes belongs to the outside world: a year, an ISBN, an IRI.
    own_shapes = {shapes[entity] for entity in subjects}
    own_codes = {entity for entity in codes if shapes[entity] in own_shapes}
    if len(own_codes) < len(graph):
        own_codes -= _numbers_used_as_values(graph, to_leaves)
    return {entity: text for entity, text in texts.items() if entity not in own_codes and words(text)}


def _numbers_used_as_values(graph: "Graph", to_leaves: list[tuple[str, str, str]]) -> set[str]:
    """The numbers that a predicate leads to if it leads to leaves alone."""
    edge_counts = dict(zip(graph.relations, np.bincount(graph.triples[:, 1]).tolist(), strict=False))
    leaf_counts = Counter(predicate for _, predicate, _ in to_leaves)
    return {
        leaf
        for _, predicate, leaf in to_leaves
        if leaf.isdigit() and leaf_counts[predicate] == edge_counts[predicate]
    }
