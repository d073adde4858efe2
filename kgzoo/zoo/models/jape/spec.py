"""JAPE: translations on shared seeds, drawn together where the attributes are alike."""

from pydantic import NonNegativeFloat, PositiveInt

from kgzoo.zoo.models.baseline_settings import BaselineSettings, DecaySettings
from kgzoo.zoo.spec import ModelSpec


class JapeSettings(BaselineSettings, DecaySettings):
    batch_size: PositiveInt = 100_000
    """The most triples a step."""
    balance: NonNegativeFloat = 0.1
    """α, the weight of a corrupted triple."""
    attributes: bool = False
    """Add the loss on likeness, from the data's own attributes. --extras adds it too."""
    likeness_weight: NonNegativeFloat = 0.3
    """δ, the weight of that loss."""

    def reads_attributes(self) -> bool:
        return self.attributes


SPEC = ModelSpec(
    "jape",
    "kgzoo.zoo.models.jape.network:build",
    recipes={"default": JapeSettings(width=75, learning_rate=0.03, epochs=100)},
    decoder="nearest",
    summary="Translations, drawn together where the attributes are alike",
    citation="Sun, Hu and Li. Cross-lingual Entity Alignment via Joint Attribute-Preserving Embedding. "
    "ISWC 2017.",
    extras="both",
)
