import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import tensorflow as tf
from numpy.testing import assert_array_equal
from test_data import IDS

import kgzoo
from kgzoo.files import claimed

KGZOO = Path(sys.executable).with_name("kgzoo")
QUICK = ["rrea-basic", "--recipe", "fast", "--set", "epochs=10", "--set", "width=16"]


@pytest.fixture(scope="module")
def finished(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cli")
    cli("datasets", "generate", folder / "my data", "--size", 150)
    return cli.json("fit", *QUICK, "--dataset", folder / "my data", "--out", folder / "run"), folder


@pytest.fixture
def run(finished, tmp_path):
    return shutil.copytree(finished[1] / "run", tmp_path / "run")


def test_fit_and_evaluate_print_the_contracted_keys(cli, finished):
    result, folder = finished
    labels = {
        "model": "rrea-basic",
        "dataset": "my data",
        "recipe": "fast",
        "decoder": "csls",
        "candidates": "test",
    }
    assert labels.items() <= result.items()
    assert result["queries"] == 95
    assert 0 < result["hits@1"] < result["mrr"] < result["hits@10"] <= 1
    assert cli.json("evaluate", folder / "run") == result
    other = cli.json("evaluate", folder / "run", "--decoder", "sinkhorn", "--candidates", "all")
    assert other["uses"] == ["seed links", "one-to-one decoding"]
    assert other["candidate_count"] == 110
    assert f"{result['hits@1']:.4f}" in cli("evaluate", folder / "run")


def test_predict_answers_from_either_side_and_helps_with_unknown_entities(cli, finished, run):
    pair = kgzoo.load_dataset(finished[1] / "my data")
    left, right = (pair.entities[end] for end in pair.train[0])
    (answer,) = cli.json("predict", run, left, "--top-k", 3)["predictions"]
    assert [len(answer["candidates"]), answer["candidates"][0]["entity"]] == [3, right]
    assert left in cli("predict", run, right, "--side", "right", "--top-k", 1)
    assert f"Did you mean {left!r}" in cli.error("predict", run, left + "x")
    assert "--side right" in cli.error("predict", run, right)


def test_other_data_is_refused_but_moved_data_is_not(cli, finished, run, tmp_path):
    message = cli.error("evaluate", run, "--dataset", "demo")
    assert "fingerprint of the data" in message
    assert "kgzoo fit rrea-basic --dataset demo" in message
    moved = shutil.copytree(finished[1] / "my data", tmp_path / "moved")
    assert cli.json("evaluate", run, "--dataset", moved)["hits@1"] == finished[0]["hits@1"]
    (moved / "sup_ent_ids").unlink()
    assert "fingerprint of the split" in cli.error("evaluate", run, "--dataset", moved)


def test_nothing_is_overwritten_unasked(cli, finished, run, write):
    again = ["fit", *QUICK, "--dataset", finished[1] / "my data", "--out", run]
    before = (run / "kgzoo.json").read_bytes()
    assert "--overwrite" in cli.error(*again)
    assert "width 16, not 8" in cli.error(*again, "--resume", "--set", "width=8")
    assert "not valid" in cli.error(*again, "--overwrite", "--set", "width=0")
    assert cli.json(*again, "--resume")["mrr"] == finished[0]["mrr"]
    assert (run / "kgzoo.json").read_bytes() == before
    assert "other than a kgzoo run" in cli.error(
        "fit", *QUICK, "--out", write({"thesis": "x"}), "--overwrite"
    )
    (run / "notes").write_text("mine")
    cli(*again, "--overwrite", "--set", "width=8")
    assert kgzoo.load(run).record.settings["width"] == 8
    assert (run / "notes").read_text() == "mine"


def test_damaged_and_newer_runs_are_noticed(cli, run):
    (run / "answers.npz").write_bytes((run / "answers.npz").read_bytes()[:-200])
    assert "answers.npz is missing or damaged" in cli.error("evaluate", run)
    (run / "kgzoo.json").write_text('{"format_version": 99}')
    assert "newer kgzoo" in cli.error("evaluate", run)
    (run / "kgzoo.json").write_text("{")
    assert "damaged" in cli.error("evaluate", run)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fit rrea-smei", "Did you mean 'rrea-semi'"),
        ("fit rrea-semi --dataset zh-en", "Did you mean 'zh_en'"),
        ("fit rrea-semi --dataset no/such", "is not a folder"),
        ("fit rrea-semi --set epocs=3", "Did you mean 'epochs'"),
        ("fit rrea-semi --set epochs=many", "epochs=many is not valid"),
        ("fit rrea-semi --set dropout=nan", "dropout=nan is not valid"),
        ("fit rrea-semi --set epochs", "KEY=VALUE"),
        ("fit rrea-semi --recipe quick", "paper, fast"),
        ("fit rrea-semi --train-ratio 0", "needs seed links"),
        ("fit rrea-semi --train-ratio 1 --candidates test", "--candidates all"),
        ("evaluate nowhere", "not a run folder"),
    ],
)
def test_mistakes_get_a_remedy_and_leave_nothing(cli, arguments, message):
    assert message in cli.error(*arguments.split())
    assert not Path("runs").exists()


