"""Losses that hold the ends of a link closer than negatives."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

import keras
import numpy as np
import tensorflow as tf

from kgzoo.compute.kernels import manhattan
from kgzoo.layers import draws
from kgzoo.layers.backend import custom_gradient, run_kernel, use_fused
from kgzoo.layers.dropout import hashed_dropout, table_dropout
from kgzoo.layers.edge_blocks import for_each_edge
from kgzoo.layers.translation import squared_distances
from kgzoo.training.losses import (
    LossLayer,
    link_mean,
)


class MarginLoss(LossLayer):
    """The mean of [λ + D(a, b) − D(a, b′)]₊ + [λ + D(a, b) − D(a′, b)]₊, with D the `distance`.

    RREA's Eq. 19 and 20. Call with [N, d] blocks, [B, 2] links, a stateless seed and any [B] `sample_weight`.

    Args:
        negatives: draws a′ and b′.
        margin: λ.
        dropout: the rate on the embeddings.
        repeats: how many negatives each end of a link gets.
        distance: `l1` or `l2`.

    Example:
        >>> blocks, links, seed = [tf.eye(4)], tf.constant([[0, 2]], tf.int64), tf.constant([0, 0], tf.int64)
        >>> float(MarginLoss(UniformNegatives(4), margin=3)(blocks, links, seed)) > 0
        True
    """

    def __init__(
        self,
        negatives: keras.layers.Layer,
        margin: float,
        dropout: float = 0,
        repeats: int = 1,
        distance: Literal["l1", "l2"] = "l1",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.negatives, self.margin, self.dropout, self.repeats = negatives, margin, dropout, repeats
        self.distance = distance

    def call(
        self,
        blocks: list[tf.Tensor],
        links: tf.Tensor,
        seed: tf.Tensor,
        sample_weight: tf.Tensor | None = None,
        training: bool = True,
    ) -> tf.Tensor:
        for_negatives, for_dropout = draws.split(seed)
        rate = self.dropout if training else 0
        ends = _with_negatives(links, self.negatives, self.repeats, for_negatives)
        if self.distance == "l1":
            distances = l1_distances(blocks, ends, rate, for_dropout)
        else:
            table = table_dropout(tf.concat(blocks, 1), rate, for_dropout)
            distances = tf.sqrt(squared_distances(table, ends) + 1e-12)
        near, far_b, far_a = tf.split(distances, 3)
        hinges = tf.nn.relu(self.margin + near - far_b) + tf.nn.relu(self.margin + near - far_a)
        return link_mean(hinges, sample_weight)


class ContrastiveLoss(LossLayer):
    """AliNet's loss: the mean of D(a, b) + weight · Σ [λ − D(negative)]₊, with D the squared L2.

    Args:
        negatives: draws the negatives.
        margin: λ.
        repeats: how many negatives each end of a link gets.
        weight: that of the negatives.

    Example:
        >>> blocks, links, seed = [tf.eye(4)], tf.constant([[0, 2]], tf.int64), tf.constant([0, 0], tf.int64)
        >>> float(ContrastiveLoss(UniformNegatives(4), margin=1, repeats=1, weight=0)(blocks, links, seed))
        2.0
    """

    def __init__(
        self, negatives: keras.layers.Layer, margin: float, repeats: int, weight: float, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.negatives, self.margin, self.repeats, self.weight = negatives, margin, repeats, weight

    def call(
        self,
        blocks: list[tf.Tensor],
        links: tf.Tensor,
        seed: tf.Tensor,
        sample_weight: tf.Tensor | None = None,
    ) -> tf.Tensor:
        ends = _with_negatives(links, self.negatives, self.repeats, seed)
        near, far_b, far_a = tf.split(squared_distances(tf.concat(blocks, 1), ends), 3)
        apart = tf.nn.relu(self.margin - far_b) + tf.nn.relu(self.margin - far_a)
        return link_mean(near + self.weight * self.repeats * apart, sample_weight)


def _with_negatives(
    links: tf.Tensor, negatives: keras.layers.Layer, repeats: int, seed: tf.Tensor
) -> tf.Tensor:
    """[2, 3·B·repeats] ends: the links (a, b), then the pairs (a, b′), then (b, a′)."""
    links = tf.reshape(tf.tile(links, [1, repeats]), [-1, 2])
    (a, b), (not_a, not_b) = tf.unstack(links, axis=1), tf.unstack(negatives.draw(links, seed), axis=1)
    return tf.stack([tf.concat([a, a, b], 0), tf.concat([b, not_b, not_a], 0)])


def l1_distances(blocks: Sequence[tf.Tensor], ends: tf.Tensor, rate: float, seed: tf.Tensor) -> tf.Tensor:
    """[P] distances between the rows `ends` [2, P] of the blocks' concatenation, after dropout."""
    keys = draws.integers([len(blocks)], seed, 2**32)
    if not use_fused(training=True):
        tables = [
            hashed_dropout(block, rate, key) for block, key in zip(blocks, tf.unstack(keys), strict=True)
        ]
        return tf.add_n([for_each_edge(_l1, [table, table], tf.unstack(ends)) for table in tables])

    shapes = [block.shape for block in blocks]

    def forward(ends: np.ndarray, keys: np.ndarray, *tables: np.ndarray) -> list[np.ndarray]:
        dropped = [manhattan.dropout(t, rate, key) for t, key in zip(tables, keys, strict=True)]
        return [np.sum([manhattan.pair_distances(table, ends) for table in dropped], axis=0), *dropped]

    def backward(upstream: np.ndarray, ends: np.ndarray, keys: np.ndarray, *dropped: np.ndarray) -> list:
        gradients = (manhattan.pair_gradient(table, ends, upstream) for table in dropped)
        return [manhattan.dropout(g, rate, key) for g, key in zip(gradients, keys, strict=True)]

    @custom_gradient
    def distances(*tables: tf.Tensor) -> tuple[tf.Tensor, Callable]:
        out, *dropped = run_kernel(forward, [ends, keys, *tables], [ends.shape[1:], *shapes])
        return out, lambda upstream: run_kernel(backward, [upstream, ends, keys, *dropped], shapes)

    return distances(*blocks)


def _l1(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(tf.abs(first - second), 1)
