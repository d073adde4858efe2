"""`kgzoo benchmark` and `kgzoo analyze`."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from pace import slow_but
from scipy.stats import ortho_group

import kgzoo
from kgzoo.zoo.analysis import shape_similarity
from kgzoo.zoo.experiments import runner
from kgzoo.zoo.experiments.pictures import plot_summary
from kgzoo.zoo.experiments.plan import Cell, Plan, Row
from kgzoo.zoo.experiments.presets import PRESETS, with_published
from kgzoo.zoo.experiments.runner import attempt
from kgzoo.zoo.experiments.summary import Summary
from kgzoo.zoo.registry import MODELS

PNG = b"\x89PNG"


def test_a_benchmark_outlives_a_failure_and_repeats_nothing(cli):
    options = ["benchmark", "concord-lite", "names-only", "--seeds", 2, "--dataset", "demo"]
    assert "4 runs failed" in cli.error(*options, "--dataset", "missing", prints=True)
    kept = {path: path.stat().st_mtime_ns for path in Path("runs/benchmark/results").iterdir()}
    report = cli.json(*options)
    assert {path: path.stat().st_mtime_ns for path in Path("runs/benchmark/results").iterdir()} == kept

    results = [json.loads(path.read_text()) for path in kept]
    hits = [result["hits@1"] for result in results if result["model"] == "concord-lite"]
    assert cli.json("fit", "concord-lite", "--seed", 1)["hits@1"] in hits
    assert report["rows"][0]["hits@1_mean"] == pytest.approx(np.mean(hits))
    assert report["rows"][0]["hits@1_deviation"] == pytest.approx(abs(hits[0] - hits[1]) / 2**0.5)
    assert "On demo, only some rows use names: names-only." in report["warnings"]
    assert Path("runs/benchmark/summary.png").read_bytes().startswith(PNG)


def test_tables_mark_published_figures_and_keep_labels_as_text():
    row = replace(with_published(Row("", "mugnn")), label="=a|b_%")
    result = dict.fromkeys(["mrr", "hits@10", "shape_cosine", "shape_l2"], 0.5)
    result |= {"uses": ["test-only candidates"], "decoder": "nearest", "recipe": "paper"}
    outcomes = [(Cell(row, "zh_en", seed), result | {"hits@1": hits}) for seed, hits in enumerate([0.4, 0.6])]
    summary = Summary(Plan("Model", [row], ["zh_en"], ["hits@1"], [0, 1]), outcomes)
    summary.save(Path("out"))
    assert r"| =a\|b\_% | 0.500 ± 0.141 (0.494) |" in " ".join(Path("out.md").read_text("utf-8").split())
    assert r"b\_\% & 0.500 $\pm$ 0.141 (0.494)" in " ".join(Path("out.tex").read_text("utf-8").split())
    (line,) = csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines())
    assert (line["row"], line["hits@1_published"]) == ("'=a|b_%", "0.494")
    assert "ran without relation seeds, unlike its published figure" in summary.warnings()[0]


def test_a_published_figure_needs_its_own_settings():
    def figure(**changes):
        return (
            with_published(Row("", "gcn-align", **{"recipe": "fast"} | changes))
            .published.get("zh_en", {})
            .get("hits@1")
        )

    assert [figure(), figure(decoder="csls"), figure(settings={"margin": 1})] == [0.449, 0.487, None]
    assert figure(recipe="paper") == 0.412  # That of GCN-Align's own paper.


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "Name some models"),
        (["rgcn", "--set", "basis=2"], "bases"),
        (["rgcn", "--set", "bases=2,0"], "bases=0 is not valid"),
        (["rgcn", "--preset", "rrea-table-3"], "model of this preset"),
        (["rgcn", "--seeds", 9000, "--set", "bases=1,2"], "the limit is 10,000"),
    ],
)
def test_a_wrong_plan_is_refused_before_anything_runs(cli, options, message):
    assert message in cli.error("benchmark", *options)
    assert not Path("runs").exists()


@pytest.fixture(scope="module")
def known():
    """Presets share rows, and each is run once."""
    return {}


@pytest.fixture
def eagerly():
    """Tracing would take far longer than the one step of each row."""
    tf.config.run_functions_eagerly(True)
    yield
    tf.config.run_functions_eagerly(False)


@pytest.mark.filterwarnings("ignore:Even though the `tf.config")
@pytest.mark.parametrize("name", slow_but(PRESETS, "rrea-table-2", "rrea-table-5", "caecgat-table-3"))
def test_every_preset_runs_on_demo(name, known, eagerly, monkeypatch):
    def here(plan, cells, *_):
        for cell in cells:
            result = attempt(plan, cell, known, None)
            yield cell, known.setdefault(result.get("key"), result)

    monkeypatch.setattr(runner, "_in_turn", here)
    plan = replace(PRESETS[name], datasets=["demo"], seeds=[0])
    plan = plan.varied({"epochs": ["1"]}, (), None, None)
    summary = Summary(plan, runner.run_cells(plan, plan.cells(), Path("out")))
    assert summary.failures == []
    assert [entry.row.title for entry in summary.entries] == [row.title for row in PRESETS[name].rows]
    for entry in summary.entries:
        (result,), row = entry.results, entry.row
        assert (result["model"], result["settings"]) == (row.model, row.resolved().model_dump(mode="json"))
        assert result["decoder"] == (row.decoder or MODELS[row.model].decoder)
        assert result["queries"] == len(kgzoo.load_dataset(train_ratio=row.train_ratio).test)
    plot_summary(summary, Path("out.png"))
    assert Path("out.png").read_bytes().startswith(PNG)


def test_shape_similarity_is_zero_under_a_rotation_and_one_for_noise():
    pair = kgzoo.load_dataset()
    vectors = np.random.default_rng(0).normal(size=(pair.entity_count, 16))
    assert list(shape_similarity(vectors, pair).values()) == pytest.approx([1, 1], abs=0.02)
    vectors[pair.test[:, 1]] = vectors[pair.test[:, 0]] @ ortho_group.rvs(16, random_state=0)
    assert list(shape_similarity(vectors, pair).values()) == pytest.approx([0, 0], abs=1e-5)
    assert shape_similarity(np.ones_like(vectors), pair) == {"shape_cosine": None, "shape_l2": None}


def test_analyze_explains_a_run(cli):
    result = cli.json("fit", "concord-lite", "--decoder", "nearest", "--out", "run")
    groups = cli.json("analyze", "degree", "run")["groups"]
    sizes, hits = ([group[key] for group in groups] for key in ("queries", "hits@1"))
    assert sum(sizes) == result["queries"]
    assert np.average(hits, weights=sizes) == pytest.approx(result["hits@1"])
    assert hits[0] < hits[-1]

    mistakes = cli.json("analyze", "mistakes", "run", "--count", 5)["mistakes"]
    ranks = [mistake["rank"] for mistake in mistakes]
    assert len(ranks) == 5 and ranks == sorted(ranks, reverse=True) and ranks[-1] > 1
    assert all(mistake["chosen"] != mistake["partner"] for mistake in mistakes)
    assert mistakes[0]["entity_name"] in cli("analyze", "mistakes", "run")

    assert cli.json("analyze", "shape", "run")["shape_cosine"] < 0.9
    cli("analyze", "tsne", "run", "--links", 20, "--out", "shape.png")
    assert Path("shape.png").read_bytes().startswith(PNG)
    assert "picture format" in cli.error("analyze", "tsne", "run", "--out", "shape.doc")


def test_the_apart_loss_builds_a_shape_without_seeds(real_data, cli):
    found = cli.json("analyze", "apart", "--dataset", "zh_en", "--set", "epochs=40", "--set", "width=64")
    assert found["trained"]["shape_cosine"] < found["untrained"]["shape_cosine"] - 0.05
    assert "seed links" not in kgzoo.load(found["run"]).result["uses"]
