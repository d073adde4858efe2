"""LightEA, SEU and DATTI against their formulas."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import kgzoo
from kgzoo.arrays import unit
from kgzoo.matching.datti import projection, triple_features, views, whitened
from kgzoo.matching.decoders import decode
from kgzoo.zoo.models.lightea.spec import propagate
from kgzoo.zoo.models.seu.spec import rarity_adjacency

PATH = kgzoo.Graph(["a", "b", "c"], ["r"], np.array([[0, 0, 1], [1, 0, 2]]))
EDGE = kgzoo.Graph(["x", "y"], ["s"], np.array([[0, 0, 1]]))
PAIR = kgzoo.GraphPair("tiny", PATH, EDGE)
DEMO = kgzoo.load_dataset()


def test_triple_features_equal_their_sum():
    rng = np.random.default_rng(0)
    entities, relations = (rng.normal(size=shape).astype("f") for shape in ((5, 6), (4, 70)))
    found = triple_features(PAIR.edges, entities, relations, 3, np.random.default_rng(1))
    expected, rng = np.zeros((5, 70, 3)), np.random.default_rng(1)
    for coordinate in range(70):
        projected = entities @ projection(6, 3, rng)
        for receiver, sender, kind in PAIR.edges:
            expected[receiver, coordinate] += relations[kind, coordinate] * projected[sender]
    assert_allclose(found, expected.reshape(5, -1), atol=1e-5)


def test_lightea_spreads_labels_through_entities_and_relations():
    labels = np.eye(5, dtype="f")
    entities, relations = propagate(PAIR, labels, depth=2)
    first = unit(np.array([[2, 1, 0], [1, 4, 1], [0, 1, 2]], "f"))
    heads_of_r = np.array([1, 1, 0]) / 2**0.5
    second_of_c = unit((first[1] + 2 * first[2] + heads_of_r)[None])[0]
    assert_allclose(entities[:3, 5:8] * 3**0.5, first, atol=1e-6)
    assert_allclose(entities[2, 10:13] * 3**0.5, second_of_c, atol=1e-6)
    assert_allclose(relations[0, 5:8] * 2**0.5, heads_of_r, atol=1e-6)


def test_seu_weighs_an_edge_by_the_rarity_of_its_relation():
    expected = np.log([[2, 3, 1, 1, 1], [3, 2, 3, 1, 1], [1, 3, 2, 1, 1], [1, 1, 1, 2, 6], [1, 1, 1, 6, 2]])
    assert_allclose(rarity_adjacency(PAIR).toarray(), expected, atol=1e-6)


def test_whitening_gives_the_left_singular_vectors():
    features = np.random.default_rng(0).normal(size=(40, 5)).astype("f")
    left = np.linalg.svd(features, full_matrices=False)[0]
    found = whitened(np.c_[features, features[:, :1]])
    assert_allclose(found @ found.T, left @ left.T, atol=1e-4)


def test_datti_is_sinkhorn_on_its_views():
    vectors = kgzoo.Embeddings(np.random.default_rng(0).normal(size=(600, 8)).astype("f"))
    pools = np.arange(20), np.arange(300, 320)
    left, right = np.split(unit(views(vectors, DEMO, pools)), 2)
    plan = np.exp((left @ right.T).astype(float) / 0.02)
    for _ in range(15):
        plan /= plan.sum(1, keepdims=True)
        plan /= plan.sum(0)
    ((_, found),) = decode("datti", vectors, DEMO, pools).blocks(np.arange(20))
    assert_allclose(found, plan, atol=1e-4)


def test_datti_reads_a_run_s_relation_vectors_and_gives_constant_vectors_no_credit():
    run = kgzoo.fit("rrea-basic", recipe="fast", settings={"epochs": 12}, decoder="datti", progress=False)
    assert kgzoo.evaluate(run.path) == run.result
    assert run.result["hits@1"] > kgzoo.evaluate(run, decoder="csls")["hits@1"]
    assert "one-to-one decoding" in run.result["uses"]
    with pytest.raises(kgzoo.KgzooError, match="one for each inverse"):
        kgzoo.evaluate(kgzoo.Embeddings(np.ones((600, 4)), relations=np.ones((1, 4))), DEMO, decoder="datti")
    assert kgzoo.evaluate(np.ones((600, 4)), DEMO, decoder="datti")["hits@1"] < 0.05
