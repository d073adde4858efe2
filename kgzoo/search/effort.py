"""How hard the consensus decoder works."""

from typing import NamedTuple

from kgzoo.search.index import CLUSTERS_SEARCHED, CODES


class Effort(NamedTuple):
    rounds: int
    shortlisted: int
    """Candidates that an entity takes from the nearest vectors."""
    proposed: int
    """Candidates that it takes from matched neighbours, each round."""
    hub: int
    """A neighbour with more open neighbours than this proposes none."""
    label_width: int
    balancing_steps: int
    clusters_searched: int = CLUSTERS_SEARCHED
    codes: int = CODES

    def widened(self) -> "Effort":
        """The same, with the index at its default accuracy."""
        return self._replace(clusters_searched=CLUSTERS_SEARCHED, codes=CODES)


THOROUGH = Effort(rounds=12, shortlisted=8, proposed=16, hub=200, label_width=128, balancing_steps=80)
THRIFTY = Effort(
    rounds=5,
    shortlisted=6,
    proposed=4,
    hub=100,
    label_width=64,
    balancing_steps=20,
    clusters_searched=8,
    codes=64,
)
"""For graphs so large that the search is approximate."""
