"""Choosing a model for a problem, running it, and calibrating its answer on hidden seeds."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from kgzoo.engine.job import Job
from kgzoo.engine.memory import count_parts
from kgzoo.errors import KgzooError, listed
from kgzoo.graph.pair import Entities, GraphPair, no_links
from kgzoo.graph.words import words
from kgzoo.linking.problem import Problem
from kgzoo.linking.trials import Trial, plan_trials
from kgzoo.matching.calibration import Calibration, Outcomes
from kgzoo.matching.consensus import SURE, Consensus, Constraints
from kgzoo.models import Model, concord, find_model
from kgzoo.models.spec import ModelSpec
from kgzoo.search.embeddings import Embeddings
from kgzoo.search.score_matrix import is_approximate
from kgzoo.signals.evidence import Evidence

logger = logging.getLogger(__name__)

MIN_SEEDS = 40
"""A trial hides a quarter of them, and fewer than ten verdicts would fit nothing."""
TRIAL_ENTITIES = 60_000
"""Trials are repeated while they cover fewer entities than this, since a small graph gives few verdicts."""
MAX_TRAINED_ENTITIES = 300_000
"""Above this, training takes too long to be chosen unasked."""
ENOUGH_TEXT = 0.5
"""If this share of the entities has text in common, training adds little."""
HELD_OUT_DECOYS = 0.3
"""The share of a trial's seeds that lose their partner. The others show how often a match is found."""
SELF_MADE_DECOYS = 0.6
"""That share for seeds that kgzoo found itself, of which only the decoys tell anything."""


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
        self, problem: Problem, model: Model | None, settings: Mapping[str, Any], seed: int, parts: int | None
    ) -> None:
        self.problem, self.pair = problem, problem.pair
        # Whichever model is chosen needs at least what the lightest does.
        count_parts(concord.LITE, concord.LiteSettings(), self.pair, None)
        self.evidence = Evidence(self.pair, with_text=True)
        if not (self.evidence.coverage or len(self.pair.train)):
            raise _nothing_to_go_by(self.pair)
        if model:
            spec, self.reason = find_model(model), "you asked for it"
        else:
            spec, self.reason = _choose(self.pair, self.evidence.coverage)
        reads_names = spec.settings(spec.fastest_recipe, settings).reads_names()
        self.job = Job.plan(
            spec,
            self.pair,
            recipe=spec.fastest_recipe,
            settings=settings,
            seed=seed,
            names=[problem.name(entity) for entity in range(self.pair.entity_count)] if reads_names else None,
            parts=parts,
        )
        self.rejected = problem.rejected @ [self.pair.entity_count, 1]
        self.constraints = Constraints(self._allowed, problem.one_to_one)

    def solve(self) -> Solution:
        logger.info("Using %s, because %s.", self.job.spec.name, self.reason)
        if is_approximate(self.pair.sides):
            logger.info("The graphs are large, so the search for candidates is approximate.")
        seeds = self.problem.seeds
        held_out = len(seeds) >= MIN_SEEDS
        found, trials = self._with_held_out_seeds(seeds) if held_out else self._with_self_made_seeds()
        calibration = f"the decoder's own, since fitting them takes {MIN_SEEDS} seeds or clear matches"
        if trials:
            source = "held-out" if held_out else "self-made"
            calibration = f"fitted on {sum(trial.known for trial in trials):,} {source} seeds"
        logger.info("The probabilities are %s.", calibration)
        probabilities = Calibration.fit(trials).probabilities(found, self.problem.one_to_one)
        return Solution(found, probabilities, self.job.spec.name, self.reason, calibration)

    def _with_held_out_seeds(self, seeds: np.ndarray) -> tuple[Consensus, list[Outcomes]]:
        pair, outcomes = self.pair, []
        for trial in self._plan(seeds, pair.train, HELD_OUT_DECOYS):
            embeddings = self._embed(trial.visible(pair.train), trial.withheld)
            outcomes.append(self._try(trial, embeddings))
        # A trained model is not trained again; the decoder still gets every seed.
        if not self.job.spec.trains:
            del embeddings
            embeddings = self._embed(pair.train)
        return self._match(embeddings, pair.train), outcomes

    def _with_self_made_seeds(self) -> tuple[Consensus, list[Outcomes]]:
        """A model learns from the clearest matches, and the decoder stays free to doubt them."""
        seeds, has_vectors = self.pair.train, self.job.spec is not concord.LITE
        no_vectors = Embeddings(np.zeros((self.pair.entity_count, 0), np.float32))
        found = self._match(no_vectors, seeds)
        clearest = _clearest(found)
        taught = np.r_[seeds, clearest]
        if has_vectors:
            found = self._match(self._embed(taught), seeds)
        outcomes = []
        for trial in self._plan(clearest, np.r_[seeds, found.surest], SELF_MADE_DECOYS):
            embeddings = self._embed(trial.visible(taught), trial.withheld) if has_vectors else no_vectors
            # They were chosen for being easy, so finding them again would say nothing.
            outcomes.append(self._try(trial._replace(hidden=no_links()), embeddings))
        return found, outcomes

    def _plan(self, known: np.ndarray, believed: np.ndarray, decoy_share: float) -> list[Trial]:
        if len(known) < MIN_SEEDS:
            return []
        count = 1 if self.job.spec.trains else max(1, TRIAL_ENTITIES // self.pair.entity_count)
        return list(islice(plan_trials(self.pair, known, believed, decoy_share, self.job.task.seed), count))

    def _try(self, trial: Trial, embeddings: Embeddings) -> Outcomes:
        seeds = trial.visible(self.pair.train)
        found = self._match(embeddings, seeds, trial.withheld)
        judged = np.setdiff1d(self.pair.sides[0], np.r_[seeds[:, 0], trial.doubtful])
        return Outcomes.of(found, judged, trial.hidden, trial.decoys, self.problem.one_to_one)

    def _allowed(self, pairs: np.ndarray) -> np.ndarray:
        """Not what was rejected, nor a wanted entity with one that its own graph sets apart from those."""
        (left, right), wanted = pairs, self.problem.wanted
        allowed = ~np.isin(left * self.pair.entity_count + right, self.rejected)
        allowed &= self.problem.terms.can_match(pairs)
        if not any(wanted[side].all() for side in self.pair.sides):
            allowed &= wanted[left] == wanted[right]
        return allowed

    def _match(self, embeddings: Embeddings, seeds: np.ndarray, withheld: Entities = ()) -> Consensus:
        return self.job.with_seeds(seeds, withheld).match(embeddings, self.evidence, self.constraints)

    def _embed(self, seeds: np.ndarray, withheld: Entities = ()) -> Embeddings:
        job = self.job.with_seeds(seeds, withheld)
        if job.settings.needs_seeds() and not len(seeds):
            raise KgzooError(f"{job.spec.name} needs seeds, and the text gave none. Give some with --seeds.")
        return job.embed(progress=logger.isEnabledFor(logging.INFO))


def _nothing_to_go_by(pair: GraphPair) -> KgzooError:
    left, right = (
        {w for own in g.values.values() for _, text in own for w in words(text)} for g in pair.graphs
    )
    text = "no names or values that the graphs share"
    if shared := sorted(left & right):
        text = f"the words that the graphs share ({listed(shared, 3)}) single out no pair"
    return KgzooError(
        f"There is nothing to go by: no seed links, and {text}. Give some known pairs with --seeds, add "
        "labels or other literals to both graphs, or say with --values which predicates hold values."
    )


def _choose(pair: GraphPair, coverage: float) -> tuple[ModelSpec, str]:
    if coverage >= ENOUGH_TEXT or not len(pair.train):
        return (
            concord.LITE,
            f"{coverage:.0%} of one graph shares text with the other, which needs no training",
        )
    if len(pair.train) < MIN_SEEDS:
        return concord.LITE, "there is little shared text, and too few seeds to train on"
    if pair.entity_count > MAX_TRAINED_ENTITIES:
        return concord.LITE, "the graphs are large, and training (--model concord) would take long"
    return concord.FULL, "there are seeds but little shared text, so the structure must decide"


def _clearest(found: Consensus) -> np.ndarray:
    """The better-scoring half of the sure [links, 2]."""
    scores = found.scores[found.beliefs > SURE]
    return found.surest[scores >= np.median(scores)] if len(scores) else no_links()
