"""JAPE's network."""

import numpy as np
import scipy.sparse as sp
import tensorflow as tf

from kgzoo.graph.pair import GraphPair
from kgzoo.layers.composed import unit_rows
from kgzoo.layers.graph_layer import from_scipy
from kgzoo.layers.neighbour_sum import NeighbourSum
from kgzoo.layers.stored import stored
from kgzoo.training.aligner import Aligner
from kgzoo.training.losses import (
    Term,
    reads_no_links,
)
from kgzoo.training.shape_losses import Relations, TripleLoss
from kgzoo.training.weighted_losses import WeightedLosses
from kgzoo.zoo.models.baseline_networks import assemble, unit_table
from kgzoo.zoo.models.jape.attribute_likeness import attribute_profiles, likeness_across, likeness_within
from kgzoo.zoo.models.jape.spec import JapeSettings
from kgzoo.zoo.models.transe.network import shared_relations, sharing
from kgzoo.zoo.spec import Task

WITHIN_WEIGHT = 0.05
"""β, the weight of likeness within a graph beside that across, as in the release."""


class DifferenceLoss(TripleLoss):
    """The mean of f(triple) − α·f(corrupted), Eq. 1."""

    def __init__(self, pair: GraphPair, relations: Relations, settings: JapeSettings) -> None:
        super().__init__(pair, relations, settings.batch_size, negatives=1)
        self.balance = settings.balance

    def penalty(self, gaps: tf.Tensor, triples: tf.Tensor) -> tf.Tensor:
        return tf.reduce_mean(gaps[0] - self.balance * gaps[1])


def likeness_loss(likeness: sp.csr_array) -> Term:
    """The mean of ‖e − direction of Σ likeness · e′‖², over all entities. One that is like none costs 0."""
    rows = np.flatnonzero(np.diff(likeness.indptr))
    blend, entities = NeighbourSum(from_scipy(likeness[rows].tocoo()), dtype="float32"), stored(rows)

    @reads_no_links
    def loss(blocks: list[tf.Tensor], links: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        cosines = tf.gather(blocks[0], entities.read()) * unit_rows(blend(blocks[0], training=True))
        return 2 * (len(rows) - tf.reduce_sum(cosines)) / likeness.shape[0]

    return loss


def build(task: Task, settings: JapeSettings) -> Aligner:
    pair, width = task.pair, settings.width
    entities, relations = unit_table(pair.entity_count, width), unit_table(pair.relation_count, width)
    on_triples = DifferenceLoss(pair, shared_relations(pair, relations), settings)
    terms: list[tuple[float, Term]] = [(1, on_triples)]
    if task.attributes is not None:
        profiles, weight = attribute_profiles(pair, task.attributes), settings.likeness_weight
        terms.append((weight, likeness_loss(likeness_across(pair, profiles))))
        terms.append((weight * WITHIN_WEIGHT, likeness_loss(likeness_within(pair, profiles))))
    return assemble(task, settings, sharing(pair, entities, relations), WeightedLosses(terms))
