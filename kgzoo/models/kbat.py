"""KBAT's encoder, with GCN-Align's loss."""

from kgzoo.models.baseline import MarginSettings
from kgzoo.models.spec import ModelSpec

SPEC = ModelSpec(
    "kbat",
    "kgzoo.networks.kbat:build",
    recipes={"paper": MarginSettings(matrix_pace=0.005, epochs=60)},
    decoder="nearest",
    summary="Attention over linearly transformed triples",
    citation="Nathani, Chauhan, Sharma and Kaul. Learning Attention-based Embeddings for Relation "
    "Prediction in Knowledge Graphs. ACL 2019.",
)
