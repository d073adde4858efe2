"""TransEdge with context projection: a relation translates differently for each head and tail."""

from kgzoo.zoo.models.bootea.spec import LimitSettings
from kgzoo.zoo.spec import ModelSpec

CITATION = (
    "Sun, Huang, Hu, Chen, Guo and Qu. TransEdge: Translating Relation-Contextualized Embeddings for "
    "Knowledge Graphs. ISWC 2019."
)
RECIPE = LimitSettings(
    width=75,
    truncation=0.95,
    true_limit=0.2,
    balance=3,
    negatives=5,
    batch_size=40_000,
    learning_rate=0.1,
    matrix_pace=0.05,
    threshold=0.6,
    match_weight=0.4,
    epochs=1400,
)

BASIC = ModelSpec(
    "transedge",
    "kgzoo.zoo.models.transedge.network:build",
    recipes={"default": RECIPE.model_copy(update={"match_every": 0})},
    decoder="csls",
    summary="Translations that depend on their head and tail",
    citation=CITATION,
    extras="relation seeds",
)
SEMI = ModelSpec(
    "transedge-semi",
    "kgzoo.zoo.models.transedge.network:build",
    recipes={"default": RECIPE},
    decoder="csls",
    summary="TransEdge that also draws its own matches together",
    citation=CITATION,
    extras="relation seeds",
)
