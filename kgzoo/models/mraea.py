"""MRAEA: attention that reads relations, basic and semi-supervised."""

from pydantic import Field

from kgzoo.models import rrea
from kgzoo.models.spec import ModelSpec

CITATION = (
    "Mao, Wang, Xu, Lan and Wu. MRAEA: An Efficient and Robust Entity Alignment Approach for Cross-lingual "
    "Knowledge Graph. WSDM 2020."
)


class MraeaSettings(rrea.TrainingSettings):
    heads: int = Field(default=2, ge=1, le=16)
    """Attention heads, which all layers share."""


BASIC = ModelSpec(
    "mraea",
    "kgzoo.networks.mraea:build",
    recipes={"paper": MraeaSettings(epochs=600)},
    decoder="nearest",
    summary="Attention that reads relations",
    citation=CITATION,
)
SEMI = ModelSpec(
    "mraea-semi",
    "kgzoo.networks.mraea:build",
    recipes={"paper": MraeaSettings(epochs=250, rounds=4)},
    decoder="nearest",
    summary="MRAEA that also trains on its mutual best matches",
    citation=CITATION,
)
