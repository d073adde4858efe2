"""Write the bundles for a GPU machine that has JAX and no TensorFlow.

Usage: python benchmarks/xla_bundle.py FOLDER [--only PATTERN]
       python benchmarks/xla_train.py FOLDER benchmarks/results/xla.json    # on that machine

A bundle holds the step of `kgzoo fit --xla` as StableHLO, with its inputs and the recipe's schedule.
It holds the data set's edges and links too, so it is not to be committed.
"""

import argparse
import json
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from compiled_step import Program, training_step
from measure import commit
from scale import DATA, generated_dwy

import kgzoo
from kgzoo.layers import draws
from kgzoo.layers.stored import stored
from kgzoo.training import Aligner, NearestNegatives, RefreshNegatives, SelfTraining
from kgzoo.training.contextual import KeepBest

RUNS: dict[str, dict[str, Any]] = {
    "rrea-semi paper dwy_wd": {"settings": {"epochs": 200, "rounds": 2}},
    "rrea-semi paper zh_en": {},
    "rrea-semi fast zh_en": {},
    "caecgat paper zh_en": {"names": "translated"},
    **{f"{model} fast zh_en": {} for model in ("gcn-align", "mugnn", "rgcn")},
}
"""By model, recipe and data set, the further arguments of `kgzoo.build`. dwy_wd is generated."""
MAX_BYTES = 16_000_000
"""With a clone of kgzoo, any bundle then fits in 64 MiB."""
QUANTILES = 4096
_UPDATE = re.compile(r"parameter_number = (\d+) : i64}, output_index = array<i64: (\d+)>")


class Bundle:
    """Programs, which name their inputs by number, and the arrays behind those numbers."""

    def __init__(self) -> None:
        self.inputs: list[Any] = []
        self.programs: dict[str, dict] = {}
        self.arrays: dict[str, np.ndarray] = {}

    def number(self, given: Any) -> int:
        if not any(own is given for own in self.inputs):
            self.inputs.append(given)
        return [own is given for own in self.inputs].index(True)

    def add(self, title: str, program: Program) -> None:
        """`updates` says which result is the new value of which input."""
        text, inputs = program.text(), list(map(self.number, program.inputs()))
        updates = [(int(result), inputs[int(place)]) for place, result in _UPDATE.findall(text)]
        self.programs[title] = {"inputs": inputs, "updates": updates}
        self.arrays[title] = np.frombuffer(text.encode(), np.uint8)


def compiled(function: Callable[[], Any]) -> Program:
    return Program(tf.function(function, jit_compile=True, autograph=False))


def is_random(table: np.ndarray) -> bool:
    """A table that starts from the names, or as the identity, is mostly zeros, and is sent as it is."""
    return table.size > QUANTILES and np.count_nonzero(table) > 0.99 * table.size


def random_start(tables: list[tf.Variable]) -> Program:
    """Draws the tables anew from their own distributions. As numbers, they would not compress."""
    quantiles = [stored(np.quantile(table, (np.arange(QUANTILES) + 0.5) / QUANTILES)) for table in tables]

    def draw() -> tf.Tensor:
        for number, (table, values) in enumerate(zip(tables, quantiles, strict=True)):
            table.assign(values.take(draws.integers(table.shape, tf.constant([0, number]), QUANTILES)))
        return tf.constant(0)

    return compiled(draw)


def packed(ends: np.ndarray) -> np.ndarray:
    """[4, E] The bytes of the differences. Edges are sorted, so those compress far better than the ends."""
    return np.diff(ends, prepend=np.uint32(0)).astype("<u4").view(np.uint8).reshape(-1, 4).T.copy()


