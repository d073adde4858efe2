"""The consensus decoder: two entities are alike if their neighbours are, through relations that agree.

Each round proposes candidates, adds up their signals, and balances the scores into beliefs in which
an entity may stay unmatched. docs/consensus.md has the formulas and the sources of the ideas.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
import scipy.sparse as sp

from kgzoo.graph.arrays import starts
from kgzoo.graph.pair import GraphPair, Pools
from kgzoo.kernels.consensus import pair_products, scale_to_one
from kgzoo.search.effort import THOROUGH, THRIFTY
from kgzoo.search.embeddings import Embeddings, unit
from kgzoo.search.score_matrix import is_approximate
from kgzoo.search.shortlist import shortlist
from kgzoo.signals.neighbourhoods import Neighbourhoods
from kgzoo.signals.relations import RelationAgreement
from kgzoo.signals.structure import Evidence

WEIGHTS = {
    "shared neighbours": 1.5,
    "rare shared neighbours": 3.0,
    "share of neighbours": 3.5,
    "contradictions": -1.25,
    "degrees": 0.6,
    "degree gap": -0.45,
    "two hops": 3.7,
    "profile": 5.5,
    "embeddings": 5.0,
    "names": 12.0,
}
"""Rounded from fits on held-out training links, such as benchmarks/consensus_weights.py makes."""
NO_MATCH_SCORE = 4.0
MAJORITY = 0.501
"""A little over one half, so that rounding cannot break a tie between two candidates."""
SHARPNESS = (0.6, 1.2)
EVIDENCE_FLOOR, CANDIDATE_FLOOR = 0.05, 1e-3
"""Beliefs above the first count as evidence; pairs above the second stay candidates."""


class Witness(Protocol):
    """A further source of candidates and signals, such as the entities' text."""

    weights: Mapping[str, float]

    def candidates(self, pools: Pools) -> np.ndarray:
        """[2, P] pairs."""

    def signals(self, pairs: np.ndarray, sure: np.ndarray) -> dict[str, np.ndarray]:
        """[P] values by name, given the [links, 2] that are believed so far."""


@dataclass(frozen=True)
class Constraints:
    """What a consensus must respect. `allowed` marks which of [2, P] pairs may be matched."""

    witness: Witness | None = None
    allowed: Callable[[np.ndarray], np.ndarray] | None = None
    one_to_one: bool = True
    """If not, many left entities may share a right one."""


UNCONSTRAINED = Constraints()


@dataclass(frozen=True, eq=False)
class Consensus:
    """Sorted [2, P] candidate `pairs` with each signal's `points`, their `scores` and `beliefs`, each [P].

    An entity's beliefs sum to at most 1, and the rest is the belief that it has no match.
    """

    graph: Neighbourhoods
    seeds: np.ndarray
    pairs: np.ndarray
    points: dict[str, np.ndarray]
    scores: np.ndarray
    beliefs: np.ndarray

    @cached_property
    def links(self) -> np.ndarray:
        """The one-to-one [links, 2] believed above one half, seeds included."""
        links = np.r_[self.seeds, self.pairs.T[self.beliefs > MAJORITY]]
        return links[(np.bincount(links.ravel())[links] == 1).all(1)]

    @property
    def surest(self) -> np.ndarray:
        """The new [links, 2] to train on. An encoder would learn doubtful ones by heart, and add nothing."""
        return self.pairs.T[self.beliefs > 0.9]

    @cached_property
    def relations(self) -> RelationAgreement:
        return RelationAgreement(self.graph, self.links)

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
    terms: Constraints = UNCONSTRAINED,
    after_round: Callable[[Consensus], None] | None = None,
) -> Consensus:
    """Match the pools' unseeded entities, starting from the pair's training links, if it has any."""
    graph, rng = Neighbourhoods(pair), np.random.default_rng(0)
    pools = (
        np.setdiff1d(pools[0], pair.train),
        np.setdiff1d(pools[1], pair.train) if terms.one_to_one else pools[1],
    )
    state = Consensus(graph, pair.train, np.zeros((2, 0), np.int64), {}, np.zeros(0), np.zeros(0))
    if not (len(pools[0]) and len(pools[1])):
        return state
    effort = THRIFTY if is_approximate(pools) else THOROUGH
    channels = _channels(embeddings)
    # Trained vectors hold matches that no neighbour proposes, so a wider search pays.
    efforts = {"embeddings": effort.widened() if embeddings.trust >= 1 else effort, "names": effort}
    nearest = [shortlist(vectors, pools, efforts[name]) for name, vectors in channels.items()]
    weights = WEIGHTS | {"embeddings": WEIGHTS["embeddings"] * embeddings.trust}
    if witness := terms.witness:
        nearest.append(witness.candidates(pools))
        weights |= witness.weights
    evidence = Evidence(graph, pools, effort)

    def judge(matrix: sp.csr_array, sure: np.ndarray, hopeful: np.ndarray, sharpness: float) -> Consensus:
        pairs, points = evidence.weigh(matrix, sure, [*nearest, hopeful], rng)
        points |= {name: pair_products(vectors, pairs) for name, vectors in channels.items()}
        points |= witness.signals(pairs, sure) if witness else {}
        kept = terms.allowed(pairs) if terms.allowed else slice(None)
        for name in points:
            points[name] = weights[name] * points[name][kept]
        pairs = pairs[:, kept]
        scores = sum(points.values(), np.full(pairs.shape[1], -NO_MATCH_SCORE, np.float32))
        beliefs = balance(pairs, sharpness * scores, graph.count, terms.one_to_one, effort.balancing_steps)
        return Consensus(graph, pair.train, pairs, points, scores, beliefs)

    for sharpness in np.linspace(*SHARPNESS, effort.rounds):
        so_far = state.belief_matrix(), state.links, state.pairs[:, state.beliefs > CANDIDATE_FLOOR]
        del state  # On a large graph, one round's points take gigabytes.
        state = judge(*so_far, sharpness)
        if after_round:
            after_round(state)
    return state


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


def _channels(embeddings: Embeddings) -> dict[str, np.ndarray]:
    """The model's and the names' columns apart. Centring puts any model's cosines on one scale."""
    split = embeddings.vectors.shape[1] - embeddings.name_width
    channels = {}
    for name, vectors in (
        ("embeddings", embeddings.vectors[:, :split]),
        ("names", embeddings.vectors[:, split:]),
    ):
        if vectors.size:
            present = np.asarray(vectors.any(1))
            mean = (vectors.sum(0, dtype=np.float64) / max(1, present.sum())).astype(np.float32)
            channels[name] = unit(
                np.subtract(vectors, mean, np.zeros(vectors.shape, np.float32), where=present[:, None]),
                in_place=True,
            )
    return channels
