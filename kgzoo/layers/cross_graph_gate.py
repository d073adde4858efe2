"""CAECGAT's cross-KG aggregation layer."""

from typing import Any

import keras
import tensorflow as tf


@keras.saving.register_keras_serializable("kgzoo")
class CrossGraphGate(keras.layers.Layer):
    """Mixes each linked entity with its counterpart, Eq. 1 to 4 of Xie et al., COLING 2020.

    Call with `states` [N, d] and `links`, an [N, N] `tf.SparseTensor` of (left, right) entities;
    returns [N, d]. A link whose value is 0 is switched off. An entity without a link is unchanged,
    and one with several gets the mean of its mixtures. Only the linked rows are computed on, so
    the layer needs no kernel of its own.

    Example:
        >>> links = tf.SparseTensor([[0, 1]], [1.0], [3, 3])
        >>> CrossGraphGate()(tf.constant([[1.0], [1.0], [5.0]]), links).numpy().tolist()
        [[1.0], [1.0], [5.0]]
    """

    def build(self, states_shape: tuple) -> None:
        """`kernel` is [W₁ᵀ, W₂ᵀ] and `bias` [b₁, b₂] of Eq. 2."""
        width = 2 * states_shape[1]
        self.kernel = self.add_weight((width, width), "glorot_uniform", name="kernel")
        self.bias = self.add_weight((width,), "zeros", name="bias")

    def __call__(self, states: Any, links: Any, **kwargs: Any) -> Any:
        if isinstance(states, keras.KerasTensor) and isinstance(links, tf.SparseTensor):
            # Keras would store a functional model's sparse constant as a dense [N, N] matrix.
            links = tf.boolean_mask(links.indices, tf.not_equal(links.values, 0))
        return super().__call__(states, links, **kwargs)

    def call(self, states: tf.Tensor, links: tf.SparseTensor | tf.Tensor) -> tf.Tensor:
        links = _as_sparse(links, tf.shape(states, tf.int64)[0])
        count, width = tf.shape(states)[0], states.shape[1]
        linked = tf.gather(states, links.indices)
        gates = tf.sigmoid(tf.reshape(linked, (-1, 2 * width)) @ self.kernel + self.bias)
        on = tf.tile(tf.cast(tf.not_equal(links.values, 0), states.dtype)[:, None], [1, 2])
        shares = on / tf.maximum(
            tf.gather(tf.math.unsorted_segment_sum(on, links.indices, count), links.indices), 1
        )
        # g·own + (1 − g)·other, written as a change to own.
        changes = (
            (1 - tf.reshape(gates, (-1, 2, width))) * (tf.reverse(linked, [1]) - linked) * shares[..., None]
        )
        return tf.tensor_scatter_nd_add(states, links.indices[..., None], changes)

    def compute_output_shape(self, states_shape: tuple) -> tuple:
        return states_shape


def _as_sparse(links: tf.SparseTensor | tf.Tensor, count: tf.Tensor) -> tf.SparseTensor:
    """A saved model gives its links as [links, 2] integers or, if an older kgzoo wrote it, as a matrix."""
    if isinstance(links, tf.SparseTensor):
        return links
    if links.dtype.is_floating:
        return tf.sparse.from_dense(links)
    return tf.SparseTensor(tf.cast(links, tf.int64), tf.ones(tf.shape(links)[:1]), [count, count])
