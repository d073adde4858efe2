"""From the probabilities of pairs to clusters, and to the probability of each member."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import expit, logit

from kgzoo.matching.assignment import CEILING
from kgzoo.matching.consensus import MAJORITY
from kgzoo.matching.linkage import MOST_AGAINST, MOST_FOR, Limits, Linkage
from kgzoo.matching.members import by_first_member

NEGLIGIBLE = -9
"""Lower log-odds would not show in four decimals."""


@dataclass(frozen=True, eq=False)
class Partition:
    """`labels` names each of the [N] entities' clusters. `doubts` are as in `Linkage`."""

    labels: np.ndarray
    doubts: np.ndarray
    pairs: np.ndarray
    log_odds: np.ndarray
    limits: Limits

    @classmethod
    def of(
        cls, pairs: np.ndarray, probabilities: np.ndarray, given: np.ndarray, limits: Limits, threshold: float
    ) -> Self:
        """From [2, P] pairs. The entities that have one of the [N] `given` labels stay together.

        No member of a cluster is less likely than the `threshold`.
        """
        log_odds, linkage = (
            logit(probabilities.clip(*expit([MOST_AGAINST, 2 * MOST_FOR]))),
            Linkage(given, limits),
        )
        linkage.join_all(pairs, log_odds, max(NEGLIGIBLE, float(logit(threshold))))
        partition = cls(linkage.labels, linkage.doubts, pairs, log_odds, limits)
        while (is_doubtful := partition._is_joined(given) & (partition.probabilities < threshold)).any():
            is_apart = np.isin(given, given[is_doubtful])
            labels = by_first_member(np.where(is_apart, len(given) + given, partition.labels))
            is_as_given = np.bincount(labels)[labels] == np.bincount(given)[given]
            partition = replace(
                partition, labels=labels, doubts=np.where(is_as_given, np.inf, partition.doubts)
            )
        return partition

    @cached_property
    def probabilities(self) -> np.ndarray:
        """[N] A member's odds are those by which it joined. A lone entity's are those of joining none."""
        count, labels = len(self.labels), self.labels
        entities, log_odds = self._other_clusters()
        if self.limits.is_clean:
            # The rivals have competed already.
            rivals: np.ndarray = np.zeros(count)
            alone = 1 - np.bincount(entities, expit(log_odds), count).clip(max=1)
        else:
            rivals = np.bincount(entities, np.exp(log_odds.clip(max=MOST_FOR)), count)
            alone = 1 / (1 + rivals)
            # A member that is torn between two clusters is as likely in its own as elsewhere.
            rivals = np.minimum(rivals, np.expm1((self.doubts - logit(MAJORITY)).clip(0, 2 * MOST_FOR)))
        is_alone = np.bincount(labels)[labels] == 1
        exact = np.where(is_alone, alone.clip(max=expit(MOST_FOR)), expit(self.doubts - np.log1p(rivals)))
        return np.floor(CEILING * exact * 1e4) / 1e4

    def _is_joined(self, given: np.ndarray) -> np.ndarray:
        return np.bincount(self.labels)[self.labels] > np.bincount(given)[given]

    def _other_clusters(self) -> tuple[np.ndarray, np.ndarray]:
        """Entities, and their mean log-odds with each other cluster that may take them."""
        labels, limits, count = self.labels, self.limits, len(self.labels)
        is_outside = np.not_equal(*labels[self.pairs])
        pairs = self.pairs[:, is_outside]
        keys, places = np.unique(pairs.ravel() * count + labels[pairs[::-1]].ravel(), return_inverse=True)
        entities, clusters = np.divmod(keys, count)
        log_odds = np.bincount(places, np.tile(self.log_odds[is_outside], 2)) / np.bincount(places)
        is_open = log_odds > NEGLIGIBLE
        if len(limits.rejected) or limits.rules or limits.is_clean:
            linkage = Linkage(labels, limits)
            is_open[is_open] = [
                not limits.forbid(limits.traits(entity), linkage.traits(cluster))
                for entity, cluster in zip(
                    entities[is_open].tolist(), clusters[is_open].tolist(), strict=True
                )
            ]
        return entities[is_open], log_odds[is_open]
