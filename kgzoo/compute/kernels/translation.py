"""Sizes of the gaps h + r − t, for listed rows of an entity table and a relation table."""

import numpy as np

from kgzoo.compute.kernels.compiling import inlined, kernel
from kgzoo.compute.kernels.rows import buffer, clear, even_bounds, in_parallel, prefetch


def sizes(entities: np.ndarray, relations: np.ndarray, triples: np.ndarray, squared: bool) -> np.ndarray:
    """[N, d], [R, d] and [3, P] heads, relations and tails to [P] L1 or squared L2 norms."""
    out = buffer(triples.shape[1])
    in_parallel(_sizes, even_bounds(len(out)), entities, relations, *triples, squared, out)
    return out


def gradients(
    upstream: np.ndarray, entities: np.ndarray, relations: np.ndarray, triples: np.ndarray, squared: bool
) -> list[np.ndarray]:
    """The gradients of `sizes` at the two tables. Each thread writes its own rows only."""
    tables = (entities, relations, *triples, squared, upstream)
    found = [buffer(*entities.shape), buffer(*relations.shape)]
    for out, rows in zip(found, (triples[::2], triples[1:2]), strict=True):
        in_parallel(_gradient, even_bounds(len(out), len(upstream)), *tables, np.ascontiguousarray(rows), out)
    return found


@inlined
def _sign(gap: np.float32) -> np.float32:
    return np.float32(gap > 0) - np.float32(gap < 0)


@kernel
def _sizes(
    first: int,
    last: int,
    entities: np.ndarray,
    relations: np.ndarray,
    heads: np.ndarray,
    kinds: np.ndarray,
    tails: np.ndarray,
    squared: bool,
    out: np.ndarray,
) -> None:
    for p in range(first, last):
        prefetch(entities, heads, p)
        prefetch(entities, tails, p)
        h, r, t, total = heads[p], kinds[p], tails[p], np.float32(0)
        for c in range(entities.shape[1]):
            gap = entities[h, c] + relations[r, c] - entities[t, c]
            total += gap * gap if squared else abs(gap)
        out[p] = total


@kernel
def _gradient(
    first: int,
    last: int,
    entities: np.ndarray,
    relations: np.ndarray,
    heads: np.ndarray,
    kinds: np.ndarray,
    tails: np.ndarray,
    squared: bool,
    upstream: np.ndarray,
    rows: np.ndarray,
    out: np.ndarray,
) -> None:
    """`rows[0]` enters a gap with a plus, and `rows[1]`, if there is one, with a minus."""
    for i in range(first, last):
        clear(out, i)
    for p in range(len(upstream)):
        h, r, t = heads[p], kinds[p], tails[p]
        for role in range(len(rows)):
            i, weight = rows[role, p], -upstream[p] if role else upstream[p]
            if weight != 0 and first <= i < last:
                for c in range(out.shape[1]):
                    gap = entities[h, c] + relations[r, c] - entities[t, c]
                    out[i, c] += weight * (gap + gap if squared else _sign(gap))
