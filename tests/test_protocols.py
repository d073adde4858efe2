"""Few seeds, wrong seeds, entities with no partner, and a single decoding."""

import numpy as np
import pytest

import kgzoo
from kgzoo.compute.search.score_matrix import ScoreFormula, ScoreMatrix
from kgzoo.formats.layouts import write_id_layout
from kgzoo.matching.ranks import with_abstention
from kgzoo.matching.wrong_seeds import checked_seeds
from kgzoo.zoo.datasets.generate import generate

PAIR = kgzoo.load_dataset()


def named(pair, links):
    return {(pair.entities[left], pair.entities[right]) for left, right in links}


@pytest.fixture(scope="module")
def larger(tmp_path_factory):
    write_id_layout(generate(1500).resplit(0.3, 0), folder := tmp_path_factory.mktemp("data") / "larger")
    return folder


def test_few_seeds_and_wrong_ones_leave_the_test_links_as_they_are():
    few, wrong = kgzoo.load_dataset(few_seeds=0.6), kgzoo.load_dataset(wrong_seeds=0.4)
    assert (len(few.train), len(wrong.train), len(kgzoo.load_dataset(few_seeds=7).train)) == (49, 81, 7)
    assert named(wrong, wrong.train) & named(PAIR, PAIR.train) == named(few, few.train)
    assert sorted(wrong.train.ravel()) == sorted(PAIR.train.ravel())
    assert named(few, few.test) == named(wrong, wrong.test) == named(PAIR, PAIR.test)


def test_a_dangling_entity_has_lost_its_partner_and_stays_a_candidate():
    pair = kgzoo.load_dataset(dangling=0.2)
    broken, present = named(PAIR, PAIR.test) - named(pair, pair.test), set(pair.entities)
    assert (len(broken), len(pair.left), len(pair.right)) == (38, 281, 281)
    assert {end for link in broken for end in link} & present == {pair.entities[n] for n in pair.dangling}
    assert list(map(len, pair.pools("test"))) == [170, 170]
    assert named(pair, pair.train) == named(PAIR, PAIR.train)
    kept = {edge for edge in named(PAIR, PAIR.triples[:, ::2]) if present.issuperset(edge)}
    assert named(pair, pair.triples[:, ::2]) == kept


@pytest.mark.parametrize(
    ("option", "value"),
    [("few-seeds", 82), ("few-seeds", 0), ("few-seeds", 2.5), ("wrong-seeds", 0.01), ("dangling", 1)],
)
def test_an_impossible_protocol_is_refused(cli, option, value):
    assert f"--{option}" in cli.error("fit", "concord-lite", f"--{option}", value)


def test_an_answer_for_a_dangling_entity_is_wrong_and_silence_is_a_miss():
    pools, links = (np.arange(4), np.arange(4, 8)), np.array([[0, 4], [1, 5]])
    listed, beliefs = np.array([[0, 1, 2, 3], [0, 1, 2, 3]]), np.float32([0.9, 0.4, 0.8, 0.9])
    matrix = ScoreMatrix(
        np.eye(4)[[0, 1, 2, 3] * 2], pools, ScoreFormula("cosine", np.ones(4), np.ones(4), 1, listed, beliefs)
    )
    # Nothing is known of entity 3, so its answer does not count.
    assert with_abstention(matrix, links, np.array([2]), True) == {"precision": 0.5, "recall": 0.5, "f1": 0.5}
    assert with_abstention(matrix, links, np.array([2]), False) == {
        "precision": 2 / 3,
        "recall": 1,
        "f1": 0.8,
    }


def test_a_run_keeps_its_protocol_and_may_skip_the_other_candidates(cli):
    result = cli.json(
        "fit", "concord-lite", "--dangling", 0.2, "--few-seeds", 60, "--one-protocol", "--out", "run"
    )
    assert (result["dangling"], result["few_seeds"]) == (0.2, 60) and "all_candidates" not in result
    assert result["precision"] > result["recall"] > 0.6
    assert cli.json("evaluate", "run", "--one-protocol") == result
    assert "f1" in cli.json("evaluate", "run", "--decoder", "csls")
    assert "All candidates" in cli("evaluate", "run")


def test_a_benchmark_tabulates_a_protocol():
    found = kgzoo.benchmark("concord-lite", seeds=1, dangling=0.2, both_protocols=False)
    fitted = kgzoo.fit("concord-lite", kgzoo.load_dataset(dangling=0.2)).result
    assert found["rows"][0]["f1_mean"] == fitted["f1"]
    assert "--dangling 0.2" in found["table"] and "all candidates" not in found["table"]


def test_true_seeds_are_all_kept(larger):
    pair = kgzoo.load_dataset(larger)
    assert np.array_equal(checked_seeds(pair), pair.train)


def test_wrong_seeds_are_found_and_cost_no_more_than_their_absence(larger):
    true, pair = kgzoo.load_dataset(larger), kgzoo.load_dataset(larger, wrong_seeds=0.4)
    run, wrong = kgzoo.fit("concord-lite", pair), named(pair, pair.train) - named(true, true.train)
    found = set(run.wrong_seeds)
    assert len(found & wrong) > 0.95 * len(wrong) and len(found - wrong) < 0.1 * len(wrong)
    assert run.result["seeds_set_aside"] == len(found)
    without = kgzoo.fit("concord-lite", kgzoo.load_dataset(larger, few_seeds=0.6), out="without")
    assert run.result["hits@1"] > without.result["hits@1"] - 0.005
    assert kgzoo.evaluate(run.path) == run.result
    assert kgzoo.fit("concord-lite", pair, settings={"check_seeds": False}, out="trusting").wrong_seeds == []


def test_a_trained_model_is_opened_with_the_seeds_that_it_kept():
    run = kgzoo.fit(
        "concord", kgzoo.load_dataset(wrong_seeds=0.4), settings={"epochs": 2, "width": 8}, progress=False
    )
    assert run.wrong_seeds and named(PAIR, run.model().seeds).isdisjoint(run.wrong_seeds)
