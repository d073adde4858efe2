"""An entity with many edges is likelier to have a partner, and one with about as many."""

import numpy as np

from kgzoo.graph.pair import GraphPair
from kgzoo.signals import topics
from kgzoo.signals.neighbourhoods import Structure
from kgzoo.signals.signal import Feature, Round, Signal, Values

DEGREES = Feature(
    "degrees",
    0.6,
    "having many neighbours",
    prior=1,
    prior_alone=0.96,
    prior_within=0.66,
    topic=topics.BACKGROUND,
)
DEGREE_GAP = Feature(
    "degree gap",
    -0.45,
    "unlike numbers of neighbours",
    is_calibrated=True,
    prior=1,
    prior_alone=1,
    topic=topics.SIZES,
)


class Degrees(Signal):
    features = (DEGREES, DEGREE_GAP)

    def __init__(self, pair: GraphPair, graph: Structure) -> None:
        self.log_degrees = np.log1p(graph.degree, dtype=np.float32)

    def measure(self, pairs: np.ndarray, so_far: Round) -> Values:
        left, right = self.log_degrees[pairs]
        return {DEGREES: left + right, DEGREE_GAP: np.abs(left - right)}
