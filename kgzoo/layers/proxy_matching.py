"""Dual-AMN's proxy matching attention, and its encoder."""

from typing import Any

import keras
import tensorflow as tf

from kgzoo.layers.dual_aspect_embedding import DualAspectEmbedding
from kgzoo.layers.precision import unit_length


@keras.saving.register_keras_serializable("kgzoo")
class ProxyMatching(keras.layers.Layer):
    """Gates each row h with its difference from learned proxies q (Mao et al., WWW 2021).

    p = h − Σ_k softmax_k(cos(h, q_k))·q_k, g = σ(pW + b), out = g·h + (1 − g)·p; [n, d] to [n, d].

    Args:
        proxy_count: how many proxies q to learn.

    Example:
        >>> ProxyMatching(8)(tf.ones([5, 3])).shape
        TensorShape([5, 3])
    """

    def __init__(self, proxy_count: int = 64, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.proxy_count = proxy_count

    def build(self, states_shape: tuple) -> None:
        width = states_shape[-1]
        self.proxies = self.add_weight((self.proxy_count, width), "glorot_uniform", name="proxies")
        self.kernel = self.add_weight((width, width), "glorot_uniform", name="kernel")
        self.bias = self.add_weight((width,), "zeros", name="bias")

    def call(self, states: tf.Tensor) -> tf.Tensor:
        cosines = tf.matmul(
            unit_length(states), unit_length(tf.convert_to_tensor(self.proxies)), transpose_b=True
        )
        common = tf.matmul(tf.nn.softmax(cosines), self.proxies)
        return states - (1 - tf.sigmoid(tf.matmul(states - common, self.kernel) + self.bias)) * common

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "proxy_count": self.proxy_count}


class ProxyEmbedding(DualAspectEmbedding):
    """`DualAspectEmbedding` with logits from the relation alone, and a `ProxyMatching` on each aspect."""

    def __init__(self, adjacency: tf.SparseTensor, proxy_count: int, **kwargs: Any) -> None:
        super().__init__(adjacency, attend_to_states=False, **kwargs)
        # An appended aspect has no layers, and so no head.
        aspects = 2 if self.relation_aspect in ("shared", "separate") else 1
        self.heads = [ProxyMatching(proxy_count) for _ in range(aspects)]
        for head in self.heads:
            head.build((None, (self.depth + 1) * self.width))

    def blocks(self, training: bool = False) -> list[tf.Tensor]:
        blocks, each = super().blocks(training), self.depth + 1
        matched = [head(tf.concat(blocks[n * each : (n + 1) * each], 1)) for n, head in enumerate(self.heads)]
        return matched + blocks[len(self.heads) * each :]
