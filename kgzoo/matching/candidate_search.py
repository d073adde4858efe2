"""Finding the candidates between two graphs, and again without some seeds, to calibrate on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from kgzoo.arrays import unique_rows, without
from kgzoo.compute.search.embeddings import Embeddings
from kgzoo.compute.search.score_matrix import is_approximate
from kgzoo.graph.pair import Entities, GraphPair, no_links
from kgzoo.matching.candidates import Candidates
from kgzoo.matching.comparisons.base import Statistics
from kgzoo.matching.comparisons.registry import Evidence
from kgzoo.matching.consensus import SURE, Consensus, Constraints
from kgzoo.matching.folds import FOLDS, HeldOutFold, Split, plan_splits
from kgzoo.matching.rounds import reach_consensus

MIN_SEEDS = 40
"""A fold hides a quarter of them, and fewer than ten examples would fit nothing."""
FOLD_ENTITIES = 60_000
"""Folds are added while they cover fewer entities than this, since a small graph gives few examples."""
FURTHER_FOLD_ENTITIES = 100_000
"""Without text, the probabilities rest on the folds alone."""
NEXT_TO_NO_TEXT = 0.9
"""With a greater lack of text, seeds are taken to be a random sample of the true links."""
DECOYS = 0.3
"""The share of a fold's seeds that lose their partner. The others show how often a match is found."""
ENOUGH_HIDDEN = 2_500
"""A large graph's fold hides about this many seeds, since more would fit no better."""
LITTLE_HIDDEN = 0.125
"""Without this share of the seeds, as much is found."""


@dataclass(frozen=True, eq=False)
class LinkTask:
    """Two graphs to link. `pair.train` holds the `seeds` and the confirmed links. Links are [n, 2]."""

    pair: GraphPair
    seeds: np.ndarray
    rejected: np.ndarray
    one_to_one: bool
    allowed: Callable[[np.ndarray], np.ndarray]
    """Marks the [2, P] pairs that types and rules allow."""

    def on(self, pair: GraphPair, outward: np.ndarray, is_swapped: bool = False) -> "LinkTask":
        """The same task on part of the graphs, or on swapped ones. `outward` has their numbers here."""
        inward, ends = np.full(self.pair.entity_count, -1), slice(None, None, -1 if is_swapped else 1)
        inward[outward] = np.arange(len(outward))

        def inside(links: np.ndarray) -> np.ndarray:
            renumbered = inward[links[:, ends]]
            return unique_rows(renumbered[(renumbered >= 0).all(1)])

        return LinkTask(
            replace(pair, train=inside(self.pair.train)),
            inside(self.seeds),
            inside(self.rejected),
            self.one_to_one,
            lambda pairs: self.allowed(outward[pairs[ends]]),
        )


class Embedder(NamedTuple):
    """A model of the zoo, as the search sees it."""

    embed: Callable[[np.ndarray, Entities], Embeddings]
    """From [links, 2] seeds, and the right entities that are out of play."""
    trains: bool
    starts_from_matches: bool
    """Whether it gains by the clearest matches where seeds are few."""


