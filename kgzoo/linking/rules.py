"""Hard rules: fields in which two entities must agree to be linked."""

import logging
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from kgzoo.errors import unknown
from kgzoo.graph.columns import Column
from kgzoo.graph.fields import Field, read_field
from kgzoo.graph.graph import SIDES, Graph, Side, predicates_of, spelt_edges
from kgzoo.graph.pair import GraphPair
from kgzoo.matching.comparisons.terms import every_combination
from kgzoo.text.identifiers import last_part
from kgzoo.text.typed_values import DATE, dates_agree
from kgzoo.text.words import composed

logger = logging.getLogger(__name__)


class Rule(NamedTuple):
    """A column or a predicate of each side, as the user named it."""

    left: str
    right: str

    @classmethod
    def read(cls, text: str, pair: GraphPair) -> Self:
        """`COLUMN`, or `LEFT=RIGHT`. Both must exist."""
        left, _, right = text.partition("=")
        rule = cls(text, text) if not right or predicates_named(pair.left, text) else cls(left, right)
        for side, graph, name in zip(SIDES, pair.graphs, rule, strict=True):
            _check(side, graph, name)
        return rule

    def __str__(self) -> str:
        return self.left if self.left == self.right else f"{self.left}={self.right}"


class Comparison:
    """One rule's values. Dates agree if they do as far as both are stated."""

    def __init__(self, rule: Rule, pair: GraphPair) -> None:
        left, right = (field_named(graph, name) for graph, name in zip(pair.graphs, rule, strict=True))
        self.rule, self.has_dates = rule, DATE in (left.kind, right.kind)
        if left.kind != right.kind and set(left.spellings).isdisjoint(right.spellings):
            logger.warning(
                "Warning: %s must agree, but holds a %s on one side and a %s on the other.",
                rule,
                *sorted((left.kind, right.kind)),
            )
        self.start = np.r_[left.start[:-1], len(left.values) + right.start]
        self.cells = np.array([f.spellings[value] for f in (left, right) for value in f.values], object)

    def holds(self, pairs: np.ndarray) -> np.ndarray:
        """[P] marks on the [2, P] pairs that share a value, or of which one has none."""
        places, cells = every_combination(self.start, pairs)
        if self.has_dates:
            agree = np.array([dates_agree(a, b) for a, b in self.cells[cells].T], bool)
        else:
            agree = np.equal(*self._numbers[cells])
        compared, agreeing = (np.bincount(own, minlength=pairs.shape[1]) for own in (places, places[agree]))
        return (compared == 0) | (agreeing > 0)

    def values_of(self, entity: int) -> list[str]:
        return self.cells[self.start[entity] : self.start[entity + 1]].tolist()

    @cached_property
    def _numbers(self) -> np.ndarray:
        return np.unique(self.cells, return_inverse=True)[1]


def field_named(graph: Graph, name: str) -> Field:
    """An edge's value is the name of the entity that it points to."""
    predicates = predicates_named(graph, name)
    stated = [literal[:3] for literal in graph.literals if literal.predicate in predicates]
    for entity, relation, target in spelt_edges(graph) if predicates & set(graph.relations) else ():
        if relation in predicates:
            stated += [(entity, relation, text) for text in graph.names.get(target, [target])]
    return read_field(
        name, Column.of_cells([(graph.position[entity], text) for entity, _, text in stated]), len(graph)
    )


def predicates_named(graph: Graph, name: str) -> set[str]:
    """Those with this name or last part, whatever the case."""

    def folded(text: str) -> str:
        return composed(text).strip().casefold()

    return {p for p in predicates_of(graph) if folded(name) in (folded(p), folded(last_part(p)))}


def _check(side: Side, graph: Graph, name: str) -> None:
    if not predicates_named(graph, name):
        raise unknown(f"{side} column or predicate", name, sorted(predicates_of(graph)), limit=20)
