"""Train and score every bundle that xla_bundle.py wrote, on JAX's first device. It needs only JAX and NumPy.

Usage: python benchmarks/xla_train.py FOLDER RESULTS.json [--only PATTERN]

Each result is added to the file as it comes. The exit status is 1 if a run fails, or if its first loss is
not that of the CPU's kernels.
"""

import argparse
import json
import re
import resource
import subprocess
import sys
import time
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import xla_decoders as decoders
from jax.extend.backend import get_backend, get_compile_options

LOSS_TOLERANCE = 2e-3
"""A GPU multiplies matrices to three digits."""


def take_input(bundle: dict[str, np.ndarray], number: int) -> np.ndarray:
    """It undoes `xla_bundle.packed`."""
    if (planes := bundle.pop(f"packed input {number}", None)) is None:
        return bundle.pop(f"input {number}")
    return planes.T.copy().view("<u4").ravel().cumsum(dtype=np.uint32)


class Trainer:
    """`state` holds the programs' inputs: the weights, the optimiser's state, the links and the edges."""

    def __init__(self, bundle: dict[str, np.ndarray]) -> None:
        self.bundle, self.plan, self.device = bundle, json.loads(bundle["plan"].item()), jax.devices()[0]
        self.state = [jax.device_put(take_input(bundle, number)) for number in range(self.plan["inputs"])]
        options = get_compile_options(num_replicas=1, num_partitions=1)
        self.programs = {
            title: get_backend().compile_and_load(bundle[title].tobytes(), [self.device], options)
            for title in self.plan["programs"]
        }
        self.run("start")

    def run(self, title: str) -> jax.Array:
        """The program's first result. Its others update the state."""
        program = self.plan["programs"][title]
        results = self.programs[title].execute([self.state[number] for number in program["inputs"]])
        for result, number in program["updates"]:
            self.state[number] = results[result]
        return jax.block_until_ready(results)[0]

    def self_train(self, decoder: str, table: int, count: int) -> None:
        """As `SelfTraining` does."""
        links = np.array(self.state[table])
        known = links[: int(self.state[count])] if decoder == "csls" else self.bundle["seeds"]
        left, right = (np.setdiff1d(self.bundle[side], known) for side in ("left", "right"))
        if len(left) and len(right):
            vectors = self.run("vectors")
            rows, columns = decoders.sure_matches(decoder, vectors[left], vectors[right])
            chosen = np.r_[known, np.c_[left[rows], right[columns]]]
            links[: len(chosen)] = chosen
            self.state[table], self.state[count] = jnp.asarray(links), jnp.asarray(np.int64(len(chosen)))

    def refresh_negatives(self, table: int) -> None:
        """As `RefreshNegatives` does."""
        vectors, nearest = self.run("vectors"), self.state[table]
        for pool in (self.bundle["left negatives"], self.bundle["right negatives"]):
            nearest = nearest.at[pool].set(pool[decoders.nearest_others(vectors[pool], nearest.shape[1])])
        self.state[table] = nearest

    def held_out_mrr(self) -> float:
        """As `ContextualAligner.held_out_mrr` does."""
        links, right = self.bundle["held out"], self.bundle["held-out candidates"]
        return self.scores(self.run("hidden vectors"), links, np.unique(links[:, 0]), right)["mrr"]

    def scores(self, vectors: jax.Array, links: np.ndarray, left: np.ndarray, right: np.ndarray) -> dict:
        rows, columns = np.searchsorted(left, links[:, 0]), np.searchsorted(right, links[:, 1])
        ranks = decoders.ranks(self.plan["ranking"], vectors[left], vectors[right], rows, columns)
        return {"hits@1": (ranks <= 1).mean(), "hits@10": (ranks <= 10).mean(), "mrr": (1 / ranks).mean()}

    def train(self) -> tuple[list[float], list[float]]:
        """Each step's loss and seconds."""
        schedule, epochs, losses, seconds = self.plan["schedule"], self.plan["epochs"], [], []
        rounds, negatives, stopping = map(schedule.get, ("self-training", "negatives", "stopping"))
        best_mrr, best_epoch, best_state = -1.0, 0, None
        for epoch in range(epochs):
            if rounds and epoch in rounds["epochs"]:
                self.self_train(rounds["decoder"], rounds["table"], rounds["count"])
            if negatives and epoch in negatives["epochs"]:
                self.refresh_negatives(negatives["table"])
            for number in self.plan["metrics"]:  # Keras resets them before each epoch.
                self.state[number] = jnp.zeros_like(self.state[number])
            began = time.perf_counter()
            losses.append(float(self.run("step")))
            seconds.append(time.perf_counter() - began)
            if stopping and ((epoch + 1) % stopping["every"] == 0 or epoch + 1 == epochs):
                if (mrr := self.held_out_mrr()) > best_mrr:
                    best_mrr, best_epoch, best_state = mrr, epoch, list(map(jnp.copy, self.state))
                if epoch - best_epoch >= stopping["patience"]:
                    break
        self.state = best_state or self.state
        return losses, seconds

    def peak_bytes(self) -> int:
        """The device's own count. A CPU has none, so there it is the whole process's."""
        if statistics := self.device.memory_stats():
            return statistics["peak_bytes_in_use"]
        return 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def train_one(path: Path) -> dict:
    jax.config.update("jax_enable_x64", True)  # Links have 64 bits.
    jax.config.update("jax_default_matmul_precision", "highest")  # For ranks. The step sets its own.
    began = time.perf_counter()
    trainer = Trainer(dict(np.load(path)))
    compiled = time.perf_counter()
    losses, seconds = trainer.train()
    result = trainer.plan["run"] | {
        "device": trainer.device.device_kind,
        "jax": jax.__version__,
        "steps": len(losses),
        "first_loss": losses[0],
        "last_loss": losses[-1],
        "compile_seconds": round(compiled - began, 1),
        "train_seconds": round(time.perf_counter() - compiled, 1),
        "seconds_per_step": round(float(np.median(seconds)), 4),
        "peak_gib": round(trainer.peak_bytes() / 2**30, 2),
    }
    if rounds := trainer.plan["schedule"].get("self-training"):
        result["last_links"] = int(trainer.state[rounds["count"]])
    return result | trainer.scores(
        trainer.run("vectors"), *map(trainer.bundle.get, ("test", "left", "right"))
    )


