"""NAEA: translations, joined by attention over what an entity's neighbours say of it."""

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from kgzoo.zoo.models.baseline_settings import BaselineSettings, DecaySettings
from kgzoo.zoo.spec import ModelSpec


class NaeaSettings(BaselineSettings, DecaySettings):
    own_share: float = Field(default=0.1, ge=0, le=1)
    """The say of an entity's own vector, beside its neighbourhood's."""
    margin: PositiveFloat = 1.5
    """A negative's squared distance should lie above this."""
    negatives: int = Field(default=5, ge=1, le=100)
    """Negatives for each end of a link."""
    nearest: int = Field(default=50, ge=1, le=1000)
    """They come from this many entities, the nearest to the end's partner."""
    balance: PositiveFloat = 0.1
    """μ, the weight of each negative."""
    triple_weight: NonNegativeFloat = 1
    """The weight of the loss on triples."""
    dropout: float = Field(default=0.5, ge=0, lt=1)
    """The dropout rate of the entities' own vectors."""
    rounds: PositiveInt = 6
    """The epochs are cut into so many. Each after the first adds the model's own matches to the seeds."""

    def uses(self) -> list[str]:
        return ["self-training"] if self.rounds > 1 else []


SPEC = ModelSpec(
    "naea",
    "kgzoo.zoo.models.naea.network:build",
    recipes={"default": NaeaSettings(learning_rate=0.02, matrix_pace=0.01, epochs=240)},
    decoder="csls",
    summary="Translations, joined by attention over the neighbourhood",
    citation="Zhu, Zhou, Wu, Tan and Guo. Neighborhood-Aware Attentional Representation for Multilingual "
    "Knowledge Graphs. IJCAI 2019.",
)
