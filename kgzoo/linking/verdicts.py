"""Which candidate pairs become links, and which are most worth a person's look."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import zip_longest
from operator import attrgetter

import numpy as np

from kgzoo.arrays import starts, without
from kgzoo.formats.link_files import ScoredLink
from kgzoo.graph.graph import described
from kgzoo.graph.pair import GraphPair
from kgzoo.linking.sources import Sources
from kgzoo.matching.consensus import MAJORITY, SURE

MIN_PROBABILITY = 1e-4
"""Probabilities are written with four decimals, so a lower one would read as 0."""
LEAST_OVERLAP = 0.05
"""Look-alikes add up to less. Above it, graphs overlap even if no single link is sure."""
DOUBTFUL = (0.1, 0.9)
"""Outside these probabilities, an answer would seldom change the link."""
DISPUTED_ASKED = 100
"""Of one kind of conflict. Once the model has learned from them, it asks about others."""
NAMED_BONUS = 4
"""A link whose ends both have a name is this much more useful, since a person can judge it."""


class Verdicts:
    """Its arrays of places index the [2, P] candidate `pairs` and their [P] `exact` probabilities."""

    def __init__(self, sources: Sources, pair: GraphPair, pairs: np.ndarray, exact: np.ndarray) -> None:
        self.sources, self.pair, self.pairs, self.exact = sources, pair, pairs, exact
        self.threshold, self.one_to_one = float(sources.options.threshold), not sources.options.many_to_one
        self.probabilities = np.floor(self.exact * 1e4) / 1e4
        self.is_find = sources.wanted[self.pairs].all(0) & ~sources.terms.are_vocabulary(self.pairs)
        self.usable = np.flatnonzero(self.is_find & (self.probabilities >= MIN_PROBABILITY))
        self.chosen = self._choose()
        self.accepted = self.chosen[self.probabilities[self.chosen] >= self.threshold]

    @property
    def expected_links(self) -> float:
        """The seeds and the sum of all probabilities, which no threshold changes."""
        return len(self.pair.train) + float(self.exact[self.is_find].sum())

    @property
    def overlap(self) -> float:
        """Those, as a share of the smaller side, or of the left one if many may share a partner."""
        sizes = [self.sources.wanted[side].sum() for side in self.pair.sides]
        return min(1, self.expected_links / max(1, min(sizes) if self.one_to_one else sizes[0]))

    @property
    def seem_to_overlap(self) -> bool:
        has_sure_link = len(self.pair.train) or (self.exact[self.is_find] > SURE).any()
        return bool(has_sure_link or (self.overlap >= LEAST_OVERLAP and self.expected_links >= MAJORITY))

    def scored(self, places: np.ndarray) -> list[ScoredLink]:
        ends = self.sources.terms.entities[self.pairs[:, places]].tolist()
        return list(map(ScoredLink, *ends, self.probabilities[places].tolist()))

    @cached_property
    def links(self) -> list[ScoredLink]:
        """The seeds and the accepted pairs, surest first."""
        given = [ScoredLink(a, b, 1.0) for a, b in self.sources.terms.entities[self.pair.train].tolist()]
        links = [*given, *self.scored(self.accepted)]
        for field in ("right", "left", "probability"):
            links.sort(key=attrgetter(field), reverse=field == "probability")
        return links

    @property
    def is_chosen(self) -> np.ndarray:
        return np.isin(np.arange(len(self.exact)), self.chosen)

    def unmatched(self, entities: np.ndarray) -> np.ndarray:
        """Those of the entities that are asked for and have no link."""
        return without(entities[self.sources.wanted[entities]], self._linked)

    @cached_property
    def _linked(self) -> np.ndarray:
        return np.r_[self.pair.train.ravel(), self.pairs[:, self.accepted].ravel()]

    def overrule(self, links: list[ScoredLink]) -> None:
        """Answers that came later have left these links."""
        self.links, self._linked = links, self.pair.number(link[:2] for link in links).ravel()

    def best_places(self, top_k: int) -> np.ndarray:
        """Each left entity's best usable pairs, best first."""
        owners = self.pairs[0, self.usable]
        order = np.lexsort((self.pairs[1, self.usable], -self.probabilities[self.usable], owners))
        ranks = np.arange(len(order)) - starts(owners, self.pair.entity_count)[owners[order]]
        return self.usable[order[ranks < top_k]]

    def _choose(self) -> np.ndarray:
        """The pairs that remain if the likeliest take their entities first."""
        order = self.usable[np.lexsort((*self.pairs[::-1, self.usable], -self.exact[self.usable]))]
        taken, chosen = set[int](), []
        for place, left, right in zip(order.tolist(), *self.pairs[:, order].tolist(), strict=True):
            if left not in taken and right not in taken:
                taken.update((left, right) if self.one_to_one else (left,))
                chosen.append(place)
        return np.array(chosen, np.int64)


def question_places(verdicts: Verdicts, degrees: np.ndarray, conflicts: np.ndarray) -> np.ndarray:
    """Each pair's place among the questions, or −1. Doubtful links take turns with disputed likely ones."""
    asked = list(_in_turn([_doubtful(verdicts, degrees), _disputed(verdicts, conflicts)]))
    places = np.full(len(verdicts.exact), -1)
    places[asked] = np.arange(len(asked))
    return places


def _doubtful(verdicts: Verdicts, degrees: np.ndarray) -> list[int]:
    """The most doubtful links that bear on the most neighbours come first."""
    (least, most), graphs = DOUBTFUL, verdicts.pair.graphs
    chosen = verdicts.probabilities[verdicts.chosen]
    places = verdicts.chosen[(least <= chosen) & (chosen <= most)]
    pairs, probabilities = verdicts.pairs[:, places], verdicts.probabilities[places]
    doubt = probabilities * (1 - probabilities)
    reach = np.log(3 + degrees[pairs].min(0))
    is_named = np.concatenate(
        [np.bincount(described(graph).names.owners, minlength=len(graph)) for graph in graphs]
    )
    bonus = np.where(is_named[pairs].all(0), NAMED_BONUS, 1)
    return places[np.argsort(-doubt * reach * bonus, kind="stable")].tolist()


def _disputed(verdicts: Verdicts, conflicts: np.ndarray) -> list[int]:
    """One answer weighs a conflict anew for all links that have it, so each kind is sampled in turn."""
    likely = verdicts.chosen[verdicts.probabilities[verdicts.chosen] > DOUBTFUL[1]]
    shuffled = np.random.default_rng(0).permutation(likely)
    return list(
        dict.fromkeys(_in_turn(shuffled[marks[shuffled]][:DISPUTED_ASKED].tolist() for marks in conflicts))
    )


def _in_turn(lists: Iterable[list[int]]) -> Iterator[int]:
    return (place for turn in zip_longest(*lists) for place in turn if place is not None)
