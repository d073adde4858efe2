"""Floors of Hits@1 on real data, a little under what these short runs reach."""

from pathlib import Path

import linking_tasks
import pytest

import kgzoo
from kgzoo.matching.ranks import measure
from kgzoo.zoo.registry import MODELS


@pytest.mark.parametrize(
    ("model", "recipe", "names", "settings", "floor"),
    [
        pytest.param("rrea-basic", "paper", None, {"epochs": 100}, 0.55, marks=pytest.mark.slow),
        ("rrea-semi", "fast", None, {"epochs": 15, "rounds": 2}, 0.74),
        ("caecgat", "paper", "translated", {"epochs": 10}, 0.8),
        pytest.param("concord", "fast", None, {"epochs": 10}, 0.87, marks=pytest.mark.slow),
        pytest.param("concord-text", "fast", None, {"epochs": 5}, 0.96, marks=pytest.mark.slow),
        pytest.param("concord-text", "fast", "translated", {"epochs": 5}, 0.975, marks=pytest.mark.slow),
        ("gcn-align", "fast", None, {"epochs": 40, "width": 100}, 0.33),
        pytest.param("mugnn", "fast", None, {"epochs": 20, "rules": False}, 0.38, marks=pytest.mark.slow),
        pytest.param("rdgcn", None, "translated", {"epochs": 5}, 0.75, marks=pytest.mark.slow),
        pytest.param("transedge", None, None, {"epochs": 200}, 0.3, marks=pytest.mark.slow),
        pytest.param("rgcn", "fast", None, {"epochs": 25}, 0.3, marks=pytest.mark.slow),
    ],
)
def test_trained_models_on_zh_en(real_data, model, recipe, names, settings, floor):
    pair = kgzoo.load_dataset("zh_en")
    aligner = kgzoo.build(model, pair, recipe=recipe, names=names, settings=settings)
    aligner.fit(verbose=0)
    assert measure(aligner.embeddings(), pair, MODELS[model].decoder, "test")["hits@1"] > floor


@pytest.mark.parametrize(
    ("dataset", "floor"), [("zh_en", 0.865), pytest.param("srprs_en_fr", 0.49, marks=pytest.mark.slow)]
)
def test_concord_lite(real_data, cli, dataset, floor):
    assert cli.json("fit", "concord-lite", "--dataset", dataset)["hits@1"] > floor


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "floor"), [(["lightea", "--recipe", "fast"], 0.7), (["seu", "--names", "translated"], 0.85)]
)
def test_untrained_models_on_zh_en(real_data, cli, options, floor):
    assert cli.json("fit", *options, "--dataset", "zh_en")["hits@1"] > floor


@pytest.mark.slow
def test_consensus_on_names_without_seeds(real_data, cli):
    options = ["--dataset", "zh_en", "--names", "translated", "--decoder", "consensus"]
    assert cli.json("fit", "names-only", *options)["hits@1"] > 0.95


@pytest.mark.parametrize(
    ("task", "files", "floor"),
    [
        (
            "restaurants",
            ("restaurant1.rdf", "restaurant2.rdf", "restaurant1_restaurant2_goldstandard.rdf"),
            0.98,
        ),
        ("anatomy", ("mouse.owl", "human.owl", "reference.rdf"), 0.93),
        ("doremus_ht", ("source.ttl", "target.ttl", "refDHT.rdf"), 0.95),
    ],
)
def test_align_without_seeds(real_data, task, files, floor):
    left, right, reference = (real_data / "oaei" / task / file for file in files)
    assert kgzoo.score(kgzoo.align(left, right).links, reference, partial=True)["f1"] > floor


@pytest.mark.parametrize(("task", "floor"), [("abt_buy", 0.96), ("febrl4_sparse", 0.99)])
def test_align_on_record_tables(real_data, task, floor):
    folder = real_data / "records" / task
    scores = kgzoo.score(kgzoo.align(folder / "left.csv", folder / "right.csv").links, folder / "links.tsv")
    assert scores["f1"] > floor
    assert scores["calibration_error"] < 0.03


def test_lists_with_nobody_in_common_give_no_link(real_data):
    folder = real_data / "records" / "febrl4_disjoint"
    assert kgzoo.align(folder / "left.csv", folder / "right.csv").links == []


@pytest.mark.slow
def test_align_across_scripts_without_seeds(real_data):
    task = linking_tasks.prepare("ja_en, no seeds", Path())
    assert kgzoo.score(kgzoo.align(task.left, task.right).links, task.reference, partial=True)["f1"] > 0.95
