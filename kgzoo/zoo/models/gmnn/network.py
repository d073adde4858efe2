"""GMNN's network."""

from dataclasses import replace
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kgzoo.arrays import starts, unique_rows
from kgzoo.compute.search.embeddings import Embeddings
from kgzoo.compute.search.score_matrix import ScoreFormula, ScoreMatrix
from kgzoo.graph.pair import GraphPair
from kgzoo.layers import draws
from kgzoo.layers.composed import Composed, Pass, built
from kgzoo.layers.directed_convolutions import DirectedConvolutions
from kgzoo.layers.precision import unit_length
from kgzoo.layers.stored import stored
from kgzoo.training.aligner import Aligner
from kgzoo.training.losses import (
    link_mean,
)
from kgzoo.zoo.models.baseline_networks import assemble
from kgzoo.zoo.models.gmnn.spec import GmnnSettings
from kgzoo.zoo.models.names_only.spec import name_vectors
from kgzoo.zoo.spec import Task

HOPS = 2
"""The depth of both convolutions, as in the paper."""
MATCHING_WIDTH = 32
"""The size of the states that spread a dozen cosines."""
PAIRS_AT_ONCE = 1024
"""Pairs are scored in blocks that stay near the processor's cache."""
TINY = 1e-6
"""Keeps a cosine finite where a node attends to nothing."""


def topic_graphs(pair: GraphPair, size: int) -> tuple[np.ndarray, np.ndarray]:
    """[N, size] Each entity, its first neighbours and then −1, and the [N, size, size] edges among them."""
    count, ends = pair.entity_count, pair.triples[:, ::2]
    ends = ends[ends[:, 0] != ends[:, 1]]
    owners, neighbours = unique_rows(np.r_[ends, ends[:, ::-1]]).T
    places = 1 + np.arange(len(owners)) - starts(owners, count)[owners]
    members = np.full((count, size), -1)
    members[:, 0], fits = np.arange(count), places < size
    members[owners[fits], places[fits]] = neighbours[fits]
    # With one more than the count as the base, no key of a −1 is that of an edge.
    keys = members[:, :, None] * (count + 1) + members[:, None]
    return members, np.isin(keys, ends @ [count + 1, 1])


def name_candidates(pair: GraphPair, names: np.ndarray, most: int) -> np.ndarray:
    """[n, k] The right entities that are nearest to each left one."""
    matrix = ScoreMatrix(names, pair.sides, ScoreFormula.plain("cosine", pair.sides))
    return pair.sides[1][matrix.best(min(most, len(pair.right)))[0].positions]


