"""An encoder that is given as a function over shared layers."""

from collections.abc import Callable, Sequence
from typing import Any

import keras
import tensorflow as tf

from kgzoo.compute.kernels import scaling
from kgzoo.graph.pair import no_links
from kgzoo.layers import draws
from kgzoo.layers.backend import custom_gradient, fused_kernels, run_kernel, use_fused
from kgzoo.layers.dropout import table_dropout
from kgzoo.layers.encoder import Encoder
from kgzoo.layers.graph_layer import sparse_ones
from kgzoo.layers.precision import unit_length, widened


class Table(keras.layers.Layer):
    """Trainable [rows, width] vectors, which start normal with the given deviation."""

    def __init__(self, rows: int, width: int, deviation: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.vectors = self.add_weight(
            (rows, width), keras.initializers.RandomNormal(0, deviation), name="vectors"
        )
        self.built = True

    def raw(self) -> tf.Tensor:
        return tf.convert_to_tensor(self.vectors)

    def unit(self) -> tf.Tensor:
        return unit_rows(self.raw())


def unit_rows(table: tf.Tensor) -> tf.Tensor:
    if use_fused(training=True):
        return tf.cast(_unit_rows(widened(table)), table.dtype)
    return unit_length(table)


@custom_gradient
def _unit_rows(table: tf.Tensor) -> tuple[tf.Tensor, Callable]:
    (out,) = run_kernel(scaling.forward, [table], [table.shape])
    return out, lambda upstream: run_kernel(scaling.backward, [table, upstream], [table.shape])[0]


class Pass:
    """One forward pass. With a stateless `seed`, each `drop` draws a mask of its own."""

    def __init__(self, training: bool, seed: tf.Tensor | None) -> None:
        self.training, self.seed, self.masks = training, seed, 0

    def drop(self, table: tf.Tensor, rate: float) -> tf.Tensor:
        if self.seed is None or not rate:
            return table
        self.masks += 1
        return table_dropout(table, rate, draws.fold_in(self.seed, self.masks))


class Composed(Encoder):
    """`forward` gives the [`count`, d] blocks. `parts` are the built layers that hold its weights."""

    def __init__(
        self,
        count: int,
        parts: Sequence[keras.layers.Layer],
        forward: Callable[[Pass], list[tf.Tensor]],
        **kwargs: Any,
    ) -> None:
        super().__init__(sparse_ones(no_links(), (count, count)), **kwargs)
        self.parts, self.forward = list(parts), forward

    def blocks(self, training: bool = False, seed: tf.Tensor | None = None) -> list[tf.Tensor]:
        with fused_kernels(use_fused(training)):
            return self.forward(Pass(training, seed))

    def training_blocks(self, seed: tf.Tensor) -> list[tf.Tensor]:
        return self.blocks(True, seed)

    def validation_blocks(self) -> list[tf.Tensor]:
        """A model's loss may read other blocks than its output. Without a seed, nothing is dropped."""
        return self.blocks(True)


def built(layer: keras.layers.Layer, width: int) -> Any:
    """The layer, with its weights made for states of that width."""
    layer.build((None, width))
    return layer
