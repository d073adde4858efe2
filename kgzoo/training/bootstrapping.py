"""Bootstrapping: likely matches that are trained on apart from the seeds, and revised as training goes."""

from collections.abc import Callable, Container
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from kgzoo.arrays import unit
from kgzoo.compute.search.score_matrix import ScoreFormula, ScoreMatrix
from kgzoo.graph.pair import GraphPair, Pools
from kgzoo.layers import draws
from kgzoo.layers.translation import squared_distances
from kgzoo.layers.xla import arange
from kgzoo.training.losses import (
    reads_no_links,
)

CANDIDATES = 10
"""An entity's match is among this many of its nearest, as in TransEdge's release."""
Bonus = Callable[[np.ndarray], np.ndarray]


class Matches(keras.layers.Layer):
    """One-to-one matches, each with its cosine, for losses to read. `Bootstrapping` keeps them current.

    Args:
        pair: the two graphs.

    Example:
        >>> matches = Matches(kgzoo.load_dataset())
        >>> matches.assign(np.array([[0, 300]]), np.array([0.5]))
        >>> matches.numpy().tolist()
        [[0, 300]]
    """

    def __init__(self, pair: GraphPair, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.count, self.left_count = pair.entity_count, len(pair.left)
        self.partner = self.add_weight((self.count,), "zeros", "int64", trainable=False)
        self.cosine = self.add_weight((self.count,), "zeros", trainable=False)
        self.built = True
        self.partner.assign(np.arange(self.count))

    def assign(self, links: np.ndarray, cosines: np.ndarray) -> None:
        """An entity without a match is its own partner, at a cosine of 0."""
        partner, cosine = np.arange(self.count), np.zeros(self.count, np.float32)
        partner[links], cosine[links] = links[:, ::-1], cosines[:, None]
        self.partner.assign(partner)
        self.cosine.assign(cosine)

    def numpy(self) -> np.ndarray:
        links = np.c_[np.arange(self.count), self.partner.numpy()]
        return links[links[:, 0] < links[:, 1]]

    def swap(self, triples: tf.Tensor, seed: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """[3, P] triples with the head or the tail replaced by its match, and those matches' [P] cosines."""
        heads, kinds, tails = tf.unstack(triples)
        is_head = draws.uniform(heads.shape, seed) < 0.5
        ends = tf.where(is_head, heads, tails)
        other = tf.gather(self.partner, ends)
        swapped = tf.stack([tf.where(is_head, other, heads), kinds, tf.where(is_head, tails, other)])
        return swapped, tf.gather(self.cosine, ends)

    @reads_no_links
    def distance_loss(self, blocks: list[tf.Tensor], links: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        """The mean, over the left entities, of the squared distance to the match."""
        ends = tf.stack([arange(self.left_count), self.partner[: self.left_count]])
        return tf.reduce_mean(squared_distances(tf.concat(blocks, 1), ends))


class Bootstrapping(keras.callbacks.Callback):
    """Before each of `epochs`, matches the pools one to one, the best pairs first, as BootEA does.

    A new pair needs a score above the threshold. An earlier match stays until a better pair takes an end.

    Args:
        matches: the `Matches` of the model's loss.
        pools: the entities that may be matched, which is `task.pools`.
        epochs: their numbers, from 0.
        threshold: the least score of a new match.
        bonus: gives for [P, 2] pairs what is added to their cosines to make their scores.

    Example:
        >>> task = kgzoo.Task(kgzoo.load_dataset(), "all", seed=0)
        >>> schedule = [Bootstrapping(Matches(task.pair), task.pools, {100, 200}, threshold=0.7)]
    """

    def __init__(
        self,
        matches: Matches,
        pools: Pools,
        epochs: Container[int],
        threshold: float,
        bonus: Bonus | None = None,
    ) -> None:
        super().__init__()
        self.matches, self.pools, self.epochs = matches, pools, epochs
        self.threshold, self.bonus = threshold, bonus

    def on_epoch_begin(self, epoch: int, logs: dict | None = None) -> None:
        if epoch in self.epochs and all(map(len, self.pools)):
            self.revise(unit(self.model.embeddings().vectors))

    def revise(self, vectors: np.ndarray) -> None:
        left, right = self.pools
        best, _ = ScoreMatrix(vectors, self.pools, ScoreFormula.plain("cosine", self.pools)).best(CANDIDATES)
        earlier = self.matches.numpy()
        pairs = np.r_[earlier, np.c_[left.repeat(best.positions.shape[1]), right[best.positions.ravel()]]]
        cosines = np.r_[np.einsum("ij,ij->i", *vectors[earlier.T]), best.scores.ravel()]
        scores = cosines + self.bonus(pairs) if self.bonus else cosines
        allowed = np.flatnonzero((np.arange(len(pairs)) < len(earlier)) | (scores > self.threshold))
        taken: set[int] = set()
        kept = []
        for place in allowed[np.argsort(-scores[allowed], kind="stable")]:
            if taken.isdisjoint(ends := pairs[place].tolist()):
                taken.update(ends)
                kept.append(place)
        self.matches.assign(pairs[kept], cosines[kept])
