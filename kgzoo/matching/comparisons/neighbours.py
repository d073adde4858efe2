"""Two entities are alike if their neighbours are matched, through relations that agree."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from kgzoo.arrays import distinct_numbers, spans, starts
from kgzoo.compute.kernels.consensus import Lists, compare, propose
from kgzoo.compute.search.index import Effort
from kgzoo.compute.shards import PAIRS_PER_ROW, hold, sharded
from kgzoo.graph.pair import GraphPair
from kgzoo.matching.comparisons import topics
from kgzoo.matching.comparisons.base import Feature, Round, Signal, Values
from kgzoo.matching.comparisons.neighbourhoods import Neighbourhoods, RelationAgreement, Structure, has_edges

SHARED = Feature(
    "neighbours.shared",
    "shared neighbours",
    1.5,
    "matched neighbours",
    topic=topics.SURROUNDINGS,
)
RARE_SHARED = Feature(
    "neighbours.rare_shared",
    "rare shared neighbours",
    3.0,
    "matched neighbours that few others have",
    topic=topics.SURROUNDINGS,
)
SHARE = Feature(
    "neighbours.share",
    "share of neighbours",
    3.5,
    "how much of both neighbourhoods is matched",
    topic=topics.SURROUNDINGS,
)
CONTRADICTIONS = Feature(
    "neighbours.contradictions",
    "contradictions",
    -1.25,
    "edges to matched entities that the other end lacks",
    is_calibrated=True,
    topic=topics.SURROUNDINGS,
)
MOST_MIRRORED = 0.95
"""No relation is taken to be complete, so one missing edge never rules a pair out."""
DEGREES = Feature(
    "neighbours.degrees",
    "degrees",
    0.6,
    "having many neighbours",
    topic=topics.BACKGROUND,
)
DEGREE_GAP = Feature(
    "neighbours.degree_gap",
    "degree gap",
    -0.45,
    "unlike numbers of neighbours",
    is_calibrated=True,
    topic=topics.SIZES,
)


class _Expected(NamedTuple):
    """What the sure links say of the edges."""

    strength: Lists
    """Of the agreement between relations."""
    surprise: np.ndarray
    """For each slot, if its edge joins matched entities and has no counterpart."""
    total: np.ndarray
    """[N] The sum of that over an entity's matched neighbours."""


class MatchedNeighbours(Signal):
    features = (SHARED, RARE_SHARED, SHARE, CONTRADICTIONS)
    suits = staticmethod(has_edges)

    def propose(self, so_far: Round) -> np.ndarray:
        search, graph = so_far.search, so_far.search.graph.lists
        reachable = hold(_open_neighbours, graph, search.is_open)
        found = sharded(
            _proposals, np.concatenate(search.pools), graph, so_far.beliefs, reachable, search.effort
        )
        return np.concatenate(found, axis=1)

    def measure(self, pairs: np.ndarray, so_far: Round) -> Values:
        graph, beliefs = so_far.search.graph.lists, so_far.beliefs
        expected = hold(_expect, graph, beliefs, so_far.sure)
        found = sharded(_values, pairs.T, graph, beliefs, expected, scale=PAIRS_PER_ROW)
        return dict(zip(self.features, np.concatenate(found, axis=1), strict=True))


def _open_neighbours(graph: Neighbourhoods, is_open: np.ndarray) -> Lists:
    """For each entity, its neighbours that are still to match, and how much it tells of each."""
    kept = np.flatnonzero(is_open[graph.other])
    values = graph.weight[graph.reverse[kept]] / graph.norm[graph.other[kept]]
    return Lists(starts(graph.own[kept], graph.count), graph.other[kept], values)


def _proposals(
    entities: np.ndarray, graph: Neighbourhoods, beliefs: sp.csr_array, reachable: Lists, effort: Effort
) -> np.ndarray:
    images, slots = _images(graph, beliefs, distinct_numbers(entities))
    weighted = images._replace(values=images.values * graph.weight[slots])
    best = propose(entities, weighted, reachable, graph.count, effort.hub, effort.proposed)
    rows, places = np.nonzero(best.scores > 0)
    ends = entities[rows], best.positions[rows, places]
    return np.array([np.minimum(*ends), np.maximum(*ends)])


def _expect(graph: Neighbourhoods, beliefs: sp.csr_array, sure: np.ndarray) -> _Expected:
    agreement = RelationAgreement(graph, sure)
    surprise = graph.highest(-np.log1p(-MOST_MIRRORED * agreement.mirrored)[graph.relation])
    is_matched = beliefs.sum(1).clip(0, 1)[graph.other]
    return _Expected(Lists.of(agreement.strength), surprise, graph.total(surprise * is_matched))


def _values(
    shard: np.ndarray, graph: Neighbourhoods, beliefs: sp.csr_array, expected: _Expected
) -> np.ndarray:
    """[features, P] for [P, 2] pairs."""
    pairs, relations = shard.T, (graph.relation_start, graph.relation)
    images, slots = _images(graph, beliefs, distinct_numbers(pairs[0]))
    count, weighted, *met = compare(
        pairs, images, slots, graph.lists, relations, expected.strength, expected.surprise
    )
    share, unmet = weighted / graph.norm[pairs].prod(0), (expected.total[pairs] - met).clip(0)
    return np.array([np.log1p(count), np.log1p(weighted), share, np.log1p(unmet).sum(0)])


def _images(graph: Neighbourhoods, beliefs: sp.csr_array, entities: np.ndarray) -> tuple[Lists, np.ndarray]:
    """For each of the sorted entities, what its neighbours are believed to be, and through which slots."""
    _, own_slots = spans(graph.start, entities)
    owners, places = spans(beliefs.indptr, graph.other[own_slots])
    slots, images = own_slots[owners], beliefs.indices[places].astype(np.int64)
    order = np.argsort(graph.key(graph.own[slots], images), kind="stable")
    lists = Lists(starts(graph.own[slots], graph.count), images[order], beliefs.data[places[order]])
    return lists, slots[order]


class Degrees(Signal):
    features = (DEGREES, DEGREE_GAP)

    def __init__(self, pair: GraphPair, graph: Structure) -> None:
        self.log_degrees = np.log1p(graph.degree, dtype=np.float32)

    def measure(self, pairs: np.ndarray, so_far: Round) -> Values:
        left, right = self.log_degrees[pairs]
        return {DEGREES: left + right, DEGREE_GAP: np.abs(left - right)}
