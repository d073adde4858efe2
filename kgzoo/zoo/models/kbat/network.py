"""KBAT's network."""

from typing import Any

import numpy as np
import tensorflow as tf

from kgzoo.layers.composed import Composed, Pass, built
from kgzoo.layers.graph_layer import GraphLayer, relational_adjacency, segment_softmax, sparse_ones
from kgzoo.layers.neighbour_sum import NeighbourSum
from kgzoo.training.aligner import Aligner
from kgzoo.training.margin_loss import MarginLoss
from kgzoo.training.negatives import UniformNegatives
from kgzoo.zoo.models.baseline_networks import OWN_START, assemble, unit_table
from kgzoo.zoo.models.baseline_settings import MarginSettings
from kgzoo.zoo.spec import Task

DEPTH = 2
"""As many layers as GCN-Align has."""
HEADS = 2
"""The release's default."""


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


def build(task: Task, settings: MarginSettings) -> Aligner:
    pair, width = task.pair, settings.width // HEADS * HEADS
    entities, relations = unit_table(pair.entity_count, width), unit_table(2 * pair.relation_count, width)
    layers = [built(TripleAttention(relational_adjacency(pair), HEADS), width) for _ in range(DEPTH)]

    # Every head starts by passing its part of the neighbour's columns on unchanged.
    columns = np.stack(np.split(np.eye(width), HEADS, axis=1))
    for layer in layers:
        layer.kernel.assign(np.stack([OWN_START * columns, columns, OWN_START * columns], axis=1))

    def forward(run: Pass) -> list[tf.Tensor]:
        states = entities.unit()
        for layer in layers:
            states = tf.nn.elu(layer(states, relations.raw(), training=run.training))
        return [states]

    loss = MarginLoss(
        UniformNegatives(pair.entity_count), settings.margin, settings.dropout, settings.negatives
    )
    return assemble(
        task, settings, Composed(pair.entity_count, [entities, relations, *layers], forward), loss
    )
