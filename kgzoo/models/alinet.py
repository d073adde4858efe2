"""AliNet: one-hop and two-hop neighbourhoods, joined by a gate."""

from pydantic import NonNegativeFloat

from kgzoo.models.baseline import ConstrainedSettings
from kgzoo.models.spec import ModelSpec


class AlinetSettings(ConstrainedSettings):
    relation_weight: NonNegativeFloat = 0.01
    """The weight of the relation loss. The RREA paper's Table 4 has none."""


SPEC = ModelSpec(
    "alinet",
    "kgzoo.networks.alinet:build",
    recipes={
        "paper": AlinetSettings(
            width=128, transformation="orthogonal-start", margin=1.5, negatives=10, dropout=0.5, epochs=60
        )
    },
    decoder="csls",
    summary="One-hop and two-hop neighbourhoods, joined by a gate",
    citation="Sun, Wang, Hu, Chen, Dai, Zhang and Qu. Knowledge Graph Alignment Network with Gated Multi- "
    "hop Neighborhood Aggregation. AAAI 2020.",
)
