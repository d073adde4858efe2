"""TransE as the shape-builder, under the two alignments: sharing (transe) and mapping (mtranse)."""

from pydantic import Field, PositiveFloat, PositiveInt

from kgzoo.zoo.models.baseline_settings import BaselineSettings
from kgzoo.zoo.spec import ModelSpec


class TripleSettings(BaselineSettings):
    margin: PositiveFloat = 1.5
    """γ of the loss on triples."""
    negatives: int = Field(default=1, ge=0, le=100)
    """Corruptions of each triple. With 0, the loss is ‖h + r − t‖² itself."""
    batch_size: PositiveInt = 200_000
    """The most triples a step."""


class TranseSettings(TripleSettings):
    use_seeds: bool = True
    """False trains the shape-builder alone, as for the RREA paper's Table 2."""

    def reads_seeds(self) -> bool:
        return self.use_seeds


class MtranseSettings(TripleSettings):
    mapping_weight: PositiveFloat = 1
    """The weight of the loss on the mapping."""


SHARING = ModelSpec(
    "transe",
    "kgzoo.zoo.models.transe.network:build_sharing",
    recipes={"paper": TranseSettings(epochs=1600)},
    decoder="nearest",
    summary="Translations, with one vector for both ends of a seed",
    citation="Bordes, Usunier, García-Durán, Weston and Yakhnenko. Translating Embeddings for Modeling "
    "Multi-relational Data. NIPS 2013.",
)
MAPPING = ModelSpec(
    "mtranse",
    "kgzoo.zoo.models.transe.network:build_mapping",
    recipes={"paper": MtranseSettings()},
    decoder="nearest",
    summary="Translations, with a matrix that maps one graph onto the other",
    citation="Chen, Tian, Yang and Zaniolo. Multilingual Knowledge Graph Embeddings for Cross-lingual "
    "Knowledge Alignment. IJCAI 2017.",
)
