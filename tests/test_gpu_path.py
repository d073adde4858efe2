"""The traps of the GPU path, checked without a GPU on the step that `model.fit` runs there."""

import gc
import json
import math
import os
import re
import subprocess
import sys
from functools import cache
from pathlib import Path
from unittest.mock import Mock

import keras
import numpy as np
import pytest
import tensorflow as tf
import xla_bundle
from compiled_step import training_step
from numpy.testing import assert_allclose, assert_array_equal
from pace import slow_but
from tensorflow.python.framework.kernels import get_registered_kernels_for_op

import kgzoo
from kgzoo import Graph, GraphPair
from kgzoo.arrays import unique_rows
from kgzoo.compute.search import products
from kgzoo.compute.search.score_matrix import ScoreFormula, ScoreMatrix
from kgzoo.layers import edge_blocks, neighbour_adjacency
from kgzoo.layers.xla import search_sorted
from kgzoo.training import Aligner, Encoder, MarginLoss, UniformNegatives
from kgzoo.zoo.datasets.generate import generate
from kgzoo.zoo.migrations import TWO_FORMS
from kgzoo.zoo.registry import MODELS

TRAINED = [name for name, spec in MODELS.items() if spec.trains]
RECIPES = [(name, recipe) for name in TRAINED for recipe in MODELS[name].recipes]
FORMS = [(name, MODELS[name].fastest_recipe) for name in TRAINED]
FORMS += [(name, "paper") for name in ("rrea-semi", *TWO_FORMS)]
SMALL, LARGER = generate(40).resplit(0.5, 0), generate(200, facts_per_entity=8).resplit(0.5, 0)
RREA, CAECGAT = ("rrea-semi", "paper"), ("caecgat", "paper")
SIDE, SEEDS, TRIPLES = 100_000, 30_000, (428_952, 502_563)


@cache
def dwy_sized():
    rng, graphs = np.random.default_rng(0), []
    for count in TRIPLES:
        triples = unique_rows(rng.integers([SIDE, 300, SIDE], size=(count, 3)))
        graphs.append(Graph([f"e{i}" for i in range(SIDE)], list(map(str, range(300))), triples))
    return GraphPair("dwy-sized", *graphs, np.arange(SEEDS)[:, None] + [0, SIDE])


def narrow(name, recipe, pair=SMALL, xla=True, **settings):
    widths = {key: 8 for key in ("width", "name_width") if hasattr(MODELS[name].recipes[recipe], key)}
    return kgzoo.build(name, pair, recipe=recipe, settings=widths | settings, xla=xla)


def program_size(model):
    """The operations of the compiled step, and the characters of its constants."""
    text = training_step(model).text()
    return np.array([text.count("stablehlo."), sum(map(len, re.findall(r"dense<(.*?)>", text)))])


def grows(small, larger):
    return (program_size(larger) > program_size(small) + np.array([10, 500])).any()  # Counts gain digits.


def runs_on_gpu(operation):
    def fits(constraint):
        wanted, allowed = operation.node_def.attr[constraint.name], constraint.allowed_values.list
        kinds = [wanted.type] if wanted.type else wanted.list.type
        return wanted.s in allowed.s if wanted.s else set(kinds) <= set(allowed.type)

    kernels = get_registered_kernels_for_op(operation.type).kernel
    return any(k.device_type in ("GPU", "DEFAULT") and all(map(fits, k.constraint)) for k in kernels)


def operations(graph):
    """Those inside its loops too."""
    for operation in graph.get_operations():
        yield operation
        if body := getattr(operation, "_body_graph", None):
            yield from operations(body)


def without_gpu_kernel(graph):
    floating = (op for op in operations(graph) if any(t.dtype.is_floating for t in [*op.inputs, *op.outputs]))
    return {operation.type for operation in floating if not runs_on_gpu(operation)}


needs_cuda_build = pytest.mark.skipif(not tf.test.is_built_with_cuda(), reason="no GPU kernels in this build")


@needs_cuda_build
def test_the_kernel_check_notices_a_known_trap():
    softmax = tf.function(lambda values: tf.sparse.softmax(tf.SparseTensor([[0, 0]], values, [1, 1])).values)
    assert without_gpu_kernel(softmax.get_concrete_function(tf.ones(1)).graph) == {"SparseSoftmax"}


