import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax

import kgzoo
from kgzoo import Graph, GraphPair
from kgzoo.arrays import unit
from kgzoo.compute.search.embeddings import Embeddings
from kgzoo.compute.search.index import THOROUGH
from kgzoo.compute.search.shortlist import shortlist
from kgzoo.layers import ProxyMatching
from kgzoo.matching.consensus import balance
from kgzoo.matching.decoders import decode
from kgzoo.matching.ranks import measure, rank
from kgzoo.matching.rounds import reach_consensus

DEMO = kgzoo.load_dataset()


def pair_of(left, right, seeds):
    graphs = (
        Graph.from_triples(side, map(str.split, rows)) for side, rows in (("left", left), ("right", right))
    )
    pair = GraphPair("tiny", *graphs)
    return replace(pair, train=pair.number((seed, seed.upper()) for seed in seeds))


def blank(pair):
    return Embeddings(np.zeros((pair.entity_count, 1), "f"))


def spelt(pair, links):
    return {(pair.entities[a], pair.entities[b]) for a, b in links}


@pytest.fixture(scope="module")
def films():
    """Each film has a director and a star. Only the relation tells which is which; the right inverts one."""
    left = [f"f{n} {role} {role[0]}{n}" for n in range(9) for role in ("director", "star")] + ["x near y"]
    right = [row for n in range(9) for row in (f"D{n} made F{n}", f"F{n} cast S{n}")] + ["Z near W"]
    return pair_of(left, right, [f"f{n}" for n in range(9)] + [f"{k}{n}" for k in "ds" for n in range(7)])


def test_relations_decide_and_strangers_stay_unmatched(films):
    found = reach_consensus(blank(films), films, films.sides)
    new = spelt(films, found.links) - spelt(films, films.train)
    assert new == {(name, name.upper()) for name in ("d7", "d8", "s7", "s8")}
    d7, big_d7 = films.number([("d7", "D7")])[0]
    assert spelt(films, found.support(d7, big_d7)) == {("f7", "F7")}
    assert len(found.support(*films.number([("d7", "D8")])[0])) == 0


def test_a_run_explains_links_and_lists_aligned_relations(films):
    run = kgzoo.fit("concord-lite", films, out="run")
    assert {relation[:4] for relation in run.relations(films)} == {
        ("director", "made", True, 9),
        ("star", "cast", False, 9),
    }
    assert run.relations(films)[0].agreement == pytest.approx((9 / 11) ** 0.5)
    links = {link.left: link for link in run.links(films)}
    assert (links["s8"].right, links["s8"].support) == ("S8", [("f8", "F8")])
    assert "x" not in links


def test_twins_tie_and_neither_is_linked():
    pair = pair_of(["a r b", "a r c", "a r d"], ["A r B", "A r C", "A r D"], ["a", "d"])
    pair = replace(pair, test=pair.number([("b", "B"), ("c", "C")]))
    assert measure(blank(pair), pair, "consensus", "test")["hits@1"] == 0.5
    assert_array_equal(reach_consensus(blank(pair), pair, pair.sides).links, pair.train)


def test_constant_embeddings_without_seeds_score_at_chance():
    constant = Embeddings(np.full((DEMO.entity_count, 9), 0.37, "f"))
    scores = measure(constant, DEMO.without_seeds(), "consensus", "test")
    assert scores["hits@1"] == pytest.approx(1 / len(DEMO.test))


def test_balance_of_one_pair_solves_its_equation_and_sums_never_pass_one():
    # p = K·(1 − p)², so K = 2 gives p = 1/2.
    assert_allclose(balance(np.array([[0], [1]]), np.log([2]), 2), [0.5])
    found = reach_consensus(blank(DEMO), DEMO, DEMO.sides)
    assert np.bincount(found.pairs.ravel(), np.tile(found.beliefs, 2)).max() <= 1 + 1e-9
    assert len(spelt(DEMO, found.links) & spelt(DEMO, DEMO.test)) > 0.85 * len(DEMO.test)


def test_the_shortcut_for_listed_pairs_gives_the_full_matrixs_ranks():
    noise = Embeddings(np.random.default_rng(0).normal(size=(DEMO.entity_count, 8)).astype("f"))
    matrix = decode("consensus", noise, DEMO, DEMO.pools("test"))
    for oriented, links in ((matrix, DEMO.test), (matrix.transposed(), DEMO.test[:, ::-1])):
        rows, columns = (np.searchsorted(*both) for both in zip(oriented.pools, links.T, strict=True))
        ((_, scores),) = oriented.blocks(rows)
        true = scores[np.arange(len(rows)), columns]
        assert (true > 0).any() and (true < 0).any()
        assert_array_equal(rank(oriented, links).ahead, (scores > (true + 1e-5 * abs(true))[:, None]).sum(1))


def test_a_hub_and_many_relations_cost_no_square(monkeypatch):
    monkeypatch.setattr("kgzoo.matching.consensus.THOROUGH", THOROUGH._replace(rounds=2))
    count = 40_000
    left = [f"hub r{n % 20_000} e{n}" for n in range(count)] + [f"e{n} next e{n + 1}" for n in range(40)]
    pair = pair_of(left, [row.upper() for row in left], ["hub", *(f"e{n}" for n in range(41) if n != 20)])
    tracemalloc.start()
    found = reach_consensus(blank(pair), pair, pair.sides)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ("e20", "E20") in spelt(pair, found.links)
    assert found.pairs.shape[1] < count
    assert peak < count * count / 4


def test_approximate_shortlist_finds_the_planted_neighbours(monkeypatch):
    monkeypatch.setattr("kgzoo.compute.search.score_matrix.EXACT_CELLS", 0)
    rng, count = np.random.default_rng(0), 9000
    points = rng.normal(size=(count, 16))
    vectors = unit(np.r_[points, points + 0.2 * rng.normal(size=points.shape)].astype("f"))
    left, right = shortlist(
        vectors, (np.arange(count), np.arange(count) + count), THOROUGH._replace(shortlisted=3)
    )
    assert len(set(left[right == left + count])) > 0.99 * count


def test_approximate_consensus_finds_matches_that_only_the_vectors_hold(monkeypatch):
    monkeypatch.setattr("kgzoo.compute.search.score_matrix.EXACT_CELLS", 0)
    rng, count = np.random.default_rng(0), 9000
    pair = pair_of(*([f"{side}{i} r {side}{i + 1}" for i in range(0, count, 2)] for side in "aA"), [])
    points = rng.normal(size=(count, 64))
    vectors = np.r_[points, points + rng.normal(size=points.shape)].astype("f")
    rounds = []
    reach_consensus(Embeddings(vectors), pair, pair.pools("all"), after_round=rounds.append)
    left, right = rounds[0].pairs
    assert np.count_nonzero(right == left + count) > 0.99 * count


def test_proxy_matching_equals_its_formula():
    layer, h = ProxyMatching(3), np.random.default_rng(0).normal(size=(5, 4)).astype("f")
    out, q = layer(h), layer.proxies.numpy()
    p = h - softmax(unit(h) @ unit(q).T, axis=1) @ q
    g = expit(p @ layer.kernel.numpy() + layer.bias.numpy())
    assert_allclose(out, g * h + (1 - g) * p, atol=1e-6)