def test_data_without_test_links_trains_and_says_it_has_no_scores(cli, write):
    result = cli.json(
        "fit", "rrea-semi", "--set", "epochs=2", "--dataset", write(IDS | {"ref_ent_ids": None})
    )
    assert (result["candidates"], result["queries"], result["hits@1"]) == ("all", 0, None)
    assert "no test links" in cli.error("evaluate", "runs/rrea-semi-pair")


@pytest.mark.parametrize("recipe", ["paper", "fast"])
def test_a_diverged_run_stops_with_a_message(cli, recipe):
    assert "NaN" in cli.error(
        "fit", *QUICK, "--recipe", recipe, "--set", "learning_rate=1e38", "--out", "run"
    )
    assert not json.loads(Path("run/kgzoo.json").read_text())["finished"]
    assert not Path("run/saved_model").exists()


def test_commands_that_do_not_train_do_not_import_tensorflow(finished, run):
    entity = kgzoo.load_dataset(finished[1] / "my data").left.entities[0]
    commands = [["models"], ["models", "rrea-semi"], ["datasets"], ["datasets", "info", "demo"]]
    commands += [["evaluate", str(run)], ["predict", str(run), entity]]
    program = (
        "import sys; from kgzoo_cli.main import main\n"
        f"for command in {commands}: main(command, standalone_mode=False)\n"
        "assert 'tensorflow' not in sys.modules"
    )
    output = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    assert all(
        word in output
        for word in ("rrea-basic", "learning_rate", "dwy_wd", "triples", "checksum", "Hits@1", entity)
    )


