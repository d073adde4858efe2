"""KBAT's encoder, with GCN-Align's loss."""

from kgzoo.zoo.models.baseline_settings import MarginSettings
from kgzoo.zoo.spec import ModelSpec

SPEC = ModelSpec(
    "kbat",
    "kgzoo.zoo.models.kbat.network:build",
    recipes={"paper": MarginSettings(matrix_pace=0.005, epochs=60)},
    decoder="nearest",
    summary="Attention over linearly transformed triples",
    citation="Nathani, Chauhan, Sharma and Kaul. Learning Attention-based Embeddings for Relation "
    "Prediction in Knowledge Graphs. ACL 2019.",
)
