"""The traps of the GPU path, checked without a GPU on the plain definitions that it runs."""

import gc
import json
import math
import re
from functools import cache
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import tensorflow as tf
import xla_bundle
from numpy.testing import assert_allclose
from pace import case
from tensorflow.python.framework.kernels import get_registered_kernels_for_op

import kgzoo
from kgzoo import Graph, GraphPair
from kgzoo.datasets.generate import generate
from kgzoo.graph.arrays import unique_rows
from kgzoo.layers import edge_blocks, fused_kernels
from kgzoo.models import MODELS
from kgzoo.models.former_recipes import TWO_FORMS
from kgzoo.search import products
from kgzoo.search.score_matrix import ScoreFormula, ScoreMatrix

TRAINED = [name for name, spec in MODELS.items() if spec.trains]
RECIPES = [case(name, recipe) for name in TRAINED for recipe in MODELS[name].recipes]
SIDE, SEEDS, TRIPLES = 100_000, 30_000, (428_952, 502_563)


@cache
def dwy_sized():
    rng, graphs = np.random.default_rng(0), []
    for count in TRIPLES:
        triples = unique_rows(rng.integers([SIDE, 300, SIDE], size=(count, 3)))
        graphs.append(Graph([f"e{i}" for i in range(SIDE)], list(map(str, range(300))), triples))
    return GraphPair("dwy-sized", *graphs, np.arange(SEEDS)[:, None] + [0, SIDE])


def traced_step(model, **options):
    model.optimizer.build(model.trainable_weights)
    with fused_kernels(False):
        return tf.function(model.train_step, autograph=False, **options).get_concrete_function(tf.constant(0))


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
@pytest.mark.parametrize(("name", "recipe"), RECIPES)
def test_at_dwy100k_size_the_step_has_gpu_kernels_and_no_tensor_past_their_limit(name, recipe, monkeypatch):
    # Names and first links change no shape, and would take minutes to find.
    for module in ("caecgat", "concord", "rrea_text", "hgcn", "dgmc", "gmnn"):
        monkeypatch.setattr(
            f"kgzoo.networks.{module}.name_vectors",
            lambda _, s: np.ones((2 * SIDE, s.name_width), np.float32),
        )
    monkeypatch.setattr("kgzoo.networks.concord._first_links", lambda *_: dwy_sized().train)
    monkeypatch.setattr(
        "kgzoo.networks.rrea_text.decode", lambda *_: Mock(mutual_best=dwy_sized().train.copy)
    )
    monkeypatch.setattr("kgzoo.networks.gmnn.name_candidates", lambda *_: np.full((SIDE, 20), SIDE))
    monkeypatch.setattr("kgzoo.networks.concord.propagate", lambda *_: None)
    monkeypatch.setattr("kgzoo.engine.job.main_names", lambda *_: None)
    monkeypatch.setattr("kgzoo.networks.mugnn.ground_rules", lambda *_: np.zeros((10**5, 3, 3), np.int64))
    monkeypatch.setattr("kgzoo.kernels.edges.index_by", lambda *_: Mock(edge=[]))  # Only CPU kernels read it.
    gc.collect()  # The model before this one holds a gigabyte, in cycles.
    wider = {"width": 64} if name == "transr" else {}  # At its own width, no tensor passes the lower bound.
    graph = traced_step(kgzoo.build(name, dwy_sized(), recipe=recipe, settings=wider)).graph
    assert without_gpu_kernel(graph) == set()
    shapes = [t.shape for op in operations(graph) for t in op.outputs if t.shape.is_fully_defined()]
    assert SIDE * 100 < max(map(math.prod, shapes)) < 2**31


@pytest.mark.parametrize(
    ("name", "recipe"),
    [case(name, MODELS[name].fastest_recipe) for name in TRAINED]
    + [case(name, "paper") for name in TWO_FORMS],
)
def test_the_step_compiles_under_xla(name, recipe):
    narrow = {key: 8 for key in ("width", "name_width") if hasattr(MODELS[name].recipes[recipe], key)}
    model = kgzoo.build(name, generate(40).resplit(0.5, 0), recipe=recipe, settings=narrow)
    step = traced_step(model, jit_compile=True)
    assert 0 < float(step(tf.constant(0))["loss"]) < math.inf