@pytest.mark.parametrize(
    "how", [signal.SIGINT, pytest.param(signal.SIGKILL, marks=pytest.mark.slow)], ids=["ctrl-c", "kill"]
)
def test_a_stopped_process_resumes_to_the_unbroken_result(cli, how):
    options = ["fit", "rrea-semi", "--set", "epochs=30", "--set", "width=16", "--checkpoint-seconds", "0"]
    process = subprocess.Popen(
        [KGZOO, *options, "--out", "stopped"],
        stderr=subprocess.PIPE,
        text=True,
        env={key: value for key, value in os.environ.items() if not key.startswith("TF_")},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not Path("stopped/checkpoint.npz").exists() and process.poll() is None:
        time.sleep(0.01)
    process.send_signal(how)
    errors = process.communicate()[1]
    assert errors.startswith("rrea-semi (paper recipe) on demo (generated data)")
    assert "Traceback" not in errors
    assert how == signal.SIGKILL or "--resume" in errors
    assert "did not finish" in cli.error("evaluate", "stopped")
    resumed = cli.json(*options, "--out", "stopped", "--resume")
    assert resumed == cli.json(*options[:-2], "--out", "whole") | {"run": "stopped"}
    assert sorted(os.listdir("stopped")) == ["answers.npz", "checkpoint.npz", "kgzoo.json", "saved_model"]


def test_a_second_run_on_one_folder_is_refused(cli, finished, run):
    with claimed(run):
        assert "Another run is writing" in cli.error("fit", *QUICK, "--out", run, "--overwrite")
    assert cli.json("evaluate", run)["mrr"] == finished[0]["mrr"]


@pytest.mark.parametrize("part", ["answers.npz", "checkpoint.npz", "saved_model/1/saved_model.pb"])
def test_resume_repairs_a_finished_run(cli, finished, run, part):
    (run / part).unlink()
    repaired = cli.json("fit", *QUICK, "--dataset", finished[1] / "my data", "--out", run, "--resume")
    assert (run / part).is_file()
    assert repaired == finished[0] | {"run": str(run)}


def test_an_export_has_what_tensorflow_serving_needs_to_batch(finished, run):
    left = kgzoo.load_dataset(finished[1] / "my data").left.entities[0]
    served = tf.saved_model.load(run / "saved_model" / "1")
    batch = {
        name: served.signatures[name](tf.constant(["nobody", left]))
        for name in ("serving_default", "embed_left")
    }
    assert {len(output) for answer in batch.values() for output in answer.values()} == {2}
    matches = kgzoo.load(run).predict([left], 10)[0]
    assert batch["serving_default"]["known"].numpy().tolist() == [False, True]
    assert batch["serving_default"]["candidates"].numpy().tolist() == [
        [b""] * 10,
        [m.entity.encode() for m in matches],
    ]
    assert_array_equal(batch["embed_left"]["embeddings"], kgzoo.load(run).embed([left] * 2) * [[0], [1]])
    assert not served.signatures["embed_right"](tf.constant([left]))["known"][0]


def test_it_runs_where_no_compiled_kernel_can_be_kept():
    """numba then finds no folder for its cache, as in a read-only container."""
    script = (
        "import logging, numba, numpy as np; numba.core.caching.CacheImpl._locator_classes = []; "
        "from kgzoo.compute.kernels.consensus import pair_products; logging.basicConfig(level='INFO'); "
        "print(pair_products(np.ones((2, 3), 'f'), np.array([[0], [1]])))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout == "[3.]\n"
    assert done.stderr.count("Compiling kernels") == 1 and "NUMBA_CACHE_DIR" in done.stderr


@pytest.mark.skipif(not Path("/dev/stdin").exists(), reason="there is no path for standard input")
def test_links_to_score_may_come_through_a_pipe():
    Path("true.tsv").write_text("a\tb\n")
    command = [Path(sys.executable).with_name("kgzoo"), "score", "/dev/stdin", "true.tsv", "--json"]
    assert json.loads(subprocess.check_output(command, input=b"a\tb\n"))["f1"] == 1


def test_a_misspelt_command_gets_a_guess(cli):
    assert "Did you mean 'fit'" in cli.error("fti")


def test_importing_kgzoo_and_asking_for_help_load_no_heavy_library():
    code = (
        "import sys, kgzoo_cli.main as cli; cli.main(['--help'], standalone_mode=False); print(*sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "Train a model" in output
    assert {"numpy", "scipy", "numba", "pyarrow", "pydantic"}.isdisjoint(output.split())


@pytest.mark.slow
@pytest.mark.parametrize("name", kgzoo.__all__)
def test_a_public_name_can_be_the_first_that_a_program_imports(name):
    subprocess.run([sys.executable, "-c", f"from kgzoo import {name}"], check=True)


def test_a_missing_extra_is_named_before_any_work(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorboard", None)
    assert "extra [analysis]" in cli.error("fit", "rrea-basic", "--tensorboard", "logs", "--out", "run")
    assert not Path("run").exists()


@pytest.mark.parametrize(
    ("call", "is_tuned"),
    [("kgzoo.build('rrea-basic')", False), ("main(['fit', 'rrea-basic', '--out', 'run'])", True)],
)
def test_the_command_tunes_the_allocator_and_the_library_does_not(call, is_tuned):
    script = (
        "import os, kgzoo.runtime; from kgzoo_cli.main import main; "
        f"kgzoo.runtime._reuse_large_blocks = lambda: os._exit(7); {call}"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == (7 if is_tuned else 0)
