"""JE: translations in both graphs, with the ends of each seed drawn together."""

from pydantic import PositiveFloat

from kgzoo.zoo.models.transe.spec import TripleSettings
from kgzoo.zoo.spec import ModelSpec


class JeSettings(TripleSettings):
    link_weight: PositiveFloat = 1
    """λ, the weight of the squared distance between a seed's ends."""


SPEC = ModelSpec(
    "je",
    "kgzoo.zoo.models.je.network:build",
    recipes={"default": JeSettings()},
    decoder="nearest",
    summary="Translations, with the ends of each seed drawn together",
    citation="Hao, Zhang, He, Liu and Zhao. A Joint Embedding Method for Entity Alignment of Knowledge "
    "Bases. CCKS 2016.",
)
