"""AliNet's network."""

from typing import Any

import keras
import numpy as np
import scipy.sparse as sp
import tensorflow as tf

from kgzoo.arrays import unique_rows
from kgzoo.graph.pair import GraphPair
from kgzoo.layers.composed import Composed, Pass, Table, unit_rows
from kgzoo.layers.graph_layer import from_scipy, segment_softmax, sparse_ones
from kgzoo.layers.neighbour_sum import NeighbourSum
from kgzoo.layers.precision import widened
from kgzoo.layers.transformation import Constraint, Transformation
from kgzoo.matching.decoders import sure_matches
from kgzoo.training.aligner import Aligner
from kgzoo.training.margin_loss import ContrastiveLoss
from kgzoo.training.negatives import NearestNegatives, NearestRivals
from kgzoo.training.shape_losses import TripleLoss
from kgzoo.training.weighted_losses import WeightedLosses
from kgzoo.zoo.models.alinet.spec import AlinetSettings
from kgzoo.zoo.models.alinet.two_hops import Paths, all_paths, sampled_paths, two_hops
from kgzoo.zoo.models.baseline_networks import (
    REFRESH_EVERY,
    TRIPLES_PER_STEP,
    assemble,
    glorot_table,
    unit_table,
)
from kgzoo.zoo.spec import Task

NEAREST = 50
"""The short form's negatives come from this many of the nearest seeds."""
NEAREST_SHARE = 0.02
"""The release's come from this share of the other graph."""
SOURCE_REFRESH_EVERY = 5
"""The release's epochs between two searches for them."""
FIRST_MATCHING = 20
"""The epoch at which the release begins to copy edges through its own matches."""
NARROWING = (0.8, 0.6)
"""The release's layers have 400 and 300 columns, after an input of 500."""
TRIPLES_PER_RELATION = 15
"""The release's relation loss reads this many in a step."""
NEGATIVE_WEIGHT = 0.1
"""The release's weight of the negatives in the contrastive loss."""


