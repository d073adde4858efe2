"""Choosing a model for a problem, running it, and calibrating its answer on hidden seeds."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from kgzoo.errors import KgzooError
from kgzoo.graph.pair import GraphPair
from kgzoo.linking.problem import Problem
from kgzoo.linking.trials import Trial, plan_trials
from kgzoo.matching.calibration import Calibration, Outcomes
from kgzoo.matching.consensus import Consensus, Constraints, reach_consensus
from kgzoo.models import concord, find_model
from kgzoo.models.partitions import count_parts, embed
from kgzoo.models.spec import Task
from kgzoo.search.embeddings import Embeddings
from kgzoo.search.score_matrix import is_approximate
from kgzoo.signals.evidence import Evidence

logger = logging.getLogger(__name__)

MIN_SEEDS, TRIAL_ENTITIES, MAX_TRAINED_ENTITIES = 40, 60_000, 300_000


@dataclass(frozen=True, eq=False)
class Solution:
    """`probabilities` [P] belong to the consensus's pairs. `reason` and `calibration` are sentences."""

    found: Consensus
    probabilities: np.ndarray
    model: str
    reason: str
    calibration: str


class Solver:
    def __init__(
        self, problem: Problem, model: str | None, settings: Mapping[str, Any], seed: int, parts: int | None
    ) -> None:
        self.problem, self.pair, self.seed = problem, problem.pair, seed
        # Whichever model is chosen needs at least what the lightest does.
        count_parts(concord.LITE, concord.LiteSettings(), self.pair, None)
        self.evidence = text = Evidence(self.pair, with_text=True)
        if not (text.coverage or len(self.pair.train)):
            raise KgzooError(
                "There is nothing to go by: no seed links, and no names or values that the graphs share. "
                "Give some known pairs with --seeds, add labels or other literals to both graphs, "
                "or say with --values which predicates of a table hold values."
            )
        self.model, self.reason = (model, "you asked for it") if model else _choose(self.pair, text.coverage)
        self.spec = find_model(self.model)
        self.settings = self.spec.settings(self.spec.fastest_recipe, settings)
        self.parts = count_parts(self.spec, self.settings, self.pair, parts)
        self.rejected = problem.number(problem.decisions.rejected) @ [self.pair.entity_count, 1]
        self.terms = Constraints(self._allowed, problem.one_to_one)

    def solve(self) -> Solution:
        logger.info("Using %s, because %s.", self.model, self.reason)
        if is_approximate(self.pair.sides):
            logger.info("The graphs are large, so the search for candidates is approximate.")
        seeds = self.problem.number(self.problem.decisions.seeds)
        held_out = len(seeds) >= MIN_SEEDS
        found, trials = self._with_held_out_seeds(seeds) if held_out else self._with_self_made_seeds()
        calibration = f"the decoder's own, since fitting them takes {MIN_SEEDS} seeds or clear matches"
        if trials:
            source = "held-out" if held_out else "self-made"
            calibration = f"fitted on {sum(trial.known for trial in trials):,} {source} seeds"
        logger.info("The probabilities are %s.", calibration)
        probabilities = Calibration.fit(trials).probabilities(found, self.problem.one_to_one)
        return Solution(found, probabilities, self.model, self.reason, calibration)

    def _with_held_out_seeds(self, seeds: np.ndarray) -> tuple[Consensus, list[Outcomes]]:
        pair, outcomes = self.pair, []
        for trial in self._plan(seeds, pair.train, decoy_share=0.3):
            embeddings = self._embed(trial.visible(pair.train), trial.withheld)
            outcomes.append(self._try(trial, embeddings))
        # A trained model is not trained again; the decoder still gets every seed.
        if not self.spec.trains:
            del embeddings
            embeddings = self._embed(pair.train)
        return self._match(pair, embeddings), outcomes

    def _with_self_made_seeds(self) -> tuple[Consensus, list[Outcomes]]:
        """A model learns from the clearest matches, and the decoder stays free to doubt them."""
        pair, nothing = self.pair, Embeddings(np.zeros((self.pair.entity_count, 0), np.float32))
        found, is_lite = self._match(pair, nothing), self.spec is concord.LITE
        clearest = _clearest(found)
        taught = np.r_[pair.train, clearest]
        found = found if is_lite else self._match(pair, self._embed(taught))
        outcomes = []
        for trial in self._plan(clearest, np.r_[pair.train, found.surest], decoy_share=0.6):
            embeddings = nothing if is_lite else self._embed(trial.visible(taught), trial.withheld)
            # They were chosen for being easy, so finding them again would say nothing.
            outcomes.append(self._try(trial._replace(hidden=trial.hidden[:0]), embeddings))
        return found, outcomes

    def _plan(self, known: np.ndarray, believed: np.ndarray, decoy_share: float) -> list[Trial]:
        if len(known) < MIN_SEEDS:
            return []
        count = 1 if self.spec.trains else max(1, TRIAL_ENTITIES // self.pair.entity_count)
        return list(islice(plan_trials(self.pair, known, believed, decoy_share, self.seed), count))

    def _try(self, trial: Trial, embeddings: Embeddings) -> Outcomes:
        pair = replace(self.pair, train=trial.visible(self.pair.train))
        found, judged = (
            self._match(pair, embeddings, trial.withheld),
            np.setdiff1d(pair.pools("all")[0], trial.doubtful),
        )
        return Outcomes.of(found, judged, trial.hidden, trial.decoys, self.problem.one_to_one)

    def _allowed(self, pairs: np.ndarray) -> np.ndarray:
        """Not what was rejected, nor a wanted entity with one that its own graph sets apart from those."""
        allowed, wanted = (
            ~np.isin(pairs[0] * self.pair.entity_count + pairs[1], self.rejected),
            self.problem.wanted,
        )
        if not any(wanted[side].all() for side in self.pair.sides):
            allowed &= wanted[pairs[0]] == wanted[pairs[1]]
        return allowed

    def _match(self, pair: GraphPair, embeddings: Embeddings, withheld: Any = ()) -> Consensus:
        left, right = pair.sides
        return reach_consensus(
            embeddings, pair, (left, right[~np.isin(right, withheld)]), self.evidence, self.terms
        )

    def _embed(self, seeds: np.ndarray, withheld: Any = ()) -> Embeddings:
        settings, problem = self.settings, self.problem
        if settings.needs_seeds() and not len(seeds):
            raise KgzooError(f"{self.model} needs seeds, and the text gave none. Give some with --seeds.")
        pair = replace(self.pair, train=seeds if settings.reads_seeds() else seeds[:0])
        names = [problem.name(n) for n in range(pair.entity_count)] if settings.reads_names() else None
        task = Task(pair, "all", self.seed, names, withheld=withheld)
        return embed(self.spec, task, settings, self.parts, progress=logger.isEnabledFor(logging.INFO))


def _choose(pair: GraphPair, coverage: float) -> tuple[str, str]:
    if coverage >= 0.5 or not len(pair.train):
        return (
            concord.LITE.name,
            f"{coverage:.0%} of one graph shares text with the other, which needs no training",
        )
    if len(pair.train) < MIN_SEEDS:
        return concord.LITE.name, "there is little shared text, and too few seeds to train on"
    if pair.entity_count > MAX_TRAINED_ENTITIES:
        return concord.LITE.name, "the graphs are large, and training (--model concord) would take long"
    return concord.FULL.name, "there are seeds but little shared text, so the structure must decide"


def _clearest(found: Consensus) -> np.ndarray:
    """The better-scoring half of the sure [links, 2]."""
    sure = np.flatnonzero(found.beliefs > 0.9)
    return found.pairs.T[sure[found.scores[sure] >= np.median(found.scores[sure])] if len(sure) else sure]
