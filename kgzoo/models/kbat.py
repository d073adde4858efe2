"""KBAT's encoder, with GCN-Align's loss."""

from typing import TYPE_CHECKING

import numpy as np

from kgzoo.models.baseline import OWN_START, MarginSettings, assemble
from kgzoo.models.spec import ModelSpec, Task

if TYPE_CHECKING:
    from kgzoo.training.aligner import Aligner

DEPTH, HEADS = 2, 2


def build(task: Task, settings: MarginSettings) -> "Aligner":
    import tensorflow as tf

    from kgzoo.layers import relational_adjacency
    from kgzoo.layers.composed import Composed, Pass, Table, built
    from kgzoo.layers.triple_attention import TripleAttention
    from kgzoo.training.margin_loss import MarginLoss
    from kgzoo.training.negatives import UniformNegatives

    s, pair, width = settings, task.pair, settings.width // HEADS * HEADS
    entities, relations = (Table(n, width, width**-0.5) for n in (pair.entity_count, 2 * pair.relation_count))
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

    loss = MarginLoss(UniformNegatives(pair.entity_count), s.margin, s.dropout, s.negatives)
    return assemble(task, s, Composed(pair.entity_count, [entities, relations, *layers], forward), loss)


SPEC = ModelSpec(
    "kbat",
    "Attention over linearly transformed triples",
    "Nathani, Chauhan, Sharma and Kaul. Learning Attention-based Embeddings for Relation Prediction in "
    "Knowledge Graphs. ACL 2019.",
    "nearest",
    {"paper": MarginSettings(matrix_pace=0.005, epochs=60)},
    build,
)
