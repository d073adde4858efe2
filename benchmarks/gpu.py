"""Check that a GPU agrees with the CPU, and time both. It needs kgzoo's extra [gpu].

Usage: python benchmarks/gpu.py [--dataset NAME] [--epochs N] [MODEL...]

Each model is trained once with the GPU hidden and once with it. Before that, one loss is computed with
dropout off, since the two paths draw other masks. The exit status is 1 if anything disagrees.
"""

import argparse
import json
import os
import sys
import time

from measure import timed

import kgzoo
from kgzoo.evaluation.ranks import measure
from kgzoo.models import MODELS

LOSS_TOLERANCE, HITS_TOLERANCE = 1e-3, 0.02


def try_model(name: str, dataset: str, epochs: int) -> dict:
    spec, pair = MODELS[name], kgzoo.load_dataset(dataset)
    options = {"recipe": spec.fastest_recipe}
    undropped = {"dropout": 0} if hasattr(spec.settings(None, {}), "dropout") else {}
    first = kgzoo.build(name, pair, **options, settings=undropped).fit(epochs=1, verbose=0)
    model, began = kgzoo.build(name, pair, **options, settings={"epochs": epochs}), time.perf_counter()
    model.fit(verbose=0)
    hits = measure(model.embeddings(), pair, spec.decoder, "test")["hits@1"]
    seconds = time.perf_counter() - began
    return {"device": model.device, "loss": first.history["loss"][0], "hits@1": hits, "seconds": seconds}


def compare(name: str, options: list[str]) -> bool:
    command = [sys.executable, __file__, name, *options, "--here"]
    gpu = timed(command)
    if gpu["device"] != "GPU":
        sys.exit("TensorFlow sees no GPU. Install kgzoo with its extra [gpu], and check the driver.")
    cpu = timed(command, environment=os.environ | {"CUDA_VISIBLE_DEVICES": ""})
    agrees = abs(gpu["loss"] / cpu["loss"] - 1) < LOSS_TOLERANCE
    agrees &= abs(gpu["hits@1"] - cpu["hits@1"]) < HITS_TOLERANCE
    figures = (f"{key} {cpu[key]:.4f} / {gpu[key]:.4f}" for key in ("loss", "hits@1", "seconds"))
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
