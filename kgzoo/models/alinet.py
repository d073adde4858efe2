"""AliNet: one-hop and two-hop neighbourhoods, joined by a gate."""

from typing import TYPE_CHECKING

import numpy as np
import scipy.sparse as sp
from pydantic import NonNegativeFloat

from kgzoo.graph.arrays import starts, unique_rows
from kgzoo.graph.pair import GraphPair
from kgzoo.models.baseline import TRIPLES_PER_STEP, ConstrainedSettings, assemble
from kgzoo.models.spec import ModelSpec, Task

if TYPE_CHECKING:
    from kgzoo.training.aligner import Aligner

WALKS_PER_TRIPLE, COMMON_PATTERNS, NEAREST = 2, 5, 50


class AlinetSettings(ConstrainedSettings):
    relation_weight: NonNegativeFloat = 0.01
    """The weight of the relation loss. The RREA paper's Table 4 has none."""


def one_hop(pair: GraphPair) -> np.ndarray:
    """[edges, 2] ends. An edge between two seeds is copied to their counterparts."""
    partner = np.full(pair.entity_count, -1)
    partner[pair.train] = pair.train[:, ::-1]
    copies = partner[pair.edges[:, :2]]
    return np.r_[pair.edges[:, :2], copies[(copies >= 0).all(1)]]


def two_hops(pair: GraphPair, seed: int) -> np.ndarray:
    """[edges, 2] ends of random two-step paths, less neighbours and the commonest relation patterns."""
    triples, count = pair.triples, pair.entity_count
    start = starts(triples[:, 0], count)
    first = np.repeat(triples[np.diff(start)[triples[:, 2]] > 0], WALKS_PER_TRIPLE, axis=0)
    second = triples[np.random.default_rng(seed).integers(start[first[:, 2]], start[first[:, 2] + 1])]
    patterns = first[:, 1] * pair.relation_count + second[:, 1]
    distinct, counts = np.unique(patterns, return_counts=True)
    kept = ~np.isin(patterns, distinct[np.argsort(-counts, kind="stable")[:COMMON_PATTERNS]])
    ends = np.c_[first[kept, 0], second[kept, 2]]
    return ends[~np.isin(ends @ [count, 1], pair.edges[:, :2] @ [count, 1])]


def normalised(ends: np.ndarray, count: int) -> sp.coo_array:
    """D^−½·(A + I)·D^−½ of the undirected graph."""
    cells = unique_rows(np.r_[ends, ends[:, ::-1], np.c_[np.arange(count), np.arange(count)]])
    return sp.coo_array((np.bincount(cells[:, 0])[cells].prod(1) ** -0.5, tuple(cells.T)), (count, count))


def build(task: Task, settings: AlinetSettings) -> "Aligner":
    import tensorflow as tf

    from kgzoo.layers import NeighbourSum, Transformation
    from kgzoo.layers.backend import stored
    from kgzoo.layers.composed import Composed, Pass, Table, unit_rows
    from kgzoo.layers.graph_layer import from_scipy, segment_softmax
    from kgzoo.training.margin_loss import ContrastiveLoss
    from kgzoo.training.negatives import NearestNegatives
    from kgzoo.training.shape_losses import TripleLoss
    from kgzoo.training.weighted_losses import Term, WeightedLosses

    pair, s, count = task.pair, settings, task.pair.entity_count
    near, far = (
        NeighbourSum(from_scipy(normalised(e, count))) for e in (one_hop(pair), two_hops(pair, task.seed))
    )
    entities = Table(count, s.width, s.width**-0.5)
    first, distant, second = (Transformation(s.width, s.transformation) for _ in range(3))
    as_receiver, as_sender, gate = (Transformation(s.width, "he") for _ in range(3))

    def forward(run: Pass) -> list[tf.Tensor]:
        x, (receivers, senders) = entities.raw(), far.ends
        own, other = (tf.tanh(tf.reduce_sum(matrix(x) * x, 1)) for matrix in (as_receiver, as_sender))
        logits = tf.nn.leaky_relu(
            (tf.gather(own, receivers) + tf.gather(other, senders)) * stored(far.values)
        )
        w = far(distant(x), segment_softmax(logits, receivers, count), training=run.training)
        u = near(first(x), training=run.training)
        hidden = tf.tanh(u + tf.nn.relu(run.drop(tf.tanh(gate(w)), s.dropout)) * (w - u))
        layers = [x, hidden, near(second(hidden), training=run.training)]
        return [tf.concat([unit_rows(layer) for layer in layers], 1) * len(layers) ** -0.5]

    heads, kinds, tails = pair.triples.T
    signs = (np.repeat([1.0, -1.0], len(kinds)), (np.r_[kinds, kinds], np.r_[heads, tails]))
    offsets = NeighbourSum(from_scipy(sp.coo_array(signs, (pair.relation_count, count))))
    relation_loss = TripleLoss(
        pair, lambda vectors: -unit_rows(offsets(vectors, training=True)), TRIPLES_PER_STEP
    )
    nearest = NearestNegatives(pair, NEAREST, among_links=True)
    terms: list[tuple[float, Term]] = [
        (1, ContrastiveLoss(nearest, s.margin, s.negatives, 0.1)),
        (s.relation_weight, relation_loss),
    ]
    encoder = Composed(count, [entities, first, distant, second, as_receiver, as_sender, gate], forward)
    return assemble(task, s, encoder, WeightedLosses(terms), nearest=nearest)


SPEC = ModelSpec(
    "alinet",
    "One-hop and two-hop neighbourhoods, joined by a gate",
    "Sun, Wang, Hu, Chen, Dai, Zhang and Qu. Knowledge Graph Alignment Network with Gated Multi-hop "
    "Neighborhood Aggregation. AAAI 2020.",
    "csls",
    {
        "paper": AlinetSettings(
            width=128, transformation="orthogonal-start", margin=1.5, negatives=10, dropout=0.5, epochs=60
        )
    },
    build,
)
