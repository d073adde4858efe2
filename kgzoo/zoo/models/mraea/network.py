"""MRAEA's network."""

import numpy as np
import tensorflow as tf

from kgzoo.arrays import unique_rows
from kgzoo.layers.composed import Composed, Pass, Table, built
from kgzoo.layers.dual_aspect_embedding import input_means
from kgzoo.layers.graph_attention import GraphAttention
from kgzoo.layers.graph_layer import row_means, sparse_ones
from kgzoo.layers.neighbour_sum import NeighbourSum
from kgzoo.training.aligner import Aligner
from kgzoo.zoo.models.mraea.spec import MraeaSettings, MraeaTextSettings
from kgzoo.zoo.models.rrea import network as rrea
from kgzoo.zoo.models.rrea_text.network import seeded_by_names
from kgzoo.zoo.spec import Task

START_DEVIATION = 0.03
"""About that of Keras' uniform embeddings, as in RREA."""


def build(task: Task, settings: MraeaSettings) -> Aligner:
    return rrea.assemble(task, settings, _encoder(task, settings), task.pair.train)


def build_text(task: Task, settings: MraeaTextSettings) -> Aligner:
    return seeded_by_names(task, settings, _encoder(task, settings))


def _encoder(task: Task, settings: MraeaSettings) -> Composed:
    edges, count, relation_count = task.pair.edges, task.pair.entity_count, 2 * task.pair.relation_count
    entities = Table(count, settings.width, START_DEVIATION)
    relations = Table(relation_count, settings.width, START_DEVIATION)
    on_relation = Table(settings.width, settings.heads, 0.1)
    neighbour_mean, relation_mean = input_means(edges, count, relation_count)
    neighbours = unique_rows(edges[:, :2])
    slots = np.searchsorted(neighbours @ [count, 1], edges[:, :2] @ [count, 1])
    edge_mean = NeighbourSum(row_means(slots, edges[:, 2], (len(neighbours), relation_count)))
    attend = built(
        GraphAttention(sparse_ones(neighbours, (count, count)), settings.heads), 2 * settings.width
    )

    def forward(run: Pass) -> list[tf.Tensor]:
        by_neighbours = neighbour_mean(entities.raw(), training=run.training)
        by_relations = relation_mean(relations.raw(), training=run.training)
        states = tf.concat([by_neighbours, by_relations], 1)
        biases = edge_mean(tf.matmul(relations.raw(), on_relation.raw()), training=run.training)
        blocks = [tf.nn.relu(states)]
        for _ in range(settings.depth):
            states = tf.nn.relu(attend(states, biases, training=run.training))
            blocks.append(states)
        return blocks

    return Composed(count, [entities, relations, on_relation, attend], forward)
