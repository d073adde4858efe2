"""Running a model on a problem, and setting the exams that teach the weights."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np

from kgzoo.arrays import without
from kgzoo.compute.search.embeddings import Embeddings
from kgzoo.compute.search.score_matrix import is_approximate
from kgzoo.errors import KgzooError
from kgzoo.graph.pair import Entities, no_links
from kgzoo.linking.choice import MIN_SEEDS, choose
from kgzoo.linking.problem import Problem
from kgzoo.linking.trials import FOLDS, Trial, plan_trials
from kgzoo.matching.comparisons.base import FieldPair
from kgzoo.matching.comparisons.registry import Evidence
from kgzoo.matching.consensus import SURE, Consensus, Constraints
from kgzoo.matching.finalists import Finalists
from kgzoo.matching.ruling import Ruling, Weights
from kgzoo.matching.teaching import Exam, rule_by, teach
from kgzoo.text.sentences import BEST_MODEL
from kgzoo.zoo.device import warn_of_unused_gpu
from kgzoo.zoo.job import Job
from kgzoo.zoo.memory import count_parts
from kgzoo.zoo.models.concord import spec as concord
from kgzoo.zoo.registry import Model

logger = logging.getLogger(__name__)

TRIAL_ENTITIES = 60_000
"""Trials are repeated while they cover fewer entities than this, since a small graph gives few verdicts."""
FURTHER_TRIAL_ENTITIES = 100_000
"""Without text, the probabilities rest on the trials alone."""
NEXT_TO_NO_TEXT = 0.9
"""With a greater lack of text, seeds are taken to be a random sample of the true links."""
DECOYS = 0.3
"""The share of a trial's seeds that lose their partner. The others show how often a match is found."""
ENOUGH_HIDDEN = 2_500
"""A large graph's trial hides about this many seeds, since more would teach no more."""
LITTLE_HIDDEN = 0.125
"""Without this share of the seeds, as much is found."""
CEILING = 0.9999
"""Only a seed is ever certain."""
ENCODER_ADVICE = (
    f"--encoder {BEST_MODEL} would compare their text by meaning. It downloads 1.9 GB once, and needs the "
    "extra kgzoo[text]."
)


@dataclass(frozen=True, eq=False)
class Solution:
    """The [P] `probabilities` and the [kinds, P] marks of `conflicts` belong to the consensus's pairs.

    `overlap` is the log-odds of a link before any evidence.
    """

    found: Consensus
    probabilities: np.ndarray
    conflicts: np.ndarray
    model: str
    reason: str
    calibration: str
    weights: Weights
    overlap: float
    fields: list[FieldPair]
    duplicates: Mapping[str, int] = field(default_factory=dict)
    """For each side, how many entities seem to repeat another."""


