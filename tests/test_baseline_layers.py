"""The baselines' layers and losses against their formulas, written out densely."""

import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose
from paths import assert_paths_agree
from scipy.special import softmax

from kgzoo import Graph, GraphPair
from kgzoo.layers import GraphAttention, RelationalConvolution, Transformation
from kgzoo.layers.composed import built, unit_rows
from kgzoo.layers.graph_layer import sparse_ones
from kgzoo.layers.translation import translation_gaps
from kgzoo.training.negatives import EveryNearest, NearestRivals
from kgzoo.training.shape_losses import ApartLoss, Roles, RuleLoss, TripleLoss
from kgzoo.training.turns import Turns
from kgzoo.zoo.datasets.generate import generate
from kgzoo.zoo.models.alinet.network import CopiedEdgeConvolution, normalised, one_hop
from kgzoo.zoo.models.alinet.two_hops import all_paths
from kgzoo.zoo.models.gcn_align.network import functionality_adjacency
from kgzoo.zoo.models.kbat.network import TripleAttention
from kgzoo.zoo.models.kecg.network import CoordinateSumLoss

CELLS = np.array([(0, 1, 0), (0, 2, 0), (0, 2, 1), (1, 0, 1), (2, 0, 0), (2, 1, 1)])
ADJACENCY, SEED = sparse_ones(CELLS, (3, 3, 2)), tf.constant([1, 2], tf.int64)
STATES, RELATIONS = (np.random.default_rng(n).normal(size=(n, 4)).astype(np.float32) for n in (3, 2))


def leaky(x):
    return np.where(x > 0, x, 0.2 * x)


def pair_of(left, right, train=()):
    pair = GraphPair("tiny", Graph.from_triples("left", left), Graph.from_triples("right", right))
    return GraphPair("tiny", pair.left, pair.right, pair.number(train))


def test_relational_convolution_averages_messages_under_their_relations_matrices():
    layer = built(RelationalConvolution(ADJACENCY, bases=2), 4)
    own, *bases = (matrix.numpy() for matrix in layer.matrices)
    w = np.einsum("br,bij->rij", layer.coefficients.numpy(), bases)
    h = STATES
    messages = [((h[1] + h[2]) @ w[0] + h[2] @ w[1]) / 3, h[0] @ w[1], (h[0] @ w[0] + h[1] @ w[1]) / 2]
    assert_allclose(layer(h), h @ own + messages, atol=1e-5)
    fewer = [(h[1] @ w[0] + h[2] @ w[1]) / 2, np.zeros(4), h[0] @ w[0]]
    assert_allclose(layer(h, kept=tf.constant([1.0, 0, 1, 0, 1, 0])), h @ own + fewer, atol=1e-5)


@pytest.mark.parametrize("sign", [1, -1])
def test_graph_attention_averages_its_heads(sign):
    layer = built(GraphAttention(sparse_ones(np.argwhere(np.ones((3, 3))), (3, 3)), 2, sign), 4)
    own, other = np.split(STATES @ layer.attention.numpy(), 2, axis=1)
    shares = softmax(sign * leaky(own[:, None] + other[None]), axis=1).mean(2)
    assert_allclose(layer(STATES), shares @ STATES, atol=1e-5)


def test_triple_attention_weighs_transformed_triples():
    layer = built(TripleAttention(ADJACENCY, heads=2), 4)
    triples, heads = np.c_[STATES[CELLS[:, 0]], STATES[CELLS[:, 1]], RELATIONS[CELLS[:, 2]]], []
    for kernel, attention in zip(layer.kernel.numpy(), layer.attention.numpy(), strict=True):
        groups = [triples[CELLS[:, 0] == i] @ kernel.reshape(12, 2) for i in range(3)]
        heads.append([softmax(-leaky(c @ attention)) @ c for c in groups])
    assert_allclose(layer(STATES, RELATIONS), np.hstack(heads), atol=1e-5)


@pytest.mark.parametrize(
    ("constraint", "weights", "keeps_lengths"),
    [("he", 16, False), ("orthogonal-start", 16, True), ("diagonal", 4, True), ("unit", 0, True)],
)
def test_unpenalised_transformations(constraint, weights, keeps_lengths):
    layer = Transformation(4, constraint)
    lengths = np.linalg.norm([layer(STATES), STATES], axis=2)
    assert (layer.count_params(), np.allclose(*lengths), layer.losses) == (weights, keeps_lengths, [])


