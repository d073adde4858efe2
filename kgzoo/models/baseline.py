"""What the baselines share.

Each follows the RREA paper's split. A shape-builder, which is an encoder or a loss on triples, gives both
graphs one shape. An alignment then lays one on the other, by sharing vectors or by mapping them.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveFloat

from kgzoo.models.spec import Settings, Task

if TYPE_CHECKING:
    import keras

    from kgzoo.layers.encoder import Encoder
    from kgzoo.search.embeddings import Metric
    from kgzoo.training.aligner import Aligner

TRIPLES_PER_STEP, REFRESH_EVERY = 20_000, 10
OWN_START = 0.1
"""An entity's own vector starts with this little say, since only seeds could ever align it."""


class BaselineSettings(Settings):
    width: int = Field(default=100, ge=2, le=4096)
    """Size of the vectors."""
    optimizer: Literal["adam", "rmsprop", "adagrad", "sgd"] = "adam"
    """The Keras optimiser."""
    learning_rate: PositiveFloat = 0.01
    """Its step size."""
    matrix_pace: PositiveFloat = 1
    """The share of that step size for all weights but the entities' and relations' vectors."""
    epochs: NonNegativeInt = 200
    """Full-graph steps. 0 leaves the model untrained."""


class MarginSettings(BaselineSettings):
    margin: PositiveFloat = 3
    """λ of the loss on links."""
    negatives: int = Field(default=5, ge=1, le=1000)
    """Negatives for each end of a link."""
    dropout: float = Field(default=0.3, ge=0, lt=1)
    """The dropout rate."""


class ConstrainedSettings(MarginSettings):
    transformation: Literal["he", "orthogonal-start", "diagonal", "unit", "orthogonal"] = "unit"
    """Each layer's matrix: unconstrained from either start, diagonal, none, or held orthogonal by Eq. 8."""


def assemble(
    task: Task,
    settings: BaselineSettings,
    encoder: "Encoder",
    objective: "keras.layers.Layer",
    metric: "Metric" = "cosine",
    nearest: Any = None,
) -> "Aligner":
    """Full-batch training on the seeds. `nearest` is a `NearestNegatives` to keep current."""
    import keras

    from kgzoo.training.aligner import Aligner
    from kgzoo.training.links import LinkTable
    from kgzoo.training.negatives import RefreshNegatives

    # A shape-builder that trains alone reads no link, but a step must draw one.
    links = task.pair.train if len(task.pair.train) else np.zeros((1, 2), np.int64)
    schedule: Sequence[keras.callbacks.Callback] = ()
    if nearest:
        schedule = [RefreshNegatives(nearest, range(0, 2**31, REFRESH_EVERY))]
    model = Aligner(
        encoder,
        objective,
        LinkTable(links, len(links)),
        batch_size=len(links),
        epochs=settings.epochs,
        seed=task.seed,
        metric=metric,
        schedule=schedule,
    )
    model.compile(_optimizer(settings))
    return model


def _optimizer(settings: BaselineSettings) -> "keras.optimizers.Optimizer":
    import keras

    # A mean over thousands of terms has gradients far below Keras' default ε.
    options = {"adam": {"epsilon": 1e-10}, "rmsprop": {"epsilon": 1e-14}, "sgd": {}}.get(
        settings.optimizer, {"epsilon": 1e-14, "initial_accumulator_value": 0}
    )
    for_vectors, for_matrices = (
        keras.optimizers.get({"class_name": settings.optimizer, "config": {"learning_rate": rate, **options}})
        for rate in (settings.learning_rate, settings.learning_rate * settings.matrix_pace)
    )
    if settings.matrix_pace == 1:
        return for_vectors
    return keras.optimizers.MultiOptimizer(lambda w: for_vectors if w.name == "vectors" else for_matrices)
