"""What RDF's own vocabularies say about which terms can be the same."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from kgzoo.graph.descriptions import foreign_entities, namespace, subjects_of
from kgzoo.graph.graph import Graph, predicates_of, spelt_edges
from kgzoo.graph.pair import GraphPair

W3C = ("http://www.w3.org/", "https://www.w3.org/")
OTHER, CLASS, PROPERTY, ONTOLOGY = range(4)
SUCCESSOR_PREDICATES = ("/IAO_0100001", "/isReplacedBy", "/supersededBy", "#replacedBy", "#replaced_by")
"""How OBO, Dublin Core and schema.org name what has taken a retired term's place."""
_KIND_OF_ENDS = {"#subClassOf": CLASS, "#subPropertyOf": PROPERTY}


class Terms(NamedTuple):
    """[N] marks on the `entities` of a pair."""

    entities: np.ndarray
    kinds: np.ndarray
    is_replaced: np.ndarray
    is_standard: np.ndarray
    is_foreign: np.ndarray
    is_borrowed: np.ndarray

    @classmethod
    def of(cls, pair: GraphPair) -> Self:
        return cls(
            np.array(pair.entities, object),
            np.concatenate([_kinds(graph) for graph in pair.graphs]),
            np.concatenate([_marks(graph, set(successors(graph))) for graph in pair.graphs]),
            np.array([entity.startswith(W3C) for entity in pair.entities], bool),
            np.concatenate([_marks(graph, foreign_entities(graph)) for graph in pair.graphs]),
            np.concatenate([_marks(graph, _borrowed(graph)) for graph in pair.graphs]),
        )

    def can_match(self, pairs: np.ndarray) -> np.ndarray:
        """A class is not a property, and a term that has been replaced is no partner for a living one."""
        left, right = self.kinds[pairs]
        return ((left == right) | (left == OTHER) | (right == OTHER)) & np.equal(*self.is_replaced[pairs])

    def are_vocabulary(self, pairs: np.ndarray) -> np.ndarray:
        """Both graphs only use these. Such a match is evidence for others, and no find."""
        is_shared = self.is_borrowed[pairs].all(0)
        is_shared[is_shared] = np.equal(*self.entities[pairs[:, is_shared]])
        return is_shared | self.is_standard[pairs].any(0) | self.is_foreign[pairs].all(0)


def successors(graph: Graph) -> dict[str, str]:
    """For each retired term, the term of the graph that replaces it. OBO may name that as text."""
    if not any(predicate.endswith(SUCCESSOR_PREDICATES) for predicate in predicates_of(graph)):
        return {}
    stated = [literal[:3] for literal in graph.literals if literal.predicate.endswith(SUCCESSOR_PREDICATES)]
    if any(relation.endswith(SUCCESSOR_PREDICATES) for relation in graph.relations):
        stated += [edge for edge in spelt_edges(graph) if edge[1].endswith(SUCCESSOR_PREDICATES)]
    described, found = subjects_of(graph) if stated else set(), {}
    for retired, _, named in sorted(stated):
        for successor in (named, namespace(retired) + named.replace(":", "_")):
            if successor in described and successor != retired:
                found[retired] = successor
    return found


def with_inherited_names(graph: Graph) -> Graph:
    """A successor also answers to the labels of the terms that it replaces."""
    heirs = successors(graph)
    inherited = []
    for literal in graph.literals if heirs else ():
        if literal.entity in heirs and literal.is_label:
            heir, passed = literal.entity, set()
            while heir in heirs and heir not in passed:
                passed.add(heir)
                heir = heirs[heir]
            text = literal.text.removeprefix("obsolete ")
            inherited.append(literal._replace(entity=heir, predicate="kgzoo:retired-name", text=text))
    return replace(graph, literals=[*graph.literals, *inherited]) if inherited else graph


def _kinds(graph: Graph) -> np.ndarray:
    kinds = np.full(len(graph), OTHER)
    for number, relation in enumerate(graph.relations):
        if relation.startswith(W3C) and (kind := _KIND_OF_ENDS.get(relation[relation.rfind("#") :])):
            kinds[graph.triples[graph.triples[:, 1] == number][:, ::2]] = kind
    for entity, stated in graph.types:
        if stated.startswith(W3C):
            for ending, kind in (("#Class", CLASS), ("Property", PROPERTY), ("#Ontology", ONTOLOGY)):
                if stated.endswith(ending):
                    kinds[graph.position[entity]] = kind
    return kinds


def _borrowed(graph: Graph) -> set[str]:
    """The classes and properties from another namespace than the graph's main one."""
    terms = [graph.entities[entity] for entity in np.flatnonzero(_kinds(graph))]
    spaces = Counter(map(namespace, sorted(subjects_of(graph)) if terms else ()))
    main = [space for space, _ in spaces.most_common(1)]
    return {term for term in terms if namespace(term) not in main}


def _marks(graph: Graph, entities: set[str]) -> np.ndarray:
    marks = np.zeros(len(graph), bool)
    marks[[graph.position[entity] for entity in entities]] = True
    return marks