@needs_cuda_build
@pytest.mark.filterwarnings("ignore:Converting sparse IndexedSlices")
@pytest.mark.parametrize(("name", "recipe"), slow_but(RECIPES, RREA))
def test_at_dwy100k_size_a_step_without_xla_has_gpu_kernels_and_no_huge_tensor(name, recipe, monkeypatch):
    # Names and first links change no shape, and would take minutes to find.
    for module in ("caecgat", "concord", "rrea_text", "hgcn", "dgmc", "gmnn"):
        monkeypatch.setattr(
            f"kgzoo.zoo.models.{module}.network.name_vectors",
            lambda _, s: np.ones((2 * SIDE, s.name_width), np.float32),
        )
    monkeypatch.setattr("kgzoo.zoo.models.concord.network._first_links", lambda *_: dwy_sized().train)
    monkeypatch.setattr(
        "kgzoo.zoo.models.rrea_text.network.decode", lambda *_: Mock(mutual_best=dwy_sized().train.copy)
    )
    monkeypatch.setattr("kgzoo.zoo.models.gmnn.network.name_candidates", lambda *_: np.full((SIDE, 20), SIDE))
    monkeypatch.setattr("kgzoo.zoo.models.concord.network.propagate", lambda *_: None)
    monkeypatch.setattr("kgzoo.zoo.job.main_names", lambda *_: None)
    monkeypatch.setattr(
        "kgzoo.zoo.models.mugnn.network.ground_rules", lambda *_: np.zeros((10**5, 3, 3), np.int64)
    )
    monkeypatch.setattr("kgzoo.layers.backend.has_gpu", lambda: True)
    gc.collect()  # The model before this one holds a gigabyte, in cycles.
    wider = {"width": 64} if name == "transr" else {}  # At its own width, no tensor passes the lower bound.
    graph = (
        training_step(kgzoo.build(name, dwy_sized(), recipe=recipe, settings=wider, xla=False)).traced().graph
    )
    assert without_gpu_kernel(graph) == set()
    shapes = [t.shape for op in operations(graph) for t in op.outputs if t.shape.is_fully_defined()]
    assert SIDE * 100 < max(map(math.prod, shapes)) < 2**31


@pytest.mark.parametrize(("name", "recipe"), slow_but(FORMS, RREA, CAECGAT, ("gcn-align", "fast")))
def test_the_compiled_step_has_the_losses_of_the_cpu_kernels(name, recipe):
    compiled, fused = (narrow(name, recipe, xla=xla) for xla in (True, False))
    fused.run_eagerly = True  # It spares the tracing.
    # That loss's kernel passes its gradient to a sample of the negatives.
    epochs = 1 if getattr(fused.job.settings, "loss", None) == "hard-negative" else 3
    losses = [model.fit(epochs=epochs, verbose=0).history["loss"] for model in (compiled, fused)]
    assert_allclose(*losses, rtol=1e-3)


@pytest.mark.parametrize(("name", "recipe"), slow_but(FORMS, RREA, CAECGAT, ("mugnn", "paper")))
def test_the_compiled_program_does_not_grow_with_the_graphs(name, recipe):
    assert not grows(narrow(name, recipe), narrow(name, recipe, LARGER))


def test_the_growth_check_notices_edges_held_as_a_constant():
    class Careless(Encoder):
        def __init__(self, pair):
            super().__init__(neighbour_adjacency(pair))
            self.table, self.edges = self.add_weight((pair.entity_count, 4)), pair.edges

        def blocks(self, training=False):
            messages = tf.gather(self.table, self.edges[:, 1])
            return [tf.math.unsorted_segment_sum(messages, self.edges[:, 0], self.table.shape[0])]

    def model(pair):
        built = Aligner(Careless(pair), MarginLoss(UniformNegatives(40), 1), pair.train, epochs=1)
        built.compile(jit_compile=True)
        return built

    assert grows(model(SMALL), model(LARGER))


