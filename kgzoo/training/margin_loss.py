"""The L1 margin loss of RREA, CAECGAT and GCN-Align."""

from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kgzoo.kernels import manhattan
from kgzoo.layers.backend import run_kernel, use_fused


class MarginLoss(keras.layers.Layer):
    """The mean of [λ + D(a, b) − D(a, b′)]₊ + [λ + D(a, b) − D(a′, b)]₊, with D the L1 distance.

    RREA's Eq. 19 and 20. `negatives` draws a′ and b′, `repeats` times for each link, and `dropout`
    acts on the embeddings. Call with [N, d] blocks, [B, 2] links and a stateless seed.
    """

    def __init__(
        self,
        negatives: keras.layers.Layer,
        margin: float,
        dropout: float = 0,
        repeats: int = 1,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.negatives, self.margin, self.dropout, self.repeats = negatives, margin, dropout, repeats
        self.built = True

    def call(self, blocks: list[tf.Tensor], links: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        for_negatives, for_dropout = tf.unstack(tf.random.split(seed, 2))
        links = tf.reshape(tf.tile(links, [1, self.repeats]), [-1, 2])
        a, b = tf.unstack(links, axis=1)
        not_a, not_b = tf.unstack(self.negatives.draw(links, for_negatives), axis=1)
        ends = tf.stack([tf.concat([a, a, b], 0), tf.concat([b, not_b, not_a], 0)])
        near, far_b, far_a = tf.split(l1_distances(blocks, ends, self.dropout, for_dropout), 3)
        return tf.reduce_mean(tf.nn.relu(self.margin + near - far_b) + tf.nn.relu(self.margin + near - far_a))


def l1_distances(blocks: Sequence[tf.Tensor], ends: tf.Tensor, rate: float, seed: tf.Tensor) -> tf.Tensor:
    """[P] distances between the rows `ends` [2, P] of the blocks' concatenation, after dropout."""
    if not use_fused(training=True):
        table = tf.nn.experimental.stateless_dropout(tf.concat(blocks, 1), rate, seed)
        return tf.reduce_sum(tf.abs(tf.gather(table, ends[0]) - tf.gather(table, ends[1])), 1)

    keys = tf.random.stateless_uniform([len(blocks)], seed, 0, 2**32, tf.int64)
    shapes = [block.shape for block in blocks]

    def forward(ends: np.ndarray, keys: np.ndarray, *tables: np.ndarray) -> list[np.ndarray]:
        dropped = [manhattan.dropout(t, rate, key) for t, key in zip(tables, keys, strict=True)]
        return [np.sum([manhattan.pair_distances(table, ends) for table in dropped], axis=0), *dropped]

    def backward(upstream: np.ndarray, ends: np.ndarray, keys: np.ndarray, *dropped: np.ndarray) -> list:
        gradients = (manhattan.pair_gradient(table, ends, upstream) for table in dropped)
        return [manhattan.dropout(g, rate, key) for g, key in zip(gradients, keys, strict=True)]

    @tf.custom_gradient
    def distances(*tables: tf.Tensor) -> tuple[tf.Tensor, Callable]:
        out, *dropped = run_kernel(forward, [ends, keys, *tables], [ends.shape[1:], *shapes])
        return out, lambda upstream: run_kernel(backward, [upstream, ends, keys, *dropped], shapes)

    return distances(*blocks)
