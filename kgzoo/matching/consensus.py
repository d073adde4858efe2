"""The consensus decoder: two entities are alike if their neighbours are, through relations that agree.

Each round proposes candidates, adds up their signals, and balances the scores into beliefs in which
an entity may stay unmatched. docs/consensus.md has the formulas and the sources of the ideas.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import scipy.sparse as sp

from kgzoo.graph.arrays import starts, without
from kgzoo.graph.pair import GraphPair, Pools
from kgzoo.kernels.consensus import scale_to_one
from kgzoo.search.effort import THOROUGH, THRIFTY
from kgzoo.search.embeddings import Embeddings
from kgzoo.search.score_matrix import is_approximate
from kgzoo.signals.evidence import Evidence
from kgzoo.signals.neighbourhoods import Neighbourhoods
from kgzoo.signals.relations import RelationAgreement
from kgzoo.signals.signal import Feature, Round, Search, Signal, Values, distinct_pairs, no_pairs

NO_MATCH_SCORE = 4.0
"""The points at which a pair is as likely as no match."""
MAJORITY = 0.501
"""A little over one half, so that rounding cannot break a tie between two candidates."""
SHARPNESS = (0.6, 1.2)
"""Scores count this much in the first round and in the last, so that early mistakes can be undone."""
SURE = 0.9
"""An encoder would learn links that are believed less by heart, and add nothing."""
EVIDENCE_FLOOR = 0.05
"""Beliefs above this are the next round's evidence."""
CANDIDATE_FLOOR = 1e-3
"""Pairs believed above this stay candidates."""
WITH_RIVALS = 1_000
"""So many plain matches are sought like the rest, since their runners-up teach the weights."""
ENOUGH_PLAIN_MATCHES = 5_000
"""These teach the signals what rounds would, so that one round is enough."""


@dataclass(frozen=True)
class Constraints:
    """What a consensus must respect. `allowed` marks which of [2, P] pairs may be matched."""

    allowed: Callable[[np.ndarray], np.ndarray] | None = None
    one_to_one: bool = True
    """If not, many left entities may share a right one."""


UNCONSTRAINED = Constraints()


