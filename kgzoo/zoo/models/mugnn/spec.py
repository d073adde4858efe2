"""MuGNN, the multi-channel graph neural network."""

from kgzoo.zoo.models.baseline_settings import ConstrainedSettings
from kgzoo.zoo.spec import ModelSpec


class MugnnSettings(ConstrainedSettings):
    rules: bool = True
    """Mine rules in each graph, carry them over by the relation seeds of --extras, and train on them."""


SPEC = ModelSpec(
    "mugnn",
    "kgzoo.zoo.models.mugnn.network:build",
    recipes={
        "paper": MugnnSettings(
            form="source",
            width=128,
            transformation="diagonal",
            margin=1,
            negatives=25,
            dropout=0.2,
            optimizer="adagrad",
            learning_rate=0.001,
            epochs=500,
        ),
        "fast": MugnnSettings(
            width=128,
            transformation="diagonal",
            margin=1,
            negatives=10,
            dropout=0.2,
            matrix_pace=0.1,
            epochs=60,
        ),
    },
    decoder="nearest",
    summary="Self-attention and cross-graph attention, with mined rules",
    citation="Cao, Liu, Li, Liu, Li and Chua. Multi-Channel Graph Neural Network for Entity Alignment. ACL "
    "2019.",
    extras="relation seeds",
)