class CopiedEdgeConvolution(keras.layers.Layer):
    """D^−½·(A + I + C)·D^−½·states, for [`count`, d] states and the [edges, 2] `ends` of A, both ways.

    C joins the partners of two linked neighbours, where A does not. With P the exchange of partners,
    C = P·A′·P for a part A′ of A, so new links change weights and no shape.
    """

    def __init__(self, ends: np.ndarray, count: int, links: np.ndarray, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        cells = unique_rows(np.r_[ends, np.c_[np.arange(count), np.arange(count)]])
        self.neighbours = NeighbourSum(sparse_ones(cells, (count, count)))
        self.partner = self.add_weight((count,), "zeros", "int64", trainable=False, name="partner")
        self.is_copied = self.add_weight((len(cells),), "zeros", trainable=False, name="is_copied")
        self.scale = self.add_weight((count, 1), "zeros", trainable=False, name="scale")
        self.count, self.built = count, True
        self.link(links)

    def link(self, links: np.ndarray) -> None:
        """Copy edges through these [n, 2] links, in place of the earlier ones. An entity keeps one link."""
        cells, entities = self.neighbours.edge_list(), np.arange(self.count)
        partner = entities.copy()
        partner[links] = links[:, ::-1]
        partner = np.where(partner[partner] == entities, partner, entities)
        copies, as_number = partner[cells], [self.count, 1]
        is_copied = (copies != cells).all(1) & ~np.isin(copies @ as_number, cells @ as_number)
        degrees = np.bincount(np.r_[cells[:, 0], copies[is_copied, 0]])
        self.partner.assign(partner)
        self.is_copied.assign(is_copied.astype(np.float32))
        self.scale.assign(degrees[:, None] ** -0.5)

    def call(self, states: tf.Tensor, training: bool = False) -> tf.Tensor:
        partner, is_copied = tf.convert_to_tensor(self.partner), tf.convert_to_tensor(self.is_copied)
        states = states * self.scale
        by_copies = self.neighbours(tf.gather(states, partner), is_copied, training=training)
        return (self.neighbours(states, training=training) + tf.gather(by_copies, partner)) * self.scale


def one_hop(pair: GraphPair) -> np.ndarray:
    """[edges, 2] ends. An edge between two seeds is copied to their counterparts."""
    partner = np.full(pair.entity_count, -1)
    partner[pair.train] = pair.train[:, ::-1]
    copies = partner[pair.edges[:, :2]]
    return np.r_[pair.edges[:, :2], copies[(copies >= 0).all(1)]]


def normalised(ends: np.ndarray, count: int) -> sp.coo_array:
    """D^−½·(A + I)·D^−½ of the undirected graph."""
    cells = unique_rows(np.r_[ends, ends[:, ::-1], np.c_[np.arange(count), np.arange(count)]])
    return sp.coo_array((np.bincount(cells[:, 0])[cells].prod(1) ** -0.5, tuple(cells.T)), (count, count))


def relation_loss(pair: GraphPair, batch_size: int, triples: np.ndarray | None = None) -> TripleLoss:
    """A relation's vector is the direction of the summed offsets from its triples' heads to their tails."""
    heads, relations, tails = pair.triples.T
    signs = np.repeat([1.0, -1.0], len(relations))
    cells = np.r_[relations, relations], np.r_[heads, tails]
    matrix = sp.coo_array((signs, cells), (pair.relation_count, pair.entity_count))
    offsets = NeighbourSum(from_scipy(matrix), dtype="float32")
    return TripleLoss(
        pair, lambda vectors: -unit_rows(offsets(vectors, training=True)), batch_size, triples=triples
    )


def evenly_by_relation(pair: GraphPair, seed: int) -> np.ndarray:
    """[n, 3] random triples, equally many of each relation."""
    triples = pair.triples[np.argsort(pair.triples[:, 1], kind="stable")]
    _, first, counts = np.unique(triples[:, 1], return_index=True, return_counts=True)
    rows = np.random.default_rng(seed).integers(first, first + counts, (TRIPLES_PER_RELATION, len(first)))
    return triples[rows.T.ravel()]


def build(task: Task, settings: AlinetSettings) -> Aligner:
    pair, count, width = task.pair, task.pair.entity_count, settings.width
    nearest: NearestNegatives
    if settings.form == "source":
        near_sum = CopiedEdgeConvolution(pair.edges[:, :2], count, pair.train)
        encoder = _encoder(pair, settings, glorot_table(count, width), near_sum, all_paths(pair))
        nearest = NearestRivals(pair, round(NEAREST_SHARE * count / 2))
        triples = evenly_by_relation(pair, task.seed)
        # The release adds up both losses' terms, where ours take means.
        weight = settings.relation_weight * len(triples) / max(1, len(pair.train))
        on_relations, refresh_every = relation_loss(pair, len(triples), triples), SOURCE_REFRESH_EVERY
    else:
        near_sum = NeighbourSum(from_scipy(normalised(one_hop(pair), count)))
        encoder = _encoder(pair, settings, unit_table(count, width), near_sum, sampled_paths(pair, task.seed))
        nearest = NearestNegatives(pair, NEAREST, among_links=True)
        weight = settings.relation_weight
        on_relations, refresh_every = relation_loss(pair, TRIPLES_PER_STEP), REFRESH_EVERY
    on_links = ContrastiveLoss(nearest, settings.margin, settings.negatives, NEGATIVE_WEIGHT)
    objective = WeightedLosses([(1, on_links), (weight, on_relations)])
    model = assemble(task, settings, encoder, objective, nearest=nearest, refresh_every=refresh_every)
    if settings.copies_by_own_matches:
        model.schedule += (CopyThroughMatches(task, near_sum),)
    return model


class CopyThroughMatches(keras.callbacks.Callback):
    """From time to time, the model's mutual best matches copy edges as the seeds do."""

    def __init__(self, task: Task, convolution: CopiedEdgeConvolution) -> None:
        super().__init__()
        self.task, self.convolution = task, convolution

    def on_epoch_begin(self, epoch: int, logs: dict | None = None) -> None:
        pair, pools = self.task.pair, self.task.pools
        if epoch >= FIRST_MATCHING and epoch % SOURCE_REFRESH_EVERY == 0 and all(map(len, pools)):
            found = sure_matches("csls", self.model.embeddings(), pair, pools)
            self.convolution.link(np.r_[pair.train, found])


def _encoder(
    pair: GraphPair, settings: AlinetSettings, entities: Table, near_sum: keras.layers.Layer, paths: Paths
) -> Composed:
    count, width, is_source = pair.entity_count, settings.width, settings.form == "source"
    far_sum = NeighbourSum(from_scipy(normalised(two_hops(pair, paths), count)))
    middle, last = (round(width * share) if is_source else width for share in NARROWING)
    first, distant = (Transformation(width, settings.transformation, middle) for _ in range(2))
    second = Transformation(first.columns, settings.transformation, last)
    start: Constraint = "glorot" if is_source else "he"
    as_receiver, as_sender, gate = (Transformation(size, start) for size in (width, width, first.columns))
    biases = [Table(1, matrix.columns, 0) for matrix in (first, second) if is_source]

    def far_shares(states: tf.Tensor, run: Pass) -> tf.Tensor:
        receivers, senders = far_sum.ends
        scores = tf.stack([tf.reduce_sum(matrix(states) * states, 1) for matrix in (as_receiver, as_sender)])
        own, other = tf.unstack(run.drop(tf.tanh(scores), settings.dropout if is_source else 0))
        logits = widened(tf.gather(own, receivers) + tf.gather(other, senders)) * far_sum.edge_values.read()
        return segment_softmax(tf.nn.leaky_relu(logits), receivers, count)

    def convolve(states: tf.Tensor, depth: int, run: Pass) -> tf.Tensor:
        summed = near_sum((first, second)[depth](states), training=run.training)
        return summed + biases[depth].raw() if biases else summed

    def forward(run: Pass) -> list[tf.Tensor]:
        states = entities.raw()
        far = far_sum(distant(states), far_shares(states, run), training=run.training)
        near = convolve(states, 0, run)
        opening = tf.nn.relu(run.drop(tf.tanh(gate(far)), settings.dropout))
        hidden = tf.tanh(near + opening * (far - near))
        layers = [states, hidden, convolve(hidden, 1, run)]
        return [tf.concat([unit_rows(layer) for layer in layers], 1) * len(layers) ** -0.5]

    parts = [entities, first, distant, second, as_receiver, as_sender, gate, *biases, near_sum]
    return Composed(count, parts, forward)
