"""BootEA: translations under a limit-based loss, with truncated negatives and bootstrapping."""

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from kgzoo.zoo.models.baseline_settings import BaselineSettings, DecaySettings
from kgzoo.zoo.spec import ModelSpec


class BootstrapSettings(BaselineSettings, DecaySettings):
    match_every: NonNegativeInt = 50
    """Steps between two searches for matches. 0 trains on the seeds alone."""
    preliminary_share: float = Field(default=0.3, ge=0, le=1)
    """The share of the epochs before the first search. Earlier matches are often wrong, and then stay."""
    threshold: float = Field(default=0.7, ge=0, le=1)
    """The least cosine of a new match."""
    match_weight: NonNegativeFloat = 1
    """The weight of the loss on matches."""

    def uses(self) -> list[str]:
        return ["self-training"] if self.match_every else []


class LimitSettings(BootstrapSettings):
    batch_size: PositiveInt = 20_000
    """The most triples a step."""
    negatives: int = Field(default=10, ge=1, le=100)
    """Corruptions of each triple."""
    truncation: float = Field(default=0.9, ge=0, lt=1)
    """ε: a corruption takes one of the nearest 1 − ε of the entities."""
    true_limit: NonNegativeFloat = 0.01
    """γ₁: a true triple's gap should lie below it."""
    false_limit: PositiveFloat = 2
    """γ₂: a corruption's gap should lie above it."""
    balance: PositiveFloat = 0.2
    """μ, the weight of each corruption."""


class BooteaSettings(LimitSettings):
    seed_bonus: NonNegativeFloat = 0.1
    """What a pair's cosine gains, in the search for matches, for each seed that both its ends point to."""

    def uses(self) -> list[str]:
        return [*super().uses(), "one-to-one decoding"] if self.match_every else []


SPEC = ModelSpec(
    "bootea",
    "kgzoo.zoo.models.bootea.network:build",
    recipes={
        "default": BooteaSettings(
            width=75, learning_rate=0.015, preliminary_share=0.4, threshold=0.75, epochs=1600
        )
    },
    decoder="nearest",
    summary="Translations with near negatives, which train on their own matches",
    citation="Sun, Hu, Zhang and Qu. Bootstrapping Entity Alignment with Knowledge Graph Embedding. "
    "IJCAI 2018.",
)
