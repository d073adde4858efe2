"""The entities that are two steps apart, as AliNet chooses them."""

import numpy as np

from kgzoo.arrays import spans, starts
from kgzoo.graph.pair import GraphPair

WALKS_PER_TRIPLE = 2
"""The short form samples two-hop neighbours."""
MOST_CONTINUATIONS = 200
"""The source form follows every path, but for those through a hub, which would give millions."""
COMMON_PATTERNS = 5
"""The release leaves out this many of the commonest pairs of relations."""

Paths = tuple[np.ndarray, np.ndarray]
"""The [n, 3] first and the [n, 3] second triples of two-step paths."""


def sampled_paths(pair: GraphPair, seed: int) -> Paths:
    triples, start = pair.triples, starts(pair.triples[:, 0], pair.entity_count)
    first = np.repeat(triples[np.diff(start)[triples[:, 2]] > 0], WALKS_PER_TRIPLE, axis=0)
    return first, triples[np.random.default_rng(seed).integers(start[first[:, 2]], start[first[:, 2] + 1])]


def all_paths(pair: GraphPair) -> Paths:
    triples, start = pair.triples, starts(pair.triples[:, 0], pair.entity_count)
    onward = triples[np.arange(len(triples)) - start[triples[:, 0]] < MOST_CONTINUATIONS]
    firsts, seconds = spans(starts(onward[:, 0], pair.entity_count), triples[:, 2])
    return triples[firsts], onward[seconds]


def two_hops(pair: GraphPair, paths: Paths) -> np.ndarray:
    """[edges, 2] ends of the paths, less neighbours and the commonest relation patterns."""
    (first, second), count = paths, pair.entity_count
    patterns = first[:, 1] * pair.relation_count + second[:, 1]
    distinct, counts = np.unique(patterns, return_counts=True)
    kept = ~np.isin(patterns, distinct[np.argsort(-counts, kind="stable")[:COMMON_PATTERNS]])
    ends = np.c_[first[kept, 0], second[kept, 2]]
    return ends[~np.isin(ends @ [count, 1], pair.edges[:, :2] @ [count, 1])]
