import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from paths import assert_paths_agree, both_paths

from kgzoo import KgzooError
from kgzoo.layers import DualAspectEmbedding, NeighbourSum, ReflectionAggregate, fused_kernels, reflect

# Unsorted, with parallel edges (0 ← 1), a self-loop (2), a pure sender (4) and an isolated entity (5).
CELLS = [(3, 0, 1), (0, 1, 0), (0, 1, 2), (2, 2, 1), (0, 2, 0), (1, 0, 2), (2, 4, 0), (3, 1, 0), (3, 1, 2)]
N, R, D = 6, 3, 4
RNG = np.random.default_rng(0)
STATES, RELATIONS = RNG.normal(size=(N, D)).astype("f"), RNG.normal(size=(R, D)).astype("f")


def adjacency(cells=CELLS, shape=(N, N, R)):
    return tf.SparseTensor(cells, tf.ones(len(cells)), shape)


def dense_aggregate(messages, h, v, reflection=True):
    """Eq. 12 to 16, word for word. `messages` lists (i, j, relation vector)."""
    out = np.zeros_like(h)
    for i in range(len(h)):
        terms = []
        for _, j, r in (message for message in messages if message[0] == i):
            r = r / np.linalg.norm(r)
            matrix = np.eye(D) - 2 * np.outer(r, r) * reflection
            terms.append((np.exp(v @ np.r_[h[i], matrix @ h[j], r]), matrix @ h[j]))
        for weight, message in terms:
            out[i] += weight / sum(w for w, _ in terms) * message
    return np.maximum(out, 0)


@both_paths
@pytest.mark.parametrize("reflection", [True, False])
def test_aggregate_equals_the_equations(fused, reflection):
    layer = ReflectionAggregate(adjacency(), reflection=reflection)
    with fused_kernels(fused):
        out = layer(STATES, RELATIONS)
    messages = [(i, j, RELATIONS[k]) for i, j, k in CELLS]
    assert_allclose(
        out, dense_aggregate(messages, STATES, layer.attention.numpy()[:, 0], reflection), atol=1e-5
    )


@both_paths
def test_one_message_is_mirrored_exactly(fused):
    layer = ReflectionAggregate(adjacency([(0, 1, 0)], (2, 2, 1)), activation=None)
    with fused_kernels(fused):
        assert_allclose(layer(tf.constant([[9.0, 9], [3, 4]]), tf.constant([[2.0, 0]])), [[-3, 4], [0, 0]])


@both_paths
def test_embedding_as_the_paper_writes_it(fused):
    layer = DualAspectEmbedding(
        adjacency(),
        D,
        initializer="he_normal",
        entity_input="own",
        messages="triple",
        relation_aspect="appended",
    )
    h, r = [layer.entity_table.numpy()], layer.relation_table.numpy()
    for aggregate in layer.aggregates:
        h.append(
            dense_aggregate([(i, j, r[k]) for i, j, k in CELLS], h[-1], aggregate.attention.numpy()[:, 0])
        )
    with fused_kernels(fused):
        assert_allclose(layer(np.arange(N)), np.hstack([*h, relation_means(r)]), atol=1e-5)


@both_paths
@pytest.mark.parametrize("aspect", ["shared", "separate", None])
def test_embedding_as_the_release_computes_it(fused, aspect):
    layer = DualAspectEmbedding(adjacency(), D, initializer="he_normal", relation_aspect=aspect)
    e, r = layer.entity_table.numpy(), layer.relation_table.numpy()
    messages = [
        (*ends, r[[k for *pair, k in CELLS if tuple(pair) == ends]].mean(0))
        for ends in {c[:2] for c in CELLS}
    ]
    own = np.array([e[list({i} | {j for to, j, _ in CELLS if to == i})].mean(0) for i in range(N)])
    expected = []
    for start, layers in [(own, layer.aggregates[:2]), (relation_means(r), layer.aggregates[-2:])][
        : 1 + bool(aspect)
    ]:
        expected.append(np.maximum(start, 0))
        for aggregate in layers:
            expected.append(dense_aggregate(messages, expected[-1], aggregate.attention.numpy()[:, 0]))
    assert len(layer.aggregates) == (4 if aspect == "separate" else 2)
    with fused_kernels(fused):
        assert_allclose(layer(np.arange(N)), np.hstack(expected), atol=1e-5)


