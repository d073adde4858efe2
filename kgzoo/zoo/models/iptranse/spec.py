"""IPTransE: translations along triples and paths, with shared seeds and soft alignment."""

from pydantic import NonNegativeFloat

from kgzoo.zoo.models.bootea.spec import BootstrapSettings
from kgzoo.zoo.models.transe.spec import TripleSettings
from kgzoo.zoo.spec import ModelSpec


class IptranseSettings(TripleSettings, BootstrapSettings):
    path_weight: NonNegativeFloat = 0.1
    """The weight of the loss on paths of two steps."""


SPEC = ModelSpec(
    "iptranse",
    "kgzoo.zoo.models.iptranse.network:build",
    recipes={
        "default": IptranseSettings(
            width=75, batch_size=100_000, learning_rate=0.03, match_every=100, match_weight=0.3, epochs=1200
        )
    },
    decoder="nearest",
    summary="Translations along paths too, which train on their own matches by reliability",
    citation="Zhu, Xie, Liu and Sun. Iterative Entity Alignment via Joint Knowledge Embeddings. IJCAI 2017.",
)
