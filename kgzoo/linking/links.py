"""The resolver of links, one to one or many to one."""

import logging
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from kgzoo.formats.cluster_files import Statement
from kgzoo.graph.graph import LEFT, RIGHT, SIDES
from kgzoo.graph.pair import GraphPair
from kgzoo.linking.affected import NEW_EVIDENCE, Affected, LastRun, is_small_change
from kgzoo.linking.decisions import SHOWN, Decisions
from kgzoo.linking.identifiers import Pair
from kgzoo.linking.resolver import Difference, Resolver
from kgzoo.linking.solver import Solution, left_is_larger, solve_links
from kgzoo.linking.sources import Sources
from kgzoo.linking.verdicts import Verdicts, question_places
from kgzoo.matching.candidate_search import LinkTask
from kgzoo.matching.findings import describe_relations
from kgzoo.matching.matcher import NotFitted
from kgzoo.store import evidence
from kgzoo.store.evidence import OVERLAP, StoredFeature
from kgzoo.store.store import LINKS, Store

logger = logging.getLogger(__name__)

_FACTS = ("method", "relations", "duplicates", "is_swapped", "fields")
"""What a run needs of the last one, if it keeps that one's matcher."""


class Settled(NamedTuple):
    """The decisions by identifier. `confirmed` links come from answers, and `conflicts` are set aside."""

    seeds: list[Pair]
    confirmed: list[Pair]
    rejected: list[Pair]
    conflicts: list[Pair]
    gone: list[Pair]
    """The seeds and answers that name an entity which is not in the graphs."""

    @classmethod
    def of(cls, given: Decisions, pair: GraphPair, one_to_one: bool) -> Self:
        (confirmed, denied), (seeds, denied_seeds) = map(_same_and_different, (given.answers, given.seeds))
        named = confirmed | denied | seeds | denied_seeds
        gone = {(a, b) for a, b in named if a not in pair.left.position or b not in pair.right.position}
        seeds, confirmed = seeds - gone, confirmed - gone
        rejected = (denied | denied_seeds) - confirmed - gone

        left_taken, right_taken = (
            {a for a, _ in seeds | confirmed},
            {b for _, b in seeds | confirmed if one_to_one},
        )
        same_as, _ = _same_and_different(given.same_as)
        seeds |= {(a, b) for a, b in same_as if a not in left_taken and b not in right_taken} - rejected
        conflicts = _clashing(confirmed, one_to_one) | (seeds & rejected)
        conflicts |= _clashing((seeds | confirmed) - conflicts, one_to_one) - confirmed
        if conflicts:
            logger.warning(
                "Warning: %s seeds or answers conflict with another and are set aside, such as %s.%s",
                f"{len(conflicts):,}",
                ", ".join(f"{a} = {b}" for a, b in sorted(conflicts)[:SHOWN]),
                " If many left entities may share a right one, add --many-to-one." if one_to_one else "",
            )
        return cls(
            *map(sorted, (seeds - conflicts - confirmed, confirmed - conflicts, rejected, conflicts, gone))
        )


