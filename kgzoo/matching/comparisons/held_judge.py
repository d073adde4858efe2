"""A judge that stays on the cluster, with its text and its comparisons. Only its values come back."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kgzoo.compute.shards import Held, apart, hold
from kgzoo.graph.pair import GraphPair
from kgzoo.matching.comparisons.base import Contest, FieldPair, Judge, Values


class _Sitting(NamedTuple):
    """A judge, and what it made of its last contest."""

    judge: Judge
    measure: Callable[[np.ndarray], Values] | None = None


class HeldJudge(Judge):
    def __init__(self, kind: type[Judge], pair: Held[GraphPair]) -> None:
        self.last = hold(lambda pair: _Sitting(kind(pair)), pair)

    def examine(self, contest: Contest) -> Callable[[np.ndarray], Values]:
        self.last = sitting = hold(_sit, self.last, contest)
        return lambda links: apart(lambda own, links: own.measure(links), sitting, links)

    def compared_fields(self) -> list[FieldPair]:
        return apart(lambda own: own.judge.compared_fields(), self.last)


def _sit(last: _Sitting, contest: Contest) -> _Sitting:
    """A judge learns from its first contest, so the changed one is passed on."""
    return _Sitting(last.judge, last.judge.examine(contest))
