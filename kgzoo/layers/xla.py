"""Operations whose usual TensorFlow form would not do in a step that XLA compiles."""

from typing import Any

import tensorflow as tf
from tensorflow.compiler.tf2xla.python import xla


def is_compiled() -> bool:
    """Whether the caller is being traced for XLA, as under `jit_compile=True`."""
    return tf.__internal__.get_enclosing_xla_context() is not None


def unfolded(scalar: tf.Tensor) -> tf.Tensor:
    """The same number. TensorFlow would write whatever it can compute from a constant into the program."""
    # It cannot evaluate an operation of XLA's own.
    return xla.dynamic_slice([scalar], [0], [1])[0] if is_compiled() else scalar


def arange(count: Any) -> tf.Tensor:
    """`tf.range` in 64 bits, which does not become a constant of the program."""
    count = tf.cast(count, tf.int64)
    return tf.ensure_shape(tf.range(unfolded(count)), [tf.get_static_value(count)])


def search_sorted(ordered: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
    """[P] places in [n] `ordered` numbers: of the first that is not below each value, else of the last.

    It is a binary search. Under XLA, `tf.searchsorted` compares every value with every number.
    """
    count = ordered.shape[0]
    if not is_compiled():
        return tf.searchsorted(ordered[:-1], values)

    def halve(stride: tf.Tensor, places: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        further = tf.minimum(places + stride, count - 1)
        is_below = tf.gather(ordered, tf.maximum(further - 1, 0)) < values
        return stride // 2, tf.where(is_below, further, places)

    first = tf.constant(2 ** (count.bit_length() - 1)), tf.zeros_like(values, tf.int32)
    return tf.while_loop(lambda stride, _: stride > 0, halve, first)[1]


def barrier(tensors: list[tf.Tensor]) -> list[tf.Tensor]:
    """The same tensors. XLA computes anew what is made of them, and does not keep it from an earlier pass."""
    return list(xla.optimization_barrier(*tensors)) if is_compiled() else tensors