class CandidateSearch:
    def __init__(self, task: LinkTask, evidence: Evidence) -> None:
        self.task, self.pair, self.evidence = task, task.pair, evidence
        self.rejected = task.rejected @ [self.pair.entity_count, 1]
        self.no_vectors = Embeddings(np.zeros((self.pair.entity_count, 0), np.float32))

    def for_matcher(self, statistics: dict[str, Statistics]) -> Candidates:
        """The candidates for a matcher that has been fitted already, with no model."""
        return self._candidates(self.no_vectors, self.pair.train, statistics=statistics)

    def without_folds(self, model: Embedder) -> Candidates:
        """The candidates given all that is known."""
        known = self.pair.train
        has_seeds = len(self.task.seeds) >= MIN_SEEDS
        return self._candidates(
            model.embed(known, ()) if has_seeds else self._embed_with_clear_matches(model), known
        )

    def with_folds(self, model: Embedder, seed: int) -> tuple[Candidates, list[HeldOutFold]]:
        """The candidates given all that is known, and the folds on which their weights can be fitted.

        In a large graph they may be those of the one fold, and then some have an end among the seeds.
        """
        task, known, splits = self.task, self.pair.train, self._splits(seed)

        def embed_without(split: Split) -> Embeddings:
            return model.embed(split.visible(known), split.withheld)

        if splits and model.trains:
            # It is trained once, without the first fold's seeds. The decoder still gets every seed.
            embeddings = embed_without(splits[0])
            folds = [
                self._fold(split, self.no_vectors if n else embeddings) for n, split in enumerate(splits)
            ]
        elif len(splits) == 1 and self._can_serve_as_result(splits[0]):
            fold = self._fold(splits[0], embed_without(splits[0]))
            return fold.candidates, [fold]
        else:
            folds = [self._fold(split, embed_without(split)) for split in splits]
            embeddings = model.embed(known, ()) if splits else self._embed_with_clear_matches(model)
        candidates = self._candidates(embeddings, known)
        # Seeds that are too few for folds count as answers do, if the text can stand in for them.
        kept = task.seeds if splits or self.evidence.lack_of_text else no_links()
        if len(task.rejected) or len(known) > len(kept):
            folds.append(self._without_answers(embeddings, kept))
        return candidates, folds

    def _can_serve_as_result(self, split: Split) -> bool:
        """A large graph is matched only once if its fold lacks nothing but a small share of the seeds."""
        known, task = self.pair.train, self.task
        lacks_little = len(split.visible(known)) >= (1 - LITTLE_HIDDEN) * len(known)
        has_answers = len(task.rejected) or len(known) > len(task.seeds)
        is_whole = lacks_little and not len(without(split.withheld, known))
        return is_approximate(self.pair.sides) and is_whole and task.one_to_one and not has_answers

    def _embed_with_clear_matches(self, model: Embedder) -> Embeddings:
        """A model learns from the better half of the sure matches, which the decoder may still doubt."""
        if not model.starts_from_matches:
            return self.no_vectors
        found = self._consensus(self.no_vectors, self.pair.train, (), self._allowed)
        scores = found.scores[found.beliefs > SURE]
        clearest = found.surest[scores >= np.median(scores)] if len(scores) else no_links()
        return model.embed(np.r_[self.pair.train, clearest], ())

    def _splits(self, seed: int) -> list[Split]:
        seeds = self.task.seeds
        if len(seeds) < MIN_SEEDS:
            return []
        entities = FOLD_ENTITIES + self.evidence.lack_of_text * FURTHER_FOLD_ENTITIES
        count = max(1, int(entities // self.pair.entity_count))
        folds = max(FOLDS, len(seeds) // ENOUGH_HIDDEN) if is_approximate(self.pair.sides) else FOLDS
        return list(islice(plan_splits(self.pair, seeds, self.pair.train, DECOYS, seed, folds), count))

    def _fold(self, split: Split, embeddings: Embeddings) -> HeldOutFold:
        seeds = split.visible(self.pair.train)
        # Seeds are often the pairs whose text is most alike, and would suggest that no other is a match.
        are_random = self.evidence.lack_of_text > NEXT_TO_NO_TEXT
        others = without(self.pair.sides[0], np.r_[seeds[:, 0], split.doubtful]) if are_random else None
        candidates = self._candidates(embeddings, seeds, split.withheld)
        return HeldOutFold(candidates, split.hidden, no_links(), split.decoys, others, hides_seeds=True)

    def _without_answers(self, embeddings: Embeddings, seeds: np.ndarray) -> HeldOutFold:
        """Match with these seeds alone, so as to see the evidence that the answers overruled."""
        known = self.pair.train
        confirmed = known[~np.isin(known[:, 0], seeds[:, 0])]
        candidates = self._candidates(embeddings, seeds, allowed=self.task.allowed)
        return HeldOutFold(candidates, confirmed, self.task.rejected, decoys=np.zeros(0, int), others=None)

    def _allowed(self, pairs: np.ndarray) -> np.ndarray:
        return self.task.allowed(pairs) & ~np.isin([self.pair.entity_count, 1] @ pairs, self.rejected)

    def _candidates(
        self,
        embeddings: Embeddings,
        seeds: np.ndarray,
        withheld: Entities = (),
        allowed: Callable[[np.ndarray], np.ndarray] | None = None,
        statistics: dict[str, Statistics] | None = None,
    ) -> Candidates:
        found = self._consensus(embeddings, seeds, withheld, allowed or self._allowed)
        (left, right), one_to_one = map(len, self.pair.sides), self.task.one_to_one
        sizes = left - len(seeds), right - len(withheld) - (len(seeds) if one_to_one else 0)
        return Candidates(found, self.evidence, sizes, one_to_one, statistics)

    def _consensus(
        self,
        embeddings: Embeddings,
        seeds: np.ndarray,
        withheld: Entities,
        allowed: Callable[[np.ndarray], np.ndarray],
    ) -> Consensus:
        left, right = self.pair.sides
        pools, constraints = (left, without(right, withheld)), Constraints(allowed, self.task.one_to_one)
        return reach_consensus(embeddings, replace(self.pair, train=seeds), pools, self.evidence, constraints)
