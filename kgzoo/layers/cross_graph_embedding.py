"""CAECGAT's encoder."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kgzoo.layers import draws
from kgzoo.layers.attention_propagation import AttentionPropagation
from kgzoo.layers.cross_graph_gate import CrossGraphGate
from kgzoo.layers.dropout import table_dropout
from kgzoo.layers.encoder import Encoder
from kgzoo.layers.precision import unit_length, widened
from kgzoo.layers.stored import stored


class CrossGraphEmbedding(Encoder):
    """`depth` times a gate and a propagation (Eq. 9), on a trainable table that starts as `vectors` [N, d].

    `seeds` [links, 2] is the context, less whatever a caller hides.
    """

    def __init__(
        self,
        adjacency: tf.SparseTensor,
        vectors: np.ndarray,
        seeds: np.ndarray,
        depth: int,
        dropout: float,
        gate: bool,
        attend: bool,
        output_length: float,
        renormalise: bool = True,
        train_table: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(adjacency, **kwargs)
        self.seeds, self.dropout, self.output_length = stored(seeds), dropout, output_length
        self.table = self.add_weight(vectors.shape, "zeros", trainable=train_table, name="entities")
        self.table.assign(vectors)
        self.renormalise = renormalise
        self.gates = [CrossGraphGate() for _ in range(depth if gate else 0)]
        self.propagations = [AttentionPropagation(adjacency, attend) for _ in range(depth)]
        layers: list[keras.layers.Layer] = [*self.gates, *self.propagations]
        for layer in layers:
            layer.build(vectors.shape)

    def context(self, hidden: tf.Tensor | None) -> tf.SparseTensor:
        """The seeds, with those switched off that touch an entity of the `hidden` links."""
        seeds = tf.cast(self.seeds.read(), tf.int64)
        on = tf.ones(seeds.shape[0])
        if hidden is not None:
            touched = tf.math.unsorted_segment_sum(tf.ones_like(hidden, tf.float32), hidden, self.sizes[0])
            on = tf.cast(tf.equal(tf.reduce_sum(tf.gather(touched, seeds), 1), 0), tf.float32)
        return tf.SparseTensor(seeds, on, self.sizes)

    def blocks(
        self, training: bool = False, seed: tf.Tensor | None = None, hidden: tf.Tensor | None = None
    ) -> list[tf.Tensor]:
        """One [N, d] block. A stateless `seed` turns dropout on, at each layer's input."""
        states, context = tf.convert_to_tensor(self.table), self.context(hidden)
        if self.renormalise:
            states = unit_length(states)
        for depth, propagation in enumerate(self.propagations):
            if seed is not None:
                states = table_dropout(states, self.dropout, draws.fold_in(seed, depth))
            if self.gates:
                states = self.gates[depth](states, context)
            states = propagation(states, training=training)
        if self.output_length:
            states = widened(states)
            states *= self.output_length / tf.maximum(tf.reduce_sum(states, 1, keepdims=True), 1e-12)
        return [states]
