"""Mixed precision. Tables pass between layers in 16 bits, while sums over edges and lengths take 32."""

from collections.abc import Iterator
from contextlib import contextmanager

import keras
import tensorflow as tf


def widened(values: tf.Tensor) -> tf.Tensor:
    """In 32 bits, if they have 16."""
    return tf.cast(values, tf.float32) if values.dtype in (tf.float16, tf.bfloat16) else values


def unit_length(rows: tf.Tensor) -> tf.Tensor:
    """Each row at length 1. In 16 bits, a short row's squares would round to zero."""
    return tf.cast(tf.nn.l2_normalize(widened(rows), -1), rows.dtype)


@contextmanager
def dtype_policy(name: str) -> Iterator[None]:
    """Layers that are made within the block get this policy."""
    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy(name)
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)
