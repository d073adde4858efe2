"""Approximate search through an index, and how much effort a search is given."""

from typing import Any, NamedTuple

import numpy as np

from kgzoo.compute.shards import sharded
from kgzoo.progress import steps

CLUSTER_SIZE = 256
"""Smaller clusters would cost more to choose among than to scan."""
CLUSTERS_SEARCHED = 48
"""docs/results.md says how the widths of the search were chosen."""
TRAINING_ROWS_PER_CLUSTER = 32
"""A sample of this size places the centres well enough."""
BATCH_ROWS = 4096
"""faiss holds a table of about 16 KB for each query of a call."""
CODES = 160
"""A vector is compressed to at most this many 4-bit codes. With 64, CSLS misses too many neighbours."""


def search(
    queries: np.ndarray,
    targets: np.ndarray,
    k: int,
    clusters_searched: int,
    codes: int = CODES,
    bonus: np.ndarray | None = None,
) -> np.ndarray:
    """[queries, k] positions of targets with a high product plus [targets] `bonus`. Rows are unit or zero."""
    import faiss

    # The bonus is one more column of the targets, against a column of ones.
    extra = np.zeros((len(targets), 0), np.float32) if bonus is None or not bonus.any() else bonus[:, None]
    columns = targets.shape[1] + extra.shape[1]
    clusters = max(1, min(len(targets) // CLUSTER_SIZE, int(2 * len(targets) ** 0.5)))
    codes = min(codes, columns)
    width = -(-columns // codes) * codes
    layout = f"Pad{width},IVF{clusters},PQ{codes}x4fs"
    index = faiss.index_factory(columns, layout, faiss.METRIC_INNER_PRODUCT)
    inverted: Any = faiss.downcast_index(faiss.extract_index_ivf(index))
    inverted.nprobe = clusters_searched
    inverted.cp.min_points_per_centroid = inverted.pq.cp.min_points_per_centroid = 1  # Or it warns.
    # The rows are in the order of a hash, so the first ones are a random sample. A code needs 16.
    sample = min(max(4096, TRAINING_ROWS_PER_CLUSTER * clusters), len(targets))
    index.train(np.resize(np.c_[targets[:sample], extra[:sample]], (max(16, sample), columns)))
    for batch in steps(list(zip(_batches(targets), _batches(extra), strict=True)), "Indexing", "block"):
        index.add(np.hstack(batch))
    return np.concatenate(sharded(_search, queries, index, k))


def _search(queries: np.ndarray, index: Any, k: int) -> np.ndarray:
    ones = [(0, 0), (0, index.d - queries.shape[1])]
    found = np.vstack(
        [index.search(np.pad(rows, ones, constant_values=1), k)[1] for rows in _batches(queries)]
    )
    # faiss finds nothing for a zero query, to which all targets are equally near.
    return np.where(found < 0, np.arange(k), found)


def _batches(rows: np.ndarray) -> list[np.ndarray]:
    return np.split(rows, range(BATCH_ROWS, len(rows), BATCH_ROWS))


class Effort(NamedTuple):
    rounds: int
    shortlisted: int
    """Candidates that an entity takes from the nearest vectors."""
    proposed: int
    """Candidates that it takes from matched neighbours, each round."""
    hub: int
    """A neighbour with more open neighbours than this proposes none."""
    label_width: int
    balancing_steps: int
    clusters_searched: int = CLUSTERS_SEARCHED
    codes: int = CODES

    def widened(self) -> "Effort":
        """This effort, with the index at its default accuracy."""
        return self._replace(clusters_searched=CLUSTERS_SEARCHED, codes=CODES)


THOROUGH = Effort(rounds=12, shortlisted=8, proposed=16, hub=200, label_width=128, balancing_steps=80)
THRIFTY = Effort(
    rounds=5,
    shortlisted=6,
    proposed=4,
    hub=100,
    label_width=64,
    balancing_steps=20,
    clusters_searched=8,
    codes=64,
)
"""For graphs so large that the search is approximate."""