def describe_schedule(model: Aligner, bundle: Bundle) -> dict[str, dict]:
    """What xla_train.py needs to do the work of the model's callbacks. It knows those of the `RUNS`."""
    schedule: dict[str, dict] = {}
    for callback in model.schedule:
        if isinstance(callback, SelfTraining) and callback.decoder in ("csls", "sinkhorn"):
            schedule["self-training"] = {
                "epochs": [epoch for epoch in range(model.epochs) if epoch in callback.epochs],
                "decoder": callback.decoder,
                "table": bundle.number(model.links.table.value),
                "count": bundle.number(model.links.count.value),
            }
            bundle.arrays["seeds"] = callback.pair.train
        elif (
            isinstance(callback, RefreshNegatives)
            and type(negatives := callback.negatives) is NearestNegatives
            and negatives.metric == "cosine"
        ):
            schedule["negatives"] = {
                "epochs": [epoch for epoch in range(model.epochs) if epoch in callback.epochs],
                "table": bundle.number(negatives.nearest.value),
            }
            bundle.arrays["left negatives"], bundle.arrays["right negatives"] = negatives.pools
        elif isinstance(callback, KeepBest):
            schedule["stopping"] = {"every": callback.every, "patience": callback.patience}
            bundle.arrays["held out"] = model.held_out
            bundle.arrays["held-out candidates"] = np.union1d(callback.candidates, model.held_out[:, 1])
            bundle.add("hidden vectors", compiled(model.hidden_vectors))
        else:
            sys.exit(f"xla_train.py cannot do the work of this model's {type(callback).__name__}.")
    return schedule


def write(model: Aligner, path: Path) -> None:
    """For an untrained model from `kgzoo.build(…, xla=True)`. It gets the bundle's first weights."""
    job, bundle = model.job, Bundle()
    bundle.add("step", training_step(model))
    bundle.add("vectors", compiled(lambda: model(None, training=False)))
    tables = [weight.value for weight in model.trainable_weights if is_random(weight.numpy())]
    bundle.add("start", start := random_start(tables))
    plan = {
        "run": {"model": job.spec.name, "recipe": job.recipe, "dataset": job.pair.name, "commit": commit()},
        "epochs": model.epochs,
        "ranking": "csls" if job.spec.decoder == "csls" else model.metric,
        "schedule": describe_schedule(model, bundle),
        "programs": bundle.programs,
        "metrics": [bundle.number(variable.value) for variable in model.metrics_variables],
        "inputs": len(bundle.inputs),
    }
    for number, own in enumerate(bundle.inputs):
        values = np.zeros_like(own) if any(own is table for table in tables) else own.numpy()
        if values.dtype == np.uint32 and values.ndim == 1:
            bundle.arrays[f"packed input {number}"] = packed(values)
        else:
            bundle.arrays[f"input {number}"] = values
    bundle.arrays["test"], (bundle.arrays["left"], bundle.arrays["right"]) = job.pair.test, job.task.pools
    start.function()
    plan["run"]["cpu_first_loss"] = first_loss_on_cpu(model)
    np.savez_compressed(path, plan=json.dumps(plan), **bundle.arrays)
    if (size := path.stat().st_size) > MAX_BYTES:
        sys.exit(f"{path} has {size:,} bytes, which is over the limit of {MAX_BYTES:,}.")


def first_loss_on_cpu(model: Aligner) -> float:
    """By the fused kernels, which share no code with the compiled step. The model stays as it was."""
    variables = [*model.variables, *model.optimizer.variables]
    before = [variable.numpy() for variable in variables]
    model.use_xla(False)
    (loss,) = model.fit(epochs=1, verbose=0).history["loss"]
    model.use_xla(True)
    for variable, values in zip(variables, before, strict=True):
        variable.assign(values)
    return loss


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", help="a pattern of MODEL RECIPE DATASET")
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    for title, options in RUNS.items():
        if re.search(given.only, title):
            name, recipe, dataset = title.split()
            data = generated_dwy(DATA) if dataset == "dwy_wd" else dataset
            path = given.folder / f"{name}-{recipe}-{dataset}.npz"
            write(kgzoo.build(name, data, recipe=recipe, xla=True, **options), path)
            print(f"{path}: {path.stat().st_size:,} bytes", flush=True)
