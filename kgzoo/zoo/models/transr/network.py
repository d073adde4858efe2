"""TransR's network."""

import math

import tensorflow as tf

from kgzoo.arrays import starts
from kgzoo.graph.pair import GraphPair
from kgzoo.layers import draws
from kgzoo.layers.composed import Table, unit_rows
from kgzoo.layers.stored import stored
from kgzoo.training.aligner import Aligner
from kgzoo.training.shape_losses import TripleLoss, some_columns
from kgzoo.zoo.models.baseline_networks import assemble, unit_table
from kgzoo.zoo.models.transe.network import sharing
from kgzoo.zoo.models.transe.spec import TripleSettings
from kgzoo.zoo.spec import Task

GROUP = 16
"""Triples of one relation that are drawn together, so that its matrix is fetched once for all of them."""


class MatrixLoss(TripleLoss):
    """The margin loss with f = ‖h·M_r + r − t·M_r‖², where both products are scaled to length 1."""

    def __init__(self, pair: GraphPair, relations: Table, settings: TripleSettings) -> None:
        by_relation = pair.triples[pair.triples[:, 1].argsort(kind="stable")]
        arguments = settings.batch_size, settings.negatives, settings.margin
        super().__init__(pair, lambda _: relations.unit(), *arguments, triples=by_relation)
        self.start, self.width = stored(starts(by_relation[:, 1], pair.relation_count)), settings.width
        self.groups = math.ceil(min(settings.batch_size, len(by_relation)) / GROUP)
        # Each matrix starts as the identity, as in the paper.
        self.changes = self.add_weight((pair.relation_count, self.width, self.width), "zeros", name="changes")

    def batch(self, seed: tf.Tensor) -> tf.Tensor:
        for_kinds, for_members = draws.split(seed)
        kinds = some_columns(self.triples, self.groups, for_kinds)[1, :, None]
        first, last = self.start.take(kinds), self.start.take(kinds + 1)
        luck = draws.integers([self.groups, GROUP], for_members, 2**40)
        return self.triples.take(tf.reshape(first + luck % (last - first), [-1]), axis=1)

    def measure(self, entities: tf.Tensor, relations: tf.Tensor, triples: tf.Tensor) -> tf.Tensor:
        # [groups, sets, GROUP], where the sets are the true triples and each corruption.
        heads, kinds, tails = tf.unstack(
            tf.transpose(tf.reshape(triples, [3, -1, self.groups, GROUP]), [0, 2, 1, 3])
        )
        matrices = tf.eye(self.width) + tf.gather(self.changes, kinds[:, 0, 0])

        def projected(ends: tf.Tensor) -> tf.Tensor:
            rows = tf.matmul(tf.gather(entities, tf.reshape(ends, [self.groups, -1])), matrices)
            return tf.reshape(unit_rows(tf.reshape(rows, [-1, self.width])), rows.shape)

        gaps = projected(heads) + tf.gather(relations, kinds[:, 0, :1]) - projected(tails)
        sizes = tf.reshape(tf.reduce_sum(tf.square(gaps), 2), heads.shape)
        return tf.reshape(tf.transpose(sizes, [1, 0, 2]), [-1])


def build(task: Task, settings: TripleSettings) -> Aligner:
    pair, width = task.pair, settings.width
    entities, relations = unit_table(pair.entity_count, width), unit_table(pair.relation_count, width)
    return assemble(task, settings, sharing(pair, entities, relations), MatrixLoss(pair, relations, settings))
