"""KBAT's network."""

import numpy as np
import tensorflow as tf

from kgzoo.layers.composed import Composed, Pass, built
from kgzoo.layers.graph_layer import relational_adjacency
from kgzoo.layers.triple_attention import TripleAttention
from kgzoo.models.baseline import MarginSettings
from kgzoo.models.spec import Task
from kgzoo.networks.baseline import OWN_START, assemble, unit_table
from kgzoo.training.aligner import Aligner
from kgzoo.training.margin_loss import MarginLoss
from kgzoo.training.negatives import UniformNegatives

DEPTH = 2
"""As many layers as GCN-Align has."""
HEADS = 2
"""The release's default."""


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
