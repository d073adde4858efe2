import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import kgzoo
from kgzoo.compute.search import kept_cosines, score_matrix
from kgzoo.compute.search.embeddings import Embeddings
from kgzoo.matching.decoders import decode
from kgzoo.matching.ranks import DIRECTIONS, measure, rank

PAIR = kgzoo.load_dataset()


def scored(decoder, left, right, metric="cosine"):
    pools = (np.arange(len(left)), np.arange(len(right)) + len(left))
    return decode(decoder, Embeddings(np.r_[left, right].astype("f"), metric), PAIR, pools)


def matrix(matrix):
    return np.concatenate([block for _, block in matrix.blocks(np.arange(matrix.shape[0]))])


@pytest.fixture
def vectors(monkeypatch):
    monkeypatch.setattr(score_matrix, "BLOCK_CELLS", 100)
    rng = np.random.default_rng(0)
    return rng.normal(size=(23, 8)), rng.normal(size=(29, 8))


def test_nearest_uses_the_models_own_distance(vectors):
    assert_allclose(matrix(scored("nearest", *vectors)), 1 - cdist(*vectors, "cosine"), atol=1e-5)
    assert_allclose(matrix(scored("nearest", *vectors, "l1")), -cdist(*vectors, "cityblock"), atol=1e-5)


def test_csls_equals_its_formula_in_both_directions(vectors):
    cos = 1 - cdist(*vectors, "cosine")
    expected = 2 * cos - np.sort(cos, 1)[:, -10:].mean(1)[:, None] - np.sort(cos, 0)[-10:].mean(0)
    assert_allclose(matrix(scored("csls", *vectors)), expected, atol=1e-5)
    assert_allclose(matrix(scored("csls", *vectors).transposed()), expected.T, atol=1e-5)


def test_wide_vectors_are_multiplied_once_for_both_protocols_and_score_alike(monkeypatch):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(PAIR.entity_count, 512)).astype("f")
    rows[PAIR.test[:, 1]] += 0.12 * rows[PAIR.test[:, 0]]

    def scores():
        embeddings = Embeddings(rows)
        return [
            measure(embeddings, PAIR, "sinkhorn", candidates, direction)
            for candidates in ("all", "test")
            for direction in DIRECTIONS
        ]

    expected, products, multiplier = scores(), [], kept_cosines.multiplier
    monkeypatch.setattr(kept_cosines, "WIDE", 512)
    monkeypatch.setattr(kept_cosines, "ROWS_AT_ONCE", 100)
    monkeypatch.setattr(kept_cosines, "multiplier", lambda *given: products.append(1) or multiplier(*given))
    monkeypatch.delattr(score_matrix, "multiplier")
    assert scores() == [pytest.approx(row, rel=1e-3) for row in expected]
    assert len(products) == 1 and 0.1 < expected[0]["hits@1"] < 0.9


def test_sinkhorn_equals_the_dense_iteration(vectors):
    plan = np.exp((1 - cdist(*vectors, "cosine")) / 0.02)
    for _ in range(15):
        plan /= plan.sum(1, keepdims=True)
        plan /= plan.sum(0)
    assert_allclose(np.exp(matrix(scored("sinkhorn", *vectors))), plan, atol=1e-4)


@pytest.mark.parametrize("exact_cells", [0, np.inf])
@pytest.mark.parametrize("length", [0, 1])
def test_sinkhorn_makes_no_hub_of_an_entity_that_is_near_none(monkeypatch, exact_cells, length):
    monkeypatch.setattr(score_matrix, "EXACT_CELLS", exact_cells)
    rng = np.random.default_rng(0)
    sides = rng.normal(size=(300, 200)) + np.zeros((2, 1, 1))
    sides[:, 100:] += rng.normal(size=(2, 200, 200))
    # The last entity of each side has no partner, and is nearest to those whose partners are exact.
    sides[:, :100, :2] = 4
    sides[:, -1] = length * np.eye(2, 200)
    best = matrix(scored("sinkhorn", *sides)).argmax(1)
    assert best[:-1].tolist() == list(range(299))


def test_ties_earn_their_expected_credit():
    # The true candidate is behind one and tied with another: rank 2 or 3.
    ranks = rank(scored("nearest", [[0]], [[1], [2], [-2], [5]], "l1"), np.array([[0, 3]]))
    assert [ranks.hits(k) for k in (1, 2, 3)] == [0, 0.5, 1]
    assert ranks.mrr() == pytest.approx((1 / 2 + 1 / 3) / 2)
    assert ranks.mean_rank() == 2.5


@pytest.mark.parametrize("value", [0, 0.37])
@pytest.mark.parametrize("decoder", ["nearest", "csls", "sinkhorn"])
@pytest.mark.parametrize("direction", DIRECTIONS)
def test_constant_embeddings_score_at_chance(decoder, direction, value):
    constant = Embeddings(np.full((PAIR.entity_count, 50), value, "f"))
    scores, count = measure(constant, PAIR, decoder, "test", direction), len(PAIR.test)
    assert scores["hits@1"] == pytest.approx(1 / count)
    assert scores["mean_rank"] == pytest.approx((count + 1) / 2)


def test_all_candidates_are_the_unseeded_entities():
    vectors = np.random.default_rng(0).normal(size=(PAIR.entity_count, 20)).astype("f")
    vectors[PAIR.test[:, 1]] = vectors[PAIR.test[:, 0]]
    unmatched = np.setdiff1d(PAIR.pools("all")[1], PAIR.test)
    vectors[unmatched[0]] = vectors[PAIR.test[0, 0]]  # Ties with one true candidate.
    vectors[PAIR.train[0, 1]] = vectors[PAIR.test[1, 0]]  # Would tie too, but is seeded.
    everyone = measure(Embeddings(vectors), PAIR, "nearest", "all")
    assert everyone["candidate_count"] == len(PAIR.right) - len(PAIR.train)
    assert everyone["hits@1"] == pytest.approx(1 - 0.5 / len(PAIR.test))
    assert measure(Embeddings(vectors), PAIR, "nearest", "test")["hits@1"] == 1
    assert measure(Embeddings(vectors), PAIR, "nearest", "all", "right-to-left")["hits@1"] == 1


def test_mutual_best_leaves_out_ties_and_one_sided_matches():
    matrix = scored("nearest", [[0], [10], [11], [20]], [[0], [12], [19], [21]], "l1")
    assert_array_equal(matrix.mutual_best(), [[0, 4], [2, 5]])


@pytest.mark.parametrize("decoder", ["nearest", "csls", "sinkhorn"])
def test_memory_stays_far_below_the_full_matrix(decoder, monkeypatch):
    monkeypatch.setattr(score_matrix, "BLOCK_CELLS", 1 << 20)
    count = 8000
    points = np.random.default_rng(0).normal(size=(count, 8))
    tracemalloc.start()
    ranks = rank(scored(decoder, points, points), np.c_[np.arange(count), np.arange(count) + count])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ranks.hits(1) > 0.9
    assert peak < count * count * 4 / 5
