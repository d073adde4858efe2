"""BootEA's limit-based loss on triples."""

from typing import Any

import numpy as np
import tensorflow as tf

from kgzoo.graph.pair import GraphPair
from kgzoo.layers import draws
from kgzoo.layers.stored import stored
from kgzoo.layers.xla import arange, search_sorted
from kgzoo.training.shape_losses import Relations, TripleLoss


class LimitLoss(TripleLoss):
    """The mean of [f(triple) − γ₁]₊ + μ · Σ [γ₂ − f(corrupted)]₊ (Sun et al., IJCAI 2018, Eq. 2).

    Unlike a margin, the limits hold a true triple's f low in itself. A corruption that happens to be true
    costs nothing. Further arguments are those of `TripleLoss`.

    Args:
        pair: the two graphs.
        relations: gives the relations' [R, d] vectors from the entities' [N, d].
        batch_size: the most triples that a step draws.
        limits: γ₁ and γ₂.
        balance: μ.

    Example:
        >>> pair = kgzoo.load_dataset()
        >>> loss = LimitLoss(pair, lambda _: tf.ones([pair.relation_count, 2]), 100, (0.5, 2), 1, negatives=5)
        >>> float(loss([tf.zeros([600, 2])], tf.constant(pair.train), tf.constant([0, 0], tf.int64)))
        1.5
    """

    def __init__(
        self,
        pair: GraphPair,
        relations: Relations,
        batch_size: int,
        limits: tuple[float, float],
        balance: float,
        **kwargs: Any,
    ) -> None:
        super().__init__(pair, relations, batch_size, **kwargs)
        self.low, self.high, self.balance = *limits, balance
        self.entity_count, self.relation_count = pair.entity_count, pair.relation_count
        self.true_keys = stored(np.sort(self._keys(self.triples.numpy().astype(np.int64))))

    def batch(self, seed: tf.Tensor) -> tf.Tensor:
        """One triple from each of as many equal stretches. In that order, they are found in the cache."""
        count = self.triples.shape[1]
        size = min(self.batch_size, count)
        luck = draws.integers([size], seed, count)
        return self.triples.take((arange(size) * count + luck) // size, axis=1)

    def penalty(self, gaps: tf.Tensor, triples: tf.Tensor) -> tf.Tensor:
        keys = self._keys(triples[:, gaps.shape[1] :])
        true_keys = tf.cast(self.true_keys.read(), tf.int64)
        is_false = tf.gather(true_keys, search_sorted(true_keys, keys)) != keys
        too_near = tf.where(tf.reshape(is_false, gaps[1:].shape), tf.nn.relu(self.high - gaps[1:]), 0.0)
        return tf.reduce_mean(tf.nn.relu(gaps[0] - self.low) + self.balance * tf.reduce_sum(too_near, 0))

    def _keys(self, triples: Any) -> Any:
        return (triples[0] * self.relation_count + triples[1]) * self.entity_count + triples[2]
