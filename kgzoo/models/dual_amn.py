"""Dual-AMN, the dual attention matching network."""

from typing import TYPE_CHECKING

from pydantic import Field

from kgzoo.models import rrea
from kgzoo.models.spec import ModelSpec, Task

if TYPE_CHECKING:
    from kgzoo.training.aligner import Aligner


class DualAmnSettings(rrea.RreaSettings):
    proxies: int = Field(default=64, ge=1, le=4096)
    """Proxy vectors of each aspect."""


def build(task: Task, settings: DualAmnSettings) -> "Aligner":
    from kgzoo.layers import relational_adjacency
    from kgzoo.layers.proxy_matching import ProxyEmbedding

    encoder = ProxyEmbedding(
        relational_adjacency(task.pair), settings.proxies, **settings.encoder_arguments()
    )
    return rrea.assemble(task, settings, encoder, task.pair.train)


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

SPEC = ModelSpec(
    "dual-amn",
    "RREA's layers with proxy matching and a hard-negative loss",
    "Mao, Wang, Wu and Lan. Boosting the Speed of Entity Alignment 10×: Dual Attention Matching Network "
    "with Normalized Hard Sample Mining. WWW 2021.",
    "csls",
    {"paper": PAPER, "fast": PAPER.model_copy(update={"sampled_negatives": 4096})},
    build,
)
