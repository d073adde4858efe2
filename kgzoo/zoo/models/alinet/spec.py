"""AliNet: one-hop and two-hop neighbourhoods, joined by a gate."""

from pydantic import NonNegativeFloat

from kgzoo.zoo.models.baseline_settings import ConstrainedSettings
from kgzoo.zoo.spec import ModelSpec


class AlinetSettings(ConstrainedSettings):
    relation_weight: NonNegativeFloat = 0.01
    """The weight of the relation loss. The RREA paper's Table 4 has none."""
    own_matches: bool = True
    """In the source form, the model's own matches copy edges between the graphs, as the seeds do."""

    @property
    def copies_by_own_matches(self) -> bool:
        return self.own_matches and self.form == "source"

    def uses(self) -> list[str]:
        return ["self-training"] if self.copies_by_own_matches else []


SPEC = ModelSpec(
    "alinet",
    "kgzoo.zoo.models.alinet.network:build",
    recipes={
        "paper": AlinetSettings(
            form="source",
            width=500,
            transformation="glorot",
            margin=1.5,
            negatives=10,
            dropout=0.5,
            learning_rate=0.001,
            epochs=70,
        ),
        "fast": AlinetSettings(
            width=128, transformation="orthogonal-start", margin=1.5, negatives=10, dropout=0.5, epochs=60
        ),
    },
    decoder="csls",
    summary="One-hop and two-hop neighbourhoods, joined by a gate",
    citation="Sun, Wang, Hu, Chen, Dai, Zhang and Qu. Knowledge Graph Alignment Network with Gated Multi- "
    "hop Neighborhood Aggregation. AAAI 2020.",
)