def train_all(paths: list[Path], results: Path) -> bool:
    """Each in a process of its own, so that it has its own peak of memory and its failure spares the rest."""
    is_right = bool(paths)
    for path in paths:
        process = subprocess.run(
            [sys.executable, __file__, path, results], stdout=subprocess.PIPE, check=False
        )
        if process.returncode:
            print(f"{path} failed.", flush=True)
            is_right = False
            continue
        result = json.loads(process.stdout)
        is_right &= abs(result["first_loss"] / result["cpu_first_loss"] - 1) < LOSS_TOLERANCE
        rows = json.loads(results.read_text()) if results.exists() else {}
        rows["{model} {recipe} {dataset}, {device}".format_map(result)] = result
        lines = (f"{json.dumps(title)}: {json.dumps(row)}" for title, row in sorted(rows.items()))
        results.write_text("{\n" + ",\n".join(lines) + "\n}\n")
        print(result, flush=True)
    return is_right


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("bundles", type=Path, help="a folder, or one bundle whose result is only printed")
    parser.add_argument("results", type=Path)
    parser.add_argument("--only", default="", help="a pattern of the bundles' names")
    given = parser.parse_args()
    if given.bundles.is_file():
        print(json.dumps(train_one(given.bundles)))
    else:
        chosen = [path for path in sorted(given.bundles.glob("*.npz")) if re.search(given.only, path.name)]
        sys.exit(not train_all(chosen, given.results))
