"""Operations on the integer arrays that graphs are made of."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, pairwise
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components


def distinct_numbers(numbers: np.ndarray) -> np.ndarray:
    """`np.unique` for integers that are not negative. Its own hashing is twenty times slower than sorting."""
    ordered = np.sort(numbers, axis=None)
    return ordered[np.diff(ordered, prepend=-1) != 0]


def without(numbers: np.ndarray, others: Sequence[int] | np.ndarray) -> np.ndarray:
    """`np.setdiff1d` for sorted, distinct entity numbers, likewise."""
    return numbers[np.isin(numbers, np.asarray(others, np.int64), invert=True, kind="table")]


def unique_rows(rows: np.ndarray) -> np.ndarray:
    """The distinct rows of an integer matrix, sorted. Several times faster than `np.unique(axis=0)`."""
    sizes = [int(highest) + 1 for highest in rows.max(0, initial=0)]
    if rows.min(initial=0) >= 0 and math.prod(sizes) < 2**63:
        keys = distinct_numbers(np.ravel_multi_index(tuple(rows.T), sizes))
        distinct = np.empty((len(keys), len(sizes)), np.int64)
        for column in reversed(range(len(sizes))):
            np.divmod(keys, sizes[column], out=(keys, distinct[:, column]))
        return distinct
    rows = rows[np.lexsort(rows.T[::-1])]
    return rows[np.r_[True, (rows[1:] != rows[:-1]).any(1)][: len(rows)]]


def fingerprint(*parts: np.ndarray | Sequence[str]) -> str:
    """A SHA-256 of integer arrays and lists of text."""
    digest = hashlib.sha256()
    for part in parts:
        content = part.astype("<i8").tobytes() if isinstance(part, np.ndarray) else "\0".join(part).encode()
        digest.update(hashlib.sha256(content).digest())
    return digest.hexdigest()


def spans(start: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every entry of the given CSR rows: its index into `rows`, and its place in the CSR arrays."""
    lengths = start[rows + 1] - start[rows]
    owners = np.repeat(np.arange(len(rows)), lengths)
    return owners, np.arange(len(owners)) + (start[rows] - np.cumsum(lengths) + lengths)[owners]


def starts(owners: np.ndarray, count: int) -> np.ndarray:
    """The CSR row starts of entries sorted by owner."""
    return np.r_[0, np.cumsum(np.bincount(owners, minlength=count))]


def nth_best(owners: np.ndarray, scores: np.ndarray, rank: int) -> np.ndarray:
    """For each entry, the score at this rank among its owner's, or the lowest if there are fewer."""
    start, best_first = starts(owners, owners.max(initial=0) + 1), np.argsort(-scores)
    order = best_first[
        np.sort(owners[best_first] * len(owners) + np.arange(len(owners))) % max(1, len(owners))
    ]
    return scores[order][np.minimum(start[:-1] + rank, start[1:])[owners] - 1]


def components(pairs: np.ndarray, count: int) -> np.ndarray:
    """[N] For each entity the first that the [2, P] pairs connect it with."""
    edges = sp.coo_array((np.ones(pairs.shape[1], bool), tuple(pairs)), (count, count))
    labels = connected_components(edges, directed=False)[1]
    _, first, groups = np.unique(labels, return_index=True, return_inverse=True)
    return first[groups]


def numbered(texts: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    """Each text's place among the sorted, distinct ones, and those."""
    return in_sorted_order(*numbered_as_met(texts))


def numbered_as_met(texts: Iterable[str]) -> tuple[np.ndarray, list[str]]:
    """Each text's place among the distinct ones, and those in the order of their first use."""
    places: dict[str, int] = defaultdict(count().__next__)
    return np.fromiter(map(places.__getitem__, texts), np.int64), list(places)


def in_sorted_order(places: np.ndarray, texts: list[str]) -> tuple[np.ndarray, list[str]]:
    order = np.fromiter(sorted(range(len(texts)), key=texts.__getitem__), np.int64, len(texts))
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order))
    return ranks[places], objects(texts)[order].tolist()


def objects(items: Sequence[Any]) -> np.ndarray:
    """[n] texts or tuples, to be picked by an array of places."""
    return np.fromiter(items, object, len(items))


def grouped(owners: np.ndarray, items: np.ndarray, count: int) -> Iterator[list[Any]]:
    """The items of each of the first `count` entities, given their sorted owners."""
    start = np.searchsorted(owners, np.arange(count + 1))
    listed = items[: start[-1]].tolist()
    return (listed[first:last] for first, last in pairwise(start.tolist()))


def unit(rows: np.ndarray, in_place: bool = False) -> np.ndarray:
    """Rows scaled to length 1. A zero row stays zero."""
    lengths = np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), np.float32(1e-12))
    return np.divide(rows, lengths[:, None], out=rows if in_place else None)
