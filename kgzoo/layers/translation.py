"""TransE's measure of a triple."""

from collections.abc import Callable
from functools import partial

import tensorflow as tf

from kgzoo.kernels import translation
from kgzoo.layers.backend import custom_gradient, run_kernel, use_fused


def translation_gaps(
    entities: tf.Tensor, relations: tf.Tensor, triples: tf.Tensor, squared: bool
) -> tf.Tensor:
    """[P] values of ‖h + r − t‖, in L1 or `squared` L2, for [N, d], [R, d] and [3, P] row numbers."""
    if not use_fused(training=True):
        heads, kinds, tails = tf.unstack(triples)
        gaps = tf.gather(entities, heads) + tf.gather(relations, kinds) - tf.gather(entities, tails)
        return tf.reduce_sum(tf.square(gaps) if squared else tf.abs(gaps), 1)

    @custom_gradient
    def sizes(*tables: tf.Tensor) -> tuple[tf.Tensor, Callable]:
        inputs, backward = [*tables, triples], partial(translation.gradients, squared=squared)
        forward = partial(translation.sizes, squared=squared)
        (out,) = run_kernel(lambda *arrays: [forward(*arrays)], inputs, [triples.shape[1:]])
        return out, lambda upstream: run_kernel(backward, [upstream, *inputs], [t.shape for t in tables])

    return sizes(entities, relations)


def squared_distances(table: tf.Tensor, ends: tf.Tensor) -> tf.Tensor:
    """[P] squared L2 distances between the rows `ends` [2, P] of a table: gaps under a zero relation."""
    triples = tf.stack([ends[0], tf.zeros_like(ends[0]), ends[1]])
    return translation_gaps(table, tf.zeros([1, table.shape[1]]), triples, squared=True)
