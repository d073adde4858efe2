"""Dual-AMN's normalised hard-sample loss."""

from collections.abc import Callable
from functools import partial
from typing import Any

import tensorflow as tf

from kgzoo.compute.kernels import hardest
from kgzoo.layers import draws
from kgzoo.layers.backend import custom_gradient, run_kernel, use_fused
from kgzoo.layers.dropout import table_dropout
from kgzoo.layers.encoder import gather_rows
from kgzoo.layers.xla import arange
from kgzoo.training.losses import (
    LossLayer,
    link_mean,
)


class HardNegativeLoss(LossLayer):
    """log Σ_j exp(sharpness · z_j) from each end of each link (Mao et al., WWW 2021).

    For a link (a, b), ℓ_j = margin + ‖a − b‖² − ‖a − x_j‖², or 0 where j is a or b, and z is ℓ
    standardised over j. Call with [N, d] blocks, [B, 2] links, a stateless seed and any [B]
    `sample_weight`.

    Args:
        negatives: how many random entities join the batch as the x_j. None takes all entities.
        margin: the margin of ℓ.
        dropout: the rate on the embeddings.
        sharpness: how strongly the hardest negatives are favoured.

    Example:
        >>> blocks, links, seed = [tf.eye(4)], tf.constant([[0, 2]], tf.int64), tf.constant([0, 0], tf.int64)
        >>> round(float(HardNegativeLoss(None, margin=1, dropout=0)(blocks, links, seed)), 2)
        61.39
    """

    def __init__(
        self, negatives: int | None, margin: float, dropout: float, sharpness: float = 30, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.negatives, self.margin, self.dropout, self.sharpness = negatives, margin, dropout, sharpness

    def call(
        self,
        blocks: list[tf.Tensor],
        links: tf.Tensor,
        seed: tf.Tensor,
        sample_weight: tf.Tensor | None = None,
        training: bool = True,
    ) -> tf.Tensor:
        for_negatives, for_dropout = draws.split(seed)
        count, ends = blocks[0].shape[0], tf.concat(tf.unstack(links, axis=1), 0)
        if self.negatives is None or self.negatives >= count:
            pool_ids, places, pool = arange(count), ends, tf.concat(blocks, 1)
        else:
            drawn = draws.integers([self.negatives], for_negatives, count)
            pool_ids, places = tf.concat([ends, drawn], 0), arange(tf.size(ends))
            pool = gather_rows(blocks, pool_ids)
        pool = table_dropout(pool, self.dropout if training else 0, for_dropout)
        anchors = tf.gather(pool, places)
        a, b = tf.split(anchors, 2)
        reach = self.margin + tf.tile(tf.reduce_sum(tf.square(a - b), 1), [2])
        losses = soft_hardest(anchors, pool, reach, tf.tile(links, [2, 1]), pool_ids, self.sharpness)
        return 2 * link_mean(losses, None if sample_weight is None else tf.tile(sample_weight, [2]))


def soft_hardest(
    anchors: tf.Tensor,
    pool: tf.Tensor,
    reach: tf.Tensor,
    links: tf.Tensor,
    pool_ids: tf.Tensor,
    sharpness: float,
) -> tf.Tensor:
    """[B] losses for [B, d] anchors and [M, d] negatives, with ℓ_ij = reach_i − ‖anchor_i − pool_j‖²."""

    def terms(anchors: tf.Tensor, pool: tf.Tensor, reach: tf.Tensor) -> list[tf.Tensor]:
        offsets = reach - tf.reduce_sum(tf.square(anchors), 1)
        return [tf.matmul(anchors, pool, transpose_b=True), offsets, tf.reduce_sum(tf.square(pool), 1)]

    if not use_fused(training=True):
        products, offsets, norms = terms(anchors, pool, reach)
        is_end = tf.equal(pool_ids, links[:, :1]) | tf.equal(pool_ids, links[:, 1:])
        hinge = tf.where(is_end, 0.0, offsets[:, None] + 2 * products - norms)
        mean, variance = tf.nn.moments(tf.stop_gradient(hinge), 1, keepdims=True)
        return tf.reduce_logsumexp(sharpness * (hinge - mean) * tf.math.rsqrt(variance + 1e-12), 1)

    @custom_gradient
    def losses(*inputs: tf.Tensor) -> tuple[tf.Tensor, Callable]:
        forward, shapes = partial(hardest.forward, sharpness=sharpness), [x.shape for x in inputs]
        out, *pulled = run_kernel(forward, [*terms(*inputs), links, pool_ids], [shapes[2], None, None])
        return out, lambda upstream: run_kernel(hardest.backward, [upstream, *pulled, *inputs[:2]], shapes)

    return losses(anchors, pool, reach)
