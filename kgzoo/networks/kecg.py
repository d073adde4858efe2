"""KECG's network."""

import tensorflow as tf

from kgzoo.layers.composed import Composed, Pass, built
from kgzoo.layers.graph_attention import GraphAttention
from kgzoo.layers.graph_layer import neighbour_adjacency
from kgzoo.layers.transformation import Transformation
from kgzoo.models.kecg import KecgSettings
from kgzoo.models.spec import Task
from kgzoo.networks.baseline import TRIPLES_PER_STEP, assemble, unit_table
from kgzoo.training.aligner import Aligner
from kgzoo.training.margin_loss import MarginLoss
from kgzoo.training.negatives import NearestNegatives
from kgzoo.training.shape_losses import TripleLoss
from kgzoo.training.weighted_losses import WeightedLosses

# These four are those of KECG's release.
DEPTH = 2
HEADS = 2
NEAREST = 25
CORRUPTIONS = 2


def build(task: Task, settings: KecgSettings) -> Aligner:
    pair, width, adjacency = task.pair, settings.width, neighbour_adjacency(task.pair)
    entities, relations = unit_table(pair.entity_count, width), unit_table(pair.relation_count, width)
    matrices = [Transformation(width, settings.transformation) for _ in range(DEPTH * HEADS)]
    attentions = [built(GraphAttention(adjacency, sign=-1), width) for _ in matrices]

    def forward(run: Pass) -> list[tf.Tensor]:
        states = entities.unit()
        for depth in range(DEPTH):
            states = run.drop(tf.nn.elu(states) if depth else states, settings.dropout)
            heads = range(depth * HEADS, (depth + 1) * HEADS)
            outputs = [attentions[head](matrices[head](states), training=run.training) for head in heads]
            states = tf.add_n(outputs) / HEADS
        return [states]

    nearest = NearestNegatives(pair, NEAREST, among_links=True)
    link_loss = MarginLoss(nearest, settings.margin, repeats=settings.negatives, distance="l2")
    triple_loss = TripleLoss(pair, lambda _: relations.raw(), TRIPLES_PER_STEP, CORRUPTIONS, settings.margin)
    objective = WeightedLosses([(1, link_loss), (settings.triple_weight, triple_loss)], [relations])
    encoder = Composed(pair.entity_count, [entities, *matrices, *attentions], forward)
    return assemble(task, settings, encoder, objective, nearest=nearest)
