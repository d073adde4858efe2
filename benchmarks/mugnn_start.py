"""Measure two ways in which MuGNN's release starts and kgzoo's recipe does not, on held-out seeds of zh_en.

Usage: python benchmarks/mugnn_start.py

Results go to benchmarks/results/mugnn-start.json.
"""

import os
from collections.abc import Callable
from pathlib import Path

import keras
import numpy as np
from measure import record

import kgzoo
from kgzoo.training import Aligner, RefreshNegatives
from kgzoo.zoo.models.mugnn.network import REFRESH_EVERY

EPOCHS, HOLDOUT, ATTENTION_LIMIT = 120, 0.2, 0.06


def with_uniform_first_negatives(model: Aligner) -> None:
    (refresh,) = (callback for callback in model.schedule if isinstance(callback, RefreshNegatives))
    refresh.epochs = range(REFRESH_EVERY, EPOCHS, REFRESH_EVERY)
    nearest, rng = refresh.negatives.nearest, np.random.default_rng(0)
    nearest.assign(
        np.vstack([rng.choice(side, (len(side), nearest.shape[1])) for side in model.job.pair.sides])
    )


def with_small_attention(model: Aligner) -> None:
    weights = [weight for weight in model.weights if weight.name == "attention"]
    assert weights
    for seed, weight in enumerate(weights):
        weight.assign(keras.random.uniform(weight.shape, -ATTENTION_LIMIT, ATTENTION_LIMIT, seed=seed))


STARTS: dict[str, Callable[[Aligner], None]] = {
    "As in the recipe": lambda _: None,
    f"Uniform negatives in the first {REFRESH_EVERY} steps": with_uniform_first_negatives,
    f"Attention within ±{ATTENTION_LIMIT}": with_small_attention,
}

if __name__ == "__main__":
    pair = kgzoo.load_dataset("zh_en", holdout=HOLDOUT)
    extras = Path(os.environ["KGZOO_DATA"], "mugnn_extras", "zh_en")
    for name, start in STARTS.items():
        start(model := kgzoo.build("mugnn", pair, extras=extras, settings={"epochs": EPOCHS}))
        model.fit(verbose=0)
        record("mugnn-start", name, result := kgzoo.evaluate(model, both_protocols=False))
        print(name, result["hits@1"], result["mrr"], flush=True)
