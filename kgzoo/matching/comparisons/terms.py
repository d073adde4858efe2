"""What the signals that read text share: sparse rows of terms, and how many candidates they may find."""

import math
from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp

from kgzoo.graph.fields import name_column
from kgzoo.graph.pair import GraphPair
from kgzoo.text.tokens import Tokens

SHORTLISTED = 8
"""Candidates that an entity takes from one kind of text."""
PLENTIFUL_UP_TO = 500_000
"""With more entities than this, each keeps fewer terms and candidates, so that memory suffices."""
LEAST_SHARE = 0.25
"""That saving stops here, at two million entities."""


def affordable(wanted: int, pair: GraphPair) -> int:
    """How many of `wanted` terms or candidates each entity may keep."""
    return math.ceil(wanted * np.clip(PLENTIFUL_UP_TO / pair.entity_count, LEAST_SHARE, 1))


def names_in(pair: GraphPair) -> tuple[np.ndarray, Tokens]:
    """The sorted owners of both graphs' usable names, and each name cut at its spaces."""
    left, right = map(name_column, pair.graphs)
    pieces = Tokens.of(map(str.split, left.texts + right.texts))
    owners = np.concatenate([left.owners, len(pair.left) + right.owners], dtype=np.int64)
    return owners, pieces.take(np.r_[left.values, len(left.texts) + right.values])


def every_combination(
    start: np.ndarray, pairs: np.ndarray, most: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each item of a pair's left end with each of its right end: the pair's place, and [2, n] items.

    Entity i has the items from `start[i]` to `start[i + 1]`, of which the first `most` take part.
    """
    left, right = np.diff(start).clip(0, most)[pairs]
    sizes = left * right
    if sizes.max(initial=0) <= 1:
        places = np.flatnonzero(sizes)
        return places, start[pairs[:, places]]
    places = np.repeat(np.arange(pairs.shape[1]), sizes)
    within = np.arange(len(places)) - (sizes.cumsum() - sizes)[places]
    return places, start[pairs[:, places]] + np.divmod(within, right[places])


def indicators(sets: Sequence[set[str]]) -> sp.csr_array:
    """[sets, items] ones."""
    return Tokens.of(map(sorted, sets)).counts()
