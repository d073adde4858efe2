"""A user's inputs, checked and numbered: what `align` is asked to solve."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from kgzoo.graph.graph import Graph
from kgzoo.graph.ontology import Terms
from kgzoo.graph.pair import GraphPair, no_links
from kgzoo.linking.classes import members
from kgzoo.linking.decisions import Decisions
from kgzoo.linking.rules import Comparison, Rule
from kgzoo.linking.spelling import Pair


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
        rules = tuple(Rule.read(text, pair) for text in must_agree)
        return cls(pair, no_links(), no_links(), members(types, pair.graphs), one_to_one, rules).under(
            decisions
        )

    def under(self, decisions: Decisions) -> Self:
        """The same with other decisions. What was worked out of the graphs is kept."""
        pair, problem = self.pair, copy(self)
        vars(problem).update(
            pair=replace(pair, train=pair.number(decisions.seeds + decisions.confirmed)),
            seeds=pair.number(decisions.seeds),
            rejected=pair.number(decisions.rejected),
        )
        return problem

    @cached_property
    def terms(self) -> Terms:
        return Terms.of(self.pair)

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return [Comparison(rule, self.pair) for rule in self.rules]

    def identify(self, left: int, right: int) -> Pair:
        return self.pair.entities[left], self.pair.entities[right]

    def name(self, entity: int) -> str:
        """The name to show, which is empty for a nameless entity."""
        return self._graph_of(entity).names.get(self.pair.entities[entity], [""])[0]

    def _graph_of(self, entity: int) -> Graph:
        return self.pair.left if entity < len(self.pair.left) else self.pair.right
