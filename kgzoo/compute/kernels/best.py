"""Running top-k lists of a score matrix that arrives in blocks of rows."""

from collections.abc import Sequence

import numpy as np

from kgzoo.compute.kernels.compiling import inlined, kernel
from kgzoo.compute.kernels.rows import even_bounds, in_parallel


class Best:
    """The `k` highest scores of each of `count` entities, best first, with their positions."""

    def __init__(self, count: int, k: int) -> None:
        self.scores = np.full((count, k), -np.inf, np.float32)
        self.positions = np.zeros((count, k), np.int64)

    @classmethod
    def stacked(cls, parts: Sequence["Best"]) -> "Best":
        best = cls(0, 0)
        best.scores = np.concatenate([part.scores for part in parts])
        best.positions = np.concatenate([part.positions for part in parts])
        return best

    def take_rows(self, block: np.ndarray, top: int) -> None:
        """Fill the lists of the entities `top`, `top + 1`, … from the block's rows."""
        lists = self.scores[top : top + len(block)], self.positions[top : top + len(block)]
        in_parallel(_take_rows, even_bounds(len(block), block.size), block, *lists)

    def take_columns(self, block: np.ndarray, top: int) -> None:
        """Offer each column of a block that starts at row `top` to that column's list."""
        bounds = even_bounds(block.shape[1], block.size)
        in_parallel(_take_columns, bounds, block, top, self.scores, self.positions)


@inlined
def insert(scores: np.ndarray, positions: np.ndarray, row: int, score: float, position: int) -> None:
    """Put a score that beats the last of a sorted list in its place."""
    slot = scores.shape[1] - 1
    while slot > 0 and scores[row, slot - 1] < score:
        scores[row, slot], positions[row, slot] = scores[row, slot - 1], positions[row, slot - 1]
        slot -= 1
    scores[row, slot], positions[row, slot] = score, position


@kernel
def _take_rows(first: int, last: int, block: np.ndarray, scores: np.ndarray, positions: np.ndarray) -> None:
    for i in range(first, last):
        bar = scores[i, -1]
        for j in range(block.shape[1]):
            if block[i, j] > bar:
                insert(scores, positions, i, block[i, j], j)
                bar = scores[i, -1]


@kernel
def _take_columns(
    first: int, last: int, block: np.ndarray, top: int, scores: np.ndarray, positions: np.ndarray
) -> None:
    bars = scores[first:last, -1].copy()
    for i in range(len(block)):
        row = block[i, first:last]
        for j in range(len(row)):
            if row[j] > bars[j]:
                insert(scores, positions, first + j, row[j], top + i)
                bars[j] = scores[first + j, -1]
