"""The samplers, losses and layers of the translational, gated and pairwise models, on tiny graphs."""

from dataclasses import replace

import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose, assert_array_equal
from paths import assert_paths_agree
from scipy.special import expit, logsumexp
from test_baseline_layers import SEED, pair_of

import kgzoo
from kgzoo.arrays import unit
from kgzoo.graph.walks import two_step_paths
from kgzoo.layers import Highway
from kgzoo.layers.composed import Pass, Table, built
from kgzoo.layers.directed_convolutions import DirectedConvolutions
from kgzoo.layers.translation import edge_translation_gaps
from kgzoo.training import (
    Bootstrapping,
    LimitLoss,
    Matches,
    TruncatedNegatives,
    biased_walks,
    swapped_triples,
)
from kgzoo.training.adam import FusedAdam
from kgzoo.training.prediction import noise_contrast, sampled_cross_entropy
from kgzoo.zoo.models.bootea.network import seed_bonus
from kgzoo.zoo.models.gmnn.joint_decoding import assigned
from kgzoo.zoo.models.gmnn.network import GraphMatching, topic_graphs
from kgzoo.zoo.models.gmnn.spec import GmnnSettings
from kgzoo.zoo.models.hman.network import relation_cells
from kgzoo.zoo.models.jape.attribute_likeness import attribute_profiles, likeness_across
from kgzoo.zoo.models.rdgcn.network import dual_graph
from kgzoo.zoo.models.transe.network import shared_relations
from kgzoo.zoo.models.transe.spec import TripleSettings
from kgzoo.zoo.models.transr.network import MatrixLoss

DEMO = kgzoo.load_dataset()
TINY = pair_of([("a", "r", "b"), ("b", "s", "c")], [("x", "p", "y"), ("z", "p", "y")], [("b", "y")])


def normal(*shape):
    return np.random.default_rng(sum(shape)).normal(size=shape).astype(np.float32)


def numbers(pair, entities):
    return [pair.entities.index(entity) for entity in entities]


def test_a_seed_stands_in_for_its_partner_in_each_of_its_triples():
    named = {TINY.entities[h] + TINY.relations[r] + TINY.entities[t] for h, r, t in swapped_triples(TINY)}
    assert named == {"arb", "bsc", "xpy", "zpy", "ary", "ysc", "xpb", "zpb"}


def test_linked_relations_share_a_vector():
    vectors = shared_relations(replace(TINY, relation_links=np.array([[1, 2]])), Table(3, 4, 1))(None).numpy()
    assert_array_equal(vectors[1], vectors[2])
    assert not np.allclose(vectors[0], vectors[1])


def test_truncated_negatives_are_near_entities_of_the_own_graph_and_change():
    angles = np.random.default_rng(0).uniform(0, np.pi, 600)
    vectors, negatives = np.c_[np.cos(angles), np.sin(angles)], TruncatedNegatives(DEMO, truncation=0.5)
    negatives.refresh(vectors, DEMO.train)
    drawn, own = negatives.nearest.numpy(), np.arange(600)[:, None]
    assert ((drawn < 300) == (own < 300)).all() and (drawn != own).all()
    gaps = abs(angles[:, None] - angles)
    shares_nearer = (gaps[:, None] < gaps[own, drawn][:, :, None]).mean(2)
    assert shares_nearer.mean() == pytest.approx(0.25, abs=0.02)
    negatives.refresh(vectors, DEMO.train)
    assert (np.sort(negatives.nearest.numpy()) != np.sort(drawn)).mean() > 0.5


def test_the_limit_loss_spares_a_corruption_that_is_true():
    loss = LimitLoss(TINY, None, 1, (0.5, 2), balance=0.1, negatives=2)
    (x, y, z), p = numbers(TINY, "xyz"), TINY.relations.index("p")
    triples = tf.constant([[x, z, x], [p, p, p], [y, y, z]], tf.int64)
    assert float(loss.penalty(tf.constant([[0.75], [0.0], [1.5]]), triples)) == pytest.approx(
        0.25 + 0.1 * 0.5
    )


