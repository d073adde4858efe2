"""Arrays that grow with the graph, held so that a traced step takes them as inputs."""

import hashlib
import weakref
from typing import Any

import numpy as np
import tensorflow as tf


class StoredArray(tf.Module):
    """A fixed array in a variable. As a constant, it would be copied into the program at every use.

    It is no Keras weight, so checkpoints do not repeat it. `stored` makes one.
    """

    def __init__(self, array: np.ndarray) -> None:
        super().__init__()
        self.shape, self.dtype = array.shape, tf.as_dtype(array.dtype)
        # TensorFlow keeps an int32 variable on the host, where a step compiled for a GPU cannot read it.
        bits = array.view(np.uint32) if array.dtype == np.int32 else array
        with tf.init_scope():
            self.variable = tf.Variable(bits, trainable=False)

    def read(self) -> tf.Tensor:
        values = self.variable.read_value()
        return values if values.dtype == self.dtype else tf.bitcast(values, self.dtype)

    def take(self, places: Any, axis: int = 0) -> tf.Tensor:
        """`tf.gather`. Integers come in 64 bits, like links and all that is drawn at random."""
        values = tf.gather(self.read(), places, axis=axis)
        return tf.cast(values, tf.int64) if self.dtype.is_integer else values

    def numpy(self) -> np.ndarray:
        with tf.init_scope():
            return self.read().numpy()


_in_use: weakref.WeakValueDictionary[tuple, StoredArray] = weakref.WeakValueDictionary()


def stored(array: np.ndarray) -> StoredArray:
    """The array in 32 bits, unless its integers need more. Equal arrays share one variable."""
    if array.dtype.kind == "f":
        array = array.astype(np.float32)
    elif array.dtype.kind in "iu" and array.max(initial=0) < 2**31:
        array = array.astype(np.int32)
    array = np.ascontiguousarray(array)
    key = array.dtype, array.shape, hashlib.sha256(array.data).digest()
    return _in_use.get(key) or _in_use.setdefault(key, StoredArray(array))
