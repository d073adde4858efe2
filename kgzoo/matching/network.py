"""The pretrained network, run in NumPy. `kgzoo.zoo.models.matcher` is the same network in Keras.

One part turns each outcome of a field into log-odds and a state. The other sees a pair's pooled states, its
features, its rivals and the task, and says how much each piece of evidence counts for this pair.
"""

import hashlib
import io
import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib import resources
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from kgzoo.compute.kernels.compiling import kernel
from kgzoo.errors import KgzooError
from kgzoo.matching.assignment import compete
from kgzoo.matching.comparisons.agreement import BOTH_MISSING, DIFFERENT, SAME
from kgzoo.matching.comparisons.base import Partners
from kgzoo.matching.comparisons.outcomes import PARTS
from kgzoo.matching.measures import Measures, scales_of
from kgzoo.matching.rivals import Rivals
from kgzoo.matching.summary import LOG_SCALE, PASSES, Summariser, Summary

WEIGHTS = "weights-{}.npz"
"""The file of each member."""
OUTPUT_SCALE = 3.0
"""The rest is this many times its layer's output, which keeps the weights small."""
RATIO_SCALE = 5
GUIDES = 3
"""An outcome's first inputs, which also shape its points directly."""
GATE_RANGE = 2.0
"""The log of a gate stays this near to its feature's usual one, so no evidence is ever ignored."""
GATE_PACE = 0.3
"""The layers' outputs move a gate this much, so that the usual gates are learned first."""
BLOCK = 1 << 11
"""Pairs at a time, so that the layers' outputs stay in the cache."""
LEAST_LOG_FREE = -8
"""A candidate whose right end is surely taken still counts a little."""
_ONE_HOT = ("level", "shared values", "other holders", "edits", "gap")


class Weighing(NamedTuple):
    """A pair's evidence is `rest` + Σ gate · points, over its features and its fields, as a mean of members.

    Attributes:
        worth: [members, C] each outcome's points.
        gates: [members, G + 2, P] for each feature, and for the fields that speak for and against the pair.
        rest: [P] what the task and the rivals add.
        evidence: [P] the whole sum.
    """

    worth: np.ndarray
    gates: np.ndarray
    rest: np.ndarray
    evidence: np.ndarray


class Pass(NamedTuple):
    """One run of the network over a task: what it read, and what it concluded."""

    summary: Summary
    outcome_inputs: np.ndarray
    rivals: np.ndarray
    weighing: Weighing
    overlaps: np.ndarray
    """[P] The log-odds before any evidence."""
    probabilities: np.ndarray
    log_free: np.ndarray
    """[P] The log of the chance that no other pair takes the right end."""


