"""Losses that read no link. In the RREA paper's terms, they build the shape that alignment then matches."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from kgzoo.arrays import starts, unique_rows
from kgzoo.graph.pair import GraphPair
from kgzoo.layers import draws
from kgzoo.layers.stored import StoredArray, stored
from kgzoo.layers.translation import translation_gaps
from kgzoo.layers.xla import arange
from kgzoo.training.losses import (
    LossLayer,
)
from kgzoo.training.margin_loss import l1_distances
from kgzoo.training.negatives import TruncatedNegatives

Relations = Callable[[tf.Tensor], tf.Tensor]
"""From the entities' [N, d] vectors to the relations' [R, d]."""


def some_places(count: int, most: int, seed: tf.Tensor) -> tf.Tensor:
    """All numbers below `count` or, if they are more than `most`, a random sample of them."""
    if count <= most:
        return arange(count)
    return draws.integers([most], seed, count)


def some_columns(table: StoredArray, most: int, seed: tf.Tensor) -> tf.Tensor:
    """A table's last axis in full or, if it is longer than `most`, a random sample of it."""
    return table.take(some_places(table.shape[-1], most, seed), axis=-1)


class ShapeLoss(LossLayer):
    reads_links = False


class ApartLoss(ShapeLoss):
    """The mean of [λ − ‖a − b‖₁]₊ over as many random pairs as there are entities: RREA's Eq. 6."""

    def __init__(self, margin: float, dropout: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.margin, self.dropout = margin, dropout

    def call(
        self, blocks: list[tf.Tensor], links: tf.Tensor, seed: tf.Tensor, training: bool = True
    ) -> tf.Tensor:
        (for_ends, for_dropout), count = draws.split(seed), blocks[0].shape[0]
        ends = draws.integers([2, count], for_ends, count)
        distances = l1_distances(blocks, ends, self.dropout if training else 0, for_dropout)
        return tf.reduce_mean(tf.nn.relu(self.margin - distances))


class Roles:
    """The distinct heads and the distinct tails of each relation."""

    def __init__(self, pair: GraphPair) -> None:
        heads, kinds, tails = pair.triples.T
        holders = unique_rows(np.r_[np.c_[2 * kinds, heads], np.c_[2 * kinds + 1, tails]])
        self.start, self.entities = (
            stored(starts(holders[:, 0], 2 * pair.relation_count)),
            stored(holders[:, 1]),
        )

    def corrupt(self, triples: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        """[3, P] triples, each with one end replaced by an entity of the same role."""
        heads, kinds, tails = tf.unstack(triples)
        luck, coin = tf.unstack(draws.integers([2, heads.shape[0]], seed, 2**40))
        is_head = coin < 2**39
        roles = 2 * kinds + tf.cast(~is_head, tf.int64)
        first, last = self.start.take(roles), self.start.take(roles + 1)
        other = self.entities.take(first + luck % (last - first))
        return tf.stack([tf.where(is_head, other, heads), kinds, tf.where(is_head, tails, other)])


class TripleLoss(ShapeLoss):
    """The mean of [margin + f(triple) − f(corrupted)]₊, where f = ‖h + r − t‖ in L1 or `squared` L2.

    A corruption replaces the head or the tail by an entity of the same graph.

    Args:
        pair: the two graphs.
        relations: gives the relations' [R, d] vectors from the entities' [N, d].
        batch_size: the most triples that a step draws.
        negatives: corruptions of each triple. With none, the loss is the mean of f itself.
        margin: the margin.
        squared: True for the squared L2 norm, False for L1.
        in_role: how many of a triple's corruptions take an entity that has that role in that relation.
        triples: [n, 3] triples to draw from, in place of the pair's.
        truncated: `TruncatedNegatives`, to replace an end by an entity that is near it.

    Example:
        >>> pair = kgzoo.load_dataset()
        >>> loss = TripleLoss(pair, lambda _: tf.ones([pair.relation_count, 2]), batch_size=100)
        >>> float(loss([tf.zeros([600, 2])], tf.constant(pair.train), tf.constant([0, 0], tf.int64)))
        2.0
    """

    def __init__(
        self,
        pair: GraphPair,
        relations: Relations,
        batch_size: int,
        negatives: int = 0,
        margin: float = 0,
        squared: bool = True,
        in_role: int = 0,
        triples: np.ndarray | None = None,
        truncated: TruncatedNegatives | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.triples = stored((pair.triples if triples is None else triples).T)
        self.relations, self.batch_size, self.in_role = relations, batch_size, in_role
        self.roles, self.truncated = Roles(pair) if in_role else None, truncated
        self.left_count, self.right_count = len(pair.left), len(pair.right)
        self.negatives, self.margin, self.squared = negatives, margin, squared

    def call(self, blocks: list[tf.Tensor], links: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        for_batch, for_corruption = draws.split(seed)
        entities, triples = tf.concat(blocks, 1), self.batch(for_batch)
        sets = [triples, self.corrupt(tf.tile(triples, [1, self.negatives - self.in_role]), for_corruption)]
        if self.roles:
            for_roles = draws.fold_in(for_corruption, 1)
            sets.append(self.roles.corrupt(tf.tile(triples, [1, self.in_role]), for_roles))
        triples = tf.concat(sets, 1)
        gaps = self.measure(entities, self.relations(entities), triples)
        return self.penalty(tf.reshape(gaps, [1 + self.negatives, -1]), triples)

    def batch(self, seed: tf.Tensor) -> tf.Tensor:
        """[3, B] true triples."""
        return some_columns(self.triples, self.batch_size, seed)

    def penalty(self, gaps: tf.Tensor, triples: tf.Tensor) -> tf.Tensor:
        """The loss of [1 + negatives, B] values of f for the `triples`, of which the true come first."""
        return tf.reduce_mean(tf.nn.relu(self.margin + gaps[:1] - gaps[1:]) if self.negatives else gaps)

    def measure(self, entities: tf.Tensor, relations: tf.Tensor, triples: tf.Tensor) -> tf.Tensor:
        """[P] values of f."""
        return translation_gaps(entities, relations, triples, self.squared)

    def corrupt(self, triples: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        """[3, P] triples, each with one end replaced."""
        heads, kinds, tails = tf.unstack(triples)
        luck, coin = tf.unstack(draws.integers([2, heads.shape[0]], seed, 2**40))
        is_head = coin < 2**39
        if self.truncated:
            other = self.truncated.pick(tf.where(is_head, heads, tails), luck)
        else:
            other = tf.where(
                heads < self.left_count, luck % self.left_count, self.left_count + luck % self.right_count
            )
        return tf.stack([tf.where(is_head, other, heads), kinds, tf.where(is_head, tails, other)])


class RuleLoss(ShapeLoss):
    """MuGNN's loss on grounded rules: the mean of [margin − I(grounding) + I(it with another relation)]₊.

    A triple's truth is 1 − ‖h + r − t‖₁ / (3√d), and a grounding's is 1 + I(p₁)·I(p₂)·(I(conclusion) − 1).
    """

    def __init__(
        self, groundings: np.ndarray, relations: Relations, batch_size: int, margin: float, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.groundings, self.relations = stored(groundings.transpose(1, 2, 0)), relations
        self.batch_size, self.margin = batch_size, margin

    def call(self, blocks: list[tf.Tensor], links: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        (for_batch, for_wrong), entities = draws.split(seed), tf.concat(blocks, 1)
        relations = self.relations(entities)
        first, second, right = tf.unstack(some_columns(self.groundings, self.batch_size, for_batch))
        kinds = draws.integers(right.shape[1:], for_wrong, relations.shape[0])
        triples = tf.concat([first, second, right, tf.stack([right[0], kinds, right[2]])], 1)
        gaps = translation_gaps(entities, relations, triples, squared=False)
        truth = tf.split(1 - gaps / (3 * entities.shape[1] ** 0.5), 4)
        premises = truth[0] * tf.where(tf.reduce_all(first == second, 0), 1.0, truth[1])
        return tf.reduce_mean(tf.nn.relu(self.margin - premises * (truth[2] - truth[3])))
