"""The times of a pair's edges, in periods that the two graphs can share."""

from typing import NamedTuple, Self

import numpy as np

from kgzoo.graph.pair import GraphPair
from kgzoo.text.times import UNKNOWN, YEAR

MONTH = 100
FIRST_OF_JANUARY = 101
"""Many sources write a year so."""
MOSTLY_STATED = 0.8
"""The period is a day or a month only if each graph states it in this share of its times."""


class Periods(NamedTuple):
    """An entry for each end of an edge, and for its start and its end in time.

    `own` meets `other` by `relation`, which is numbered as in `GraphPair.edges`, in one of the periods.
    """

    own: np.ndarray
    other: np.ndarray
    relation: np.ndarray
    period: np.ndarray
    period_count: int

    @classmethod
    def of(cls, pair: GraphPair) -> Self:
        heads, kinds, tails, starts, ends = pair.times.T
        own, other, relation = (
            np.tile(np.concatenate(both), 2)
            for both in ((heads, tails), (tails, heads), (kinds, kinds + pair.relation_count))
        )
        times = np.r_[starts, starts, ends, ends]
        is_known = times != UNKNOWN
        length = max(_finest_period(graph.times[:, 3:]) for graph in pair.graphs)
        distinct, periods = np.unique(times[is_known] // length, return_inverse=True)
        return cls(own[is_known], other[is_known], relation[is_known], periods, len(distinct))


def _finest_period(times: np.ndarray) -> int:
    """What to divide the numbers by: 1 for days, `MONTH` or `YEAR`."""
    in_year = times[times != UNKNOWN] % YEAR
    states_month = (in_year >= MONTH) & (in_year != FIRST_OF_JANUARY)
    states_day = states_month & (in_year % MONTH > 1)
    least = MOSTLY_STATED * len(in_year)
    return 1 if states_day.sum() >= least else MONTH if states_month.sum() >= least else YEAR
