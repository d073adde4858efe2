"""Train from a bundle that xla_bundle.py wrote. This half needs only JAX and NumPy.

Usage: python benchmarks/xla_train.py BUNDLE.npz OUTCOME.npz

It runs on JAX's first device. The outcome holds the times, the peak memory and the test entities' vectors.
"""

import json
import resource
import sys
import time

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.backend import get_backend, get_compile_options

jax.config.update("jax_enable_x64", True)  # Entity numbers have 64 bits.
jax.config.update("jax_default_matmul_precision", "highest")


class Trainer:
    """`state` holds the model's and the optimiser's variables, which the programs read by their place."""

    def __init__(self, bundle: dict[str, np.ndarray]) -> None:
        self.bundle, self.plan, self.device = bundle, json.loads(bundle["plan"].item()), jax.devices()[0]
        self.state = [jax.device_put(bundle[f"state {number}"]) for number in range(self.plan["state"])]
        options = get_compile_options(num_replicas=1, num_partitions=1)
        self.programs = {
            title: get_backend().compile_and_load(bundle[title].tobytes(), [self.device], options)
            for title in self.plan["programs"]
        }

    def run(self, title: str) -> list[jax.Array]:
        return self.programs[title].execute([self.state[place] for place in self.plan["programs"][title]])

    def step(self) -> float:
        loss, *results = self.run("step")
        self.state = results[: len(self.state)]
        return float(loss)

    def refresh_negatives(self) -> None:
        """As `NearestNegatives.refresh` does among the ends of the seeds."""
        place, (vectors,) = self.plan["negatives"]["table"], self.run("vectors")
        table = self.state[place]
        for seeds in (self.bundle["left seeds"], self.bundle["right seeds"]):
            rows = vectors[seeds] / jnp.linalg.norm(vectors[seeds], axis=1, keepdims=True)
            _, nearest = jax.lax.top_k(rows @ rows.T, table.shape[1] + 1)
            table = table.at[seeds].set(jnp.asarray(seeds)[nearest[:, 1:]])
        self.state[place] = table

    def held_out_mrr(self) -> float:
        """As `ContextualAligner.held_out_mrr` does, by L1 distance."""
        (vectors,) = self.run("hidden vectors")
        held_out, candidates = self.bundle["held out"], self.bundle["candidates"]
        distances = _distances(vectors[held_out[:, 0]], vectors[candidates])
        true = distances[np.arange(len(held_out)), np.searchsorted(candidates, held_out[:, 1])]
        return float((1 / (distances <= true[:, None]).sum(1)).mean())

    def train(self) -> tuple[list[float], list[float]]:
        """Each step's loss and seconds."""
        negatives, stopping, epochs = (
            self.plan.get("negatives"),
            self.plan.get("stopping"),
            self.plan["epochs"],
        )
        losses, seconds = [], []
        best_mrr, best_epoch, best_state = -1.0, 0, None
        for epoch in range(epochs):
            if negatives and epoch % negatives["every"] == 0:
                self.refresh_negatives()
            began = time.perf_counter()
            losses.append(self.step())
            jax.block_until_ready(self.state)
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


@jax.jit
def _distances(left: jax.Array, right: jax.Array) -> jax.Array:
    return jax.lax.map(lambda row: jnp.abs(right - row).sum(1), left)


def main(bundle_path: str, outcome_path: str) -> None:
    began = time.perf_counter()
    trainer = Trainer(dict(np.load(bundle_path)))
    compiled = time.perf_counter()
    losses, seconds = trainer.train()
    result = {key: trainer.plan[key] for key in ("model", "dataset", "metric")} | {
        "bundle_commit": trainer.plan["commit"],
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
    vectors = np.asarray(trainer.run("vectors")[0])[trainer.bundle["scored"]]
    # One byte a number keeps the file small enough to send back.
    scales = np.abs(vectors).max(1, keepdims=True).clip(1e-12) / 127
    codes = np.round(vectors / scales).astype(np.int8)
    if trainer.device.platform != "cpu":
        # A GPU adds in no fixed order, so a second run from the same state may end elsewhere.
        result["last_loss_of_repeat"] = Trainer(trainer.bundle).train()[0][-1]
    np.savez_compressed(outcome_path, result=json.dumps(result), codes=codes, scales=scales)
    print(json.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
