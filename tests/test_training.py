import gc
from dataclasses import replace

import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose, assert_array_equal
from paths import assert_paths_agree, both_paths

import kgzoo
from kgzoo.compute.kernels.manhattan import dropout
from kgzoo.layers import fused_kernels
from kgzoo.training.hard_negative_loss import HardNegativeLoss
from kgzoo.training.links import LinkTable
from kgzoo.training.margin_loss import MarginLoss, l1_distances
from kgzoo.training.negatives import UniformNegatives

SEED = tf.constant([1, 2], tf.int64)


def tables(count, *widths):
    rng = np.random.default_rng(0)
    return [tf.Variable(rng.normal(size=(count, width)).astype("f")) for width in widths]


def trained(model="rrea-semi", pair="demo", seed=0, candidates=None, recipe="fast", **settings):
    settings = {"width": 16, "epochs": 4, "rounds": 2} | settings
    aligner = kgzoo.build(model, pair, recipe=recipe, seed=seed, candidates=candidates, settings=settings)
    aligner.fit(verbose=0)
    return aligner


@both_paths
def test_margin_loss_of_a_known_case(fused):
    class Fixed(keras.layers.Layer):
        def draw(self, links, seed):
            return tf.constant([[2, 3]], tf.int64)

    blocks = [tf.constant([[0.0], [1], [9], [0]]), tf.constant([[0.0], [1], [9], [-4]])]
    with fused_kernels(fused):
        loss = MarginLoss(Fixed(), margin=3)(blocks, tf.constant([[0, 1]], tf.int64), SEED)
    assert float(loss) == (3 + 2 - 4) + 0


@pytest.mark.parametrize("count", [30, 21_000])
def test_fused_margin_loss_has_the_plain_gradients(count):
    blocks, links = (
        tables(count, 5, 9),
        tf.constant(np.random.default_rng(0).integers(count, size=(count, 2))),
    )
    loss = MarginLoss(UniformNegatives(count), margin=1, repeats=2)
    assert_paths_agree(lambda: loss([block * 1 for block in blocks], links, SEED), blocks)


def test_fused_dropout_keeps_its_share_and_masks_the_gradient_alike():
    first, second = (dropout(np.ones((400, 250), "f"), 0.3, key) for key in (1, 2))
    assert_allclose(np.unique(first), [0, 1 / 0.7], rtol=1e-6)
    assert_allclose([(first == 0).mean(), (first + second == 0).mean()], [0.3, 0.09], atol=0.005)
    table = tf.Variable([[1.0] * 200, [0.0] * 200])
    with fused_kernels(True), tf.GradientTape() as tape:
        distance = l1_distances([table * 1], tf.constant([[0], [1]], tf.int64), 0.3, SEED)
    assert_allclose(tf.reduce_sum(tape.gradient(distance, table)[0]), distance[0], rtol=1e-5)


@both_paths
def test_hard_negative_loss_equals_its_formula(fused):
    (x,), links = tables(12, 6), np.array([[0, 7], [3, 5]])
    expected, rows = 0, x.numpy().astype(float)
    for a, b in [*links, *links[:, ::-1]]:
        hinge = 1 + ((rows[a] - rows[b]) ** 2).sum() - ((rows[a] - rows) ** 2).sum(1)
        hinge[[a, b]] = 0
        expected += np.log(np.exp(30 * (hinge - hinge.mean()) / hinge.std()).sum()) / len(links)
    with fused_kernels(fused):
        assert_allclose(HardNegativeLoss(None, 1, 0)([x * 1], tf.constant(links), SEED), expected, rtol=1e-4)


@pytest.mark.parametrize(("negatives", "sharpness"), [(None, 30), (20, 30), (20, 5)])
def test_fused_hard_negative_loss_has_the_plain_gradients_among_few_negatives(negatives, sharpness):
    blocks, links = tables(60, 40, 70), tf.constant(np.random.default_rng(0).integers(60, size=(20, 2)))
    loss = HardNegativeLoss(negatives, margin=1, dropout=0, sharpness=sharpness)
    assert_paths_agree(lambda: loss([block * 1 for block in blocks], links, SEED), blocks, tolerance=1e-3)


@pytest.mark.parametrize("sharpness", [2, 15, 30])
def test_among_many_negatives_a_sample_stands_for_the_faint_ones(sharpness):
    (table,), links = tables(900, 40), tf.constant(np.random.default_rng(0).integers(900, size=(100, 2)))
    results = []
    for fused in (False, True):
        with fused_kernels(fused), tf.GradientTape() as tape:
            loss = HardNegativeLoss(None, 1, 0, sharpness)([table * 1], links, SEED)
        results.append((loss, tf.convert_to_tensor(tape.gradient(loss, table)).numpy()))
    (plain_loss, plain), (fused_loss, fused) = results
    assert_allclose(fused_loss, plain_loss, rtol=1e-5)
    assert np.linalg.norm(fused - plain) < 0.1 * np.linalg.norm(plain)


