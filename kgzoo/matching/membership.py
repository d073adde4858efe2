"""The probability that an entity is where it belongs: with most of its cluster, or alone if it is."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from kgzoo.matching.linkage import Linkage
from kgzoo.matching.members import by_first_member
from kgzoo.matching.partition import MOST_FOR, Partition

NEGLIGIBLE = -9
"""Lower log-odds would not show in four decimals."""
TIE = 0.01
"""A member that is torn between two clusters falls short of one half by less than this, and stays."""


def without_doubtful(partition: Partition, given: np.ndarray, threshold: float) -> Partition:
    """Members that are less likely than the threshold are set apart, unless they are known to have a twin."""
    count, labels = len(given), partition.labels
    is_apart = (probabilities(partition) < threshold - TIE) & (np.bincount(given)[given] == 1)
    return replace(partition, labels=by_first_member(np.where(is_apart, count + np.arange(count), labels)))


def probabilities(partition: Partition) -> np.ndarray:
    """[N] A member's odds are those by which it joined, and they compete with those of other clusters."""
    count, labels = len(partition.labels), partition.labels
    entities, log_odds, shares_source = _other_clusters(partition)
    # Across sources, the rivals have been counted already.
    rivals = np.bincount(entities, np.exp(log_odds) * shares_source, count)
    without_partner = 1 - np.bincount(entities, expit(log_odds) * ~shares_source, count).clip(max=1)
    alone = (without_partner / (1 + rivals)).clip(max=expit(MOST_FOR))
    return np.where(np.bincount(labels)[labels] == 1, alone, expit(partition.doubts - np.log1p(rivals)))


def _other_clusters(partition: Partition) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Entities, their log-odds of being in another cluster that may take them, and if it has their source."""
    labels, odds, limits = partition.labels, partition.odds, partition.limits
    outside, count, origins = ~partition.is_inside, len(labels), limits.origins
    pairs = odds.pairs[:, outside]
    keys, places = np.unique(pairs.ravel() * count + labels[pairs[::-1]].ravel(), return_inverse=True)
    entities, clusters = np.divmod(keys, count)
    within, across = (
        np.bincount(places, np.tile(log_odds[outside], 2)) / np.bincount(places)
        for log_odds in (odds.within, odds.across)
    )
    shares_source = np.isin(origins[entities] * count + clusters, origins * count + labels)
    log_odds = np.where(shares_source, within + odds.repetition[origins[entities]], across)
    is_open = (log_odds > NEGLIGIBLE) & ~(shares_source & limits.is_clean)
    if len(limits.rejected) or limits.rules:
        linkage = Linkage(labels, limits)
        is_open[is_open] = [
            not limits.forbid(limits.traits(entity), linkage.traits(cluster))
            for entity, cluster in zip(entities[is_open].tolist(), clusters[is_open].tolist(), strict=True)
        ]
    return entities[is_open], log_odds[is_open], shares_source[is_open]
