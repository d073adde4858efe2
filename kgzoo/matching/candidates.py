"""The best candidates of a consensus, with all that the signals and the comparisons say of them."""

from functools import cached_property

import numpy as np

from kgzoo.arrays import distinct_numbers, nth_best
from kgzoo.matching.comparisons.base import CandidatePairs, Statistics
from kgzoo.matching.comparisons.registry import Evidence
from kgzoo.matching.consensus import Consensus

KEPT = (6, 3)
"""For each left and each right entity. A partner that ranks lower at both ends is seldom the likeliest."""
KEPT_IF_MANY = (3, 1)
MANY = 50_000
"""With more left entities than this, comparing the lower candidates would take most of the time."""
HOPEFUL = 0.01
"""A pair that the consensus believes this much is kept at any rank."""
HOPEFUL_IF_MANY = 0.05
WELL_CONNECTED = 0.1
"""The share of entities, by their number of neighbours, whose partners structure seldom misses."""


class Candidates:
    """`sizes` are the numbers of entities of each side that were open to a match.

    `statistics` are those of a fitted matcher, if the candidates are for one.
    """

    def __init__(
        self,
        found: Consensus,
        evidence: Evidence,
        sizes: tuple[int, int],
        one_to_one: bool,
        statistics: dict[str, Statistics] | None = None,
    ) -> None:
        self.sizes, self.one_to_one, self.lack_of_text = sizes, one_to_one, evidence.lack_of_text
        self.are_many = sizes[0] > MANY
        is_kept = found.beliefs > (HOPEFUL_IF_MANY if self.are_many else HOPEFUL)
        for ends, count in zip(found.pairs, KEPT_IF_MANY if self.are_many else KEPT, strict=True):
            is_kept |= found.scores >= nth_best(ends, found.scores, count)
        self.found = best = found.among(is_kept)
        self.pairs, self.first_links = best.pairs, found.links
        self.compared = evidence.compare(
            CandidatePairs(best.pairs, best.points, best.scores, best.beliefs, found.links, sizes), statistics
        )

    @cached_property
    def stands_for(self) -> np.ndarray:
        """[P] How many links each pair counts as, when the overlap is estimated.

        Structure finds the partners of only the well connected, so without text those stand for all.
        """
        graph, left = self.found.graph, self.pairs[0]
        degrees = graph.degree[distinct_numbers(left)]
        least = np.quantile(degrees, 1 - WELL_CONNECTED) if len(left) else 0
        share = (degrees >= least).sum() / max(1, self.sizes[0])
        return 1 - self.lack_of_text + self.lack_of_text * (graph.degree[left] >= least) / (share or 1)
