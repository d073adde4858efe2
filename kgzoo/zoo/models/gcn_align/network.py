"""GCN-Align's network."""

import numpy as np
import scipy.sparse as sp
import tensorflow as tf

from kgzoo.arrays import unique_rows
from kgzoo.graph.pair import GraphPair
from kgzoo.layers.composed import Composed, Pass, Table
from kgzoo.layers.graph_layer import from_scipy, sparse_ones
from kgzoo.layers.neighbour_sum import NeighbourSum
from kgzoo.layers.transformation import Transformation
from kgzoo.training.aligner import Aligner
from kgzoo.training.losses import (
    Term,
    reads_links,
    reads_no_links,
    weight_argument,
)
from kgzoo.training.margin_loss import MarginLoss
from kgzoo.training.negatives import UniformNegatives
from kgzoo.training.shape_losses import ApartLoss
from kgzoo.training.weighted_losses import WeightedLosses
from kgzoo.zoo.models.baseline_networks import PER_HINGE, assemble, unit_table
from kgzoo.zoo.models.gcn_align.spec import GcnAlignSettings
from kgzoo.zoo.spec import Task

LEAST_WEIGHT = 0.3
"""The release's floor under a relation's functionality."""
ATTRIBUTE_WIDTH = 100
"""The release's size of the attribute channel."""
ATTRIBUTE_SHARE = 0.1
"""That channel's part of a distance, as in the release."""


def functionality_adjacency(pair: GraphPair, symmetric: bool) -> sp.coo_array:
    """D^−½·B·D^−½ or D⁻¹·B. B is I plus each edge's relation's distinct senders a triple, at least 0.3."""
    (receiver, sender, relation), count = pair.edges.T, pair.entity_count
    senders = np.bincount(unique_rows(np.c_[relation, sender])[:, 0])
    weights = np.maximum(senders[relation] / np.bincount(relation)[relation], LEAST_WEIGHT)
    matrix = sp.csr_array((weights * (receiver != sender), (receiver, sender)), (count, count))
    matrix += sp.eye_array(count)
    if not symmetric:
        return sp.coo_array(sp.diags_array(1 / matrix.sum(1)) @ matrix)
    scale = sp.diags_array(matrix.sum(0) ** -0.5)
    return sp.coo_array(scale @ matrix @ scale)


def build(task: Task, settings: GcnAlignSettings) -> Aligner:
    count, is_symmetric = task.pair.entity_count, settings.normalisation == "symmetric"
    convolve = NeighbourSum(from_scipy(functionality_adjacency(task.pair, is_symmetric)))
    is_source = settings.form == "source"
    entities = Table(count, settings.width, count**-0.5) if is_source else unit_table(count, settings.width)
    on_inputs, on_output = (settings.dropout, 0.0) if is_source else (0.0, settings.dropout)
    weight = PER_HINGE if is_source else 1
    matrices = [Transformation(settings.width, settings.transformation) for _ in range(settings.depth)]
    if settings.loss == "apart":
        loss = ApartLoss(settings.margin, on_output)
    else:
        loss = MarginLoss(UniformNegatives(count), settings.margin, on_output, settings.negatives)

    def channel(states: tf.Tensor, transformations: list, run: Pass) -> tf.Tensor:
        for depth, transform in enumerate(transformations):
            states = run.drop(tf.nn.relu(states) if depth else states, on_inputs)
            states = convolve(transform(states), training=run.training)
        return states

    def structure(run: Pass) -> list[tf.Tensor]:
        return [channel(entities.unit(), matrices, run)]

    if task.attributes is None:
        objective = WeightedLosses([(weight, loss)]) if is_source else loss
        encoder = Composed(count, [entities, *matrices], structure)
        return assemble(task, settings, encoder, objective, settings.metric)

    attribute_count = int(task.attributes[:, 1].max(initial=0)) + 1
    sum_attributes = NeighbourSum(sparse_ones(task.attributes, (count, attribute_count)))
    attributes = Table(attribute_count, ATTRIBUTE_WIDTH, attribute_count**-0.5 if is_source else 0.1)

    def both(run: Pass) -> list[tf.Tensor]:
        own_attributes = sum_attributes(attributes.unit(), training=run.training)
        by_attributes = channel(own_attributes, [tf.identity] * settings.depth, run)
        (by_structure,) = structure(run)
        # The channels train apart, and are weighed only when compared.
        if run.training:
            return [by_structure, by_attributes]
        return [(1 - ATTRIBUTE_SHARE) * by_structure, ATTRIBUTE_SHARE * by_attributes]

    def loss_on(block: int) -> Term:
        def term(
            blocks: list[tf.Tensor], links: tf.Tensor, seed: tf.Tensor, sample_weight: tf.Tensor | None = None
        ) -> tf.Tensor:
            return loss([blocks[block]], links, seed, **weight_argument(loss, sample_weight))

        return term if reads_links(loss) else reads_no_links(term)

    encoder = Composed(count, [entities, *matrices, attributes], both)
    objective = WeightedLosses([(weight, loss_on(0)), (weight, loss_on(1))])
    return assemble(task, settings, encoder, objective, settings.metric)
