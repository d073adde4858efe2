"""Train on a data set without a tenth of its entities, add them, and go on for a fifth of the training.

Usage: KGZOO_DATA=FOLDER python benchmarks/growth.py MODEL [--recipe NAME] [--holdout SHARE]

A linked entity is missing together with its partner. Results go to benchmarks/results/growth.json.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from measure import record

import kgzoo
from kgzoo.graph.pair import without_entities
from kgzoo.zoo.registry import MODELS

DATASET = "zh_en"
NEW = 0.1
SHORTER = 5


def earlier_graphs(pair: kgzoo.GraphPair) -> kgzoo.GraphPair:
    is_new, links = np.random.default_rng(0).random(pair.entity_count) < NEW, np.r_[pair.train, pair.test]
    is_new[links[:, 1]] = is_new[links[:, 0]]
    return replace(without_entities(pair, np.flatnonzero(is_new)), source=None)


def measure(model: str, recipe: str | None, holdout: float | None, folder: Path) -> dict:
    pair = kgzoo.load_dataset(DATASET, holdout=holdout)
    short = {"epochs": MODELS[model].settings(recipe, {}).epochs // SHORTER}
    runs = {
        "earlier": (earlier_graphs(pair), {}),
        "continued": (pair, {"settings": short, "start_from": folder / "earlier"}),
        "fresh, as short": (pair, {"settings": short}),
        "fresh": (pair, {}),
    }
    found = {}
    for name, (graphs, options) in runs.items():
        run = kgzoo.fit(model, graphs, out=folder / name, recipe=recipe, both_protocols=False, **options)
        found[name] = {key: run.result[key] for key in ("hits@1", "queries", "scored_on")}
        found[name]["epochs"] = run.record.settings["epochs"]
        print(name, found[name], flush=True)
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("--recipe")
    parser.add_argument("--holdout", type=float)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        result = measure(given.model, given.recipe, given.holdout, Path(scratch))
    if given.holdout is None:
        record("growth", given.model + (f" --recipe {given.recipe}" if given.recipe else ""), result)
