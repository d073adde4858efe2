import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

import kgzoo
from kgzoo.zoo.datasets import catalog
from kgzoo.zoo.runs import pretrained

ROOT = Path(__file__).parents[1]
MANIFEST = pretrained.manifest()
ON_DEMO = [name for name in MANIFEST if name.endswith("-demo")]


@pytest.fixture(autouse=True)
def no_training(monkeypatch):
    monkeypatch.setattr("kgzoo.training.aligner.Aligner.fit", None)


@pytest.mark.parametrize("name", ON_DEMO)
def test_a_demo_model_gives_its_cards_scores_and_its_saved_model_agrees(name, cli):
    assert cli.json("evaluate", name)["hits@1"] == pytest.approx(MANIFEST[name]["hits@1"])
    entities = kgzoo.load_dataset().left.entities[:5]
    served = tf.saved_model.load(pretrained.shelf() / name / "saved_model")
    found = served.signatures["encode"](entities=tf.constant(entities), side=tf.constant("left"))
    assert_allclose(found["embeddings"], kgzoo.load(name).embed(entities), atol=1e-4)


def signatures_of_the_manual():
    page = (ROOT / "docs" / "serving.md").read_text("utf-8")
    return {name for cell in re.findall(r"(?m)^\| (`.*?) \|", page) for name in re.findall(r"`(\w+)`", cell)}


@pytest.mark.parametrize("name", ON_DEMO)
def test_a_shipped_saved_model_has_the_manuals_signatures_and_its_numbered_folder(name):
    folder, entity = pretrained.shelf() / name / "saved_model", kgzoo.load_dataset().left.entities[0]
    served = tf.saved_model.load(folder / "1").signatures
    assert set(served) == signatures_of_the_manual()
    answer = served["serving_default"](entities=tf.constant([entity, "nobody"]))
    assert answer["known"].numpy().tolist() == [True, False]
    assert answer["candidates"].shape == (2, 10)
    assert float(answer["scores"][0, 0]) == pytest.approx(
        kgzoo.load(name).predict([entity])[0][0].score, abs=1e-3
    )


def test_a_clone_that_converts_line_ends_leaves_the_pretrained_models_whole(monkeypatch):
    shutil.copytree(pretrained.shelf() / "rgcn-demo", "saved_models/rgcn-demo", symlinks=True)
    shutil.copy(pretrained.shelf() / "manifest.json", "saved_models")
    shutil.copy(ROOT / ".gitattributes", ".")
    for command in (
        "init -q",
        "add .",
        "-c core.autocrlf=true -c core.symlinks=false checkout-index --all --prefix=clone/",
    ):
        subprocess.run(["git", *command.split()], check=True)
    monkeypatch.setattr(pretrained, "shelf", lambda: Path("clone/saved_models"))
    assert pretrained.verified_folder("rgcn-demo").is_dir()


def test_a_lost_saved_model_is_named_with_its_remedy():
    run = kgzoo.load("rgcn-demo")
    shutil.rmtree(run.saved_model)
    with pytest.raises(kgzoo.KgzooError, match="saved_model is missing or damaged"):
        print(run.saved_model)


@pytest.mark.slow
def test_a_dbp15k_model_is_joined_with_its_data(real_data, cli):
    name = "rrea-semi-zh_en"
    assert cli.json("evaluate", name)["hits@1"] == pytest.approx(MANIFEST[name]["hits@1"], abs=3e-4)
    assert set(tf.saved_model.load(kgzoo.load(name).saved_model).signatures) == signatures_of_the_manual()
    (prediction,) = cli.json("predict", name, "http://zh.dbpedia.org/resource/德国")["predictions"]
    assert prediction["candidates"][0]["entity"] == "http://dbpedia.org/resource/Germany"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["caecgat-zh_en", "rrea-text-zh_en"])
def test_a_model_that_reads_names_is_joined_with_the_translations(name, real_data, monkeypatch):
    monkeypatch.setattr("kgzoo.zoo.runs.export.export", lambda *_: None)
    beside = kgzoo.load(name).result
    assert "translations" in beside["uses"]
    assert beside["all_candidates"]["hits@1"] == pytest.approx(MANIFEST[name]["hits@1"], abs=0.03)


