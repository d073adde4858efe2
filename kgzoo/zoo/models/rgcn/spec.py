"""RGCN, with GCN-Align's loss."""

from typing import Literal

from pydantic import Field

from kgzoo.zoo.models.baseline_settings import TwoFormSettings
from kgzoo.zoo.spec import ModelSpec


class RgcnSettings(TwoFormSettings):
    depth: int = Field(default=2, ge=1, le=16)
    """Number of layers."""
    bases: int = Field(default=2, ge=1, le=64)
    """How many matrices the relations' are mixed from."""
    initializer: Literal["identity", "orthogonal", "glorot_uniform"] = "identity"
    """How the matrices start. They are unconstrained from there."""


SPEC = ModelSpec(
    "rgcn",
    "kgzoo.zoo.models.rgcn.network:build",
    recipes={
        "paper": RgcnSettings(form="source", width=500, matrix_pace=0.001, epochs=100),
        "fast": RgcnSettings(matrix_pace=0.005, epochs=100),
    },
    decoder="nearest",
    summary="A matrix for each relation, mixed from a few bases",
    citation="Schlichtkrull, Kipf, Bloem, van den Berg, Titov and Welling. Modeling Relational Data with "
    "Graph Convolutional Networks. ESWC 2018.",
)
