"""RREA, Relational Reflection Entity Alignment: the basic and the semi-supervised model."""

from typing import Any, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from kgzoo.zoo.spec import ModelSpec, Settings

CITATION = "Mao, Wang, Xu, Wu and Lan. Relational Reflection Entity Alignment. CIKM 2020."


class TrainingSettings(Settings):
    """What RREA has in common with MRAEA. The defaults are those of RREA's release."""

    width: int = Field(default=100, ge=1, le=4096)
    """Size of the entity and relation vectors."""
    depth: int = Field(default=2, ge=1, le=16)
    """Number of aggregate layers."""
    loss: Literal["margin", "hard-negative"] = "margin"
    """The L1 margin loss of Eq. 19, or Dual-AMN's standardised log-sum-exp."""
    margin: PositiveFloat = 3
    """λ of the loss."""
    negatives: Literal["uniform", "nearest"] = "uniform"
    """The margin loss draws from all entities or, as the paper's text says, from the 50 nearest."""
    sampled_negatives: NonNegativeInt | Literal["all"] = 4096
    """Random entities that the hard-negative loss adds to the batch."""
    sharpness: PositiveFloat = 30
    """How strongly the hard-negative loss favours the hardest."""
    batch_size: PositiveInt | Literal["entities"] = "entities"
    """Links a step. The release repeats the seeds up to the number of entities."""
    dropout: float = Field(default=0.3, ge=0, lt=1)
    """Dropout on the final vectors."""
    learning_rate: PositiveFloat = 0.005
    """RMSprop's step size."""
    epochs: PositiveInt = 1200
    """Full-graph steps of each round."""
    warm_up: NonNegativeInt = 0
    """Further steps of the first round."""
    rounds: PositiveInt = 1
    """Rounds of training. Each after the first adds the model's own matches to the seeds."""
    self_training: Literal["csls", "sinkhorn", "consensus"] = "csls"
    """Mutual CSLS matches are kept for good; the others are chosen afresh each round."""

    def uses(self) -> list[str]:
        return ["self-training"] if self.rounds > 1 else []


class RreaSettings(TrainingSettings):
    activation: Literal["relu", "tanh", "elu", "linear"] = "relu"
    """Activation of every layer."""
    initializer: Literal["uniform", "he_normal"] = "uniform"
    """The release draws embeddings from ±0.05; the paper's text says He."""
    entity_input: Literal["mean", "own"] = "mean"
    """Layer 0 is the mean over an entity and its neighbours, or its own vector as in Eq. 17."""
    messages: Literal["neighbour", "triple"] = "neighbour"
    """One message for each neighbour, or for each triple as in Eq. 14."""
    reflection: bool = True
    """Reflect messages by their relation (Eq. 12)."""
    dual_aspect: bool = True
    """Add the relation aspect (Eq. 18)."""
    relation_aspect: Literal["shared", "separate", "appended"] = "shared"
    """It passes through the same layers, through its own, or is appended as Eq. 18 is written."""

    def encoder_arguments(self) -> dict[str, Any]:
        """The arguments of `DualAspectEmbedding`."""
        shared = {"width", "depth", "activation", "initializer", "entity_input", "messages", "reflection"}
        return self.model_dump(include=shared) | {
            "relation_aspect": self.relation_aspect if self.dual_aspect else None
        }


FAST = RreaSettings(
    activation="tanh", loss="hard-negative", margin=1, sharpness=15, batch_size=1024, dropout=0.5, epochs=100
)
FAST_SEMI = FAST.model_copy(
    update={
        "batch_size": 2048,
        "sampled_negatives": 2048,
        "dropout": 0.4,
        "epochs": 35,
        "rounds": 6,
        "self_training": "sinkhorn",
    }
)

BASIC = ModelSpec(
    "rrea-basic",
    "kgzoo.zoo.models.rrea.network:build",
    recipes={"paper": RreaSettings(), "fast": FAST},
    decoder="csls",
    summary="Relational reflection encoder",
    citation=CITATION,
)
SEMI = ModelSpec(
    "rrea-semi",
    "kgzoo.zoo.models.rrea.network:build",
    recipes={"paper": RreaSettings(rounds=5), "fast": FAST_SEMI},
    decoder="csls",
    summary="RREA that also trains on its own surest matches",
    citation=CITATION,
)
