"""An objective whose terms take turns."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import keras
import tensorflow as tf

from kgzoo.training.losses import (
    LossLayer,
    Term,
    reads_links,
    weight_argument,
)


class Turns(LossLayer):
    """One of the `terms` in each epoch, in rotation. `parts` are the layers whose weights only they use."""

    def __init__(
        self, terms: Sequence[Term], parts: Sequence[keras.layers.Layer] = (), **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.terms, self.parts = list(terms), list(parts)
        self.turn = self.add_weight((), "zeros", "int64", trainable=False, name="turn")

    @property
    def reads_links(self) -> bool:
        return any(map(reads_links, self.terms))

    def call(
        self,
        blocks: list[tf.Tensor],
        links: tf.Tensor,
        seed: tf.Tensor,
        sample_weight: tf.Tensor | None = None,
    ) -> tf.Tensor:
        branches = [
            partial(term, blocks, links, seed, **weight_argument(term, sample_weight)) for term in self.terms
        ]
        return tf.switch_case(tf.cast(self.turn, tf.int32), branches)

    def rotation(self) -> keras.callbacks.Callback:
        """The callback for the model's schedule."""
        return keras.callbacks.LambdaCallback(
            on_epoch_begin=lambda epoch, _: self.turn.assign(epoch % len(self.terms))
        )
