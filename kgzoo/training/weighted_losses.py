"""An objective made of several terms."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from kgzoo.layers import draws
from kgzoo.training.losses import LossLayer, Term, reads_links, weight_argument


class WeightedLosses(LossLayer):
    """The weighted sum of terms, each with a seed of its own.

    Args:
        terms: pairs of a weight and a loss.
        parts: the layers whose weights only the terms use.

    Example:
        >>> blocks, links, seed = [tf.eye(4)], tf.constant([[0, 2]], tf.int64), tf.constant([0, 0], tf.int64)
        >>> near = ContrastiveLoss(UniformNegatives(4), margin=1, repeats=1, weight=0)
        >>> float(WeightedLosses([(1, near), (0.5, near)])(blocks, links, seed))
        3.0
    """

    def __init__(
        self, terms: Sequence[tuple[float, Term]], parts: Sequence[keras.layers.Layer] = (), **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.factors, self.terms = [factor for factor, _ in terms], [term for _, term in terms]
        self.parts = list(parts)

    @property
    def reads_links(self) -> bool:
        return any(reads_links(term) for factor, term in zip(self.factors, self.terms, strict=True) if factor)

    def call(
        self,
        blocks: list[tf.Tensor],
        links: tf.Tensor,
        seed: tf.Tensor,
        sample_weight: tf.Tensor | None = None,
    ) -> tf.Tensor:
        seeds = draws.split(seed, len(self.terms))
        terms = zip(self.factors, self.terms, seeds, strict=True)
        return tf.add_n(
            [
                factor * term(blocks, links, term_seed, **weight_argument(term, sample_weight))
                for factor, term, term_seed in terms
                if factor
            ]
        )
