"""What large graphs need, on small ones: the index, partitions, the memory check and a lean export."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
import tensorflow as tf
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal

import kgzoo
from kgzoo.arrays import unit
from kgzoo.compute.search import score_matrix
from kgzoo.compute.search.embeddings import Embeddings
from kgzoo.compute.search.score_matrix import ScoreFormula, ScoreMatrix
from kgzoo.compute.search.sharded_rows import ShardedRows
from kgzoo.compute.shards import Held
from kgzoo.graph.graph import spelt_edges
from kgzoo.matching import candidate_search
from kgzoo.matching.comparisons.neighbourhoods import Neighbourhoods
from kgzoo.matching.comparisons.values import _nearby
from kgzoo.matching.decoders import decode
from kgzoo.zoo.datasets.generate import generate
from kgzoo.zoo.parts import partition
from kgzoo.zoo.runs.answers import shortened
from kgzoo_cli.main import main


@pytest.mark.parametrize(("count", "width", "offset"), [(3000, 100, 0.1), (3000, 100, 2), (5, 3, 0.1)])
def test_the_index_finds_the_best_and_scores_them_exactly(monkeypatch, count, width, offset):
    rng = np.random.default_rng(0)
    vectors = np.tile(rng.normal(size=(count, width)), (2, 1)) + rng.normal(size=(2 * count, width))
    offsets = rng.uniform(0, offset, (2, count)).astype(np.float32)
    scores = ScoreMatrix(
        np.float32(vectors), np.split(np.arange(2 * count), 2), ScoreFormula("cosine", *offsets, 2)
    )
    exact = scores.best(2)
    monkeypatch.setattr(score_matrix, "EXACT_CELLS", 0)
    for found, wanted in zip(scores.best(2), exact, strict=True):
        same = found.positions[:, 0] == wanted.positions[:, 0]
        assert same.mean() > 0.99
        assert_allclose(found.scores[same, 0], wanted.scores[same, 0], atol=1e-5)


@pytest.mark.parametrize("decoder", ["csls", "sinkhorn"])
def test_with_the_index_a_zero_vector_takes_no_other_entitys_match(monkeypatch, decoder):
    vectors = np.tile(np.random.default_rng(0).normal(size=(600, 32)), (2, 1)).astype(np.float32)
    vectors[[0, 1, 600, 601]] = 0
    monkeypatch.setattr(score_matrix, "EXACT_CELLS", 0)
    scores = decode(decoder, Embeddings(vectors), None, np.split(np.arange(1200), 2))
    known = np.arange(2, 600)
    for side in (scores, scores.transposed()):
        assert side.best_of(known, 1).positions[:, 0].tolist() == known.tolist()
    if decoder == "csls":
        assert scores.formula.right_offsets[:2].tolist() == [0, 0]


def test_an_approximate_result_says_so(monkeypatch, cli):
    exact = cli.json("fit", "concord-lite", "--out", "run")
    monkeypatch.setattr(score_matrix, "EXACT_CELLS", 0)
    approximate = cli.json("evaluate", "run")
    assert approximate["uses"] == [*exact["uses"], "approximate search"]
    assert approximate["hits@1"] == pytest.approx(exact["hits@1"], abs=0.02)
    assert "approximate search" not in cli.json("evaluate", "run", "--decoder", "nearest")["uses"]


@pytest.mark.parametrize("kept", [3, 30])
def test_nearby_values_are_the_strongest_of_the_dense_sum(kept):
    graph, rng = Neighbourhoods(generate(40)), np.random.default_rng(0)
    nearby = values = np.float32(rng.random((graph.count, 20)) * (rng.random((graph.count, 20)) < 0.3))
    spread = np.zeros((graph.count, graph.count))
    spread[graph.own, graph.other] = 0.7 * (graph.weight * graph.weight[graph.reverse]) ** 2
    for _ in range(3):
        total = values + spread @ nearby
        nearby = unit(total * ((-total).argsort(1).argsort(1) < kept))
    found = _nearby(ShardedRows.whole(sp.csr_array(values)), Held(graph), kept)
    assert_allclose(found[np.arange(graph.count)].toarray(), nearby, atol=1e-5)


def test_parts_are_even_keep_links_together_and_cut_few_edges():
    pair = kgzoo.load_dataset()
    owners = partition(pair, pair.train, 3)
    assert_array_equal(*owners[pair.train.T])
    assert np.bincount(owners) == pytest.approx([200] * 3, rel=0.1)
    assert np.equal(*owners[pair.edges[:, :2].T]).mean() > 0.5


@pytest.mark.parametrize(("model", "floor"), [("rrea-basic", 0.4), ("concord-text", 0.9)])
def test_training_in_parts(model, floor):
    options = {"recipe": "fast", "settings": {"epochs": 12}, "progress": False, "out": "run"}
    run = kgzoo.fit(model, parts=2, **options)
    assert run.result["hits@1"] > floor
    assert "partitions" in run.result["uses"]
    assert kgzoo.evaluate("run") == run.result
    with pytest.raises(kgzoo.KgzooError, match="parts 2, not 3"):
        kgzoo.fit(model, parts=3, resume=True, **options)


def test_a_job_that_cannot_fit_is_refused_at_once(cli, monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: type("Memory", (), {"total": 2**24}))
    message = cli.error("fit", "rrea-semi", "--set", "width=4000")
    assert "needs at least" in message and "raise --parts or lower --set width" in message
    assert not Path("runs").exists()
    assert "from 1 to 30" in cli.error("fit", "rrea-semi", "--parts", 31)


def test_the_exported_graph_holds_no_edges():
    """Protobuf refuses a graph over 2 GB, so whatever grows with the edges must be a variable."""
    pair, sizes = generate(2000).resplit(0.3, 0), []
    sparse = replace(pair, left=replace(pair.left, triples=pair.left.triples[::50]))
    for given in (sparse, pair):
        run = kgzoo.fit("rrea-basic", given, settings={"epochs": 1, "width": 4}, overwrite=True)
        sizes.append((run.path / "saved_model" / "saved_model.pb").stat().st_size)
    assert sizes[1] - sizes[0] < len(pair.left.triples)


def test_in_large_tables_plain_matches_get_no_further_candidates_and_doubtful_ones_stay_doubtful(monkeypatch):
    rng = np.random.default_rng(0)
    words = ["".join(letters) for letters in rng.choice(list("bdefgklmnoprstu"), (4000, 6))]
    people = [{"name": f"{a} {b}", "street": c, "town": d} for a, b, c, d in np.reshape(words, (-1, 4))]
    twin = people[0] | {"town": "elsewhere"}
    left = [{"id": f"l{n}"} | own for n, own in enumerate([*people[:900], twin])]
    right = [{"id": f"r{n}"} | own for n, own in enumerate(people) if not 800 <= n < 900]
    right[0]["town"] = ""
    exact = kgzoo.align(left, right)
    monkeypatch.setattr(score_matrix, "EXACT_CELLS", 0)
    monkeypatch.setattr("kgzoo.matching.rounds.WITH_RIVALS", 50)
    monkeypatch.setattr("kgzoo.matching.rounds.ENOUGH_PLAIN_MATCHES", 100)
    quick = kgzoo.align(left, right)
    for found in (exact, quick):
        sure = {link[:2] for link in found.links if link.probability > 0.9}
        assert sure == {(f"l{n}", f"r{n}") for n in range(1, 800)}
    assert len(quick._verdicts.exact) < len(exact._verdicts.exact) / 3


def test_csls_among_a_part_is_the_same_after_a_search_among_all():
    vectors = np.random.default_rng(0).normal(size=(400, 8)).astype(np.float32)
    whole, part = np.split(np.arange(400), 2), (np.arange(0, 200, 3), np.arange(200, 400, 3))
    fresh, searched = Embeddings(vectors), Embeddings(vectors)
    decode("csls", searched, None, whole)
    expected, found = (decode("csls", own, None, part).formula for own in (fresh, searched))
    assert_allclose(found.left_offsets, expected.left_offsets, atol=1e-6)
    assert_allclose(found.right_offsets, expected.right_offsets, atol=1e-6)


def test_large_vectors_are_stored_once_in_half_the_room_and_served_as_scored(monkeypatch):
    monkeypatch.setattr("kgzoo.zoo.runs.answers.LARGE_VECTORS", 0)
    run, entities = kgzoo.fit("concord-lite", out="run"), kgzoo.load_dataset().right.entities[:3]
    assert np.load("run/answers.npz")["vectors"].dtype == np.float16
    assert Path("run/answers.npz").samefile("run/saved_model/assets/answers.npz")
    assert kgzoo.evaluate("run") == run.result
    served = tf.saved_model.load("run/saved_model").signatures["embed_right"]
    assert_array_equal(served(entities=tf.constant(entities))["embeddings"], run.embed(entities, "right"))
    for factor in (1e6, 1e-7):
        extreme = Embeddings(np.float32(factor) * run.embed(entities, "right"))
        assert shortened(extreme) is extreme


def test_runs_that_share_a_kept_graph_serve_their_own_answers_side_by_side_and_in_a_session():
    pairs = [generate(size).resplit(0.3, 0) for size in (40, 60)]
    pairs[1].right.entities[0] += "\nsecond line"
    runs = [kgzoo.fit("concord-lite", pair, out=f"run{n}") for n, pair in enumerate(pairs)]
    assert len(list(Path("cache/exports").iterdir())) == 1
    loaded = [tf.saved_model.load(run.path / "saved_model") for run in runs]
    for pair, run, model in zip(pairs, runs, loaded, strict=True):
        found = model.signatures["match"](entities=tf.constant(pair.left.entities[:1]), k=tf.constant(99))
        expected = [match.entity.encode() for match in run.predict(pair.left.entities[:1], 99)[0]]
        candidates = found["candidates"].numpy()[0].tolist()
        assert candidates[0] == expected[0] and sorted(candidates) == sorted(expected)
    # TensorFlow Serving loads a model in this way.
    with tf.compat.v1.Session(graph=tf.Graph()) as session:
        graph = tf.compat.v1.saved_model.load(session, ["serve"], "run1/saved_model/1")
        signature = graph.signature_def["serving_default"]
        asked = {signature.inputs["entities"].name: pairs[1].left.entities[:1]}
        assert session.run(signature.outputs["candidates"].name, asked)[0, 0] == expected[0]


def test_long_work_shows_its_progress_on_standard_error_alone(monkeypatch):
    monkeypatch.setattr("kgzoo.progress.PATIENCE", 0)
    result = CliRunner().invoke(main, ["fit", "concord-lite", "--json"])
    assert "Matching" in result.stderr and json.loads(result.stdout)["hits@1"] > 0.9


def test_a_large_graph_is_matched_once_and_nearly_as_well_as_a_small_one(monkeypatch):
    pair = generate(1000, unmatched_share=0.1).resplit(0.5, 0)
    left, right = (list(spelt_edges(graph)) for graph in pair.graphs)
    seeds, reference = (
        [(pair.entities[a], pair.entities[b]) for a, b in own] for own in (pair.train, pair.test)
    )
    monkeypatch.setattr("kgzoo.matching.candidate_search.FOLD_ENTITIES", 0)
    monkeypatch.setattr("kgzoo.matching.candidate_search.ENOUGH_HIDDEN", 45)

    def f1():
        links = kgzoo.align(left, right, seeds=seeds).links
        assert len({link.left for link in links}) == len({link.right for link in links}) == len(links)
        return kgzoo.score([link for link in links if link.probability < 1], reference)["f1"]

    exact, matchings, match = f1(), [], candidate_search.reach_consensus
    monkeypatch.setattr(score_matrix, "EXACT_CELLS", 0)
    monkeypatch.setattr(
        candidate_search, "reach_consensus", lambda *given: matchings.append(1) or match(*given)
    )
    assert f1() > exact - 0.02 > 0.9
    assert len(matchings) == 1


@pytest.mark.parametrize("many_to_one", [False, True])
def test_large_rounds_end_well_when_one_side_is_used_up(monkeypatch, many_to_one):
    monkeypatch.setattr(score_matrix, "EXACT_CELLS", 0)
    left = list(spelt_edges(generate(200).left))
    right = left[:40]
    seeds = [(head, head) for head, _, _ in right[:10]]
    links = kgzoo.align(left, right, seeds=sorted(set(seeds)), many_to_one=many_to_one).links
    assert len(links) > 30 and all(link.left == link.right for link in links if link.probability > 0.99)
