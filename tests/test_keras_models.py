"""The zoo's models and layers answer ordinary Keras calls."""

import inspect
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose, assert_array_equal
from pace import MAIN_MODELS, slow_but

import kgzoo.layers
from kgzoo.layers import neighbour_adjacency, relational_adjacency
from kgzoo.zoo.registry import MODELS

PAIR = kgzoo.load_dataset(holdout=0.3)
TRAINED = [name for name, spec in MODELS.items() if spec.trains]
ENTITIES = np.arange(0, 600, 7)
LOAD = """
import json, sys
import keras, numpy as np
import kgzoo.layers

model = keras.models.load_model(sys.argv[1])
print(json.dumps(np.array(model(np.arange(0, 600, 7))).tolist()))
"""


def small(name, pair=PAIR, **options):
    spec = MODELS[name]
    narrow = {key: 16 for key in ("width", "name_width") if hasattr(spec.settings(None, {}), key)}
    return kgzoo.build(name, pair, recipe=spec.fastest_recipe, settings=narrow, **options)


@pytest.mark.parametrize("name", slow_but(TRAINED, *MAIN_MODELS))
def test_a_model_validates_saves_trains_on_and_exports(name):
    model = small(name)
    stop = keras.callbacks.EarlyStopping("val_hits@1", patience=5)
    callbacks = [stop, keras.callbacks.ModelCheckpoint("last.keras")]
    history = model.fit(validation_data=PAIR.test, epochs=2, callbacks=callbacks, verbose=0).history
    assert stop.best == max(history["val_hits@1"])

    loaded = keras.models.load_model("last.keras")
    assert_array_equal(loaded(ENTITIES), model(ENTITIES))
    assert loaded.evaluate(return_dict=True)["mrr"] == history["val_mrr"][-1] == kgzoo.evaluate(loaded)["mrr"]
    for each in (model, loaded):
        each.run_eagerly = True
        each.make_train_function(force=True)
        each.fit(initial_epoch=2, epochs=3, verbose=0)
    assert_allclose(loaded(ENTITIES), model(ENTITIES), atol=1e-5)

    model.export("exported", verbose=False)
    exported = tf.saved_model.load("exported")
    assert_allclose(exported.serve(ENTITIES), model(ENTITIES), atol=1e-4)


def test_a_fresh_process_loads_a_model_whose_names_file_is_gone():
    Path("names.json").write_text(json.dumps({entity: entity[::-1] for entity in PAIR.entities}))
    model = small("caecgat", names="names.json")
    model.save("model.keras")
    Path("names.json").unlink()
    output = subprocess.check_output([sys.executable, "-c", LOAD, "model.keras"], stderr=subprocess.DEVNULL)
    assert_allclose(json.loads(output), model(ENTITIES), atol=1e-6)


def test_bad_validation_links_are_refused_and_seeds_are_warned_of(caplog):
    model = small("rrea-basic")
    with pytest.raises(kgzoo.KgzooError, match="validation_data must hold"):
        model.fit(validation_data=[("a", "b")])
    with pytest.raises(kgzoo.KgzooError, match="left entity's number, then"):
        model.evaluate(PAIR.test[:, ::-1])
    model.fit(validation_data=PAIR.train, epochs=0)
    assert "trains on all validation entities" in caplog.text


def test_a_model_from_outside_the_zoo_loads_only_with_its_spec():
    spec = replace(MODELS["dual-amn"], name="mine")
    model = kgzoo.build(spec, PAIR, settings={"width": 4})
    model.save("mine.keras")
    with pytest.raises(kgzoo.KgzooError, match="never imports code"):
        keras.models.load_model("mine.keras")
    loaded = keras.models.load_model("mine.keras", custom_objects={"mine": spec})
    assert_array_equal(loaded(ENTITIES), model(ENTITIES))


def test_a_run_gives_its_model_and_fit_takes_a_built_one():
    model = small("rrea-basic")
    model.epochs = 3
    run = kgzoo.fit(model, PAIR, out="run", progress=False)
    again = kgzoo.load("run").model()
    assert_array_equal(again.embeddings().vectors[:300], run.embed(PAIR.left.entities))
    assert int(again.optimizer.iterations) == 3
    with pytest.raises(kgzoo.KgzooError, match="Give those to"):
        kgzoo.fit(model, settings={"width": 4})
    with pytest.raises(kgzoo.KgzooError, match="built for demo and its split"):
        kgzoo.fit(model, kgzoo.load_dataset(seed=1))


def functional_models():
    near, related = neighbour_adjacency(PAIR), relational_adjacency(PAIR)
    links = tf.SparseTensor(PAIR.train, tf.ones(len(PAIR.train)), (600, 600))
    layers = kgzoo.layers
    return {
        "AttentionPropagation": layers.AttentionPropagation(near),
        "CrossGraphGate": lambda states: layers.CrossGraphGate()(states, links),
        "DualAspectEmbedding": lambda states: layers.DualAspectEmbedding(related, 2)(abs(states[:, 0])),
        "GraphAttention": layers.GraphAttention(near, 2),
        "Highway": lambda states: layers.Highway(-1)(states, 2 * states),
        "NeighbourSum": layers.NeighbourSum(near),
        "ProxyMatching": layers.ProxyMatching(3),
        "ReflectionAggregate": lambda states: layers.ReflectionAggregate(related)(states, tf.eye(46, 4)),
        "RelationalConvolution": layers.RelationalConvolution(related),
        "TimeEmbedding": lambda states: layers.TimeEmbedding(links, 2)(abs(states[:, 0])),
        "Transformation": layers.Transformation(4, "he"),
    }


@pytest.mark.parametrize(
    "name", [n for n in kgzoo.layers.__all__ if inspect.isclass(getattr(kgzoo.layers, n))]
)
def test_a_public_layer_survives_a_keras_file(name):
    states, values = keras.Input((4,)), np.random.default_rng(0).normal(size=(600, 4))
    model = keras.Model(states, functional_models()[name](states))
    model.save("layer.keras")
    assert Path("layer.keras").stat().st_size < 600 * 600
    assert_array_equal(keras.models.load_model("layer.keras")(values), model(values))


def test_the_gate_survives_a_keras_file_with_its_links_as_an_input():
    inputs = [keras.Input((4,)), keras.Input((3,), sparse=True)]
    model = keras.Model(inputs, kgzoo.layers.CrossGraphGate()(*inputs))
    model.save("gate.keras")
    values = [tf.eye(3, 4), tf.SparseTensor([[0, 1]], [1.0], [3, 3])]
    assert_array_equal(keras.models.load_model("gate.keras")(values), model(values))
    assert_array_equal(model.layers[-1](values[0], tf.sparse.to_dense(values[1])), model(values))
