"""Duplicates within a side are no rivals: either is a right partner, so one gets the chances of all."""

import logging
from collections.abc import Mapping

import numpy as np
from rapidfuzz.distance import OSA
from scipy.special import expit, logit

from kgzoo.arrays import components, distinct_numbers, starts
from kgzoo.compute.shards import apart
from kgzoo.graph.descriptions import role_of
from kgzoo.graph.fields import NAME, Field, fields_of
from kgzoo.graph.graph import LEFT, RIGHT, Graph, described
from kgzoo.graph.pair import GraphPair
from kgzoo.matching.assignment import CEILING
from kgzoo.matching.comparisons.agreement import LEAST_LIKENESS, LETTERS_COMPARED, NEAR
from kgzoo.matching.comparisons.base import no_pairs
from kgzoo.matching.consensus import MAJORITY

logger = logging.getLogger(__name__)

LEAST_EQUAL = 2
"""Fields in which duplicates are equal. Two records with only a name may be namesakes."""
RARE_SHARE = 0.001
"""One of their equal values must be rare: besides them, at most this share of the side has it."""


def pool_duplicates(
    pair: GraphPair, one_to_one: bool, pairs: np.ndarray, probabilities: np.ndarray, log_odds: np.ndarray
) -> tuple[np.ndarray, list[int]]:
    """The [P] probabilities once they are pooled, and how many entities of each side repeat another."""
    count, first_right = pair.entity_count, len(pair.left)
    is_likely = log_odds > logit(MAJORITY)
    if all(np.bincount(ends).max(initial=0) <= 1 for ends in pairs[:, is_likely]):
        return probabilities, [0, 0]
    found = [no_pairs()]
    for side, (graph, first) in enumerate(zip(pair.graphs, (0, first_right), strict=True)):
        suspects = _rivals(pairs[1 - side, is_likely], pairs[side, is_likely], log_odds[is_likely])
        if suspects.size:
            found.append(suspects[:, apart(_are_duplicates, graph, suspects - first, not pair.whole)])
    groups = components(np.concatenate(found, axis=1), count)
    repeats = [len(side) - len(distinct_numbers(groups[side])) for side in pair.sides]
    if not one_to_one:
        groups[:first_right] = np.arange(first_right)
    return _pooled(pair, groups, pairs, probabilities, log_odds), repeats


def report(duplicates: Mapping[str, int], one_to_one: bool) -> None:
    left, right = duplicates.get(LEFT, 0) * one_to_one, duplicates.get(RIGHT, 0)
    if left and right:
        remedy = "To group them all, run kgzoo cluster"
    elif left:
        remedy = "To link them all, add --many-to-one, or run kgzoo cluster"
    elif right:
        remedy = "To link them all, swap LEFT and RIGHT and use --many-to-one, or run kgzoo cluster"
    else:
        return
    where = " and ".join(
        f"{count:,} on the {side}" for side, count in ((LEFT, left), (RIGHT, right)) if count
    )
    logger.warning("Warning: there seem to be duplicates, %s. Only one of each is linked. %s.", where, remedy)


def _rivals(ends: np.ndarray, others: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
    """[2, n] Each end's best candidate with each of its further ones."""
    order = np.lexsort((-log_odds, ends))
    ends, others = ends[order], others[order]
    best = others[starts(ends, 0)[ends]]
    return np.array([best, others])[:, best != others]


def _are_duplicates(graph: Graph, suspects: np.ndarray, is_whole: bool) -> np.ndarray:
    """[n] marks on the [2, n] positions that differ in no field, nor in an edge, by more than a slip."""
    count = suspects.shape[1]
    equal, fewest_holders, is_possible = np.zeros(count), np.full(count, np.inf), np.ones(count, bool)
    for field in fields_of(graph):
        holders = np.bincount(field.values)
        repeats_name = field.predicate != NAME and role_of(field.predicate, graph.name_roles) != "value"
        for place in np.flatnonzero(is_possible & field.has(suspects).all(0)):
            first, second = (
                set(field.values[field.start[e] : field.start[e + 1]]) for e in suspects[:, place]
            )
            if shared := list(first & second):
                equal[place] += not repeats_name
                fewest_holders[place] = min(fewest_holders[place], holders[shared].min())
            else:
                is_possible[place] = _is_slip(field, min(first), min(second))
    blanks, edge_start = _count_placeholders(graph), starts(graph.triples[:, 0], len(graph))
    for place in np.flatnonzero(is_possible):
        edges = (graph.triples[edge_start[e] : edge_start[e + 1], 1:].tolist() for e in suspects[:, place])
        fewer, more = sorted((set(map(tuple, edge)) for edge in edges), key=len)
        # What a record has besides many placeholders may be placeholders too.
        is_possible[place] = fewer <= more and blanks[suspects[0, place]] < equal[place]
    is_possible &= equal >= LEAST_EQUAL
    if not is_whole:  # A part does not show which values are rare.
        return is_possible
    groups = components(suspects[:, is_possible], len(graph))
    return is_possible & (
        fewest_holders <= np.bincount(groups)[groups[suspects[0]]] + RARE_SHARE * len(graph)
    )


def _count_placeholders(graph: Graph) -> np.ndarray:
    """[N] Among each entity's values."""
    placeholders, counts = (
        {text for field in fields_of(graph) for text in field.placeholders},
        np.zeros(len(graph)),
    )
    for column in described(graph).values.values() if placeholders else ():
        np.add.at(counts, column.having(map(placeholders.__contains__, column.texts)).owners, 1)
    return counts


def _is_slip(field: Field, first: int, second: int) -> bool:
    """Another number is no slip."""
    texts = [field.spellings[value][:LETTERS_COMPARED] for value in (first, second)]
    ours, theirs = (list(filter(str.isdigit, text)) for text in texts)
    return ours == theirs and OSA.normalized_similarity(*texts) >= LEAST_LIKENESS[NEAR]


def _pooled(
    pair: GraphPair, groups: np.ndarray, pairs: np.ndarray, probabilities: np.ndarray, log_odds: np.ndarray
) -> np.ndarray:
    """Between two groups, the likeliest pairs that share no entity take the whole probability."""
    blocks: dict[tuple[int, ...], list[int]] = {}
    for place in np.flatnonzero((np.bincount(groups)[groups[pairs]] > 1).any(0)).tolist():
        blocks.setdefault(tuple(groups[pairs[:, place]]), []).append(place)
    pooled = probabilities.copy()
    for places in blocks.values():
        leaders: list[int] = []
        for place in sorted(
            places,
            key=lambda pair_place: (
                -round(log_odds[pair_place], 3),
                sorted(pair.entities[end] for end in pairs[:, pair_place]),
            ),
        ):
            if not np.isin(pairs[:, place], pairs[:, leaders]).any():
                leaders.append(place)
        share = np.minimum(probabilities[places].sum() / len(leaders), CEILING * expit(log_odds[leaders]))
        pooled[places] *= 1 - share.max()
        pooled[leaders] = share
    return pooled
