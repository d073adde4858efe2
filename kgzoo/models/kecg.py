"""KECG: a cross-graph GAT joined with a knowledge embedding loss."""

from typing import TYPE_CHECKING

from pydantic import NonNegativeFloat

from kgzoo.models.baseline import TRIPLES_PER_STEP, ConstrainedSettings, assemble
from kgzoo.models.spec import ModelSpec, Task

if TYPE_CHECKING:
    from kgzoo.training.aligner import Aligner

DEPTH, HEADS = 2, 2


class KecgSettings(ConstrainedSettings):
    triple_weight: NonNegativeFloat = 0.1
    """The weight of the loss on triples."""


def build(task: Task, settings: KecgSettings) -> "Aligner":
    import tensorflow as tf

    from kgzoo.layers import GraphAttention, Transformation
    from kgzoo.layers.composed import Composed, Pass, Table, built
    from kgzoo.layers.graph_layer import neighbour_adjacency
    from kgzoo.training.margin_loss import MarginLoss
    from kgzoo.training.negatives import NearestNegatives
    from kgzoo.training.shape_losses import TripleLoss
    from kgzoo.training.weighted_losses import Term, WeightedLosses

    pair, s, adjacency = task.pair, settings, neighbour_adjacency(task.pair)
    entities, relations = (Table(n, s.width, s.width**-0.5) for n in (pair.entity_count, pair.relation_count))
    matrices = [Transformation(s.width, s.transformation) for _ in range(DEPTH * HEADS)]
    attentions = [built(GraphAttention(adjacency, sign=-1), s.width) for _ in matrices]

    def forward(run: Pass) -> list[tf.Tensor]:
        states = entities.unit()
        for depth in range(DEPTH):
            states = run.drop(tf.nn.elu(states) if depth else states, s.dropout)
            heads = range(depth * HEADS, (depth + 1) * HEADS)
            states = (
                tf.add_n([attentions[i](matrices[i](states), training=run.training) for i in heads]) / HEADS
            )
        return [states]

    nearest = NearestNegatives(pair, 25, among_links=True)
    terms: list[tuple[float, Term]] = [
        (1, MarginLoss(nearest, s.margin, repeats=s.negatives, distance="l2")),
        (s.triple_weight, TripleLoss(pair, lambda _: relations.raw(), TRIPLES_PER_STEP, 2, s.margin)),
    ]
    encoder = Composed(pair.entity_count, [entities, *matrices, *attentions], forward)
    return assemble(task, s, encoder, WeightedLosses(terms, [relations]), nearest=nearest)


SPEC = ModelSpec(
    "kecg",
    "Attention with diagonal matrices, and a loss on triples",
    "Li, Cao, Hou, Shi, Li and Chua. Semi-supervised Entity Alignment via Joint Knowledge Embedding Model "
    "and Cross-graph Model. EMNLP 2019.",
    "nearest",
    {
        "paper": KecgSettings(
            width=128, transformation="diagonal", margin=1, negatives=10, matrix_pace=0.1, epochs=45
        )
    },
    build,
)