@dataclass(frozen=True, eq=False)
class Consensus:
    """[2, P] candidate `pairs` with each feature's `points`, their `scores` and `beliefs`, each [P].

    An entity's beliefs sum to at most 1, and the rest is the belief that it has no match.
    """

    graph: Neighbourhoods
    seeds: np.ndarray
    pairs: np.ndarray
    points: dict[Feature, np.ndarray]
    scores: np.ndarray
    beliefs: np.ndarray

    @cached_property
    def links(self) -> np.ndarray:
        """The one-to-one [links, 2] believed above one half, seeds included."""
        links = np.r_[self.seeds, self.pairs.T[self.beliefs > MAJORITY]]
        return links[(np.bincount(links.ravel())[links] == 1).all(1)]

    @property
    def surest(self) -> np.ndarray:
        """The new [links, 2] to train on."""
        return self.pairs.T[self.beliefs > SURE]

    @cached_property
    def relations(self) -> RelationAgreement:
        return RelationAgreement(self.graph, self.links)

    def among(self, kept: np.ndarray) -> Self:
        """Only the pairs with these [P] marks."""
        points = {feature: values[kept] for feature, values in self.points.items()}
        return replace(
            self,
            pairs=self.pairs[:, kept],
            points=points,
            scores=self.scores[kept],
            beliefs=self.beliefs[kept],
        )

    def support(self, left: int, right: int) -> np.ndarray:
        """The [links, 2] between neighbours of `left` and of `right`, the most telling first."""
        graph = self.graph
        slots = np.arange(graph.start[left], graph.start[left + 1])
        slots = slots[np.argsort(-graph.weight[slots], kind="stable")]
        images = self._partners[graph.other[slots]]
        shared = np.isin(images, graph.other[graph.start[right] : graph.start[right + 1]])
        return np.c_[graph.other[slots], images][shared]

    def belief_matrix(self) -> sp.csr_array:
        kept = self.beliefs > EVIDENCE_FLOOR
        values = np.r_[np.ones(len(self.seeds)), self.beliefs[kept]].astype(np.float32)
        half = sp.csr_array(
            (values, tuple(np.c_[self.seeds.T, self.pairs[:, kept]])), (self.graph.count,) * 2
        )
        return half + half.T

    @cached_property
    def _partners(self) -> np.ndarray:
        partners = np.full(self.graph.count, -1)
        partners[self.links] = self.links[:, ::-1]
        return partners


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
    evidence = evidence or Evidence(pair)
    graph, signals, one_to_one = evidence.graph, evidence.signals, constraints.one_to_one
    left, right = _still_open(pools, pair.train, one_to_one)
    state = Consensus(graph, pair.train, no_pairs(), {}, np.zeros(0), np.zeros(0))
    if not (len(left) and len(right)):
        return state
    effort = THRIFTY if is_approximate((left, right)) else THOROUGH
    search = Search(graph, (left, right), embeddings, effort, np.random.default_rng(0))
    plain = _plain_matches(signals, search, constraints) if effort is THRIFTY else no_pairs()
    if plain.size:
        search = replace(search, pools=_still_open(search.pools, plain, one_to_one))
        state = replace(state, pairs=plain, beliefs=np.ones(plain.shape[1]))
    shortlists = [plain, *(signal.shortlist(search) for signal in signals)]

    def judge(so_far: Round, hopeful: np.ndarray, sharpness: float) -> Consensus:
        pairs = distinct_pairs(
            [*shortlists, hopeful, *(signal.propose(so_far) for signal in signals)], graph.count
        )
        if constraints.allowed:
            pairs = np.ascontiguousarray(pairs[:, constraints.allowed(pairs)])
        points, scores = measure(signals, pairs, so_far)
        beliefs = balance(pairs, sharpness * scores, graph.count, one_to_one, effort.balancing_steps)
        return Consensus(graph, pair.train, pairs, points, scores, beliefs)

    is_taught = plain.shape[1] >= ENOUGH_PLAIN_MATCHES
    for sharpness in SHARPNESS[1:] if is_taught else np.linspace(*SHARPNESS, effort.rounds):
        so_far = Round(search, state.belief_matrix(), state.links)
        hopeful = state.pairs[:, state.beliefs > CANDIDATE_FLOOR]
        del state  # On a large graph, one round's points take gigabytes.
        state = judge(so_far, hopeful, sharpness)
        if after_round:
            after_round(state)
    return state


def _still_open(pools: Pools, taken: np.ndarray, one_to_one: bool) -> Pools:
    return without(pools[0], taken), without(pools[1], taken) if one_to_one else pools[1]


def _plain_matches(signals: Sequence[Signal], search: Search, constraints: Constraints) -> np.ndarray:
    """[2, P] pairs whose ends need no other candidates. They are still weighed, like any pair."""
    plain = np.concatenate([signal.plain_matches(search) for signal in signals], axis=1)
    plain = plain[:, constraints.allowed(plain)] if constraints.allowed else plain
    return np.delete(plain, slice(None, None, 1 + plain.shape[1] // WITH_RIVALS), axis=1)


def measure(signals: Sequence[Signal], pairs: np.ndarray, so_far: Round) -> tuple[Values, np.ndarray]:
    """Each feature's [P] points for the [2, P] pairs, and their [P] scores."""
    measured = (signal.measure(pairs, so_far) for signal in signals)
    points = {feature: feature.weight * own[feature] for own in measured for feature in own}
    return points, sum(points.values(), np.full(pairs.shape[1], -NO_MATCH_SCORE, np.float32))


def balance(
    pairs: np.ndarray,
    scores: np.ndarray,
    count: int,
    one_to_one: bool = True,
    steps: int = THOROUGH.balancing_steps,
) -> np.ndarray:
    """Sinkhorn scaling of exp(scores), in which staying unmatched weighs 1 in every row and column."""
    weights = np.exp(scores.astype(np.float64).clip(-60, 200))
    if not one_to_one:
        return weights / (1 + np.bincount(pairs[0], weights)[pairs[0]])
    rows, columns = scale_to_one(starts(pairs[0], count), pairs[1], weights, steps)
    beliefs = weights * rows[pairs[0]] * columns[pairs[1]]
    return beliefs / np.bincount(pairs[0], beliefs)[pairs[0]].clip(1)