class GraphMatching(keras.layers.Layer):
    """Judges a pair by matching its two topic graphs, node by node and then as wholes (Section 3)."""

    def __init__(self, task: Task, candidates: np.ndarray, settings: GmnnSettings, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.members, self.edges = map(stored, topic_graphs(task.pair, settings.members))
        self.candidates, self.batch_size, self.negatives = (
            stored(candidates),
            settings.batch_size,
            settings.negatives,
        )
        self.perspectives = self.add_weight((settings.width, settings.perspectives), "glorot_uniform")
        widths = [settings.perspectives + 2] + [MATCHING_WIDTH] * (HOPS - 1)
        self.hops = [built(keras.layers.Dense(MATCHING_WIDTH, "relu"), 3 * width) for width in widths]
        self.hidden = built(keras.layers.Dense(MATCHING_WIDTH, "tanh"), 4 * MATCHING_WIDTH)
        self.judge = built(keras.layers.Dense(1, use_bias=False), MATCHING_WIDTH)
        self.built = True

    def call(
        self,
        blocks: list[tf.Tensor],
        links: tf.Tensor,
        seed: tf.Tensor,
        sample_weight: tf.Tensor | None = None,
    ) -> tf.Tensor:
        """The negative log-likelihood of some links, each beside some of its left end's other candidates."""
        for_links, for_negatives = draws.split(seed)
        link_count = tf.shape(links, tf.int64)[0]
        count = tf.minimum(link_count, self.batch_size)
        chosen = draws.integers([count], for_links, link_count)
        left, answers = tf.split(tf.gather(links, chosen), 2, axis=1)
        rows = self.candidates.take(left[:, 0])
        ranks = draws.integers([count, self.negatives], for_negatives, rows.shape[1])
        wrong = tf.gather(rows, ranks, batch_dims=1)
        right = tf.concat([answers, wrong], 1)
        logits = self.logits(blocks[0], tf.repeat(left, right.shape[1]), tf.reshape(right, [-1]))
        true, false = tf.split(tf.reshape(logits, tf.shape(right)), [1, self.negatives], axis=1)
        losses = tf.where(wrong == answers, 0.0, tf.nn.softplus(false - true))
        # An answer that is no candidate would teach that the least alike name is right.
        losses = tf.where(tf.reduce_any(rows == answers, 1, keepdims=True), losses, 0.0)
        return link_mean(losses, None if sample_weight is None else tf.gather(sample_weight, chosen))

    def logits(self, vectors: tf.Tensor, left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
        """[P] for the pairs of [P] left and right entities, from [N, d] unit vectors."""
        members = [self.members.take(ends) for ends in (left, right)]
        present = [tf.cast(member >= 0, tf.float32)[:, :, None] for member in members]
        first, second = (tf.gather(vectors, tf.maximum(member, 0)) for member in members)
        cosines = tf.matmul(first, second, transpose_b=True)
        towards_second = self.match_nodes(first, second, cosines, present[1])
        towards_first = self.match_nodes(second, first, tf.transpose(cosines, [0, 2, 1]), present[0])
        both = [self.pool(towards_second, left, present[0]), self.pool(towards_first, right, present[1])]
        return self.judge(self.hidden(tf.concat(both, 1)))[:, 0]

    def match_nodes(
        self, own: tf.Tensor, other: tf.Tensor, cosines: tf.Tensor, present: tf.Tensor
    ) -> tf.Tensor:
        """[P, T, l + 2] Each node's l weighted cosines to its attentive vector, and its best and mean."""
        present = tf.transpose(present, [0, 2, 1])
        attention = tf.nn.relu(cosines) * present
        attended, weights = tf.matmul(attention, other), tf.square(self.perspectives)
        products, own_squares, squares = (
            tf.tensordot(terms, weights, 1) for terms in (own * attended, tf.square(own), tf.square(attended))
        )
        best = tf.reduce_max(attention, 2, keepdims=True)
        mean = tf.reduce_sum(attention, 2, keepdims=True) / tf.reduce_sum(present, 2, keepdims=True)
        return tf.concat([products * tf.math.rsqrt(own_squares * squares + TINY), best, mean], 2)

    def pool(self, states: tf.Tensor, entities: tf.Tensor, present: tf.Tensor) -> tf.Tensor:
        """Spreads [P, T, ·] states along the topic graphs' edges, and joins their maximum and their mean."""
        edges = tf.cast(self.edges.take(entities), tf.float32)
        means = [
            way / tf.maximum(tf.reduce_sum(way, 2, keepdims=True), 1)
            for way in (edges, tf.transpose(edges, [0, 2, 1]))
        ]
        for hop in self.hops:
            states = present * hop(tf.concat([states, *(tf.matmul(mean, states) for mean in means)], 2))
        return tf.concat([tf.reduce_max(states, 1), tf.reduce_sum(states, 1) / tf.reduce_sum(present, 1)], 1)

    def probabilities(self, vectors: np.ndarray, left: np.ndarray) -> np.ndarray:
        """[n, k] for the candidates of these [n] left entities."""
        most = self.candidates.shape[1]
        pairs, table = np.c_[left.repeat(most), self.candidates.numpy()[left].ravel()], tf.constant(vectors)
        blocks = np.split(pairs, range(PAIRS_AT_ONCE, len(pairs), PAIRS_AT_ONCE))
        logits = tf.concat([self.logits(table, *block.T) for block in blocks], 0)
        return tf.nn.softmax(tf.reshape(logits, [len(left), most])).numpy()

    def with_pairs(self, embeddings: Embeddings) -> Embeddings:
        count, most = self.candidates.shape
        pairs = np.c_[np.arange(count).repeat(most), self.candidates.numpy().ravel()]
        shares = self.probabilities(embeddings.vectors, np.arange(count))
        return replace(embeddings, pairs=pairs, pair_scores=shares.ravel())


def build(task: Task, settings: GmnnSettings) -> Aligner:
    return build_with(GraphMatching, task, settings)


def build_with(kind: type[GraphMatching], task: Task, settings: GmnnSettings) -> Aligner:
    pair, names = task.pair, name_vectors(task, settings)
    features = tf.Variable(names, trainable=False)
    network = DirectedConvolutions(pair, names.shape[1], settings.width, HOPS)
    matching = kind(task, name_candidates(pair, names, settings.candidates), settings)

    def forward(run: Pass) -> list[tf.Tensor]:
        states = network.spread(tf.convert_to_tensor(features), run, settings.dropout)
        return [unit_length(states)]

    return assemble(task, settings, Composed(pair.entity_count, [network], forward), matching)