def test_the_limit_loss_draws_every_triple_equally_often():
    loss = LimitLoss(TINY, None, 3, (0, 1), balance=1)
    drawn = np.hstack([loss.batch(tf.constant([seed, 0], tf.int64)) for seed in range(200)])
    assert_allclose(np.unique(drawn, axis=1, return_counts=True)[1], [150] * 4, rtol=0.15)


def test_bootstrapping_keeps_a_match_until_a_nearer_pair_takes_an_end():
    (a, c, x, z), matches = numbers(TINY, "acxz"), Matches(TINY)
    bootstrapping = Bootstrapping(matches, TINY.pools("all"), (), threshold=0.7)

    def matched(*degrees):
        angles = np.zeros(6)
        angles[[a, c, x, z]] = np.radians(degrees)
        bootstrapping.revise(np.float32(np.c_[np.cos(angles), np.sin(angles)]))
        return matches.numpy().tolist()

    assert matched(0, 30, 10, 180) == [[a, x]]
    assert matched(0, 250, 60, 150) == [[a, x]]
    assert matches.cosine.numpy()[[a, x, c]] == pytest.approx([0.5, 0.5, 0])
    assert matched(0, 70, 60, 150) == [[c, x]]
    swapped, cosines = matches.swap(tf.constant([[c] * 20, [0] * 20, [a] * 20], tf.int64), SEED)
    assert set(zip(*swapped.numpy(), cosines.numpy() > 0, strict=True)) == {(x, 0, a, True), (c, 0, a, False)}


@pytest.mark.parametrize("count", [30, 25_000], ids=["one thread", "all threads"])
def test_transedge_translates_by_the_relation_projected_in_its_context(count):
    tables = entities, parts, relations = normal(9, 5), normal(9, 10), normal(3, 5)
    h, r, t = triples = np.random.default_rng(0).integers([9, 3, 9], size=(count, 3)).T.copy()
    w = unit(np.tanh(parts[h, :5] + parts[t, 5:]))
    edges = unit(relations[r] - (relations[r] * w).sum(1, keepdims=True) * w)
    variables = list(map(tf.Variable, tables))

    def gaps():
        return edge_translation_gaps(*map(tf.convert_to_tensor, variables), tf.constant(triples))

    assert_allclose(gaps(), np.square(entities[h] + edges - entities[t]).sum(1), rtol=1e-4)
    assert_paths_agree(gaps, variables)


def test_transr_projects_both_ends_by_their_relations_matrix():
    loss = MatrixLoss(DEMO, None, TripleSettings(width=3, batch_size=40))
    loss.changes.assign(normal(DEMO.relation_count, 3, 3))
    entities, relations, true = normal(600, 3), normal(DEMO.relation_count, 3), loss.batch(SEED)
    assert set(map(tuple, true.numpy().T)) <= set(map(tuple, DEMO.triples))
    h, r, t = triples = np.c_[true, loss.corrupt(true, SEED)]
    matrices = np.eye(3) + loss.changes.numpy()[r]
    head, tail = (unit(np.einsum("pi,pij->pj", entities[end], matrices)) for end in (h, t))
    expected = np.square(head + relations[r] - tail).sum(1)
    assert_allclose(loss.measure(*map(tf.constant, (entities, relations, triples))), expected, rtol=1e-4)


def test_walks_follow_edges_by_the_product_of_both_biases():
    facts = [("a", "r", "b"), ("b", "s", "c"), ("b", "s", "d")]
    pair = pair_of(facts, [("x", "p", "y")], [("c", "x")])
    walks = biased_walks(pair, steps=2, repeats=4000, depth_bias=0.8, cross_bias=0.7)
    from_a_to_b = walks[(walks[:, [0, 2]] == numbers(pair, "ab")).all(1)]
    shares = np.bincount(from_a_to_b[:, 4], minlength=6)[numbers(pair, "acxd")] / len(from_a_to_b)
    weights = np.array([0.2 * 0.3, 0.8 * 0.7, 0.8 * 0.7, 0.8 * 0.3])
    assert_allclose(shares, weights / weights.sum(), atol=0.02)
    back = from_a_to_b[from_a_to_b[:, 4] == from_a_to_b[:, 0]]
    assert (back[:, 3] == back[:, 1] + pair.relation_count).all()


