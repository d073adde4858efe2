"""RDGCN's network."""

import keras
import numpy as np
import scipy.sparse as sp
import tensorflow as tf

from kgzoo.graph.pair import GraphPair
from kgzoo.layers.composed import Composed, Pass, built
from kgzoo.layers.graph_layer import from_scipy, segment_softmax, sparse_ones
from kgzoo.layers.neighbour_sum import NeighbourSum
from kgzoo.layers.precision import widened
from kgzoo.layers.stored import stored
from kgzoo.training.aligner import Aligner
from kgzoo.zoo.models.hgcn.network import GatedConvolutions, name_table, role_means, train_gated
from kgzoo.zoo.models.hgcn.spec import GatedSettings
from kgzoo.zoo.spec import Task

MIXES = (0.1, 0.3)
"""β of the two interactions: how much of their output joins the names, as in the release."""


def dual_graph(pair: GraphPair) -> sp.coo_array:
    """[R, R] The Jaccard index of two relations' heads plus that of their tails (Eq. 1 and 2)."""
    heads, kinds, tails = pair.triples.T
    total = sp.csr_array((pair.relation_count,) * 2)
    for ends in (heads, tails):
        holds = sp.csr_array(
            (np.ones(len(ends)), (kinds, ends)), (pair.relation_count, pair.entity_count)
        ).sign()
        common, sizes = (holds @ holds.T).tocoo(), holds.sum(1)
        common.data /= sizes[common.row] + sizes[common.col] - common.data
        total += common
    return total.tocoo()


def build(task: Task, settings: GatedSettings) -> Aligner:
    pair, names = task.pair, name_table(task, settings)
    count, width, triples = pair.entity_count, names.vectors.shape[1], pair.triples
    dual, means = NeighbourSum(from_scipy(dual_graph(pair))), role_means(pair)
    primal, kinds = NeighbourSum(sparse_ones(triples[:, ::2], (count, count))), stored(triples[:, 1])
    dual_scorers = [built(keras.layers.Dense(2), 2 * width) for _ in MIXES]
    primal_scorers = [built(keras.layers.Dense(1), 2 * width) for _ in MIXES]
    convolutions = GatedConvolutions(pair, width)

    def attend(edges: NeighbourSum, states: tf.Tensor, logits: tf.Tensor, run: Pass) -> tf.Tensor:
        shares = segment_softmax(tf.nn.leaky_relu(logits), edges.ends[0], edges.sizes[0])
        return tf.nn.relu(edges(states, shares, training=run.training))

    def forward(run: Pass) -> list[tf.Tensor]:
        states = first = names.unit()
        relations = None
        for mix, score_dual, score_primal in zip(MIXES, dual_scorers, primal_scorers, strict=True):
            implied = tf.reshape(means(states, training=run.training), [-1, 2 * width])
            own, other = map(tf.gather, tf.unstack(score_dual(implied), axis=1), dual.ends)
            logits = widened(own + other) * dual.edge_values.read()
            relations = attend(dual, implied if relations is None else relations, logits, run)
            logits = tf.gather(score_primal(relations)[:, 0], kinds.read())
            states = first + mix * attend(primal, states, logits, run)
        return [convolutions(states, training=run.training)]

    encoder = Composed(count, [names, *dual_scorers, *primal_scorers, convolutions], forward)
    return train_gated(task, settings, encoder)
