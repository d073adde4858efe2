"""From a problem to clusters, with the evidence on their pairs."""

import logging
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import expit, logit

from kgzoo.clustering.problem import Problem
from kgzoo.errors import KgzooError
from kgzoo.graph.fields import keep_fields
from kgzoo.graph.graph import described
from kgzoo.graph.languages import all_in_one_script, scripts_differ
from kgzoo.graph.pair import GraphPair
from kgzoo.graph.union import fields_with_repeats
from kgzoo.linking import problem as linking
from kgzoo.linking.solver import CEILING, ENCODER_ADVICE, Solver
from kgzoo.matching import membership
from kgzoo.matching.comparisons.base import FieldPair, Values
from kgzoo.matching.comparisons.meanings import MeaningsWithin
from kgzoo.matching.comparisons.within import EvidenceWithin
from kgzoo.matching.consensus import MAJORITY
from kgzoo.matching.gathering import Gathering
from kgzoo.matching.linkage import Linkage, Odds
from kgzoo.matching.partition import RULED_OUT, Partition

logger = logging.getLogger(__name__)

CLEAN_ADVICE = " Two sources with --clean are also compared by sound and by learned translations."


@dataclass(frozen=True, eq=False)
class Solution:
    """`labels` and `probabilities` are [N]. `points` has each feature's [P] log-odds for the `pairs`."""

    labels: np.ndarray
    probabilities: np.ndarray
    pairs: np.ndarray
    chances: np.ndarray
    """[P] The probability of each pair on its own."""
    points: Values
    overlaps: np.ndarray
    """[P] The log-odds before any evidence."""
    fields: list[FieldPair]


def solve(problem: Problem) -> Solution:
    graphs = problem.sources.graphs
    # Without text, nothing would tell the duplicates within a source.
    is_alignment = len(graphs) == 2 and (
        problem.request.clean or not any(described(graph).values for graph in graphs)
    )
    partition, points, fields = _align(problem) if is_alignment else _gather(problem)
    partition = membership.without_doubtful(partition, problem.settled.given, problem.request.threshold)
    pairs, probabilities = partition.odds.pairs, membership.probabilities(partition)
    is_given = np.isinf(partition.doubts) & (np.bincount(problem.settled.given)[problem.settled.given] > 1)
    return Solution(
        partition.labels,
        np.where(is_given, 1, np.floor(CEILING * probabilities * 1e4) / 1e4),
        pairs,
        expit(partition.pair_log_odds),
        points,
        partition.overlaps[*partition.limits.origins[pairs]],
        fields,
    )


def gathering_of(problem: Problem) -> Gathering:
    sources, encoder, (given, limits, _) = problem.sources, problem.request.encoder, problem.settled
    graphs = all_in_one_script(sources.graphs)
    for graph in () if limits.is_clean else graphs:
        keep_fields(graph, fields_with_repeats(graph))
    meanings = [MeaningsWithin(sources.numbering.unite(sources.graphs), encoder)] if encoder else []
    return Gathering(
        EvidenceWithin(sources.numbering.unite(graphs), meanings), given, limits, problem.allowed
    )


def _gather(problem: Problem) -> tuple[Partition, Values, list[FieldPair]]:
    if not problem.request.encoder and any(
        scripts_differ(GraphPair("", *two)) for two in pairwise(problem.sources.graphs)
    ):
        logger.info("The sources seem to be in different languages. %s%s", ENCODER_ADVICE, CLEAN_ADVICE)
    logger.info("Comparing %s entities.", f"{len(problem.wanted):,}")
    gathering = gathering_of(problem)
    if not (gathering.evidence.has_text or problem.statements):
        raise KgzooError(
            "There is nothing to go by: no seeds, and no names or values. Give known pairs with --seeds, "
            "add labels, or say with --values which predicates hold values."
        )
    for number, gathered in enumerate(gathering.rounds(problem.request.threshold), 1):
        logger.info("Round %d: %s clusters.", number, f"{len(np.unique(gathered.partition.labels)):,}")
    judges = gathering.evidence.judges
    return gathered.partition, gathering.log_odds(gathered), [f for j in judges for f in j.compared_fields()]


def _align(problem: Problem) -> tuple[Partition, Values, list[FieldPair]]:
    """Two clean sources are what `align` solves, with all that it knows of languages and of seeds."""
    sources, (given, limits, _) = problem.sources, problem.settled
    left, right = map(sources.in_numbered_order, sources.numbering.order)
    order = np.argsort(given, kind="stable")
    seeds = np.c_[order[:-1], order[1:]][np.diff(given[order]) == 0]
    seeds = seeds[np.not_equal(*limits.origins[seeds.T])]
    seeds = seeds[np.argsort(seeds[:, 0])]
    rejected = np.sort(limits.rejected[np.not_equal(*limits.origins[limits.rejected.T])])
    posed = linking.Problem(
        GraphPair("your sources", left, right, seeds), seeds, rejected, problem.wanted, True
    )
    solver = Solver(posed, None, {}, 0, None, problem.request.encoder, problem.obeys_rules)
    solution = solver.solve()
    pairs, ruled_out = solution.found.pairs, np.full(len(solution.probabilities), RULED_OUT)
    across, nothing = logit(solution.probabilities).clip(RULED_OUT), 0 * ruled_out
    odds = Odds(pairs, ruled_out, across, nothing, nothing, np.full(2, RULED_OUT))
    linkage = Linkage(given, limits)
    linkage.join_all(odds, float(logit(max(problem.request.threshold, MAJORITY))))
    partition = Partition(linkage.labels, linkage.doubts, odds, np.full((2, 2), solution.overlap), limits)
    return partition, solution.found.points, solution.fields
