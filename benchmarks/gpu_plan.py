"""Compile the step of `kgzoo fit --xla` for an H100, and record what XLA plans. It needs no GPU.

Usage: python benchmarks/gpu_plan.py JAX_PYTHON [--only PATTERN]

JAX_PYTHON is the interpreter of another environment, with `pip install "jax[cuda12]"`. The real data sets
are found as usual, and dwy_wd is generated. Results go to benchmarks/results/gpu-plan.json.
"""

import argparse
import json
import re
import resource
import sys
import tempfile
import time
from pathlib import Path

from measure import record, timed
from scale import DATA, generated_dwy

import kgzoo
from kgzoo.zoo.registry import MODELS

LARGE = [
    ("rrea-semi", "paper", "dwy_wd"),
    ("rrea-semi", "fast", "dwy_wd"),
    ("rrea-semi", "paper", "contea_fr_en"),
]


def steps() -> list[tuple[str, str, str]]:
    """The large ones, and on zh_en each trained model in each of its recipes that differ."""
    found = {
        (name, settings.model_dump_json()): (name, recipe, "zh_en")
        for name, spec in MODELS.items()
        for recipe, settings in spec.recipes.items()
        if spec.trains
    }
    return LARGE + list(found.values())


def write_step(name: str, recipe: str, dataset: str, path: Path) -> dict:
    """For a large data set, TensorFlow compiles the step too, as `fit` would on this machine."""
    names = "translated" if MODELS[name].recipes[recipe].reads_names() else None
    data = generated_dwy(DATA) if dataset == "dwy_wd" else dataset
    model = kgzoo.build(name, data, recipe=recipe, names=names, xla=True)
    from compiled_step import training_step

    began = time.perf_counter()
    step = training_step(model)
    result = {"program_kib": round(path.write_text(step.text()) / 2**10)}
    if (name, recipe, dataset) in LARGE:
        step.text("optimized_hlo")
        result["host_seconds"] = round(time.perf_counter() - began, 1)
        result["host_gib"] = round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20, 2)
    return result


def plan(step: tuple[str, str, str], jax_python: str) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        program = str(Path(folder, "step.mlir"))
        traced = timed([sys.executable, __file__, jax_python, "--write", *step, program])
        planned = timed([jax_python, str(Path(__file__).with_name("h100.py")), program])
    result = dict(zip(("model", "recipe", "dataset"), step, strict=True)) | traced | planned
    result["gpu_compile_gib"] = result.pop("peak_gib")
    del result["wall_seconds"]
    return result


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("jax_python")
    parser.add_argument("--only", default="", help="a pattern of MODEL RECIPE DATASET")
    parser.add_argument("--write", nargs=4, help="write one step here: MODEL RECIPE DATASET FILE")
    given = parser.parse_args()
    if given.write:
        print(json.dumps(write_step(*given.write[:3], Path(given.write[3]))))
    else:
        generated_dwy(DATA)
        for step in steps():
            if re.search(given.only, title := " ".join(step)):
                record("gpu-plan", title, result := plan(step, given.jax_python))
                print(result, flush=True)
