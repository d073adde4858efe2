"""The best candidates of a consensus, with all that the signals and the comparisons say of them."""

from dataclasses import replace

from kgzoo.arrays import nth_best
from kgzoo.matching.comparisons.base import CandidatePairs, Partners, Statistics
from kgzoo.matching.comparisons.registry import Evidence
from kgzoo.matching.consensus import Consensus
from kgzoo.matching.measures import Measures

KEPT = (6, 3)
"""For each left and each right entity. A partner that ranks lower at both ends is seldom the likeliest."""
KEPT_IF_MANY = (3, 1)
MANY = 50_000
"""With more left entities than this, comparing the lower candidates would take most of the time."""
HOPEFUL = 0.01
"""A pair that the consensus believes this much is kept at any rank."""
HOPEFUL_IF_MANY = 0.05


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
        are_many = sizes[0] > MANY
        is_kept = found.beliefs > (HOPEFUL_IF_MANY if are_many else HOPEFUL)
        for ends, count in zip(found.pairs, KEPT_IF_MANY if are_many else KEPT, strict=True):
            is_kept |= found.scores >= nth_best(ends, found.scores, count)
        best, partners = found.among(is_kept), Partners.ONE_TO_ONE if one_to_one else Partners.MANY_TO_ONE
        candidates = CandidatePairs(
            best.pairs, best.points, best.scores, best.beliefs, found.links, sizes, partners
        )
        self.measures, self.statistics = Measures.of(candidates, evidence, statistics)
        self.found, self.pairs = replace(best, points={}), best.pairs
