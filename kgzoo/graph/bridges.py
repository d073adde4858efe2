"""Two ways in which seeds join the graphs for a loss on triples: sharing and swapping."""

import numpy as np

from kgzoo.graph.arrays import unique_rows
from kgzoo.graph.pair import GraphPair


def shared_rows(links: np.ndarray, count: int) -> np.ndarray:
    """[count] rows of a table in which the right end of each of the [n, 2] links has the left end's row."""
    rows = np.arange(count)
    rows[links[:, 1]] = links[:, 0]
    return rows


def swapped_triples(pair: GraphPair) -> np.ndarray:
    """[n, 3] The pair's triples, and those in which a seed's end stands in for the other, as head or tail.

    Args:
        pair: the two graphs.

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
