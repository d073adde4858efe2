"""What a pair's points are worth, given the size of the graphs, and the pair's rivals."""

import numpy as np
from scipy.special import logit

from kgzoo.arrays import nth_best
from kgzoo.matching.comparisons import topics
from kgzoo.matching.comparisons.base import CandidatePairs, Comparison, Feature, Statistics, Values
from kgzoo.matching.comparisons.labels import PROFILE, TWO_HOPS
from kgzoo.matching.comparisons.meanings import NAME_MEANING
from kgzoo.matching.comparisons.names import SIMILAR, UNLIKE
from kgzoo.matching.comparisons.neighbours import RARE_SHARED, SHARE, SHARED
from kgzoo.matching.comparisons.translations import LONG_SOUNDS, SOUNDS, TRANSLATED
from kgzoo.matching.comparisons.vectors import EMBEDDINGS

START = Feature(
    "standing.start",
    "start",
    -1,
    "being two entities, before any evidence",
    prior=1.88,
    prior_alone=6.25,
    prior_within=2.03,
    topic=topics.BACKGROUND,
)
SIZE = Feature(
    "standing.size",
    "size",
    1,
    "standing out among many entities",
    prior=0.17,
    prior_alone=0.99,
    prior_within=0.54,
    topic=topics.BACKGROUND,
)
CROWD = Feature(
    "standing.crowd",
    "crowd",
    -1,
    "having look-alikes",
    compares_rivals=True,
    prior=0.06,
    prior_alone=0.02,
    topic=topics.RIVALS,
    prior_within=0,
)
LAST_SIBLING = Feature(
    "standing.last_sibling",
    "last sibling",
    -1,
    "unlike names that only one neighbour brings together",
    prior=0.05,
    topic=topics.SURROUNDINGS,
    prior_within=0,
)
OUTWEIGHED = Feature(
    "standing.outweighed",
    "names over structure",
    -1,
    "structure that the names contradict",
    prior=0.29,
    prior_within=0.4,
    topic=topics.SURROUNDINGS,
)
LARGE_GRAPHS = Feature(
    "standing.large_graphs",
    "structure at large",
    1,
    "structure, which chance seldom repeats in large graphs",
    prior=0.5,
    prior_alone=0.02,
    prior_within=0.05,
    topic=topics.SURROUNDINGS,
)
BELIEVED = Feature(
    "standing.believed",
    "consensus",
    1,
    "the lead over its rivals",
    compares_rivals=True,
    prior=0.02,
    prior_alone=0.2,
    topic=topics.RIVALS,
    prior_within=0,
)
TWICE = Feature(
    "standing.twice",
    "counted twice",
    -1,
    "names whose meaning or sound repeats what their spelling says",
    prior=0.31,
    topic=topics.NAMES,
    prior_within=0,
)
MERE_SOUND = Feature(
    "standing.mere_sound",
    "mere sound",
    -1,
    "names that sound alike and mean different things",
    prior=0.2,
    topic=topics.MEANING,
    prior_within=0,
)
SMALL, LARGE = np.log([100, 10_000])
"""Sizes of a side. In a small graph, neighbourhoods are alike by chance."""
MOST_BELIEVED = 0.999
"""The consensus's beliefs say nothing more beyond it."""
ALIKE_IN_STRUCTURE = (SHARED, RARE_SHARED, SHARE, PROFILE, TWO_HOPS, EMBEDDINGS)
BEYOND_SPELLING = (SOUNDS, LONG_SOUNDS, TRANSLATED, NAME_MEANING)


class Standing(Comparison[Values]):
    key = "standing"
    features = (START, SIZE, CROWD, LAST_SIBLING, OUTWEIGHED, LARGE_GRAPHS, BELIEVED, TWICE, MERE_SOUND)
    reads_text = False

    def compare(self, candidates: CandidatePairs, statistics: Statistics | None) -> Values:
        nothing, size = np.zeros(len(candidates.scores)), np.log(np.maximum(candidates.sizes, 1)).mean()

        def points(*features: Feature) -> np.ndarray:
            return sum((candidates.points.get(feature, nothing) for feature in features), nothing)

        structure, unlike = points(*ALIKE_IN_STRUCTURE).clip(0), points(UNLIKE) / UNLIKE.weight
        has_one_neighbour = points(SHARED) / SHARED.weight < np.log1p(1.5)
        largeness = np.clip((size - SMALL) / (LARGE - SMALL), 0, 1)
        seats = candidates.pairs if candidates.seats is None else candidates.seats
        values = {
            START: nothing + 1,
            SIZE: nothing + size,
            CROWD: np.mean([_best_rival(ends, candidates.scores).clip(0) for ends in seats], axis=0),
            LAST_SIBLING: unlike * has_one_neighbour * structure,
            OUTWEIGHED: unlike * structure,
            LARGE_GRAPHS: largeness * structure,
            BELIEVED: logit(candidates.beliefs.clip(1 - MOST_BELIEVED, MOST_BELIEVED)),
        }
        if not candidates.points.keys().isdisjoint(BEYOND_SPELLING):
            values[TWICE] = points(SIMILAR) / SIMILAR.weight * points(*BEYOND_SPELLING)
        if NAME_MEANING in candidates.points and SOUNDS in candidates.points:
            values[MERE_SOUND] = points(SOUNDS, LONG_SOUNDS) * (
                1 - points(NAME_MEANING) / NAME_MEANING.weight
            )
        return {feature: value.astype(np.float32) for feature, value in values.items()}


def _best_rival(ends: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """For each pair, the best score of another pair with its end, or 0."""
    best, second = (nth_best(ends, scores, rank) for rank in (1, 2))
    return np.where(scores < best, best, second) * (np.bincount(ends)[ends] > 1)
