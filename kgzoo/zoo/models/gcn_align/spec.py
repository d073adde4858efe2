"""GCN-Align, as its authors released it and as the RREA paper varies it."""

from typing import Literal

from pydantic import Field

from kgzoo.compute.search.embeddings import Metric
from kgzoo.zoo.models.baseline_settings import ConstrainedSettings
from kgzoo.zoo.spec import ModelSpec

APART = {"loss": "apart", "margin": 20, "learning_rate": 0.01, "epochs": 100}
"""Changes to the fast recipe. The apart loss needs a margin that random pairs do not already keep."""


class GcnAlignSettings(ConstrainedSettings):
    depth: int = Field(default=2, ge=0, le=16)
    """Number of convolutions."""
    normalisation: Literal["mean", "symmetric"] = "mean"
    """An entity's edge weights sum to 1, or are scaled by both ends' sums as in GCN-Align's release."""
    attributes: bool = False
    """Add the attribute channel, from the data's own attributes. --extras adds it too."""
    loss: Literal["margin", "apart"] = "margin"
    """The whole margin loss, or only its half that reads no link (RREA's Eq. 6)."""
    metric: Metric = "l1"
    """The distance by which the `nearest` decoder ranks."""

    def reads_seeds(self) -> bool:
        return self.loss == "margin"

    def reads_attributes(self) -> bool:
        return self.attributes


SPEC = ModelSpec(
    "gcn-align",
    "kgzoo.zoo.models.gcn_align.network:build",
    recipes={
        "paper": GcnAlignSettings(
            form="source",
            width=200,
            normalisation="symmetric",
            dropout=0,
            optimizer="sgd",
            learning_rate=20,
            matrix_pace=0.001,
            epochs=2000,
        ),
        "fast": GcnAlignSettings(width=200, learning_rate=0.1, matrix_pace=0.1, epochs=600),
    },
    decoder="nearest",
    summary="Convolutions over edges weighted by their relation's functionality",
    citation="Wang, Lv, Lan and Zhang. Cross-lingual Knowledge Graph Alignment via Graph Convolutional "
    "Networks. EMNLP 2018.",
    extras="attributes",
)
