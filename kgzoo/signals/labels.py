"""What the matches further away say, through the random labels that they spread."""

import numpy as np

from kgzoo.kernels.consensus import pair_products
from kgzoo.signals import topics
from kgzoo.signals.neighbourhoods import has_edges
from kgzoo.signals.propagation import Propagation
from kgzoo.signals.signal import Feature, Round, Search, Signal, Values

PROFILE = Feature(
    "profile",
    5.5,
    "having relations that matched entities share",
    prior=0.05,
    prior_alone=0.11,
    topic=topics.SURROUNDINGS,
)
TWO_HOPS = Feature(
    "two hops",
    3.7,
    "matched entities two steps away",
    prior=0.62,
    prior_alone=0.36,
    prior_within=0.06,
    topic=topics.SURROUNDINGS,
)


class SpreadLabels(Signal):
    features = (PROFILE, TWO_HOPS)
    suits = staticmethod(has_edges)

    def measure(self, pairs: np.ndarray, so_far: Round) -> Values:
        search = so_far.search
        views = search.once(_propagation).views(so_far.sure, search.effort.label_width, search.rng)
        profile = pair_products(next(views), pairs)
        next(views)  # The matched neighbours tell more exactly what lies one hop away.
        return {PROFILE: profile, TWO_HOPS: pair_products(next(views), pairs)}


def _propagation(search: Search) -> Propagation:
    return Propagation(search.graph)
