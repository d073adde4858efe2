"""The networks of TransE and MTransE."""

import keras
import numpy as np
import tensorflow as tf

from kgzoo.graph.pair import GraphPair
from kgzoo.graph.walks import shared_rows
from kgzoo.layers.composed import Composed, Pass, Table
from kgzoo.layers.graph_layer import sparse_ones
from kgzoo.layers.neighbour_sum import NeighbourSum
from kgzoo.layers.precision import widened
from kgzoo.layers.stored import stored
from kgzoo.layers.transformation import Transformation
from kgzoo.training.aligner import Aligner
from kgzoo.training.losses import (
    link_mean,
)
from kgzoo.training.shape_losses import Relations, TripleLoss
from kgzoo.training.weighted_losses import WeightedLosses
from kgzoo.zoo.models.baseline_networks import assemble, unit_table
from kgzoo.zoo.models.transe.spec import MtranseSettings, TranseSettings, TripleSettings
from kgzoo.zoo.spec import Task


def shape_builder(pair: GraphPair, settings: TripleSettings) -> tuple[Table, Table, TripleLoss]:
    """The entities, the relations, and the loss on their triples."""
    entities = unit_table(pair.entity_count, settings.width)
    relations = unit_table(pair.relation_count, settings.width)
    loss = TripleLoss(
        pair, lambda _: relations.unit(), settings.batch_size, settings.negatives, settings.margin
    )
    return entities, relations, loss


def sharing(pair: GraphPair, entities: Table, *parts: keras.layers.Layer) -> Composed:
    """The encoder that gives both ends of a seed one unit vector. It also holds the loss's `parts`."""
    count = pair.entity_count
    share = NeighbourSum(sparse_ones(np.c_[np.arange(count), shared_rows(pair.train, count)], (count, count)))
    return Composed(count, [entities, *parts], lambda run: [share(entities.unit(), training=run.training)])


def shared_relations(pair: GraphPair, relations: Table) -> Relations:
    """Unit vectors, of which both ends of a relation seed have one."""
    rows = stored(shared_rows(pair.relation_links, pair.relation_count))
    return lambda _: tf.gather(relations.unit(), rows.read())


def build_sharing(task: Task, settings: TranseSettings) -> Aligner:
    entities, relations, loss = shape_builder(task.pair, settings)
    return assemble(task, settings, sharing(task.pair, entities, relations), loss)


def build_mapping(task: Task, settings: MtranseSettings) -> Aligner:
    entities, relations, loss = shape_builder(task.pair, settings)
    split = len(task.pair.left)
    mapping = Transformation(settings.width, "orthogonal")

    def forward(run: Pass) -> list[tf.Tensor]:
        # Each graph keeps its own space while it trains.
        vectors = entities.unit()
        return [vectors if run.training else tf.concat([mapping(vectors[:split]), vectors[split:]], 0)]

    def mapping_loss(
        blocks: list[tf.Tensor], links: tf.Tensor, seed: tf.Tensor, sample_weight: tf.Tensor | None = None
    ) -> tf.Tensor:
        left, right = tf.unstack(tf.gather(blocks[0], links), axis=1)
        return link_mean(tf.reduce_sum(tf.square(widened(mapping(left)) - right), 1), sample_weight)

    encoder = Composed(task.pair.entity_count, [entities, relations, mapping], forward)
    return assemble(
        task, settings, encoder, WeightedLosses([(1, loss), (settings.mapping_weight, mapping_loss)])
    )