class Links(Resolver):
    """After `solve`, `verdicts` has the links. Those of a store stay where nothing bears on them."""

    kind = LINKS

    def __init__(self, sources: Sources) -> None:
        super().__init__(sources)
        self.pair = GraphPair("your graphs", sources.graphs[LEFT], sources.graphs[RIGHT])
        self._last: LastRun | None = None
        self._affected: Affected | None = None
        self._outdated: np.ndarray | None = None
        self._solution: Solution | None = None

    def recall(self, store: Store, difference: Difference) -> None:
        if difference.is_none:
            self._last = LastRun.read(store, self.sources)
        elif is_small_change(store, self.sources, difference):
            self._affected = Affected.read(store, self.sources, difference)
        self.facts = {name: store.fact(name) for name in _FACTS}

    def settle(self, decisions: Decisions) -> None:
        """Set conflicting decisions aside, and number the others for the `task`."""
        one_to_one = not self.options.many_to_one
        self.settled = settled = Settled.of(decisions, self.pair, one_to_one)
        seeds, known, rejected = map(
            self.pair.number, (settled.seeds, settled.seeds + settled.confirmed, settled.rejected)
        )
        self.task = link_task(self.sources, replace(self.pair, train=known), seeds, rejected, one_to_one)

    def solve(self, decisions: Decisions) -> None:
        self.settle(decisions)
        try:
            if self._affected:
                self._update(self._affected)
            elif self._last:
                self.is_anew = False
                self.verdicts = Verdicts(
                    self.sources, self.task.pair, self._last.pairs, self._last.probabilities
                )
            else:
                self._fit()
        except NotFitted:
            logger.info(NEW_EVIDENCE)
            self._fit()
        self.links = self.verdicts.links

    def _fit(self) -> None:
        is_swapped = self.task.one_to_one and left_is_larger(self.task.pair)
        self._solution = solution = solve_links(self.task, self.options, is_swapped)
        self.verdicts = Verdicts(self.sources, self.task.pair, solution.found.pairs, solution.probabilities)
        self.facts = {
            "method": solution.method,
            "relations": describe_relations(solution.found, self.task.pair),
            "duplicates": solution.duplicates,
            "is_swapped": is_swapped,
            "fields": solution.fields,
        }
        self.keep(
            solution.matcher, SIDES[::-1] if is_swapped else SIDES, as_one=False, in_latin=solution.in_latin
        )

    def _update(self, affected: Affected) -> None:
        """Score what the change bears on with the store's matcher."""
        part = affected.part().graphs
        task = self.task.on(GraphPair(self.pair.name, part[LEFT], part[RIGHT]), affected.inside)
        solution = solve_links(task, self.options, self.facts["is_swapped"], affected.matcher)
        found = replace(solution.found, pairs=affected.inside[solution.found.pairs])
        is_renewed = affected.renewed(found.pairs, solution.probabilities)
        is_new, is_kept = is_renewed[found.pairs].any(0), ~affected.outdated(is_renewed)
        self._solution = replace(
            solution,
            found=found.among(is_new),
            probabilities=solution.probabilities[is_new],
            conflicts=solution.conflicts[:, is_new],
        )
        last = affected.last
        self.is_anew, self._outdated = False, last.stored_pairs[:, ~is_kept]
        self.verdicts = Verdicts(
            self.sources,
            self.task.pair,
            np.c_[last.pairs[:, is_kept], found.pairs[:, is_new]],
            np.r_[last.probabilities[is_kept], solution.probabilities[is_new]],
        )

    def write(self, store: Store, numbers: np.ndarray) -> None:
        if not self._solution:
            return
        answered = evidence.answered_candidates(store)
        store.for_each("DELETE FROM candidates WHERE left = ? AND right = ?", answered.pairs.T.tolist())
        evidence.write_candidates(store, self._candidates(self._solution, numbers), self._outdated)
        if not self.is_anew:
            evidence.choose(store, numbers[self.verdicts.pairs[:, self.verdicts.chosen]])
        evidence.keep_answered(store, answered)
        told = np.r_[self.task.pair.train, self.task.rejected]
        evidence.write_decided(store, numbers[self.task.seeds].tolist(), numbers[told].tolist())
        store.state(seem_to_overlap=self.verdicts.seem_to_overlap)

    def take_later_answers(self, store: Store) -> None:
        self.settled = Settled.of(Decisions.stored(store), self.pair, not self.options.many_to_one)
        self.links = store.links()
        self.verdicts.overrule(self.links)

    def _candidates(self, solution: Solution, numbers: np.ndarray) -> evidence.Candidates:
        """The pairs that this run has scored, in the store's numbers."""
        found, weights = solution.found, solution.weights
        verdicts, degrees = self.verdicts, found.graph.degree
        if not self.is_anew:
            verdicts = Verdicts(self.sources, self.task.pair, found.pairs, solution.probabilities)
            degrees = np.zeros(len(numbers), int)  # Only tables without edges are updated in part.
        points = {
            StoredFeature.of(feature, weights[feature.key]): values
            for feature, values in found.points.items()
        }
        points[OVERLAP] = np.full(len(verdicts.exact), solution.overlap)
        questions = question_places(verdicts, degrees, solution.conflicts)
        return evidence.Candidates(
            numbers[found.pairs], verdicts.exact, verdicts.is_chosen, questions, points
        )


def link_task(
    sources: Sources, pair: GraphPair, seeds: np.ndarray, rejected: np.ndarray, one_to_one: bool
) -> LinkTask:
    """A wanted entity is not linked with one that its own graph sets apart from the wanted ones."""
    wanted = sources.wanted
    both_select = not any(wanted[side].all() for side in pair.sides)
    return LinkTask(pair, seeds, rejected, one_to_one, partial(_allowed, sources, both_select))


def _allowed(sources: Sources, both_select: bool, pairs: np.ndarray) -> np.ndarray:
    allowed = sources.may_match(pairs)
    return allowed & np.equal(*sources.wanted[pairs]) if both_select else allowed


def _same_and_different(statements: Sequence[Statement]) -> tuple[set[Pair], set[Pair]]:
    same = {(first[1], second[1]) for first, second, is_same in statements if is_same}
    return same, {(first[1], second[1]) for first, second, is_same in statements if not is_same}


def _clashing(links: Collection[Pair], one_to_one: bool) -> set[Pair]:
    left, right = Counter(a for a, _ in links), Counter(b for _, b in links)
    return {(a, b) for a, b in links if left[a] > 1 or (one_to_one and right[b] > 1)}
