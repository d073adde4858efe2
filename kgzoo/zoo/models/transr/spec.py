"""TransR as the shape-builder, with shared seeds."""

from kgzoo.zoo.models.transe.spec import TripleSettings
from kgzoo.zoo.spec import ModelSpec

SPEC = ModelSpec(
    "transr",
    "kgzoo.zoo.models.transr.network:build",
    recipes={
        "default": TripleSettings(
            width=50, batch_size=20_000, learning_rate=0.1, matrix_pace=0.003, epochs=1000
        )
    },
    decoder="nearest",
    summary="Translations after a matrix for each relation",
    citation="Lin, Liu, Sun, Liu and Zhu. Learning Entity and Relation Embeddings for Knowledge Graph "
    "Completion. AAAI 2015.",
)
