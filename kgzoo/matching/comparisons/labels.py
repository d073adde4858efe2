"""What the matches further away say, through the random labels that they spread."""

import numpy as np

from kgzoo.compute.kernels.consensus import pair_products
from kgzoo.compute.shards import Held, apart, hold
from kgzoo.matching.comparisons import topics
from kgzoo.matching.comparisons.base import Feature, Round, Search, Signal, Values
from kgzoo.matching.comparisons.neighbourhoods import has_edges
from kgzoo.matching.comparisons.propagation import Propagation

PROFILE = Feature(
    "labels.profile",
    "profile",
    5.5,
    "having relations that matched entities share",
    topic=topics.SURROUNDINGS,
)
TWO_HOPS = Feature(
    "labels.two_hops",
    "two hops",
    3.7,
    "matched entities two steps away",
    topic=topics.SURROUNDINGS,
)


class SpreadLabels(Signal):
    features = (PROFILE, TWO_HOPS)
    suits = staticmethod(has_edges)

    def measure(self, pairs: np.ndarray, so_far: Round) -> Values:
        search = so_far.search
        propagation, width = search.once(_propagation), search.effort.label_width
        values, rng = apart(_cosines, pairs, propagation, so_far.sure, width, search.rng)
        search.rng.bit_generator.state = rng.bit_generator.state  # A worker draws from a copy.
        return values


def _propagation(search: Search) -> Held[Propagation]:
    return hold(Propagation, search.graph.lists)


def _cosines(
    pairs: np.ndarray, propagation: Propagation, links: np.ndarray, width: int, rng: np.random.Generator
) -> tuple[Values, np.random.Generator]:
    views = propagation.views(links, width, rng)
    profile = pair_products(next(views), pairs)
    next(views)  # The matched neighbours tell more exactly what lies one hop away.
    return {PROFILE: profile, TWO_HOPS: pair_products(next(views), pairs)}, rng
