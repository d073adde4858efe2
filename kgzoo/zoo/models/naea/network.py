"""NAEA's network."""

import keras
import tensorflow as tf

from kgzoo.graph.walks import swapped_triples
from kgzoo.layers.composed import Composed, Pass, built, unit_rows
from kgzoo.layers.graph_attention import GraphAttention
from kgzoo.layers.graph_layer import sparse_ones
from kgzoo.layers.neighbour_sum import NeighbourSum
from kgzoo.training.aligner import Aligner
from kgzoo.training.losses import reads_no_links
from kgzoo.training.margin_loss import ContrastiveLoss
from kgzoo.training.negatives import NearestRivals, RefreshNegatives
from kgzoo.training.self_training import SelfTraining
from kgzoo.training.shape_losses import TripleLoss
from kgzoo.training.weighted_losses import WeightedLosses
from kgzoo.zoo.models.baseline_networks import REFRESH_EVERY, TRIPLES_PER_STEP, optimizer, unit_table
from kgzoo.zoo.models.naea.spec import NaeaSettings
from kgzoo.zoo.spec import Task

CORRUPTIONS = 4
TRIPLE_MARGIN = 1


def build(task: Task, settings: NaeaSettings) -> Aligner:
    pair, count, width = task.pair, task.pair.entity_count, settings.width
    entities, relations = unit_table(count, width), unit_table(pair.relation_count, width)
    project = built(keras.layers.Dense(width, use_bias=False, kernel_initializer="identity"), width)
    attention = built(GraphAttention(sparse_ones(pair.edges[:, :2], (count, count))), width)
    by_relation = NeighbourSum(sparse_ones(pair.edges[:, ::2], (count, 2 * pair.relation_count)))
    by_neighbour = NeighbourSum(sparse_ones(pair.edges[:, :2], (count, count)))

    def forward(run: Pass) -> list[tf.Tensor]:
        """A triple (h, r, t) sends W(t − r) to h, and W(h + r) to t. W is linear, so no message is formed."""
        own = run.drop(entities.unit(), settings.dropout)
        states, steps = project(own), project(tf.concat([-relations.unit(), relations.unit()], 0))
        logits = tf.matmul(steps, attention.attention[:, 1:])
        shares = attention.shares(states, tf.gather(logits, by_relation.ends[1]))
        around = by_neighbour(states, shares, training=run.training) + by_relation(
            steps, shares, training=run.training
        )
        return [unit_rows(settings.own_share * own + (1 - settings.own_share) * tf.tanh(around))]

    on_triples = TripleLoss(
        pair,
        lambda _: relations.unit(),
        TRIPLES_PER_STEP,
        CORRUPTIONS,
        TRIPLE_MARGIN,
        triples=swapped_triples(pair),
    )
    nearest = NearestRivals(pair, settings.nearest)
    objective = WeightedLosses(
        [
            (1, ContrastiveLoss(nearest, settings.margin, settings.negatives, settings.balance)),
            (
                settings.triple_weight,
                reads_no_links(lambda _, links, seed: on_triples([entities.unit()], links, seed)),
            ),
        ],
        [on_triples],
    )
    new_rounds = {settings.epochs * number // settings.rounds for number in range(1, settings.rounds)}
    refreshes = {*range(0, settings.epochs, REFRESH_EVERY), *new_rounds}
    model = Aligner(
        Composed(count, [entities, relations, project, attention], forward),
        objective,
        pair.train,
        batch_size=len(pair.train),
        epochs=settings.epochs,
        seed=task.seed,
        schedule=[
            SelfTraining(pair, task.pools, new_rounds, "sinkhorn"),
            RefreshNegatives(nearest, refreshes),
        ],
    )
    model.compile(optimizer(settings))
    return model
