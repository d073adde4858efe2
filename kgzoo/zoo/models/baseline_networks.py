"""The training that the baselines share."""

import sys
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np

from kgzoo.compute.search.embeddings import Metric
from kgzoo.layers.composed import Table
from kgzoo.layers.encoder import Encoder
from kgzoo.training.adam import FusedAdam
from kgzoo.training.aligner import Aligner
from kgzoo.training.links import LinkTable
from kgzoo.training.negatives import NearestNegatives, RefreshNegatives
from kgzoo.training.turns import Turns
from kgzoo.zoo.models.baseline_settings import DecaySettings, StepSettings
from kgzoo.zoo.spec import Task

TRIPLES_PER_STEP = 20_000
"""A loss on triples draws this many, so that it costs no more than the encoder."""
REFRESH_EVERY = 10
"""Epochs between two searches for the nearest negatives."""
PER_HINGE = 0.5
"""`MarginLoss` adds a link's two hinges, where the releases take their mean."""
OWN_START = 0.1
"""An entity's own vector starts with this little say, since only seeds could ever align it."""
_OPTIMIZER_OPTIONS: dict[str, dict[str, float]] = {
    "adam": {"epsilon": 1e-10},
    "rmsprop": {"epsilon": 1e-14},
    "adagrad": {"epsilon": 1e-20, "initial_accumulator_value": 0},
    "sgd": {},
}
"""A mean over thousands of terms has gradients far below Keras' default ε."""


def unit_table(rows: int, width: int) -> Table:
    """A table whose rows start at about unit length."""
    return Table(rows, width, width**-0.5)


def glorot_table(rows: int, width: int) -> Table:
    return Table(rows, width, (2 / (rows + width)) ** 0.5)


def assemble(
    task: Task,
    settings: StepSettings,
    encoder: Encoder,
    objective: keras.layers.Layer,
    metric: Metric = "cosine",
    nearest: NearestNegatives | None = None,
    refresh_every: int = REFRESH_EVERY,
    callbacks: Sequence[keras.callbacks.Callback] = (),
) -> Aligner:
    """Full-batch training on the seeds. The `nearest` negatives are kept current."""
    # A shape-builder that trains alone reads no link, but a step must draw one.
    links = task.pair.train if len(task.pair.train) else np.zeros((1, 2), np.int64)
    schedule = [RefreshNegatives(nearest, range(0, sys.maxsize, refresh_every))] if nearest else []
    if isinstance(objective, Turns):
        schedule.append(objective.rotation())
    model = Aligner(
        encoder,
        objective,
        LinkTable(links, len(links)),
        batch_size=len(links),
        epochs=settings.epochs,
        seed=task.seed,
        metric=metric,
        schedule=[*callbacks, *schedule],
    )
    model.compile(optimizer(settings))
    return model


def optimizer(settings: StepSettings) -> keras.optimizers.Optimizer:
    def at_rate(rate: float) -> keras.optimizers.Optimizer:
        config: dict[str, Any] = {"learning_rate": rate, **_OPTIMIZER_OPTIONS[settings.optimizer]}
        if isinstance(settings, DecaySettings):
            falling = keras.optimizers.schedules.PolynomialDecay
            config["learning_rate"] = falling(rate, max(1, settings.epochs), rate * settings.final_pace)
        if settings.optimizer == "adam":
            return FusedAdam(**config)
        return keras.optimizers.get({"class_name": settings.optimizer, "config": config})

    for_vectors = at_rate(settings.learning_rate)
    if settings.matrix_pace == 1:
        return for_vectors
    for_matrices = at_rate(settings.learning_rate * settings.matrix_pace)
    return keras.optimizers.MultiOptimizer(lambda w: for_vectors if w.name == "vectors" else for_matrices)
