"""RREA (text): unsupervised, seeded by names. A reconstruction."""

from pydantic import Field

from kgzoo.zoo.models.names_only.spec import NameSettings
from kgzoo.zoo.models.rrea import spec as rrea
from kgzoo.zoo.spec import ModelSpec


class TextSettings(NameSettings, rrea.TrainingSettings):
    name_share: float = Field(default=0.5, ge=0, lt=1)
    """The weight of the names' cosine in a pair's similarity; the structure's has the rest."""

    def reads_seeds(self) -> bool:
        return False

    def uses(self) -> list[str]:
        return ["self-training"]


class RreaTextSettings(TextSettings, rrea.RreaSettings):
    pass


SPEC = ModelSpec(
    "rrea-text",
    "kgzoo.zoo.models.rrea_text.network:build",
    recipes={
        "paper": RreaTextSettings(rounds=5, name_width=512),
        "fast": RreaTextSettings.model_validate(
            rrea.FAST_SEMI.model_dump() | {"epochs": 25, "rounds": 3, "name_width": 512}
        ),
    },
    decoder="csls",
    summary="RREA seeded by names, with no training link",
    citation=rrea.CITATION,
)
