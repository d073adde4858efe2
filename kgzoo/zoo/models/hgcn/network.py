"""HGCN-JE's network, and the parts that RDGCN shares."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kgzoo.graph.pair import GraphPair
from kgzoo.layers.composed import Composed, Pass, Table, built
from kgzoo.layers.graph_layer import convolution_adjacency, row_means, sparse_ones
from kgzoo.layers.highway import Highway
from kgzoo.layers.neighbour_sum import NeighbourSum
from kgzoo.layers.transformation import Transformation
from kgzoo.training.aligner import Aligner
from kgzoo.training.margin_loss import MarginLoss
from kgzoo.training.negatives import NearestRivals
from kgzoo.training.stage import Stage
from kgzoo.zoo.models.baseline_networks import assemble, unit_table
from kgzoo.zoo.models.hgcn.spec import GatedSettings, HgcnSettings
from kgzoo.zoo.models.names_only.spec import name_vectors
from kgzoo.zoo.spec import Task

# These two are those of the releases.
DEPTH = 2
RELATION_WIDTH = 100
RELATION_SCALE = 0.01
"""At 1, as in the release, the relations drown the names for hundreds of steps."""


class GatedConvolutions(keras.layers.Layer):
    """Two convolutions with diagonal matrices, each behind a highway gate: [N, d] to [N, d]."""

    def __init__(self, pair: GraphPair, width: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.convolve = NeighbourSum(convolution_adjacency(pair))
        self.scales = [Transformation(width, "diagonal") for _ in range(DEPTH)]
        self.gates = [built(Highway(), width) for _ in range(DEPTH)]
        self.built = True

    def call(self, states: tf.Tensor, training: bool = False) -> tf.Tensor:
        for scale, gate in zip(self.scales, self.gates, strict=True):
            states = gate(states, tf.nn.relu(self.convolve(scale(states), training=training)))
        return states


def role_means(pair: GraphPair) -> NeighbourSum:
    """From [N, d] to [2R, d]: each relation's mean of its distinct heads, and then that of its tails."""
    heads, kinds, tails = pair.triples.T
    shape = (2 * pair.relation_count, pair.entity_count)
    return NeighbourSum(row_means(np.r_[2 * kinds, 2 * kinds + 1], np.r_[heads, tails], shape))


def name_table(task: Task, settings: GatedSettings) -> Table:
    names = name_vectors(task, settings)
    table = unit_table(*names.shape)
    table.vectors.assign(names)
    return table


def train_gated(
    task: Task, settings: GatedSettings, encoder: Composed, callbacks: Sequence[keras.callbacks.Callback] = ()
) -> Aligner:
    rivals = NearestRivals(task.pair, settings.nearest)
    loss = MarginLoss(rivals, settings.margin, repeats=settings.negatives)
    return assemble(task, settings, encoder, loss, "l1", rivals, callbacks=callbacks)


def build(task: Task, settings: HgcnSettings) -> Aligner:
    pair, names = task.pair, name_table(task, settings)
    width = names.vectors.shape[1]
    convolutions, means = GatedConvolutions(pair, width), role_means(pair)
    project = Transformation(2 * width, "glorot", RELATION_WIDTH)
    roles, holders = means.edge_list().T
    sum_relations = NeighbourSum(
        sparse_ones(np.c_[holders, roles // 2], (pair.entity_count, pair.relation_count))
    )
    joint = Stage(round(settings.preliminary_share * settings.epochs))

    def forward(run: Pass) -> list[tf.Tensor]:
        states = convolutions(names.unit(), training=run.training)
        relations = project(tf.reshape(means(states, training=run.training), [-1, 2 * width]))
        return [states, sum_relations(joint.has_begun * RELATION_SCALE * relations, training=run.training)]

    encoder = Composed(pair.entity_count, [names, convolutions, project, joint], forward)
    return train_gated(task, settings, encoder, [joint.clock()])
