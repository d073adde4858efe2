"""Cutting the records into shards, so that each stays with those that are most like it."""

import math

import numpy as np
import pyarrow

from kgzoo.compute.kernels.compiling import kernel
from kgzoo.streaming.workspace import Workspace

BATCH = 2**18
GROUPS_PER_SHARD = 4
"""At least. A smaller limit on groups separates more records, and a larger one gives uneven shards."""
_ASIDE = "SELECT number FROM lone UNION ALL SELECT unnest([a, b]) FROM plain"


def assign_shards(work: Workspace, count: int, size: int | None) -> None:
    """Make the table `shards`: the `number` of each record that is not set aside, and its `shard`.

    There are `count` records in all. A shard has about that `size`, and without one there is one shard.
    """
    to_solve = f"SELECT range AS number FROM range({count}) WHERE range NOT IN ({_ASIDE})"
    if work.has("shards") or size is None:
        return work.stage("shards", f"SELECT number, 0 AS shard FROM ({to_solve})")
    groups = _groups(work, count, max(2, size // GROUPS_PER_SHARD))
    numbers = work.database.sql(to_solve).fetchnumpy()["number"]
    _, places, counts = np.unique(groups[numbers], return_inverse=True, return_counts=True)
    # In random order, so that every shard behaves as the whole does.
    order, before = np.random.default_rng(0).permutation(len(counts)), np.empty_like(counts)
    before[order] = np.cumsum(counts[order]) - counts[order]
    shards = before[places] * math.ceil(len(numbers) / size) // len(numbers)
    work.database.register("assigned", pyarrow.table({"number": numbers, "shard": shards}))
    work.stage("shards", "FROM assigned")
    work.database.unregister("assigned")


def _groups(work: Workspace, count: int, most: int) -> np.ndarray:
    """[count] Each record's group. Each record's nearest joins first, until a group has the `most`."""
    pairs = work.database.sql(
        f"""
        SELECT a, b FROM (SELECT a, b, weight, rank FROM nearest UNION ALL SELECT a, b, 0, 0 FROM close)
        WHERE a NOT IN ({_ASIDE}) AND b NOT IN ({_ASIDE}) ORDER BY rank, weight DESC, a, b
        """
    )
    parents, sizes = np.arange(count), np.ones(count, np.int32)
    for batch in pairs.to_arrow_reader(BATCH):
        _join(batch["a"].to_numpy(), batch["b"].to_numpy(), parents, sizes, most)
    while not np.array_equal(grandparents := parents[parents], parents):
        parents = grandparents
    return parents


@kernel
def _join(firsts: np.ndarray, seconds: np.ndarray, parents: np.ndarray, sizes: np.ndarray, most: int) -> None:
    """Union by size, which leaves out a pair whose groups have more than the `most` together."""
    for place in range(len(firsts)):
        a, b = firsts[place], seconds[place]
        while parents[a] != a:
            a = parents[a]
        while parents[b] != b:
            b = parents[b]
        if a != b and sizes[a] + sizes[b] <= most:
            if sizes[a] < sizes[b]:
                a, b = b, a
            parents[b] = a
            sizes[a] += sizes[b]
