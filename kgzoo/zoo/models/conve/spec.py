"""ConvE as the shape-builder, with shared seeds."""

from pydantic import Field, PositiveInt

from kgzoo.zoo.models.baseline_settings import BaselineSettings, DecaySettings
from kgzoo.zoo.spec import ModelSpec


class PredictionSettings(BaselineSettings, DecaySettings):
    batch_size: PositiveInt = 4096
    """The most edges or walks a step."""
    negatives: PositiveInt = 512
    """Random answers that a step's predictions share."""
    dropout: float = Field(default=0.3, ge=0, lt=1)
    """The dropout rate."""


class ConveSettings(PredictionSettings):
    filters: int = Field(default=8, ge=1, le=256)
    """Filters of 3 by 3."""


SPEC = ModelSpec(
    "conve",
    "kgzoo.zoo.models.conve.network:build",
    recipes={
        "default": ConveSettings(width=64, learning_rate=0.1, matrix_pace=0.03, dropout=0.1, epochs=1200)
    },
    decoder="nearest",
    summary="A convolution over a head and a relation, which predicts the tail",
    citation="Dettmers, Minervini, Stenetorp and Riedel. Convolutional 2D Knowledge Graph Embeddings. "
    "AAAI 2018.",
)
