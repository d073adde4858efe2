"""The runs for a GPU machine that has kgzoo with its extra [gpu].

Usage: python benchmarks/gpu.py [--dataset NAME] [--epochs N] [MODEL...]

Each model is trained once with the GPU hidden and once with it. Both make the same random draws, so their
first losses must agree. Results go to benchmarks/results/gpu.json. The exit status is 1 if any disagree.
"""

import argparse
import json
import os
import sys
import time

from measure import record, timed

import kgzoo
from kgzoo.zoo.device import device_name, warn_of_unused_gpu
from kgzoo.zoo.registry import MODELS

LOSS_TOLERANCE, HITS_TOLERANCE = 2e-3, 0.02


def try_model(name: str, dataset: str, epochs: int) -> dict:
    warn_of_unused_gpu()
    model = kgzoo.build(name, dataset, recipe=MODELS[name].fastest_recipe, settings={"epochs": epochs})
    began = time.perf_counter()
    losses = model.fit(verbose=0).history["loss"]
    seconds = round(time.perf_counter() - began, 1)
    hits = kgzoo.evaluate(model)["hits@1"]
    return {"device": device_name(), "first_loss": losses[0], "hits@1": hits, "seconds": seconds}


def compare(name: str, options: list[str]) -> bool:
    command = [sys.executable, __file__, name, *options, "--here"]
    gpu = timed(command)
    if gpu["device"] == "CPU":
        sys.exit("TensorFlow sees no GPU.")
    cpu = timed(command, environment=os.environ | {"CUDA_VISIBLE_DEVICES": ""})
    agrees = abs(gpu["first_loss"] / cpu["first_loss"] - 1) < LOSS_TOLERANCE
    agrees &= abs(gpu["hits@1"] - cpu["hits@1"]) < HITS_TOLERANCE
    record("gpu", " ".join([name, *options]), {"gpu": gpu, "cpu": cpu, "agrees": agrees})
    figures = (f"{key} {cpu[key]:.4f} / {gpu[key]:.4f}" for key in ("first_loss", "hits@1", "seconds"))
    print(f"{name}, CPU / GPU:", ", ".join(figures), "agree" if agrees else "DISAGREE", flush=True)
    return agrees


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("models", nargs="*", default=[name for name, spec in MODELS.items() if spec.trains])
    parser.add_argument("--dataset", default="zh_en")
    parser.add_argument("--epochs", type=int, default=30)
    parser.add_argument("--here", action="store_true", help="train one model here, and print its figures")
    given = parser.parse_args()
    if given.here:
        print(json.dumps(try_model(given.models[0], given.dataset, given.epochs)))
    else:
        shared = ["--dataset", given.dataset, "--epochs", str(given.epochs)]
        verdicts = [compare(name, shared) for name in given.models]
        sys.exit(not all(verdicts))
