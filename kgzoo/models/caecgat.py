"""CAECGAT, the contextual alignment enhanced cross graph attention network. A reconstruction."""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from kgzoo.graph.pair import split_links
from kgzoo.models.names_only import NameSettings, name_vectors
from kgzoo.models.spec import ModelSpec, Task

if TYPE_CHECKING:
    from kgzoo.training.aligner import Aligner


class CaecgatSettings(NameSettings):
    """The defaults are those of the paper's section 3.2, where it gives one."""

    depth: int = Field(default=2, ge=1, le=16)
    """Number of gate and propagation layers; Table 4 tries 1 to 3."""
    cross_gate: bool = True
    """Mix linked entities (Eq. 1 to 4). False is Table 4's GAT."""
    attention: bool = True
    """Weigh neighbours by attention (Eq. 7). False is Table 4's CrossGCN."""
    self_loops: bool = True
    """Count an entity among its own neighbours, as GAT does."""
    output_length: NonNegativeFloat = 4
    """The final vectors' L1 length, so that degree does not set distances. 0 leaves them as they are."""
    margin: PositiveFloat = 3
    """λ of Eq. 10."""
    negatives: int = Field(default=30, ge=1, le=1000)
    """Random negatives for each end of a link."""
    batch_size: PositiveInt = 2000
    """Objective links a step, and at most half of them all. The rest are context."""
    dropout: float = Field(default=0.2, ge=0, lt=1)
    """Dropout on each layer's input."""
    learning_rate: PositiveFloat = 0.002
    """Adam's step size."""
    epochs: PositiveInt = 5000
    """The most full-graph steps."""
    validation_share: float = Field(default=0.1, ge=0, le=0.5)
    """The share of training links that chooses the stopping point."""
    patience: PositiveInt = 30
    """Stop after this many steps without a better MRR on those links."""


def build(task: Task, settings: CaecgatSettings) -> "Aligner":
    import keras

    from kgzoo.layers.cross_graph_embedding import CrossGraphEmbedding
    from kgzoo.layers.graph_layer import neighbour_adjacency
    from kgzoo.training.contextual import ContextualAligner, KeepBest
    from kgzoo.training.links import LinkTable
    from kgzoo.training.margin_loss import MarginLoss
    from kgzoo.training.negatives import UniformNegatives

    pair, s = task.pair, settings
    vectors = name_vectors(task, s)
    nameless = ~vectors.any(1)
    # A random start carries no signal, and unlike zero it can be normalised and trained.
    vectors[nameless] = np.random.default_rng(task.seed).normal(
        0, vectors.shape[1] ** -0.5, vectors[nameless].shape
    )
    adjacency = neighbour_adjacency(pair, s.self_loops)
    encoder = CrossGraphEmbedding(
        adjacency, vectors, pair.train, s.depth, s.dropout, s.cross_gate, s.attention, s.output_length
    )
    held_out, links = split_links(pair.train, s.validation_share, task.seed)
    stopping = KeepBest(encoder.trainable_weights, pair.pools("all")[1], every=10, patience=s.patience)
    model = ContextualAligner(
        encoder,
        MarginLoss(UniformNegatives(pair.entity_count), s.margin, repeats=s.negatives),
        LinkTable(links, len(links)),
        held_out=held_out,
        batch_size=max(1, min(s.batch_size, len(links) // 2)),
        epochs=s.epochs,
        seed=task.seed,
        metric="l1",
        schedule=[stopping] if len(held_out) else [],
    )
    model.compile(keras.optimizers.Adam(s.learning_rate))
    return model


SPEC = ModelSpec(
    "caecgat",
    "Names refined by attention, with seeds as bridges between the graphs",
    "Xie, Zhu, Liu, Zhou and Huang. A Contextual Alignment Enhanced Cross Graph Attention Network for "
    "Cross-lingual Entity Alignment. COLING 2020.",
    "nearest",
    {"paper": CaecgatSettings()},
    build,
)
