"""Finding the seeds that the graphs' structure contradicts."""

from dataclasses import replace

import numpy as np

from kgzoo.arrays import unique_rows
from kgzoo.compute.search.embeddings import Embeddings
from kgzoo.graph.pair import GraphPair, without_links
from kgzoo.matching.comparisons.neighbourhoods import Neighbourhoods, neighbourhoods_of
from kgzoo.matching.rounds import reach_consensus

WELL_CONNECTED = 3
"""With so many seeded neighbours at each end, 99 in 100 true seeds have one in common."""
SUSPICIOUS, LEAST_SUSPICIOUS = 0.03, 3
"""If at least this share and this number of such seeds have none, the seeds are checked."""
PLAUSIBLE = 0.05
"""A seed that consensus believes this much without being told is kept."""


def checked_seeds(pair: GraphPair) -> np.ndarray:
    """The [links, 2] seeds less the wrong ones, and with the sure matches among the ends of those.

    Seeds that no other bears out are sought again like any entity. No test link is read.
    """
    graph, seeds = neighbourhoods_of(pair), pair.train
    shared, seeded = _support(graph, seeds)
    is_unsupported = shared[seeded >= WELL_CONNECTED] == 0
    if is_unsupported.sum() < max(LEAST_SUSPICIOUS, SUSPICIOUS * len(is_unsupported)):
        return seeds
    doubted = seeds[shared == 0]
    no_vectors = Embeddings(np.zeros((pair.entity_count, 0), np.float32))
    found = reach_consensus(no_vectors, replace(pair, train=seeds[shared > 0]), pair.sides)
    unconfirmed = without_links(doubted, found.pairs.T[found.beliefs > PLAUSIBLE])
    # A true seed that consensus cannot find is worth most, so only a contradicted one goes.
    wrong = unconfirmed[np.isin(unconfirmed, found.surest).any(1)]
    mended = found.surest[np.isin(found.surest, wrong).all(1)]
    return unique_rows(np.r_[without_links(seeds, wrong), mended])


def _support(graph: Neighbourhoods, seeds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each seed, how many others join its ends' neighbours, and how many at most could."""
    partner = np.full(graph.count, -1)
    partner[seeds] = seeds[:, ::-1]
    is_inside = (partner[graph.own] >= 0) & (partner[graph.other] >= 0)
    own, other = graph.own[is_inside], graph.other[is_inside]
    is_mirrored = graph.find(partner[own], partner[other]) >= 0
    shared, seeded = (np.bincount(ends, minlength=graph.count)[seeds] for ends in (own[is_mirrored], own))
    return shared.max(1), seeded.min(1)
