"""CAECGAT's attention-based propagation layer."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kgzoo.layers.graph_layer import GraphLayer, segment_softmax
from kgzoo.layers.neighbour_sum import NeighbourSum


@keras.saving.register_keras_serializable("kgzoo")
class AttentionPropagation(GraphLayer):
    """h_i ← ReLU(h_i + Σ_k α_ik·h_k), Eq. 5 to 8 of Xie et al., COLING 2020.

    α_i is the softmax of LeakyReLU(v·[h_i; h_k]) over the indices (i, k) of the [N, N] `adjacency`,
    whose values are ignored. Call with `states` [N, d]; returns [N, d].

    Args:
        adjacency: an [N, N] `tf.SparseTensor` of receiver and sender.
        attend: False takes a GCN's fixed weights 1/√(deg i · deg k), as the CrossGCN ablation does.

    Example:
        >>> adjacency = tf.SparseTensor([[0, 1], [1, 0]], [1.0, 1.0], [2, 2])
        >>> AttentionPropagation(adjacency)(tf.constant([[1.0], [2.0]])).numpy().tolist()
        [[3.0], [3.0]]
    """

    def __init__(self, adjacency: tf.SparseTensor, attend: bool = True, **kwargs: Any) -> None:
        super().__init__(adjacency, **kwargs)
        self.attend = attend
        cells = self.edge_list()
        degrees = np.bincount(cells[:, 0], minlength=self.sizes[0]).clip(1)
        weights = (degrees[cells].prod(1) ** -0.5).astype(np.float32)
        self.neighbours = NeighbourSum(tf.SparseTensor(cells, weights, self.sizes))

    def build(self, states_shape: tuple) -> None:
        """`attention` is v of Eq. 8: the part for the receiver, then that for the sender."""
        if self.attend:
            self.attention = self.add_weight((2 * states_shape[1], 1), "glorot_uniform", name="attention")

    def call(self, states: tf.Tensor, training: bool = False) -> tf.Tensor:
        shares = None
        if self.attend:
            receivers, senders = self.ends
            parts = tf.matmul(states, tf.reshape(self.attention, (2, -1)), transpose_b=True)
            logits = tf.gather(parts[:, 0], receivers) + tf.gather(parts[:, 1], senders)
            shares = segment_softmax(tf.nn.leaky_relu(logits, 0.2), receivers, self.sizes[0])
        return tf.nn.relu(states + self.neighbours(states, shares, training=training))

    def compute_output_shape(self, states_shape: tuple) -> tuple:
        return states_shape

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "attend": self.attend}
