"""Dual-AMN, the dual attention matching network."""

from pydantic import Field

from kgzoo.zoo.models.rrea import spec as rrea
from kgzoo.zoo.spec import ModelSpec

CITATION = (
    "Mao, Wang, Wu and Lan. Boosting the Speed of Entity Alignment 10×: Dual Attention Matching Network with "
    "Normalized Hard Sample Mining. WWW 2021."
)


class DualAmnSettings(rrea.RreaSettings):
    proxies: int = Field(default=64, ge=1, le=4096)
    """Proxy vectors of each aspect."""


# The release makes 20 passes over DBP15K's 4,500 seeds in batches of 1,024, which is 100 steps.
PAPER = DualAmnSettings(
    width=128,
    activation="tanh",
    relation_aspect="separate",
    loss="hard-negative",
    margin=1,
    sampled_negatives="all",
    batch_size=1024,
    epochs=100,
)

# Four further rounds of five passes follow, over about 12,000 links, which is 60 steps each.
PAPER_SEMI = PAPER.model_copy(update={"warm_up": 40, "epochs": 60, "rounds": 5})

SPEC = ModelSpec(
    "dual-amn",
    "kgzoo.zoo.models.dual_amn.network:build",
    recipes={"paper": PAPER, "fast": PAPER.model_copy(update={"sampled_negatives": 4096})},
    decoder="csls",
    summary="RREA's layers with proxy matching and a hard-negative loss",
    citation=CITATION,
)
SEMI = ModelSpec(
    "dual-amn-semi",
    "kgzoo.zoo.models.dual_amn.network:build",
    recipes={"paper": PAPER_SEMI},
    decoder="csls",
    summary="Dual-AMN that also trains on its mutual best matches",
    citation=CITATION,
)
