"""RSN: a recurrent skipping network, which predicts each next step of walks across the graphs."""

from pydantic import Field

from kgzoo.zoo.models.conve.spec import PredictionSettings
from kgzoo.zoo.spec import ModelSpec


class RsnSettings(PredictionSettings):
    steps: int = Field(default=3, ge=1, le=15)
    """The edges of a walk."""
    depth: int = Field(default=1, ge=1, le=4)
    """LSTM layers."""
    depth_bias: float = Field(default=0.5, ge=0.01, le=0.99)
    """α: how strongly a walk leads away from the entity before."""
    cross_bias: float = Field(default=0.9, ge=0.01, le=0.99)
    """β: how strongly it leads to an end of a seed."""


SPEC = ModelSpec(
    "rsn",
    "kgzoo.zoo.models.rsn.network:build",
    recipes={
        "default": RsnSettings(width=256, batch_size=1024, learning_rate=0.002, dropout=0.5, epochs=6000),
        "paper": RsnSettings(
            width=256,
            steps=7,
            depth=2,
            depth_bias=0.9,
            batch_size=512,
            negatives=8192,
            learning_rate=0.003,
            final_pace=1,
            dropout=0.5,
            epochs=30_000,
        ),
    },
    decoder="nearest",
    summary="A recurrent network over walks that cross between the graphs",
    citation="Guo, Sun and Hu. Learning to Exploit Long-term Relational Dependencies in Knowledge Graphs. "
    "ICML 2019.",
)
