"""Triples and walks that cross from one graph to the other through the seeds."""

import numpy as np

from kgzoo.arrays import spans, starts, unique_rows
from kgzoo.graph.pair import GraphPair

MOST_BRANCHES = 100
"""A path whose two steps branch more often than this together says next to nothing."""


def shared_rows(links: np.ndarray, count: int) -> np.ndarray:
    """[count] rows of a table in which the right end of each of the [n, 2] links has the left end's row."""
    rows = np.arange(count)
    rows[links[:, 1]] = links[:, 0]
    return rows


def swapped_triples(pair: GraphPair) -> np.ndarray:
    """[n, 3] The pair's triples, and those in which a seed's end stands in for the other, as head or tail.

    Args:
        pair: the two graphs.

    Returns:
        Sorted, distinct rows of head, relation and tail.

    Example:
        >>> pair = kgzoo.load_dataset()
        >>> len(swapped_triples(pair)) > len(pair.triples)
        True
    """
    partner = np.arange(pair.entity_count)
    partner[pair.train] = pair.train[:, ::-1]
    heads, kinds, tails = pair.triples.T
    new_heads, new_tails = np.c_[partner[heads], kinds, tails], np.c_[heads, kinds, partner[tails]]
    return unique_rows(np.r_[pair.triples, new_heads, new_tails])


def biased_walks(
    pair: GraphPair,
    steps: int,
    repeats: int = 1,
    depth_bias: float = 0.9,
    cross_bias: float = 0.9,
    seed: int = 0,
) -> np.ndarray:
    """[n, 2·steps + 1] walks of entities and relations in turn (Guo, Sun and Hu, ICML 2019, Eq. 6 to 8).

    They follow `swapped_triples` in both directions. The inverse of relation r is r + `pair.relation_count`.
    The cross bias is that of the authors' release, which favours the seeds.

    Args:
        pair: the two graphs, which the seeds join.
        steps: the edges of a walk.
        repeats: how many walks start along each edge.
        depth_bias: the weight of a step that is two away from the entity before. Others weigh 1 less this.
        cross_bias: the weight of a step to an end of a seed, where the graphs meet, likewise.
        seed: for the draws.

    Returns:
        An array of entity and relation numbers, with a walk in each row.

    Example:
        >>> biased_walks(kgzoo.load_dataset(), steps=3).shape[1]
        7
    """
    triples, count, rng = swapped_triples(pair), pair.entity_count, np.random.default_rng(seed)
    edges = unique_rows(np.r_[triples, triples[:, ::-1] + [0, pair.relation_count, 0]])
    start, neighbours = starts(edges[:, 0], count), np.sort(edges[:, ::2] @ [count, 1])
    walks = np.zeros((repeats * len(edges), 2 * steps + 1), np.int64)
    walks[:, :3] = np.tile(edges, (repeats, 1))
    is_seed = np.bincount(pair.train.ravel(), minlength=count) > 0
    highest = max(depth_bias, 1 - depth_bias) * max(cross_bias, 1 - cross_bias)
    for column in range(2, 2 * steps, 2):
        waiting = np.arange(len(walks))
        while len(waiting):  # A proposed step is taken in proportion to its weight.
            before, here = walks[waiting, column - 2], walks[waiting, column]
            proposed = edges[rng.integers(start[here], start[here + 1]), 1:]
            keys = before * count + proposed[:, 1]
            is_near = (neighbours[neighbours[:-1].searchsorted(keys)] == keys) | (proposed[:, 1] == before)
            by_depth = np.where(is_near, 1 - depth_bias, depth_bias)
            weights = by_depth * np.where(is_seed[proposed[:, 1]], cross_bias, 1 - cross_bias)
            walks[waiting, column + 1 : column + 3] = proposed
            waiting = waiting[highest * rng.random(len(waiting)) >= weights]
    return walks


def two_step_paths(pair: GraphPair) -> tuple[np.ndarray, np.ndarray]:
    """[P, 3] relations r₁, r₂ and r, where r joins the ends of a path along r₁ and r₂, and [P] reliabilities.

    A path's reliability is 1 over the number of tails that its first step could take, times the second's.
    """
    (heads, kinds, tails), count = pair.triples.T, pair.entity_count
    _, group, sizes = np.unique(heads * pair.relation_count + kinds, return_inverse=True, return_counts=True)
    branches = sizes[group]
    first, second = spans(starts(heads, count), tails)
    ways = branches[first] * branches[second]
    first, second, ways = (values[ways <= MOST_BRANCHES] for values in (first, second, ways))
    by_ends = np.argsort(heads * count + tails, kind="stable")
    known, wanted = (heads * count + tails)[by_ends], heads[first] * count + tails[second]
    lowest, beyond = known.searchsorted(wanted), known.searchsorted(wanted, "right")
    paths, places = spans(np.c_[lowest, beyond].ravel(), 2 * np.arange(len(wanted)))
    return np.c_[kinds[first[paths]], kinds[second[paths]], kinds[by_ends[places]]], 1 / ways[paths]
