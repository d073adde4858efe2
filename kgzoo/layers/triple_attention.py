"""KBAT's layer."""

from typing import Any

import tensorflow as tf

from kgzoo.layers.graph_layer import GraphLayer, segment_softmax, sparse_ones
from kgzoo.layers.neighbour_sum import NeighbourSum


class TripleAttention(GraphLayer):
    """Σ_jk α_ijk·c_ijk, with c_ijk = [h_i; h_j; r_k]·W and α_i the softmax of −LeakyReLU(p·c_ijk).

    Each of the `heads` has its own α and its own part of the columns. Call with `states` [N, d] and
    `relations` [R, d], on an [N, N, R] `adjacency`; returns [N, d]. Since W is linear, no c is formed.
    """

    axes = ("receiver", "sender", "relation")

    def __init__(self, adjacency: tf.SparseTensor, heads: int, **kwargs: Any) -> None:
        super().__init__(adjacency, **kwargs)
        self.heads, cells = heads, self.edge_list()
        self.sums = [NeighbourSum(sparse_ones(cells[:, axes], self.sizes[axes])) for axes in ([0, 1], [0, 2])]

    def build(self, states_shape: tuple) -> None:
        width = states_shape[1] // self.heads
        self.kernel = self.add_weight((self.heads, 3, states_shape[1], width), "glorot_uniform")
        self.attention = self.add_weight((self.heads, width), "glorot_uniform")

    def call(self, states: tf.Tensor, relations: tf.Tensor, training: bool = False) -> tf.Tensor:
        outputs = []
        for kernel, attention in zip(tf.unstack(self.kernel), tf.unstack(self.attention), strict=True):
            parts = list(map(tf.matmul, (states, states, relations), tf.unstack(kernel)))
            logits = tf.add_n(
                [tf.gather(tf.linalg.matvec(parts[i], attention), self.ends[i]) for i in range(3)]
            )
            shares = segment_softmax(-tf.nn.leaky_relu(logits, 0.2), self.ends[0], self.sizes[0])
            sums = [self.sums[i](parts[1 + i], shares, training=training) for i in range(2)]
            outputs.append(tf.add_n([parts[0], *sums]))
        return tf.concat(outputs, 1)
