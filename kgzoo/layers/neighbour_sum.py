"""The product of a sparse adjacency and a dense table."""

from collections.abc import Callable
from functools import cached_property, partial

import keras
import tensorflow as tf

from kgzoo.compute.kernels.edges import Edges, Index, edge_products, weighted_sum
from kgzoo.layers.backend import custom_gradient, run_kernel, use_fused
from kgzoo.layers.edge_blocks import Messages, edge_sums
from kgzoo.layers.graph_layer import GraphLayer
from kgzoo.layers.precision import widened


@keras.saving.register_keras_serializable("kgzoo")
class NeighbourSum(GraphLayer):
    """out_i = Σ_j A_ij · states_j, for an [N, M] adjacency and [M, d] states; returns [N, d].

    `weights` [edges], in the order of the adjacency's indices, replaces its values and gets a gradient.

    Args:
        adjacency: A, as a `tf.SparseTensor`.

    Example:
        >>> adjacency = tf.SparseTensor([[0, 0], [0, 1]], [1.0, 10.0], [1, 2])
        >>> NeighbourSum(adjacency)(tf.constant([[1.0], [2.0]])).numpy().tolist()
        [[21.0]]
    """

    @cached_property
    def _edges(self) -> Edges:
        """Only the CPU's kernels read these indexes."""
        receivers, senders = self.edge_list().T
        return Edges(receivers, senders, (self.sizes[0], self.sizes[1]))

    def call(self, states: tf.Tensor, weights: tf.Tensor | None = None, training: bool = False) -> tf.Tensor:
        states = widened(self.check_rows(states, 1))
        weights = tf.ensure_shape(
            self.edge_values.read() if weights is None else weights, self.edge_values.shape
        )
        weights = tf.cast(weights, states.dtype)
        if use_fused(training) and states.dtype == tf.float32:
            return tf.cast(_fused_sum(self._edges, weights, states), self.compute_dtype)
        receivers, senders = self.ends
        sums = edge_sums([Messages(weights, states, senders)], receivers, int(self.sizes[0]))
        return tf.cast(sums, self.compute_dtype)

    def compute_output_shape(self, states_shape: tuple) -> tuple:
        return (int(self.sizes[0]), states_shape[1])


def _fused_sum(edges: Edges, weights: tf.Tensor, states: tf.Tensor) -> tf.Tensor:
    def sweep(kernel: Callable, index: Index, inputs: list[tf.Tensor], shape: tuple) -> tf.Tensor:
        return run_kernel(partial(lambda *arrays: [kernel(*arrays)], index), inputs, [shape])[0]

    @custom_gradient
    def product(weights: tf.Tensor, states: tf.Tensor) -> tuple[tf.Tensor, Callable]:
        def gradient(upstream: tf.Tensor) -> list[tf.Tensor]:
            # A traced step prunes the first sweep when the weights are constant.
            return [
                sweep(edge_products, edges.by_receiver, [upstream, states], weights.shape),
                sweep(weighted_sum, edges.by_sender, [weights, upstream], states.shape),
            ]

        shape = (edges.shape[0], states.shape[1])
        return sweep(weighted_sum, edges.by_receiver, [weights, states], shape), gradient

    return product(weights, states)
