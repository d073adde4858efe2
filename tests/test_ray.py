"""On a real Ray cluster of two nodes, both on loopback, with its authentication on."""

import os
import secrets
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from records import address_books

import kgzoo
from kgzoo import shards
from kgzoo.kernels import consensus
from kgzoo.search import score_matrix

VALUES = ["name", "phone", "street", "town", "fullName", "tel", "line", "city"]


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # Binds to loopback, on Linux too.
        patch.setenv("RAY_AUTH_MODE", "token")
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
        patch.setenv("KGZOO_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("KGZOO_MIRROR", "http://127.0.0.1:9")
        # That server asks cloud metadata addresses where it runs, even with reporting off.
        patch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
        from ray.cluster_utils import Cluster

        node = {"num_cpus": 1, "num_gpus": 0, "node_ip_address": "127.0.0.1", "object_store_memory": 2**27}
        nodes = Cluster(initialize_head=True, head_node_args={**node, "include_dashboard": False})
        nodes.add_node(**node)
        yield nodes.address
        nodes.shutdown()


def test_links_are_those_of_one_process_even_if_a_worker_is_killed(address, monkeypatch, tmp_path):
    monkeypatch.setattr(shards, "SHARD_ROWS", 200)
    monkeypatch.setattr(score_matrix, "EXACT_CELLS", 0)
    monkeypatch.setattr("kgzoo.linking.solver.TRIAL_ENTITIES", 0)
    left, right, links = address_books()
    alone = kgzoo.align(left, right, seeds=links[:45], values=VALUES)
    real, killed, seen = consensus._compare_shard, tmp_path / "killed", tmp_path / "nodes"
    seen.mkdir()

    def dying(*arguments):
        import ray

        (seen / ray.get_runtime_context().get_node_id()).touch()
        if not killed.exists():
            killed.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return real(*arguments)

    monkeypatch.setattr(consensus, "_compare_shard", dying)
    spread = kgzoo.align(left, right, seeds=links[:45], values=VALUES, ray=address)
    assert killed.exists() and len(list(seen.iterdir())) == 2
    assert spread.summary["approximate"] and spread.summary["new_links"] > 100
    assert spread.links == alone.links


@pytest.mark.slow
def test_a_benchmark_spreads_its_runs(address, cli):
    (row,) = cli.json("benchmark", "concord-lite", "--seeds", 2, "--ray", address)["rows"]
    hits = [cli.json("fit", "concord-lite", "--seed", seed, "--overwrite")["hits@1"] for seed in (0, 1)]
    assert row["hits@1_mean"] == pytest.approx(np.mean(hits))
    assert len(list(Path("runs/benchmark/results").iterdir())) == 2


def test_a_wrong_token_gets_a_message(address, write):
    table = write({"people.csv": "id,name\n1,Ada\n"}) / "people.csv"
    command = [Path(sys.executable).with_name("kgzoo"), "align", table, table, "--out", "links.tsv"]
    environment = os.environ | {"RAY_AUTH_TOKEN": "wrong"}
    done = subprocess.run([*command, "--ray", address], env=environment, capture_output=True, text=True)
    assert done.returncode == 1 and "asks for its token" in done.stderr and "Traceback" not in done.stderr
