"""Batches for the Keras model: samples of what the network reads in each pass over a task."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kgzoo.arrays import components
from kgzoo.matching.comparisons.base import Partners
from kgzoo.matching.comparisons.registry import trained_features
from kgzoo.matching.consensus import SURE
from kgzoo.matching.linkage import between
from kgzoo.matching.measures import Measures
from kgzoo.matching.network import Pass
from kgzoo.pretraining.examples import Example

Arrays = dict[str, np.ndarray]
SAMPLED_PAIRS = 80
MOST_AT_STAKE = 6
PARTNER_WEIGHT = 1.6
"""Invented look-alikes are harder than real ones, and would otherwise make the network too doubtful."""
EASY = 0.01
"""A row without a partner that the network gets right is drawn as if it had this error."""
WITH_PARTNER = 0.04
"""That, for a row with one."""


class Batch(NamedTuple):
    """As `MatcherModel` takes them, in `call` and in `compute_loss`."""

    inputs: Arrays
    targets: Arrays


def inputs_of(measures: Measures, done: Pass, places: np.ndarray) -> Arrays:
    """What the network read of the pairs at these places."""
    outcomes, of_pairs = np.unique(measures.places[:, places], return_inverse=True)
    keys = trained_features()
    points = np.zeros((len(places), len(keys)), np.float32)
    points[:, list(map(keys.index, measures.features.tolist()))] = measures.points[:, places].T
    return {
        "outcomes": done.outcome_inputs[outcomes],
        "slots": np.c_[np.arange(len(places)).repeat(len(measures.places)), of_pairs.T.ravel()],
        "points": points,
        "rivals": done.rivals[:, places].T.copy(),
        "tasks": done.summary.task,
        "owners": measures.is_within[places].astype(np.int64),
    }


def sample(example: Example, done: Pass, rng: np.random.Generator) -> Batch:
    """Whole rows, the harder ones more often. Their weights make up for that."""
    measures, judged = example.measures, np.flatnonzero(example.is_judged)
    is_single = measures.partners == Partners.ANY
    rows = np.unique(judged if is_single else measures.seats[0, judged], return_inverse=True)[1]
    beliefs, is_same = done.probabilities[judged].clip(0, 1), example.is_same[judged]
    has_partner = np.bincount(rows, is_same) > 0
    errors = np.where(has_partner, 1 - np.bincount(rows, beliefs * is_same), np.bincount(rows, beliefs))
    stakes = _stakes(measures.pairs[:, judged], beliefs) if is_single else np.ones(len(errors))
    stakes *= np.where(has_partner, 1 if example.is_tidy else PARTNER_WEIGHT, 1)
    needs = stakes * (errors.clip(0) + np.where(has_partner, WITH_PARTNER, EASY))
    chances = (needs * SAMPLED_PAIRS * (1 + (len(judged) > 10_000)) / needs[rows].sum()).clip(max=1)
    is_drawn = rng.random(len(chances)) < chances
    is_drawn[needs.argmax()] |= not is_drawn.any()
    drawn = np.flatnonzero(is_drawn[rows])
    drawn = drawn[np.argsort(rows[drawn], kind="stable")]
    size = 0.5 * has_partner.sum() + 0.1 * measures.sizes[0] + 5
    targets = {
        "rows": (is_drawn.cumsum() - 1)[rows[drawn]],
        "offsets": (done.overlaps + done.log_free)[judged[drawn]].astype(np.float32),
        "is_same": is_same[drawn].astype(np.float32),
        "weights": (stakes[is_drawn] / chances[is_drawn] / size).astype(np.float32),
        "tasks": np.zeros(is_drawn.sum(), np.int64),
    }
    return Batch(inputs_of(measures, done, judged[drawn]), targets)


def _stakes(pairs: np.ndarray, beliefs: np.ndarray) -> np.ndarray:
    """[P] Where a few pairs decide whether two large clusters are one, each counts for more."""
    labels = components(pairs[:, beliefs > SURE], pairs.max() + 1)
    places, sizes = between(labels, pairs)[1], np.bincount(labels)[labels[pairs]]
    stakes = np.sqrt(sizes.prod(0) / np.bincount(places)[places]).clip(1, MOST_AT_STAKE)
    return np.where(np.equal(*labels[pairs]), 1, stakes)


def joined(batches: Sequence[Batch]) -> Batch:
    inputs, targets = (
        {name: [part[name] for part in parts] for name in parts[0]} for parts in zip(*batches, strict=True)
    )

    def firsts(arrays: list[np.ndarray]) -> np.ndarray:
        return np.cumsum([0, *map(len, arrays[:-1])])

    shifts = np.c_[firsts(inputs["points"]), firsts(inputs["outcomes"])]
    inputs["slots"] = list(map(np.add, inputs["slots"], shifts))
    inputs["owners"] = list(map(np.add, inputs["owners"], firsts(inputs["tasks"])))
    targets["rows"] = list(map(np.add, targets["rows"], firsts(targets["weights"])))
    targets["tasks"] = [tasks + number for number, tasks in enumerate(targets["tasks"])]
    return Batch(
        *({name: np.concatenate(arrays) for name, arrays in part.items()} for part in (inputs, targets))
    )
