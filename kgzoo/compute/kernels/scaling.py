"""Rows scaled to length 1, and the gradient of that, each in one pass."""

import numpy as np

from kgzoo.compute.kernels.compiling import inlined, kernel
from kgzoo.compute.kernels.rows import buffer, dot, even_bounds, in_parallel

TINY = np.float32(1e-12)
"""The least squared length that is divided by, as in `tf.nn.l2_normalize`."""


def forward(table: np.ndarray) -> list[np.ndarray]:
    out = buffer(*table.shape)
    in_parallel(_forward, even_bounds(len(table)), table, out)
    return [out]


def backward(table: np.ndarray, upstream: np.ndarray) -> list[np.ndarray]:
    out = buffer(*table.shape)
    in_parallel(_backward, even_bounds(len(table)), table, upstream, out)
    return [out]


@inlined
def _scale(table: np.ndarray, i: int) -> np.float32:
    return np.float32(1) / np.sqrt(max(dot(table, i, table, i), TINY))


@kernel
def _forward(first: int, last: int, table: np.ndarray, out: np.ndarray) -> None:
    for i in range(first, last):
        scale = _scale(table, i)
        for c in range(table.shape[1]):
            out[i, c] = scale * table[i, c]


@kernel
def _backward(first: int, last: int, table: np.ndarray, upstream: np.ndarray, out: np.ndarray) -> None:
    for i in range(first, last):
        scale = _scale(table, i)
        along = scale * scale * dot(table, i, upstream, i)
        for c in range(table.shape[1]):
            out[i, c] = scale * (upstream[i, c] - along * table[i, c])