def test_another_split_is_refused_before_and_after_first_use():
    for _ in range(2):
        with pytest.raises(kgzoo.KgzooError, match="fingerprint of the split"):
            kgzoo.evaluate("gcn-align-demo", kgzoo.load_dataset(seed=1))
        kgzoo.load("gcn-align-demo")


@pytest.mark.parametrize("file", ["weights.npz", "kgzoo.json", "saved_model/saved_model.pb"])
def test_a_damaged_file_is_noticed(file, cli, monkeypatch):
    shutil.copytree(pretrained.shelf() / "rgcn-demo", "shelf/rgcn-demo")
    shutil.copy(pretrained.shelf() / "manifest.json", "shelf")
    monkeypatch.setattr(pretrained, "shelf", lambda: Path("shelf"))
    with open(f"shelf/rgcn-demo/{file}", "r+b") as damaged:
        damaged.write(b"x")
    assert f"{Path(file)} is missing or damaged" in cli.error("evaluate", "rgcn-demo")


def test_the_shelf_is_listed_small_and_holds_no_benchmark_data(cli):
    listing = cli("models")
    for name, entry in MANIFEST.items():
        folder = pretrained.verified_folder(name)
        assert name in listing and f"{entry['hits@1']:.4f}" in (folder / "README.md").read_text("utf-8")
        if name not in ON_DEMO:
            assert set(entry["files"]) == {"kgzoo.json", "weights.npz"}
            assert entry["uncompacted_hits@1"] - entry["hits@1"] < 0.002
    shelf, matcher = (
        sum(path.lstat().st_size for path in folder.rglob("*"))
        for folder in (pretrained.shelf(), pretrained.shelf() / "matcher")
    )
    assert shelf - matcher < 45e6 and matcher < 1e6


def test_compact_weights_are_within_half_a_step(tmp_path):
    table, small = np.random.default_rng(0).normal(size=(200, 100)).astype("f"), np.float32([0.1, 7])
    table[0] = 0
    pretrained.save_weights([table, small], tmp_path / "w.npz")
    rounded, exact = pretrained.load_weights(tmp_path / "w.npz", [table, small])
    assert (np.abs(rounded - table) <= np.abs(table).max(1, keepdims=True) / 253).all()
    assert exact.tolist() == small.tolist()


def test_a_table_that_starts_from_the_data_is_stored_as_its_change_alone(tmp_path):
    start, change = np.random.default_rng(0).normal(size=(2, 200, 100)).astype("f")
    pretrained.save_weights([start + change / 10], tmp_path / "w.npz", {0: start})
    assert_allclose(*pretrained.load_weights(tmp_path / "w.npz", [start]), start + change / 10, atol=0.02)
    assert_allclose(*pretrained.load_weights(tmp_path / "w.npz", [0 * start]), change / 10, atol=0.02)


@pytest.mark.parametrize(
    "command",
    [
        "evaluate rrea-basic-demo",
        "fit concord-lite --dataset zh_en",
        "fit names-only --set name_encoder=words --set name_model=words.txt",
        "fit names-only --set name_encoder=multilingual --set name_model={encoder}",
    ],
)
def test_a_cache_that_cannot_be_written_is_named_with_its_remedy(command, cli, monkeypatch):
    Path("words.txt").write_text("ada 1 0\n")
    monkeypatch.setenv("KGZOO_CACHE", "words.txt/cache")
    encoder = Path(__file__).parent / "fixtures" / "encoders" / "bert"
    message = cli.error(*(word.format(encoder=encoder) for word in command.split()))
    assert "words.txt is not a writable folder. Set KGZOO_CACHE" in message


def test_translations_that_cannot_be_kept_name_that_remedy_too(monkeypatch):
    Path("file").touch()
    monkeypatch.setenv("KGZOO_CACHE", "file/cache")
    with pytest.raises(kgzoo.KgzooError, match=r"file is not a writable folder\. Set KGZOO_CACHE"):
        catalog._locate_translations("zh_en")
