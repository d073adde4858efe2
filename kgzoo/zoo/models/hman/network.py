"""HMAN's network."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kgzoo.graph.pair import GraphPair
from kgzoo.layers.composed import Composed, Pass, built, unit_rows
from kgzoo.layers.graph_layer import convolution_adjacency, sparse_ones
from kgzoo.layers.highway import Highway
from kgzoo.layers.neighbour_sum import NeighbourSum
from kgzoo.layers.transformation import Transformation
from kgzoo.training.aligner import Aligner
from kgzoo.training.margin_loss import MarginLoss
from kgzoo.training.negatives import NearestRivals
from kgzoo.zoo.models.baseline_networks import assemble, unit_table
from kgzoo.zoo.models.hman.spec import HmanSettings
from kgzoo.zoo.spec import Task

REFRESH_EVERY = 20
"""Epochs between two searches for the nearest negatives."""


class Aspect(keras.layers.Layer):
    """A layer and a highway gate over each entity's counts of features, from [n, 2] entities and features."""

    def __init__(self, cells: np.ndarray, count: int, features: int, width: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.sum = NeighbourSum(sparse_ones(cells[cells[:, 1] < features], (count, features)))
        self.kernel = self.add_weight((features, width), "glorot_uniform", name="kernel")
        self.bias = self.add_weight((width,), "zeros", name="bias")
        self.inner, self.gate = built(keras.layers.Dense(width), width), built(Highway(start=-1), width)
        self.built = True

    def block(self, training: bool) -> tf.Tensor:
        states = tf.nn.relu(self.sum(tf.convert_to_tensor(self.kernel), training=training) + self.bias)
        return self.gate(states, self.inner(states))


def relation_cells(pair: GraphPair) -> np.ndarray:
    """[2T, 2] Each triple's two ends, with the rank of its relation by frequency."""
    heads, kinds, tails = pair.triples.T
    ranks = np.argsort(-np.bincount(kinds), kind="stable").argsort()
    return np.c_[np.r_[heads, tails], np.tile(ranks[kinds], 2)]


def build(task: Task, settings: HmanSettings) -> Aligner:
    count, width = task.pair.entity_count, settings.width
    entities, convolve = unit_table(count, width), NeighbourSum(convolution_adjacency(task.pair))
    first, second = Transformation(width, "diagonal"), Transformation(width, "diagonal")
    aspects = [
        Aspect(cells, count, settings.features, width // 2)
        for cells in (relation_cells(task.pair), task.attributes)
        if cells is not None
    ]

    def forward(run: Pass) -> list[tf.Tensor]:
        states = tf.nn.relu(convolve(first(entities.unit()), training=run.training))
        states = convolve(second(states), training=run.training)
        joined = tf.concat(
            [states, *(settings.aspect_scale * aspect.block(run.training) for aspect in aspects)], 1
        )
        return [unit_rows(joined)]

    rivals = NearestRivals(task.pair, settings.nearest)
    loss = MarginLoss(rivals, settings.margin, repeats=settings.negatives)
    return assemble(
        task,
        settings,
        Composed(count, [entities, first, second, *aspects], forward),
        loss,
        "l1",
        rivals,
        REFRESH_EVERY,
    )
