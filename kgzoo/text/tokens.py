"""Many lists of words or terms, as numbers. What is to be done to a word is done once for all its uses."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import count
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from kgzoo.arrays import grouped, objects, spans
from kgzoo.text.frequencies import keys_of


class Tokens(NamedTuple):
    """Row i holds `items[start[i]:start[i + 1]]`, which are places in the `vocabulary`."""

    start: np.ndarray
    items: np.ndarray
    vocabulary: list[str]

    @classmethod
    def of(cls, rows: Iterable[Iterable[str]]) -> Self:
        places: dict[str, int] = defaultdict(count().__next__)
        items, start, place_of = list[int](), [0], places.__getitem__
        for row in rows:
            items += map(place_of, row)
            start.append(len(items))
        return cls(np.array(start), np.array(items, np.int64), list(places))

    @property
    def row_count(self) -> int:
        return len(self.start) - 1

    @property
    def rows(self) -> np.ndarray:
        """Each item's row."""
        return np.repeat(np.arange(self.row_count), np.diff(self.start))

    def take(self, rows: np.ndarray) -> Self:
        start = np.r_[0, np.cumsum(np.diff(self.start)[rows])]
        return self._replace(start=start, items=self.items[spans(self.start, rows)[1]])

    def recut(self, cut: Callable[[str], Iterable[str]]) -> Self:
        """With the tokens that `cut` makes of each token in its place."""
        pieces = self.of(map(cut, self.vocabulary)).take(self.items)
        return pieces._replace(start=pieces.start[self.start])

    def joined(self, joint: str) -> list[str]:
        return list(map(joint.join, grouped(self.rows, objects(self.vocabulary)[self.items], self.row_count)))

    def counts(self) -> sp.csr_array:
        """[rows, vocabulary] How often a row has a token."""
        shape = self.row_count, max(1, len(self.vocabulary))
        index = np.int32 if len(self.items) < 2**31 else np.int64
        cells = np.ones(len(self.items), np.float32), self.items.astype(index), self.start.astype(index)
        matrix = sp.csr_array(cells, shape)
        matrix.sum_duplicates()
        return matrix

    def keys(self) -> np.ndarray:
        """A 64-bit hash for each item. A sum of these identifies a set."""
        return keys_of(self.vocabulary)[self.items]

    def sums(self, keys: np.ndarray) -> np.ndarray:
        """Of each row's keys."""
        return np.diff(np.r_[np.uint64(0), np.cumsum(keys)][self.start])
