"""ConvE's network."""

import math

import keras
import tensorflow as tf

from kgzoo.layers import draws
from kgzoo.layers.composed import Pass, built
from kgzoo.layers.stored import stored
from kgzoo.training.aligner import Aligner
from kgzoo.training.losses import (
    Term,
    reads_no_links,
)
from kgzoo.training.prediction import sampled_cross_entropy, standardised
from kgzoo.training.shape_losses import some_columns
from kgzoo.training.weighted_losses import WeightedLosses
from kgzoo.zoo.models.baseline_networks import assemble, unit_table
from kgzoo.zoo.models.conve.spec import ConveSettings
from kgzoo.zoo.models.transe.network import sharing
from kgzoo.zoo.spec import Task


def build(task: Task, settings: ConveSettings) -> Aligner:
    pair, width = task.pair, settings.width
    entities, relations = unit_table(pair.entity_count, width), unit_table(2 * pair.relation_count, width)
    columns = max(side for side in range(1, math.isqrt(width) + 1) if width % side == 0)
    picture = (2 * width // columns, columns, 1)
    convolve = keras.layers.Conv2D(settings.filters, 3, padding="same", activation="relu")
    convolve.build((None, *picture))
    project = built(keras.layers.Dense(width), 2 * width * settings.filters)

    def loss_within(side: range) -> Term:
        """Wrong answers from the other graph would teach above all to keep the graphs apart."""
        edges = stored(pair.edges[(side.start <= pair.edges[:, 0]) & (pair.edges[:, 0] < side.stop)].T)

        @reads_no_links
        def loss(blocks: list[tf.Tensor], links: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
            for_batch, for_dropout, for_negatives = draws.split(seed, 3)
            heads, tails, kinds = tf.unstack(some_columns(edges, settings.batch_size, for_batch))
            queries = predict(
                tf.gather(blocks[0], heads), tf.gather(relations.unit(), kinds), Pass(True, for_dropout)
            )
            return sampled_cross_entropy(queries, blocks[0], tails, side, settings.negatives, for_negatives)

        return loss

    def predict(heads: tf.Tensor, kinds: tf.Tensor, run: Pass) -> tf.Tensor:
        """The head lies above the relation in one picture, as in Eq. 1."""
        inputs = run.drop(standardised(tf.concat([heads, kinds], 1)), settings.dropout)
        maps = convolve(tf.reshape(inputs, [-1, *picture]))
        hidden = run.drop(project(tf.reshape(maps, [heads.shape[0], -1])), settings.dropout)
        return tf.nn.relu(standardised(hidden))

    sides = range(len(pair.left)), range(len(pair.left), pair.entity_count)
    objective = WeightedLosses([(1, loss_within(side)) for side in sides], [relations, convolve, project])
    return assemble(task, settings, sharing(pair, entities), objective)
