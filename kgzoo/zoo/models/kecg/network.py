"""KECG's network."""

from collections.abc import Callable

import tensorflow as tf

from kgzoo.graph.pair import GraphPair
from kgzoo.layers.composed import Composed, Pass, Table, built
from kgzoo.layers.graph_attention import GraphAttention
from kgzoo.layers.graph_layer import neighbour_adjacency
from kgzoo.layers.transformation import Transformation
from kgzoo.training.aligner import Aligner
from kgzoo.training.losses import (
    Term,
)
from kgzoo.training.margin_loss import MarginLoss
from kgzoo.training.negatives import EveryNearest, NearestNegatives
from kgzoo.training.shape_losses import TripleLoss
from kgzoo.training.turns import Turns
from kgzoo.training.weighted_losses import WeightedLosses
from kgzoo.zoo.models.baseline_networks import PER_HINGE, TRIPLES_PER_STEP, assemble, glorot_table, unit_table
from kgzoo.zoo.models.kecg.spec import KecgSettings
from kgzoo.zoo.spec import Task

# These three are those of KECG's release.
DEPTH = 2
HEADS = 2
CORRUPTIONS = 2
NEAREST = 25
"""The short form draws its negatives from as many seeds as the release uses."""


class CoordinateSumLoss(TripleLoss):
    """The release scores a triple by the sum of the coordinates of h + r − t, scaled to length 1."""

    def measure(self, entities: tf.Tensor, relations: tf.Tensor, triples: tf.Tensor) -> tf.Tensor:
        heads, kinds, tails = tf.unstack(triples)
        of_entities, of_relations = tf.reduce_sum(entities, 1), tf.reduce_sum(relations, 1)
        sums = tf.gather(of_entities, heads) + tf.gather(of_relations, kinds) - tf.gather(of_entities, tails)
        return -sums * tf.math.rsqrt(super().measure(entities, relations, triples) + 1e-12)


def build(task: Task, settings: KecgSettings) -> Aligner:
    return (_source_form if settings.form == "source" else _short_form)(task, settings)


def _source_form(task: Task, settings: KecgSettings) -> Aligner:
    pair, width = task.pair, settings.width
    entities = Table(pair.entity_count, width, pair.entity_count**-0.5)
    relations = glorot_table(pair.relation_count, width)
    encoder = _encoder(pair, settings, entities, entities.raw)
    nearest = EveryNearest(pair, settings.negatives, among_links=True, metric="l2")
    link_loss = MarginLoss(nearest, settings.margin, repeats=nearest.k, distance="l2")
    triple_loss = CoordinateSumLoss(
        pair, lambda _: relations.raw(), len(pair.triples), CORRUPTIONS, settings.margin, in_role=1
    )
    terms: list[tuple[float, Term]] = [(PER_HINGE, link_loss), (settings.triple_weight, triple_loss)]
    objective = Turns([WeightedLosses([term]) for term in terms if term[0]], [relations])
    return assemble(task, settings, encoder, objective, "l2", nearest)


def _short_form(task: Task, settings: KecgSettings) -> Aligner:
    pair, width = task.pair, settings.width
    entities, relations = unit_table(pair.entity_count, width), unit_table(pair.relation_count, width)
    encoder = _encoder(pair, settings, entities, entities.unit)
    nearest = NearestNegatives(pair, NEAREST, among_links=True)
    link_loss = MarginLoss(nearest, settings.margin, repeats=settings.negatives, distance="l2")
    triple_loss = TripleLoss(pair, lambda _: relations.raw(), TRIPLES_PER_STEP, CORRUPTIONS, settings.margin)
    objective = WeightedLosses([(1, link_loss), (settings.triple_weight, triple_loss)], [relations])
    return assemble(task, settings, encoder, objective, nearest=nearest)


def _encoder(
    pair: GraphPair, settings: KecgSettings, entities: Table, inputs: Callable[[], tf.Tensor]
) -> Composed:
    adjacency = neighbour_adjacency(pair)
    matrices = [Transformation(settings.width, settings.transformation) for _ in range(DEPTH * HEADS)]
    attentions = [built(GraphAttention(adjacency, sign=-1), settings.width) for _ in matrices]

    def forward(run: Pass) -> list[tf.Tensor]:
        states = inputs()
        for depth in range(DEPTH):
            states = run.drop(tf.nn.elu(states) if depth else states, settings.dropout)
            heads = range(depth * HEADS, (depth + 1) * HEADS)
            outputs = [attentions[head](matrices[head](states), training=run.training) for head in heads]
            states = tf.add_n(outputs) / HEADS
        return [states]

    return Composed(pair.entity_count, [entities, *matrices, *attentions], forward)
