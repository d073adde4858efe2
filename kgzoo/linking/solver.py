"""From two graphs to the probabilities of their candidate pairs."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from kgzoo.arrays import fingerprint
from kgzoo.compute.search.score_matrix import is_approximate
from kgzoo.compute.shards import apart
from kgzoo.graph.graph import LEFT, RIGHT, SIDES, Graph, moved_to, new_places, spelt_edges
from kgzoo.graph.languages import are_compared_in_latin
from kgzoo.graph.pair import GraphPair, edges_alone
from kgzoo.linking.choice import ChosenModel, check_memory
from kgzoo.linking.options import Options
from kgzoo.matching.assignment import CEILING
from kgzoo.matching.candidate_search import CandidateSearch, LinkTask
from kgzoo.matching.comparisons.base import FieldPair
from kgzoo.matching.comparisons.neighbourhoods import Structure
from kgzoo.matching.comparisons.registry import Evidence, meanings_of
from kgzoo.matching.consensus import Consensus
from kgzoo.matching.corrections import corrected_on_folds
from kgzoo.matching.duplicates import pool_duplicates
from kgzoo.matching.folds import HeldOutFold
from kgzoo.matching.matcher import Matcher
from kgzoo.text.sentences import BEST_MODEL

logger = logging.getLogger(__name__)

ENCODER_ADVICE = (
    f"--encoder {BEST_MODEL} would compare their text by meaning. It downloads 1.9 GB once, and needs the "
    "extra kgzoo[text]."
)


@dataclass(frozen=True, eq=False)
class Solution:
    """Its arrays belong to the pairs that were `found`, whose points are log-odds here."""

    found: Consensus
    probabilities: np.ndarray
    conflicts: np.ndarray
    """[kinds, P] marks on the pairs that conflict where sure links do not."""
    overlap: float
    """The log-odds of a link before any evidence."""
    matcher: Matcher
    weights: Mapping[str, float]
    """By key, what a point of each feature has been worth."""
    fields: list[FieldPair]
    method: dict[str, Any]
    """The `model`, the `reason` for it and the `calibration`, if the matcher was fitted in this run."""
    in_latin: bool
    """Whether text in other scripts was compared in Latin letters."""
    duplicates: Mapping[str, int] = field(default_factory=dict)
    """For each side, how many entities seem to repeat another."""


def solve(task: LinkTask, options: Options, matcher: Matcher | None = None) -> Solution:
    """Find candidates, compare them, fit a matcher unless one is given, score them, and let them compete."""
    if matcher:
        task = replace(task, pair=replace(task.pair, whole=matcher.frequencies))
    search, method = candidate_search(task, options), dict[str, Any]()
    if matcher:
        candidates = search.for_matcher(matcher.statistics)
        scores = matcher.score(candidates.measures)
    else:
        model = choose_model(search, options)
        candidates, folds = search.with_folds(model.embedder, options.seed)
        matcher, scores = Matcher.fit(candidates.measures, candidates.statistics)
        scores = replace(scores, scales=options.learned.scales, extras=options.learned.extras)
        if folds and candidates.pairs.size:
            scores = corrected_on_folds(scores, folds)
        matcher = replace(matcher, scales=scores.scales, extras=scores.extras)
        matcher = replace(matcher, frequencies=search.evidence.frequencies())
        method = {
            "model": model.job.spec.name,
            "reason": model.reason,
            "calibration": _describe(folds, options),
            "held_out": sum(fold.known for fold in folds if fold.hides_seeds),
        }
        logger.info("The probabilities are %s.", method["calibration"])
    found = replace(candidates.found, points=scores.log_odds, beliefs=scores.probabilities)
    conflicts, seeds = scores.conflicts, task.pair.train
    if len(found.seeds) < len(seeds):  # A fold serves as the result.
        is_open = ~np.logical_or(*np.isin(found.pairs, seeds))
        found, conflicts = replace(found.among(is_open), seeds=seeds), conflicts[:, is_open]
    return Solution(
        found,
        CEILING * found.beliefs,
        conflicts,
        float(scores.last.summary.overlap[0]),
        matcher,
        scores.mean_weights(),
        search.evidence.compared_fields(),
        method,
        apart(are_compared_in_latin, task.pair.graphs),
    )


def candidate_search(task: LinkTask, options: Options) -> CandidateSearch:
    check_memory(pair := task.pair)
    return CandidateSearch(task, Evidence(pair, with_text=True, meanings=meanings_of(pair, options.encoder)))


def solve_links(
    task: LinkTask, options: Options, is_swapped: bool, matcher: Matcher | None = None
) -> Solution:
    """`solve`, with duplicates pooled. If it `is_swapped`, the right graph is solved on the left."""
    if not is_swapped:
        return _with_duplicates(task, solve(task, options, matcher))
    pair = task.pair
    left, right = moved_to(LEFT, pair.right), moved_to(RIGHT, pair.left)
    outward = np.r_[
        len(right) + new_places(left.entities, pair.right.entities),
        new_places(right.entities, pair.left.entities),
    ]
    swapped = task.on(GraphPair(pair.name, left, right), outward, is_swapped=True)
    solution = _with_duplicates(swapped, solve(swapped, options, matcher))
    pairs = outward[solution.found.pairs[::-1]]
    return replace(
        solution,
        found=replace(solution.found, graph=Structure.of(edges_alone(pair)), seeds=pair.train, pairs=pairs),
        fields=[FieldPair(right, left, equal) for left, right, equal in solution.fields],
        duplicates={LEFT: solution.duplicates[RIGHT], RIGHT: solution.duplicates[LEFT]},
    )


def choose_model(search: CandidateSearch, options: Options) -> ChosenModel:
    pair, evidence = search.pair, search.evidence
    if not options.encoder and evidence.languages_differ:
        logger.info("The graphs seem to be in different languages. %s", ENCODER_ADVICE)
    model = ChosenModel(pair, evidence, options)
    logger.info("Using %s, because %s.", model.job.spec.name, model.reason)
    if is_approximate(pair.sides):
        logger.info("The graphs are large, so the search for candidates is approximate.")
    return model


def _with_duplicates(task: LinkTask, solution: Solution) -> Solution:
    pairs = solution.found.pairs
    log_odds = sum(solution.found.points.values(), np.full(pairs.shape[1], solution.overlap))
    pooled, repeats = pool_duplicates(task.pair, task.one_to_one, pairs, solution.probabilities, log_odds)
    return replace(solution, probabilities=pooled, duplicates=dict(zip(SIDES, repeats, strict=True)))


def _describe(folds: Sequence[HeldOutFold], options: Options) -> str:
    sources = ["another project's decisions"] if options.learned.scales else []
    if held_out := sum(fold.known for fold in folds if fold.hides_seeds):
        sources.append(f"{held_out:,} held-out seeds")
    if answers := sum(fold.known for fold in folds if not fold.hides_seeds):
        sources.append(f"{answers:,} answer{'s' if answers > 1 else ''}")
    return "fitted on " + " and ".join(sources) if sources else "those of the pretrained matcher"


def left_is_larger(pair: GraphPair) -> bool:
    """The smaller graph is solved on the left, so that the order of the inputs changes nothing.

    It goes by size, else by content, which takes time and is seldom needed, else by the seeds.
    """
    for key in (_sizes, lambda graph: sorted(graph.entities), _content):
        if (left := key(pair.left)) != (right := key(pair.right)):
            return left > right
    seeds = [(pair.entities[a], pair.entities[b]) for a, b in pair.train.tolist()]
    return sorted(seeds) > sorted((b, a) for a, b in seeds)


def _sizes(graph: Graph) -> list[Any]:
    return [len(part) for part in (graph, graph.triples, graph.literals, graph.types)]


def _content(graph: Graph) -> list[Any]:
    parts = spelt_edges(graph), (literal[:3] for literal in graph.literals), graph.types
    return [fingerprint(*(sorted({"\t".join(statement) for statement in part}) for part in parts))]
