"""The highway gate (Srivastava, Greff and Schmidhuber, 2015)."""

from typing import Any

import keras
import tensorflow as tf


@keras.saving.register_keras_serializable("kgzoo")
class Highway(keras.layers.Layer):
    """T·new + (1 − T)·old, with the gate T = σ(old·W + b). Call with two [N, d] tables; returns [N, d].

    Args:
        start: b's first value. Below zero, the gate starts by carrying most of `old` through.

    Example:
        >>> Highway()(tf.zeros([1, 2]), tf.ones([1, 2])).numpy().tolist()
        [[0.5, 0.5]]
    """

    def __init__(self, start: float = 0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.start = start

    def build(self, old_shape: tuple) -> None:
        width = old_shape[1]
        self.kernel = self.add_weight((width, width), "glorot_uniform", name="kernel")
        self.bias = self.add_weight((width,), keras.initializers.Constant(self.start), name="bias")

    def call(self, old: tf.Tensor, new: tf.Tensor) -> tf.Tensor:
        return old + tf.sigmoid(tf.nn.bias_add(tf.matmul(old, self.kernel), self.bias)) * (new - old)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "start": self.start}
