"""GCN-Align, by default in the RREA paper's variant: structure only, no matrix, with dropout."""

from typing import TYPE_CHECKING, Literal

import numpy as np
import scipy.sparse as sp
from pydantic import Field

from kgzoo.graph.arrays import unique_rows
from kgzoo.graph.pair import GraphPair
from kgzoo.models.baseline import ConstrainedSettings, assemble
from kgzoo.models.spec import ModelSpec, Task

if TYPE_CHECKING:
    from kgzoo.training.aligner import Aligner

LEAST_WEIGHT, ATTRIBUTE_WIDTH, ATTRIBUTE_SHARE = 0.3, 100, 0.1
APART = {"loss": "apart", "margin": 20, "learning_rate": 0.01, "epochs": 100}
"""The apart loss needs a margin that random pairs do not already keep."""


class GcnAlignSettings(ConstrainedSettings):
    depth: int = Field(default=2, ge=0, le=16)
    """Number of convolutions."""
    normalisation: Literal["mean", "symmetric"] = "mean"
    """An entity's edge weights sum to 1, or are scaled by both ends' sums as in GCN-Align's release."""
    attributes: bool = False
    """Add the attribute channel, from the data's own attributes. --extras adds it too."""
    loss: Literal["margin", "apart"] = "margin"
    """The whole margin loss, or only its half that reads no link (RREA's Eq. 6)."""

    def reads_seeds(self) -> bool:
        return self.loss == "margin"

    def reads_attributes(self) -> bool:
        return self.attributes


def functionality_adjacency(pair: GraphPair, symmetric: bool) -> sp.coo_array:
    """D^−½·B·D^−½ or D⁻¹·B. B is I plus each edge's relation's distinct senders a triple, at least 0.3."""
    (receiver, sender, relation), count = pair.edges.T, pair.entity_count
    senders = np.bincount(unique_rows(np.c_[relation, sender])[:, 0])
    weights = np.maximum(senders[relation] / np.bincount(relation)[relation], LEAST_WEIGHT)
    matrix = sp.csr_array((weights * (receiver != sender), (receiver, sender)), (count, count))
    matrix += sp.eye_array(count)
    if not symmetric:
        return sp.coo_array(sp.diags_array(1 / matrix.sum(1)) @ matrix)
    scale = sp.diags_array(matrix.sum(0) ** -0.5)
    return sp.coo_array(scale @ matrix @ scale)


def build(task: Task, settings: GcnAlignSettings) -> "Aligner":
    import tensorflow as tf

    from kgzoo.layers import NeighbourSum, Transformation
    from kgzoo.layers.composed import Composed, Pass, Table
    from kgzoo.layers.graph_layer import from_scipy, sparse_ones
    from kgzoo.training.margin_loss import MarginLoss
    from kgzoo.training.negatives import UniformNegatives
    from kgzoo.training.shape_losses import ApartLoss
    from kgzoo.training.weighted_losses import WeightedLosses

    s, count = settings, task.pair.entity_count
    convolve = NeighbourSum(from_scipy(functionality_adjacency(task.pair, s.normalisation == "symmetric")))
    entities = Table(count, s.width, s.width**-0.5)
    matrices = [Transformation(s.width, s.transformation) for _ in range(s.depth)]
    parts, loss = [entities, *matrices], MarginLoss(UniformNegatives(count), s.margin, s.dropout, s.negatives)
    if s.loss == "apart":
        loss = ApartLoss(s.margin, s.dropout)

    def channel(states: tf.Tensor, transformations: list, run: Pass) -> tf.Tensor:
        for depth, transform in enumerate(transformations):
            states = convolve(transform(tf.nn.relu(states) if depth else states), training=run.training)
        return states

    def structure(run: Pass) -> list[tf.Tensor]:
        return [channel(entities.unit(), matrices, run)]

    if task.attributes is None:
        return assemble(task, s, Composed(count, parts, structure), loss, "l1")

    kinds = int(task.attributes[:, 1].max(initial=0)) + 1
    has, vectors = (
        NeighbourSum(sparse_ones(task.attributes, (count, kinds))),
        Table(kinds, ATTRIBUTE_WIDTH, 0.1),
    )

    def both(run: Pass) -> list[tf.Tensor]:
        attributes = channel(has(vectors.unit(), training=run.training), [tf.identity] * s.depth, run)
        blocks = [*structure(run), attributes]
        # The channels train apart, and are weighed only when compared.
        return blocks if run.training else [(1 - ATTRIBUTE_SHARE) * blocks[0], ATTRIBUTE_SHARE * blocks[1]]

    terms = [(1.0, lambda blocks, *rest, i=i: loss([blocks[i]], *rest)) for i in range(2)]
    return assemble(task, s, Composed(count, [*parts, vectors], both), WeightedLosses(terms), "l1")


SPEC = ModelSpec(
    "gcn-align",
    "Convolutions over edges weighted by their relation's functionality",
    "Wang, Lv, Lan and Zhang. Cross-lingual Knowledge Graph Alignment via Graph Convolutional Networks. "
    "EMNLP 2018.",
    "nearest",
    {"paper": GcnAlignSettings(width=200, learning_rate=0.1, matrix_pace=0.1, epochs=600)},
    build,
    extras="attributes",
)