def test_a_path_is_as_reliable_as_its_steps_are_functional():
    facts = [
        ("a", "born", "b"),
        ("a", "born", "d"),
        ("b", "in", "c"),
        ("a", "from", "c"),
        ("a", "loves", "c"),
    ]
    pair = pair_of(facts, [("x", "p", "y")])
    paths, reliabilities = two_step_paths(pair)
    assert sorted(" ".join(pair.relations[r] for r in path) for path in paths) == [
        "born in from",
        "born in loves",
    ]
    assert reliabilities.tolist() == [0.5, 0.5]


def test_the_sampled_loss_is_a_softmax_over_the_answer_and_the_drawn_rows():
    queries, table, answers = normal(3, 4), normal(5, 4), np.array([0, 1, 1])
    logits = np.c_[(queries * table[answers]).sum(1), queries @ table[[4, 4]].T]
    loss = sampled_cross_entropy(*map(tf.constant, (queries, table, answers)), range(4, 5), 2, SEED)
    assert float(loss) == pytest.approx(np.mean(logsumexp(logits, 1) - logits[:, 0]), rel=1e-5)


def test_noise_contrast_tells_the_answer_from_the_batchs_answers():
    queries, table, biases, answers = normal(3, 4), normal(5, 4), normal(5, 1), np.array([2, 2, 2])
    chances = expit(queries @ table[2] + biases[2] - np.log(6))
    loss = noise_contrast(*map(tf.constant, (queries, table, biases, answers)), 6, SEED)
    assert float(loss) == pytest.approx(-np.mean(np.log(chances) + 6 * np.log1p(-chances)), rel=1e-5)


def test_a_pair_gains_for_each_seed_that_both_its_ends_point_to():
    left = [("a", "r", "b"), ("a", "s", "b"), ("a", "r", "c"), ("b", "r", "d")]
    pair = pair_of(left, [("w", "p", "x"), ("w", "p", "y"), ("z", "p", "y")], [("b", "x"), ("c", "y")])
    bonus, pairs = seed_bonus(pair, 0.5), np.array([numbers(pair, ends) for ends in ("aw", "az", "dz")])
    assert bonus(pairs).tolist() == [1, 0.5, 0]
    matches = Matches(pair)
    Bootstrapping(matches, pair.pools("all"), (), 1.8, bonus).revise(np.ones((8, 1), np.float32))
    assert matches.numpy().tolist() == [numbers(pair, "aw")]


def test_directed_convolutions_take_tails_and_heads_apart():
    layer, states, edges = DirectedConvolutions(TINY, 3, 4, depth=1), normal(6, 3), np.zeros((6, 6))
    edges[tuple(TINY.triples[:, ::2].T)] = 1
    hidden = layer.own[0](states).numpy()
    for way, send in zip((edges, edges.T), layer.sent[0], strict=True):
        hidden += way / way.sum(1, keepdims=True).clip(1) @ send(states).numpy()
    expected = layer.outputs[0](states) + layer.outputs[1](hidden.clip(0))
    assert_allclose(layer.spread(tf.constant(states), Pass(False, None)), expected, atol=1e-5)


def test_a_topic_graph_has_an_entity_its_neighbours_and_their_edges():
    pair = pair_of([("a", "r", "b"), ("c", "r", "a"), ("b", "r", "c"), ("c", "r", "d")], [("x", "p", "y")])
    (members, edges), (a,) = topic_graphs(pair, 5), numbers(pair, "a")
    names = [pair.entities[member] if member >= 0 else "" for member in members[a]]
    assert names[0] == "a" and sorted(names) == ["", "", "a", "b", "c"]
    assert {names[head] + names[tail] for head, tail in np.argwhere(edges[a])} == {"ab", "ca", "bc"}


