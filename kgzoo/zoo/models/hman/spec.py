"""HMAN: convolutions for the structure, and gated layers for counts of relations and attributes."""

from pydantic import Field, PositiveFloat

from kgzoo.zoo.models.baseline_settings import BaselineSettings, DecaySettings
from kgzoo.zoo.spec import ModelSpec


class HmanSettings(BaselineSettings, DecaySettings):
    margin: PositiveFloat = 3
    """β of the loss on links."""
    nearest: int = Field(default=50, ge=1, le=1000)
    """An end's negatives come from this many entities, the nearest to its partner."""
    negatives: int = Field(default=10, ge=1, le=1000)
    """How many of them a step draws."""
    aspect_scale: PositiveFloat = 0.3
    """Scales the relations' and attributes' channels, which would drown the structure's at first."""
    features: int = Field(default=1000, ge=1)
    """How many of the most frequent relations it reads, and how many attributes."""
    attributes: bool = False
    """Add the attribute channel, from the data's own attributes. --extras adds it too."""

    def reads_attributes(self) -> bool:
        return self.attributes


SPEC = ModelSpec(
    "hman",
    "kgzoo.zoo.models.hman.network:build",
    recipes={
        "default": HmanSettings(width=200, learning_rate=0.02, matrix_pace=0.1, final_pace=0.2, epochs=130)
    },
    decoder="nearest",
    summary="Convolutions, beside gated layers for an entity's relations and attributes",
    citation="Yang, Zou, Shi, Lu, Lin and Sun. Aligning Cross-Lingual Entities with Multi-Aspect "
    "Information. EMNLP 2019.",
    extras="attributes",
)
