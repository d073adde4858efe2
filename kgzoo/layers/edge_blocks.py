"""Work on edges in plain TensorFlow operations, a block at a time.

A row for every edge would take tens of gigabytes on a large graph. Here a backward pass gathers each
block's rows again, so only one block's exist at once.
"""

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf

from kgzoo.layers.backend import custom_gradient

BLOCK_CELLS = 2**24
"""The rows of one block take 64 MB."""


def for_each_edge(
    function: Callable[..., tf.Tensor], tables: Sequence[tf.Tensor], rows: Sequence[Any]
) -> tf.Tensor:
    """[E] values of `function`, which is given each [N, d] table's [E] `rows`, and works row by row."""
    size = _block_size(tables[0], rows[0])
    if size is None:
        return function(*map(tf.gather, tables, rows))
    count, blocks = rows[0].shape[0], [_in_blocks(own, size) for own in rows]

    @custom_gradient
    def values(*tables: tf.Tensor) -> tuple[tf.Tensor, Callable]:
        def of_block(block: list[tf.Tensor]) -> tf.Tensor:
            return function(*map(tf.gather, tables, block))

        def slopes(upstream: tf.Tensor, *block: tf.Tensor) -> list[tf.Tensor]:
            gathered = list(map(tf.gather, tables, block))
            with tf.GradientTape() as tape:
                tape.watch(gathered)
                out = function(*gathered)
            return tape.gradient(out, gathered, upstream)

        def gradient(upstream: tf.Tensor) -> list[tf.Tensor]:
            return _scattered(
                slopes, [_in_blocks(upstream, size), *blocks], blocks, list(map(tf.zeros_like, tables))
            )

        out = tf.map_fn(of_block, blocks, fn_output_signature=tables[0].dtype, parallel_iterations=1)
        return tf.reshape(out, [-1])[:count], gradient

    return values(*tables)


def edge_sums(weights: tf.Tensor, table: tf.Tensor, sources: Any, targets: Any, count: int) -> tf.Tensor:
    """out_i = Σ weights_e · table[sources_e] over the edges whose target is i: [count, d]."""
    size = _block_size(table, sources)
    if size is None:
        return tf.math.unsorted_segment_sum(weights[:, None] * tf.gather(table, sources), targets, count)

    @custom_gradient
    def sums(weights: tf.Tensor, table: tf.Tensor) -> tuple[tf.Tensor, Callable]:
        def messages(factors: tf.Tensor, senders: tf.Tensor) -> list[tf.Tensor]:
            return [factors[:, None] * tf.gather(table, senders)]

        def gradient(upstream: tf.Tensor) -> list[tf.Tensor]:
            upstream = tf.ensure_shape(upstream, out.shape)
            d_weights = for_each_edge(products, [upstream, table], [targets, sources])
            return [d_weights, edge_sums(weights, upstream, targets, sources, table.shape[0])]

        inputs = [_in_blocks(weights, size), _in_blocks(sources, size)]
        zeros = tf.zeros([count, table.shape[1]], table.dtype)
        (out,) = _scattered(messages, inputs, [_in_blocks(targets, size)], [zeros])
        return out, gradient

    return sums(weights, table)


def products(ours: tf.Tensor, theirs: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(ours * theirs, 1)


def _block_size(table: tf.Tensor, rows: Any) -> int | None:
    """None if one block holds all edges, or if their number is not known."""
    size = max(1, BLOCK_CELLS // (table.shape[1] or 1))
    return size if table.shape.is_fully_defined() and (rows.shape[0] or 0) > size else None


def _in_blocks(values: Any, size: int) -> tf.Tensor:
    """[blocks, size]. The edges that fill the last block have weight 0 and lead to row 0."""
    return tf.reshape(tf.pad(values, [[0, -values.shape[0] % size]]), [-1, size])


def _scattered(
    rows_of: Callable[..., list[tf.Tensor]],
    inputs: list[tf.Tensor],
    targets: list[tf.Tensor],
    sums: list[tf.Tensor],
) -> list[tf.Tensor]:
    """The `sums`, to which the rows made of each block of the `inputs` are added at its `targets`."""

    def add_block(block: tf.Tensor, sums: list[tf.Tensor]) -> tuple[tf.Tensor, list[tf.Tensor]]:
        rows = rows_of(*(own[block] for own in inputs))
        places = (own[block][:, None] for own in targets)
        return block + 1, list(map(tf.tensor_scatter_nd_add, sums, places, rows))

    count = inputs[0].shape[0]
    return tf.while_loop(lambda block, _: block < count, add_block, (0, sums), parallel_iterations=1)[1]
