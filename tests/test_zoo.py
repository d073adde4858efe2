"""What every model of the registry must do."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose, assert_array_equal
from pace import MAIN_MODELS, slow_but
from scipy.spatial.distance import cdist

import kgzoo
from kgzoo.zoo.migrations import TWO_FORMS
from kgzoo.zoo.registry import MODELS

ON_TRIPLES = {
    "transe",
    "mtranse",
    "transr",
    "conve",
    "iptranse",
    "bootea",
    "jape",
    "transedge",
    "transedge-semi",
    "rsn",
    "je",
}
BASELINES = {"gcn-align", "mugnn", "rgcn", "mraea", "kecg", "alinet", "kbat", "hman", "naea", *ON_TRIPLES}
EPOCHS = dict.fromkeys(MODELS, 12) | dict.fromkeys(ON_TRIPLES, 100)
LIGHTER = {
    "rsn": {"width": 32, "batch_size": 512, "negatives": 32, "learning_rate": 0.02},
    "conve": {"batch_size": 1024, "negatives": 128, "filters": 2, "matrix_pace": 0.1},
    "dgmc": {"width": 64, "name_width": 128, "learning_rate": 0.003},
    "bootea": {"negatives": 2, "learning_rate": 0.03},
}
"""These recipes are made for graphs a hundred times the demo's size."""

SERVE = """
import json, sys
sys.modules["kgzoo"] = sys.modules["numba"] = None
import tensorflow as tf

answers = {}
for path, left, right in json.load(sys.stdin):
    loaded = tf.saved_model.load(path)
    call = lambda name, **inputs: loaded.signatures[name](**{k: tf.constant(v) for k, v in inputs.items()})
    match = call("match", entities=left, k=3)
    found = answers[path] = {"scores": match["scores"].numpy().tolist(), "errors": []}
    found["candidates"] = [[c.decode() for c in row] for row in match["candidates"].numpy()]
    found["all"] = call("match", entities=left[:1], k=10**6)["scores"].shape.as_list()
    for name in {"embed", "encode"} & set(loaded.signatures):
        found[name] = call(name, entities=right, side="right")["embeddings"].numpy().tolist()
    for name, inputs in [
        ("embed", {"entities": [left[0], "nobody"], "side": "left"}),
        ("embed", {"entities": left[:1], "side": "right"}),
        ("embed", {"entities": left[:1], "side": "up"}),
        ("match", {"entities": ["nobody"], "k": 1}),
    ]:
        try:
            call(name, **inputs)
        except tf.errors.InvalidArgumentError as error:
            found["errors"].append(error.message)
print(json.dumps(answers))
"""
PAIR = kgzoo.load_dataset()
LEFT, RIGHT = PAIR.left.entities, PAIR.right.entities[:7]


def fit(name, out, **options):
    spec = MODELS[name]
    recipe = "fast" if "fast" in spec.recipes else None
    settings = {"epochs": EPOCHS[name], **LIGHTER.get(name, {})} if spec.trains else {}
    return kgzoo.fit(name, out=out, recipe=recipe, settings=settings, progress=False, **options)


def models_using(fixture, request):
    here = (item for item in request.session.items if item.module is request.module)
    return {item.callspec.params["name"] for item in here if fixture in item.fixturenames}


@pytest.fixture(scope="module")
def exported(request):
    """The models whose export is to be tested. Writing and loading one takes longer than its training."""
    return models_using("served", request)


@pytest.fixture(scope="module")
def runs(exported, request, tmp_path_factory):
    """A run of each model that a selected test asks for."""
    wanted = models_using("runs", request)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KGZOO_CACHE", str(tmp_path_factory.mktemp("cache")))
        made = {name: fit(name, tmp_path_factory.mktemp(name)) for name in sorted(exported)}
        patch.setattr("kgzoo.zoo.runs.export.export", lambda *_: None)
        return made | {name: fit(name, tmp_path_factory.mktemp(name)) for name in sorted(wanted - exported)}


