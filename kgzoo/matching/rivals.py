"""What the network is told of a pair's rivals, and of the duplicates that its ends have."""

import numpy as np
import scipy.sparse as sp

from kgzoo.compute.kernels.compiling import in_order
from kgzoo.compute.kernels.sparse_rows import row_products
from kgzoo.matching.comparisons.base import Partners
from kgzoo.matching.measures import Measures

NO_RIVAL = -30.0
"""The score of a rival that does not exist."""


class Rivals:
    def __init__(self, measures: Measures) -> None:
        self.measures = measures
        # In a cluster, which end of a pair comes first says nothing.
        self.are_in_clusters = measures.partners == Partners.ANY or bool(measures.setting[-1])
        beliefs, scores = measures.beliefs.astype(np.float32), measures.scores.astype(np.float32)
        first = np.log((beliefs + 1e-3) / (1.001 - beliefs)) / 6
        self.by_signals = np.vstack([scores / 15, first, *self._leads(scores, 15)])

    def inputs(self, log_odds: np.ndarray, beliefs: np.ndarray) -> np.ndarray:
        """[R, P] from the signals, and from the last pass's [P] log-odds and beliefs."""
        measures = self.measures
        company = (
            _company(measures.pairs, beliefs)
            if self.are_in_clusters
            else np.zeros((6, len(beliefs)), np.float32)
        )
        others = self._by_end(np.log(1 + _of_others(measures.seats, beliefs)))
        return np.vstack([self.by_signals, *self._leads(log_odds.astype(np.float32), 6), others, company])

    def _leads(self, scores: np.ndarray, scale: float) -> list[np.ndarray]:
        rivals = self._by_end(best_rivals(self.measures.seats, scores))
        return [np.tanh((scores - rivals) / 6), np.tanh(rivals / scale)]

    def _by_end(self, values: np.ndarray) -> np.ndarray:
        return _in_order(values) if self.are_in_clusters else values


def _in_order(values: np.ndarray) -> np.ndarray:
    return np.array([np.minimum(*values), np.maximum(*values)])


def best_rivals(seats: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """[2, P] At each end, the best score of another pair with that seat."""
    return _best_others(seats.ravel(), np.tile(scores, 2).astype(np.float32)).reshape(seats.shape)


def _of_others(ends: np.ndarray, beliefs: np.ndarray) -> np.ndarray:
    """[2, P] The sum of the beliefs in each end's other pairs."""
    return (np.bincount(ends.ravel(), np.tile(beliefs, 2))[ends] - beliefs).clip(0).astype(np.float32)


def _company(pairs: np.ndarray, beliefs: np.ndarray) -> np.ndarray:
    """[6, P] How many duplicates the ends have, how many they share, and how many only one of them has."""
    count = pairs.max(initial=0) + 1
    rows, columns = np.c_[pairs, pairs[::-1]]
    both = np.tile(beliefs, 2).astype(np.float32)
    # A row for the entities that each is believed to be, and one for those that it is believed not to be.
    matrix = sp.csr_array(
        (np.r_[both, 1 - both], (np.r_[rows, count + rows], np.tile(columns, 2))), (2 * count, count)
    )
    shared = row_products(matrix, pairs)
    disputed = np.add(
        *(row_products(matrix, pairs + shift) for shift in count * np.eye(2, dtype=int)[:, :, None])
    )
    others = _in_order(_of_others(pairs, beliefs))
    shares = shared / (others[0] + 0.3), shared / (shared + disputed + 0.3)
    return np.vstack([np.log(1 + np.vstack([shared, disputed, others])), *shares])


@in_order
def _best_others(ends: np.ndarray, scores: np.ndarray) -> np.ndarray:
    count = ends.max() + 1 if len(ends) else 0
    best, second = np.full(count, NO_RIVAL, np.float32), np.full(count, NO_RIVAL, np.float32)
    for p in range(len(ends)):
        second[ends[p]] = max(second[ends[p]], min(best[ends[p]], scores[p]))
        best[ends[p]] = max(best[ends[p]], scores[p])
    return np.where(scores < best[ends], best[ends], second[ends])
