"""The rounds in which a consensus is reached. On large graphs, they leave out what is settled."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from kgzoo.arrays import without
from kgzoo.compute.search.embeddings import Embeddings
from kgzoo.compute.search.index import THOROUGH, THRIFTY
from kgzoo.compute.search.score_matrix import is_approximate
from kgzoo.graph.pair import GraphPair, Pools
from kgzoo.matching.comparisons.base import Round, Search, distinct_pairs, no_pairs
from kgzoo.matching.comparisons.registry import Evidence
from kgzoo.matching.consensus import UNCONSTRAINED, Consensus, Constraints, balance, measure
from kgzoo.progress import steps

SHARPNESS = (0.6, 1.2)
"""Scores count this much in the first round and in the last, so that early mistakes can be undone."""
CANDIDATE_FLOOR = 1e-3
"""Pairs believed above this stay candidates."""
SETTLING_SHARPNESS = 1.0
"""In the rounds that have only the neighbours' proposals. A lower one settles the same pairs later."""
LEAST_GAIN = 0.05
"""A round that settles less of what is open ends its stage."""
MOSTLY_SETTLED = 0.75
"""With less of the left side settled, the rounds after the search for candidates are all played."""
WITH_RIVALS = 1_000
"""So many plain matches are sought like the rest, since their runners-up teach the weights."""
ENOUGH_PLAIN_MATCHES = 5_000
"""These teach the signals what rounds would, so that the last one is enough."""


def reach_consensus(
    embeddings: Embeddings,
    pair: GraphPair,
    pools: Pools,
    evidence: Evidence | None = None,
    constraints: Constraints = UNCONSTRAINED,
    after_round: Callable[[Consensus], None] | None = None,
) -> Consensus:
    """Match the pools' unseeded entities, starting from the pair's training links, if it has any.

    The `evidence` is by default that of the structure and the vectors.
    """
    rounds = _Rounds(embeddings, pair, pools, evidence or Evidence(pair), constraints)
    if all(map(len, rounds.whole.pools)):
        schedule = rounds.thrifty() if rounds.is_large else rounds.thorough()
        for sharpness in steps(schedule, "Matching", "round"):
            rounds.play(sharpness)
            if after_round:
                after_round(rounds.state)
    return rounds.state


class _Rounds:
    """`search` is among the entities that are neither seeded nor in the [2, S] `settled` pairs."""

    def __init__(
        self, embeddings: Embeddings, pair: GraphPair, pools: Pools, evidence: Evidence, rules: Constraints
    ) -> None:
        self.graph, self.signals, self.constraints = evidence.graph, evidence.signals, rules
        pools = self._still_open(pools, pair.train)
        self.is_large = is_approximate(pools)
        self.effort = THRIFTY if self.is_large else THOROUGH
        self.search = self.whole = Search(
            self.graph, pools, embeddings, self.effort, np.random.default_rng(0)
        )
        self.state = Consensus(self.graph, pair.train, no_pairs(), {}, np.zeros(0), np.zeros(0))
        self.settled, self.shortlisted = no_pairs(), no_pairs()

    def thorough(self) -> Iterator[float]:
        """The sharpness of each round that is to be played."""
        self._shortlist()
        yield from np.linspace(*SHARPNESS, self.effort.rounds)

    def thrifty(self) -> Iterator[float]:
        """The sharpness of each round for large graphs. The last round weighs the settled pairs again."""
        plain = self._allowed(np.hstack([signal.plain_matches(self.search) for signal in self.signals]))
        self._settle(np.delete(plain, slice(None, None, 1 + plain.shape[1] // WITH_RIVALS), axis=1))
        is_gaining = len(self.state.seeds) and self.graph.has_edges
        while is_gaining and all(map(len, self.search.pools)):
            yield SETTLING_SHARPNESS
            is_gaining = self._settle_the_sure() >= LEAST_GAIN
        self._shortlist()
        if plain.shape[1] < ENOUGH_PLAIN_MATCHES:
            for sharpness in np.linspace(*SHARPNESS, self.effort.rounds)[:-1]:
                yield sharpness
                gain = self._settle_the_sure()
                if gain < LEAST_GAIN and self.settled.shape[1] > MOSTLY_SETTLED * len(self.whole.pools[0]):
                    break
        self.search = self.whole
        yield SHARPNESS[1]

    def play(self, sharpness: float) -> None:
        seeds, hopeful = self.state.seeds, self.state.pairs[:, self.state.beliefs > CANDIDATE_FLOOR]
        # On a large graph, one round's points take gigabytes, so they go before the next are made.
        self.state = replace(self.state, seeds=np.r_[seeds, self.settled.T], points={})
        so_far = Round(self.search, self.state.belief_matrix(), self.state.links)
        candidates = [
            self.shortlisted,
            hopeful,
            self.settled,
            *(signal.propose(so_far) for signal in self.signals),
        ]
        pairs = self._allowed(
            distinct_pairs([self._among_open(candidate) for candidate in candidates], self.graph.entity_count)
        )
        points, scores = measure(self.signals, pairs, so_far)
        one_to_one, step_count = self.constraints.one_to_one, self.effort.balancing_steps
        beliefs = balance(pairs, sharpness * scores, self.graph.entity_count, one_to_one, step_count)
        self.state = Consensus(self.graph, seeds, pairs, points, scores, beliefs)

    def _shortlist(self) -> None:
        if all(map(len, self.search.pools)):
            found = [signal.shortlist(self.search) for signal in self.signals]
            self.shortlisted = distinct_pairs(found, self.graph.entity_count)

    def _settle_the_sure(self) -> float:
        """Returns their share of the smaller side's open entities."""
        sure, open_count = self.state.surest.T, min(map(len, self.search.pools))
        self._settle(sure)
        return sure.shape[1] / max(1, open_count)

    def _settle(self, pairs: np.ndarray) -> None:
        self.settled = np.c_[self.settled, pairs]
        self.search = self.search.among(self._still_open(self.search.pools, pairs))
        self.state = self.state.among(self.search.is_open[self.state.pairs].all(0))

    def _still_open(self, pools: Pools, taken: np.ndarray) -> Pools:
        return without(pools[0], taken), without(pools[1], taken) if self.constraints.one_to_one else pools[1]

    def _among_open(self, pairs: np.ndarray) -> np.ndarray:
        return pairs if self.search is self.whole else pairs[:, self.search.is_open[pairs].all(0)]

    def _allowed(self, pairs: np.ndarray) -> np.ndarray:
        allowed = self.constraints.allowed
        return np.ascontiguousarray(pairs[:, allowed(pairs)]) if allowed else pairs
