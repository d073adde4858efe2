"""KECG: a cross-graph GAT joined with a knowledge embedding loss."""

from pydantic import NonNegativeFloat

from kgzoo.zoo.models.baseline_settings import ConstrainedSettings
from kgzoo.zoo.spec import ModelSpec


class KecgSettings(ConstrainedSettings):
    triple_weight: NonNegativeFloat = 0.1
    """The weight of the loss on triples."""


SPEC = ModelSpec(
    "kecg",
    "kgzoo.zoo.models.kecg.network:build",
    recipes={
        "paper": KecgSettings(
            form="source",
            width=128,
            transformation="diagonal",
            margin=3,
            negatives=25,
            dropout=0,
            triple_weight=1,
            optimizer="adagrad",
            learning_rate=0.005,
            epochs=1000,
        ),
        "fast": KecgSettings(
            width=128, transformation="diagonal", margin=1, negatives=10, matrix_pace=0.1, epochs=45
        ),
    },
    decoder="nearest",
    summary="Attention with diagonal matrices, and a loss on triples",
    citation="Li, Cao, Hou, Shi, Li and Chua. Semi-supervised Entity Alignment via Joint Knowledge "
    "Embedding Model and Cross-graph Model. EMNLP 2019.",
)
