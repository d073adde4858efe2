"""The CSLS and Sinkhorn decoders in JAX, for xla_train.py. They are exact, and use no index."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

CSLS_NEIGHBOURS, SINKHORN_TEMPERATURE, SINKHORN_ROUNDS = 10, 0.02, 15
ROWS_AT_ONCE = 256


def _each_row(function: Callable, rows: Any, *shared: jax.Array) -> Any:
    """`function(row, *shared)` for all rows, a block at a time, so that no whole matrix of scores exists."""

    def over_rows(rows: Any, *shared: jax.Array) -> Any:
        return jax.lax.map(lambda row: function(row, *shared), rows, batch_size=ROWS_AT_ONCE)

    return jax.jit(over_rows)(rows, *shared)


def _unit(rows: jax.Array) -> jax.Array:
    return rows / jnp.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12)


def _mean_of_nearest(own: jax.Array, others: jax.Array) -> jax.Array:
    count = min(CSLS_NEIGHBOURS, len(others))
    return _each_row(lambda row, others: jax.lax.top_k(others @ row, count)[0].mean(), own, others)


def _best(own: jax.Array, others: jax.Array, offsets: jax.Array) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the highest of its products less the offsets, and where that is."""
    found = _each_row(
        lambda row, others, offsets: jax.lax.top_k(others @ row - offsets, 1), own, others, offsets
    )
    return np.asarray(found[0])[:, 0], np.asarray(found[1])[:, 0]


def _log_sums(own: jax.Array, others: jax.Array, offsets: jax.Array) -> jax.Array:
    return _each_row(
        lambda row, others, offsets: jax.nn.logsumexp(others @ row - offsets), own, others, offsets
    )


def sure_matches(decoder: str, left: jax.Array, right: jax.Array) -> tuple[np.ndarray, np.ndarray]:
    """The rows and the columns of mutual best matches under CSLS, or of Sinkhorn masses above one half."""
    left, right = _unit(left), _unit(right)
    if decoder == "csls":
        _, columns = _best(2 * left, right, _mean_of_nearest(right, left))
        _, rows = _best(2 * right, left, _mean_of_nearest(left, right))
        is_sure = rows[columns] == np.arange(len(left))
    else:
        left, of_columns = left / SINKHORN_TEMPERATURE, jnp.zeros(len(right), right.dtype)
        for _ in range(SINKHORN_ROUNDS):
            of_rows = _log_sums(left, right, of_columns)
            of_columns = _log_sums(right, left, of_rows)
        scores, columns = _best(left, right, of_columns)
        is_sure = scores - np.asarray(of_rows) > np.log(0.5)
    return np.flatnonzero(is_sure), columns[is_sure]


def nearest_others(rows: jax.Array, count: int) -> np.ndarray:
    """[n, count] Each row's nearest by cosine, without itself."""
    found = _each_row(lambda row, others: jax.lax.top_k(others @ row, count + 1)[1], _unit(rows), _unit(rows))
    return np.asarray(found)[:, 1:]


def ranks(
    ranking: str, left: jax.Array, right: jax.Array, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """Of each link's column in its row, by `csls`, `cosine` or `l1`. A tie counts against the link."""
    offsets = jnp.zeros(len(right), right.dtype)
    if ranking != "l1":
        left, right = _unit(left), _unit(right)
    if ranking == "csls":
        offsets = _mean_of_nearest(right, left) / 2

    def rank(link: tuple[jax.Array, jax.Array], right: jax.Array, offsets: jax.Array) -> jax.Array:
        row, column = link
        scores = -jnp.abs(right - row).sum(1) if ranking == "l1" else right @ row - offsets
        return (scores >= scores[column]).sum()

    return np.asarray(_each_row(rank, (left[rows], columns), right, offsets))