def test_rreas_step_has_no_loop_and_takes_each_edge_list_once_in_32_bits():
    step = training_step(narrow("rrea-semi", "paper", LARGER))
    text = step.text()
    dialects = set(re.findall(r'= "?([a-z]+)\.[a-z_]+', text))
    assert "stablehlo.while" not in text
    assert dialects == {"stablehlo"}  # JAX's GPU compiler refuses the operations of the older dialect.
    variables = [own for own in step.inputs() if isinstance(own, tf.Variable)]
    of_edges = [
        own.numpy() for own in variables if own.shape.rank == 1 and own.shape[0] > LARGER.entity_count
    ]
    assert {own.dtype.name for own in of_edges} == {"uint32", "float32"}
    assert len({own.tobytes() for own in of_edges}) == len(of_edges)
    assert tf.int32 not in {own.dtype for own in variables}  # A GPU cannot hold those.


@pytest.mark.parametrize("count", [1, 2, 7, 8])
def test_the_compiled_binary_search_is_searchsorted(count):
    ordered, values = np.arange(count) // 2 * 3, np.arange(-1, 14)
    found = tf.function(search_sorted, jit_compile=True)(tf.constant(ordered), tf.constant(values))
    assert_array_equal(found, np.searchsorted(ordered[:-1], values))


def test_fit_with_xla_trains_on_its_own_matches_and_exports(cli, monkeypatch):
    monkeypatch.setattr("tensorflow.numpy_function", None)  # Every CPU kernel goes through it.
    settings = ["width=16", "depth=1", "epochs=20", "rounds=2", "batch_size=128", "sampled_negatives=64"]
    options = [word for setting in settings for word in ("--set", setting)]
    assert cli.json("fit", "rrea-semi", "--recipe", "fast", *options, "--xla")["hits@1"] > 0.3
    run = kgzoo.load("runs/rrea-semi-demo")
    assert (run.record.device, run.record.xla) == ("CPU", True)
    assert len(run.model().links.numpy()) > len(kgzoo.load_dataset().train)
    assert (run.saved_model / "saved_model.pb").is_file()


def test_xla_is_the_default_just_where_there_is_a_gpu(monkeypatch):
    assert not narrow("rgcn", "fast", xla=None).jit_compile
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda *_: [Mock(device_type="GPU")])
    assert narrow("rgcn", "fast", xla=None).jit_compile
    assert not narrow("rgcn", "fast", xla=False).jit_compile


def test_xla_is_refused_where_it_cannot_be_used(cli):
    assert "Leave --xla out" in cli.error("fit", "concord-lite", "--xla")
    model = narrow("rgcn", "fast", xla=False)
    model.objective.supports_jit = False
    with pytest.raises(kgzoo.KgzooError, match="supports_jit=False"), pytest.warns(UserWarning):
        kgzoo.fit(model, xla=True)


