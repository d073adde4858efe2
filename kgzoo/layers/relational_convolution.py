"""RGCN's layer."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kgzoo.layers.graph_layer import GraphLayer
from kgzoo.layers.neighbour_sum import NeighbourSum
from kgzoo.layers.precision import widened


@keras.saving.register_keras_serializable("kgzoo")
class RelationalConvolution(GraphLayer):
    """h_i·W_0 + mean_jr h_j·W_r, with W_r = Σ_b a_rb·V_b: Eq. 2 and 3 of Schlichtkrull et al., ESWC 2018.

    The mean is over all of i's indices (i, j, r) in the [N, N, R] `adjacency`, as in that paper's link
    prediction. Call with `states` [N, d]; returns [N, d], not yet activated. No W_r is ever formed.
    `kept` [edges], of ones and zeros, drops edges before the mean is taken.

    Args:
        adjacency: an [N, N, R] `tf.SparseTensor` of receiver, sender and relation.
        initializer: how W_0 and the bases V_b start. The a_rb start near 1 / `bases`.
        bases: how many matrices V_b the relations' are mixed from.

    Example:
        >>> adjacency = tf.SparseTensor([[0, 1, 0], [1, 0, 0]], [1.0, 1.0], [2, 2, 1])
        >>> RelationalConvolution(adjacency)(tf.ones([2, 4])).shape
        TensorShape([2, 4])
    """

    axes = ("receiver", "sender", "relation")

    def __init__(
        self, adjacency: tf.SparseTensor, bases: int = 2, initializer: str = "glorot_uniform", **kwargs: Any
    ) -> None:
        super().__init__(adjacency, **kwargs)
        self.bases, self.initializer = bases, initializer
        cells = self.edge_list()
        means = (1 / np.bincount(cells[:, 0])[cells[:, 0]]).astype(np.float32)
        self.neighbours = NeighbourSum(tf.SparseTensor(cells[:, :2], means, self.sizes[:2]))

    def build(self, states_shape: tuple) -> None:
        """`matrices` holds W_0 and then the bases."""
        square = (states_shape[1],) * 2
        self.matrices = [self.add_weight(square, self.initializer) for _ in range(1 + self.bases)]
        start = keras.initializers.RandomNormal(1 / self.bases, 0.05)
        self.coefficients = self.add_weight((self.bases, int(self.sizes[2])), start, name="coefficients")

    def call(self, states: tf.Tensor, training: bool = False, kept: tf.Tensor | None = None) -> tf.Tensor:
        out, shares = tf.matmul(states, self.matrices[0]), self.neighbours.edge_values.read()
        if kept is not None:
            kept = widened(kept)
            degrees = tf.math.unsorted_segment_sum(kept, self.ends[0], self.sizes[0])
            shares = kept / tf.gather(tf.maximum(degrees, 1), self.ends[0])
        for coefficients, basis in zip(tf.unstack(self.coefficients), self.matrices[1:], strict=True):
            weights = tf.gather(widened(coefficients), self.ends[2]) * shares
            out += tf.matmul(self.neighbours(states, weights, training=training), basis)
        return out

    def compute_output_shape(self, states_shape: tuple) -> tuple:
        return states_shape

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "bases": self.bases, "initializer": self.initializer}
