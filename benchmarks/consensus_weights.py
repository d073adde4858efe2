"""Fit the consensus decoder's weights on held-out training links, and print them beside the shipped ones.

Usage: python benchmarks/consensus_weights.py DATASET...

The model is a conditional logit: each held-out entity chooses its partner among its candidates,
in every third round of concord-lite. No test link is read.
"""

import sys

import numpy as np
from scipy.optimize import minimize

import kgzoo
from kgzoo.matching.comparisons.registry import signal_features, text_features
from kgzoo.matching.comparisons.vectors import NAME_VECTORS
from kgzoo.matching.rounds import reach_consensus
from kgzoo.zoo.models.concord.spec import LiteSettings, propagate
from kgzoo.zoo.spec import Task

FEATURES = [feature for feature in signal_features() if feature not in {*text_features(), NAME_VECTORS}]


def choices(dataset: str) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each round: [P, signals] values, the [P] choosers, and which of the P are right."""
    pair = kgzoo.load_dataset(dataset, holdout=0.2)
    embeddings = propagate(Task(pair, "all", 0), LiteSettings())
    partner = np.full(pair.entity_count, -1)
    partner[pair.test[:, 0]] = pair.test[:, 1]
    found, rounds = [], []
    reach_consensus(embeddings, pair, pair.sides, after_round=rounds.append)
    for state in rounds[::3]:
        left, right = state.pairs
        is_right = partner[left] == right
        kept = np.isin(left, left[is_right])
        values = np.column_stack([state.points[feature][kept] / feature.weight for feature in FEATURES])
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
    fitted = minimize(surprise, np.zeros(len(FEATURES)), (samples,), "L-BFGS-B", jac=True).x
    for feature, weight in zip(FEATURES, fitted, strict=True):
        print(f"{feature.name:24} fitted {weight:6.2f}   shipped {feature.weight:6.2f}")
