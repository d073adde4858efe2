"""AliNet's network."""

import numpy as np
import scipy.sparse as sp
import tensorflow as tf

from kgzoo.graph.arrays import starts, unique_rows
from kgzoo.graph.pair import GraphPair
from kgzoo.layers.backend import stored
from kgzoo.layers.composed import Composed, Pass, unit_rows
from kgzoo.layers.graph_layer import from_scipy, segment_softmax
from kgzoo.layers.neighbour_sum import NeighbourSum
from kgzoo.layers.transformation import Transformation
from kgzoo.models.alinet import AlinetSettings
from kgzoo.models.spec import Task
from kgzoo.networks.baseline import TRIPLES_PER_STEP, assemble, unit_table
from kgzoo.training.aligner import Aligner
from kgzoo.training.margin_loss import ContrastiveLoss
from kgzoo.training.negatives import NearestNegatives
from kgzoo.training.shape_losses import TripleLoss
from kgzoo.training.weighted_losses import Term, WeightedLosses

WALKS_PER_TRIPLE = 2
"""Two-hop neighbours are sampled, since a hub would give millions."""
COMMON_PATTERNS = 5
"""The release leaves out this many of the commonest pairs of relations."""
NEAREST = 50
"""Negatives come from this many of the nearest seeds."""
NEGATIVE_WEIGHT = 0.1
"""The release's weight of the negatives in the contrastive loss."""


def one_hop(pair: GraphPair) -> np.ndarray:
    """[edges, 2] ends. An edge between two seeds is copied to their counterparts."""
    partner = np.full(pair.entity_count, -1)
    partner[pair.train] = pair.train[:, ::-1]
    copies = partner[pair.edges[:, :2]]
    return np.r_[pair.edges[:, :2], copies[(copies >= 0).all(1)]]


def two_hops(pair: GraphPair, seed: int) -> np.ndarray:
    """[edges, 2] ends of random two-step paths, less neighbours and the commonest relation patterns."""
    triples, count = pair.triples, pair.entity_count
    start = starts(triples[:, 0], count)
    first = np.repeat(triples[np.diff(start)[triples[:, 2]] > 0], WALKS_PER_TRIPLE, axis=0)
    second = triples[np.random.default_rng(seed).integers(start[first[:, 2]], start[first[:, 2] + 1])]
    patterns = first[:, 1] * pair.relation_count + second[:, 1]
    distinct, counts = np.unique(patterns, return_counts=True)
    kept = ~np.isin(patterns, distinct[np.argsort(-counts, kind="stable")[:COMMON_PATTERNS]])
    ends = np.c_[first[kept, 0], second[kept, 2]]
    return ends[~np.isin(ends @ [count, 1], pair.edges[:, :2] @ [count, 1])]


def normalised(ends: np.ndarray, count: int) -> sp.coo_array:
    """D^−½·(A + I)·D^−½ of the undirected graph."""
    cells = unique_rows(np.r_[ends, ends[:, ::-1], np.c_[np.arange(count), np.arange(count)]])
    return sp.coo_array((np.bincount(cells[:, 0])[cells].prod(1) ** -0.5, tuple(cells.T)), (count, count))


def relation_loss(pair: GraphPair) -> TripleLoss:
    """A relation's vector is the direction of the summed offsets from its triples' heads to their tails."""
    heads, relations, tails = pair.triples.T
    signs = np.repeat([1.0, -1.0], len(relations))
    cells = np.r_[relations, relations], np.r_[heads, tails]
    offsets = NeighbourSum(from_scipy(sp.coo_array((signs, cells), (pair.relation_count, pair.entity_count))))
    return TripleLoss(pair, lambda vectors: -unit_rows(offsets(vectors, training=True)), TRIPLES_PER_STEP)


def build(task: Task, settings: AlinetSettings) -> Aligner:
    pair, count, width = task.pair, task.pair.entity_count, settings.width
    near_sum = NeighbourSum(from_scipy(normalised(one_hop(pair), count)))
    far_sum = NeighbourSum(from_scipy(normalised(two_hops(pair, task.seed), count)))
    entities = unit_table(count, width)
    first, distant, second = (Transformation(width, settings.transformation) for _ in range(3))
    as_receiver, as_sender, gate = (Transformation(width, "he") for _ in range(3))

    def far_shares(states: tf.Tensor) -> tf.Tensor:
        receivers, senders = far_sum.ends
        own, other = (
            tf.tanh(tf.reduce_sum(matrix(states) * states, 1)) for matrix in (as_receiver, as_sender)
        )
        logits = (tf.gather(own, receivers) + tf.gather(other, senders)) * stored(far_sum.values)
        return segment_softmax(tf.nn.leaky_relu(logits), receivers, count)

    def forward(run: Pass) -> list[tf.Tensor]:
        states = entities.raw()
        shares = far_shares(states)
        far = far_sum(distant(states), shares, training=run.training)
        near = near_sum(first(states), training=run.training)
        opening = tf.nn.relu(run.drop(tf.tanh(gate(far)), settings.dropout))
        hidden = tf.tanh(near + opening * (far - near))
        layers = [states, hidden, near_sum(second(hidden), training=run.training)]
        return [tf.concat([unit_rows(layer) for layer in layers], 1) * len(layers) ** -0.5]

    nearest = NearestNegatives(pair, NEAREST, among_links=True)
    terms: list[tuple[float, Term]] = [
        (1, ContrastiveLoss(nearest, settings.margin, settings.negatives, NEGATIVE_WEIGHT)),
        (settings.relation_weight, relation_loss(pair)),
    ]
    encoder = Composed(count, [entities, first, distant, second, as_receiver, as_sender, gate], forward)
    return assemble(task, settings, encoder, WeightedLosses(terms), nearest=nearest)