def relation_means(r):
    sent = [list({k for _, j, k in CELLS if j == i}) for i in range(N)]
    return np.array([r[kinds].mean(0) if kinds else np.zeros(D) for kinds in sent])


@pytest.mark.parametrize("options", [{}, {"reflection": False}, {"attend_to_states": False}])
@pytest.mark.parametrize(("count", "edges"), [(7, 12), (900, 25_000)], ids=["one thread", "threads"])
def test_fused_aggregate_has_the_plain_gradients(options, count, edges):
    rng = np.random.default_rng(1)
    layer = ReflectionAggregate(
        adjacency(rng.integers(0, (count, count, 9), (edges, 3)), (count, count, 9)), "tanh", **options
    )
    states, relations = (tf.Variable(rng.normal(size=(n, 11)).astype("f")) for n in (count, 9))
    layer.build(states.shape)
    # Only some rows get a gradient, as under a loss on a batch.
    assert_paths_agree(lambda: layer(states, relations)[::2], [states, relations, layer.attention])


def test_neighbour_sum_is_the_matrix_product_with_gradients_for_its_weights():
    rng = np.random.default_rng(2)
    dense = (rng.normal(size=(300, 200)) * (rng.random((300, 200)) < 0.4)).astype("f")
    layer, states = (
        NeighbourSum(tf.sparse.from_dense(dense)),
        tf.Variable(rng.normal(size=(200, 5)).astype("f")),
    )
    assert_allclose(layer(states), dense @ states.numpy(), atol=1e-4)
    weights = tf.Variable(layer.edge_values.numpy())
    assert_paths_agree(lambda: layer(states, weights), [states, weights])


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(2, 64), st.integers(0, 10**6), st.sampled_from([1e-3, 1, 1e3]))
def test_reflection_differentiates_and_is_an_isometry(width, seed, length):
    a, b, r1, r2 = np.random.default_rng(seed).normal(size=(4, 1, width))
    a1, b1, a2 = (reflect(h, length * r).numpy() for h, r in ((a, r1), (b, r1), (a, r2)))
    assert not np.allclose(a1, a2)  # Eq. 9
    assert_allclose(np.linalg.norm(a1), np.linalg.norm(a))  # Eq. 10
    assert_allclose(a1 @ b1.T, a @ b.T, atol=1e-9)  # Eq. 11
    assert_allclose(reflect(a, -r1), a1, atol=1e-9)  # The limit of Eq. 9: r and −r are one mirror.


def test_layers_train_save_and_export_in_a_model_of_ones_own(tmp_path):
    keras.utils.set_random_seed(0)
    entities = keras.Input((), dtype="int64")
    model = keras.Model(
        entities, keras.layers.Dense(1)(DualAspectEmbedding(adjacency(), 8, activation="tanh")(entities))
    )
    model.compile(keras.optimizers.Adam(0.05), "mse")
    x = np.arange(N)
    losses = model.fit(x, x % 2, epochs=30, verbose=0).history["loss"]
    assert losses[-1] < losses[0] / 5
    model.save(tmp_path / "own.keras")
    assert_allclose(keras.saving.load_model(tmp_path / "own.keras")(x), model(x), atol=1e-6)
    model.export(tmp_path / "export", verbose=False)
    assert b"PyFunc" not in (tmp_path / "export" / "saved_model.pb").read_bytes()


def test_inputs_that_do_not_fit_the_graph_are_refused():
    with pytest.raises(KgzooError, match="outside its shape"):
        ReflectionAggregate(adjacency(shape=(N, N, 2)))
    with pytest.raises(KgzooError, match="SparseTensor"):
        NeighbourSum(adjacency())
    with fused_kernels(True), pytest.raises(tf.errors.InvalidArgumentError, match="not compatible"):
        ReflectionAggregate(adjacency())(STATES[:3], RELATIONS)
