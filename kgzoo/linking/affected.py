"""The records of large tables that a small change bears on: its look-alikes, and their rivals."""

import logging
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import Self

import numpy as np

from kgzoo.arrays import components
from kgzoo.graph.fields import read_as
from kgzoo.graph.languages import languages_differ
from kgzoo.graph.pair import GraphPair
from kgzoo.linking.fitted import SourceReading, lookalikes, read_matcher
from kgzoo.linking.resolver import Difference
from kgzoo.linking.sources import Sources
from kgzoo.matching.matcher import Matcher
from kgzoo.store import decisions, evidence, records
from kgzoo.store.store import Store

logger = logging.getLogger(__name__)

LEAST_ENTITIES = 20_000
"""Fewer are linked anew in seconds."""
MOST_CHANGED = 0.05
"""With a greater share of changed records, their look-alikes would be most of the rest."""
RIVALRY = 0.01
"""Entities that are candidates with this probability are matched together."""
CONTEXT = 1_000
"""So many further entities take part, with their partners, to show what is usual in the tables."""
NEW_EVIDENCE = "Linking everything anew, because the new records bring new kinds of evidence."


def is_small_change(store: Store, sources: Sources, difference: Difference) -> bool:
    """Whether it is enough to score the affected records again.

    An edge carries a change to entities that look nothing like it, so graphs are linked whole. So are tables
    in two languages, where all matches together show what translates what.
    """
    graphs, count = sources.graphs.values(), sum(map(len, sources.graphs.values()))
    changed = difference.size + len(decisions.unlearned(store))
    return (
        not (difference.cause or sources.options.model or sources.options.encoder)
        and all(graph.name_roles and not len(graph.triples) for graph in graphs)
        and count >= LEAST_ENTITIES
        and changed <= MOST_CHANGED * count
        and not any(languages_differ(GraphPair("", *two)) for two in pairwise(graphs))
    )


@dataclass(frozen=True, eq=False)
class LastRun:
    """A store's [2, P] `pairs` in this run's numbers, with −1 for an entity that has gone, and in its own.

    `inward` turns the store's numbers into this run's.
    """

    pairs: np.ndarray
    stored_pairs: np.ndarray
    probabilities: np.ndarray
    inward: np.ndarray

    @classmethod
    def read(cls, store: Store, sources: Sources) -> Self:
        by_source = [records.numbers_of(store, name, g.entities) for name, g in sources.graphs.items()]
        numbers = sources.numbering.arranged(by_source, int)
        inward = np.full(store.value("SELECT max(number) FROM entities") + 1, -1)
        inward[numbers[numbers >= 0]] = np.flatnonzero(numbers >= 0)
        pairs, probabilities = evidence.read_candidates(store)
        return cls(inward[pairs], pairs, probabilities, inward)


@dataclass(frozen=True, eq=False)
class Affected:
    """The part of the sources that the store's `matcher` is to score again.

    Attributes:
        changed: the entities whose records or answers are new.
        alike: the stored ones that are most like those.
        ties: [2, T] pairs whose ends are inside together or not at all: rivals, decisions, fellow members.
        readings: how each source was read.
    """

    sources: Sources
    last: LastRun
    matcher: Matcher
    changed: np.ndarray
    alike: np.ndarray
    ties: np.ndarray
    readings: dict[str, SourceReading]

    @classmethod
    def read(cls, store: Store, sources: Sources, difference: Difference) -> Self:
        last = LastRun.read(store, sources)
        renewed = [sources.number((name, id)) for name, ids in difference.renewed.items() for id in ids]
        answered = last.inward[list(chain(*decisions.unlearned(store)))]
        bound = store.rows(
            "SELECT left, right FROM answers UNION ALL SELECT left, right FROM seeds UNION ALL "
            "SELECT entity, min(entity) OVER (PARTITION BY cluster) FROM members"
        )
        rivals = last.pairs[:, last.probabilities >= RIVALRY]
        return cls(
            sources,
            last,
            read_matcher(store),
            changed=np.setdiff1d(np.r_[np.array(renewed, int), answered], -1),
            alike=np.setdiff1d(last.inward[lookalikes(store, sources, difference.renewed)], -1),
            ties=np.c_[rivals, last.inward[np.array(bound, int).reshape(-1, 2).T]],
            readings={name: SourceReading.stored(store, name) for name in sources.graphs},
        )

    @cached_property
    def inside(self) -> np.ndarray:
        """The numbers of the part's entities in the whole, whose order they keep."""
        count = len(self.sources.numbering.origins)
        # Entities are in the order of a hash, so those at even steps are a random sample.
        context = [numbers[:: max(1, count // CONTEXT)] for numbers in self.sources.numbering.numbers]
        return np.flatnonzero(self._connected(np.concatenate([self._touched, self.alike, *context])))

    def part(self) -> Sources:
        count = len(self.sources.numbering.origins)
        logger.info("Matching %s of the %s entities again.", f"{len(self.inside):,}", f"{count:,}")
        part = self.sources.part(self.inside)
        for name, graph in part.graphs.items():
            read_as(graph, self.readings[name].fields)
        return part

    def renewed(self, pairs: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        """[N] marks on the entities that the change reaches, given the part's [2, P] pairs in the whole."""
        return self._connected(self._touched, pairs[:, probabilities >= RIVALRY])

    def outdated(self, is_renewed: np.ndarray) -> np.ndarray:
        """Marks on the last run's pairs that the part's take the place of."""
        pairs = self.last.pairs
        is_scored_again = is_renewed[pairs].any(0) & np.isin(pairs, self.inside).all(0)
        return is_scored_again | np.isin(pairs, np.r_[self.changed, -1]).any(0)

    @cached_property
    def _touched(self) -> np.ndarray:
        """Those that have changed, or were tied to one that has gone."""
        return np.setdiff1d(np.r_[self.changed, self.ties[:, (self.ties < 0).any(0)].ravel()], -1)

    def _connected(self, entities: np.ndarray, *further_ties: np.ndarray) -> np.ndarray:
        ties = np.concatenate([self.ties[:, (self.ties >= 0).all(0)], *further_ties], axis=1)
        groups = components(ties, len(self.sources.numbering.origins))
        return np.isin(groups, groups[entities])
