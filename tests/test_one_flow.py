"""`align` and `cluster` are one flow: one matcher, one registry, one project and the same rules."""

import json
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import kgzoo
from kgzoo.linking.fitted import read_matcher
from kgzoo.matching.comparisons.base import Compared, Comparison, Feature
from kgzoo.matching.comparisons.registry import COMPARISONS, Evidence
from kgzoo.matching.matcher import Matcher, NotFitted
from kgzoo.matching.measures import Measures
from kgzoo.store.file import opened

FIRST = ["Ada", "Alan", "Grace", "Edsger", "Barbara", "Donald", "Frances", "Niklaus"]
LAST = ["Lovelace", "Turing", "Hopper", "Dijkstra", "Liskov"]
PEOPLE = [
    (f"{a} {b}", f"{1900 + 7 * m + n}-0{1 + n}-1{m}") for m, a in enumerate(FIRST) for n, b in enumerate(LAST)
]
OURS = [{"id": f"a{n}", "name": name, "born": born} for n, (name, born) in enumerate(PEOPLE)]
THEIRS = [{"id": f"b{n}", "name": name, "dob": born} for n, (name, born) in enumerate(PEOPLE[:30])]
WITH_COPIES = [*OURS, *(row | {"id": f"copy of {row['id']}"} for row in OURS[:5])]
both_commands = pytest.mark.parametrize("command", [kgzoo.align, kgzoo.cluster])


def fact(name):
    with closing(sqlite3.connect("project.db")) as database:
        return json.loads(*database.execute("SELECT value FROM facts WHERE name = ?", [name]).fetchone())


@both_commands
def test_the_stored_matcher_scores_newly_compared_pairs_as_the_fitted_one_does(command, monkeypatch):
    seen, measure, fit = {}, Measures.of, Matcher.fit

    def watched_measure(candidates, evidence, *statistics):
        seen.update(candidates=candidates, pair=evidence.pair)
        return measure(candidates, evidence, *statistics)

    monkeypatch.setattr(Measures, "of", watched_measure)
    monkeypatch.setattr(Matcher, "fit", lambda *arguments: seen.setdefault("fitted", fit(*arguments)))
    command(WITH_COPIES, THEIRS, store="project.db")
    with opened(Path("project.db")) as store:
        (fitted, scores), stored = seen["fitted"], read_matcher(store)
    fitted = replace(fitted, frequencies=stored.frequencies)  # Those are counted after the fit.
    assert json.dumps(stored.to_state(), sort_keys=True) == json.dumps(fitted.to_state(), sort_keys=True)
    assert ["born", "dob"] in [sorted(pair[:2]) for pair in fact("fields")]
    np.testing.assert_array_equal(stored.score(scores.measures).total, scores.total)

    without_links = seen["candidates"]._replace(links=np.zeros((0, 2), int))
    anew, _ = measure(without_links, Evidence(seen["pair"], with_text=True), stored.statistics)
    np.testing.assert_array_equal(anew.places, scores.measures.places)
    np.testing.assert_allclose(stored.score(anew).probabilities, scores.probabilities, atol=0.02)

    stored.features.remove("names.similar")
    with pytest.raises(NotFitted):
        stored.score(anew)


@both_commands
def test_a_new_comparison_needs_only_its_place_in_the_list(command, monkeypatch):
    bonus = Feature("test.bonus", "bonus", 2, "being compared at all")

    class Bonus(Comparison):
        key, features = "test", (bonus,)

        def compare(self, candidates, statistics):
            return Compared({bonus: np.ones(len(candidates.scores), np.float32)})

    monkeypatch.setattr("kgzoo.matching.comparisons.registry.COMPARISONS", [*COMPARISONS, Bonus])
    assert command(OURS, THEIRS).explain("a0").points["bonus"] == 2


@both_commands
def test_a_rule_whose_column_one_of_two_sources_lacks_is_refused_unless_that_is_said(command):
    with pytest.raises(
        kgzoo.KgzooError, match="Write born=NAME with its name there, or born= if it has none"
    ):
        command(OURS, THEIRS, must_agree="born")
    other = [THEIRS[0] | {"dob": "1999-01-10"}, *THEIRS[1:]]
    assert "must agree" in command(OURS, other, must_agree="born=dob").explain("a0", "b0").reason
    assert "must agree" not in command(OURS, other, must_agree="born=").explain("a0", "b0").reason


@both_commands
def test_a_store_keeps_its_threshold_and_an_unchanged_run_keeps_its_bytes(command):
    first = command(OURS, THEIRS, store="project.db", threshold=0.75).to_frame()
    stored = Path("project.db").read_bytes()
    assert command(OURS, THEIRS, store="project.db").to_frame().equals(first)
    assert Path("project.db").read_bytes() == stored
    assert kgzoo.Project("project.db").settings["threshold"] == 0.75


def test_a_project_opens_a_store_of_clusters_too():
    kgzoo.cluster(WITH_COPIES, names=["ours"], store="project.db")
    project = kgzoo.Project("project.db")
    project.split("copy of a0")
    assert project.record("ours", "a1") == [("born", "1901-02-10"), ("name", "Ada Turing")]
    assert [decision[:3] for decision in project.decisions] == [("a0", "copy of a0", "no")]
    with pytest.raises(kgzoo.KgzooError, match="is a store of clusters"):
        project.answer("a0", "a1", True)


def test_cluster_takes_a_model_for_two_clean_sources_only():
    with pytest.raises(kgzoo.KgzooError, match="Add --clean, or leave --model out"):
        kgzoo.cluster(OURS, THEIRS, model="names-only")
    found = kgzoo.cluster(OURS, THEIRS, model="names-only", clean=True)
    assert found.summary["clusters"] == len(OURS) and "names" in found.explain("a0").points
