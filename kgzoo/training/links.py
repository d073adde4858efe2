"""The links that a model trains on."""

import math
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kgzoo.layers import draws
from kgzoo.layers.xla import arange


class LinkTable(keras.layers.Layer):
    """Up to `capacity` links, in weights of fixed shape: self-training changes them with no retracing."""

    def __init__(self, links: np.ndarray, capacity: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.capacity = capacity
        self.table = self.add_weight((capacity, 2), "zeros", "int64", trainable=False, name="links")
        self.count = self.add_weight((), "zeros", "int64", trainable=False, name="count")
        self.built = True
        self.assign(links)

    def assign(self, links: np.ndarray) -> None:
        self.table.assign(np.pad(links, ((0, self.capacity - len(links)), (0, 0))))
        self.count.assign(len(links))

    def numpy(self) -> np.ndarray:
        return self.table.numpy()[: int(self.count.numpy())]

    def sample(self, size: int, seed: tf.Tensor) -> tf.Tensor:
        """[size, 2] links: a random subset or, if there are fewer, each equally often, copies adjacent."""
        unused = arange(self.capacity) >= self.count
        order = tf.argsort(draws.uniform([self.capacity], seed) + tf.cast(unused, tf.float32))
        return tf.gather(self.table, tf.gather(order, arange(size) * self.count // size))


class FixedBatches(LinkTable):
    """Its links lie in fixed batches, in their order. The last is filled up from the first."""

    def sample(self, size: int, seed: tf.Tensor) -> tf.Tensor:
        """[size, 2] links: one of the batches, at random."""
        batch = draws.integers([], seed, math.ceil(self.capacity / size))
        return tf.gather(self.table, (batch * size + arange(size)) % self.capacity)
