"""The settings that the baselines share.

Each follows the RREA paper's split. A shape-builder, which is an encoder or a loss on triples, gives both
graphs one shape. An alignment then lays one on the other, by sharing vectors or by mapping them.
"""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveFloat

from kgzoo.zoo.spec import Settings


class StepSettings(Settings):
    optimizer: Literal["adam", "rmsprop", "adagrad", "sgd"] = "adam"
    """The Keras optimiser."""
    learning_rate: PositiveFloat = 0.01
    """Its step size."""
    matrix_pace: PositiveFloat = 1
    """The share of that step size for all weights but the entities' and relations' vectors."""
    epochs: NonNegativeInt = 200
    """Full-graph steps. 0 leaves the model untrained."""


class DecaySettings(StepSettings):
    final_pace: float = Field(default=0.05, ge=0, le=1)
    """The step size falls evenly, to this share of itself at the last epoch."""


class BaselineSettings(StepSettings):
    width: int = Field(default=100, ge=2, le=4096)
    """Size of the vectors."""


class MarginSettings(BaselineSettings):
    margin: PositiveFloat = 3
    """λ of the loss on links."""
    negatives: int = Field(default=5, ge=1, le=1000)
    """Negatives for each end of a link."""
    dropout: float = Field(default=0.3, ge=0, lt=1)
    """The dropout rate."""


class TwoFormSettings(MarginSettings):
    form: Literal["source", "short"] = "short"
    """The source's own starting values, sampling and losses, or those that suit a short schedule."""


class ConstrainedSettings(TwoFormSettings):
    transformation: Literal["he", "glorot", "orthogonal-start", "diagonal", "unit", "orthogonal"] = "unit"
    """Each layer's matrix: unconstrained from some start, diagonal, none, or held orthogonal by Eq. 8."""