def test_the_orthogonal_constraint_costs_eq_8():
    layer = Transformation(4, "orthogonal")
    assert float(sum(layer.losses)) == pytest.approx(0, abs=1e-9)
    layer.kernel.assign(2 * np.eye(4))
    assert float(sum(layer.losses)) == 4 * 3**2


def test_fused_kernels_give_the_plain_values_and_gradients():
    states, relations = tf.Variable(STATES), tf.Variable(RELATIONS)
    convolve, attend = built(RelationalConvolution(ADJACENCY), 4), built(TripleAttention(ADJACENCY, 2), 4)
    assert_paths_agree(lambda: convolve(states), [states, *convolve.weights])
    assert_paths_agree(lambda: attend(states, relations), [states, relations, *attend.weights])
    triples = tf.constant(CELLS.T[[0, 2, 1]])
    for squared in (False, True):
        assert_paths_agree(
            lambda squared=squared: translation_gaps(states + 0, relations + 0, triples, squared),
            [states, relations],
        )


def test_unit_rows_has_the_gradient_of_l2_normalize():
    states, gradients = tf.Variable(STATES), []
    for normalise in (unit_rows, lambda table: tf.nn.l2_normalize(table, 1)):
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(normalise(states + 0) * STATES[::-1])
        gradients.append(tape.gradient(loss, states))
    assert_allclose(*gradients, atol=1e-6)


def test_functionality_weighs_each_direction():
    pair = pair_of([("a", "r", "c"), ("b", "r", "c")], [("x", "s", "y")])
    order = [pair.left.position[entity] for entity in "abc"]
    # Two triples have two heads and one tail.
    weights = np.array([[1, 0, 0.5], [0, 1, 0.5], [1, 1, 1]])
    for symmetric, sums in ((True, 2), (False, weights.sum(1, keepdims=True))):
        assert_allclose(
            functionality_adjacency(pair, symmetric).toarray()[np.ix_(order, order)], weights / sums
        )


def test_alinet_copies_an_edge_between_seeds():
    pair = pair_of([("a", "r", "b")], [("x", "s", "z"), ("y", "s", "z")], [("a", "x"), ("b", "y")])
    edges = {"".join(sorted(pair.entities[end] for end in ends)) for ends in one_hop(pair)}
    assert edges == {"ab", "xz", "yz", "xy"}


