"""Which relations of the two graphs agree, counted on the edges between matched entities."""

import numpy as np
import scipy.sparse as sp

from kgzoo.signals.neighbourhoods import Neighbourhoods


class RelationAgreement:
    """What one-to-one [links, 2] matches say about relations, inverses included. It is sparse.

    `shared[r, r′]` counts the matched pairs of edges that carry left r and right r′. `strength` is
    √(shared / (min(n_r, n_r′) + 2)), where n counts a relation's edges between matched entities.
    `mirrored[r]` is the smoothed share of those n edges that the other graph has too.
    """

    def __init__(self, graph: Neighbourhoods, links: np.ndarray) -> None:
        partner = np.full(graph.count, -1)
        partner[links] = links[:, ::-1]
        inside = (partner[graph.own] >= 0) & (partner[graph.other] >= 0)
        slots = np.flatnonzero(inside & (graph.own < partner[graph.own]))
        mirrors = graph.find(partner[graph.own[slots]], partner[graph.other[slots]])
        left, right = graph.relations_of(slots[mirrors >= 0]), graph.relations_of(mirrors[mirrors >= 0])
        self.shared = (left.T @ right).tocsr().sorted_indices()
        counts = np.bincount(
            graph.relation[np.repeat(inside, np.diff(graph.relation_start))], minlength=graph.relation_count
        )
        fewer = np.minimum(np.repeat(counts, np.diff(self.shared.indptr)), counts[self.shared.indices])
        values = np.sqrt(self.shared.data / (fewer + 2)).astype(np.float32)
        self.strength = sp.csr_array((values, self.shared.indices, self.shared.indptr), self.shared.shape)
        found = left.sum(0) + right.sum(0)
        self.mirrored = (found + 5 * found.sum() / (counts.sum() + 2)) / (counts + 5)
