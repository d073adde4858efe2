"""Work on edges in plain TensorFlow operations, without keeping a row for every edge.

Those rows would take tens of gigabytes on a large graph, so a backward pass gathers them again. Without
XLA, the edges are taken a block at a time. With it they are taken at once, since a GPU's compiler fuses a
gather into its sum, and a loop would only add kernels.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import tensorflow as tf

from kgzoo.layers.backend import custom_gradient
from kgzoo.layers.xla import barrier, is_compiled

BLOCK_CELLS = 2**24
"""The rows of one block take 64 MB."""


def for_each_edge(
    function: Callable[..., tf.Tensor], tables: Sequence[tf.Tensor], rows: Sequence[Any]
) -> tf.Tensor:
    """[E] values of `function`, which is given each [N, d] table's [E] `rows`, and works row by row."""
    if _is_small(tables[0], rows[0]):
        return function(*map(tf.gather, tables, rows))
    size = _block_size(tables[0])

    @custom_gradient
    def values(*tables: tf.Tensor) -> tuple[tf.Tensor, Callable]:
        def gradient(upstream: tf.Tensor) -> list[tf.Tensor]:
            upstream, *places = barrier([upstream, *rows])

            def slopes(upstream: tf.Tensor, *block: tf.Tensor) -> list[tf.Tensor]:
                gathered = list(map(tf.gather, tables, block))
                with tf.GradientTape() as tape:
                    tape.watch(gathered)
                    out = function(*gathered)
                return tape.gradient(out, gathered, upstream)

            return _scattered(slopes, [upstream, *places], places, list(map(tf.zeros_like, tables)), size)

        def of_block(block: Sequence[tf.Tensor]) -> tf.Tensor:
            return function(*map(tf.gather, tables, block))

        if is_compiled():
            return of_block(rows), gradient
        blocks = [_in_blocks(row, size) for row in rows]
        out = tf.map_fn(of_block, blocks, fn_output_signature=tables[0].dtype, parallel_iterations=1)
        return tf.reshape(out, [-1])[: rows[0].shape[0]], gradient

    return values(*tables)


class Messages(NamedTuple):
    """Edge e carries weights_e · table[sources_e], for [E] weights and sources and an [M, d] table."""

    weights: tf.Tensor
    table: tf.Tensor
    sources: tf.Tensor


def edge_sums(terms: Sequence[Messages], targets: tf.Tensor, count: int) -> tf.Tensor:
    """[count, d] Each target's sum of all terms' messages. An edge's are added first, and scattered once."""
    weights, tables, sources = zip(*terms, strict=True)

    def messages(tables: Sequence[tf.Tensor], *of_edges: tf.Tensor) -> list[tf.Tensor]:
        parts = zip(of_edges[: len(terms)], tables, of_edges[len(terms) :], strict=True)
        return [tf.add_n([factors[:, None] * tf.gather(table, rows) for factors, table, rows in parts])]

    if _is_small(tables[0], targets):
        return tf.math.unsorted_segment_sum(messages(tables, *weights, *sources)[0], targets, count)

    @custom_gradient
    def sums(*inputs: tf.Tensor) -> tuple[tf.Tensor, Callable]:
        weights, tables = inputs[: len(terms)], inputs[len(terms) :]

        def gradient(upstream: tf.Tensor) -> list[tf.Tensor]:
            upstream, receivers, *senders = barrier([tf.ensure_shape(upstream, out.shape), targets, *sources])
            d_weights, d_tables = [], []
            for factors, table, rows in zip(weights, tables, senders, strict=True):
                d_weights.append(for_each_edge(products, [upstream, table], [receivers, rows]))
                d_tables.append(edge_sums([Messages(factors, upstream, receivers)], rows, table.shape[0]))
            return d_weights + d_tables

        zeros, size = tf.zeros([count, tables[0].shape[1]], tables[0].dtype), _block_size(tables[0])
        (out,) = _scattered(partial(messages, tables), [*weights, *sources], [targets], [zeros], size)
        return out, gradient

    return sums(*weights, *tables)


def products(ours: tf.Tensor, theirs: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(ours * theirs, 1)


def _is_small(table: tf.Tensor, rows: Any) -> bool:
    """Whether one block holds all rows, or their number is not known. Under XLA, all sizes go one way."""
    if not (table.shape.is_fully_defined() and rows.shape[0]):
        return True
    return not is_compiled() and rows.shape[0] <= _block_size(table)


def _block_size(table: tf.Tensor) -> int:
    return max(1, BLOCK_CELLS // (table.shape[1] or 1))


def _in_blocks(values: Any, size: int) -> tf.Tensor:
    """[blocks, size]. The edges that fill the last block have weight 0 and lead to row 0."""
    return tf.reshape(tf.pad(values, [[0, -values.shape[0] % size]]), [-1, size])


def _scattered(
    rows_of: Callable[..., list[tf.Tensor]],
    inputs: list[tf.Tensor],
    targets: list[tf.Tensor],
    sums: list[tf.Tensor],
    size: int,
) -> list[tf.Tensor]:
    """The `sums`, to which the rows made of the [E] `inputs` are added at the [E] `targets`."""

    def add(sums: list[tf.Tensor], inputs: list[tf.Tensor], targets: list[tf.Tensor]) -> list[tf.Tensor]:
        return list(
            map(tf.tensor_scatter_nd_add, sums, [target[:, None] for target in targets], rows_of(*inputs))
        )

    if is_compiled():
        return add(sums, inputs, targets)
    inputs, targets = ([_in_blocks(array, size) for array in both] for both in (inputs, targets))

    def add_block(block: tf.Tensor, sums: list[tf.Tensor]) -> tuple[tf.Tensor, list[tf.Tensor]]:
        return block + 1, add(sums, [input[block] for input in inputs], [target[block] for target in targets])

    count = inputs[0].shape[0]
    return tf.while_loop(lambda block, _: block < count, add_block, (0, sums), parallel_iterations=1)[1]
