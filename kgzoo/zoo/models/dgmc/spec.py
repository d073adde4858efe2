"""DGMC: matching by names and their surroundings, refined until neighbourhoods agree."""

from pydantic import Field, PositiveFloat

from kgzoo.zoo.models.baseline_settings import BaselineSettings
from kgzoo.zoo.models.names_only.spec import NameSettings
from kgzoo.zoo.spec import ModelSpec


class DgmcSettings(NameSettings, BaselineSettings):
    depth: int = Field(default=2, ge=1, le=16)
    """Layers of each of the two networks."""
    dropout: float = Field(default=0.3, ge=0, lt=1)
    """The dropout rate of the first network."""
    candidates: int = Field(default=10, ge=1, le=100)
    """k: the candidates of each left entity that are refined."""
    colours: int = Field(default=32, ge=1, le=512)
    """Size of the random vectors that the second network spreads."""
    refinements: int = Field(default=10, ge=1, le=100)
    """L: the steps of consensus."""
    preliminary_share: float = Field(default=0.33, ge=0, le=1)
    """The share of the epochs that train the first network. The rest train the second."""
    refining_rate: PositiveFloat = 0.003
    """The second network's step size. At so high a one, the first would learn the seeds by heart."""


SPEC = ModelSpec(
    "dgmc",
    "kgzoo.zoo.models.dgmc.network:build",
    recipes={
        "default": DgmcSettings(width=768, name_width=1024, learning_rate=0.0005, epochs=30),
        "paper": DgmcSettings(
            width=256,
            depth=3,
            dropout=0.5,
            learning_rate=0.001,
            refining_rate=0.001,
            preliminary_share=0.5,
            epochs=200,
        ),
    },
    decoder="nearest",
    summary="Matches by names, refined until neighbourhoods agree",
    citation="Fey, Lenssen, Morris, Masci and Kriege. Deep Graph Matching Consensus. ICLR 2020.",
)
