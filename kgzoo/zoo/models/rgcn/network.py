"""RGCN's network."""

import tensorflow as tf

from kgzoo.layers import draws
from kgzoo.layers.composed import Composed, Pass, built
from kgzoo.layers.graph_layer import relational_adjacency
from kgzoo.layers.relational_convolution import RelationalConvolution
from kgzoo.training.aligner import Aligner
from kgzoo.training.margin_loss import MarginLoss
from kgzoo.training.negatives import UniformNegatives
from kgzoo.zoo.models.baseline_networks import OWN_START, assemble, unit_table
from kgzoo.zoo.models.rgcn.spec import RgcnSettings
from kgzoo.zoo.spec import Task

EDGE_DROPOUT = 0.4
"""The source's rate in link prediction."""


def build(task: Task, settings: RgcnSettings) -> Aligner:
    count, adjacency = task.pair.entity_count, relational_adjacency(task.pair)
    entities = unit_table(count, settings.width)
    layers = [
        built(RelationalConvolution(adjacency, settings.bases, settings.initializer), settings.width)
        for _ in range(settings.depth)
    ]

    for layer in layers:
        layer.matrices[0].assign(OWN_START * layer.matrices[0])

    def forward(run: Pass) -> list[tf.Tensor]:
        states, kept = entities.unit(), None
        if settings.form == "source" and run.seed is not None:
            luck = draws.uniform(adjacency.values.shape, run.seed)
            kept = tf.cast(luck >= EDGE_DROPOUT, tf.float32)
        for depth, layer in enumerate(layers):
            states = layer(tf.nn.relu(states) if depth else states, training=run.training, kept=kept)
        return [states]

    loss = MarginLoss(UniformNegatives(count), settings.margin, settings.dropout, settings.negatives)
    return assemble(task, settings, Composed(count, [entities, *layers], forward), loss)
