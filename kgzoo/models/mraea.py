"""MRAEA: attention that reads relations, basic and semi-supervised."""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from kgzoo.graph.arrays import unique_rows
from kgzoo.models import rrea
from kgzoo.models.spec import ModelSpec, Task

if TYPE_CHECKING:
    from kgzoo.training.aligner import Aligner

CITATION = (
    "Mao, Wang, Xu, Lan and Wu. MRAEA: An Efficient and Robust Entity Alignment Approach for Cross-lingual "
    "Knowledge Graph. WSDM 2020."
)


class MraeaSettings(rrea.TrainingSettings):
    heads: int = Field(default=2, ge=1, le=16)
    """Attention heads, which all layers share."""


def build(task: Task, settings: MraeaSettings) -> "Aligner":
    import tensorflow as tf

    from kgzoo.layers import GraphAttention, NeighbourSum
    from kgzoo.layers.composed import Composed, Pass, Table, built
    from kgzoo.layers.dual_aspect_embedding import input_means
    from kgzoo.layers.graph_layer import row_means, sparse_ones

    s, edges, count, kinds = settings, task.pair.edges, task.pair.entity_count, 2 * task.pair.relation_count
    entities, relations, on_relation = (
        Table(count, s.width, 0.03),
        Table(kinds, s.width, 0.03),
        Table(s.width, s.heads, 0.1),
    )
    neighbour_mean, relation_mean = input_means(edges, count, kinds)
    neighbours = unique_rows(edges[:, :2])
    slots = np.searchsorted(neighbours @ [count, 1], edges[:, :2] @ [count, 1])
    edge_mean = NeighbourSum(row_means(slots, edges[:, 2], (len(neighbours), kinds)))
    attend = built(GraphAttention(sparse_ones(neighbours, (count, count)), s.heads), 2 * s.width)

    def forward(run: Pass) -> list[tf.Tensor]:
        means = ((neighbour_mean, entities), (relation_mean, relations))
        states = tf.concat([mean(table.raw(), training=run.training) for mean, table in means], 1)
        biases = edge_mean(tf.matmul(relations.raw(), on_relation.raw()), training=run.training)
        blocks = [tf.nn.relu(states)]
        for _ in range(s.depth):
            states = tf.nn.relu(attend(states, biases, training=run.training))
            blocks.append(states)
        return blocks

    encoder = Composed(count, [entities, relations, on_relation, attend], forward)
    return rrea.assemble(task, s, encoder, task.pair.train)


BASIC = ModelSpec(
    "mraea",
    "Attention that reads relations",
    CITATION,
    "nearest",
    {"paper": MraeaSettings(epochs=300)},
    build,
)
SEMI = ModelSpec(
    "mraea-semi",
    "MRAEA that also trains on its mutual best matches",
    CITATION,
    "nearest",
    {"paper": MraeaSettings(epochs=100, rounds=4)},
    build,
)
