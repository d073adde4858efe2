"""Two entities are alike if like things happened to them at the same times, with matched neighbours."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from kgzoo.compute.kernels.sparse_rows import row_products
from kgzoo.compute.search.shortlist import sparse_shortlist
from kgzoo.graph.pair import GraphPair, has_times
from kgzoo.graph.periods import Periods
from kgzoo.matching.comparisons import topics
from kgzoo.matching.comparisons.base import Feature, Round, Search, Signal, Values
from kgzoo.matching.comparisons.neighbourhoods import RelationAgreement, Structure
from kgzoo.text.ngrams import unit_rows

SAME_TIMES = Feature("times.same", "same times", 2.0, "edges at the same times", topic=topics.TIMES)
OTHER_TIMES = Feature(
    "times.other",
    "other times",
    -1.6,
    "times that the other end lacks",
    is_calibrated=True,
    topic=topics.TIMES,
)
TIMED_RELATIONS = Feature(
    "times.relations", "timed relations", 3.0, "agreeing relations at the same times", topic=topics.TIMES
)
TIMED_NEIGHBOURS = Feature(
    "times.neighbours", "timed neighbours", 3.7, "matched neighbours at the same times", topic=topics.TIMES
)
TIME_CONFLICTS = Feature(
    "times.conflicts",
    "time conflicts",
    -2.8,
    "matched neighbours at other times",
    is_calibrated=True,
    topic=topics.TIMES,
)
PRODUCTS = 500
"""For each entity and round, in the search for candidates."""
FULL_LEAD = 0.3
"""Times count in full if their cosine is this much higher in sure links than by chance."""
USUAL_AGREEMENT = 0.7
"""A conflict counts in full if sure links' matched neighbours agree in time this often."""


class _Terms(NamedTuple):
    """[N, terms] rows, as the sure links make them comparable, and how far those bear the times out."""

    relations: sp.csr_array
    neighbours: sp.csr_array
    timed_neighbours: sp.csr_array
    trust: float
    agreement: float


class Times(Signal):
    features = (SAME_TIMES, OTHER_TIMES, TIMED_RELATIONS, TIMED_NEIGHBOURS, TIME_CONFLICTS)
    suits = staticmethod(has_times)

    def __init__(self, pair: GraphPair, graph: Structure) -> None:
        self.count, self.periods = pair.entity_count, Periods.of(pair)
        self.times = self._by_rarity(self.periods.own, self.periods.period)
        self._last: tuple[np.ndarray, _Terms] | None = None

    def shortlist(self, search: Search) -> np.ndarray:
        return sparse_shortlist(self.times, search.pools, search.effort.shortlisted)

    def propose(self, so_far: Round) -> np.ndarray:
        terms, search = self._terms(so_far), so_far.search
        both = sp.hstack([terms.timed_neighbours, terms.relations], format="csr")
        return sparse_shortlist(both, search.pools, search.effort.shortlisted, PRODUCTS)

    def measure(self, pairs: np.ndarray, so_far: Round) -> Values:
        terms = self._terms(so_far)
        fewer = np.diff(self.times.indptr)[pairs].min(0)
        met, in_time = (_shared(rows, pairs) for rows in (terms.neighbours, terms.timed_neighbours))
        values = {
            SAME_TIMES: row_products(self.times, pairs),
            OTHER_TIMES: np.log1p(fewer - _shared(self.times, pairs), dtype=np.float32),
            TIMED_RELATIONS: row_products(terms.relations, pairs),
            TIMED_NEIGHBOURS: row_products(terms.timed_neighbours, pairs),
            TIME_CONFLICTS: terms.agreement * np.log1p((met - in_time).clip(0)),
        }
        return {feature: terms.trust * value for feature, value in values.items()}

    def _terms(self, so_far: Round) -> _Terms:
        if not self._last or self._last[0] is not so_far.sure:
            self._last = so_far.sure, self._learn(so_far)
        return self._last[1]

    def _learn(self, so_far: Round) -> _Terms:
        """A matched neighbour and a left relation each take the number of their counterpart."""
        (own, other, relation, period, period_count), sure = self.periods, so_far.sure
        shared = RelationAgreement(so_far.search.graph.lists.get(), sure).shared
        counterparts = np.where(shared.sum(1) > 0, shared.argmax(1), np.arange(shared.shape[0]))
        relations = self._by_rarity(own, counterparts[relation] * period_count + period)
        partners = np.full(self.count, -1)
        partners[sure] = sure[:, 1:]
        is_matched = partners[other] >= 0
        owners, met = own[is_matched], partners[other[is_matched]]
        neighbours = self._by_rarity(owners, met)
        timed = self._by_rarity(owners, met * period_count + period[is_matched])

        links = np.ascontiguousarray(sure[(np.diff(self.times.indptr)[sure] > 0).all(1)].T)
        strangers = np.array([links[0], np.roll(links[1], 1)])
        lead = (row_products(self.times, links) - row_products(self.times, strangers)).sum() + FULL_LEAD
        meetings = _shared(neighbours, links)
        agreeing = np.minimum(meetings, _shared(timed, links)).sum() / (meetings.sum() + 1)
        trust = float(np.clip(lead / (links.shape[1] + 1) / FULL_LEAD, 0, 1))
        return _Terms(relations, neighbours, timed, trust, min(1.0, float(agreeing) / USUAL_AGREEMENT))

    def _by_rarity(self, owners: np.ndarray, keys: np.ndarray) -> sp.csr_array:
        """[N, distinct keys] rows of unit length, in which a rarer key counts more."""
        distinct, columns = np.unique(keys, return_inverse=True)
        rows = sp.csr_array((np.ones(len(keys)), (owners, columns)), (self.count, len(distinct) + 1))
        rows.data = np.log((1 + self.count) / np.bincount(rows.indices)[rows.indices], dtype=np.float32)
        return unit_rows(rows)


def _shared(rows: sp.csr_array, pairs: np.ndarray) -> np.ndarray:
    """[P] How many terms the ends of each pair have in common."""
    return row_products(rows.sign(), pairs)
