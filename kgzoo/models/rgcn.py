"""RGCN, with GCN-Align's loss."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from kgzoo.models.baseline import OWN_START, MarginSettings, assemble
from kgzoo.models.spec import ModelSpec, Task

if TYPE_CHECKING:
    from kgzoo.training.aligner import Aligner


class RgcnSettings(MarginSettings):
    depth: int = Field(default=2, ge=1, le=16)
    """Number of layers."""
    bases: int = Field(default=2, ge=1, le=64)
    """How many matrices the relations' are mixed from."""
    initializer: Literal["identity", "orthogonal", "glorot_uniform"] = "identity"
    """How the matrices start. They are unconstrained from there."""


def build(task: Task, settings: RgcnSettings) -> "Aligner":
    import tensorflow as tf

    from kgzoo.layers import RelationalConvolution, relational_adjacency
    from kgzoo.layers.composed import Composed, Pass, Table, built
    from kgzoo.training.margin_loss import MarginLoss
    from kgzoo.training.negatives import UniformNegatives

    s, count, adjacency = settings, task.pair.entity_count, relational_adjacency(task.pair)
    entities = Table(count, s.width, s.width**-0.5)
    layers = [
        built(RelationalConvolution(adjacency, s.bases, s.initializer), s.width) for _ in range(s.depth)
    ]

    for layer in layers:
        layer.matrices[0].assign(OWN_START * layer.matrices[0])

    def forward(run: Pass) -> list[tf.Tensor]:
        states = entities.unit()
        for depth, layer in enumerate(layers):
            states = layer(tf.nn.relu(states) if depth else states, training=run.training)
        return [states]

    loss = MarginLoss(UniformNegatives(count), s.margin, s.dropout, s.negatives)
    return assemble(task, s, Composed(count, [entities, *layers], forward), loss)


SPEC = ModelSpec(
    "rgcn",
    "A matrix for each relation, mixed from a few bases",
    "Schlichtkrull, Kipf, Bloem, van den Berg, Titov and Welling. Modeling Relational Data with Graph "
    "Convolutional Networks. ESWC 2018.",
    "nearest",
    {"paper": RgcnSettings(matrix_pace=0.005, epochs=100)},
    build,
)
