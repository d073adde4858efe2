"""Ways to replace the ends of a link with wrong entities."""

import math
from collections.abc import Container
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kgzoo.arrays import unit
from kgzoo.compute.search.embeddings import Metric
from kgzoo.compute.search.score_matrix import ScoreFormula, ScoreMatrix
from kgzoo.graph.pair import GraphPair
from kgzoo.layers import draws
from kgzoo.layers.xla import arange

TRUNCATED_KEPT = 32
"""Negatives for each entity between two refreshes."""
SAMPLE_SHARED_BY = 256
"""Entities that choose theirs from one sample, which makes the search one matrix product."""


class UniformNegatives(keras.layers.Layer):
    """Any of `count` entities.

    Args:
        count: the number of entities.

    Example:
        >>> UniformNegatives(600).draw(tf.constant([[0, 300]]), tf.constant([0, 0])).shape
        TensorShape([1, 2])
    """

    def __init__(self, count: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.count, self.built = count, True

    def draw(self, links: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        """[B, 2] links to [B, 2] replacements."""
        return draws.integers(tf.shape(links), seed, self.count)


class OwnGraphNegatives(keras.layers.Layer):
    """Any entity of the replaced end's own graph."""

    def __init__(self, pair: GraphPair, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.sizes, self.built = (len(pair.left), len(pair.right)), True

    def draw(self, links: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        """[B, 2] links to [B, 2] replacements."""
        luck = draws.integers(tf.shape(links), seed, 2**40)
        return luck % tf.constant(self.sizes, tf.int64) + tf.constant([0, self.sizes[0]], tf.int64)


class NearestNegatives(keras.layers.Layer):
    """One of the replaced entity's `k` nearest in its own graph. `RefreshNegatives` keeps them current.

    Args:
        pair: the two graphs.
        k: how many of the nearest to draw from.
        among_links: consider only the ends of training links.
        metric: the distance by which they are nearest.

    Example:
        >>> loss = MarginLoss(NearestNegatives(kgzoo.load_dataset(), k=25), margin=1)
        >>> loss.negatives.k
        25
    """

    def __init__(
        self, pair: GraphPair, k: int, among_links: bool = False, metric: Metric = "cosine", **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.pools = tuple(map(np.unique, pair.train.T)) if among_links else pair.sides
        self.k = max(1, min(k, *(len(pool) - 1 for pool in self.pools)))
        self.nearest = self.add_weight((pair.entity_count, self.k), "zeros", "int64", trainable=False)
        self.metric, self.built = metric, True

    def draw(self, links: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        """[B, 2] links to [B, 2] replacements."""
        slots = draws.integers(tf.shape(links), seed, self.k)
        return tf.gather(tf.reshape(self.nearest, [-1]), links * self.k + slots)

    def refresh(self, vectors: np.ndarray, links: np.ndarray) -> None:
        nearest = self.nearest.numpy()
        for ends, side in zip(links.T, self.pools, strict=True):
            # The nearest of all is the entity itself.
            nearest[ends] = self._search(vectors, ends, side)[:, -self.k :]
        self.nearest.assign(nearest)

    def _search(self, vectors: np.ndarray, ends: np.ndarray, pool: np.ndarray) -> np.ndarray:
        """[ends, k + 1] entities of the pool, the nearest first."""
        matrix = ScoreMatrix(vectors, (ends, pool), ScoreFormula.plain(self.metric, (ends, pool)))
        return pool[matrix.best_of(np.arange(len(ends)), self.k + 1).positions]


class EveryNearest(NearestNegatives):
    """Gives `k` adjacent copies of a link each of the `k` nearest once."""

    def draw(self, links: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        slots = arange(tf.shape(links)[0]) % self.k
        return tf.gather(tf.reshape(self.nearest, [-1]), links * self.k + slots[:, None])


class NearestRivals(NearestNegatives):
    """Replaces an end by one of the `k` other entities of its graph that are nearest to its partner."""

    def refresh(self, vectors: np.ndarray, links: np.ndarray) -> None:
        nearest = self.nearest.numpy()
        for ends, partners, side in zip(links.T, links.T[::-1], self.pools, strict=True):
            found = self._search(vectors, partners, side)
            # The spare, last one stands in for the right answer.
            nearest[ends] = np.where(found == ends[:, None], found[:, -1:], found)[:, : self.k]
        self.nearest.assign(nearest)


class TruncatedNegatives(NearestNegatives):
    """BootEA's ε-truncated negatives: any of the nearest 1 − ε of an entity's own graph, by cosine.

    Those are thousands for each entity, so a refresh keeps the nearest 1 − ε of a random sample.

    Args:
        pair: the two graphs.
        truncation: ε, from 0 to below 1.

    Example:
        >>> negatives = TruncatedNegatives(kgzoo.load_dataset(), truncation=0.9)
        >>> schedule = [RefreshNegatives(negatives, range(0, 1000, 25))]
    """

    def __init__(self, pair: GraphPair, truncation: float, **kwargs: Any) -> None:
        near_count = round((1 - truncation) * min(len(pair.left), len(pair.right)))
        super().__init__(pair, min(TRUNCATED_KEPT, near_count), **kwargs)
        self.sample_size = max(self.k + 1, round(self.k / (1 - truncation)))

    def pick(self, entities: tf.Tensor, luck: tf.Tensor) -> tf.Tensor:
        """[P] replacements for [P] entities, by [P] large random integers."""
        return tf.gather(tf.reshape(self.nearest, [-1]), entities * self.k + luck % self.k)

    def refresh(self, vectors: np.ndarray, links: np.ndarray) -> None:
        # The last draw seeds the next, so that a resumed run draws alike.
        nearest, vectors = self.nearest.numpy(), unit(vectors)
        rng = np.random.default_rng(nearest.sum())
        for pool in self.pools:
            for entities in np.array_split(rng.permutation(pool), math.ceil(len(pool) / SAMPLE_SHARED_BY)):
                sample = rng.choice(pool, min(self.sample_size, len(pool)), replace=False)
                distances = np.where(
                    entities[:, None] == sample, np.inf, -vectors[entities] @ vectors[sample].T
                )
                nearest[entities] = sample[distances.argpartition(self.k - 1)[:, : self.k]]
        self.nearest.assign(nearest)


class RefreshNegatives(keras.callbacks.Callback):
    """Finds the nearest negatives anew before each of the given epochs.

    Args:
        negatives: the `NearestNegatives` of the model's loss.
        epochs: their numbers, from 0.

    Example:
        >>> negatives = NearestNegatives(kgzoo.load_dataset(), k=25)
        >>> schedule = [RefreshNegatives(negatives, range(0, 100, 10))]
    """

    def __init__(self, negatives: NearestNegatives, epochs: Container[int]) -> None:
        super().__init__()
        self.negatives, self.epochs = negatives, epochs

    def on_epoch_begin(self, epoch: int, logs: dict | None = None) -> None:
        if epoch in self.epochs:
            self.negatives.refresh(self.model.embeddings().vectors, self.model.trained_links)
