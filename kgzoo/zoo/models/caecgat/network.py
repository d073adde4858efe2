"""CAECGAT's network."""

import keras
import numpy as np

from kgzoo.errors import KgzooError
from kgzoo.graph.pair import split_links
from kgzoo.layers.cross_graph_embedding import CrossGraphEmbedding
from kgzoo.layers.graph_layer import neighbour_adjacency
from kgzoo.training.aligner import Aligner
from kgzoo.training.contextual import ContextualAligner, KeepBest
from kgzoo.training.links import FixedBatches, LinkTable
from kgzoo.training.margin_loss import MarginLoss
from kgzoo.training.negatives import OwnGraphNegatives, UniformNegatives
from kgzoo.zoo.models.caecgat.spec import CaecgatSettings
from kgzoo.zoo.models.names_only.spec import name_vectors
from kgzoo.zoo.spec import Task

CHECK_EVERY = 10
"""Epochs between two rankings of the held-out links, each of which costs several steps."""


def build(task: Task, settings: CaecgatSettings) -> Aligner:
    pair = task.pair
    vectors = name_vectors(task, settings).copy()
    nameless = ~vectors.any(1)
    # A random start carries no signal, and unlike zero it can be normalised and trained.
    vectors[nameless] = np.random.default_rng(task.seed).normal(
        0, vectors.shape[1] ** -0.5, vectors[nameless].shape
    )
    adjacency = neighbour_adjacency(pair, settings.self_loops)
    encoder = CrossGraphEmbedding(
        adjacency,
        vectors,
        pair.train,
        settings.depth,
        settings.dropout,
        settings.cross_gate,
        settings.attention,
        settings.output_length,
        settings.renormalise,
        settings.train_names,
    )
    if not encoder.trainable_weights:
        raise KgzooError("With a frozen table, no gate and no attention, nothing is left to train. Keep one.")
    held_out, links = split_links(pair.train, settings.validation_share, task.seed)
    stopping = KeepBest(encoder.trainable_weights, pair.pools("all")[1], CHECK_EVERY, settings.patience)
    is_own = settings.negatives_from == "own_graph"
    negatives = OwnGraphNegatives(pair) if is_own else UniformNegatives(pair.entity_count)
    table = FixedBatches if settings.batches == "fixed" else LinkTable
    model = ContextualAligner(
        encoder,
        MarginLoss(negatives, settings.margin, repeats=settings.negatives),
        table(links, len(links)),
        held_out=held_out,
        batch_size=max(1, min(settings.batch_size, len(links) // 2)),
        epochs=settings.epochs,
        seed=task.seed,
        metric="l1",
        schedule=[stopping] if len(held_out) else [],
    )
    model.compile(keras.optimizers.Adam(settings.learning_rate))
    return model
