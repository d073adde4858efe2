"""Models from outside the zoo, vectors from elsewhere, and honest tuning."""

import os
import subprocess
import sys
from pathlib import Path

import keras
import numpy as np
import pytest
from records import address_books, tsv

import kgzoo
from kgzoo.zoo.job import Job
from kgzoo.zoo.registry import MODELS
from kgzoo.zoo.runs.answers import Answers

PAIR = kgzoo.load_dataset()
SPELLING = """
import kgzoo

def build(task, settings):
    return kgzoo.name_vectors(task, settings)

SPEC = kgzoo.ModelSpec("spelling", build, {"default": kgzoo.NameSettings()}, trains=False)
open("imported", "w").close()
"""


@pytest.fixture
def spelling():
    Path("mine.py").write_text(SPELLING)
    return "mine.py:SPEC"


def test_a_file_is_a_model_in_fit_and_align_and_its_run_imports_nothing(cli, spelling):
    result = cli.json("fit", spelling, "--decoder", "nearest")
    assert (result["model"], result["hits@1"]) == ("spelling", result["names_only"]["hits@1"])
    Path("imported").unlink()
    Path("mine.py").write_text(SPELLING + "# Edited.")
    assert cli.json("evaluate", "runs/spelling-demo") == result
    with pytest.raises(kgzoo.KgzooError, match="never imports code"):
        kgzoo.load("runs/spelling-demo").model()
    assert not Path("imported").exists()
    assert "fingerprint of the model's code" in cli.error("fit", spelling, "--decoder", "nearest", "--resume")
    assert kgzoo.align(*address_books(30)[:2], model=spelling).summary["model"] == "spelling"


def test_an_installed_package_registers_a_model(cli, spelling, write, monkeypatch):
    entries = "[kgzoo.models]\nspelt = installed_spelling:SPEC\n"
    files = {"p-1.dist-info/METADATA": "Name: p\nVersion: 1\n", "p-1.dist-info/entry_points.txt": entries}
    monkeypatch.syspath_prepend(write(files | {"installed_spelling.py": SPELLING}))
    assert "installed_spelling:SPEC" in cli("models")
    assert not Path("imported").exists()
    assert cli.json("benchmark", "spelt", "--seeds", 1)["rows"][0]["hits@1_mean"] > 0.7


@pytest.mark.parametrize(
    ("model", "code", "message"),
    [
        ("none.py:SPEC", "", "There is no file none.py"),
        ("mine.py:SPEK", SPELLING, "Did you mean 'SPEC'"),
        ("mine.py", SPELLING, "Choose from: SPEC"),
        ("mine.py:build", SPELLING, "is a function. Name a kgzoo.ModelSpec"),
        ("mine.py:SPEC", "\n1 / 0", "mine.py, line 2: ZeroDivisionError"),
        ("mine.py:SPEC", "def", "SyntaxError"),
        ("mine.py:SPEC", SPELLING.replace('"spelling"', '"caecgat"'), "already has a model called caecgat"),
        ("mine.py:SPEC", SPELLING.replace("settings)\n", "settings)[:5]\n"), "shape [600, d], not [5, 300]"),
    ],
    ids=range(8),
)
def test_a_wrong_model_gets_a_remedy(cli, model, code, message):
    Path("mine.py").write_text(code)
    assert message in cli.error("fit", model)
    assert not Path("runs").exists()


def test_another_keras_backend_is_refused_before_it_is_imported():
    command = [Path(sys.executable).with_name("kgzoo"), "fit", "rrea-basic"]
    process = subprocess.run(
        command, env=os.environ | {"KERAS_BACKEND": "torch"}, capture_output=True, text=True
    )
    assert (
        process.stderr
        == "Error: kgzoo needs Keras on TensorFlow, not on torch. Set KERAS_BACKEND=tensorflow.\n"
    )


def test_vectors_and_models_score_as_their_run_does():
    run = kgzoo.load("rrea-basic-demo")
    vectors = np.r_[run.embed(PAIR.left.entities), run.embed(PAIR.right.entities, "right")]
    table = keras.Sequential([keras.layers.Embedding(*vectors.shape, weights=[vectors])])
    for decoder, candidates in (("csls", "test"), ("consensus", "all")):
        options = {"decoder": decoder, "candidates": candidates}
        scores = {kgzoo.evaluate(each, PAIR, **options)["mrr"] for each in (run, vectors, table, run.model())}
        assert len(scores) == 1
    with pytest.raises(kgzoo.KgzooError, match=r"trained on .* of these test links"):
        kgzoo.evaluate(run.model(), kgzoo.load_dataset(seed=1))
    with pytest.raises(kgzoo.KgzooError, match="NaN"):
        kgzoo.evaluate(vectors * np.nan, PAIR)
    with pytest.raises(kgzoo.KgzooError, match="need their data"):
        kgzoo.evaluate(vectors)


@pytest.mark.parametrize("decoder", ["csls", "consensus"])
def test_the_score_beside_a_result_is_that_of_the_other_protocol(decoder):
    job = Job.plan(MODELS["concord-lite"], PAIR)
    embeddings = job.embed()
    _, beside = job.score(embeddings, decoder, whole=Answers.decoded(embeddings, job, decoder).matrix)
    among_all = kgzoo.evaluate(embeddings, PAIR, decoder=decoder, candidates="all")
    assert (beside["all_candidates"]["mrr"], among_all["candidate_count"]) == (among_all["mrr"], 219)
    assert among_all["test_candidates"]["mrr"] == kgzoo.evaluate(embeddings, PAIR, decoder=decoder)["mrr"]


def test_held_out_links_are_ranked_among_as_many_candidates_as_test_links():
    tuning = kgzoo.load_dataset(holdout=0.2)
    result = kgzoo.evaluate(np.ones((600, 2)), tuning)
    assert (result["queries"], result["candidate_count"]) == (16, len(PAIR.test))
    assert not np.isin(np.concatenate(tuning.pools("test")), tuning.train).any()


def test_the_best_setting_is_picked_on_validation_links_and_tested_once(write):
    """The spec, which a worker cannot import, is right on the validation links or on the test links."""

    class Favouring(kgzoo.Settings):
        split: str = "valid"

    def build(task, settings):
        vectors = np.eye(task.pair.entity_count)
        links = task.pair.number((entity, entity) for entity in favoured[settings.split])
        vectors[links[:, 1]] = vectors[links[:, 0]]
        return vectors

    favoured = {"train": "ab", "valid": "cd", "test": "efgh"}
    files = dict.fromkeys(["rel_triples_1", "rel_triples_2"], tsv((e, "r", "a") for e in "bcdefgh"))
    for fold in "12":
        files |= {f"721_5fold/{fold}/{s}_links": tsv(zip(e, e, strict=True)) for s, e in favoured.items()}
    spec = kgzoo.ModelSpec("favouring", build, {"default": Favouring()}, "nearest", trains=False)
    options = {"seeds": 1, "folds": [1, 2], "settings": {"split": ["test", "valid"]}}
    found = kgzoo.benchmark(spec, write(files), pick_best=True, **options)
    assert [row["hits@1_mean"] for row in found["tuning"]] == [0.25, 1]
    (row,) = found["rows"]
    assert (row["picked"], row["runs"]) == ("split=valid, the best on validation links", 2)
    assert (row["scored_on"], row["hits@1_mean"]) == ("test links", 0.25)
    assert "compared on test links" in kgzoo.benchmark(spec, write(files), **options)["warnings"][0]
