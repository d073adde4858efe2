"""A second stage of training, which a traced step can ask about."""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

from kgzoo.layers.backend import use_fused


class Stage(keras.layers.Layer):
    """Its weight `has_begun` is 0 before `first_epoch`, and 1 from then on."""

    def __init__(self, first_epoch: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.first_epoch = first_epoch
        self.has_begun = self.add_weight((), "zeros", trainable=False, name="has_begun")
        self.built = True

    def clock(self) -> keras.callbacks.Callback:
        """The callback for the model's schedule."""
        return keras.callbacks.LambdaCallback(
            on_epoch_begin=lambda epoch, _: self.has_begun.assign(float(epoch >= self.first_epoch))
        )

    def either(self, before: Callable[[], tf.Tensor], after: Callable[[], tf.Tensor]) -> tf.Tensor:
        """The value of the stage."""
        if use_fused(training=True):
            return tf.cond(self.has_begun > 0, after, before)
        # In a branch, blocks of edges have no gradient, and XLA may not know the size of a gather's.
        return tf.where(self.has_begun > 0, after(), before())
