"""MRAEA: attention that reads relations, basic, semi-supervised and seeded by names."""

from pydantic import Field

from kgzoo.zoo.models.rrea import spec as rrea
from kgzoo.zoo.models.rrea_text.spec import TextSettings
from kgzoo.zoo.spec import ModelSpec

CITATION = (
    "Mao, Wang, Xu, Lan and Wu. MRAEA: An Efficient and Robust Entity Alignment Approach for Cross-lingual "
    "Knowledge Graph. WSDM 2020."
)


class MraeaSettings(rrea.TrainingSettings):
    heads: int = Field(default=2, ge=1, le=16)
    """Attention heads, which all layers share."""


class MraeaTextSettings(TextSettings, MraeaSettings):
    pass


BASIC = ModelSpec(
    "mraea",
    "kgzoo.zoo.models.mraea.network:build",
    recipes={"paper": MraeaSettings(epochs=600)},
    decoder="nearest",
    summary="Attention that reads relations",
    citation=CITATION,
)
SEMI = ModelSpec(
    "mraea-semi",
    "kgzoo.zoo.models.mraea.network:build",
    recipes={"paper": MraeaSettings(epochs=250, rounds=4)},
    decoder="nearest",
    summary="MRAEA that also trains on its mutual best matches",
    citation=CITATION,
)
TEXT = ModelSpec(
    "mraea-text",
    "kgzoo.zoo.models.mraea.network:build_text",
    recipes={"default": MraeaTextSettings(epochs=60, rounds=3, name_width=512)},
    decoder="nearest",
    summary="MRAEA seeded by names, with no training link",
    citation=CITATION,
)
