"""A user's inputs, checked and numbered: what `align` is asked to solve."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from kgzoo.errors import KgzooError
from kgzoo.formats.iris import DEFAULT_BASES
from kgzoo.graph.graph import LEFT, SIDES, Graph, Side
from kgzoo.graph.ontology import Terms
from kgzoo.graph.pair import GraphPair
from kgzoo.linking.classes import members
from kgzoo.linking.decisions import Decisions
from kgzoo.linking.rules import Comparison, Rule
from kgzoo.linking.spelling import Pair, advice, as_known


@dataclass(frozen=True, eq=False)
class Problem:
    """`pair.train` holds the `seeds` and the confirmed links. Links are [n, 2] entity numbers."""

    pair: GraphPair
    seeds: np.ndarray
    rejected: np.ndarray
    wanted: np.ndarray
    """[N] marks for the entities to answer for."""
    one_to_one: bool
    rules: tuple[Rule, ...] = ()

    @classmethod
    def pose(
        cls,
        left: Graph,
        right: Graph,
        decisions: Decisions,
        types: Sequence[str],
        one_to_one: bool,
        must_agree: Sequence[str] = (),
    ) -> Self:
        pair = GraphPair("your graphs", left, right)
        pair = replace(pair, train=pair.number(decisions.seeds + decisions.confirmed))
        seeds, rejected = pair.number(decisions.seeds), pair.number(decisions.rejected)
        rules = tuple(Rule.read(text, pair) for text in must_agree)
        return cls(pair, seeds, rejected, members(types, pair), one_to_one, rules)

    @cached_property
    def terms(self) -> Terms:
        return Terms.of(self.pair)

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return [Comparison(rule, self.pair) for rule in self.rules]

    def identify(self, left: int, right: int) -> Pair:
        return self.pair.entities[left], self.pair.entities[right]

    def find(self, side: Side, identifier: str) -> int:
        graph, first = (self.pair.left, 0) if side == LEFT else (self.pair.right, len(self.pair.left))
        (identifier,) = as_known([identifier], graph.position, DEFAULT_BASES[SIDES.index(side)])
        if identifier not in graph.position:
            raise KgzooError(
                f"The {side} graph has no entity {identifier!r}; {advice(identifier, graph.entities)}."
            )
        return first + graph.position[identifier]

    def name(self, entity: int) -> str:
        """The name to show, which is empty for a nameless entity."""
        return self._graph_of(entity).names.get(self.pair.entities[entity], [""])[0]

    def label(self, side: Side, identifier: str) -> str:
        return self.name(self.find(side, identifier)) or identifier

    def values(self, entity: int) -> Sequence[tuple[str, str]]:
        return self._graph_of(entity).values.get(self.pair.entities[entity], ())

    def _graph_of(self, entity: int) -> Graph:
        return self.pair.left if entity < len(self.pair.left) else self.pair.right
