"""RREA's network, and its training, which MRAEA, Dual-AMN and concord share."""

import keras
import numpy as np

from kgzoo.layers.dual_aspect_embedding import DualAspectEmbedding
from kgzoo.layers.encoder import Encoder
from kgzoo.layers.graph_layer import relational_adjacency
from kgzoo.training.aligner import Aligner
from kgzoo.training.hard_negative_loss import HardNegativeLoss
from kgzoo.training.links import LinkTable
from kgzoo.training.margin_loss import MarginLoss
from kgzoo.training.name_channel import NameChannel
from kgzoo.training.negatives import NearestNegatives, RefreshNegatives, UniformNegatives
from kgzoo.training.self_training import SelfTraining
from kgzoo.zoo.models.rrea.spec import RreaSettings, TrainingSettings
from kgzoo.zoo.spec import Task

NEAREST = 50
"""How many of its nearest an entity's negatives come from, if they are not uniform."""
REFRESH_EVERY = 50
"""Epochs between two searches for them."""


def build(task: Task, settings: RreaSettings) -> Aligner:
    return assemble(task, settings, reflection_encoder(task, settings), task.pair.train)


def reflection_encoder(task: Task, settings: RreaSettings) -> Encoder:
    return DualAspectEmbedding(relational_adjacency(task.pair), **settings.encoder_arguments())


def assemble(
    task: Task,
    settings: TrainingSettings,
    encoder: Encoder,
    first_links: np.ndarray,
    names: NameChannel | None = None,
) -> Aligner:
    """RREA's training around an encoder. The first round trains on `first_links`."""
    pair, epochs = task.pair, settings.warm_up + settings.epochs * settings.rounds
    new_rounds = range(settings.warm_up + settings.epochs, epochs, settings.epochs)
    schedule = [SelfTraining(pair, task.pools, new_rounds, settings.self_training)]
    if settings.loss == "hard-negative":
        sampled = None if settings.sampled_negatives == "all" else settings.sampled_negatives
        objective = HardNegativeLoss(sampled, settings.margin, settings.dropout, settings.sharpness)
    elif settings.negatives == "nearest":
        objective = MarginLoss(NearestNegatives(pair, NEAREST), settings.margin, settings.dropout)
        schedule.append(
            RefreshNegatives(objective.negatives, {*range(0, epochs, REFRESH_EVERY), *new_rounds})
        )
    else:
        objective = MarginLoss(UniformNegatives(pair.entity_count), settings.margin, settings.dropout)
    links = LinkTable(first_links, len(pair.train) + min(len(pair.left), len(pair.right)))
    size = settings.batch_size
    model = Aligner(
        encoder,
        objective,
        links,
        batch_size=pair.entity_count if size == "entities" else min(size, links.capacity),
        epochs=epochs,
        seed=task.seed,
        names=names,
        schedule=schedule,
    )
    # Keras 3 puts ε under the root, where the release's Keras 2 added 1e-7 outside it.
    model.compile(keras.optimizers.RMSprop(settings.learning_rate, epsilon=1e-14))
    return model
