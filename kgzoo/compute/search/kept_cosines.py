"""The cosines of wide vectors, computed once for all the passes of a decoding."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from kgzoo.arrays import unit
from kgzoo.compute.search.embeddings import Embeddings
from kgzoo.compute.search.products import multiplier
from kgzoo.graph.pair import Pools
from kgzoo.progress import steps

WIDE = 4096
"""From this many columns on, the products are nearly all of a pass."""
ROOM = 2
"""The cosines may take this many times the room of the vectors."""
ROWS_AT_ONCE = 1024


class KeptCosines(NamedTuple):
    """The [n, m] `table` of the cosines between two pools."""

    pools: Pools
    table: np.ndarray

    def transposed(self) -> "KeptCosines":
        return KeptCosines(self.pools[::-1], self.table.T)

    def covers(self, pools: Pools) -> bool:
        return all(np.isin(wanted, held).all() for wanted, held in zip(pools, self.pools, strict=True))

    def between(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """A copy of the cosines of these entities."""
        rows, columns = np.searchsorted(self.pools[0], left), np.searchsorted(self.pools[1], right)
        return self.table[rows].take(columns, 1)


_KEPT: WeakKeyDictionary[Embeddings, KeptCosines] = WeakKeyDictionary()


def kept_cosines(embeddings: Embeddings, pools: Pools) -> KeptCosines | None:
    """Those that are kept already, if they cover the pools."""
    kept = _KEPT.get(embeddings)
    return kept if kept and kept.covers(pools) else None


def keep_cosines(embeddings: Embeddings, pools: Pools) -> KeptCosines | None:
    """Cosines that cover the pools, or None if the vectors are narrow or the pools too large."""
    vectors, shape = embeddings.vectors, (len(pools[0]), len(pools[1]))
    if vectors.shape[1] < WIDE or shape[0] * shape[1] > ROOM * vectors.size:
        return None
    if not kept_cosines(embeddings, pools):
        _KEPT.pop(embeddings, None)  # Two tables at once would double the peak.
        table = np.empty(shape, np.float32)
        times_right = multiplier(unit(vectors[pools[1]], in_place=True), shape[0])
        for top in steps(range(0, shape[0], ROWS_AT_ONCE), "Scoring", "block"):
            rows = slice(top, top + ROWS_AT_ONCE)
            table[rows] = times_right(unit(vectors[pools[0][rows]], in_place=True))
        _KEPT[embeddings] = KeptCosines(pools, table)
    return _KEPT[embeddings]