def test_room_to_spare_in_the_topic_graphs_changes_no_score():
    tight, roomy = (
        GraphMatching(kgzoo.Task(TINY, "all", 0), np.zeros((0, 1), int), GmnnSettings(width=4, members=size))
        for size in (3, 7)
    )
    roomy.set_weights(tight.get_weights())
    arguments = tf.constant(unit(normal(6, 4))), [0, 1, 2], [3, 4, 5]
    assert np.ptp(tight.logits(*arguments)) > 1e-3
    assert_allclose(roomy.logits(*arguments), tight.logits(*arguments), atol=1e-5)


def test_a_highway_mixes_by_a_gate_on_the_old_states():
    layer, old, new = built(Highway(start=-1), 4), normal(3, 4), 2 + normal(3, 4)
    gate = expit(old @ layer.kernel.numpy() - 1)
    assert_allclose(layer(old, new), gate * new + (1 - gate) * old, atol=1e-5)


def test_the_dual_graph_adds_the_overlaps_of_heads_and_of_tails():
    pair = pair_of(
        [("a", "r", "b"), ("c", "r", "b"), ("a", "s", "b"), ("a", "s", "d"), ("a", "s", "e")],
        [("x", "p", "y")],
    )
    r, s, p = map(pair.relations.index, "rsp")
    assert_allclose(dual_graph(pair).toarray()[r, [r, s, p]], [2, 1 / 2 + 1 / 3, 0])


def test_hman_counts_relations_at_both_ends_by_their_frequency():
    cells = relation_cells(TINY)
    assert sorted(TINY.entities[entity] for entity in cells[cells[:, 1] == 0, 0]) == list("xyyz")


def test_a_seed_makes_attributes_and_its_tails_alike():
    pair = pair_of([("a", "r", "b"), ("c", "s", "a")], [("x", "p", "y"), ("z", "q", "x")], [("a", "x")])
    a, b, c, x, y, z = numbers(pair, "abcxyz")
    profiles = attribute_profiles(pair, np.array([(a, 0), (x, 1), (c, 2), (z, 2), (b, 3), (y, 4)]))
    likeness = likeness_across(pair, profiles).toarray()
    assert_allclose(likeness[np.ix_([a, b, c], [x, y, z])], np.eye(3), atol=1e-5)


def test_fused_adam_takes_the_steps_of_keras_adam():
    ends = []
    for kind in (keras.optimizers.Adam, FusedAdam):
        weight, optimizer = keras.Variable(normal(3, 4)), kind(0.1)
        for step in range(3):
            optimizer.apply([tf.constant(normal(3, 4) - step)], [weight])
        ends.append(weight.numpy())
    assert_allclose(*ends, atol=1e-5)


def test_a_models_own_scores_of_pairs_rank_before_its_vectors():
    pairs = np.r_[DEMO.test, DEMO.train, np.c_[DEMO.test[:10, 0], DEMO.test[10:20, 1]]]
    scores = np.r_[np.full(len(pairs) - 10, 0.1), np.ones(10)]
    embeddings = kgzoo.Embeddings(np.ones((600, 2)), pairs=pairs, pair_scores=scores)
    assert kgzoo.evaluate(embeddings, DEMO)["hits@1"] == pytest.approx(1 - 10 / len(DEMO.test))


@pytest.mark.parametrize(
    ("pairs", "scores"),
    [
        ([[0, 300]], None),
        ([[300, 0]], [1]),
        ([[0, 600]], [1]),
        ([[0, 300]], [np.nan]),
        ([[0, 300]] * 2, [1, 1]),
    ],
)
def test_bad_scores_of_pairs_are_refused(pairs, scores):
    with pytest.raises(kgzoo.KgzooError, match="pair"):
        kgzoo.evaluate(kgzoo.Embeddings(np.ones((600, 2)), pairs=pairs, pair_scores=scores), DEMO)


def test_a_joint_assignment_gives_up_a_best_candidate_that_another_needs_more():
    candidates, probabilities = (
        np.array([[5, 6], [5, 6], [5, 6]]),
        np.array([[0.6, 0.4], [0.9, 0.1], [0.2, 0]]),
    )
    assert assigned(candidates, probabilities).tolist() == [[False, True], [True, False], [False, False]]