def test_large_products_go_through_tensorflow_where_there_is_a_gpu(monkeypatch):
    vectors, pools = np.random.default_rng(0).normal(size=(50, 8)), np.split(np.arange(50), 2)
    matrix = ScoreMatrix(np.float32(vectors), pools, ScoreFormula.plain("cosine", pools))
    (_, expected), calls, matmul = *matrix.blocks(np.arange(25)), [], tf.matmul
    monkeypatch.setattr(products, "GPU_CELLS", 0)
    monkeypatch.setattr(products, "gpu_is_present", lambda: True)
    monkeypatch.setattr(tf, "matmul", lambda *both, **how: calls.append(1) or matmul(*both, **how))
    assert_allclose(next(matrix.blocks(np.arange(25)))[1], expected, atol=1e-6)
    assert calls == [1]


def test_a_bundle_lists_the_variables_that_each_of_its_programs_takes():
    xla_bundle.write("rgcn", "demo", None, Path("bundle.npz"))
    with np.load("bundle.npz") as bundle:
        for title, places in json.loads(bundle["plan"].item())["programs"].items():
            arguments = re.search(r"@main\((.*?)\) ->", bundle[title].tobytes().decode())[1]
            shapes = [
                tuple(map(int, re.findall(r"(\d+)x", kind)))
                for kind in re.findall(r"tensor<(.*?)>", arguments)
            ]
            assert shapes == [bundle[f"state {place}"].shape for place in places] != []


@pytest.mark.parametrize("jit_compile", [pytest.param(False, marks=pytest.mark.slow), True])
def test_a_step_in_blocks_of_edges_has_the_loss_and_gradients_of_a_whole_one(jit_compile, monkeypatch):
    model = kgzoo.build("rrea-basic", generate(40).resplit(0.5, 0), settings={"width": 8, "depth": 1})
    weights, results = [weight.value for weight in model.trainable_weights], []
    links = tf.constant(model.links.numpy())

    def gradients():
        with fused_kernels(False), tf.GradientTape() as tape:
            loss = model.step_loss(links, tf.constant([0, 0], tf.int64))
        return [loss, *map(tf.convert_to_tensor, tape.gradient(loss, weights))]

    for cells in (edge_blocks.BLOCK_CELLS, 8 * 50):
        monkeypatch.setattr(edge_blocks, "BLOCK_CELLS", cells)
        traced = tf.function(gradients, jit_compile=jit_compile, autograph=False).get_concrete_function()
        results.append(traced())
    assert "TensorScatterAdd" in {operation.type for operation in operations(traced.graph)}
    for whole, in_blocks in zip(*results, strict=True):
        assert_allclose(in_blocks, whole, atol=1e-4 * np.abs(whole).max())


def test_a_model_in_blocks_of_edges_exports(monkeypatch):
    monkeypatch.setattr(edge_blocks, "BLOCK_CELLS", 4 * 500)
    run = kgzoo.fit("rrea-basic", settings={"epochs": 1, "width": 4, "depth": 1}, progress=False)
    entities, served = kgzoo.load_dataset().left.entities[:3], tf.saved_model.load(run.path / "saved_model")
    encoded = served.signatures["encode"](entities=tf.constant(entities), side=tf.constant("left"))
    assert_allclose(encoded["embeddings"], run.embed(entities), atol=1e-5)


def test_what_cannot_fit_the_card_is_refused_before_or_at_the_first_step(cli, monkeypatch):
    monkeypatch.setattr(products, "gpu_is_present", lambda: True)
    monkeypatch.setattr("subprocess.run", lambda *_, **__: Mock(stdout="16\n"))
    message = cli.error("fit", "rrea-semi", "--set", "width=4000")
    assert "its GPU has 0.0" in message and "CUDA_VISIBLE_DEVICES" in message
    monkeypatch.setattr("keras.Model.fit", Mock(side_effect=tf.errors.ResourceExhaustedError(None, None, "")))
    assert "does not fit" in cli.error("fit", "rrea-semi", "--set", "width=4")