class Solver:
    def __init__(
        self,
        problem: Problem,
        model: Model | None,
        settings: Mapping[str, Any],
        seed: int,
        parts: int | None,
        encoder: str | None = None,
        allowed: Callable[[np.ndarray], np.ndarray] | None = None,
    ) -> None:
        """`allowed` marks the [2, P] pairs that may match, beyond what the problem itself says."""
        self.problem, self.pair = problem, problem.pair
        self.tests = [comparison.holds for comparison in problem.comparisons] + ([allowed] if allowed else [])
        # Whichever model is chosen needs at least what the lightest does.
        count_parts(concord.LITE, concord.LiteSettings(), self.pair, None)
        self.evidence = Evidence(self.pair, with_text=True, encoder=encoder)
        if not encoder and self.evidence.languages_differ:
            logger.info("The graphs seem to be in different languages. %s", ENCODER_ADVICE)
        spec, settings, self.reason, self.needs_vectors = choose(self.pair, self.evidence, model, settings)
        if spec.trains and self.needs_vectors:
            warn_of_unused_gpu()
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
        self.no_vectors = Embeddings(np.zeros((self.pair.entity_count, 0), np.float32))
        self.constraints = Constraints(self._allowed, problem.one_to_one)

    def solve(self) -> Solution:
        logger.info("Using %s, because %s.", self.job.spec.name, self.reason)
        if is_approximate(self.pair.sides):
            logger.info("The graphs are large, so the search for candidates is approximate.")
        finalists, exams = self.compete()
        ruling, weights = teach(finalists, exams, {})
        calibration = _describe(exams)
        logger.info("The probabilities are %s.", calibration)
        return self._solution(ruling, weights, calibration)

    def apply(self, learned: Mapping[str, float]) -> Solution:
        """Solve with no training, by the weights that were learned for features of these names."""
        finalists = self._match(self.no_vectors, self.pair.train)
        return self._solution(*rule_by(finalists, learned), "learned earlier")

    def _solution(self, ruling: Ruling, weights: Weights, calibration: str) -> Solution:
        """It takes the ruling's points over, and turns them into log-odds."""
        conflicts, points = ruling.conflicts, ruling.points
        for feature in points:
            points[feature] = np.float32(weights[feature]) * points[feature]
        return Solution(
            replace(ruling.finalists.found, points=points, beliefs=ruling.probabilities),
            CEILING * ruling.probabilities,
            conflicts,
            self.job.spec.name,
            self.reason,
            calibration,
            weights,
            ruling.overlap,
            [pair for judge in self.evidence.judges for pair in judge.compared_fields()],
        )

    def compete(self) -> tuple[Finalists, list[Exam]]:
        """The finalists given all that is known, and the exams from which their weights can be learned."""
        problem, known = self.problem, self.pair.train
        trials = self._plan(problem.seeds)
        if trials and self.job.spec.trains:
            # It is trained once, without the first trial's seeds. The decoder still gets every seed.
            embeddings = self._embed(trials[0].visible(known), trials[0].withheld)
            exams = [self._try(trials[0], embeddings), *(self._try(t, self.no_vectors) for t in trials[1:])]
        elif len(trials) == 1 and self._can_serve_as_result(trials[0]):
            exam = self._try(trials[0], self._embed(trials[0].visible(known), trials[0].withheld))
            return self._without_seeded(exam.finalists.found), [exam]
        else:
            exams = [self._try(t, self._embed(t.visible(known), t.withheld)) for t in trials]
            embeddings = self._embed(known) if trials else self._embed_with_clear_matches()
        finalists = self._match(embeddings, known)
        # Seeds that are too few for trials teach as answers do, if the text can stand in for them.
        kept = problem.seeds if trials or self.evidence.lack_of_text else no_links()
        if len(problem.rejected) or len(known) > len(kept):
            exams.append(self._ask_again(embeddings, kept))
        return finalists, exams

    def _can_serve_as_result(self, trial: Trial) -> bool:
        """A large graph is matched only once if its trial lacks nothing but a small share of the seeds."""
        known, problem = self.pair.train, self.problem
        lacks_little = len(trial.visible(known)) >= (1 - LITTLE_HIDDEN) * len(known)
        has_answers = len(problem.rejected) or len(known) > len(problem.seeds)
        is_whole = lacks_little and not len(without(trial.withheld, known))
        return is_approximate(self.pair.sides) and is_whole and problem.one_to_one and not has_answers

    def _without_seeded(self, found: Consensus) -> Finalists:
        known = self.pair.train
        is_seeded = np.isin(found.pairs, known)
        found = replace(found.among(~is_seeded[0] & ~is_seeded[1]), seeds=known)
        left, right = map(len, self.pair.sides)
        return Finalists(found, self.evidence, (left - len(known), right - len(known)), one_to_one=True)

    def _embed_with_clear_matches(self) -> Embeddings:
        """A model learns from the clearest matches, and the decoder stays free to doubt them."""
        if self.job.spec is concord.LITE:
            return self.no_vectors
        found = self.job.match(self.no_vectors, self.evidence, self.constraints)
        return self._embed(np.r_[self.pair.train, _clearest(found)])

    def _plan(self, seeds: np.ndarray) -> list[Trial]:
        if len(seeds) < MIN_SEEDS:
            return []
        entities = TRIAL_ENTITIES + self.evidence.lack_of_text * FURTHER_TRIAL_ENTITIES
        count = max(1, int(entities // self.pair.entity_count))
        folds = max(FOLDS, len(seeds) // ENOUGH_HIDDEN) if is_approximate(self.pair.sides) else FOLDS
        trials = plan_trials(self.pair, seeds, self.pair.train, DECOYS, self.job.task.seed, folds)
        return list(islice(trials, count))

    def _try(self, trial: Trial, embeddings: Embeddings) -> Exam:
        seeds = trial.visible(self.pair.train)
        others = without(self.pair.sides[0], np.r_[seeds[:, 0], trial.doubtful])
        # Seeds are often the pairs whose text is most alike, and would teach that no other is a match.
        are_random = self.evidence.lack_of_text > NEXT_TO_NO_TEXT
        finalists = self._match(embeddings, seeds, trial.withheld)
        return Exam(
            finalists, trial.hidden, no_links(), trial.decoys, others if are_random else None, is_trial=True
        )

    def _ask_again(self, embeddings: Embeddings, seeds: np.ndarray) -> Exam:
        """Match with these seeds alone, so as to see the evidence that the answers overruled."""
        problem, known = self.problem, self.pair.train
        confirmed = known[~np.isin(known[:, 0], seeds[:, 0])]
        unasked = replace(self.constraints, allowed=self._may_match)
        finalists = self._match(embeddings, seeds, constraints=unasked)
        return Exam(finalists, confirmed, problem.rejected, np.zeros(0, int), None)

    def _allowed(self, pairs: np.ndarray) -> np.ndarray:
        return self._may_match(pairs) & ~np.isin([self.pair.entity_count, 1] @ pairs, self.rejected)

    def _may_match(self, pairs: np.ndarray) -> np.ndarray:
        """Not a wanted entity with one that its own graph sets apart from those, nor against a rule."""
        (left, right), wanted = pairs, self.problem.wanted
        allowed = self.problem.terms.can_match(pairs)
        for test in self.tests:
            allowed &= test(pairs)
        if not any(wanted[side].all() for side in self.pair.sides):
            allowed &= wanted[left] == wanted[right]
        return allowed

    def _match(
        self,
        embeddings: Embeddings,
        seeds: np.ndarray,
        withheld: Entities = (),
        constraints: Constraints | None = None,
    ) -> Finalists:
        found = self.job.with_seeds(seeds, withheld).match(
            embeddings, self.evidence, constraints or self.constraints
        )
        left, right = map(len, self.pair.sides)
        taken = len(withheld) + len(seeds) * self.problem.one_to_one
        return Finalists(found, self.evidence, (left - len(seeds), right - taken), self.problem.one_to_one)

    def _embed(self, seeds: np.ndarray, withheld: Entities = ()) -> Embeddings:
        if not self.needs_vectors:
            return self.no_vectors
        job = self.job.with_seeds(seeds, withheld)
        if job.settings.needs_seeds() and not len(seeds):
            raise KgzooError(f"{job.spec.name} needs seeds, and the text gave none. Give some with --seeds.")
        return job.embed(progress=logger.isEnabledFor(logging.INFO))


def _describe(exams: list[Exam]) -> str:
    held_out = sum(exam.known for exam in exams if exam.is_trial)
    answers = sum(exam.known for exam in exams) - held_out
    sources = [f"{held_out:,} held-out seeds"] * bool(held_out) + [
        f"{answers:,} answer{'s' if answers > 1 else ''}"
    ] * bool(answers)
    return "fitted on " + " and ".join(sources or ["the clearest matches, as self-made seeds"])


def _clearest(found: Consensus) -> np.ndarray:
    """The better-scoring half of the sure [links, 2]."""
    scores = found.scores[found.beliefs > SURE]
    return found.surest[scores >= np.median(scores)] if len(scores) else no_links()
