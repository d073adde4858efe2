"""CAECGAT, the contextual alignment enhanced cross graph attention network. A reconstruction."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from kgzoo.zoo.models.names_only.spec import NameSettings
from kgzoo.zoo.spec import ModelSpec


class CaecgatSettings(NameSettings):
    """The defaults are those of the paper's section 3.2, where it gives one."""

    depth: int = Field(default=2, ge=1, le=16)
    """Number of gate and propagation layers; Table 4 tries 1 to 3."""
    cross_gate: bool = True
    """Mix linked entities (Eq. 1 to 4). False is Table 4's GAT."""
    attention: bool = True
    """Weigh neighbours by attention (Eq. 7). False is Table 4's CrossGCN."""
    self_loops: bool = True
    """Count an entity among its own neighbours, as GAT does."""
    output_length: NonNegativeFloat = 4
    """The final vectors' L1 length, so that degree does not set distances. 0 leaves them as they are."""
    margin: PositiveFloat = 3
    """λ of Eq. 10."""
    negatives: int = Field(default=30, ge=1, le=1000)
    """Random negatives for each end of a link."""
    negatives_from: Literal["both_graphs", "own_graph"] = "both_graphs"
    """Where the replacement of a link's end comes from. Eq. 10 keeps it in that end's own graph."""
    batches: Literal["redrawn", "fixed"] = "redrawn"
    """A step draws its objective links afresh or, as in the paper, takes one part of a partition."""
    renormalise: bool = True
    """Scale the name table's rows to length 1 in every pass. The paper does not."""
    train_names: bool = True
    """False freezes the name table, so that only the gates and the attention learn."""
    batch_size: PositiveInt = 2000
    """Objective links a step, and at most half of them all. The rest are context."""
    dropout: float = Field(default=0.2, ge=0, lt=1)
    """Dropout on each layer's input."""
    learning_rate: PositiveFloat = 0.002
    """Adam's step size."""
    epochs: PositiveInt = 5000
    """The most full-graph steps."""
    validation_share: float = Field(default=0.1, ge=0, le=0.5)
    """The share of training links that chooses the stopping point."""
    patience: PositiveInt = 30
    """Stop after this many steps without a better MRR on those links."""


SPEC = ModelSpec(
    "caecgat",
    "kgzoo.zoo.models.caecgat.network:build",
    recipes={"paper": CaecgatSettings()},
    decoder="nearest",
    summary="Names refined by attention, with seeds as bridges between the graphs",
    citation="Xie, Zhu, Liu, Zhou and Huang. A Contextual Alignment Enhanced Cross Graph Attention Network "
    "for Cross-lingual Entity Alignment. COLING 2020.",
)