def test_triple_loss_and_its_corruptions():
    pair = pair_of([("a", "r", "b")], [("x", "s", "y")])
    entities, (heads, kinds, tails) = np.float32(np.arange(16).reshape(4, 4)), pair.triples.T
    loss = TripleLoss(pair, lambda _: tf.constant(RELATIONS), batch_size=10)
    expected = np.square(entities[heads] + RELATIONS[kinds] - entities[tails]).sum(1).mean()
    assert float(loss([entities], None, SEED)) == pytest.approx(expected, rel=1e-5)
    triples = np.tile(pair.triples.T, 100)
    corrupted = loss.corrupt(tf.constant(triples), SEED).numpy()
    assert (corrupted != triples).any(1).tolist() == [True, False, True]
    assert (corrupted != triples).sum(0).max() == 1
    assert (corrupted[[0, 2]] // 2 == triples[[0, 2]] // 2).all()


def test_apart_loss_is_the_margin_when_all_vectors_coincide():
    assert float(ApartLoss(3, 0)([tf.ones([50, 4])], None, SEED)) == 3
    assert float(ApartLoss(3, 0)([3 * tf.eye(50)], None, SEED)) < 0.3


def test_rule_loss_rewards_a_conclusion_that_holds():
    entities, groundings = tf.constant([[0.0], [1.0]]), np.tile([[[0, 0, 1]]], (400, 3, 1))
    loss = RuleLoss(groundings, lambda _: tf.constant([[1.0], [-2.0]]), batch_size=400, margin=0.12)
    # The wrong relation has truth 0 and costs nothing. Half the draws are the right one, at the margin.
    assert float(loss([entities], None, SEED)) == pytest.approx(0.06, abs=0.01)


@pytest.mark.parametrize("share", [0.2, 0.9])
def test_copying_edges_by_weights_is_copying_them_in_the_graph(share):
    pair = generate(40).resplit(share, 0)
    count = pair.entity_count
    states = np.random.default_rng(0).normal(size=(count, 3)).astype(np.float32)
    layer = CopiedEdgeConvolution(pair.edges[:, :2], count, pair.test)
    layer.link(pair.train)
    assert_allclose(layer(states), normalised(one_hop(pair), count) @ states, atol=1e-5)
    assert share < 0.5 or not np.allclose(
        layer(states), normalised(pair.edges[:, :2], count) @ states, atol=0.01
    )


def test_an_entity_with_two_links_copies_edges_through_one():
    ends = np.array([(0, 1), (1, 0), (0, 2), (2, 0)])
    layer = CopiedEdgeConvolution(ends, 5, np.array([(0, 3), (1, 4), (2, 4)]))
    assert_allclose(layer(tf.eye(5)), normalised(np.r_[ends, [(3, 4)]], 5).toarray(), atol=1e-6)


def test_all_paths_follow_each_triple_by_each_that_leaves_its_tail():
    pair = pair_of([("a", "r", "b"), ("b", "r", "c"), ("b", "s", "d")], [("x", "s", "y")])
    ends = [(pair.entities[a[0]], pair.entities[b[2]]) for a, b in zip(*all_paths(pair), strict=True)]
    assert sorted(ends) == [("a", "c"), ("a", "d")]


def on_a_line(negatives, places):
    """What 40 draws give for the link of a and x, when the entities lie at these places."""
    pair = pair_of([("a", "r", "b"), ("c", "r", "d")], [("x", "s", "y"), ("z", "s", "w")], [("a", "x")])
    sampler = negatives(pair, 2, metric="l2")
    sampler.refresh(np.float32([[places[entity]] for entity in pair.entities]), pair.train)
    drawn = sampler.draw(tf.constant(np.repeat(pair.train, 40, 0)), SEED).numpy()
    return ["".join(pair.entities[entity] for entity in side) for side in drawn.T]


PLACES = {"a": 0, "b": 1, "c": -2, "d": 8, "x": 7, "y": 9, "z": 4, "w": -1}


def test_every_nearest_negative_is_used_in_turn():
    assert on_a_line(EveryNearest, PLACES) == ["bc" * 20, "yz" * 20]


def test_rivals_are_nearest_to_the_partner_and_never_the_answer():
    assert list(map(set, on_a_line(NearestRivals, PLACES))) == [set("db"), set("wz")]


def test_a_corruption_in_role_keeps_to_the_relations_own_heads_and_tails():
    pair = pair_of([("a", "r", "b"), ("c", "r", "d"), ("e", "q", "a")], [("x", "s", "y")])
    corrupted = Roles(pair).corrupt(tf.constant(np.tile(pair.triples.T, 100)), SEED).numpy()
    found = {pair.entities[h] + pair.relations[r] + pair.entities[t] for h, r, t in corrupted.T}
    assert found == {"arb", "ard", "crb", "crd", "eqa", "xsy"}


def test_kecg_scores_a_triple_by_the_coordinates_of_its_unit_gap():
    loss = CoordinateSumLoss(pair_of([("a", "r", "b")], [("x", "s", "y")]), None, 1)
    gap = STATES[0] + RELATIONS[1] - STATES[2]
    found = loss.measure(tf.constant(STATES), tf.constant(RELATIONS), tf.constant([[0], [1], [2]], tf.int64))
    assert_allclose(found, [-gap.sum() / np.linalg.norm(gap)], rtol=1e-5)


def test_terms_take_turns_by_epoch():
    turns, losses = Turns([lambda *_: tf.constant(1.0), lambda *_: tf.constant(2.0)]), []
    for epoch in (0, 1, 2, 7):
        turns.rotation().on_epoch_begin(epoch, None)
        losses.append(float(turns([tf.eye(2)], SEED, SEED)))
    assert losses == [1, 2, 1, 2]