@pytest.fixture(scope="module")
def served(runs, exported):
    requests = [(str(runs[name].path / "saved_model"), LEFT, RIGHT) for name in exported]
    process = subprocess.run(
        [sys.executable, "-c", SERVE], input=json.dumps(requests), capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr
    return dict(zip(exported, json.loads(process.stdout).values(), strict=True))


@pytest.mark.parametrize("name", MODELS)
def test_it_learns_and_evaluate_repeats_its_scores(runs, name):
    assert MODELS[name].citation
    assert runs[name].result["hits@1"] > (0.08 if name in BASELINES else 0.5)  # Chance is 0.005.
    assert kgzoo.evaluate(runs[name].path) == runs[name].result


@pytest.mark.parametrize("name", slow_but(MODELS, *MAIN_MODELS))
def test_its_saved_model_answers_alike_without_kgzoo(runs, served, name):
    run, answer = kgzoo.load(runs[name].path), served[name]
    assert_array_equal(np.float32(answer["embed"]), run.embed(RIGHT, "right"))
    if (run.path / "checkpoint.npz").exists():
        assert_allclose(answer["encode"], answer["embed"], atol=1e-4)
    matches = run.predict(LEFT, top_k=4)
    scores = np.array([[match.score for match in row] for row in matches])
    assert_allclose(answer["scores"], scores[:, :3], atol=1e-4, rtol=1e-4)
    untied = np.flatnonzero((np.diff(scores) < -1e-4).all(1))
    assert len(untied) > 20
    for row in untied:
        assert answer["candidates"][row] == [match.entity for match in matches[row][:3]]
    assert answer["all"] == [1, len(PAIR.right)]


@pytest.mark.parametrize("name", slow_but(MODELS, *MAIN_MODELS))
def test_its_saved_model_refuses_unknown_entities(served, name):
    unknown, wrong_side, no_side, unmatched = served[name]["errors"]
    assert "Unknown entity in the left graph:] [nobody]" in unknown
    assert "Unknown entity in the right graph" in wrong_side
    assert "side must be left or right" in no_side
    assert "nobody" in unmatched


@pytest.mark.parametrize("name", slow_but(MODELS, *MAIN_MODELS))
def test_it_resumes_to_the_same_result(runs, name, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    epochs = []
    near_end = runs[name].model().epochs - 5 if MODELS[name].trains else None
    stop = keras.callbacks.LambdaCallback(on_epoch_begin=lambda epoch, _: epoch == near_end and interrupt())
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("kgzoo.zoo.runs.export.export", interrupt)  # For models that take no step.
        fit(name, tmp_path / "run", callbacks=[stop], checkpoint_seconds=0)
    with pytest.raises(kgzoo.KgzooError, match="did not finish"):
        kgzoo.load(tmp_path / "run")
    count = keras.callbacks.LambdaCallback(on_epoch_begin=lambda epoch, _: epochs.append(epoch))
    monkeypatch.setattr("kgzoo.zoo.runs.export.export", lambda *_: None)  # It is slow, and tested above.
    resumed = fit(name, tmp_path / "run", callbacks=[count], resume=True)
    assert epochs[:1] == ([near_end] if MODELS[name].trains else [])
    assert_array_equal(resumed.embed(LEFT), runs[name].embed(LEFT))


@pytest.mark.parametrize("name", slow_but(TWO_FORMS, *MAIN_MODELS))
def test_a_source_form_learns_and_resumes_to_the_same_result(name, monkeypatch):
    def interrupt(epoch, _):
        if epoch == 27:
            raise KeyboardInterrupt

    monkeypatch.setattr("kgzoo.zoo.runs.export.export", lambda *_: None)
    options = {"settings": {"epochs": 30, "width": 64}, "progress": False}
    whole = kgzoo.fit(name, out="whole", **options)
    assert whole.record.settings["form"] == "source"
    assert whole.result["hits@1"] > 0.04  # Chance is 0.005, and these schedules are cut short.
    assert ("self-training" in whole.result["uses"]) == (name == "alinet")
    stop = keras.callbacks.LambdaCallback(on_epoch_begin=interrupt)
    with pytest.raises(KeyboardInterrupt):
        kgzoo.fit(name, callbacks=[stop], checkpoint_seconds=0, **options)
    assert_array_equal(kgzoo.fit(name, resume=True, **options).embed(LEFT), whole.embed(LEFT))


@pytest.mark.parametrize("name", TWO_FORMS)
def test_a_run_from_when_the_short_recipe_was_called_paper_keeps_it(runs, name):
    path = shutil.copytree(runs[name].path, Path("run")) / "kgzoo.json"
    stored = json.loads(path.read_text()) | {"recipe": "paper", "format_version": 1}
    stored["settings"] = {k: v for k, v in stored["settings"].items() if k not in ("form", "own_matches")}
    path.write_text(json.dumps(stored))
    resumed = kgzoo.fit(name, out="run", settings={"epochs": EPOCHS[name]}, resume=True)
    assert resumed.result | {"run": ""} == runs[name].result | {"run": ""}
    assert_allclose(resumed.model()(np.arange(len(LEFT))), runs[name].embed(LEFT), atol=1e-4)


def test_a_saved_model_ranks_by_l2_as_its_run_does():
    run = kgzoo.fit("names-only", settings={"metric": "l2"})
    served = tf.saved_model.load(run.path / "saved_model")
    found = served.signatures["match"](entities=tf.constant(LEFT[:5]), k=tf.constant(3))["scores"]
    distances = cdist(run.embed(LEFT[:5]), run.embed(PAIR.right.entities, "right"))
    assert_allclose(found, -np.sort(distances)[:, :3], atol=1e-4)
    predicted = [[match.score for match in row] for row in run.predict(LEFT[:5], top_k=3)]
    assert_allclose(predicted, found, atol=2e-3)
