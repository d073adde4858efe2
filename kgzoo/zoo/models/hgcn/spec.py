"""HGCN-JE: gated convolutions over name vectors, with relations made from their entities."""

from pydantic import Field, PositiveFloat

from kgzoo.zoo.models.baseline_settings import StepSettings
from kgzoo.zoo.models.names_only.spec import NameSettings
from kgzoo.zoo.spec import ModelSpec


class GatedSettings(NameSettings, StepSettings):
    margin: PositiveFloat = 1
    """γ of the loss on links."""
    nearest: int = Field(default=125, ge=1, le=1000)
    """An end's negatives come from this many entities, the nearest to its partner."""
    negatives: int = Field(default=25, ge=1, le=1000)
    """How many of them a step draws."""


class HgcnSettings(GatedSettings):
    preliminary_share: float = Field(default=0.5, ge=0, le=1)
    """The share of the epochs before the relations join the entities' vectors."""


SPEC = ModelSpec(
    "hgcn",
    "kgzoo.zoo.models.hgcn.network:build",
    recipes={"default": HgcnSettings(learning_rate=0.001, matrix_pace=10, epochs=40)},
    decoder="nearest",
    summary="Gated convolutions over names, joined by the relations that they imply",
    citation="Wu, Liu, Feng, Wang and Zhao. Jointly Learning Entity and Relation Representations for Entity "
    "Alignment. EMNLP 2019.",
)
