"""Which types go together is learned from the sure links, starting from types of one name."""

from collections import defaultdict

import numpy as np
import scipy.sparse as sp

from kgzoo.graph.pair import GraphPair
from kgzoo.matching.comparisons import topics
from kgzoo.matching.comparisons.base import Feature, Round, Signal, Values
from kgzoo.matching.comparisons.neighbourhoods import Structure
from kgzoo.matching.comparisons.terms import every_combination, indicators
from kgzoo.text.identifiers import last_part

UNLIKE_TYPES = Feature(
    "types.unlike_types",
    "unlike types",
    -8.0,
    "types that are seldom matched with each other",
    topic=topics.KINDS,
)
HALF_SURE = 3
"""A type that has been seen in this many links counts half."""


class Types(Signal):
    features = (UNLIKE_TYPES,)
    reads_text = True

    @staticmethod
    def suits(pair: GraphPair) -> bool:
        return any(graph.types for graph in pair.graphs)

    def __init__(self, pair: GraphPair, graph: Structure) -> None:
        types: dict[int, set[str]] = defaultdict(set)
        for side, numbers in zip(pair.graphs, pair.sides, strict=True):
            for entity, kind in side.types:
                types[numbers[side.position[entity]]].add(last_part(kind).casefold())
        self.members = indicators([types.get(entity, set()) for entity in range(pair.entity_count)])
        self.of_one_name = sp.diags_array(np.minimum(*(self.members[side].sum(0) for side in pair.sides)))

    def measure(self, pairs: np.ndarray, so_far: Round) -> Values:
        """From 0, where some two types go together or too little is known, to 1."""
        left_ends, right_ends = (self.members[ends] for ends in so_far.sure.T)
        together = sp.coo_array(left_ends.T @ right_ends + self.of_one_name)
        left_most, right_most = together.max(1).toarray(), together.max(0).toarray()
        together.data = together.data / np.minimum(left_most[together.row], right_most[together.col]).clip(1)

        places, combinations = every_combination(self.members.indptr, pairs)
        mismatch = np.zeros(pairs.shape[1], np.float32)
        if len(places):
            left, right = self.members.indices[combinations]
            seen = np.maximum(left_most[left], right_most[right])
            apart = 1 - together.tocsr()[left, right] ** 0.5
            mismatch[places] = 1
            np.minimum.at(mismatch, places, apart * seen / (seen + HALF_SURE))
        return {UNLIKE_TYPES: mismatch}
