"""Fit the consensus decoder's weights on held-out training links, and print them beside the shipped ones.

Usage: python benchmarks/consensus_weights.py DATASET...

The model is a conditional logit: each held-out entity chooses its partner among its candidates,
in every third round of concord-lite. No test link is read.
"""

import sys

import numpy as np
from scipy.optimize import minimize

import kgzoo
from kgzoo.matching.consensus import WEIGHTS, reach_consensus
from kgzoo.models.concord import LiteSettings, propagate
from kgzoo.models.spec import Task

SIGNALS = [name for name in WEIGHTS if name != "names"]


def choices(dataset: str) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each round: [P, signals] values, the [P] choosers, and which of the P are right."""
    pair = kgzoo.load_dataset(dataset, holdout=0.2)
    embeddings = propagate(Task(pair, "all", 0), LiteSettings())
    shipped = WEIGHTS | {"embeddings": WEIGHTS["embeddings"] * embeddings.trust}
    partner = np.full(pair.entity_count, -1)
    partner[pair.test[:, 0]] = pair.test[:, 1]
    found, rounds = [], []
    reach_consensus(embeddings, pair, pair.sides, after_round=rounds.append)
    for state in rounds[::3]:
        left, right = state.pairs
        is_right = partner[left] == right
        kept = np.isin(left, left[is_right])
        values = np.column_stack([state.points[name][kept] / shipped[name] for name in SIGNALS])
        found.append((values, np.unique(left[kept], return_inverse=True)[1], is_right[kept]))
    return found


def surprise(weights: np.ndarray, samples: list) -> tuple[float, np.ndarray]:
    loss, gradient = 0.0, np.zeros_like(weights)
    for values, chooser, is_right in samples:
        odds = np.exp(values @ weights)
        chances = odds / np.bincount(chooser, odds)[chooser]
        loss -= np.log(chances[is_right]).mean()
        gradient += (chances - is_right) @ values / is_right.sum()
    return loss, gradient


if __name__ == "__main__":
    samples = [sample for dataset in sys.argv[1:] for sample in choices(dataset)]
    fitted = minimize(surprise, np.zeros(len(SIGNALS)), (samples,), "L-BFGS-B", jac=True).x
    for name, weight in zip(SIGNALS, fitted, strict=True):
        print(f"{name:24} fitted {weight:6.2f}   shipped {WEIGHTS[name]:6.2f}")
