"""TransE's and TransEdge's measures of a triple."""

from collections.abc import Callable
from functools import partial

import tensorflow as tf

from kgzoo.compute.kernels import edge_translation, translation
from kgzoo.layers.backend import custom_gradient, run_kernel, use_fused
from kgzoo.layers.edge_blocks import for_each_edge
from kgzoo.layers.precision import widened
from kgzoo.layers.xla import is_compiled


def translation_gaps(
    entities: tf.Tensor, relations: tf.Tensor, triples: tf.Tensor, squared: bool
) -> tf.Tensor:
    """[P] values of ‖h + r − t‖, TransE's measure of a triple.

    Args:
        entities: [N, d].
        relations: [R, d].
        triples: [3, P] row numbers of heads, relations and tails.
        squared: True for the squared L2 norm, False for L1.

    Returns:
        A [P] tensor.

    Example:
        >>> translation_gaps(tf.eye(2), tf.ones([1, 2]), tf.constant([[0], [0], [1]]), True).numpy().tolist()
        [4.0]
    """

    def sizes(heads: tf.Tensor, kinds: tf.Tensor, tails: tf.Tensor) -> tf.Tensor:
        gaps = heads + kinds - tails
        return tf.reduce_sum(tf.square(gaps) if squared else tf.abs(gaps), 1)

    entities, relations = widened(entities), widened(relations)
    tables, rows = [entities, relations, entities], tf.unstack(triples)
    if is_compiled():  # A bare gather has a sparse gradient, which XLA cannot take out of a branch.
        return for_each_edge(sizes, tables, rows)
    if not use_fused(training=True):
        return sizes(*map(tf.gather, tables, rows))
    kernels = (partial(kernel, squared=squared) for kernel in (translation.sizes, translation.gradients))
    return _fused_gaps([entities, relations], triples, *kernels)


def edge_translation_gaps(
    entities: tf.Tensor, parts: tf.Tensor, relations: tf.Tensor, triples: tf.Tensor
) -> tf.Tensor:
    """[P] values of TransEdge's ‖h + ψ − t‖², for [N, d], [N, 2d], [R, d] and [3, P] row numbers.

    ψ is r, projected onto the plane whose normal is w, and scaled to length 1. w is the tanh of the first
    half of the head's `parts` plus the second half of the tail's.
    """
    if use_fused(training=True):
        return _fused_gaps(
            [entities, parts, relations], triples, edge_translation.sizes, edge_translation.gradients
        )
    (heads, kinds, tails), (as_head, as_tail) = tf.unstack(triples), tf.split(parts, 2, 1)
    normals = tf.nn.l2_normalize(tf.tanh(tf.gather(as_head, heads) + tf.gather(as_tail, tails)), 1)
    edges = tf.gather(relations, kinds)
    edges = tf.nn.l2_normalize(edges - tf.reduce_sum(edges * normals, 1, keepdims=True) * normals, 1)
    return tf.reduce_sum(tf.square(tf.gather(entities, heads) + edges - tf.gather(entities, tails)), 1)


def _fused_gaps(
    tables: list[tf.Tensor], triples: tf.Tensor, forward: Callable, backward: Callable
) -> tf.Tensor:
    @custom_gradient
    def sizes(*tables: tf.Tensor) -> tuple[tf.Tensor, Callable]:
        inputs = [*tables, triples]
        (out,) = run_kernel(lambda *arrays: [forward(*arrays)], inputs, [triples.shape[1:]])
        return out, lambda upstream: run_kernel(backward, [upstream, *inputs], [t.shape for t in tables])

    return sizes(*tables)


def squared_distances(table: tf.Tensor, ends: tf.Tensor) -> tf.Tensor:
    """[P] squared L2 distances between the rows `ends` [2, P] of a table: gaps under a zero relation."""
    triples = tf.stack([ends[0], tf.zeros_like(ends[0]), ends[1]])
    return translation_gaps(table, tf.zeros([1, table.shape[1]]), triples, squared=True)
