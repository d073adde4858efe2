"""RREA's relational reflection aggregate layer."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import keras
import tensorflow as tf

from kgzoo.compute.kernels.edges import Edges
from kgzoo.compute.kernels.reflection import Reflection
from kgzoo.layers.backend import custom_gradient, run_kernel, use_fused
from kgzoo.layers.edge_blocks import Messages, edge_sums, for_each_edge, products
from kgzoo.layers.graph_layer import GraphLayer, segment_softmax
from kgzoo.layers.precision import unit_length, widened


def reflect(states: tf.Tensor, relations: tf.Tensor) -> tf.Tensor:
    """M_r·h with M_r = I − 2rrᵀ and r of unit length (Eq. 12), row by row: [n, d], [n, d] to [n, d].

    Args:
        states: the rows h.
        relations: the rows r, of any length.

    Returns:
        The [n, d] reflected rows.

    Example:
        >>> reflect(tf.constant([[1.0, 2.0]]), tf.constant([[1.0, 0.0]])).numpy().tolist()
        [[-1.0, 2.0]]
    """
    normals = unit_length(relations)
    return states - 2 * tf.reduce_sum(states * normals, axis=-1, keepdims=True) * normals


@keras.saving.register_keras_serializable("kgzoo")
class ReflectionAggregate(GraphLayer):
    """h_i ← activation(Σ_jk α_ijk · M_k·h_j), Eq. 14 to 16 of Mao et al., CIKM 2020.

    Each index (i, j, k) of the [N, N, K] `adjacency` is one message from j to i through relation k;
    its values are ignored. Call with `states` [N, d] and `relations` [K, d]; returns [N, d].
    An entity that receives nothing gets activation(0).

    Args:
        adjacency: an [N, N, K] `tf.SparseTensor` of receiver, sender and relation.
        reflection: False leaves the messages unreflected.
        attend_to_states: False makes the logit depend on the relation alone, as in Dual-AMN.
        activation: a Keras activation, or its name.

    Example:
        >>> adjacency = tf.SparseTensor([[0, 1, 0], [1, 0, 0]], [1.0, 1.0], [2, 2, 1])
        >>> states, relations = tf.constant([[1.0, 2.0], [3.0, 4.0]]), tf.constant([[1.0, 0.0]])
        >>> ReflectionAggregate(adjacency, None)(states, relations).numpy().tolist()
        [[-3.0, 4.0], [-1.0, 2.0]]
    """

    axes = ("receiver", "sender", "relation")

    def __init__(
        self,
        adjacency: tf.SparseTensor,
        activation: str | Callable | None = "relu",
        reflection: bool = True,
        attend_to_states: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(adjacency, **kwargs)
        self.activation = keras.activations.get(activation)
        self.reflection, self.attend_to_states = reflection, attend_to_states

    @cached_property
    def _kernel(self) -> Reflection:
        receivers, senders, kinds = self.edge_list().T
        return Reflection(Edges(receivers, senders, (self.sizes[0], self.sizes[1])), kinds, self.reflection)

    def build(self, states_shape: tuple) -> None:
        """`attention` is v of Eq. 15: parts for the receiver, the message and the relation."""
        parts = 3 if self.attend_to_states else 1
        self.attention = self.add_weight((parts * states_shape[1], 1), "glorot_uniform", name="attention")

    def call(self, states: tf.Tensor, relations: tf.Tensor, training: bool = False) -> tf.Tensor:
        states = widened(self.check_rows(states, 1))
        relations = widened(tf.ensure_shape(relations, (self.sizes[2], states.shape[1])))
        parts = tf.unstack(widened(tf.reshape(self.attention, (-1, states.shape[1]))))
        # The receiver's part is the same for all of its messages, so it cancels in the softmax.
        on_message = parts[1] if self.attend_to_states else tf.zeros_like(parts[0])
        if use_fused(training) and states.dtype == tf.float32:
            sums = _fused_sum(self._kernel, states, relations, tf.stack([on_message, parts[-1]]))
        else:
            sums = self._plain_sum(states, unit_length(relations), on_message, parts[-1])
        return self.activation(tf.cast(sums, self.compute_dtype))

    def _plain_sum(
        self, states: tf.Tensor, normals: tf.Tensor, on_message: tf.Tensor, on_relation: tf.Tensor
    ) -> tf.Tensor:
        """A message is h − a·r, with a = 2·h·r. Both of its terms are weighed on their own."""
        (receivers, senders, kinds), count = self.ends, int(self.sizes[0])
        logits = tf.gather(tf.linalg.matvec(states, on_message), senders)
        logits += tf.gather(tf.linalg.matvec(normals, on_relation), kinds)
        if not self.reflection:
            shares = segment_softmax(logits, receivers, count)
            return edge_sums([Messages(shares, states, senders)], receivers, count)
        along = 2 * for_each_edge(products, [states, normals], [senders, kinds])
        logits -= along * tf.gather(tf.linalg.matvec(normals, on_message), kinds)
        shares = segment_softmax(logits, receivers, count)
        terms = [Messages(shares, states, senders), Messages(-shares * along, normals, kinds)]
        return edge_sums(terms, receivers, count)

    def compute_output_shape(self, states_shape: tuple) -> tuple:
        return (int(self.sizes[0]), states_shape[1])

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "activation": keras.activations.serialize(self.activation),
            "reflection": self.reflection,
            "attend_to_states": self.attend_to_states,
        }


def _fused_sum(kernel: Reflection, *inputs: tf.Tensor) -> tf.Tensor:
    @custom_gradient
    def aggregate(*inputs: tf.Tensor) -> tuple[tf.Tensor, Callable]:
        states, relations, attention = inputs
        shapes = [(kernel.edges.shape[0], states.shape[1]), relations.shape, (None, 2), (None, 3)]
        out, *kept = run_kernel(kernel.forward, inputs, shapes)

        def gradient(upstream: tf.Tensor) -> list[tf.Tensor]:
            given = [upstream, states, attention, out, *kept]
            return run_kernel(kernel.backward, given, [input.shape for input in inputs])

        return out, gradient

    return aggregate(*inputs)
