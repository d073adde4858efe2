"""Score matrices that exist only one block of rows at a time."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np
import scipy.sparse as sp

from kgzoo.arrays import unit
from kgzoo.compute.kernels.best import Best
from kgzoo.compute.kernels.consensus import row_dots
from kgzoo.compute.kernels.manhattan import all_distances
from kgzoo.compute.search.embeddings import Metric
from kgzoo.compute.search.index import CLUSTERS_SEARCHED, CODES, search
from kgzoo.compute.search.kept_cosines import KeptCosines
from kgzoo.compute.search.products import multiplier
from kgzoo.graph.pair import Pools
from kgzoo.progress import steps

BLOCK_CELLS = 1 << 24
"""A block of scores takes 64 MB."""
EXACT_CELLS = 1_000_000_000
"""Up to this many pairs, scoring them all takes seconds, so no index is needed."""
SPARE_CANDIDATES = 16
"""How many more than wanted the approximate index proposes, since its codes are coarse."""


def is_approximate(pools: Pools) -> bool:
    """Whether the best candidates come from an index, and not from the whole score matrix."""
    return len(pools[0]) * len(pools[1]) > EXACT_CELLS


@dataclass(frozen=True, eq=False)
class ScoreFormula:
    """What a decoder makes of embeddings, for the n left and m right entities of its pools.

    score(i, j) = scale · similarity(i, j) − left_offsets_i − right_offsets_j, where the similarity is
    the cosine or the negative L1 or L2 distance. The [2, P] `listed` positions score `listed_scores`
    instead, which are positive where all other scores are not. A run needs no more to answer queries.
    """

    metric: Metric
    left_offsets: np.ndarray
    right_offsets: np.ndarray
    scale: float = 1.0
    listed: np.ndarray = field(default_factory=lambda: np.zeros((2, 0), np.int64))
    listed_scores: np.ndarray = field(default_factory=lambda: np.zeros(0, np.float32))

    @classmethod
    def plain(cls, metric: Metric, pools: Pools) -> Self:
        return cls(metric, np.zeros(len(pools[0]), np.float32), np.zeros(len(pools[1]), np.float32))

    def transposed(self) -> Self:
        return replace(
            self, left_offsets=self.right_offsets, right_offsets=self.left_offsets, listed=self.listed[::-1]
        )

    def listing(self) -> sp.csr_array:
        return sp.csr_array(
            (self.listed_scores, tuple(self.listed)), (len(self.left_offsets), len(self.right_offsets))
        )

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {part.name: np.asarray(getattr(self, part.name)) for part in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        values: list[Any] = [arrays[part.name] for part in fields(cls)]
        values = [value if value.ndim else value.item() for value in values]
        return cls(*values)


class ScoreMatrix:
    """The [n, m] scores of a formula. Rows and columns are positions in the pools."""

    def __init__(
        self, vectors: np.ndarray, pools: Pools, formula: ScoreFormula, cosines: KeptCosines | None = None
    ) -> None:
        self.vectors, self.pools, self.formula, self.cosines = vectors, pools, formula, cosines
        self.shape = (len(pools[0]), len(pools[1]))

    def transposed(self) -> "ScoreMatrix":
        cosines = self.cosines.transposed() if self.cosines else None
        return ScoreMatrix(self.vectors, self.pools[::-1], self.formula.transposed(), cosines)

    def within(self, pools: Pools) -> "ScoreMatrix":
        """The same scores, for some of the rows and columns."""
        rows, columns = (np.searchsorted(pool, kept) for pool, kept in zip(self.pools, pools, strict=True))
        listed = self.formula.listing()[rows][:, columns].tocoo()
        formula = replace(
            self.formula,
            left_offsets=self.formula.left_offsets[rows],
            right_offsets=self.formula.right_offsets[columns],
            listed=np.array(listed.coords),
            listed_scores=listed.data,
        )
        return ScoreMatrix(self.vectors, pools, formula, self.cosines)

    def blocks(self, rows: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """Yield the scores of `rows` in blocks of bounded size, each with its first index into `rows`."""
        height = max(1, BLOCK_CELLS // max(1, self.shape[1]))
        scores_of, listing = self._scorer(len(rows)), self.formula.listing()
        for top in steps(range(0, len(rows), height), "Scoring", "block"):
            chosen = rows[top : top + height]
            block = scores_of(self.pools[0][chosen], self.formula.left_offsets[chosen])
            listed = listing[chosen].tocoo()
            block[listed.coords] = listed.data
            yield top, block

    def _scorer(self, row_count: int) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
        """A function from [b] left entities and their [b] offsets to their [b, m] scores."""
        formula, vectors, cosines = self.formula, self.vectors, self.cosines

        def scaled(similarities: np.ndarray, offsets: np.ndarray) -> np.ndarray:
            return formula.scale * similarities - offsets[:, None] - formula.right_offsets

        if cosines:
            return lambda left, offsets: scaled(cosines.between(left, self.pools[1]), offsets)
        right = vectors[self.pools[1]]
        if formula.metric != "cosine":
            distances = all_distances if formula.metric == "l1" else _l2_distances
            return lambda left, offsets: scaled(-distances(vectors[left], right), offsets)
        # Two more columns let one matrix product apply the offsets too.
        right = np.c_[unit(right, in_place=True), np.ones(len(right), np.float32), formula.right_offsets]
        times_right = multiplier(right, row_count)
        return lambda left, offsets: times_right(
            np.c_[formula.scale * unit(vectors[left]), -offsets, np.full(len(left), -1, np.float32)]
        )

    def best_of(self, rows: np.ndarray, k: int) -> Best:
        """The `k` best columns of the given rows."""
        best = Best(len(rows), min(k, self.shape[1]))
        for top, block in self.blocks(rows):
            best.take_rows(block, top)
        return best

    def best(
        self, k: int, clusters_searched: int = CLUSTERS_SEARCHED, codes: int = CODES
    ) -> tuple[Best, Best]:
        """The `k` best of every row and of every column, in one pass or, if there are many, by an index."""
        if is_approximate(self.pools) and self.formula.metric == "cosine":
            return self._best_indexed(k, clusters_searched, codes)
        rows, columns = Best(self.shape[0], min(k, self.shape[1])), Best(self.shape[1], min(k, self.shape[0]))
        for top, block in self.blocks(np.arange(self.shape[0])):
            rows.take_rows(block, top)
            columns.take_columns(block, top)
        return rows, columns

    def _best_indexed(self, k: int, clusters_searched: int, codes: int) -> tuple[Best, Best]:
        """Exact scores of the candidates that the index proposes. Listed scores play no part."""
        sides, formula = [unit(self.vectors[pool], in_place=True) for pool in self.pools], self.formula
        offsets, found = (formula.left_offsets, formula.right_offsets), []
        for own, other in ((0, 1), (1, 0)):
            wanted = min(k + SPARE_CANDIDATES, self.shape[other])
            bonus = (offsets[other].mean() - offsets[other]) / formula.scale
            columns = search(sides[own], sides[other], wanted, clusters_searched, codes, bonus)
            scores = formula.scale * row_dots(sides[own], sides[other], columns)
            scores -= offsets[own][:, None] + offsets[other][columns]
            best = Best(self.shape[own], min(k, self.shape[other]))
            best.take_rows(scores, 0)
            best.positions = np.take_along_axis(columns, best.positions, axis=1)
            found.append(best)
        return found[0], found[1]

    def mutual_best(self) -> np.ndarray:
        """[links, 2] entities that are strictly each other's best."""
        rows, columns = self.best(2)
        left, right = np.arange(self.shape[0]), rows.positions[:, 0]
        kept = columns.positions[right, 0] == left
        kept &= (rows.scores[:, :1] > rows.scores[:, 1:]).all(1)
        kept &= (columns.scores[right, :1] > columns.scores[right, 1:]).all(1)
        return np.c_[self.pools[0][left[kept]], self.pools[1][right[kept]]]


def _l2_distances(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """[n, d] and [m, d] to [n, m], by one matrix product. Centring keeps the digits that it would cancel."""
    centre = right.mean(0)
    left, right = left - centre, right - centre
    squares = (-2 * left) @ right.T
    squares += np.square(left).sum(1, keepdims=True)
    squares += np.square(right).sum(1)
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)