@pytest.mark.parametrize(
    ("script", "visible", "message"),
    [
        ("echo Tesla T4", "", "sees a GPU (Tesla T4), which is not used: CUDA_VISIBLE_DEVICES= hides it"),
        ("echo Tesla T4", None, 'pip install ".[gpu]"'),
        ("echo No devices were found; exit 6", None, None),
    ],
)
def test_a_gpu_that_goes_unused_is_named_with_the_cause(script, visible, message, write, monkeypatch, caplog):
    folder = write({"nvidia-smi": f"#!/bin/sh\n{script}\n"}, "bin")
    (folder / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    caplog.set_level("INFO", "kgzoo")
    kgzoo.fit("names-only")
    assert "seed links, on the CPU." in caplog.text
    assert message in caplog.text if message else "nvidia-smi" not in caplog.text


def test_large_products_go_through_tensorflow_where_there_is_a_gpu(monkeypatch):
    vectors, pools = np.random.default_rng(0).normal(size=(50, 8)), np.split(np.arange(50), 2)
    matrix = ScoreMatrix(np.float32(vectors), pools, ScoreFormula.plain("cosine", pools))
    (_, expected), calls, matmul = *matrix.blocks(np.arange(25)), [], tf.matmul
    monkeypatch.setattr(products, "GPU_CELLS", 0)
    monkeypatch.setattr(products, "gpu_is_present", lambda: True)
    monkeypatch.setattr(tf, "matmul", lambda *both, **how: calls.append(1) or matmul(*both, **how))
    assert_allclose(next(matrix.blocks(np.arange(25)))[1], expected, atol=1e-6)
    assert calls == [1]


@pytest.mark.parametrize(
    ("name", "recipe", "settings"),
    [
        ("rrea-semi", "paper", {"epochs": 8, "rounds": 3, "depth": 1}),
        pytest.param("rrea-semi", "fast", {"epochs": 8, "rounds": 3, "depth": 1}, marks=pytest.mark.slow),
        pytest.param("mugnn", "fast", {"epochs": 12}, marks=pytest.mark.slow),
        pytest.param("caecgat", "paper", {"epochs": 22}, marks=pytest.mark.slow),
    ],
)
def test_a_bundle_trains_in_jax_as_its_model_does(name, recipe, settings):
    model = narrow(name, recipe, kgzoo.load_dataset(), **settings)
    xla_bundle.write(model, Path("bundle.npz"))
    subprocess.run(
        [sys.executable, Path(xla_bundle.__file__).with_name("xla_train.py"), ".", "out"], check=True
    )
    (result,) = json.loads(Path("out").read_text()).values()
    losses = model.fit(verbose=0).history["loss"]
    assert_allclose([result["first_loss"], result["last_loss"]], [losses[0], losses[-1]], rtol=0.02)
    assert result["mrr"] == pytest.approx(kgzoo.evaluate(model)["mrr"], abs=0.02)
    if name == "rrea-semi":
        assert result["last_links"] == pytest.approx(len(model.links.numpy()), abs=5)
        assert result["last_links"] > len(model.seeds) + 10


@pytest.mark.slow
def test_a_step_in_blocks_of_edges_has_the_loss_and_gradients_of_a_whole_one(monkeypatch):
    monkeypatch.setattr("kgzoo.layers.backend.has_gpu", lambda: True)
    results = []
    for cells in (edge_blocks.BLOCK_CELLS, 8 * 50):
        monkeypatch.setattr(edge_blocks, "BLOCK_CELLS", cells)
        model = narrow("rrea-basic", "paper", xla=False, depth=1)
        model.compile(keras.optimizers.SGD(1.0))
        results.append([model.fit(epochs=1, verbose=0).history["loss"], *model.get_weights()])
    assert "TensorScatterAdd" in {own.type for own in operations(training_step(model).traced().graph)}
    for whole, in_blocks in zip(*results, strict=True):
        assert_allclose(in_blocks, whole, atol=1e-5)


def test_a_model_in_blocks_of_edges_exports(monkeypatch):
    monkeypatch.setattr(edge_blocks, "BLOCK_CELLS", 4 * 500)
    run = kgzoo.fit("rrea-basic", settings={"epochs": 1, "width": 4, "depth": 1}, progress=False)
    entities, served = kgzoo.load_dataset().left.entities[:3], tf.saved_model.load(run.path / "saved_model")
    encoded = served.signatures["encode"](entities=tf.constant(entities), side=tf.constant("left"))
    assert_allclose(encoded["embeddings"], run.embed(entities), atol=1e-5)


def test_a_served_match_is_not_multiplied_in_a_gpus_three_digits():
    served = tf.saved_model.load(kgzoo.fit("names-only").saved_model)
    functions = served.signatures["match"].graph.as_graph_def().library.function
    devices = {node.device for function in functions for node in function.node_def if node.op == "MatMul"}
    assert devices == {"/device:CPU:0"}


def test_what_cannot_fit_the_card_is_refused_before_or_at_the_first_step(cli, monkeypatch):
    monkeypatch.setattr(products, "gpu_is_present", lambda: True)
    monkeypatch.setattr("subprocess.run", lambda *_, **__: Mock(stdout="16\n"))
    message = cli.error("fit", "rrea-semi", "--set", "width=4000")
    assert "its GPU has 0.0" in message and "CUDA_VISIBLE_DEVICES" in message
    monkeypatch.setattr("keras.Model.fit", Mock(side_effect=tf.errors.ResourceExhaustedError(None, None, "")))
    assert "does not fit" in cli.error("fit", "rrea-semi", "--set", "width=4")
