"""MuGNN's network."""

import logging
import sys

import numpy as np
import tensorflow as tf

from kgzoo.graph.pair import GraphPair
from kgzoo.layers.composed import Composed, Pass, Table, built, unit_rows
from kgzoo.layers.graph_attention import GraphAttention
from kgzoo.layers.graph_layer import segment_softmax, sparse_ones
from kgzoo.layers.neighbour_sum import NeighbourSum
from kgzoo.layers.stored import stored
from kgzoo.layers.transformation import Transformation
from kgzoo.training.aligner import Aligner
from kgzoo.training.losses import (
    Term,
    reads_no_links,
)
from kgzoo.training.margin_loss import MarginLoss
from kgzoo.training.negatives import EveryNearest, NearestNegatives, UniformNegatives
from kgzoo.training.shape_losses import RuleLoss, TripleLoss
from kgzoo.training.weighted_losses import WeightedLosses
from kgzoo.zoo.models.baseline_networks import PER_HINGE, TRIPLES_PER_STEP, assemble, unit_table
from kgzoo.zoo.models.mugnn.rules import Groundings, Paths, transfer
from kgzoo.zoo.models.mugnn.spec import MugnnSettings
from kgzoo.zoo.spec import Task

logger = logging.getLogger(__name__)

# These are those of MuGNN's release.
DEPTH = 2
NEAREST = 25
CORRUPTIONS = 4
RELATION_NEGATIVES = 2
TRUTH_MARGIN = 0.12
WEIGHT_DECAY = 0.01
REFRESH_EVERY = 5


def ground_rules(pair: GraphPair) -> Groundings:
    paths = Paths(pair.triples)
    mined = paths.mine()
    rules = transfer(mined, pair.relation_links.tolist()) | mined
    groundings = paths.ground(rules)
    counts = (f"{n:,}" for n in (len(mined), len(rules) - len(mined), len(groundings)))
    logger.info("Mined %s rules and carried %s more over. They infer %s triples.", *counts)
    return groundings


def cross_graph_scores(relations: tf.Tensor, left_count: int) -> tf.Tensor:
    """For each of the [R, d] unit relations, its highest cosine with one of the other graph."""
    cosines = tf.matmul(relations[:left_count], relations[left_count:], transpose_b=True)
    return tf.concat([tf.reduce_max(cosines, 1), tf.reduce_max(cosines, 0)], 0)


def simple_edges(pair: GraphPair) -> np.ndarray:
    """[edges, 3], one for each neighbour and for the entity itself, which has a relation of its own."""
    count = pair.entity_count
    loops = np.c_[np.arange(count), np.arange(count), np.full(count, pair.relation_count)]
    edges = np.r_[loops, np.c_[pair.edges[:, :2], pair.edges[:, 2] % pair.relation_count]]
    _, first_of_each = np.unique(edges[:, 0] * count + edges[:, 1], return_index=True)
    return edges[first_of_each]


def build(task: Task, settings: MugnnSettings) -> Aligner:
    pair, count, width = task.pair, task.pair.entity_count, settings.width
    edges = simple_edges(pair)
    adjacency = sparse_ones(edges[:, :2], (count, count))
    if settings.form == "source":
        entities = Table(count, width, (count / 2) ** -0.5)
        relations = Table(pair.relation_count, width, (2 / (pair.relation_count / 2 + width)) ** 0.5)
    else:
        entities, relations = unit_table(count, width), unit_table(pair.relation_count, width)
    matrices = [Transformation(width, settings.transformation) for _ in range(2 * DEPTH)]
    attentions = [built(GraphAttention(adjacency), width) for _ in range(DEPTH)]
    spread, kinds = NeighbourSum(adjacency), stored(edges[:, 2])

    def forward(run: Pass) -> list[tf.Tensor]:
        # The last relation is that of the self-loops, which scores 1.
        # Gathered from a `concat`, the scores would get a gradient of no fixed shape.
        scores = cross_graph_scores(relations.unit(), len(pair.left.relations))
        scores = tf.pad(scores, [[0, 1]], constant_values=1)
        shares = segment_softmax(tf.gather(scores, kinds.read()), spread.ends[0], count)
        own = cross = entities.raw()
        for depth, attend in enumerate(attentions):
            own = matrices[depth](run.drop(tf.nn.elu(own) if depth else own, settings.dropout))
            own = attend(own, training=run.training)
            cross = matrices[DEPTH + depth](run.drop(cross, settings.dropout))
            cross = tf.nn.elu(spread(cross, shares, training=run.training))
        return [unit_rows(own + cross)]

    encoder = Composed(count, [entities, relations, *matrices, *attentions], forward)
    if settings.form == "short":
        nearest = NearestNegatives(pair, NEAREST, among_links=True)
        objective = WeightedLosses(_terms(task, settings, relations, nearest))
        return assemble(task, settings, encoder, objective, nearest=nearest)

    @reads_no_links
    def decay(*_: tf.Tensor) -> tf.Tensor:
        return tf.add_n([tf.nn.l2_loss(weight) for weight in encoder.trainable_weights])

    nearest = EveryNearest(pair, settings.negatives, among_links=True)
    objective = WeightedLosses([*_terms(task, settings, relations, nearest), (WEIGHT_DECAY, decay)])
    return assemble(task, settings, encoder, objective, nearest=nearest, refresh_every=REFRESH_EVERY)


def _terms(
    task: Task, settings: MugnnSettings, relations: Table, nearest: NearestNegatives
) -> list[tuple[float, Term]]:
    """The losses on links, on triples, on relation seeds and on grounded rules."""
    pair = task.pair
    if settings.form == "source":
        link_weight, repeats, batch_size, in_role = PER_HINGE, nearest.k, sys.maxsize, CORRUPTIONS
    else:
        link_weight, repeats, batch_size, in_role = 1, settings.negatives, TRIPLES_PER_STEP, 0

    def unit_relations(_: tf.Tensor) -> tf.Tensor:
        return relations.unit()

    truth_scale = 3 * settings.width**0.5
    triple_margin = TRUTH_MARGIN * truth_scale
    triple_loss = TripleLoss(
        pair, unit_relations, batch_size, CORRUPTIONS, triple_margin, squared=False, in_role=in_role
    )
    terms: list[tuple[float, Term]] = [
        (link_weight, MarginLoss(nearest, settings.margin, repeats=repeats, distance="l2")),
        (1 / truth_scale, triple_loss),
    ]
    if len(pair.relation_links):
        negatives = UniformNegatives(pair.relation_count)
        loss = MarginLoss(negatives, settings.margin, repeats=RELATION_NEGATIVES, distance="l2")
        seeds = stored(pair.relation_links)
        terms.append(
            (
                link_weight,
                reads_no_links(
                    lambda _, __, seed: loss([relations.unit()], tf.cast(seeds.read(), tf.int64), seed)
                ),
            )
        )
    if settings.rules and len(groundings := task.keep("groundings", lambda: ground_rules(pair))):
        terms.append((1, RuleLoss(groundings, unit_relations, batch_size, TRUTH_MARGIN)))
    return terms
