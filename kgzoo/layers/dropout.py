"""Stateless dropout on a whole table of entities, with the same masks on every device."""

from collections.abc import Callable

import tensorflow as tf

from kgzoo.compute.kernels import manhattan
from kgzoo.layers import draws
from kgzoo.layers.backend import custom_gradient, run_kernel, use_fused
from kgzoo.layers.xla import arange


def table_dropout(table: tf.Tensor, rate: float, seed: tf.Tensor) -> tf.Tensor:
    if not rate:
        return table
    key = draws.integers([], seed, 2**32)
    if not (use_fused(training=True) and table.dtype == tf.float32):
        return hashed_dropout(table, rate, key)

    def mask(values: tf.Tensor) -> tf.Tensor:
        return run_kernel(
            lambda x, key: [manhattan.dropout(x, rate, int(key))], [values, key], [table.shape]
        )[0]

    @custom_gradient
    def dropped(table: tf.Tensor) -> tuple[tf.Tensor, Callable]:
        return mask(table), mask

    return dropped(table)


def hashed_dropout(table: tf.Tensor, rate: float, key: tf.Tensor) -> tf.Tensor:
    """`manhattan.dropout` in plain operations. XLA computes a hash where it is used, and stores no mask."""
    if not rate:
        return table
    positions = tf.cast(tf.reshape(arange(tf.size(table, tf.int64)), tf.shape(table)), tf.uint32)
    bits = (positions * 0x9E3779B1) ^ tf.cast(key, tf.uint32)
    bits = (bits ^ tf.bitwise.right_shift(bits, 16)) * 0x85EBCA6B
    bits = (bits ^ tf.bitwise.right_shift(bits, 13)) * 0xC2B2AE35
    return table * (tf.cast(bits >= int(rate * 2**32), table.dtype) / (1 - rate))
