"""MuGNN, the multi-channel graph neural network."""

import logging
from typing import TYPE_CHECKING

import numpy as np

from kgzoo.graph.pair import GraphPair
from kgzoo.graph.rules import Groundings, Paths, transfer
from kgzoo.models.baseline import TRIPLES_PER_STEP, ConstrainedSettings, assemble
from kgzoo.models.spec import ModelSpec, Task

if TYPE_CHECKING:
    import tensorflow as tf

    from kgzoo.training.aligner import Aligner

logger = logging.getLogger(__name__)
TRUTH_MARGIN = 0.12


class MugnnSettings(ConstrainedSettings):
    rules: bool = True
    """Mine rules in each graph, carry them over by the relation seeds of --extras, and train on them."""


def ground_rules(pair: GraphPair, relation_links: np.ndarray) -> Groundings:
    paths = Paths(pair.triples)
    mined = paths.mine()
    rules = transfer(mined, relation_links.tolist()) | mined
    groundings = paths.ground(rules)
    counts = (f"{n:,}" for n in (len(mined), len(rules) - len(mined), len(groundings)))
    logger.info("Mined %s rules and carried %s more over. They infer %s triples.", *counts)
    return groundings


def cross_graph_scores(relations: "tf.Tensor", left_count: int) -> "tf.Tensor":
    """For each of the [R, d] unit relations, its highest cosine with one of the other graph."""
    import tensorflow as tf

    cosines = tf.matmul(relations[:left_count], relations[left_count:], transpose_b=True)
    return tf.concat([tf.reduce_max(cosines, 1), tf.reduce_max(cosines, 0)], 0)


def build(task: Task, settings: MugnnSettings) -> "Aligner":
    import tensorflow as tf

    from kgzoo.layers import GraphAttention, NeighbourSum, Transformation
    from kgzoo.layers.backend import stored
    from kgzoo.layers.composed import Composed, Pass, Table, built, unit_rows
    from kgzoo.layers.graph_layer import segment_softmax, sparse_ones
    from kgzoo.training.margin_loss import MarginLoss
    from kgzoo.training.negatives import NearestNegatives, UniformNegatives
    from kgzoo.training.shape_losses import RuleLoss, TripleLoss
    from kgzoo.training.weighted_losses import Term, WeightedLosses

    pair, s, count = task.pair, settings, task.pair.entity_count
    # A self-loop has a relation of its own, which scores 1. Of parallel edges, one relation is kept.
    loops = np.c_[np.arange(count), np.arange(count), np.full(count, pair.relation_count)]
    edges = np.r_[loops, np.c_[pair.edges[:, :2], pair.edges[:, 2] % pair.relation_count]]
    edges = edges[np.unique(edges[:, 0] * count + edges[:, 1], return_index=True)[1]]
    adjacency = sparse_ones(edges[:, :2], (count, count))
    entities, relations = (Table(n, s.width, s.width**-0.5) for n in (count, pair.relation_count))
    matrices = [Transformation(s.width, s.transformation) for _ in range(4)]
    attentions, spread = (
        [built(GraphAttention(adjacency), s.width) for _ in range(2)],
        NeighbourSum(adjacency),
    )

    def forward(run: Pass) -> list[tf.Tensor]:
        scores = tf.concat([cross_graph_scores(relations.unit(), len(pair.left.relations)), [1.0]], 0)
        shares = segment_softmax(tf.gather(scores, stored(edges[:, 2])), spread.ends[0], count)
        own = cross = entities.raw()
        for depth, attend in enumerate(attentions):
            own = matrices[depth](run.drop(tf.nn.elu(own) if depth else own, s.dropout))
            own = attend(own, training=run.training)
            cross = matrices[2 + depth](run.drop(cross, s.dropout))
            cross = tf.nn.elu(spread(cross, shares, training=run.training))
        return [unit_rows(own + cross)]

    nearest, truth_scale = NearestNegatives(pair, 25, among_links=True), 3 * s.width**0.5
    triple_loss = TripleLoss(
        pair, lambda _: relations.unit(), TRIPLES_PER_STEP, 4, TRUTH_MARGIN * truth_scale, squared=False
    )
    terms: list[tuple[float, Term]] = [
        (1, MarginLoss(nearest, s.margin, repeats=s.negatives, distance="l2")),
        (1 / truth_scale, triple_loss),
    ]
    relation_links = pair.relation_links
    if len(relation_links):
        align = MarginLoss(UniformNegatives(pair.relation_count), s.margin, repeats=2, distance="l2")
        terms.append((1, lambda _, __, seed: align([relations.unit()], tf.constant(relation_links), seed)))
    if s.rules and len(groundings := ground_rules(pair, relation_links)):
        terms.append((1, RuleLoss(groundings, lambda _: relations.unit(), TRIPLES_PER_STEP, TRUTH_MARGIN)))
    encoder = Composed(count, [entities, relations, *matrices, *attentions], forward)
    return assemble(task, s, encoder, WeightedLosses(terms), nearest=nearest)


SPEC = ModelSpec(
    "mugnn",
    "Self-attention and cross-graph attention, with mined rules",
    "Cao, Liu, Li, Liu, Li and Chua. Multi-Channel Graph Neural Network for Entity Alignment. ACL 2019.",
    "nearest",
    {
        "paper": MugnnSettings(
            width=128,
            transformation="diagonal",
            margin=1,
            negatives=10,
            dropout=0.2,
            matrix_pace=0.1,
            epochs=60,
        )
    },
    build,
    extras="relation seeds",
)