class Member:
    """One trained network. `weights` are by the Keras variables' paths, with the keys of its `features`."""

    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self.weights = weights
        self.columns = {key: column for column, key in enumerate(weights["features"].tolist())}

    def weigh(
        self, measures: Measures, of_outcomes: np.ndarray, rivals: np.ndarray, task: np.ndarray
    ) -> Weighing:
        """From [C, D] inputs of the outcomes, [R, P] of the rivals and [2, T] of the task."""
        weights, count = self.weights, measures.pair_count
        out = self._dense("field_out", self._hidden("field_2", self._hidden("field_1", of_outcomes)))
        signs, is_stated, ratios = of_outcomes[:, :GUIDES].T
        learned = np.where(signs, signs * _factor(out[:, 0]) / 2, out[:, 0])
        worth = is_stated * (learned + _factor(out[:, 1]) * RATIO_SCALE / 2 * ratios)
        states = np.c_[worth.clip(0), (-worth).clip(0), out[:, 2:].clip(0) * is_stated[:, None]]
        # Only the task's own features take part, and its part of the first layer is a bias for each group.
        present = [self.columns.get(key, 0) for key in measures.features.tolist()]
        # A feature that it was not trained on keeps the gate 1, and has no say in the others.
        is_trained = np.array(
            [*(key in self.columns for key in measures.features.tolist()), True, True, True]
        )
        first_layer = np.r_[
            weights["pair_1/kernel"],
            weights["features_in/kernel"][present]
            * (is_trained[:-3] / scales_of(measures.features))[:, None],
            weights["pair_1/bias"] + self._dense("task_out", self._hidden("task_1", task)),
        ].T
        last_layer, bias = (
            weights[f"pair_out/{name}"].T[[*present, -3, -2, -1]] for name in ("kernel", "bias")
        )
        last_layer, bias = last_layer * is_trained[:, None], bias * is_trained
        usual = np.exp(OUTPUT_SCALE * weights["gates/usual"][[*present, -2, -1]] * is_trained[:-1])[:, None]
        gates, (rest, evidence) = (
            np.empty((len(present) + 2, count), np.float32),
            np.empty((2, count), np.float32),
        )
        for block in (slice(first, first + BLOCK) for first in range(0, count, BLOCK)):
            pooled, points, is_within = (
                _pooled(states, measures.places[:, block].copy()).T,
                measures.points[:, block],
                measures.is_within[block],
            )
            hidden = first_layer @ np.vstack(
                [rivals[:, block], np.log(1 + pooled), points, ~is_within, is_within]
            )
            hidden = weights["pair_2/kernel"].T @ np.maximum(hidden, 0, out=hidden)
            hidden += weights["pair_2/bias"][:, None]
            out = last_layer @ np.maximum(hidden, 0, out=hidden) + bias[:, None]
            gates[:, block], rest[block] = usual * _factor(out[:-1]), OUTPUT_SCALE * out[-1]
            evidence[block] = rest[block] + (
                gates[:, block] * np.vstack([points, pooled[0], -pooled[1]])
            ).sum(0)
        return Weighing(worth[None], gates[None], rest, evidence)

    def _dense(self, name: str, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self.weights[f"{name}/kernel"] + self.weights[f"{name}/bias"]

    def _hidden(self, name: str, inputs: np.ndarray) -> np.ndarray:
        return np.maximum(self._dense(name, inputs), 0)


class Network:
    """The mean of its members. Each errs on other tasks, so together they are steadier on new data."""

    def __init__(self, members: Sequence[Mapping[str, np.ndarray]]) -> None:
        self.members = list(map(Member, members))

    @classmethod
    def load(cls, folder: Path) -> Self:
        if not (files := sorted(folder.glob(WEIGHTS.format("*")))):
            raise KgzooError(f"There is no matcher in {folder}. Name the --out of kgzoo train-matcher.")
        return cls([dict(np.load(io.BytesIO(file.read_bytes()))) for file in files])

    @property
    def fingerprint(self) -> str:
        arrays = (array for member in self.members for _, array in sorted(member.weights.items()))
        return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()

    def passes(
        self,
        summariser: Summariser,
        summaries: Sequence[Summary] = (),
        known: np.ndarray | None = None,
        errors: Sequence[float] = (0,) * PASSES,
    ) -> Iterator[Pass]:
        """Each reads the beliefs of the one before. That is expectation and maximisation with a learned step.

        `summaries` are a fitted matcher's. `known` is [P]: 1 or 0 where a person has decided, else NaN.
        In training, `errors` shift the log-odds that each pass reads, so that it learns to recover from them.
        """
        measures = summariser.measures
        beliefs, rivals_of = measures.beliefs, Rivals(measures)
        log_odds = np.log((beliefs + 1e-3) / (1.001 - beliefs))
        for number, error in enumerate(errors):
            if error:
                log_odds = log_odds + error
                beliefs = resolve(measures, log_odds)[0] if number else expit(log_odds)
            beliefs = beliefs if known is None else np.where(np.isnan(known), beliefs, known)
            summary = summaries[number] if summaries else summariser.summary(beliefs, number)
            of_outcomes, rivals = outcome_inputs(measures, summary), rivals_of.inputs(log_odds, beliefs)
            each = [member.weigh(measures, of_outcomes, rivals, summary.task) for member in self.members]
            worth, gates, rest, evidence = zip(*each, strict=True)
            weighing = Weighing(np.vstack(worth), np.vstack(gates), np.mean(rest, 0), np.mean(evidence, 0))
            overlaps = summary.overlap[measures.is_within.astype(int)]
            log_odds = weighing.evidence + overlaps
            beliefs, log_free = resolve(measures, log_odds)
            yield Pass(summary, of_outcomes, rivals, weighing, overlaps, beliefs, log_free)


def pretrained() -> Network:
    """The one in the folder `$KGZOO_MATCHER`, else the one that ships with kgzoo."""
    folder = os.environ.get("KGZOO_MATCHER") or str(resources.files("kgzoo_saved_models") / "matcher")
    return _load(Path(folder).absolute())


_load = cache(Network.load)


def resolve(measures: Measures, log_odds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The [P] probabilities once rivals have competed, and the log of each right end's chance to be free."""
    if measures.partners == Partners.ANY:
        return expit(log_odds.astype(np.float64)), np.zeros(len(log_odds))
    probabilities, free = compete(measures.seats, log_odds, measures.partners == Partners.ONE_TO_ONE)
    return probabilities, np.log(free).clip(LEAST_LOG_FREE)


def outcome_inputs(measures: Measures, summary: Summary) -> np.ndarray:
    """[C, D] Each outcome's parts, with what the task says of its level and of its field."""
    parts = dict(zip(PARTS, measures.outcomes.T, strict=True))
    own = [
        np.eye(count, dtype=np.float32)[parts[name]] if name in _ONE_HOT else 2 * parts[name][:, None] / count
        for name, count in PARTS.items()
    ]
    of_task = summary.levels[*measures.owners, parts["level"]], summary.fields[*measures.owners]
    return np.concatenate([_guides(parts, of_task[0]), *own, *of_task], axis=1, dtype=np.float32)


def _guides(parts: Mapping[str, np.ndarray], of_levels: np.ndarray) -> np.ndarray:
    """[C, GUIDES] The sign that the points must have, or 0; whether any end has the field; and a first guess.

    That is log(m / u) of Fellegi and Sunter (1969), scaled. For an equal value, u is its own frequency.
    """
    levels = parts["level"]
    signs, (log_u, _, log_m) = 1 * (levels == SAME) - (levels == DIFFERENT), LOG_SCALE * of_levels[:, :3].T
    ratios = np.where(levels == SAME, (log_m + parts["rarity"]).clip(0), log_m - log_u) * (
        levels <= DIFFERENT
    )
    return np.c_[signs, levels != BOTH_MISSING, np.where(signs < 0, ratios.clip(max=0), ratios) / RATIO_SCALE]


@kernel
def _pooled(states: np.ndarray, places: np.ndarray) -> np.ndarray:
    """[P, width] The sum of the states of each pair's outcomes, which are at these [F, P] places."""
    sums = np.zeros((places.shape[1], states.shape[1]), np.float32)
    for of_field in places:
        for pair, place in enumerate(of_field):
            for column in range(states.shape[1]):
                sums[pair, column] += states[place, column]
    return sums


def _factor(outputs: np.ndarray) -> np.ndarray:
    return np.exp(GATE_RANGE * np.tanh(GATE_PACE / GATE_RANGE * outputs))
