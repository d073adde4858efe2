"""GAT's aggregation, without a matrix."""

from typing import Any

import keras
import tensorflow as tf

from kgzoo.layers.graph_layer import segment_softmax
from kgzoo.layers.neighbour_sum import NeighbourSum


@keras.saving.register_keras_serializable("kgzoo")
class GraphAttention(NeighbourSum):
    """out_i = Σ_j α_ij·h_j, with α_i the softmax of ±LeakyReLU(a·h_i + b·h_j + bias_ij), over i's indices.

    Call with `states` [N, d] and, optionally, `biases` [edges, heads]; returns [N, d].

    Args:
        adjacency: an [N, N] `tf.SparseTensor` of receiver and sender.
        heads: how many such α to average.
        sign: −1 negates the logits, as KECG and KBAT do.

    Example:
        >>> adjacency = tf.SparseTensor([[0, 1], [1, 0]], [1.0, 1.0], [2, 2])
        >>> GraphAttention(adjacency)(tf.constant([[1.0], [2.0]])).numpy().tolist()
        [[2.0], [1.0]]
    """

    def __init__(self, adjacency: tf.SparseTensor, heads: int = 1, sign: int = 1, **kwargs: Any) -> None:
        super().__init__(adjacency, **kwargs)
        self.heads, self.sign = heads, sign

    def build(self, states_shape: tuple) -> None:
        """`attention` holds every head's a, then every head's b."""
        self.attention = self.add_weight(
            (states_shape[1], 2 * self.heads), "glorot_uniform", name="attention"
        )

    def shares(self, states: tf.Tensor, biases: tf.Tensor | None = None) -> tf.Tensor:
        """α, as [edges]."""
        receivers, senders = self.ends
        own, other = tf.split(tf.matmul(states, self.attention), 2, axis=1)
        logits = tf.gather(own, receivers) + tf.gather(other, senders)
        logits = self.sign * tf.nn.leaky_relu(logits if biases is None else logits + biases, 0.2)
        return tf.reduce_mean(segment_softmax(logits, receivers, self.sizes[0]), 1)

    def call(self, states: tf.Tensor, biases: tf.Tensor | None = None, training: bool = False) -> tf.Tensor:
        return super().call(states, self.shares(states, biases), training)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "heads": self.heads, "sign": self.sign}
