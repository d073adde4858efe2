"""What a consensus found, by identifier."""

from typing import NamedTuple

import numpy as np

from kgzoo.graph.pair import GraphPair
from kgzoo.matching.consensus import MAJORITY, Consensus

MIN_AGREEMENT = 0.5
"""Relations that agree less merely tend to occur together."""
MIN_SHARED = 2
"""One shared triple may be chance."""


class Link(NamedTuple):
    left: str
    right: str
    belief: float
    support: list[tuple[str, str]]
    """Matched pairs of their neighbours, the most telling first."""


class AlignedRelation(NamedTuple):
    left: str
    right: str
    inverse: bool
    """The right relation points the other way."""
    shared: int
    """Matched pairs of triples that carry both."""
    agreement: float


def describe_links(found: Consensus, pair: GraphPair) -> list[Link]:
    names, kept = pair.entities, found.beliefs > MAJORITY
    links = [
        Link(names[left], names[right], belief, [(names[a], names[b]) for a, b in found.support(left, right)])
        for left, right, belief in zip(*found.pairs[:, kept], found.beliefs[kept].tolist(), strict=True)
    ]
    return sorted(links, key=lambda link: (-link.belief, link.left))


def describe_relations(found: Consensus, pair: GraphPair) -> list[AlignedRelation]:
    shared, strength = found.relations.shared.tocoo(), found.relations.strength.data
    names, count = pair.relations, pair.relation_count
    # The left inverses only repeat the left relations.
    kept = np.flatnonzero((shared.row < count) & (strength >= MIN_AGREEMENT) & (shared.data >= MIN_SHARED))
    relations = [
        AlignedRelation(names[left], names[right % count], right >= count, int(both), agreement)
        for left, right, both, agreement in zip(
            *(column[kept].tolist() for column in (shared.row, shared.col, shared.data, strength)),
            strict=True,
        )
    ]
    return sorted(relations, key=lambda relation: (-relation.shared, relation))
