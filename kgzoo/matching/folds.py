"""Held-out folds for calibration: which seeds to hide, and which of them to turn into decoys."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from kgzoo.arrays import distinct_numbers
from kgzoo.compute.shards import apart
from kgzoo.graph.pair import GraphPair, edges_alone, edges_of
from kgzoo.matching.candidates import Candidates

FOLDS = 4
"""A fold hides one of this many parts of the seeds, so that enough remain to match by."""
MAX_MEAN_FAN = 1.3
"""A relation joins a record's parts if its entities have about one such edge each, at both ends."""
MAX_FAN = 3
"""An entity with more edges of such a relation is shared among records."""
MIN_RELATION_SHARE = 0.05
"""A rarer relation is one to one by chance."""
MAX_RECORD = 24
"""A larger group is a chain of records."""


class Split(NamedTuple):
    """The `hidden` [links, 2] are to be found again, and the `withheld` right entities are out of play.

    The `decoys` are left entities whose partners are withheld, so any match of theirs is wrong. The
    `doubtful` are the other parts of the decoys' records, whose partners may be withheld too.
    """

    hidden: np.ndarray
    withheld: np.ndarray
    decoys: np.ndarray
    doubtful: np.ndarray

    def visible(self, links: np.ndarray) -> np.ndarray:
        return links[~np.isin(links[:, 0], self.hidden[:, 0]) & ~np.isin(links[:, 1], self.withheld)]


class HeldOutFold(NamedTuple):
    """Candidates that were found without some of what is known."""

    candidates: Candidates
    right: np.ndarray
    """True [links, 2] that were not given."""
    wrong: np.ndarray
    """Rejected [pairs, 2] that were not ruled out."""
    decoys: np.ndarray
    """Left entities whose partners were out of play."""
    others: np.ndarray | None
    """The left entities among which those were drawn, or None if they may be no random sample."""
    hides_seeds: bool = False
    """If not, it hides a person's answers."""

    @property
    def are_wrong(self) -> np.ndarray:
        """[P] marks on the candidates."""
        key = [self.candidates.found.graph.entity_count, 1]
        return np.isin(key @ self.candidates.pairs, self.wrong @ key)

    @property
    def known(self) -> int:
        return len(self.right) + len(self.wrong) + len(self.decoys)


def plan_splits(
    pair: GraphPair, known: np.ndarray, believed: np.ndarray, decoy_share: float, seed: int, folds: int
) -> Iterator[Split]:
    """Each hides one of `folds` parts of the `known` [links, 2]. `believed` ones can be decoys too.

    A thing that one graph lacks is missing with all its parts, so whole records are withheld.
    """
    record = apart(records, edges_alone(pair))
    shuffled = np.random.default_rng(seed).permutation(distinct_numbers(record[known[:, 1]]))
    for fold in np.array_split(shuffled, folds):
        missing, present = np.split(fold, [round(decoy_share * len(fold))])
        withheld = np.flatnonzero(np.isin(record, missing))
        decoys = believed[np.isin(believed[:, 1], withheld), 0]
        hidden = known[np.isin(record[known[:, 1]], present)]
        parts = np.flatnonzero(np.isin(record, record[decoys]))
        yield Split(hidden, withheld, decoys, np.setdiff1d(parts, np.r_[decoys, hidden[:, 0]]))


def records(pair: GraphPair) -> np.ndarray:
    """[N] group numbers. Frequent one-to-one relations join a record's parts, as a person and an address."""
    (receiver, sender, relation), count = edges_of(pair).T, pair.entity_count
    _, bundle, bundle_sizes = np.unique(relation * count + receiver, return_inverse=True, return_counts=True)
    fan = bundle_sizes[bundle]  # For each edge, how many of its relation its receiver has.
    edge_counts = np.bincount(relation, minlength=2 * pair.relation_count)
    receiver_counts = np.bincount(relation, 1 / fan, 2 * pair.relation_count)
    is_narrow = edge_counts <= MAX_MEAN_FAN * receiver_counts
    inverse_is_narrow = np.roll(is_narrow, pair.relation_count)
    is_frequent = edge_counts >= MIN_RELATION_SHARE * len(pair.left)
    joins = (is_narrow & inverse_is_narrow & is_frequent)[relation] & (fan <= MAX_FAN)
    ties = sp.csr_array((np.ones(joins.sum()), (receiver[joins], sender[joins])), (count, count))
    _, groups = connected_components(ties, connection="strong")
    return np.where(np.bincount(groups)[groups] <= MAX_RECORD, groups, count + np.arange(count))
