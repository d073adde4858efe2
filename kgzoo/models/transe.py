"""TransE as the shape-builder, under the two alignments: sharing (transe) and mapping (mtranse)."""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from kgzoo.models.baseline import BaselineSettings, assemble
from kgzoo.models.spec import ModelSpec, Task

if TYPE_CHECKING:
    import keras

    from kgzoo.layers.composed import Table
    from kgzoo.training.aligner import Aligner


class TripleSettings(BaselineSettings):
    margin: PositiveFloat = 1.5
    """γ of the loss on triples."""
    negatives: int = Field(default=1, ge=0, le=100)
    """Corruptions of each triple. With 0, the loss is ‖h + r − t‖² itself."""
    batch_size: PositiveInt = 200_000
    """The most triples a step."""


class TranseSettings(TripleSettings):
    use_seeds: bool = True
    """False trains the shape-builder alone, as for the RREA paper's Table 2."""

    def reads_seeds(self) -> bool:
        return self.use_seeds


class MtranseSettings(TripleSettings):
    mapping_weight: PositiveFloat = 1
    """The weight of the loss on the mapping."""


def shape_builder(task: Task, s: TripleSettings) -> tuple["Table", "Table", "keras.layers.Layer"]:
    """The entities, the relations, and the loss on their triples."""
    from kgzoo.layers.composed import Table
    from kgzoo.training.shape_losses import TripleLoss

    pair = task.pair
    entities, relations = (Table(n, s.width, s.width**-0.5) for n in (pair.entity_count, pair.relation_count))
    return (
        entities,
        relations,
        TripleLoss(pair, lambda _: relations.unit(), s.batch_size, s.negatives, s.margin),
    )


def build_sharing(task: Task, settings: TranseSettings) -> "Aligner":
    from kgzoo.layers import NeighbourSum
    from kgzoo.layers.composed import Composed
    from kgzoo.layers.graph_layer import sparse_ones

    (entities, relations, loss), count = shape_builder(task, settings), task.pair.entity_count
    rows = np.arange(count)
    rows[task.pair.train[:, 1]] = task.pair.train[:, 0]
    share = NeighbourSum(sparse_ones(np.c_[np.arange(count), rows], (count, count)))
    encoder = Composed(
        count, [entities, relations], lambda run: [share(entities.unit(), training=run.training)]
    )
    return assemble(task, settings, encoder, loss)


def build_mapping(task: Task, settings: MtranseSettings) -> "Aligner":
    import tensorflow as tf

    from kgzoo.layers import Transformation
    from kgzoo.layers.composed import Composed, Pass
    from kgzoo.training.weighted_losses import WeightedLosses

    (entities, relations, loss), split = shape_builder(task, settings), len(task.pair.left)
    mapping = Transformation(settings.width, "orthogonal")

    def forward(run: Pass) -> list[tf.Tensor]:
        # Each graph keeps its own space while it trains.
        vectors = entities.unit()
        return [vectors if run.training else tf.concat([mapping(vectors[:split]), vectors[split:]], 0)]

    def mapping_loss(blocks: list[tf.Tensor], links: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        left, right = tf.unstack(tf.gather(blocks[0], links), axis=1)
        return tf.reduce_mean(tf.reduce_sum(tf.square(mapping(left) - right), 1))

    encoder = Composed(task.pair.entity_count, [entities, relations, mapping], forward)
    return assemble(
        task, settings, encoder, WeightedLosses([(1, loss), (settings.mapping_weight, mapping_loss)])
    )


SHARING = ModelSpec(
    "transe",
    "Translations, with one vector for both ends of a seed",
    "Bordes, Usunier, García-Durán, Weston and Yakhnenko. Translating Embeddings for Modeling "
    "Multi-relational Data. NIPS 2013.",
    "nearest",
    {"paper": TranseSettings(epochs=800)},
    build_sharing,
)
MAPPING = ModelSpec(
    "mtranse",
    "Translations, with a matrix that maps one graph onto the other",
    "Chen, Tian, Yang and Zaniolo. Multilingual Knowledge Graph Embeddings for Cross-lingual Knowledge "
    "Alignment. IJCAI 2017.",
    "nearest",
    {"paper": MtranseSettings()},
    build_mapping,
)
