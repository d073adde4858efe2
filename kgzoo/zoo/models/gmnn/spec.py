"""GMNN: two entities match if the small graphs around them do, name by name."""

from pydantic import Field, PositiveInt

from kgzoo.zoo.models.baseline_settings import BaselineSettings, DecaySettings
from kgzoo.zoo.models.names_only.spec import NameSettings
from kgzoo.zoo.spec import ModelSpec


class GmnnSettings(NameSettings, BaselineSettings, DecaySettings):
    members: int = Field(default=12, ge=1, le=64)
    """The most entities of a topic graph: one entity and its neighbours."""
    candidates: int = Field(default=20, ge=1, le=1000)
    """How many right entities, the nearest by name, are matched with each left one."""
    perspectives: int = Field(default=10, ge=1, le=100)
    """l: the weighted cosines by which two vectors are compared."""
    batch_size: PositiveInt = 256
    """The most links a step."""
    negatives: int = Field(default=4, ge=1, le=100)
    """Wrong candidates for each of them."""
    dropout: float = Field(default=0.2, ge=0, lt=1)
    """The dropout rate of the convolutions over names."""


class JointSettings(GmnnSettings):
    threshold: float = Field(default=0.75, ge=0.5, le=1)
    """A match of a higher probability is easy, and is evidence for the others."""
    rounds: int = Field(default=3, ge=0, le=100)
    """The most times that the hard entities are judged again."""

    def uses(self) -> list[str]:
        return ["self-training", "one-to-one decoding"]


SPEC = ModelSpec(
    "gmnn",
    "kgzoo.zoo.models.gmnn.network:build",
    recipes={"default": GmnnSettings(learning_rate=0.003, epochs=80)},
    decoder="nearest",
    summary="Matches the small graphs around two entities, name by name",
    citation="Xu, Wang, Yu, Feng, Song, Wang and Yu. Cross-lingual Knowledge Graph Alignment via Graph "
    "Matching Neural Network. ACL 2019.",
)
JOINT = ModelSpec(
    "gm-ehd-jea",
    "kgzoo.zoo.models.gmnn.joint_decoding:build",
    recipes={"default": JointSettings(**SPEC.recipes["default"].model_dump())},
    decoder="nearest",
    summary="GMNN, decoded from easy matches to hard ones, and one to one",
    citation="Xu, Song, Feng, Song and Yu. Coordinated Reasoning for Cross-Lingual Knowledge Graph "
    "Alignment. AAAI 2020.",
)
