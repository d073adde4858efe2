"""RDGCN: gated convolutions over name vectors, after attention in the graph of relations."""

from kgzoo.zoo.models.hgcn.spec import GatedSettings
from kgzoo.zoo.spec import ModelSpec

SPEC = ModelSpec(
    "rdgcn",
    "kgzoo.zoo.models.rdgcn.network:build",
    recipes={
        "default": GatedSettings(learning_rate=0.001, matrix_pace=10, epochs=20),
        "paper": GatedSettings(learning_rate=0.001, negatives=125, epochs=600),
    },
    decoder="nearest",
    summary="Gated convolutions over names, after attention in the graph of relations",
    citation="Wu, Liu, Feng, Wang, Yan and Zhao. Relation-Aware Entity Alignment for Heterogeneous Knowledge "
    "Graphs. IJCAI 2019.",
)
