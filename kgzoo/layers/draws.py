"""Stateless random draws that are the same with XLA and without, so that the two can be compared."""

from typing import Any

import tensorflow as tf

from kgzoo.layers.xla import is_compiled

MANTISSA = 2**23


def split(seed: tf.Tensor, count: int = 2) -> list[tf.Tensor]:
    return tf.unstack(tf.random.split(seed, count, _algorithm()))


def fold_in(seed: tf.Tensor, number: int) -> tf.Tensor:
    return tf.random.fold_in(seed, number, _algorithm())


def integers(shape: Any, seed: tf.Tensor, stop: Any, start: int = 0) -> tf.Tensor:
    """From `start` to below `stop`, in 64 bits."""
    return tf.random.stateless_uniform(shape, seed, start, stop, tf.int64, alg=_algorithm())


def uniform(shape: Any, seed: tf.Tensor) -> tf.Tensor:
    """In [0, 1). XLA would make floats of other bits."""
    bits = tf.random.stateless_uniform(shape, seed, 0, MANTISSA, tf.int32, alg=_algorithm())
    return tf.cast(bits, tf.float32) / MANTISSA


def _algorithm() -> str:
    """Both are Philox. When XLA selects it, it reads only 32 bits of each half of the seed."""
    return "philox" if is_compiled() else "auto_select"
