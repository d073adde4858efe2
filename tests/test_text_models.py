from dataclasses import replace

import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose, assert_array_equal
from paths import assert_paths_agree, both_paths
from scipy.special import expit, softmax

import kgzoo
from kgzoo.layers import AttentionPropagation, CrossGraphGate, fused_kernels

PAIR = kgzoo.load_dataset()
STATES = np.random.default_rng(0).normal(size=(6, 4)).astype("f")
CELLS = [(1, 0), (0, 1), (0, 2), (2, 0), (2, 2), (3, 4), (4, 3)]  # Entity 5 is isolated.
ADJACENCY = tf.SparseTensor(CELLS, tf.ones(len(CELLS)), (6, 6))


def test_gate_equals_the_equations():
    gate, links = CrossGraphGate(), tf.SparseTensor([(0, 3), (1, 5), (2, 4)], [1.0, 1, 0], (6, 6))
    gate.build(STATES.shape)
    gate.bias.assign(np.linspace(-1, 1, 8))
    (w1, w2), (b1, b2) = np.split(gate.kernel.numpy().T, 2), np.split(gate.bias.numpy(), 2)
    expected = STATES.copy()
    for a, b in [(0, 3), (1, 5)]:
        g1, g2 = (expit(w @ np.r_[STATES[a], STATES[b]] + bias) for w, bias in ((w1, b1), (w2, b2)))
        expected[a], expected[b] = (
            g1 * STATES[a] + (1 - g1) * STATES[b],
            g2 * STATES[b] + (1 - g2) * STATES[a],
        )
    assert_allclose(gate(STATES, links), expected, atol=1e-6)


@both_paths
@pytest.mark.parametrize("attend", [True, False])
def test_propagation_equals_the_equations(fused, attend):
    layer = AttentionPropagation(ADJACENCY, attend)
    with fused_kernels(fused):
        out = layer(STATES)
    expected, degree = STATES.copy(), np.bincount([i for i, _ in CELLS])
    for i in range(5):
        others = [k for receiver, k in CELLS if receiver == i]
        shares = (degree[i] * degree[others]) ** -0.5
        if attend:
            scores = np.array([layer.attention.numpy()[:, 0] @ np.r_[STATES[i], STATES[k]] for k in others])
            shares = softmax(np.maximum(scores, 0.2 * scores))
        expected[i] += shares @ STATES[others]
    assert_allclose(out, np.maximum(expected, 0), atol=1e-6)


def test_fused_propagation_has_the_plain_gradients():
    layer, states = AttentionPropagation(ADJACENCY), tf.Variable(STATES)
    layer.build(STATES.shape)
    assert_paths_agree(lambda: layer(states * 1), [states, layer.attention])


def test_objective_and_held_out_links_are_never_context_in_training_but_are_afterwards():
    model, seen = kgzoo.build("caecgat", PAIR), []
    gate, objective = model.encoder.gates[0].call, model.objective.call

    def spy_on_gate(states, links):
        seen.append({tuple(link) for link in links.indices.numpy()[links.values.numpy() != 0]})
        return gate(states, links)

    def spy_on_loss(blocks, links, seed, training):
        seen.append({tuple(link) for link in links.numpy()})
        return objective(blocks, links, seed)

    model.encoder.gates[0].call, model.objective.call = spy_on_gate, spy_on_loss
    model.run_eagerly = True
    model.fit(epochs=3, verbose=0)
    seeds, held_out = {*map(tuple, PAIR.train)}, {*map(tuple, model.held_out)}
    assert len(held_out) == round(0.1 * len(seeds))
    *steps, validation = seen
    for context, batch in zip(steps[::2], steps[1::2], strict=True):
        assert batch and not batch & held_out
        assert context == seeds - batch - held_out
    assert steps[1] != steps[3]
    assert validation == seeds - held_out
    model.embeddings()
    assert seen[-1] == seeds


def test_caecgat_stops_on_held_out_links_and_keeps_the_best_weights():
    model = kgzoo.build("caecgat", PAIR, settings={"patience": 20, "name_width": 32})
    history = model.fit(verbose=0).history
    assert len(history["loss"]) == 10 * (np.argmax(history["held_out_mrr"]) + 1) + 20
    assert model.held_out_mrr(PAIR.pools("all")[1]) == max(history["held_out_mrr"])


@pytest.mark.parametrize(
    ("setting", "gates", "attentions"),
    [({"cross_gate": False}, 0, 2), ({"attention": False}, 2, 0), ({"depth": 1}, 1, 1), ({"depth": 3}, 3, 3)],
)
def test_ablations_drop_their_part_and_train(setting, gates, attentions):
    model = kgzoo.build("caecgat", PAIR, settings=setting | {"name_width": 32})
    names = [weight.name for weight in model.trainable_weights]
    assert (names.count("kernel"), names.count("attention")) == (gates, attentions)
    losses = model.fit(epochs=15, verbose=0).history["loss"]
    assert losses[-1] < losses[0]


@pytest.mark.parametrize("candidates", ["test", "all"])
@pytest.mark.parametrize(
    ("model", "settings"), [("rrea-text", {"rounds": 2}), ("concord-text", {"use_seeds": False})]
)
def test_unsupervised_models_read_no_training_link(model, settings, candidates):
    wrong = np.c_[PAIR.train[:9, 0], PAIR.train[9:18, 1]]
    vectors = []
    for train in (PAIR.train, wrong):
        aligner = kgzoo.build(
            model,
            replace(PAIR, train=train),
            candidates=candidates,
            settings=settings | {"epochs": 3, "width": 8},
        )
        aligner.fit(verbose=0)
        vectors.append(aligner.embeddings().vectors)
    assert_array_equal(*vectors)


def test_caecgat_as_its_paper_has_it():
    settings = {"negatives_from": "own_graph", "batches": "fixed", "train_names": False, "batch_size": 20}
    model = kgzoo.build("caecgat", PAIR, settings=settings | {"name_width": 16})
    seeds = [tf.constant([number, 0], tf.int64) for number in range(40)]
    batches = {tuple(map(tuple, model.links.sample(20, seed).numpy())) for seed in seeds}
    assert len(batches) == 4
    assert set().union(*batches) == set(map(tuple, model.links.numpy()))
    left, right = model.objective.negatives.draw(tf.constant(PAIR.train), seeds[0]).numpy().T
    assert left.max() < len(PAIR.left) <= right.min()
    table = model.encoder.table.numpy()
    model.fit(epochs=2, verbose=0)
    assert_array_equal(model.encoder.table.numpy(), table)
