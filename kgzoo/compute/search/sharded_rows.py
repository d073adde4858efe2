"""A sparse matrix whose rows lie in shards. A task gathers only the rows that it works on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy.sparse as sp

from kgzoo.compute.kernels.sparse_rows import row_products
from kgzoo.compute.ray_tasks import has_cluster
from kgzoo.compute.shards import PAIRS_PER_ROW, Held, hold_each, put, sharded, shards_of

WIDE_ROWS = 0.5
"""The scale of a shard of these rows, each of which holds dozens of terms."""


@dataclass(frozen=True, eq=False)
class ShardedRows:
    """Without a cluster there is one shard, so that no row need be copied."""

    shards: Sequence[Held[sp.csr_array]]
    heights: Sequence[int]
    width: int

    @classmethod
    def whole(cls, matrix: sp.csr_array) -> Self:
        return cls([Held(matrix)], [matrix.shape[0]], matrix.shape[1])

    @classmethod
    def made(cls, function: Callable[..., sp.csr_array], shape: tuple[int, int], *shared: Any) -> Self:
        """`function(rows, *shared)` makes a range of consecutive rows."""
        ranges = shards_of(np.arange(shape[0]), WIDE_ROWS)
        return cls._joined(list(hold_each(function, ranges, *shared)), list(map(len, ranges)), shape[1])

    @classmethod
    def _joined(cls, shards: Sequence[Held[sp.csr_array]], heights: Sequence[int], width: int) -> Self:
        if has_cluster():
            return cls(shards, heights, width)
        return cls.whole(sp.vstack([shard.get() for shard in shards], format="csr"))

    def spread(self) -> Self:
        """The same rows, in the cluster's store if there is one."""
        if not has_cluster():
            return self
        ranges = shards_of(np.arange(self.shape[0]), WIDE_ROWS)
        return type(self)([put(self[rows]) for rows in ranges], list(map(len, ranges)), self.width)

    def above(self, lower: Self) -> Self:
        return self._joined([*self.shards, *lower.shards], [*self.heights, *lower.heights], self.width)

    @property
    def shape(self) -> tuple[int, int]:
        return sum(self.heights), self.width

    def __getitem__(self, rows: np.ndarray) -> sp.csr_array:
        """The rows with these sorted numbers."""
        firsts = np.cumsum([0, *self.heights[:-1]])
        wanted = np.split(rows, np.searchsorted(rows, firsts[1:]))
        parts = [
            shard.get()[numbers - first]
            for shard, first, numbers in zip(self.shards, firsts, wanted, strict=True)
            if len(numbers)
        ]
        if len(parts) == 1:
            return parts[0]
        return sp.vstack([sp.csr_array((0, self.width), dtype=np.float32), *parts], format="csr")

    def gather(self, rows: np.ndarray) -> tuple[sp.csr_array, np.ndarray]:
        """A matrix that has the rows with these numbers, and their places in it."""
        if len(self.shards) == 1:
            return self.shards[0].get(), rows
        distinct, places = np.unique(rows, return_inverse=True)
        return self[distinct], places.astype(rows.dtype)

    def products(self, pairs: np.ndarray) -> np.ndarray:
        """[2, P] row numbers to [P] dot products."""
        return np.concatenate(sharded(_products, pairs.T, self, scale=PAIRS_PER_ROW * WIDE_ROWS))


def _products(shard: np.ndarray, rows: ShardedRows) -> np.ndarray:
    return row_products(*rows.gather(shard.T))
