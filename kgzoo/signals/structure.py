"""Candidate pairs, and what the graphs say about each given the current beliefs."""

import numpy as np
import scipy.sparse as sp

from kgzoo.graph.arrays import spans, starts
from kgzoo.graph.pair import Pools
from kgzoo.kernels.consensus import Lists, compare, pair_products, propose
from kgzoo.search.effort import Effort
from kgzoo.signals.neighbourhoods import Neighbourhoods
from kgzoo.signals.propagation import Propagation
from kgzoo.signals.relations import RelationAgreement


class Evidence:
    """The parts that stay the same from round to round. `pools` holds the entities still to match."""

    def __init__(self, graph: Neighbourhoods, pools: Pools, effort: Effort) -> None:
        self.effort = effort
        self.graph, self.propagation, self.open = graph, Propagation(graph), np.concatenate(pools)
        is_open = np.zeros(graph.count, bool)
        is_open[self.open] = True
        self.open_slots, inward = np.flatnonzero(is_open[graph.own]), is_open[graph.other]
        values = graph.weight[graph.reverse] / graph.norm[graph.other]
        self.reachable = Lists(starts(graph.own[inward], graph.count), graph.other[inward], values[inward])

    def weigh(
        self, beliefs: sp.csr_array, sure: np.ndarray, known: list[np.ndarray], rng: np.random.Generator
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Sorted [2, P] pairs, `known` ones and new proposals, and each signal's [P] values.

        `beliefs` is [N, N] and symmetric; `sure` holds its one-to-one [links, 2] above one half.
        """
        graph = self.graph
        images, slots = self._images(beliefs)
        pairs = _distinct([*known, self._propose(images, slots)], graph.count)
        agreement = RelationAgreement(graph, sure)
        # The surprise if an edge between matched entities has no counterpart.
        expectation = graph.highest(-np.log1p(-0.95 * agreement.mirrored)[graph.relation])
        count, weighted, *met = compare(
            pairs,
            images,
            slots,
            graph.lists,
            (graph.relation_start, graph.relation),
            Lists.of(agreement.strength),
            expectation,
        )
        matched = beliefs.sum(1).clip(0, 1)[graph.other]
        unmet = (graph.total(expectation * matched)[pairs] - met).clip(0)
        degrees = np.log1p(graph.degree, dtype=np.float32)[pairs]
        cosines = {}
        for name, view in self.propagation.views(sure, self.effort.label_width, rng):
            if name != "one hop":
                cosines[name] = pair_products(view, pairs)
            del view
        return pairs, {
            "shared neighbours": np.log1p(count),
            "rare shared neighbours": np.log1p(weighted),
            "share of neighbours": weighted / graph.norm[pairs].prod(0),
            "contradictions": np.log1p(unmet).sum(0),
            "degrees": degrees.sum(0),
            "degree gap": np.abs(degrees[0] - degrees[1]),
            **cosines,
        }

    def _images(self, beliefs: sp.csr_array) -> tuple[Lists, np.ndarray]:
        """For each open entity, what its neighbours are believed to be, and through which of its slots."""
        graph = self.graph
        owners, places = spans(beliefs.indptr, graph.other[self.open_slots])
        slots, images = self.open_slots[owners], beliefs.indices[places].astype(np.int64)
        order = np.argsort(graph.own[slots] * graph.count + images, kind="stable")
        return Lists(
            starts(graph.own[slots], graph.count), images[order], beliefs.data[places[order]]
        ), slots[order]

    def _propose(self, images: Lists, slots: np.ndarray) -> np.ndarray:
        weighted = images._replace(values=images.values * self.graph.weight[slots])
        best = propose(
            self.open, weighted, self.reachable, self.graph.count, self.effort.hub, self.effort.proposed
        )
        rows, places = np.nonzero(best.scores > 0)
        ends = self.open[rows], best.positions[rows, places]
        return np.array([np.minimum(*ends), np.maximum(*ends)])


def _distinct(lists: list[np.ndarray], count: int) -> np.ndarray:
    keys = np.concatenate([pairs[0] * count + pairs[1] for pairs in lists])
    keys.sort()
    return np.array(np.divmod(keys[np.diff(keys, prepend=-1) != 0], count))
