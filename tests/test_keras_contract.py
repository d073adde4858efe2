"""What Keras promises of any model holds for an `Aligner`, or is refused by name."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose, assert_array_equal
from pace import MAIN_MODELS, slow_but

import kgzoo
from kgzoo import KgzooError
from kgzoo.layers import GraphAttention, neighbour_adjacency
from kgzoo.layers.precision import dtype_policy
from kgzoo.training import Aligner, Encoder, HardNegativeLoss, WeightedLosses
from kgzoo.zoo.datasets.generate import generate
from kgzoo.zoo.registry import MODELS

PAIR = generate(40).resplit(0.5, 0)
SEEDS, ONES = PAIR.train, np.ones(len(PAIR.train))
TRAINED = [name for name, spec in MODELS.items() if spec.trains]
WITHOUT_LINKS = {
    "transe",
    "transr",
    "conve",
    "iptranse",
    "bootea",
    "jape",
    "transedge",
    "transedge-semi",
    "rsn",
}


class Free(Encoder):
    """A table, then the given layers in turn."""

    def __init__(self, *inner, **kwargs):
        super().__init__(neighbour_adjacency(PAIR), **kwargs)
        self.inner = list(inner)
        self.table = self.add_weight((PAIR.entity_count, 4), keras.initializers.RandomNormal(0, 1, seed=0))

    def blocks(self, training=False):
        states = tf.convert_to_tensor(self.table)
        for layer in self.inner:
            states += layer(states)
        return [states]


class Distance(keras.layers.Layer):
    def call(self, blocks, links, seed, sample_weight=None):
        distances = tf.reduce_sum(tf.square(tf.subtract(*tf.unstack(tf.gather(blocks[0], links), axis=1))), 1)
        return tf.reduce_mean(distances if sample_weight is None else distances * sample_weight)


class Penalty(keras.layers.Layer):
    """Adds a loss of 1 each time that it is called."""

    def call(self, states):
        self.add_loss(tf.ones([], states.dtype))
        return 0 * states


def aligner(encoder=None, objective=None, optimizer="sgd", **options):
    model = Aligner(encoder or Free(), objective or Distance(), SEEDS, epochs=2)
    model.compile(optimizer, **options)
    return model


def losses(model, *args, **kwargs):
    return np.array(model.fit(*args, verbose=0, **kwargs).history["loss"])


def distances(model):
    return np.square(np.subtract(*model(SEEDS.T).numpy())).sum(1)


def of_zoo(name, **settings):
    spec = MODELS[name]
    widths = {key: 8 for key in ("width", "name_width") if hasattr(spec.settings(None, {}), key)}
    model = kgzoo.build(name, PAIR, recipe=spec.fastest_recipe, settings=widths | settings)
    model.run_eagerly = True  # For a few steps, it is quicker than tracing.
    return model


@pytest.mark.parametrize("mode", [{}, {"run_eagerly": True}, {"jit_compile": True}], ids=str)
def test_every_layers_added_losses_and_regularisers_count_once_a_call(mode):
    class Regularised(Distance):
        def build(self):
            self.unused = self.add_weight((2,), "ones", regularizer=keras.regularizers.L1(5))

        def call(self, blocks, links, seed):
            self.add_loss(tf.constant(100.0))
            return super().call(blocks, links, seed)

    twice = Penalty()
    encoder = Free(twice, twice, activity_regularizer=lambda states: 1000.0 * tf.ones_like(states[:, 0]))
    model = aligner(encoder, Regularised(), keras.optimizers.SGD(0.0), **mode)
    assert_allclose(losses(model), [distances(model).mean() + 2 + 10 + 100 + 1000] * 2, rtol=1e-6)
    model.optimizer.learning_rate = 0.1
    model.fit(epochs=1, verbose=0)
    assert_allclose(model.objective.unused, 0.5)


def test_a_resumed_run_has_the_state_of_every_layer(monkeypatch):
    class Noisy(Distance):
        def __init__(self):
            super().__init__()
            self.project, self.drop = keras.layers.Dense(4), keras.layers.Dropout(0.3)

        def call(self, blocks, links, seed):
            return super().call([self.drop(self.project(blocks[0]))], links, seed)

    def build(task, settings):
        encoder = Free(keras.layers.Dropout(0.5), keras.layers.BatchNormalization())
        model = Aligner(encoder, Noisy(), task.pair.train, epochs=6)
        model.compile(keras.optimizers.LossScaleOptimizer(keras.optimizers.Adam(0.1), 4.0, 2))
        return model

    def interrupt(epoch, _):
        if epoch == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr("kgzoo.zoo.runs.export.export", lambda *_: None)
    spec, left = kgzoo.ModelSpec("noisy", build), PAIR.left.entities
    whole = kgzoo.fit(spec, PAIR, out="whole", progress=False)
    stop = keras.callbacks.LambdaCallback(on_epoch_begin=interrupt)
    with pytest.raises(KeyboardInterrupt):
        kgzoo.fit(spec, PAIR, callbacks=[stop], checkpoint_seconds=0, progress=False)
    assert_array_equal(kgzoo.fit(spec, PAIR, resume=True, progress=False).embed(left), whole.embed(left))


def test_layers_train_in_fit_and_not_in_evaluate():
    model = aligner(Free(keras.layers.Dropout(0.5), keras.layers.BatchNormalization()))
    before = [variable.numpy() for variable in model.variables]
    assert model.evaluate(SEEDS)[0] == pytest.approx(distances(model).mean())
    assert all(map(np.array_equal, before, model.variables))
    model.fit(verbose=0)
    assert np.any(model.encoder.inner[1].moving_mean) and model.encoder.inner[0].seed_generator.state[1] == 2


@pytest.mark.parametrize("xla", [False, True])
@pytest.mark.parametrize("links", [None, SEEDS], ids=["own seeds", "given links"])
def test_a_sample_weight_scales_its_links_loss_and_zero_leaves_it_untrained(links, xla):
    model, weights = aligner(jit_compile=xla), np.arange(len(SEEDS)) / 4
    before = distances(model)
    assert_allclose(losses(model, links, sample_weight=weights)[0], (before * weights).mean(), rtol=1e-5)
    assert (distances(model) < before).tolist() == (weights > 0).tolist()


def test_a_models_own_matches_weigh_one_beside_weighted_seeds():
    model = aligner()
    model.links.assign(np.r_[SEEDS[:10], PAIR.test[: len(SEEDS) - 10]])
    of_matches = np.square(np.subtract(*model(model.links.numpy()[10:].T).numpy())).sum()
    assert_allclose(losses(model, sample_weight=0 * ONES)[0], of_matches / len(SEEDS), rtol=1e-5)


@pytest.mark.parametrize("name", slow_but(TRAINED, *MAIN_MODELS))
def test_a_model_of_the_zoo_weighs_its_links_or_refuses(name):
    if name in WITHOUT_LINKS:
        for arguments in ({"sample_weight": ONES}, {"x": SEEDS}):
            with pytest.raises(KgzooError, match=f"reads no links, so it takes no .*{next(iter(arguments))}"):
                of_zoo(name).fit(**arguments)
        return
    model = of_zoo(name)
    plain, *weighted = (model.test_on_batch(SEEDS, sample_weight=w) for w in (None, 0 * ONES, ONES, 2 * ONES))
    assert weighted[0] < plain
    assert_allclose(weighted[1:], [plain, 2 * plain - weighted[0]], rtol=1e-4)


def test_the_hard_negative_loss_gives_each_link_its_own_weight():
    loss, seed = HardNegativeLoss(None, margin=1, dropout=0), tf.constant([0, 0], tf.int64)
    blocks, links = Free().blocks(), tf.constant(SEEDS[:2])
    weighted = loss(blocks, links, seed, sample_weight=tf.constant([2.0, 0.0]))
    assert_allclose(weighted, loss(blocks, links[:1], seed), rtol=1e-5)


def test_loss_scaling_changes_no_step():
    plain, fixed = aligner(), aligner(optimizer=keras.optimizers.SGD(loss_scale_factor=64.0))
    dynamic = aligner(optimizer=keras.optimizers.LossScaleOptimizer(keras.optimizers.SGD()))
    expected = losses(plain)
    for model in (fixed, dynamic):
        assert_allclose(losses(model), expected, rtol=1e-6)
        assert_allclose(model.encoder.table, plain.encoder.table, rtol=1e-6)


def test_accumulated_steps_draw_anew():
    model = of_zoo("gcn-align")
    model.compile(keras.optimizers.SGD(gradient_accumulation_steps=3), run_eagerly=True)
    assert len(set(losses(model, epochs=3))) == 3


def test_a_layers_metric_keeps_what_it_is_given_and_compiled_metrics_compare_the_ends():
    class Counting(Distance):
        def __init__(self):
            super().__init__()
            self.seen = keras.metrics.Sum(name="seen")

        def call(self, blocks, links, seed, sample_weight=None):
            self.seen.update_state(tf.shape(links)[0])
            return super().call(blocks, links, seed, sample_weight)

    model = aligner(None, Counting(), keras.optimizers.SGD(0.0), metrics=["mse"], weighted_metrics=["mae"])
    weights, gaps = np.eye(len(SEEDS))[0], np.subtract(*model(SEEDS.T).numpy())
    history = model.fit(
        SEEDS, sample_weight=weights, batch_size=7, validation_data=SEEDS[:5], verbose=0
    ).history
    assert (history["seen"], history["val_seen"]) == ([len(SEEDS)] * 2, [5, 5])
    assert_allclose(history["mse"], np.square(gaps).mean(), rtol=1e-5)
    assert_allclose(history["val_mse"], np.square(gaps[:5]).mean(), rtol=1e-5)
    assert_allclose(history["mae"], np.abs(gaps[0]).mean(), rtol=1e-5)
    weighted = model.evaluate(SEEDS, sample_weight=weights)[0]
    assert weighted == pytest.approx(np.square(gaps[0]).sum() / len(SEEDS))
    assert list(model.evaluate(SEEDS, return_dict=True))[:4] == ["loss", "hits@1", "hits@10", "mrr"]


@pytest.mark.parametrize("policy", ["mixed_float16", "mixed_bfloat16"])
@pytest.mark.parametrize("name", slow_but(TRAINED, *MAIN_MODELS))
def test_a_model_of_the_zoo_trains_in_mixed_precision(name, policy):
    with dtype_policy(policy):
        mixed = of_zoo(name)
    full, before = of_zoo(name), mixed.embeddings().vectors
    assert mixed.compute_dtype == policy.removeprefix("mixed_")
    # Loss scaling skips the first steps, while it finds its scale.
    assert_allclose(losses(mixed, epochs=8)[0], losses(full, epochs=1), rtol=0.02)
    after = mixed.embeddings().vectors
    assert after.dtype == np.float32 and not np.allclose(after, before, atol=1e-4)


@pytest.mark.parametrize("xla", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_ones_own_model_in_mixed_precision_runs_saves_and_exports(xla):
    def build(task, settings):
        encoder = Free(keras.layers.Dense(4), GraphAttention(neighbour_adjacency(PAIR)), Penalty())
        return aligner(encoder, HardNegativeLoss(None, 1, 0.1), keras.optimizers.Adam(0.05))

    spec = kgzoo.ModelSpec("mixed", build)
    with dtype_policy("mixed_float16"):
        model = kgzoo.build(spec, PAIR, xla=xla)
    assert isinstance(model.optimizer, keras.optimizers.LossScaleOptimizer)
    first, *_, last = losses(model, epochs=30)
    assert last < first - 1
    model.save("mixed.keras")
    loaded = keras.models.load_model("mixed.keras", custom_objects={"mixed": spec})
    assert_array_equal(loaded(SEEDS), model(SEEDS))
    assert loaded.optimizer.dynamic_scale == model.optimizer.dynamic_scale

    run, left = kgzoo.fit(model, progress=False), PAIR.left.entities
    served = tf.saved_model.load(run.saved_model)
    encoded = served.signatures["encode"](entities=tf.constant(left), side=tf.constant("left"))
    assert_allclose(encoded["embeddings"], run.embed(left), atol=0.05)
    assert_allclose(run.model(PAIR, spec=spec)(np.arange(len(left))), run.embed(left), atol=0.05)


@pytest.mark.parametrize(
    "name", ["rrea-basic", *(pytest.param(n, marks=pytest.mark.slow) for n in ("dgmc", "gmnn"))]
)
def test_given_links_may_end_in_a_smaller_batch(name):
    model = of_zoo(name)
    model.run_eagerly = False
    assert np.isfinite(losses(model, SEEDS, batch_size=7, epochs=1, validation_split=0.2)).all()


def test_nearest_negatives_are_found_for_the_given_links():
    model = of_zoo("rrea-basic", loss="margin", negatives="nearest")
    model.fit(PAIR.test, epochs=1, verbose=0)
    assert (model.objective.negatives.nearest.numpy()[PAIR.test[:, 1]] >= len(PAIR.left)).all()


def without_weights(blocks, links, seed):
    return tf.reduce_sum(tf.gather(blocks[0], links))


@pytest.mark.parametrize(
    ("named", "call"),
    [
        ("takes no loss\\.", lambda: aligner(loss="mse", metrics=["mae"])),
        ("loss_weights", lambda: aligner(loss_weights=[1])),
        ("accuracy needs classes", lambda: aligner(metrics=["accuracy"])),
        ("auc.* needs classes", lambda: aligner(weighted_metrics=[keras.metrics.AUC()])),
        ("takes no y", lambda: aligner().fit(SEEDS, ONES)),
        ("takes no y", lambda: aligner().fit(validation_data=(SEEDS, ONES))),
        ("takes no y", lambda: aligner().train_on_batch(SEEDS, ONES)),
        ("x must hold", lambda: aligner().train_on_batch(SEEDS + 10**6)),
        ("class_weight", lambda: aligner().fit(SEEDS, class_weight={0: 1})),
        ("batch_size needs links", lambda: aligner().fit(batch_size=4)),
        ("validation_split needs links", lambda: aligner().fit(validation_split=0.2)),
        ("steps_per_execution", lambda: aligner(steps_per_execution=4).fit()),
        ("sample_weight must hold", lambda: aligner().fit(sample_weight=ONES[1:])),
        ("sample_weight must hold", lambda: aligner().fit(SEEDS, sample_weight=-ONES)),
        (
            "without_weights takes no sample_weight",
            lambda: aligner(None, WeightedLosses([(1, Distance()), (1, without_weights)])).fit(
                sample_weight=ONES
            ),
        ),
        ("its own matches, so it takes no other links as x", lambda: of_zoo("rrea-semi").fit(SEEDS)),
        ("dtype policy float16", lambda: aligner(Free(dtype="float16"))),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(named, call):
    with pytest.raises(KgzooError, match=named):
        call()
