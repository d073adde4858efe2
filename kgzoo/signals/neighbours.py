"""Two entities are alike if their neighbours are matched, through relations that agree."""

import numpy as np

from kgzoo.graph.arrays import spans, starts
from kgzoo.kernels.consensus import Lists, compare, propose
from kgzoo.signals import topics
from kgzoo.signals.neighbourhoods import has_edges
from kgzoo.signals.relations import RelationAgreement
from kgzoo.signals.signal import Feature, Round, Search, Signal, Values

SHARED = Feature(
    "shared neighbours", 1.5, "matched neighbours", prior=0.02, prior_alone=1, topic=topics.SURROUNDINGS
)
RARE_SHARED = Feature(
    "rare shared neighbours",
    3.0,
    "matched neighbours that few others have",
    prior=0.29,
    prior_alone=0.27,
    topic=topics.SURROUNDINGS,
)
SHARE = Feature(
    "share of neighbours",
    3.5,
    "how much of both neighbourhoods is matched",
    prior=0.02,
    prior_alone=0.02,
    prior_within=0.5,
    topic=topics.SURROUNDINGS,
)
CONTRADICTIONS = Feature(
    "contradictions",
    -1.25,
    "edges to matched entities that the other end lacks",
    is_calibrated=True,
    prior=0.02,
    prior_alone=0.18,
    topic=topics.SURROUNDINGS,
)
MOST_MIRRORED = 0.95
"""No relation is taken to be complete, so one missing edge never rules a pair out."""


class MatchedNeighbours(Signal):
    features = (SHARED, RARE_SHARED, SHARE, CONTRADICTIONS)
    suits = staticmethod(has_edges)

    def propose(self, so_far: Round) -> np.ndarray:
        search, (images, slots) = so_far.search, so_far.once(_images)
        graph, effort, open_entities = search.graph, search.effort, np.concatenate(search.pools)
        weighted = images._replace(values=images.values * graph.weight[slots])
        reachable = _open_neighbours(search)
        best = propose(open_entities, weighted, reachable, graph.count, effort.hub, effort.proposed)
        rows, places = np.nonzero(best.scores > 0)
        ends = open_entities[rows], best.positions[rows, places]
        return np.array([np.minimum(*ends), np.maximum(*ends)])

    def measure(self, pairs: np.ndarray, so_far: Round) -> Values:
        graph, (images, slots) = so_far.search.graph, so_far.once(_images)
        agreement = RelationAgreement(graph, so_far.sure)
        # The surprise if an edge between matched entities has no counterpart.
        expectation = graph.highest(-np.log1p(-MOST_MIRRORED * agreement.mirrored)[graph.relation])
        relations, strength = (graph.relation_start, graph.relation), Lists.of(agreement.strength)
        count, weighted, *met = compare(pairs, images, slots, graph.lists, relations, strength, expectation)
        is_matched = so_far.beliefs.sum(1).clip(0, 1)[graph.other]
        unmet = (graph.total(expectation * is_matched)[pairs] - met).clip(0)
        return {
            SHARED: np.log1p(count),
            RARE_SHARED: np.log1p(weighted),
            SHARE: weighted / graph.norm[pairs].prod(0),
            CONTRADICTIONS: np.log1p(unmet).sum(0),
        }


def _open_neighbours(search: Search) -> Lists:
    """For each entity, its neighbours that are still to match, and how much it tells of each."""
    graph = search.graph
    kept = np.flatnonzero(search.is_open[graph.other])
    values = graph.weight[graph.reverse[kept]] / graph.norm[graph.other[kept]]
    return Lists(starts(graph.own[kept], graph.count), graph.other[kept], values)


def _images(so_far: Round) -> tuple[Lists, np.ndarray]:
    """For each open entity, what its neighbours are believed to be, and through which of its slots."""
    graph, beliefs = so_far.search.graph, so_far.beliefs
    open_slots = np.flatnonzero(so_far.search.is_open[graph.own])
    owners, places = spans(beliefs.indptr, graph.other[open_slots])
    slots, images = open_slots[owners], beliefs.indices[places].astype(np.int64)
    order = np.argsort(graph.key(graph.own[slots], images), kind="stable")
    lists = Lists(starts(graph.own[slots], graph.count), images[order], beliefs.data[places[order]])
    return lists, slots[order]
