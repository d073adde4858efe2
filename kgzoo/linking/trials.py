"""Trials for calibration: which seeds to hide, and which of them to turn into decoys."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from kgzoo.graph.pair import GraphPair

FOLDS, MAX_FAN, MIN_RELATION_SHARE, MAX_RECORD = 4, 1.3, 0.05, 24


class Trial(NamedTuple):
    """The `hidden` [links, 2] are to be found again, and the `withheld` right entities are out of play.

    The left `decoys` have lost their partners so. The `doubtful` may have, as parts of their records.
    """

    hidden: np.ndarray
    withheld: np.ndarray
    decoys: np.ndarray
    doubtful: np.ndarray

    def visible(self, links: np.ndarray) -> np.ndarray:
        return links[~np.isin(links[:, 0], self.hidden[:, 0]) & ~np.isin(links[:, 1], self.withheld)]


def plan_trials(
    pair: GraphPair, known: np.ndarray, believed: np.ndarray, decoy_share: float, seed: int
) -> Iterator[Trial]:
    """Each hides a quarter of the `known` [links, 2]. `believed` ones can be decoys too.

    A thing that one graph lacks is missing with all its parts, so whole records are withheld.
    """
    record = records(pair)
    shuffled = np.random.default_rng(seed).permutation(np.unique(record[known[:, 1]]))
    for fold in np.array_split(shuffled, FOLDS):
        missing, present = np.split(fold, [round(decoy_share * len(fold))])
        withheld = np.flatnonzero(np.isin(record, missing))
        decoys = believed[np.isin(believed[:, 1], withheld), 0]
        hidden = known[np.isin(record[known[:, 1]], present)]
        parts = np.flatnonzero(np.isin(record, record[decoys]))
        yield Trial(hidden, withheld, decoys, np.setdiff1d(parts, np.r_[decoys, hidden[:, 0]]))


def records(pair: GraphPair) -> np.ndarray:
    """[N] group numbers. Frequent one-to-one relations join a record's parts, as a person and an address."""
    (receiver, sender, relation), count = pair.edges.T, pair.entity_count
    fans, edge_fan = np.unique(relation * count + receiver, return_inverse=True, return_counts=True)[:0:-1]
    sizes = np.bincount(relation, minlength=2 * pair.relation_count)
    owners = np.bincount(relation, 1 / fans[edge_fan], 2 * pair.relation_count)
    narrow = sizes <= MAX_FAN * owners
    narrow &= np.roll(narrow, pair.relation_count) & (sizes >= MIN_RELATION_SHARE * len(pair.left))
    joins = narrow[relation] & (fans[edge_fan] <= 3)
    ties = sp.csr_array((np.ones(joins.sum()), (receiver[joins], sender[joins])), (count, count))
    groups = connected_components(ties, connection="strong")[1]
    return np.where(np.bincount(groups)[groups] <= MAX_RECORD, groups, count + np.arange(count))
