"""Stateless dropout on a whole table of entities."""

from collections.abc import Callable

import tensorflow as tf

from kgzoo.kernels import manhattan
from kgzoo.layers.backend import custom_gradient, run_kernel, use_fused


def table_dropout(table: tf.Tensor, rate: float, seed: tf.Tensor) -> tf.Tensor:
    if not rate or not use_fused(training=True):
        return tf.nn.experimental.stateless_dropout(table, rate, seed)
    key = tf.random.stateless_uniform([], seed, 0, 2**32, tf.int64)

    def mask(values: tf.Tensor) -> tf.Tensor:
        return run_kernel(
            lambda x, key: [manhattan.dropout(x, rate, int(key))], [values, key], [table.shape]
        )[0]

    @custom_gradient
    def dropped(table: tf.Tensor) -> tuple[tf.Tensor, Callable]:
        return mask(table), mask

    return dropped(table)
