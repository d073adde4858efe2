"""What all losses share: their signature, their precision, and the weights of links."""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import keras
import numpy as np
import tensorflow as tf

from kgzoo.errors import KgzooError
from kgzoo.layers.xla import search_sorted

Term = Callable[..., tf.Tensor]
"""From [N, d] blocks, [B, 2] links and a stateless seed to a scalar. It may take a [B] `sample_weight`."""


class LossLayer(keras.layers.Layer):
    """A `Term` that computes in 32 bits under any policy, and has its weights from the start."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{"dtype": "float32", **kwargs})
        self.built = True


def reads_no_links(term: Any) -> Term:
    """Marks a function as a loss on the graphs alone. A layer sets `reads_links` itself."""
    term.reads_links = False
    return term


def reads_links(term: Term) -> bool:
    return getattr(term, "reads_links", True)


def weight_argument(term: Term, sample_weight: tf.Tensor | None) -> dict[str, tf.Tensor]:
    """The keyword that gives a term its links' weights. Refuses a term that would ignore them."""
    if sample_weight is None or not reads_links(term):
        return {}
    if "sample_weight" not in inspect.signature(getattr(term, "call", term)).parameters:
        name = getattr(term, "__name__", type(term).__name__)
        raise KgzooError(
            f"The loss {name} takes no sample_weight. Give it that argument, with one weight for each link."
        )
    return {"sample_weight": sample_weight}


def link_mean(losses: tf.Tensor, sample_weight: tf.Tensor | None) -> tf.Tensor:
    """The mean of [B·k] losses, of which each of the B links has k adjacent ones, times its weight.

    As in Keras, it divides by the number of losses, and not by the sum of the weights.
    """
    if sample_weight is not None:
        losses = tf.reshape(losses, [tf.size(sample_weight), -1]) * sample_weight[:, None]
    return tf.reduce_mean(losses)


class SeedWeights(NamedTuple):
    """The weights of some links, sorted by key. A step looks up those of the links that it draws."""

    keys: Any
    weights: Any

    @classmethod
    def of(cls, seeds: np.ndarray, weights: np.ndarray) -> Self:
        order = np.argsort(keys := _keys(seeds))
        return cls(keys[order], weights[order])

    def look_up(self, links: tf.Tensor) -> tf.Tensor:
        """[B] weights. A link that the model found itself weighs 1."""
        places = search_sorted(self.keys, keys := _keys(links))
        return tf.where(tf.gather(self.keys, places) == keys, tf.gather(self.weights, places), 1.0)


def _keys(links: Any) -> Any:
    return links[:, 0] * 2**32 + links[:, 1]
