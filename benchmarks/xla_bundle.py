"""Check the GPU path on a machine that has JAX and no TensorFlow. This half needs kgzoo.

Usage: python benchmarks/xla_bundle.py write MODEL BUNDLE.npz [--dataset NAME] [--epochs N]
       python benchmarks/xla_train.py BUNDLE.npz OUTCOME.npz     # on the other machine
       python benchmarks/xla_bundle.py score OUTCOME.npz

A bundle holds the model's training step as StableHLO, in the plain operations that a GPU runs, with its
first weights. `score` adds the outcome to benchmarks/results/xla.json.
"""

import argparse
import json
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tensorflow as tf
from measure import commit, record

import kgzoo
from kgzoo.evaluation.ranks import measure
from kgzoo.layers.backend import fused_kernels
from kgzoo.models import MODELS
from kgzoo.networks.baseline import REFRESH_EVERY
from kgzoo.search.embeddings import Embeddings
from kgzoo.training.contextual import KeepBest
from kgzoo.training.negatives import RefreshNegatives

MAX_BYTES = 50_000_000
"""A bundle must be easy to send."""


def write(name: str, dataset: str, epochs: int | None, path: Path) -> None:
    spec, pair = MODELS[name], kgzoo.load_dataset(dataset)
    settings = spec.settings(spec.fastest_recipe, {})
    if "self-training" in settings.uses():
        sys.exit(
            f"{name} decodes between its steps, which needs kgzoo. Choose a model without self-training."
        )
    names = "translated" if settings.reads_names() and dataset != "demo" else None
    model = kgzoo.build(name, pair, recipe=spec.fastest_recipe, names=names)
    model.optimizer.build(model.trainable_weights)
    state = [
        variable.value
        for variable in (*model.variables, *model.optimizer.variables, *model.metrics_variables)
    ]
    arrays = {f"state {number}": variable.numpy() for number, variable in enumerate(state)}
    places = {id(variable.handle): number for number, variable in enumerate(state)}
    plan = {"model": name, "dataset": dataset, "epochs": epochs or model.epochs, "commit": commit()}
    plan |= {"metric": model.metric, "state": len(state), "programs": {}}

    def add_program(title: str, function: Callable[[], list]) -> None:
        """Its arguments are the variables that it reads, and its first results are those of `function`."""
        compiled = tf.function(function, jit_compile=True, autograph=False)
        with fused_kernels(False):
            captured = compiled.get_concrete_function().captured_inputs
            text = compiled.experimental_get_compiler_ir()(stage="stablehlo")
        plan["programs"][title] = [places[id(handle)] for handle in captured]
        arrays[title] = np.frombuffer(text.encode(), np.uint8)

    def step() -> list:
        loss = model.train_step(tf.constant(0))["loss"]
        return [loss, *map(tf.identity, state)]

    add_program("step", step)
    add_program("vectors", lambda: [tf.concat(model.blocks(), 1)])
    for callback in model.schedule:
        if isinstance(callback, RefreshNegatives):
            plan["negatives"] = {
                "every": REFRESH_EVERY,
                "table": places[id(callback.negatives.nearest.value.handle)],
            }
            arrays["left seeds"], arrays["right seeds"] = callback.negatives.pools
        elif isinstance(callback, KeepBest):
            plan["stopping"] = {"every": callback.every, "patience": callback.patience}
            arrays["held out"] = model.held_out
            arrays["candidates"] = np.union1d(callback.candidates, model.held_out[:, 1])
            add_program("hidden vectors", lambda: model.encoder.blocks(hidden=tf.constant(model.held_out)))
    arrays["scored"] = np.concatenate(pair.pools("test"))
    np.savez_compressed(path, plan=json.dumps(plan), **arrays)
    if (size := path.stat().st_size) > MAX_BYTES:
        sys.exit(f"{path} has {size:,} bytes, which is over the limit of {MAX_BYTES:,}.")


def score(path: Path) -> dict:
    with np.load(path) as outcome:
        result, rows = json.loads(outcome["result"].item()), outcome["codes"] * outcome["scales"]
    pair = kgzoo.load_dataset(result["dataset"])
    vectors = np.zeros((pair.entity_count, rows.shape[1]), np.float32)
    vectors[np.concatenate(pair.pools("test"))] = rows
    scores = measure(Embeddings(vectors, result["metric"]), pair, MODELS[result["model"]].decoder, "test")
    return result | {key: scores[key] for key in ("hits@1", "hits@10", "mrr")}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    halves = parser.add_subparsers(dest="half", required=True)
    writing = halves.add_parser("write")
    writing.add_argument("model", choices=[name for name, spec in MODELS.items() if spec.trains])
    writing.add_argument("bundle", type=Path)
    writing.add_argument("--dataset", default="zh_en")
    writing.add_argument("--epochs", type=int, help="The default is the recipe's.")
    halves.add_parser("score").add_argument("outcome", type=Path)
    given = parser.parse_args()
    if given.half == "write":
        write(given.model, given.dataset, given.epochs, given.bundle)
    else:
        result = score(given.outcome)
        record("xla", "{model} on {dataset}, {device}".format_map(result), result)
        print(result)