def test_link_table_repeats_evenly_or_draws_without_replacement():
    links = np.c_[np.arange(10), np.arange(10, 20)]
    table = LinkTable(links, capacity=50)
    assert_array_equal(np.unique(table.sample(30, SEED), axis=0, return_counts=True)[1], [3] * 10)
    few = table.sample(6, SEED).numpy()
    assert len(set(few[:, 0])) == 6
    assert_array_equal(few[:, 1], few[:, 0] + 10)


@pytest.mark.parametrize("recipe", ["paper", "fast"])
def test_one_seed_gives_one_result_and_test_links_change_no_weight(recipe):
    pair = kgzoo.load_dataset()
    whole = trained(pair=pair, candidates="all", recipe=recipe)
    assert len(whole.links.numpy()) > len(pair.train)
    cut = trained(pair=replace(pair, test=pair.test[:5]), candidates="all", recipe=recipe)
    for a, b in zip(whole.get_weights(), cut.get_weights(), strict=True):
        assert_array_equal(a, b)
    other = trained(pair=pair, candidates="all", recipe=recipe, seed=1)
    assert not np.array_equal(other.embeddings().vectors, whole.embeddings().vectors)


def test_self_training_keeps_the_seeds_and_stays_within_test_candidates():
    pair = kgzoo.load_dataset()
    links = trained(pair=pair, recipe="paper", rounds=3, epochs=15).links.numpy()
    assert_array_equal(links[: len(pair.train)], pair.train)
    assert len(np.unique(links)) == links.size > pair.train.size
    assert np.isin(links[len(pair.train) :], pair.test).all()


def test_nearest_negatives_come_from_the_own_graph_and_are_not_the_entity():
    model = trained(recipe="paper", negatives="nearest")
    links, boundary = model.links.numpy(), len(kgzoo.load_dataset().left)
    drawn = model.objective.negatives.draw(tf.constant(links), SEED).numpy()
    assert (drawn != links).all()
    assert_array_equal(drawn < boundary, links < boundary)


def test_paper_recipe_has_the_releases_size():
    pair = kgzoo.load_dataset()
    model = kgzoo.build("rrea-basic", pair)
    assert (
        sum(w.numpy().size for w in model.trainable_weights)
        == 100 * (pair.entity_count + 2 * pair.relation_count) + 600
    )
    assert model(np.array([0, 1])).shape == (2, 600)
    assert kgzoo.build("rrea-basic", pair, settings={"dual_aspect": False})(np.array([0])).shape == (1, 300)


def test_ordinary_keras_callbacks_work(tmp_path):
    model = kgzoo.build("rrea-basic", settings={"width": 8})
    callbacks = [
        keras.callbacks.TensorBoard(tmp_path / "logs"),
        keras.callbacks.CSVLogger(tmp_path / "log.csv"),
        keras.callbacks.ModelCheckpoint(tmp_path / "last.weights.h5", save_weights_only=True),
        keras.callbacks.LearningRateScheduler(lambda epoch: 0.01 / (1 + epoch)),
        keras.callbacks.EarlyStopping("loss", min_delta=100, patience=2),
    ]
    history = model.fit(callbacks=callbacks, verbose=0).history
    assert len(history["loss"]) == 3
    assert history["loss"][0] > history["loss"][2] > 0
    assert b"epoch_loss" in next((tmp_path / "logs" / "train").iterdir()).read_bytes()
    assert len((tmp_path / "log.csv").read_text().splitlines()) == 4
    fresh = kgzoo.build("rrea-basic", settings={"width": 8})
    fresh.load_weights(tmp_path / "last.weights.h5")
    assert_array_equal(fresh.embeddings().vectors, model.embeddings().vectors)


def test_fit_takes_links_of_ones_own():
    pair = kgzoo.load_dataset()
    model = kgzoo.build("rrea-basic", pair, settings={"width": 8})
    losses = model.fit(pair.train[:40], epochs=80, verbose=0).history["loss"]
    assert losses[-1] < losses[0] / 2
    with pytest.raises(kgzoo.KgzooError, match="entity numbers below"):
        model.fit(np.array([[0, 10**6]]))


def test_a_trained_model_leaves_no_graph_behind():
    def graphs_after_training():
        trained(epochs=1, rounds=1)
        gc.collect()
        return sum(isinstance(thing, tf.Graph) for thing in gc.get_objects())

    before = graphs_after_training()
    assert graphs_after_training() <= before
